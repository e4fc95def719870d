# SPDX-License-Identifier: LGPL-2.1-or-later
"""The rows of clremap. Its peers get maps that were prepared beforehand."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import npp
import numpy as np
from cases import Case
from frames import HD, UHD, Array, Frame, Size
from peers import OpenCVCall, Peer, opencv, opencv_opencl

K1, K2, P1, P2 = -0.28, 0.09, 0.001, -0.002
FLAGS = {"nearest": 0, "bilinear": 1, "bicubic": 2}
RANGES = {"GRAY16_LE": 65535, "float32": 255}


def _camera(size: Size) -> tuple[float, float, float]:
    """The focal length and the centre."""
    return size[0] * 0.75, size[0] / 2 - 3.5, size[1] / 2 + 2.25


def _maps(size: Size) -> tuple[Array, Array]:
    focal, cx, cy = _camera(size)
    x = (np.arange(size[0]) - cx)[None] / focal
    y = (np.arange(size[1]) - cy)[:, None] / focal
    r2 = x * x + y * y
    gain = 1 + r2 * (K1 + r2 * K2) + 2 * (P1 * y + P2 * x)
    across, down = x * gain + P2 * r2, y * gain + P1 * r2
    return (across * focal + cx).astype("f4"), (down * focal + cy).astype("f4")


def _remap(size: Size, method: str, is_fixed: bool) -> OpenCVCall:
    maps: list[Any] = []

    def call(cv2: Any, x: Any, out: Any) -> Any:
        if not maps:
            made = _maps(size)
            if is_fixed:
                made = cv2.convertMaps(*made, cv2.CV_16SC2)
            maps.extend(map(cv2.UMat, made) if isinstance(x, cv2.UMat) else made)
        return cv2.remap(x, *maps, FLAGS[method], out)

    return call


def _peers(gpu: bool, frame: Frame, method: str) -> Iterator[Peer]:
    """OpenCV 4 rounds coordinates to 32nds, which shows on noise."""
    tolerance = None if method == "nearest" else RANGES.get(frame.format, 255) / 16
    for is_fixed in (False,) if method == "nearest" else (False, True):
        call = _remap(frame.size, method, is_fixed)
        peer = opencv_opencl(call) if gpu else opencv(call)
        name = f"{peer.name}, {'fixed-point' if is_fixed else 'float'} maps"
        yield replace(peer, name=name, tolerance=tolerance)
    if gpu and method == "bilinear":
        yield npp.remap(lambda: _maps(frame.size))


def cases(gpu: bool) -> Iterator[Case]:
    size = UHD if gpu else HD
    focal, cx, cy = _camera(size)
    camera = f"clremap camera={focal},{focal},{cx},{cy}"
    undistort = f"{camera} distortion={K1},{K2},{P1},{P2}"
    for name, method in (
        ("GRAY8", "bilinear"),
        ("GRAY16_LE", "bilinear"),
        ("float32", "bilinear"),
        ("RGBA", "bilinear"),
        ("RGB", "bilinear"),
        ("GRAY8", "nearest"),
        ("GRAY8", "bicubic"),
    ):
        frame = Frame(name, size)
        peers = list(_peers(gpu, frame, method))
        yield Case(f"{undistort} method={method}", [frame], peers)
    for element, name in (
        (undistort, "NV12"),
        (f"{camera} lens=fisheye distortion=0.05,-0.01,0,0", "GRAY8"),
        ("clremap homography=1.1,0.1,-150,-0.05,1.1,-20,0.00002,0,1", "GRAY8"),
    ):
        yield Case(element, [Frame(name, size)])
