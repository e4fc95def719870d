# SPDX-License-Identifier: LGPL-2.1-or-later
"""Decodes still pictures with Pillow.

GStreamer 1.22's own decoders give wrong colours, and no error, for 16-bit colour
PNG and for JPEG that is not subsampled as 4:2:0.
"""

import itertools
import mimetypes
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .system import Failure, Gst, Image

FORMATS = "PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF", "PPM"
EXIF_ORIENTATION = 0x112
DIRECTIONS = dict(
    enumerate(("horiz", "180", "vert", "ul-lr", "90r", "ur-ll", "90l"), start=2)
)
DAMAGE = OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError

# Pillow's own limit is below the size of some phones' photographs.
Image.MAX_IMAGE_PIXELS = 2**29


class Frame(NamedTuple):
    caps: str
    data: bytes | Gst.Buffer


class Picture(NamedTuple):
    direction: str
    """The video-direction that makes it upright."""
    length: int
    frames: Iterator[Frame]


def open_picture(file: Path | BinaryIO, name: str) -> Picture | None:
    """Returns None for a file that is no picture, and so may be a video."""
    try:
        image = Image.open(file, formats=FORMATS)
        # The later pictures of a JPEG file are previews and depth maps.
        count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        frames = read_frames(image, count, file, name)
        first = next(frames)
        # Pillow turns a TIFF file itself.
        exif = {} if image.format == "TIFF" else image.getexif()
    except Image.UnidentifiedImageError:
        if mimetypes.guess_type(name)[0] in ("image/png", "image/jpeg", "image/tiff"):
            raise Failure(
                f'cannot decode "{name}": its header is damaged, or names a kind '
                "of picture that Pillow does not read, such as 12-bit JPEG"
            ) from None
        return None
    except DAMAGE as error:
        raise Failure(f'cannot decode "{name}": {error}') from None
    direction = DIRECTIONS.get(exif.get(EXIF_ORIENTATION, 1), "identity")
    return Picture(direction, count, itertools.chain([first], frames))


def read_frames(
    image: Image.Image, count: int, file: Path | BinaryIO, name: str
) -> Iterator[Frame]:
    rate = "1/1" if count == 1 else f"1000/{int(image.info.get('duration') or 100)}"
    try:
        for index in range(count):
            image.seek(index)
            pixels, data = read_pixels(image, file if count == 1 else None)
            size = f"width={image.width},height={image.height}"
            yield Frame(f"video/x-raw,format={pixels},{size},framerate={rate}", data)
    except DAMAGE as error:
        raise Failure(f'cannot decode "{name}": {error}') from None
    finally:
        image.close()


def read_pixels(image: Image.Image, file: Path | BinaryIO | None) -> tuple[str, bytes]:
    """Returns GStreamer's name for the format, and rows that are padded as in it."""

    def rows(source: Image.Image, layout: str, pixel_bytes: int) -> bytes:
        stride = -(-source.width * pixel_bytes // 4) * 4
        return bytes(source.tobytes("raw", layout, stride))

    stored = image.tile[0][3] if image.format == "PNG" and image.tile else None
    if file and stored in ("RGB;16B", "RGBA;16B", "LA;16B"):
        return "RGBA64_BE", read_deep_colour(image, file, stored)
    image.load()
    if image.mode == "F" or (image.mode == "I" and not fits_16_bits(image)):
        raise ValueError("its samples are not whole numbers from 0 to 65535")
    if image.mode.startswith("I"):
        return "GRAY16_BE", rows(image.convert("I"), "I;16B", 2)
    if image.mode in ("LA", "PA", "RGBA") or "transparency" in image.info:
        return "RGBA", rows(image.convert("RGBA"), "RGBA", 4)
    if image.mode in ("1", "L"):
        return "GRAY8", rows(image.convert("L"), "L", 1)
    return "RGB", rows(image.convert("RGB"), "RGB", 3)


def fits_16_bits(image: Image.Image) -> bool:
    least, most = image.getextrema()
    return bool(least >= 0 and most <= 65535)


def read_deep_colour(image: Image.Image, file: Path | BinaryIO, stored: str) -> bytes:
    """Pillow keeps the high byte of a colour sample; a second pass takes the low."""
    high = image.convert("RGBA")
    low = Image.open(file)
    layout = "RGBA" if stored == "LA;16B" else stored.replace("16B", "16L")
    tile = low.tile[0]
    low.tile = [getattr(tile, "_make", tuple)((*tile[:3], layout))]
    low = low.convert("RGBA")
    if stored == "LA;16B":
        _, grey, _, alpha = low.split()
        low = Image.merge("RGBA", (grey, grey, grey, alpha))

    both = bytearray(8 * image.width * image.height)
    both[0::2], both[1::2] = high.tobytes(), low.tobytes()
    return bytes(both)
