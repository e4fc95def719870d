# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each bad model or setting gives an error that names its cause."""

import unittest

import rig
from rig import Model, helper, np, onnx, tensor, video

FRAME = video(np.zeros((8, 8, 3), "uint8"))


def nest(number, payload):
    """Wraps bytes in a field of a message."""
    length, size = bytearray(), len(payload)
    while size >= 128:
        length.append(size & 127 | 128)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + payload


class Refusals(rig.Case):
    def refuse(self, words, model, options="", frames=()):
        self.assert_refused(words, f"clonnx model={self.save(model)} {options}", frames)

    def refuse_graph(self, words, build, shape=(1, 3, 8, 8), **options):
        model = Model(shape)
        self.refuse(words, model.proto(build(model)), **options)

    def test_no_file(self):
        self.assert_refused('Set "model"', "clonnx")
        self.assert_refused("No such file", f"clonnx model={self.folder}/missing.onnx")
        self.assert_refused("not a regular file", f"clonnx model={self.folder}")

    def test_other_files(self):
        for words, data in (
            ("empty", b""),
            ("Git LFS", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n"),
            ("PyTorch", b"PK\3\4\0\0"),
            ("PyTorch", b"\x80\2\x8a\n"),
            ("TFLite", b"\x1c\0\0\0TFL3"),
            ("not an ONNX model", b"person\nbicycle\n"),
        ):
            self.refuse(f"model.onnx|{words}", data)

    def test_cut_file(self):
        model = Model([4])
        data = model.proto(model.Add("x", self.floats(4))).SerializeToString()
        for size in range(1, len(data), 3):
            self.refuse("cut short", data[:size])

    def test_all_unknown_operators_are_listed(self):
        def build(model):
            name = model.TopK(model.LSTM(model.LSTM("x")))
            return model.Relu(name, domain="com.example")

        self.refuse_graph("supported: LSTM, TopK, com.example.Relu.", build)

    def test_numbers_that_a_float_cannot_hold(self):
        large = 2**24 + 1
        for build in (
            lambda m: m.Gather([1, large], m.ArgMax("x")),
            lambda m: m.Where(m.Greater("x", 0.0), large, 0),
            lambda m: m.Equal(m.Cast("x", to=7), large),
            lambda m: m.Pad([0], [0, 1], large),
        ):
            self.refuse_graph(f"{large}|a float cannot hold", build, (2,))

        def scale(model):
            model.constants.append(onnx.numpy_helper.from_array(np.array([0.7]), "d"))
            size = model.Mul(model.Cast(model.Shape("x"), to=11), "d")
            return model.Slice("x", [0], model.Cast(size, to=7))

        self.refuse_graph("float64|63", scale, (90,))

    def test_unknown_forms(self):
        self.refuse_graph('Relu|attribute "leak"', lambda m: m.Relu("x", leak=1))
        self.refuse_graph('mode="mirror"', lambda m: m.Pad("x", [0] * 8, mode="mirror"))
        self.refuse_graph("weights that are computed", lambda m: m.Conv("x", "x"))
        self.refuse_graph("Mod|only integers", lambda m: m.Mod("x", 2.0, fmod=1))
        self.refuse_graph("Mod|divided by zero", lambda m: m.Mod([3], [0]))
        model = Model([1], opset=99)
        self.refuse("opset 99", model.proto(model.Relu("x")))
        model = Model([1])
        model.inputs.append(helper.make_tensor_value_info("sizes", 1, [2]))
        self.refuse('second input, "sizes"', model.proto("x"))

    def test_broken_graphs(self):
        self.refuse_graph("cycle", lambda m: m.Relu(m.Add("x", "b"), out="b"))
        self.refuse_graph('nothing computes the value "z"', lambda m: m.Add("x", "z"))
        self.refuse_graph("twice", lambda m: m.Relu(m.Relu("x", out="a"), out="a"))

    def test_shapes(self):
        weights = self.floats(4, 5, 1, 1)
        for words, build in (
            ("Add|[1, 3, 8, 8] and [5] disagree", lambda m: m.Add("x", self.floats(5))),
            ("Conv|[4, 5, 1, 1] disagree", lambda m: m.Conv("x", weights)),
            ("Reshape|disagree", lambda m: m.Reshape("x", [5, -1])),
            ("Gather|an index is 9", lambda m: m.Gather("x", [9])),
            ("limit of 268435456 values", lambda m: m.Tile("x", [1, 1, 9999, 9999])),
            ("limit of 268435456 values", lambda m: m.Reshape("x", [2**62, 2**62])),
        ):
            self.refuse_graph(words, build)
        model = Model([4])
        model.Add("x", self.floats(4), out="y")
        model.constants[0].dims[0] = 1 << 20
        self.refuse("16 bytes of float32 disagree", model.proto("y"))

    def test_limits(self):
        def grow_heap(model):
            large = model.Expand("x", [1 << 13, 1 << 14])
            total = model.Sum(model.Relu(large), model.Neg(large), model.Abs(large))
            return model.ReduceMax(total)

        def work(model):
            large = model.Expand("x", [1 << 13, 1 << 13])
            cube = model.MatMul(large, model.MatMul(large, large))
            return model.ReduceMax(model.MatMul(large, cube))

        one = [tensor(np.zeros(1, "float32"))]
        self.refuse_graph("activations|limit is 1073741824", grow_heap, [1], frames=one)
        self.refuse_graph("operations|limit", work, [1], frames=one)
        self.refuse_graph("computed constant", lambda m: m.ConstantOfShape([1 << 28]))
        self.refuse("65537 nodes", nest(7, nest(1, b"") * 65537))
        self.refuse("parsing|limit", nest(7, nest(1, b"") * 3000000))

    def test_deep_nesting(self):
        graph = b""
        for _ in range(20000):
            graph = nest(1, nest(4, b"If") + nest(5, nest(6, graph)))
        self.refuse("supported: If.", nest(7, graph + nest(12, b"")))

    def test_external_data_stays_in_the_folder(self):
        outside = self.save(bytes(16), "outside")
        self.folder /= "models"
        self.folder.mkdir()
        (self.folder / "link").symlink_to(outside)
        self.save(bytes(15), "short")
        for words, location in (
            ("outside the model's folder", "../outside"),
            ("outside the model's folder", str(outside)),
            ("outside the model's folder", "link"),
            ("No such file|beside the model", "missing"),
            ("cannot read 16 bytes", "short"),
        ):
            model = Model([4])
            model.Add("x", self.floats(4), out="y")
            [constant] = model.constants
            constant.ClearField("raw_data")
            constant.data_location = onnx.TensorProto.EXTERNAL
            constant.external_data.add(key="location", value=location)
            self.refuse(words, model.proto("y"))

    def test_names_stay_text(self):
        name, model = '"; #error %n */', Model([2])
        model.Neg("x", out=name, name=name)
        x = self.floats(2)
        self.assert_close(self.infer(model.proto(name), x)[0], -x)

    def test_settings(self):
        for words, options in (
            ("ambiguous|decoder=segmentation or decoder=picture", ""),
            ("decoder=yolox needs|[1, 3, 8, 8]", "decoder=yolox"),
            ('"mean" has 2 values', "decoder=none mean=1,2"),
            ('"deviation" has a 0', "decoder=none deviation=0"),
            ("fixed width of 8", "width=9"),
            ('dimensions="8:8:3:1"', "! other/tensors,types=uint8"),
        ):
            self.refuse_graph(
                words, lambda m: m.Relu("x"), options=options, frames=[FRAME]
            )

    def test_wrong_input(self):
        wrong = [tensor(self.floats(8, 8, 3))]
        self.refuse_graph("8:8:3:1|3:8:8:1", lambda m: m.Relu("x"), frames=wrong)
        self.refuse_graph(
            "cannot take video", lambda m: m.Relu("x"), [5], frames=[FRAME]
        )

    def test_modelinfo(self):
        for words, text in (
            ("model.modelinfo|ranges 0 1", "[x]\nranges 0 1"),
            ("version=2.0", "[modelinfo]\nversion=2.0"),
            ("ranges=0,1;0,1|3 channels", "[x]\nranges=0,1;0,1"),
            ("ranges=0åå", "[x]\nranges=0" + "å" * 50),
            ("must differ", "[x]\nranges=1,1"),
        ):
            self.save(text.encode(), "model.modelinfo")
            self.refuse_graph(
                words, lambda m: m.Relu("x"), options="decoder=none", frames=[FRAME]
            )


unittest.main(verbosity=2, warnings=False)
