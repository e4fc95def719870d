# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the scripts in examples on inputs whose right output is known.

It also runs the tests in scripts_*.py. Arguments go to unittest, as in -k depth.
"""

import os
import sys
import unittest
from pathlib import Path

from manual import ROOT, TIDL_DATA, make_media

try:
    import cv2
    import numpy as np
    from scriptcase import EXAMPLES, HEIGHT, SPOT, WIDTH, ScriptCase, flat
except ImportError as missing:
    print(f"SKIP: {missing}")
    sys.exit(77)

SCRIPTS = [
    path.name
    for path in EXAMPLES.iterdir()
    if path.is_file() and not path.suffix and os.access(path, os.X_OK)
]
TESTS = sorted(Path(__file__).parent.glob("scripts*.py"))


class Scripts(ScriptCase):
    def test_every_script_is_tested_and_listed(self):
        tests = "".join(path.read_text() for path in TESTS)
        recipes = (ROOT / "docs/recipes.md").read_text()
        for name in SCRIPTS:
            self.assertTrue(f"def test_{name.replace('-', '_')}" in tests, name)
            self.assertTrue(f"| `examples/{name}`" in recipes, name)

    def test_the_package_has_every_example(self):
        listed = (ROOT / "debian/gstreamer1.0-opencl.examples").read_text().split()
        present = {path.name for path in EXAMPLES.iterdir()}
        only_in_a_checkout = {"denoise", "meson.build", "__pycache__"}
        self.assertEqual(
            {Path(line).name for line in listed}, present - only_in_a_checkout
        )

    def test_clean_depth(self):
        depths = self.picture("in.png", flat(1000, spot=0))
        self.script("clean-depth", depths, self.path("out.png"), "5000")
        self.assert_close(self.read("out.png"), flat(51))

    def test_denoise(self):
        """The script denoise only builds the plugin, and runs this one."""
        speckled = self.picture("in.png", flat(0x8080, spot=0xFFFF))
        result = self.script("denoise.py", speckled)
        self.assertRegex(result.stdout, rb"Device: \w")
        (self.folder / "denoised.png").rename(self.path("out.png"))
        both = np.hstack([flat(0x8080, spot=0xFFFF), flat(0x8080)])
        self.assert_close(self.read("out.png"), both)

    def test_denoise_without_a_file(self):
        result = self.script("denoise.py", "-r", "1", "-o", self.path("out.png"))
        self.assertIn(b"300 frames at", result.stdout)
        is_speck = np.isin(self.read("out.png", cv2.IMREAD_COLOR)[..., 0], (0, 255))
        before, after = np.hsplit(is_speck, 2)
        self.assertEqual(before.mean(), 1 / 8)
        self.assertLess(after.mean(), 0.001)

    def test_flatten_background(self):
        cells = self.picture("in.png", flat(1000, spot=5000))
        self.script("flatten-background", cells, self.path("out.png"), "7")
        self.assert_close(self.read("out.png"), flat(0, spot=4000))

    def masks(self, *inputs):
        self.script("motion-mask", inputs[0], self.path("out.webm"), *inputs[1:])
        return [frame[..., 1] > 127 for frame in self.frames("out.webm")]

    def test_motion_mask_with_a_jpeg_as_its_background(self):
        """Black, white and green differ between BT.709's luma and JPEG's."""
        bars = np.array([(0, 0, 0), (255, 255, 255), (0, 255, 0), (255, 0, 255)])
        scene = np.tile(bars.repeat(WIDTH // 4, 0), (HEIGHT, 1, 1)).astype(np.uint8)
        background = self.picture("background.jpg", scene)
        scene[HEIGHT // 2 :] = 128
        (self.folder / "scene").write_bytes(scene.tobytes() * 3)
        video = self.make(
            "in.mkv",
            f"filesrc location=scene ! rawvideoparse format=bgr width={WIDTH} "
            f"height={HEIGHT} ! videoconvert ! "
            "video/x-raw,format=I420,colorimetry=bt709 ! matroskamux",
        )
        masks = self.masks(video, background)
        self.assertEqual(len(masks), 3)
        for mask in masks:
            self.assertFalse(mask[: HEIGHT // 2 - 1].any())
            self.assertGreater(mask[HEIGHT // 2 :, : WIDTH // 2].mean(), 0.95)

    def test_motion_mask_from_the_first_frame(self):
        make_media(self.path("in.avi"))
        masks = self.masks(self.path("in.avi"))
        self.assertEqual([mask.any() for mask in masks], [False] + [True] * 9)

    def test_remove_hot_pixels(self):
        frame = flat(50, spot=255, dtype=np.uint8)
        frame[0, 0] = 60
        self.path("in").write_bytes(frame.tobytes() * 2)
        arguments = self.path("in"), f"{WIDTH}x{HEIGHT}", "rggb", self.path("out")
        self.script("remove-hot-pixels", *arguments)
        frame[SPOT] = 50
        self.assertEqual(self.path("out").read_bytes(), frame.tobytes() * 2)

        self.path("in").write_bytes(frame.tobytes()[1:])
        refusal = self.script("remove-hot-pixels", *arguments, status=1)
        self.assertIn(b"check the size", refusal.stderr)

    def test_side_by_side(self):
        left, right = self.picture("l.png", flat(1)), self.picture("r.png", flat(65534))
        self.script("side-by-side", left, right, self.path("out.png"))
        self.assert_close(self.read("out.png"), np.hstack([flat(1), flat(65534)]))

    @unittest.skipUnless((TIDL_DATA / "test/testvecs").is_dir(), "needs TI's files")
    def test_tidl(self):
        make_media(self.path("in.png"))
        arguments = TIDL_DATA.resolve(), self.path("in.png"), self.path("out.png")
        self.script("tidl", "classify", *arguments)
        is_drawn = (self.read("in.png") != self.read("out.png")).any(axis=2)
        self.assertTrue(0 < is_drawn.mean() < 0.5)

    def test_bad_arguments(self):
        picture = self.picture("same.png", flat(1))
        precious = picture.read_bytes()
        for name, *arguments in (
            ("clean-depth", "missing", "out.png"),
            ("denoise.py", "missing", "-o", "out.png"),
            ("flatten-background", "missing", "out.png"),
            ("motion-mask", "missing", "out.avi"),
            ("remove-hot-pixels", "missing", "8x8", "rggb", "out"),
            ("side-by-side", "missing", "missing", "out.png"),
            ("tidl", "detect", ".", "missing", "out.png"),
        ):
            self.assertIn(b"usage:", self.script(name, "--what", status=1).stderr)
            self.assertIn(b'"missing"', self.script(name, *arguments, status=1).stderr)

            files = ("missing", "out", "out.png", "out.avi")
            same = [picture if word in files else word for word in arguments]
            self.assertIn(b"destroy", self.script(name, *same, status=1).stderr)
            self.assertEqual(picture.read_bytes(), precious)


def load_tests(loader, tests, pattern):
    others = [path.stem for path in TESTS if path.stem != "scripts"]
    return unittest.TestSuite([tests, loader.loadTestsFromNames(others)])


unittest.main(verbosity=2)
