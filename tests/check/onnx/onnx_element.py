# SPDX-License-Identifier: LGPL-2.1-or-later
"""What clonnx does around the network: its input, its decoders and its outputs."""

import unittest

import rig
from rig import Gst, Model, np, onnx, play, tensor, video

COLOUR = np.array([200, 100, 50], "uint8")
SIDE = 64
N_CELLS = 8 * 8 + 4 * 4 + 2 * 2


def flat(width, height, colour=COLOUR):
    return video(np.full((height, width, 3), colour, "uint8"))


def boxes(results):
    fields = "class-id", "x", "y", "width", "height"
    return [tuple(result[name] for name in fields) for result in results]


class Inputs(rig.Case):
    def seen(self, options, frame, shape=(1, 3, 4, 4), dtype="float32"):
        """Returns what the network is given, and the warnings."""
        model = Model(shape, dtype)
        path = self.save(model.proto(model.Cast("x", to=1)))
        outcome = play(f"clonnx model={path} {options} ! other/tensors", [frame] * 2)
        return outcome.tensors(1)[0][0], outcome.warnings

    def test_scaling(self):
        options = "mean=10,20,30 deviation=2 channel-order=bgr"
        deep = video(np.full((6, 9, 4), [0, *COLOUR], "uint16") * 257, "ARGB64")
        for mode in rig.MODES if rig.IS_LONG else [""]:
            rig.set_mode(mode)
            for frame in flat(9, 6), deep:
                x, warnings = self.seen(options, frame)
                self.assert_close(x[:, 1, 1], [20, 40, 85])
                self.assertFalse(warnings)

    def test_channels_last_and_bytes(self):
        x, warnings = self.seen("", flat(9, 6), (1, 5, 4, 3), "uint8")
        self.assert_close(x, np.full((5, 4, 3), COLOUR))
        self.assertFalse(warnings)

    def test_an_input_of_bytes_gets_bytes(self):
        frame = video(np.array([[[1] * 3, [2] * 3, [2] * 3]], "uint8"))
        for options, expected in ("", 2), ("mean=10", 0), ("deviation=0.001", 255):
            x, _ = self.seen(f"decoder=none {options}", frame, (1, 3, 1, 1), "uint8")
            self.assertEqual(x.ravel().tolist(), [expected] * 3)

    def test_a_guess_is_told_once(self):
        x, [warning] = self.seen("decoder=none", flat(9, 6))
        self.assert_close(x[:, 0, 0], COLOUR / 255)
        self.assertIn("mean=0,0,0 deviation=255,255,255", warning)

    def test_fit(self):
        x, _ = self.seen("deviation=1 fit=borders", flat(8, 4))
        self.assert_close(x[0, :, 0], [0, 200, 200, 0])

    def test_modelinfo(self):
        text = "[modelinfo]\nversion=1.0\n\n[x]\ndir=input\nranges=0,1;-1,1;0,255"
        expected = [200 / 255, 100 * 2 / 255 - 1, 50]
        for name, data in (
            ("model.modelinfo", text.encode()),
            ("model.onnx.modelinfo", text.replace("\n", "\r\n").encode("utf-8-sig")),
            ("model.onnx.modelinfo", f"{text};\n".encode("utf-16")),
        ):
            path = self.save(data, name)
            x, warnings = self.seen("", flat(9, 6))
            self.assert_close(x[:, 0, 0], expected)
            self.assertFalse(warnings)
            self.assert_close(
                self.seen("mean=0 deviation=1", flat(9, 6))[0][0, 0, 0], 200
            )
            path.unlink()

    def test_free_size(self):
        free = "n", 3, "h", "w"
        self.assertEqual(self.seen("", flat(9, 6), free)[0].shape, (3, 6, 9))
        self.assertEqual(
            self.seen("width=5 height=7", flat(9, 6), free)[0].shape, (3, 7, 5)
        )

        # This needs even sides, and the caps change on the way.
        model = Model(free)
        half = model.MaxPool("x", kernel_shape=[2, 2], strides=[2, 2])
        path = self.save(
            model.proto(model.Add("x", model.Resize(half, "", [1.0, 1, 2, 2])))
        )
        frames = [flat(8, 6), flat(9, 40), flat(8, 6)]
        outcome = play(f"clonnx model={path} decoder=none ! other/tensors", frames)
        sizes = [len(frame[0]) // 12 for frame in outcome.frames]
        self.assertEqual(sizes, [8 * 6, 32 * 64, 8 * 6])

    def test_external_weights(self):
        x, weights, model = self.floats(2, 30), self.floats(30, 40), Model(["n", 30])
        proto = model.proto(model.Add(model.MatMul("x", weights), weights[0]))
        path = self.folder / "model.onnx"
        onnx.save(proto, str(path), save_as_external_data=True, size_threshold=0)
        self.assertLess(path.stat().st_size, weights.nbytes)
        [y] = play(f"clonnx model={path}", [tensor(x)]).tensors()
        self.assert_close(y, x @ weights + weights[0])


class Outputs(rig.Case):
    def constant(self, outputs, **metadata):
        """Saves a model of pictures whose outputs are these arrays."""
        model = Model([1, 3, SIDE, SIDE])
        names = [model.Identity(array, out=name) for name, array in outputs.items()]
        return self.save(model.proto(*names, **metadata))

    def find(self, outputs, options="", **metadata):
        """The frame has twice the input's width, and the input's height."""
        frame = flat(2 * SIDE, SIDE)
        path = self.constant(outputs, **metadata)
        outcome = play(f"clonnx model={path} {options}", [frame])
        self.assertEqual(outcome.frames, [[frame[1].tobytes()]])
        return outcome.results[0]

    def test_several_tensors(self):
        model = Model([2, 3])
        outputs = model.Neg("x"), model.ArgMax("x"), model.Less("x", 0.0)
        path = self.save(model.proto(*outputs))
        arrays = [self.floats(2, 3) for _ in range(8)]
        caps = 'other/tensors,num_tensors=3,dimensions=(string)"3:2.3.3:2:1"'
        for mode in rig.MODES:
            rig.set_mode(mode)
            outcome = play(
                f"clonnx model={path} interval=2 ! {caps}", map(tensor, arrays)
            )
            self.assertEqual(outcome.caps.get_string("types"), "float32,int64,uint8")
            for i, frame in enumerate(outcome.frames):
                x = arrays[i - i % 2]
                self.assertEqual(frame, [y.tobytes() for y in (-x, x.argmax(0), x < 0)])
            self.assertEqual(len(outcome.frames), len(arrays))

    def test_classes(self):
        logits = np.array([[0.1, 0.9, 0.5]])
        shares = np.exp(logits[0]) / np.exp(logits).sum()
        names = "{0: 'cat', 1: \"dog's\", 2: 'fox'}"
        results = self.find({"y": logits}, "top-k=2", names=names)
        self.assertEqual([result["label"] for result in results], ["dog's", "fox"])
        self.assert_close([result["score"] for result in results], shares[1:])

    def test_scores_are_probabilities_once(self):
        shares = np.array([[0.25, 0.75]], "float32")
        logits, odds = np.log(shares), np.log(shares / (1 - shares))
        step, zero = 1 / 256, np.uint8(0)
        for x, build in (
            (logits, lambda m: m.Softmax("x")),
            (logits, lambda m: m.LogSoftmax("x")),
            (logits, lambda m: m.Exp(m.LogSoftmax("x"))),
            (logits, lambda m: m.Mean(*(m.Softmax("x") for _ in range(3)))),
            (logits, lambda m: m.ReduceMean(m.Softmax("x"), axes=[0])),
            (logits, lambda m: m.QuantizeLinear(m.Softmax("x"), step, zero)),
            (logits, lambda m: m.QuantizeLinear("x", np.log(3) / 100, np.uint8(200))),
            (odds, lambda m: m.Clip(m.Sigmoid("x"), 1e-4, 1 - 1e-4)),
            (odds, lambda m: m.Concat(m.Sigmoid("x"), m.Sigmoid([[-9.0]]), axis=1)),
        ):
            model = Model([1, 2])
            path = self.save(model.proto(build(model)))
            element = f"clonnx model={path} decoder=classification top-k=2"
            [results] = play(element, [tensor(x)]).results
            self.assert_close([result["score"] for result in results], [0.75, 0.25])

    def test_masks_of_probabilities(self):
        x = np.full((1, 1, 8, 8), -3, "float32")
        x[..., :2, :] = 3
        for build in (
            lambda m: m.Clip(m.Sigmoid("x"), 1e-4, 1 - 1e-4),
            lambda m: m.QuantizeLinear(m.Sigmoid("x"), 1 / 256, np.uint8(0)),
            lambda m: m.QuantizeLinear("x", 0.1, np.uint8(100)),
        ):
            model = Model(x.shape)
            path = self.save(model.proto(build(model)))
            element = f"clonnx model={path} decoder=segmentation"
            [results] = play(element, [tensor(x)]).results
            shares = {result["class-id"]: result["score"] for result in results}
            self.assertEqual(shares, {0: 0.75, 1: 0.25})

    def test_outputs_with_another_meaning_are_refused(self):
        table = np.zeros((1, 7, N_CELLS))
        table[0, :4], table[0, 4, 5] = 30, 0.9
        pose = table.copy()
        pose[0, 5:] = 31
        in_pixels = {"boxes": [[[22.0, 22, 42, 42]]], "scores": [[[0, 0.9]]]}
        names = "{0: 'a', 1: 'b', 2: 'c'}"
        for words, outputs, metadata in (
            ("a score of 31|names", {"y": pose}, {}),
            ("decoder=yolox|logarithm of 30", {"y": table.swapaxes(1, 2)}, {}),
            ("decoder=none", {"y": table.swapaxes(1, 2)}, {"names": names}),
            ("a corner of 42|pixels", in_pixels, {}),
            ("of uint8", {"y": table.astype("uint8")}, {}),
        ):
            path = self.constant(outputs, **metadata)
            frames = [flat(SIDE, SIDE)]
            self.assert_refused(words, f"clonnx model={path} ! video/x-raw", frames)

    def test_a_class_map_holds_256_classes(self):
        model = Model([1, 3, 8, 8])
        scores = model.Conv("x", self.floats(257, 3, 1, 1))
        path = self.save(model.proto(model.ArgMax(scores, axis=1)))
        element = f"clonnx model={path} decoder=segmentation"
        self.assert_refused("at most 256", element, [flat(8, 8)])

    def test_yolo(self):
        # The second overlaps the first, and the third has another class.
        rows = [[32, 32, 20, 10, 0.9, 0], [33, 32, 20, 10, 0.8, 0]]
        rows += [[32, 32, 20, 10, 0.1, 0.5], [10, 30, 4, 4, 0.2, 0]]
        table = np.zeros((1, N_CELLS, 6))
        table[0, 5:9] = rows
        v5 = np.insert(table.repeat(3, 1), 4, 1, axis=2)
        expected = [(0, 44, 22, 40, 20), (1, 44, 22, 40, 20)]
        for output in table.swapaxes(1, 2), v5:
            results = self.find({"y": output})
            self.assertEqual(boxes(results), expected)
            self.assert_close([result["score"] for result in results], [0.9, 0.5])
            self.assertEqual(len(self.find({"y": output}, "overlap=0.95")), 3)
            self.assertEqual(len(self.find({"y": output}, "threshold=0.2")), 3)
            self.assertEqual(len(self.find({"y": output}, "threshold=0.6")), 1)
        stretched = self.find({"y": v5}, "fit=stretch")
        self.assertEqual(boxes(stretched)[0], (0, 44, 27, 40, 10))

    def test_boxes_of_a_tensor_are_in_its_pixels(self):
        table = np.zeros((1, 6, N_CELLS))
        table[0, :, 5] = 32, 32, 20, 10, 0.9, 0
        x = tensor(np.zeros((1, 3, SIDE, SIDE), "float32"))
        [results] = play(f"clonnx model={self.constant({'y': table})}", [x]).results
        self.assertEqual(boxes(results), [(0, 22, 27, 20, 10)])

    def test_further_outputs_of_yolov5(self):
        table = np.zeros((1, 3 * N_CELLS, 6))
        table[0, 5] = 32, 32, 20, 10, 1, 0.9
        heads = {f"p{side}": np.zeros((1, 3, side, side, 6)) for side in (8, 4, 2)}
        self.assertEqual(boxes(self.find({"y": table, **heads})), [(0, 44, 22, 40, 20)])

    @unittest.skipUnless(
        Gst.version() >= (1, 28) and Gst.ElementFactory.find("yolov8tensordec"),
        "the stock decoders of tensors come with GStreamer 1.28",
    )
    def test_stock_decoders(self):
        import gi

        gi.require_version("GstAnalytics", "1.0")
        from gi.repository import GLib, GstAnalytics

        def decode(output, decoder):
            found = []

            def note(buffer):
                meta = GstAnalytics.buffer_get_analytics_relation_meta(buffer)
                for i in range(GstAnalytics.relation_get_length(meta)):
                    is_box, box = meta.get_od_mtd(i)
                    if is_box:
                        found.append(tuple(box.get_location()[1:5]))
                    else:
                        quark = meta.get_cls_mtd(i)[1].get_quark(0)
                        found.append(GLib.quark_to_string(quark))

            model = self.constant({"y": output})
            play(f"clonnx model={model} ! {decoder}", [flat(SIDE, SIDE)], note)
            return found

        names = self.save(b"cat\ndog\nfox\n", "names.txt")
        classifier = f"classifiertensordecoder labels-file={names}"
        self.assertEqual(decode(np.array([[0.1, 0.9, 0.5]]), classifier), ["dog"])
        table = np.zeros((1, 7, N_CELLS))
        table[0, :, 5] = 32, 32, 20, 10, 0, 0.9, 0
        detector = f"yolov8tensordec label-file={names}"
        self.assertEqual(decode(table, detector), [(22, 27, 20, 10)])

    def test_yolox(self):
        table = np.zeros((1, N_CELLS, 8))
        table[0, 64 + 4 * 1 + 2] = 0.5, 1, np.log(2), 0, 0.8, 0.1, 0.2, 0.5
        [result] = self.find({"y": table})
        self.assertEqual(boxes([result]), [(2, 48, 16, 64, 32)])
        self.assert_close(result["score"], 0.4)

    def test_yunet(self):
        kinds = {"cls": 1, "obj": 1, "bbox": 4, "kps": 10}
        outputs = {
            f"{kind}_{stride}": np.zeros((1, (SIDE // stride) ** 2, size))
            for kind, size in kinds.items()
            for stride in (8, 16, 32)
        }
        cell = 0, 2 * 4 + 1
        outputs["cls_16"][cell], outputs["obj_16"][cell] = 0.64, 1
        outputs["kps_16"][cell] = np.arange(10) / 16
        [result] = self.find(outputs)
        self.assertEqual(boxes([result]), [(0, 16, 16, 32, 32)])
        self.assertEqual(result["label"], "face")
        self.assert_close(result["score"], 0.8)
        self.assert_close(result["landmarks"], 32 + 2 * np.arange(10))

    def test_boxes_and_scores(self):
        corners = np.array([[[0, 0, 1, 1], [0.25, 0.5, 0.5, 1]]])
        scores = np.array([[[0.9, 0.1, 0, 0], [0.1, 0, 0, 0.9]]])
        outputs = {"scores": scores, "boxes": corners}
        for order in outputs, dict(reversed(outputs.items())):
            self.assertEqual(boxes(self.find(order)), [(3, 32, 32, 32, 32)])

    def test_segmentation(self):
        classes = np.zeros((1, 16, 16), "int64")
        classes[:, :4] = 1
        scores = np.stack([classes == i for i in range(5)], 1).astype(float)
        for output, options in (
            (scores, ""),
            (scores.transpose(0, 2, 3, 1)[..., :2], ""),
            (scores.transpose(0, 2, 3, 1), ""),
            (classes, ""),
            (classes[None] - 0.5, "decoder=segmentation"),
        ):
            results = self.find({"y": output}, options)
            shares = {result["class-id"]: result["score"] for result in results}
            self.assertEqual(shares, {0: 0.75, 1: 0.25})

    def test_picture(self):
        pixels = self.random.integers(0, 256, (6, 8, 3), dtype="uint8")
        for channels, given in (3, pixels), (1, pixels[..., :1].repeat(3, 2)):
            model = Model([1, channels, "h", "w"])
            doubled = model.Resize(model.Sub(1.0, "x"), "", [1.0, 1, 2, 2])
            element = f"clonnx model={self.save(model.proto(doubled))}"
            outcome = play(element, [video(given)])
            expected = 255 - pixels[..., :channels].repeat(2, 0).repeat(2, 1)
            self.assertEqual(outcome.frames, [[expected.tobytes()]])
            self.assertEqual(outcome.caps.get_value("width"), 16)
            self.assertFalse(outcome.warnings)

    def test_a_detector_feeds_a_classifier(self):
        corners = np.array([[[0, 0, 0.5, 1], [0.5, 0, 1, 1]]])
        detector = self.constant(
            {"boxes": corners, "scores": np.array([[[0.9], [0.8]]])}
        )
        model = Model([1, 3, 4, 4])
        classifier = self.save(model.proto(model.GlobalAveragePool("x")), "colour.onnx")
        pixels = np.zeros((8, 16, 3), "uint8")
        pixels[:, :8, 2] = pixels[:, 8:, 1] = 255
        for mode in rig.MODES:
            rig.set_mode(mode)
            outcome = play(
                f"clonnx model={detector} ! "
                f"clonnx model={classifier} regions=* top-k=1 deviation=1",
                [video(pixels)],
            )
            [results] = [r for r in outcome.results if "region-id" in r[0]]
            self.assertEqual([result["class-id"] for result in results], [2, 1])

    def test_elements_that_share_a_model_keep_their_own_frames(self):
        x, weights, model = self.floats(1, 9), self.floats(9, 9), Model([1, 9])
        element = f"clonnx model={self.save(model.proto(model.MatMul('x', weights)))}"
        frames = [tensor(x * i) for i in range(20)]
        outcome = play(f"{element} ! queue ! {element}", frames)
        for i in range(20):
            self.assert_close(outcome.tensors(i)[0], x * i @ weights @ weights)


unittest.main(verbosity=2, warnings=False)
