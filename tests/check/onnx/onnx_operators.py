# SPDX-License-Identifier: LGPL-2.1-or-later
"""ONNX's own test cases: each passes, or is refused for a reason that the manual
gives. A case's first input is the stream, and the others become constants. It runs
again with that one constant too, which is how the host folds it."""

import re
import unittest
from collections import Counter
from pathlib import Path

import rig
from rig import helper, np, numpy_helper, onnx

DATA = Path("/usr/share/libonnx-testdata/data")
SAMPLE_SPACING = 1 if rig.IS_LONG else 5
# The case of each of these reasons must have the property that follows it.
REASONS = {
    r"the type (\w+) is not supported": lambda case, name: name in case.types,
    r"computed tensor of (\w+)": lambda case, name: name in case.types,
    r"a sequence, map or optional": lambda case: "other" in case.types,
    r"a window of 3 dimensions": lambda case: case.inputs[0].ndim == 5,
    r"the optional output .* of MaxPool": lambda case: len(case.outputs) == 2,
    r"training": lambda case: "training" in case.name,
    r"the empty shape": lambda case: min(y.size for y in case.outputs) == 0,
    r"the input (shape|start) depends": lambda case, name: bool(
        case.operators & {"ConstantOfShape", "Range"}
    ),
    r'the attribute "axis"': lambda case: case.model.opset_import[0].version < 7,
}

# ONNX 1.12 expects corners that do not align. Later versions mended that.
CORRECTED = {
    "test_resize_downsample_scales_linear_align_corners": [[1, 4]],
    "test_resize_downsample_scales_cubic_align_corners": [
        [1, 2.5, 4],
        [7, 8.5, 10],
        [13, 14.5, 16],
    ],
}

if not DATA.is_dir():
    rig.skip(f"there is no {DATA}")


def read_operators():
    page = (rig.ROOT / "docs/onnx.md").read_text()
    return set(re.search(r"## Operators\n\n(.*?)\n\n", page, re.S)[1].split())


def name_type(number):
    name = onnx.TensorProto.DataType.Name(number).lower()
    return {"float": "float32", "double": "float64"}.get(name, name)


class Example:
    def __init__(self, folder):
        self.name, self.model = folder.name, onnx.load(str(folder / "model.onnx"))
        graph = self.model.graph
        self.operators = {
            f"{node.domain}.{node.op_type}".lstrip(".") for node in graph.node
        }
        self.types = {
            name_type(end.type.tensor_type.elem_type)
            if end.type.HasField("tensor_type")
            else "other"
            for end in (*graph.input, *graph.output)
        }
        self.protos, self.inputs, self.outputs = [], [], []
        if "other" not in self.types:
            self.protos = self.load(folder, "input")
            self.inputs = [*map(numpy_helper.to_array, self.protos)]
            self.outputs = [*map(numpy_helper.to_array, self.load(folder, "output"))]
        if self.name in CORRECTED:
            self.outputs = [np.array([[CORRECTED[self.name]]], "float32")]

    @staticmethod
    def load(folder, kind):
        paths = (folder / "test_data_set_0").glob(f"{kind}_*.pb")
        paths = sorted(paths, key=lambda path: int(path.stem.split("_")[1]))
        return [onnx.load_tensor(str(path)) for path in paths]

    def prepare(self, is_folded):
        """Returns the model with one input, and the array for that."""
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        graph = model.graph
        stored = {constant.name for constant in graph.initializer}
        free = [end for end in graph.input if end.name not in stored]
        is_folded |= not free or bool(self.inputs and self.inputs[0].size == 0)
        for end, proto in [*zip(free, self.protos, strict=False)][not is_folded :]:
            graph.initializer.append(proto)
            graph.initializer[-1].name = end.name
            # The files hold bfloat16 as uint16.
            graph.initializer[-1].data_type = end.type.tensor_type.elem_type
        if is_folded:
            graph.input.append(helper.make_tensor_value_info("unused", 1, [1]))
        is_streamed = self.inputs and not is_folded
        return model, self.inputs[0] if is_streamed else np.zeros(1, "float32")


class Operators(rig.Case):
    operators = read_operators()

    def check_refusal(self, case, message):
        if unknown := case.operators - self.operators:
            listed = re.search(r"operators are not supported: (.*?)\. ", message)
            self.assertEqual(set(listed[1].split(", ")), unknown)
            return "refused for an operator"
        for pattern, applies in REASONS.items():
            if (match := re.search(pattern, message)) and applies(
                case, *match.groups()
            ):
                return "refused for a type or a form"
        self.fail(message)

    def check(self, case, is_folded):
        model, array = case.prepare(is_folded)
        try:
            if array.dtype.kind in "OU":
                rig.play(f"clonnx model={self.save(model)}", [])
            outputs = self.infer(model, array)
        except rig.Refusal as refusal:
            return self.check_refusal(case, str(refusal))
        self.assertLessEqual(case.operators, self.operators)
        for actual, expected in zip(outputs, case.outputs, strict=True):
            expected = expected.astype("uint8") if expected.dtype == bool else expected
            self.assertEqual(actual.dtype, expected.dtype)
            self.assertEqual(
                actual.shape, (1, 1, 1, 1)[expected.ndim :] + expected.shape
            )
            np.testing.assert_allclose(actual.ravel(), expected.ravel(), 1e-3, 1e-6)
        return "passed"

    def run_cases(self, folders):
        paths = sorted(path for folder in folders for path in (DATA / folder).iterdir())
        ways = [*((mode, False) for mode in rig.MODES), ("", True)]
        for turn, (mode, is_folded) in enumerate(ways):
            rig.set_mode(mode)
            counts = Counter()
            for path in paths[turn % SAMPLE_SPACING :: SAMPLE_SPACING]:
                with self.subTest(path.name, mode=mode, is_folded=is_folded):
                    counts[self.check(Example(path), is_folded)] += 1
            print(folders, "folded" if is_folded else mode or "native", dict(counts))
            self.assertGreater(counts["passed"], 0)

    def test_single_operators(self):
        self.run_cases(["node"])

    def test_exported_layers(self):
        self.run_cases(["pytorch-converted", "pytorch-operator"])


unittest.main(verbosity=2, warnings=False)
