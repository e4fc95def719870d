# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the scripts in examples on inputs whose right output is known.

Takes the path of the built program denoise.
"""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from manual import ROOT, TIDL_DATA, TIMEOUT, make_media

DENOISE = Path(sys.argv.pop(1)).resolve()
WIDTH, HEIGHT = 64, 48
SPOT = 20 * WIDTH + 30


def flat(value, spot=None):
    samples = [value] * (WIDTH * HEIGHT)
    if spot is not None:
        samples[SPOT] = spot
    return samples


class Scripts(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def path(self, name):
        """It has what a shell or a pipeline could take for syntax."""
        return self.folder / f"a \"b\" ! c=d,'e' \\ é {name}"

    def execute(self, *command, status=0, **options):
        result = subprocess.run(
            command, capture_output=True, timeout=TIMEOUT, cwd=self.folder, **options
        )
        errors = result.stderr.decode(errors="replace")
        self.assertEqual(result.returncode, status, errors)
        self.assertNotRegex(errors, "CRITICAL|WARNING")
        return result

    def script(self, name, *arguments, **options):
        return self.execute(ROOT / "examples" / name, *arguments, **options)

    def launch(self, pipeline, data):
        (self.folder / "from").write_bytes(data)
        words = f"filesrc location=from ! {pipeline} ! filesink location=to".split()
        self.execute("gst-launch-1.0", "-q", *words)
        return (self.folder / "to").read_bytes()

    def picture(self, name, samples):
        """A 16-bit grey PNG."""
        parser = f"rawvideoparse format=gray16-be width={WIDTH} height={HEIGHT}"
        data = b"".join(sample.to_bytes(2, "big") for sample in samples)
        self.path(name).write_bytes(self.launch(f"{parser} ! pngenc", data))
        return self.path(name)

    def read(self, name, pixels="GRAY16_BE"):
        data = self.launch(
            f"decodebin ! videoconvert dither=none ! video/x-raw,format={pixels}",
            self.path(name).read_bytes(),
        )
        if pixels != "GRAY16_BE":
            return list(data)
        return [
            high << 8 | low for high, low in zip(data[::2], data[1::2], strict=True)
        ]

    def test_every_script_has_a_test(self):
        for path in (ROOT / "examples").iterdir():
            if path.is_file() and not path.suffix and os.access(path, os.X_OK):
                self.assertIn("test_" + path.name.replace("-", "_"), dir(self))

    def test_clean_depth(self):
        depths = self.picture("in.png", flat(1000, spot=0))
        self.script("clean-depth", depths, self.path("out.png"), "5000")
        self.assertEqual(self.read("out.png", "GRAY8"), flat(51))

    def test_denoise(self):
        """The script only builds this program and runs it."""
        speckled = self.picture("in.png", flat(0x8080, spot=0xFFFF))
        self.execute(DENOISE, speckled)
        (self.folder / "denoised.png").rename(self.path("out.png"))
        both = self.read("out.png", "GRAY8")
        self.assertEqual(len(both), 2 * WIDTH * HEIGHT)
        bright = [index for index, value in enumerate(both) if value > 200]
        self.assertEqual(bright, [SPOT + SPOT // WIDTH * WIDTH])

    def test_denoise_spares_its_input(self):
        picture = self.picture("in.png", flat(0x8080))
        before = picture.read_bytes()
        refusal = self.execute(DENOISE, picture, "-o", picture, status=1)
        self.assertIn(b"destroy", refusal.stderr)
        self.assertEqual(picture.read_bytes(), before)

    def test_flatten_background(self):
        cells = self.picture("in.png", flat(1000, spot=5000))
        self.script("flatten-background", cells, self.path("out.png"), "7")
        self.assertEqual(self.read("out.png"), flat(0, spot=4000))

    def test_motion_mask(self):
        half = WIDTH * HEIGHT // 2
        scene = self.picture("in.png", [0x2020] * half + [0xC0C0] * half)
        background = self.picture("background.png", flat(0x2020, spot=0xFFFF))
        self.script("motion-mask", scene, self.path("out.webm"), background)
        mask = [value > 127 for value in self.read("out.webm", "GRAY8")]
        self.assertEqual(mask, [False] * half + [True] * half)

    def test_remove_hot_pixels(self):
        frame = bytearray(flat(50, spot=255))
        frame[0] = 60
        self.path("in").write_bytes(frame)
        size = f"{WIDTH}x{HEIGHT}"
        self.script(
            "remove-hot-pixels", self.path("in"), size, "rggb", self.path("out")
        )
        frame[SPOT] = 50
        self.assertEqual(self.path("out").read_bytes(), frame)

    def test_side_by_side(self):
        left, right = self.picture("l.png", flat(1)), self.picture("r.png", flat(65534))
        self.script("side-by-side", left, right, self.path("out.png"))
        self.assertEqual(self.read("out.png"), ([1] * WIDTH + [65534] * WIDTH) * HEIGHT)

    @unittest.skipUnless((TIDL_DATA / "test/testvecs").is_dir(), "needs TI's files")
    def test_tidl(self):
        make_media(self.path("in.png"))
        arguments = TIDL_DATA.resolve(), self.path("in.png"), self.path("out.png")
        self.script("tidl", "classify", *arguments)
        before, after = self.read("in.png", "RGB"), self.read("out.png", "RGB")
        self.assertEqual(len(before), len(after))
        self.assertTrue(before != after, "nothing is drawn")

    def test_bad_arguments(self):
        for name, *arguments in (
            ("clean-depth", "missing", "out.png"),
            ("flatten-background", "missing", "out.png"),
            ("motion-mask", "missing", "out.avi"),
            ("remove-hot-pixels", "missing", "8x8", "rggb", "out"),
            ("side-by-side", "missing", "missing", "out.png"),
            ("tidl", "detect", ".", "missing", "out.png"),
        ):
            self.assertIn(b"usage:", self.script(name, status=1).stderr)
            self.assertIn(b'"missing"', self.script(name, *arguments, status=1).stderr)

            picture = self.path("same.png")
            picture.write_bytes(b"precious")
            files = ("missing", "out", "out.png", "out.avi")
            same = [picture if word in files else word for word in arguments]
            self.assertIn(b"destroy", self.script(name, *same, status=1).stderr)
            self.assertEqual(picture.read_bytes(), b"precious")


unittest.main(verbosity=2)
