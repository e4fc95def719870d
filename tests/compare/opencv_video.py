# SPDX-License-Identifier: LGPL-2.1-or-later
"""A decoded file through clmedian and clbitwise equals OpenCV on every frame.

Takes the path of a 768x576 I420 video; by default, Debian's copy of vtest.avi.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

SKIP = 77
WIDTH, HEIGHT = 768, 576
VTEST = "/usr/share/doc/opencv-doc/examples/data/vtest.avi"

try:
    import cv2
    import numpy as np
except ImportError:
    print("SKIP: OpenCV is not installed")
    sys.exit(SKIP)

video = Path(sys.argv[1] if len(sys.argv) > 1 else VTEST)
if not video.exists():
    print(f"SKIP: there is no {video}")
    sys.exit(SKIP)
decoder = ["gst-inspect-1.0", "--exists", "--atleast-version=0.1", "avdec_msmpeg4"]
if video == Path(VTEST) and subprocess.run(decoder).returncode != 0:
    print(f"SKIP: decoding {video} needs gst-libav")
    sys.exit(SKIP)


def planes(frame):
    luma, u, v = np.split(frame, [WIDTH * HEIGHT, WIDTH * HEIGHT * 5 // 4])
    return luma.reshape(HEIGHT, -1), *(c.reshape(HEIGHT // 2, -1) for c in (u, v))


def decode(through, path):
    pipeline = f"decodebin ! {through} ! video/x-raw,format=I420 ! filesink"
    source = ["gst-launch-1.0", "-q", "filesrc", f"location={video}", "!"]
    subprocess.run([*source, *pipeline.split(), f"location={path}"], check=True)
    return np.memmap(path, np.uint8, "r").reshape(-1, WIDTH * HEIGHT * 3 // 2)


with tempfile.TemporaryDirectory() as folder:
    inputs = decode("identity", Path(folder, "in"))
    ours = "clmedian radius=2 ! clbitwise operation=xor scalar=85 ! videoconvert"
    outputs = decode(ours, Path(folder, "out"))
    assert len(inputs) == len(outputs) > 0
    for number, frames in enumerate(zip(inputs, outputs, strict=True)):
        for before, after in zip(*map(planes, frames), strict=True):
            assert np.array_equal(cv2.medianBlur(before, 5) ^ 85, after), number
    print(f"{len(inputs)} frames are equal")
