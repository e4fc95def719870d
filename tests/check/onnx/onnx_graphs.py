# SPDX-License-Identifier: LGPL-2.1-or-later
"""Graphs of several operators against numpy. They reach the passes, and the forms of
operators that are newer than ONNX's packaged cases."""

import itertools
import math
import os
import subprocess
import unittest

import rig
from numpy.lib.stride_tricks import sliding_window_view
from rig import Model, np

N_GRAPHS = 400 if rig.IS_LONG else 40


def windows(x, size, stride, fill):
    padded = np.pad(x, [(0, 0)] * 2 + [(size // 2,) * 2] * 2, constant_values=fill)
    return sliding_window_view(padded, (size, size), (2, 3))[:, :, ::stride, ::stride]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


class RandomGraph:
    """Each method adds operators after a tensor of four axes, and returns the new
    name with its values."""

    def __init__(self, random, x):
        self.random, self.model, self.values = random, Model(x.shape), {"x": x}

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def floats(self, *shape):
        return self.random.uniform(-1, 1, shape).astype("float32")

    def partners(self, x, axis=None):
        def outline(array):
            return [size for i, size in enumerate(array.shape) if i != axis]

        return [name for name, y in self.values.items() if outline(y) == outline(x)]

    def convolve(self, name, x):
        size, stride, depth = self.pick(1, 3), self.pick(1, 1, 1, 2), x.shape[1]
        weights = self.floats(self.pick(depth, depth, 1, 8, 19), depth, size, size)
        weights /= size * depth**0.5
        y = np.einsum("nchwyx,mcyx->nmhw", windows(x, size, stride, 0), weights)
        return self.model.Conv(
            name, weights, pads=[size // 2] * 4, strides=[stride] * 2
        ), y

    def depthwise(self, name, x):
        weights, biases = self.floats(x.shape[1], 1, 3, 3), self.floats(x.shape[1])
        y = np.einsum("nchwyx,cyx->nchw", windows(x, 3, 1, 0), weights[:, 0])
        return self.model.Conv(
            name, weights, biases, auto_pad="SAME_UPPER", group=x.shape[1]
        ), y + biases[:, None, None]

    def pool(self, name, x):
        y = windows(x, 3, 1, -np.inf).max((4, 5))
        return self.model.MaxPool(name, kernel_shape=[3, 3], pads=[1] * 4), y

    def normalize(self, name, x):
        scale, bias, mean, variance = self.floats(4, x.shape[1], 1, 1)
        lists = [a.ravel() for a in (scale, bias, mean, variance + 2)]
        y = (x - mean) / np.sqrt(variance + 2 + 1e-5) * scale + bias
        return self.model.BatchNormalization(name, *lists), y

    def activate(self, name, x):
        model, slopes = self.model, self.floats(x.shape[1], 1, 1)
        return self.pick(
            lambda: (model.Relu(name), np.maximum(x, 0)),
            lambda: (model.Clip(name, -0.3, 0.5), np.clip(x, -0.3, 0.5)),
            lambda: (model.PRelu(name, slopes), np.where(x < 0, x * slopes, x)),
            lambda: (model.Mul(model.Sigmoid(name), name), x * sigmoid(x)),
            lambda: (
                model.Mul(name, model.HardSigmoid(name, alpha=1 / 6)),
                x * np.clip(x / 6 + 0.5, 0, 1),
            ),
        )()

    def constant(self, name, x):
        other = self.floats(*(self.pick(1, 1, size) for size in x.shape))
        if self.pick(True, False):
            return self.model.Add(other, name), other + x
        return self.model.Mul(name, other), x * other

    def add(self, name, x):
        other = self.pick(*self.partners(x))
        return self.model.Add(*self.pick((name, other), (other, name))), (
            x + self.values[other]
        )

    def excite(self, name, x):
        gate = self.model.Sigmoid(self.model.GlobalAveragePool(name))
        return self.model.Mul(name, gate), x * sigmoid(x.mean((2, 3), keepdims=True))

    def concat(self, name, x):
        axis = self.pick(1, 1, 1, 0, 2, 3)
        names = [self.pick(*self.partners(x, axis)), name][:: self.pick(1, -1)]
        y = np.concatenate([self.values[name] for name in names], axis)
        return self.model.Concat(*names, axis=axis), y

    def cut(self, name, x):
        axis, by = self.pick(1, 1, 2, 3), self.pick(1, 2, -1)
        start, end = x.shape[axis] // 2, 99 if by > 0 else -99
        y = x[(slice(None),) * axis + (slice(start, end, by),)]
        return self.model.Slice(name, [start], [end], [axis], [by]), y

    def transpose(self, name, x):
        order = [0, *map(int, self.random.permutation(3) + 1)]
        return self.model.Transpose(name, perm=order), x.transpose(order)

    def shuffle(self, name, x):
        n, c, h, w = x.shape
        parts = [n, math.gcd(c, 2), -1, h, w]
        name = self.model.Reshape(name, parts)
        name = self.model.Transpose(name, perm=[0, 2, 1, 3, 4])
        y = x.reshape(parts).swapaxes(1, 2).reshape(x.shape)
        return self.model.Reshape(name, [0, c, h, w]), y

    def attend(self, name, x):
        weights = self.floats(x.shape[3], x.shape[3]) / x.shape[3]
        keys = self.model.Transpose(self.model.MatMul(name, weights), perm=[0, 1, 3, 2])
        shares = self.model.Softmax(self.model.MatMul(name, keys))
        scores = x @ (x @ weights).swapaxes(2, 3)
        powers = np.exp(scores - scores.max(3, keepdims=True))
        return self.model.MatMul(shares, name), powers / powers.sum(
            3, keepdims=True
        ) @ x

    def grow(self):
        choices = [self.convolve, self.activate, self.concat, self.add] * 3
        choices += [self.depthwise, self.pool, self.normalize, self.constant, self.cut]
        choices += [self.excite, self.transpose, self.shuffle, self.attend]
        name = self.pick(*[[*self.values][-1]] * 4, self.pick(*self.values))
        name, y = self.pick(*choices)(name, self.values[name])
        if y.size < 20000:
            self.values[name] = y


class Graphs(rig.Case):
    def test_random(self):
        for mode in rig.MODES:
            rig.set_mode(mode)
            for seed in range(N_GRAPHS):
                random = np.random.default_rng(seed)
                shape = [int(random.integers(1, limit)) for limit in (3, 36, 9, 12)]
                graph = RandomGraph(random, x := self.floats(*shape))
                for _ in range(14):
                    graph.grow()
                names = [[*graph.values][-1], graph.pick(*graph.values)]
                with self.subTest(seed=seed, mode=mode):
                    outputs = self.infer(graph.model.proto(*names), x)
                    for name, output in zip(names, outputs, strict=True):
                        self.assert_close(output, graph.values[name])

    def check(self, opset, x, build, expected):
        model = Model(x.shape, x.dtype, opset)
        [output] = self.infer(model.proto(build(model)), x)
        self.assert_close(output, expected, 1e-5)

    def test_functions(self):
        x = np.linspace(-100, 100, 4001, dtype="float32")
        real = x.astype(float)
        inner = (2 / np.pi) ** 0.5 * (real + 0.044715 * real**3)
        gelu = real * (1 + np.vectorize(math.erf)(real / 2**0.5)) / 2
        for build, expected in (
            (lambda m: m.Gelu("x"), gelu),
            (
                lambda m: m.Gelu("x", approximate="tanh"),
                real * (1 + np.tanh(inner)) / 2,
            ),
            (lambda m: m.Mish("x"), real * np.tanh(np.log1p(np.exp(real)))),
            (lambda m: m.Sigmoid("x"), sigmoid(real)),
        ):
            model = Model(x.shape, opset=20)
            [output] = self.infer(model.proto(build(model)), x)
            np.testing.assert_allclose(output.ravel(), expected, 1e-5, 2e-6)

    def test_newer_forms(self):
        x = self.floats(2, 4, 6)
        wrapped = np.pad(x[:, :, 1:], [(0, 0), (0, 0), (0, 7)], "wrap")
        self.check(19, x, lambda m: m.Pad("x", [-1, 7], "", [-1], mode="wrap"), wrapped)
        self.check(18, x, lambda m: m.ReduceMean("x", [-1, 0]), x.mean((0, 2)))

        # Halving with a widened triangle, whose taps stop at the edges.
        padded = np.pad(x, [(0, 0), (0, 0), (1, 1)], "edge")
        halved = sliding_window_view(padded, 4, 2)[:, :, ::2] @ [1, 3, 3, 1] / 8
        options = {"mode": "linear", "antialias": 1, "axes": [2]}
        self.check(18, x, lambda m: m.Resize("x", "", "", [3], **options), halved)
        options = {"axes": [1, 2], "keep_aspect_ratio_policy": "not_larger"}
        doubled = x.repeat(2, 1).repeat(2, 2)
        self.check(18, x, lambda m: m.Resize("x", "", "", [8, 99], **options), doubled)

    def test_corners_of_the_specification(self):
        x = np.arange(7, dtype="float32")
        aligned = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
        self.check(13, x, lambda m: m.Resize("x", "", [0.5], **aligned), [0, 3, 6])
        self.check(13, x, lambda m: m.Gather("x", m.ArgMin(np.uint8([5, 0, 9]))), [1])
        old = {
            "mode": "linear",
            "coordinate_transformation_mode": "tf_half_pixel_for_nn",
        }
        self.check(11, x, lambda m: m.Resize("x", [0.0, 1], [1.0], **old), x)

        model = Model([1, 2, 2], opset=11)
        proto = model.proto(model.Softmax("x"))
        proto.opset_import.add(version=13)
        self.assert_close(self.infer(proto, np.ones((1, 2, 2), "float32"))[0].sum(), 2)

        model = Model([1, 2, 1, 1])
        sums = model.Conv("x", np.reshape([1.0, -2], (1, 2, 1, 1)))
        whole = model.Cast(model.Cast(model.Div(sums, 2.0), to=6), to=1)
        proto = model.proto(
            model.Mul(model.Conv("x", np.reshape([1.0, -2], (1, 2, 1, 1))), np.inf),
            model.Reciprocal(whole),
        )
        ends = self.infer(proto, np.ones((1, 2, 1, 1), "float32"))
        self.assertEqual([end.item() for end in ends], [-np.inf, np.inf])

    def test_computed_indices(self):
        x, palette = self.floats(5, 7, 9), self.floats(5, 3)
        self.check(
            13,
            x,
            lambda m: m.Gather(palette, m.ArgMax("x", keepdims=0)),
            palette[x.argmax(0)],
        )

    def test_quantized_and_half_weights(self):
        x, scales = self.floats(1, 8, 3, 3), np.abs(self.floats(4)) / 100
        codes = self.random.integers(-127, 127, (4, 8, 1, 1), dtype="int8")

        def build(model):
            zero = np.uint8(100)
            name = model.QuantizeLinear("x", 0.01, zero)
            weights = model.DequantizeLinear(codes, scales, np.zeros(4, "int8"), axis=0)
            return model.Conv(model.DequantizeLinear(name, 0.01, zero), weights)

        rounded = np.rint(x / np.float32(0.01)) * 0.01
        weights = codes[:, :, 0, 0] * scales[:, None]
        self.check(13, x, build, np.einsum("nchw,mc->nmhw", rounded, weights))
        halves = (self.floats(3, 5) ** 7).astype("float16")
        self.check(13, x, lambda m: m.MatMul("x", m.Cast(halves, to=1)), x @ halves)

    def profile(self, model):
        """Returns the columns that the log has for each kernel."""
        element = f"clonnx model={self.save(model)} decoder=none"
        shape = [
            size.dim_value for size in model.graph.input[0].type.tensor_type.shape.dim
        ]
        caps, x = rig.tensor(self.floats(*shape))
        x.tofile(self.folder / "x")
        source = f"filesrc location={self.folder}/x blocksize={x.nbytes}"
        pipeline = f"{source} ! {caps},framerate=1/1 ! {element} ! fakesink"
        log = subprocess.run(
            ["gst-launch-1.0", *pipeline.split()],
            env={**os.environ, "GST_DEBUG": "openclnn:7", "GST_TRACERS": "clstats"},
            capture_output=True,
            text=True,
            check=True,
        ).stderr
        return [row.split("\t") for row in log.splitlines() if "profile\t" in row]

    def test_profile(self):
        model = Model([1, 3, 8, 8])
        name = model.Conv("x", self.floats(5, 3, 1, 1), name="a\tb")
        rows = self.profile(model.proto(model.Neg(model.Relu(name))))
        self.assertEqual([row[3] for row in rows], ["960", "320"])
        self.assertGreater(float(rows[0][2]), 0)
        self.assertEqual(
            rows[0][7:], ["[1, 3, 8, 8][5, 3, 1, 1]", "[1, 5, 8, 8]", r'Conv "a\tb"']
        )

    def test_formulas(self):
        x = self.floats(1, 3, 5, 6) * 5
        m, ramp = Model(x.shape), np.clip(x + 3, 0, 6)
        normal = 1 + np.vectorize(math.erf)(x / 2**0.5)

        def clipped(top=6.0):
            return m.Clip(m.Add("x", 3.0), 0.0, top)

        def erf():
            return m.Add(m.Erf(m.Div("x", 2**0.5)), 1.0)

        joined = {
            m.Div(m.Mul("x", clipped()), 6.0): x * ramp / 6,
            m.Mul(m.Mul(clipped(), 1 / 6), "x"): x * ramp / 6,
            m.Div(clipped(), 6.0): ramp / 6,
            m.Mul(m.Mul("x", erf()), 0.5): x * normal / 2,
            m.Mul(m.Mul("x", 0.5), erf()): x * normal / 2,
            m.Mul("x", m.Mul(0.5, erf())): x * normal / 2,
        }
        lookalikes = {
            m.Div(m.Mul("x", clipped(5.0)), 6.0): x * np.minimum(ramp, 5) / 6,
            m.Div(6.0, m.Add(clipped(), 1.0)): 6 / (ramp + 1),
            m.Mul("x", clipped()): x * ramp,
            m.Mul(m.Mul(m.Neg("x"), clipped()), 1 / 6): -x * ramp / 6,
        }
        cases = joined | lookalikes
        for output, name in zip(self.infer(m.proto(*cases), x), cases, strict=True):
            self.assert_close(output, cases[name], 1e-5)
        self.assertEqual(len(self.profile(m.proto(*joined))), len(joined))

    def test_padding(self):
        x, weights = self.floats(1, 3, 5, 6), self.floats(4, 3, 3, 3)
        for fill, n_kernels in (0.0, 1), (0.5, 3):
            model = Model(x.shape)
            name = model.Pad("x", [0, 0, 1, 0, 0, 0, 2, 3], fill)
            proto = model.proto(model.Conv(name, weights, pads=[1] * 4, strides=[2, 2]))
            padded = np.pad(x, [(0, 0), (0, 0), (1, 2), (0, 3)], constant_values=fill)
            expected = np.einsum("nchwyx,mcyx->nmhw", windows(padded, 3, 2, 0), weights)
            self.assert_close(self.infer(proto, x)[0], expected)
            self.assertEqual(len(self.profile(proto)), n_kernels)

    def test_depthwise_then_pointwise(self):
        # A GPU may run the two in one launch.
        for shape, stride in ((1, 24, 61, 19), 1), ((3, 5, 37, 23), 2):
            x, channels = self.floats(*shape), shape[1]
            taps = self.floats(channels, 1, 3, 3)
            mix = self.floats(channels, channels, 1, 1)
            y = np.einsum("nchwij,cij->nchw", windows(x, 3, stride, 0), taps[:, 0])
            y = np.einsum("nchw,oc->nohw", np.maximum(y, 0), mix[:, :, 0, 0])
            model = Model(shape)
            name = model.Conv(
                "x", taps, group=channels, pads=[1] * 4, strides=[stride] * 2
            )
            name = model.Conv(model.Relu(name), mix)
            if stride == 1:
                name, y = model.Add(name, "x"), y + x
            [output] = self.infer(model.proto(name), x)
            self.assert_close(output, y, 1e-5)

    def test_quantized_convolutions(self):
        """The steps are powers of two, so that every method must be exact."""

        def snap(model, name, step, zero):
            return model.DequantizeLinear(
                model.QuantizeLinear(name, step, zero), step, zero
            )

        for mode, (size, depth, n_filters) in itertools.product(
            rig.MODES, [(3, 34, 40), (1, 64, 33)]
        ):
            rig.set_mode(mode)
            x = self.floats(2, depth, 5, 7) * 3
            codes = self.random.integers(-128, 128, (n_filters, depth, size, size))
            steps = 2.0 ** self.random.integers(-9, -7, n_filters)
            model = Model(x.shape)
            name = model.Conv(
                snap(model, "x", 2.0**-6, np.uint8(100)),
                model.DequantizeLinear(codes.astype("int8"), steps, axis=0),
                pads=[size // 2] * 4,
            )
            proto = model.proto(snap(model, model.Relu(name), 2.0**-4, np.int8(-9)))
            rounded = np.clip(np.rint(x * 64), -100, 155) / 64
            sums = np.einsum("nchwyx,mcyx->nmhw", windows(rounded, size, 1, 0), codes)
            expected = np.clip(np.rint(sums * steps[:, None, None] * 16), 0, 136) / 16
            self.assert_close(self.infer(proto, x)[0], expected, 0)

    def test_remainders_of_constants(self):
        """PyTorch's attention computes an axis with one."""
        left, right = np.arange(-7, 8)[:, None], np.array([-3, -1, 1, 3, 9])
        x = self.floats(15, 5)
        for fmod, function in enumerate([np.mod, np.fmod]):
            model = Model(x.shape)
            rest = model.Cast(model.Mod(left, right, fmod=fmod), to=1)
            [output] = self.infer(model.proto(model.Add("x", rest)), x)
            self.assert_close(output, x + function(left, right))

    def test_nodes_out_of_order(self):
        x, model = self.floats(5), Model([5])
        output = model.Neg(model.Relu("x"))
        model.nodes.reverse()
        self.assert_close(self.infer(model.proto(output), x)[0], -np.maximum(x, 0))

    def test_long_graph(self):
        x, model, name = self.floats(3), Model([3]), "x"
        for _ in range(5001):
            name = model.Neg(name)
        self.assert_close(self.infer(model.proto(name), x)[0], -x)


unittest.main(verbosity=2, warnings=False)
