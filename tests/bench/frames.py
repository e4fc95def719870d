# SPDX-License-Identifier: LGPL-2.1-or-later
"""The frames that the benchmark works on."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Size = tuple[int, int]

HD: Size = (1920, 1080)
UHD: Size = (3840, 2160)

# The type and channels of each format. 4:2:0 is held as one tall grey picture.
FORMATS: dict[str, tuple[str, int]] = {
    "BGR": ("uint8", 3),
    "GRAY8": ("uint8", 1),
    "GRAY16_LE": ("uint16", 1),
    "I420": ("uint8", 1),
    "NV12": ("uint8", 1),
    "P010_10LE": ("uint16", 1),
    "RGB": ("uint8", 3),
    "RGBA": ("uint8", 4),
    "bggr": ("uint8", 1),
    "float16": ("float16", 1),
    "float32": ("float32", 1),
    "int32": ("int32", 1),
}


@dataclass(frozen=True)
class Frame:
    format: str
    size: Size
    picture: str = "noise"
    seed: int = 0
    fields: str = ""
    # The side of the median's window that a worst picture is made for.
    window: int = 1
    # The frame's bytes, in place of a picture that is made here.
    given: bytes = b""

    @property
    def caps(self) -> str:
        width, height = self.size
        if self.format == FORMATS[self.format][0]:
            kind = f"{tensor(self.format)},dimensions=(string)1:{width}:{height}:1"
        else:
            media = "video/x-bayer" if self.format == "bggr" else "video/x-raw"
            kind = f"{media},format={self.format},width={width},height={height}"
        return f"{kind},framerate=30/1{self.fields}"

    @property
    def pixels(self) -> Array:
        return _pixels(self)


def tensor(dtype: str) -> str:
    return f"other/tensors,format=static,num_tensors=1,types={dtype}"


def _levels(frame: Frame, shape: tuple[int, int, int]) -> Array:
    """A picture of numbers from 0 to just below 1."""
    picture = frame.picture
    noise = np.random.default_rng(frame.seed).random(shape, np.float32)
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    if picture == "photo":
        from skimage.data import astronaut

        photo = astronaut()
        tiled = photo[rows % photo.shape[0], columns % photo.shape[1]]
        # The noise fills the bits that an 8-bit photograph lacks.
        levels: Array = (tiled[..., np.arange(shape[2]) % 3] + noise * 0.99) / 256
        return levels
    if picture == "speckle":
        # Black and white with about one grey sample in each row of a window. The
        # median wanders through all the greys, so histograms need every bin.
        kind = np.random.default_rng(frame.seed + 1).random(shape, np.float32)
        return np.where(kind < 1 / frame.window, noise, (noise < 0.5) * 0.999)
    if picture == "sawtooth":
        # Each tile's results come from all of its buckets, and from all over them.
        period = max(64, 2 * frame.window)
        ramp: Array = ((columns % period)[..., None] + noise * 0.99) / period
        return ramp
    if picture == "stripes":
        # The median jumps between the ends of the range at each column.
        return np.where((columns % 2 == 0)[..., None], noise / 8, 0.99 - noise / 8)
    return noise


@lru_cache(maxsize=16)
def _pixels(frame: Frame) -> Array:
    dtype, channels = FORMATS[frame.format]
    width, height = frame.size
    if frame.format in ("I420", "NV12", "P010_10LE"):
        height = height * 3 // 2
    if frame.given:
        shape = (height, width, channels) if channels > 1 else (height, width)
        return np.frombuffer(frame.given, dtype).reshape(shape)
    levels = _levels(frame, (height, width, channels))
    if dtype.startswith("float"):
        scaled = levels * 8 - 4
    else:
        scaled = levels.astype(np.float64) * (np.iinfo(dtype).max + 1)
    pixels: Array = scaled.astype(dtype)
    return pixels if channels > 1 else np.ascontiguousarray(pixels[..., 0])
