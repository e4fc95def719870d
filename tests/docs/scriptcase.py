# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the tests of the examples share. OpenCV reads what the examples write."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import cv2
import numpy as np
from manual import ROOT, TIMEOUT, is_missing

EXAMPLES = ROOT / "examples"
WIDTH, HEIGHT = 64, 48
SPOT = 20, 30


def flat(value, spot=None, dtype=np.uint16):
    samples = np.full((HEIGHT, WIDTH), value, dtype)
    if spot is not None:
        samples[SPOT] = spot
    return samples


def example(name):
    """Its command. With a GStreamer from elsewhere, the system's Python is wrong."""
    is_systems = sys.executable == "/usr/bin/python3"
    return (EXAMPLES / name,) if is_systems else (sys.executable, EXAMPLES / name)


def needs_elements(*names):
    missing = [name for name in names if is_missing(name)]
    return unittest.skipIf(missing, f"needs {missing}")


class ScriptCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def path(self, name):
        """The path has what a shell or a pipeline could take for syntax."""
        return self.folder / f"a \"b\" ! c=d,'e' \\ é #? {name}"

    def execute(self, *command, status=0, **options):
        result = subprocess.run(
            command,
            capture_output=True,
            timeout=TIMEOUT,
            cwd=self.folder,
            env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
            **options,
        )
        errors = result.stderr.decode(errors="replace")
        self.assertEqual(result.returncode, status, errors)
        self.assertNotRegex(errors, "CRITICAL|WARNING|Traceback")
        return result

    def script(self, name, *arguments, **options):
        return self.execute(*example(name), *arguments, **options)

    def make(self, name, pipeline):
        """Writes a file with stock elements."""
        words = f"{pipeline} ! filesink location=made".split()
        self.execute("gst-launch-1.0", "-q", *words)
        return (self.folder / "made").rename(self.path(name))

    def picture(self, name, samples):
        """Writes grey or BGR samples, as the name's ending says."""
        self.path(name).write_bytes(cv2.imencode(Path(name).suffix, samples)[1])
        return self.path(name)

    def read(self, name, flags=cv2.IMREAD_UNCHANGED):
        return cv2.imdecode(np.fromfile(self.path(name), np.uint8), flags)

    def frames(self, name):
        """Decodes a video to BGR with FFmpeg."""
        capture = cv2.VideoCapture(str(self.path(name)), cv2.CAP_FFMPEG)
        frames = []
        while (frame := capture.read()[1]) is not None:
            frames.append(frame)
        return frames

    def assert_close(self, got, expected, tolerance=0):
        self.assertEqual(got.shape, expected.shape)
        self.assertLessEqual(np.abs(got.astype(int) - expected).max(), tolerance)
