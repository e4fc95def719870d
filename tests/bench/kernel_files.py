# SPDX-License-Identifier: LGPL-2.1-or-later
"""The rows of clkernel's functions in files, beside what does the same job."""

from collections.abc import Iterator
from pathlib import Path

from cases import SOBEL, Case
from filters import FORMATS, sobel
from frames import HD, UHD, Frame
from peers import gstreamer, opencv, opencv_opencl

GAUSSIAN = Path(__file__).resolve().with_name("gaussian.cl")


def cases(gpu: bool) -> Iterator[Case]:
    memory = "resident" if gpu else "system"
    for name in FORMATS:
        frames = [Frame(name, UHD if gpu else HD)]
        peers = [gstreamer("clconvolve matrix=sobel", memory=memory)]
        if name == "GRAY8":
            peers.append(opencv_opencl(sobel) if gpu else opencv(sobel, 1))
        yield Case(f'clkernel location="{SOBEL}"', frames, peers)
        peers = [gstreamer("clblur", memory=memory)]
        yield Case(f'clkernel location="{GAUSSIAN}"', frames, peers)
