# SPDX-License-Identifier: LGPL-2.1-or-later
"""clremap gives OpenCV's results, with OpenCV's own calibration of a real camera."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIP = 77
BOARDS = sorted(Path("/usr/share/doc/opencv-doc/examples/data").glob("left[01]?.jpg"))
CORNERS = 9, 6

try:
    import cv2
    import numpy as np
except ImportError:
    print("SKIP: OpenCV is not installed")
    sys.exit(SKIP)

if not BOARDS:
    print("SKIP: the chessboard pictures of opencv-doc are not installed")
    sys.exit(SKIP)


def through(pixels, table=None, shape=None, **properties):
    """Arrays are given to the element as numpy prints them."""

    def read(path, array, caps):
        array.tofile(path)
        size = f"blocksize={array.nbytes}"
        return ["filesrc", f"location={path}", size, "!", f"{caps},framerate=1/1", "!"]

    def grey(height, width):
        return f"video/x-raw,format=GRAY8,width={width},height={height}"

    shape = shape or pixels.shape
    with tempfile.TemporaryDirectory() as folder, np.printoptions(precision=12):
        target = Path(folder, "out")
        words = read(Path(folder, "in"), pixels, grey(*pixels.shape))
        words += ["clremap", "name=r", *(f'{k}="{v}"' for k, v in properties.items())]
        words += ["!", grey(*shape), "!", "filesink", f"location={target}"]
        if table is not None:
            caps = (
                "other/tensors,format=static,num_tensors=1,types=float32,"
                f"dimensions=(string)2:{shape[1]}:{shape[0]}:1"
            )
            words += [*read(Path(folder, "map"), table, caps), "r.sink_1"]
        subprocess.run(["gst-launch-1.0", "-q", *words], check=True, timeout=300)
        return np.fromfile(target, np.uint8).reshape(shape)


def find_corners(picture):
    found, corners = cv2.findChessboardCorners(picture, CORNERS)
    until = cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 30, 0.001
    if not found:
        return None
    # OpenCV 5 leaves out the middle axis, which its fisheye functions need.
    return cv2.cornerSubPix(picture, corners, (5, 5), (-1, -1), until).reshape(-1, 1, 2)


def bend(picture):
    """The farthest that a corner lies from the straight line through its row."""
    rows = find_corners(picture).reshape(CORNERS[1], CORNERS[0], 2)
    rows = rows - rows.mean(axis=1, keepdims=True)
    return max(np.abs(row @ np.linalg.svd(row)[2][1]).max() for row in rows)


class Chessboards(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        pictures = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in BOARDS]
        cls.picture = pictures[2]
        cls.size = cls.picture.shape[::-1]
        cls.seen = [c for c in map(find_corners, pictures) if c is not None]
        board = np.zeros((CORNERS[0] * CORNERS[1], 1, 3), np.float32)
        board[:, 0, :2] = np.mgrid[: CORNERS[0], : CORNERS[1]].T.reshape(-1, 2)
        cls.boards = [board] * len(cls.seen)

    def calibrate(self, flags=0):
        arguments = self.boards, self.seen, self.size, None, None
        return cv2.calibrateCamera(*arguments, flags=flags)[1:3]

    def check(self, got, expected):
        """OpenCV 4 rounds coordinates to 32nds, which a sharp edge makes 8 steps."""
        difference = np.abs(got.astype(int) - expected)
        self.assertLessEqual(difference.max(), 8)
        self.assertLess(difference.mean(), 0.2)

    def test_undistort_makes_lines_straight(self):
        camera, distortion = self.calibrate()
        got = through(self.picture, camera=camera, distortion=distortion)
        self.check(got, cv2.undistort(self.picture, camera, distortion))
        self.assertGreater(bend(self.picture), 2)
        self.assertLess(bend(got), 0.5)

    def test_rational_prism_and_tilt(self):
        camera, distortion = self.calibrate()
        more = [0.05, -0.02, 0.03, 0.01, -0.005, -0.01, 0.004, 0.02, -0.03]
        distortion = np.append(distortion, more)
        got = through(self.picture, camera=camera, distortion=distortion)
        self.check(got, cv2.undistort(self.picture, camera, distortion))

    def test_fisheye(self):
        arguments = self.boards, self.seen, self.size, None, None
        flags = cv2.fisheye.CALIB_RECOMPUTE_EXTRINSIC | cv2.fisheye.CALIB_FIX_SKEW
        camera, distortion = cv2.fisheye.calibrate(*arguments, flags=flags)[1:3]
        got = through(
            self.picture, camera=camera, distortion=distortion, lens="fisheye"
        )
        self.check(
            got,
            cv2.fisheye.undistortImage(self.picture, camera, distortion, Knew=camera),
        )

    def test_homography(self):
        flat = self.boards[0][..., :2] * 30 + 40
        matrix = cv2.findHomography(find_corners(self.picture), flat)[0]
        got = through(self.picture, shape=(240, 320), homography=matrix)
        self.check(got, cv2.warpPerspective(self.picture, matrix, (320, 240)))

    def test_map(self):
        """With coordinates in 32nds, only the last rounding can differ."""
        camera, distortion = self.calibrate()
        wide = cv2.getOptimalNewCameraMatrix(
            camera, distortion, self.size, 1, (400, 300)
        )
        table = cv2.initUndistortRectifyMap(
            camera, distortion, None, wide[0], (400, 300), cv2.CV_32FC2
        )[0]
        table = np.round(table * 32) / 32
        for method, flag, tolerance in (
            ("nearest", cv2.INTER_NEAREST, 0),
            ("bilinear", cv2.INTER_LINEAR, 1),
            ("bicubic", cv2.INTER_CUBIC, 1),
        ):
            got = through(self.picture, table, (300, 400), method=method)
            difference = got.astype(int) - cv2.remap(self.picture, table, None, flag)
            self.assertLessEqual(np.abs(difference).max(), tolerance, method)


unittest.main(verbosity=2)
