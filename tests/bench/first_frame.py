# SPDX-License-Identifier: LGPL-2.1-or-later
"""How long gst-launch-1.0 takes over one 1080p frame, with empty caches and again."""

import os
import re
import shlex
import subprocess
import tempfile
import time

from timing import Unavailable

CACHE_VARIABLES = ("POCL_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME")
SOURCE = "videotestsrc num-buffers=1 ! video/x-raw,width=1920,height=1080,format="

# The first row builds nothing, and so shows what the process and the driver take.
ROWS = [
    ("clupload", "GRAY8"),
    ("clmedian", "GRAY8"),
    ("clmedian radius=2", "I420"),
    ("clmedian radius=7", "GRAY8"),
    ("clmedian radius=7", "GRAY16_LE"),
    ("clmedian radius=15", "GRAY8"),
    ("clmedian radius=15", "GRAY16_LE"),
    ("clmedian radius=15 percentile=0", "GRAY8"),
    ("cltemporalmedian", "I420"),
    ("clblur", "I420"),
    ("clblur method=bilateral", "GRAY8"),
    ("clconvolve", "RGBA"),
    ("clconvert ! video/x-raw,format=RGBA", "NV12"),
    ("clconvert ! video/x-raw,format=RGBA,width=640,height=360", "NV12"),
    ("clbitwise operation=not", "RGBA"),
    ("clthreshold threshold=99 ! clbitwise operation=not ! clclz", "GRAY8"),
    ("clactivation function=tanh", "GRAY16_LE"),
    ('clkernel expression="255 - x"', "RGBA"),
    ("tee name=t ! queue ! clsubtract name=e t. ! queue ! e. e.", "RGBA"),
    ("tee name=t ! queue ! clconcat name=e t. ! queue ! e. e.", "RGBA"),
    ("clhistogram", "GRAY8"),
    ("clequalize", "I420"),
    ("clequalize method=clahe", "GRAY8"),
    ("clcolormap", "GRAY16_LE"),
    ("clregions ! clredact", "GRAY8"),
    ("clregions ! cloverlay", "I420"),
    ("clremap homography=1,0.1,0,0,1,0,0,0,1", "I420"),
]


def _launch(element: str, video_format: str, cache: str, registry: str) -> float:
    words = shlex.split(f"{SOURCE}{video_format} ! {element} ! fakesink")
    variables = dict.fromkeys(CACHE_VARIABLES, cache) | {"GST_REGISTRY_1_0": registry}
    start = time.perf_counter()
    result = subprocess.run(
        ["gst-launch-1.0", "-q", *words],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        raise Unavailable(" ".join(result.stderr.split()))
    return time.perf_counter() - start


def _row(element: str, video_format: str, registry: str, rounds: int) -> list[str]:
    cold, warm = [], []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as cache:
            cold.append(_launch(element, video_format, cache, registry))
            warm.append(_launch(element, video_format, cache, registry))
    return [f"{min(cold):.2f} s", f"{min(warm):.2f} s"]


def report(only: str, rounds: int) -> int:
    """Prints the table, and returns how many rows failed."""
    failures = 0
    print("| Element | Frame | Cold | Warm |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        # GStreamer's scan of its plugins is not part of a start.
        registry = f"{folder}/registry.bin"
        _launch("identity", "GRAY8", folder, registry)
        for element, video_format in ROWS:
            if not re.search(only, f"{element} {video_format}"):
                continue
            try:
                cells = _row(element, video_format, registry, rounds)
            except Unavailable as reason:
                failures += 1
                cells = ["FAILED", str(reason)[:500]]
            print(f"| `{element}` | {video_format} | {' | '.join(cells)} |", flush=True)
    return failures
