# SPDX-License-Identifier: LGPL-2.1-or-later
"""The rows of clblur and clconvolve."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import npp
import numpy as np
from cases import Case
from frames import HD, UHD, Frame
from peers import OpenCVCall, Peer, opencv, opencv_opencl

FORMATS = ("GRAY8", "GRAY16_LE", "float32", "RGBA")
SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], np.float32)
REPLICATE = 1


def _case(
    gpu: bool,
    element: str,
    name: str,
    call: OpenCVCall,
    nvidia: Peer | None = None,
    same_job: bool = True,
) -> Case:
    """OpenCV rounds a large Gaussian's weights, so it may be two steps off."""
    tolerance = (1e-2 if name == "float32" else 2) if same_job else None
    peer = replace(opencv_opencl(call) if gpu else opencv(call), tolerance=tolerance)
    peers = [peer, nvidia] if gpu and nvidia else [peer]
    return Case(element, [Frame(name, UHD if gpu else HD)], peers)


def _gaussian(radius: int) -> OpenCVCall:
    size = (2 * radius + 1,) * 2
    return lambda cv2, x, out: cv2.GaussianBlur(x, size, 0, out, 0, REPLICATE)


def _box(radius: int) -> OpenCVCall:
    size = (2 * radius + 1,) * 2
    return lambda cv2, x, out: cv2.blur(x, size, out, (-1, -1), REPLICATE)


def _bilateral(cv2: Any, x: Any, out: Any) -> Any:
    return cv2.bilateralFilter(x, 5, 25, 2, out, REPLICATE)


def _sharpen(cv2: Any, x: Any, out: Any) -> Any:
    return cv2.filter2D(x, -1, SHARPEN, out, (-1, -1), 0, REPLICATE)


def sobel(cv2: Any, x: Any, out: Any) -> Any:
    across = cv2.Sobel(x, cv2.CV_32F, 1, 0, borderType=REPLICATE)
    down = cv2.Sobel(x, cv2.CV_32F, 0, 1, borderType=REPLICATE)
    return cv2.convertScaleAbs(cv2.magnitude(across, down), out)


def cases(gpu: bool) -> Iterator[Case]:
    for name in FORMATS:
        for radius in (2, 15):
            element = f"clblur radius={radius}"
            yield _case(gpu, element, name, _gaussian(radius), npp.gaussian(radius))
        # Alpha is kept here, and sharpened there.
        yield _case(
            gpu, "clconvolve", name, _sharpen, npp.matrix(SHARPEN), name != "RGBA"
        )
        for radius in (3, 40, 127) if name == "GRAY8" else (40,):
            element = f"clblur method=box radius={radius}"
            nvidia = npp.box(radius) if radius <= 40 else None
            yield _case(gpu, element, name, _box(radius), nvidia)
    # OpenCV's bilateral filter takes neither 16 bits nor four channels.
    bilateral = "clblur method=bilateral sigma=2 sigma-color=25"
    for name in ("GRAY8", "float32", "RGB"):
        yield _case(gpu, bilateral, name, _bilateral, npp.bilateral(2, 25, 2))
    yield _case(gpu, "clconvolve matrix=sobel", "GRAY8", sobel)
    for element, name in (
        (bilateral, "RGBA"),
        ("clblur method=bilateral radius=7", "GRAY8"),
        ("clblur radius=127", "GRAY8"),
    ):
        yield Case(element, [Frame(name, UHD if gpu else HD)])
