# SPDX-License-Identifier: LGPL-2.1-or-later
"""Trained models, from the folder GST_CL_TEST_ONNX_DATA. The expected results are
those of ONNX Runtime. Where Python has that, all outputs are compared with it."""

import os
import unittest
from importlib.util import find_spec
from pathlib import Path

import rig
from rig import np, play, tensor, video

DATA = Path(os.environ.get("GST_CL_TEST_ONNX_DATA", rig.ROOT / "../shared/onnx"))
STREET = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")

if not (DATA / "yolox_nano.onnx").exists():
    rig.skip(f"there are no models in {DATA}")
if not (find_spec("cv2") and find_spec("skimage") and STREET.exists()):
    rig.skip("the pictures come with python3-opencv, python3-skimage and opencv-doc")

import cv2  # noqa: E402
from skimage.data import astronaut  # noqa: E402


class Trained(rig.Case):
    def assert_found(self, results, expected, tolerance):
        self.assertGreaterEqual(len(results), len(expected))
        for class_id, *box, score in expected:
            sides = [
                [r[name] for name in ("x", "y", "width", "height")] for r in results
            ]
            errors = np.abs(np.array(sides) - box).max(1)
            nearest = results[errors.argmin()]
            self.assertLessEqual(errors.min(), tolerance, results)
            self.assertEqual(nearest["class-id"], class_id)
            self.assertAlmostEqual(nearest["score"], score, delta=0.08)

    def test_yolox_finds_the_people(self):
        frame = video(cv2.VideoCapture(str(STREET)).read()[1], "BGR")
        people = [
            (0, 643, 240, 41, 82, 0.85),
            (0, 253, 219, 31, 88, 0.82),
            (0, 502, 157, 30, 76, 0.8),
        ]
        for mode in rig.MODES if rig.IS_LONG else [""]:
            rig.set_mode(mode)
            outcome = play(f"clonnx model={DATA}/yolox_nano.onnx", [frame])
            self.assertFalse(outcome.warnings)
            [results] = outcome.results
            sure = [r for r in results if r["class-id"] == 0 and r["score"] > 0.5]
            self.assertEqual(len(sure), 3)
            self.assert_found(results, people, 6)

    def test_faces(self):
        for name, face in (
            ("yunet_n_320_320", (0, 180, 60, 90, 118, 0.94)),
            ("yunet_n_dynamic", (0, 180, 60, 90, 118, 0.94)),
            ("ultraface_rfb_320", (1, 179, 63, 90, 111, 1)),
        ):
            outcome = play(f"clonnx model={DATA}/{name}.onnx", [video(astronaut())])
            [results] = outcome.results
            self.assertEqual(len(results), 1)
            self.assert_found(results, [face], 8)

    def test_portrait(self):
        options = "channel-order=bgr mean=102.9,111.3,126.9 deviation=16048,16019,16921"
        element = f"clonnx model={DATA}/sinet_portrait.onnx {options}"
        [results] = play(element, [video(astronaut())]).results
        [person] = [result for result in results if result["class-id"] == 1]
        self.assertAlmostEqual(person["score"], 0.52, delta=0.02)

    def test_enlarging(self):
        small = cv2.resize(astronaut(), (224, 224), interpolation=cv2.INTER_AREA)
        outcome = play(f"clonnx model={DATA}/espcn_x3.onnx", [video(small)])
        large = np.frombuffer(outcome.frames[0][0], "uint8").reshape(672, 672)
        expected = cv2.resize(cv2.cvtColor(astronaut(), cv2.COLOR_RGB2GRAY), (672, 672))
        self.assertGreater(cv2.PSNR(large, expected), 26)

    @unittest.skipUnless(find_spec("onnxruntime"), "there is no onnxruntime")
    def test_outputs_match_onnx_runtime(self):
        import onnxruntime

        for path in sorted(DATA.glob("*.onnx")):
            session = onnxruntime.InferenceSession(str(path))
            [port] = session.get_inputs()
            sizes = enumerate(port.shape)
            shape = [n if isinstance(n, int) else 160 if i else 1 for i, n in sizes]
            pixels = cv2.resize(astronaut(), shape[:1:-1]).transpose(2, 0, 1)
            divisor = {"yolox": 1, "yunet": 1, "sinet": 16000}.get(path.name[:5], 255)
            x = (pixels[None, : shape[1]] / divisor).astype("float32")
            expected = session.run(None, {port.name: x})
            for mode in rig.MODES:
                rig.set_mode(mode)
                outputs = play(
                    f"clonnx model={path} decoder=none", [tensor(x)]
                ).tensors()
                with self.subTest(path.name, mode=mode):
                    for output, wanted in zip(outputs, expected, strict=True):
                        self.assert_close(output, wanted, 1e-3)


unittest.main(verbosity=2, warnings=False)
