# SPDX-License-Identifier: LGPL-2.1-or-later
"""clblur and clconvolve give OpenCV's results, on a photograph and on noise."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIP = 77
WIDTH, HEIGHT = 200, 120
PHOTO = Path("/usr/share/doc/opencv-doc/examples/data/baboon.jpg")

try:
    import cv2
    import numpy as np
except ImportError:
    print("SKIP: OpenCV is not installed")
    sys.exit(SKIP)

BORDER = {"borderType": cv2.BORDER_REPLICATE}


def through(element, pixels):
    channels = pixels.size // (WIDTH * HEIGHT)
    caps = (
        f"other/tensors,format=static,num_tensors=1,types={pixels.dtype.name},"
        f"dimensions=(string){channels}:{WIDTH}:{HEIGHT}:1,framerate=1/1"
    )
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in"), Path(folder, "out")
        pixels.tofile(source)
        read = ["filesrc", f"location={source}", f"blocksize={pixels.nbytes}"]
        write = ["filesink", f"location={target}"]
        pipeline = [*read, "!", caps, "!", *element, "!", *write]
        subprocess.run(["gst-launch-1.0", "-q", *pipeline], check=True, timeout=300)
        return np.fromfile(target, pixels.dtype).reshape(pixels.shape)


class Noise(unittest.TestCase):
    def colour(self):
        return np.random.default_rng(1).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)

    def grey(self):
        return np.ascontiguousarray(self.colour()[..., 1])

    def check(self, element, pixels, expected, tolerance):
        difference = through(element, pixels).astype(float) - expected
        self.assertLessEqual(np.abs(difference).max(), tolerance)

    def test_default_gaussian(self):
        """Only a tie may be rounded otherwise than in OpenCV."""
        x = self.grey()
        exact = cv2.GaussianBlur(x.astype(float), (5, 5), 0, **BORDER)
        self.check(["clblur"], x, exact, 0.5)

    def test_large_gaussian(self):
        """On bytes, OpenCV itself rounds its weights to 256ths."""
        x = self.colour()
        exact = cv2.GaussianBlur(x.astype(float), (31, 31), 0, **BORDER)
        self.check(["clblur", "radius=15"], x, exact, 0.75)

    def test_box(self):
        x = self.grey()
        exact = cv2.blur(x.astype(float), (81, 81), **BORDER)
        self.check(["clblur", "method=box", "radius=40"], x, exact, 0.501)

    def test_bilateral(self):
        element = ["clblur", "method=bilateral", "sigma=2", "sigma-color=90"]
        for x in (self.grey(), self.colour()):
            self.check(element, x, cv2.bilateralFilter(x, 5, 90, 2, **BORDER), 1)

    def test_matrix_pasted_from_numpy_is_equal(self):
        x, matrix = self.grey(), np.array([[1.0, -2, 0], [0, 3, 0.5], [0, 0, -1]])
        expected = cv2.filter2D(x, -1, matrix, delta=7, **BORDER)
        self.check(["clconvolve", f'matrix="{matrix}"', "offset=7"], x, expected, 0)

    def test_laplacian_is_equal(self):
        x = self.grey()
        expected = cv2.convertScaleAbs(cv2.Laplacian(x, cv2.CV_16S, **BORDER))
        self.check(["clconvolve", "matrix=laplacian", "absolute=true"], x, expected, 0)

    def test_sobel(self):
        x = self.grey().astype(np.float32)
        slopes = [cv2.Sobel(x, -1, n, 1 - n, **BORDER) for n in (0, 1)]
        self.check(["clconvolve", "matrix=sobel"], x, cv2.magnitude(*slopes), 1e-3)


@unittest.skipUnless(PHOTO.exists(), f"there is no {PHOTO}")
class Photograph(Noise):
    def colour(self):
        return np.ascontiguousarray(cv2.imread(str(PHOTO))[:HEIGHT, :WIDTH])


unittest.main(verbosity=2)
