# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the tests of the manual share: its pages, and input files."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path
from unittest import SkipTest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TIDL_DATA = Path(os.environ.get("GST_CL_TEST_TIDL_DATA", ROOT / "../shared/tidl"))
TIMEOUT = 600

FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)

ENCODERS = {
    ".png": "pngenc",
    ".jpg": "jpegenc",
    ".avi": "jpegenc ! avimux",
    ".mkv": "jpegenc ! matroskamux",
    ".mp4": "avenc_mpeg4 ! mp4mux",
    ".webm": "vp8enc deadline=1 ! webmmux",
}


@cache
def is_missing(element):
    command = "gst-inspect-1.0", "--exists", "--atleast-version=0.1", element
    return subprocess.run(command, check=False).returncode != 0


def make_media(path):
    """A picture or a short video, as the name's ending asks."""
    if is_missing(encoder := ENCODERS[path.suffix].split()[0]):
        raise SkipTest(f"it needs {encoder}")
    frames = 1 if path.suffix in (".png", ".jpg") else 10
    pixels = "RGB" if path.suffix == ".png" else "I420"
    pipeline = (
        f"videotestsrc num-buffers={frames} horizontal-speed=4 ! "
        f"video/x-raw,format={pixels},width=320,height=240 ! {ENCODERS[path.suffix]}"
    )
    with path.open("wb") as file:
        command = ["gst-launch-1.0", "-q", *pipeline.split(), "!", "filesink"]
        subprocess.run(
            [*command, "location=/dev/stdout"], stdout=file, check=True, timeout=TIMEOUT
        )
