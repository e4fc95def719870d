# SPDX-License-Identifier: LGPL-2.1-or-later
"""The examples that run an ONNX model."""

import json
import os
import unittest
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scriptcase import EXAMPLES, ScriptCase, needs_elements

MODELS = Path(os.environ.get("GST_CL_TEST_ONNX_DATA", EXAMPLES / "../../shared/onnx"))
YUNET = MODELS.resolve() / "yunet_n_dynamic.onnx"


def constant_detector():
    """It finds one box of class 1, in the middle of any picture."""
    from onnx import helper, numpy_helper

    outputs = {"boxes": [0.25, 0.25, 0.75, 0.75], "scores": [0.1, 0.9]}
    graph = helper.make_graph(
        [],
        "g",
        [helper.make_tensor_value_info("x", 1, [1, 3, 8, 8])],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(np.float32([[v]]), n) for n, v in outputs.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])


@needs_elements("clonnx", "cloverlay")
@unittest.skipUnless(find_spec("onnx"), "needs the onnx package")
class Detect(ScriptCase):
    def test_detect(self):
        model, labels = self.path("model.onnx"), self.path("names.txt")
        model.write_bytes(constant_detector().SerializeToString())
        labels.write_text("background\nthing\n")
        picture = self.picture("in.png", np.full((96, 128, 3), 30, np.uint8))

        printed = self.script("detect", model, picture, "--labels", labels).stdout
        [result] = json.loads(printed)["results"]
        fields = [result[name] for name in ("label", "x", "y", "width", "height")]
        self.assertEqual(fields, ["thing", 32, 24, 64, 48])
        marked = self.read("in-marked.png")[..., :3]
        self.assertGreater(marked[60, 32].max(), 100)
        self.assertEqual(marked[90, 5].tolist(), [30, 30, 30])

        arguments = model, picture, self.path("out.png"), "--threshold", "0.95"
        printed = self.script("detect", *arguments).stdout
        self.assertEqual(json.loads(printed)["results"], [])

    def test_hiding_nothing_is_told(self):
        model = self.path("model.onnx")
        model.write_bytes(constant_detector().SerializeToString())
        picture = self.picture("in.png", np.full((96, 128, 3), 200, np.uint8))
        for only, value, warning in (
            ("1", 0, b""),
            ("7", 200, b"nothing was hidden. Labels seen: 1"),
            ("person", 0, b"all that it found was hidden. Labels seen: 1"),
        ):
            options = "--method=fill", f"--only={only}"
            printed = self.script("hide-people", model, picture, *options).stderr
            self.assertEqual(self.read("in-hidden.png")[48, 64, 0], value)
            self.assertIn(warning, printed)
            self.assertEqual(b"Labels seen" in printed, bool(warning))

    @unittest.skipUnless(YUNET.exists() and find_spec("skimage"), "needs YuNet")
    def test_hide_faces(self):
        from skimage.data import astronaut

        pixels = np.ascontiguousarray(astronaut()[..., ::-1])
        picture = self.picture("in.png", pixels)
        self.script("hide-people", YUNET, picture, "--method=fill")
        hidden = self.read("in-hidden.png")[..., :3]
        self.assertEqual(hidden[60:178, 180:270].max(), 0)
        self.assertTrue(np.array_equal(hidden[220:], pixels[220:]))
