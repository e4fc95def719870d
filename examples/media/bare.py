# SPDX-License-Identifier: LGPL-2.1-or-later
"""Frames with no container, as a sensor gives them: rows with no padding."""

import argparse
import re
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from .job import Job
from .reading import local_path
from .system import Failure, Gst, GstVideo, quote

Size = tuple[int, int]


def size(text: str) -> Size:
    """An argument's type."""
    found = re.fullmatch(r"([1-9]\d{0,4})x([1-9]\d{0,4})", text)
    if not found:
        raise argparse.ArgumentTypeError(f'"{text}" is not a size such as 1920x1080')
    return int(found[1]), int(found[2])


def frame_rate(text: str) -> Fraction:
    """An argument's type."""
    with suppress(ValueError, ZeroDivisionError):
        if 0 < (rate := Fraction(text).limit_denominator(1001)) <= 1000:
            return rate
    raise argparse.ArgumentTypeError(f'"{text}" is not a rate such as 30 or 8.7')


def add_rate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rate",
        type=frame_rate,
        default=Fraction(30),
        help="frames a second, where the input has none (default: %(default)s)",
    )


def wrap_rows(data: bytes, width: int, height: int, name: str) -> Gst.Buffer:
    """Returns a frame of one plane, whose rows need not be padded to four bytes."""
    buffer = Gst.Buffer.new_wrapped(data)
    GstVideo.buffer_add_video_meta_full(
        buffer,
        GstVideo.VideoFrameFlags.NONE,
        GstVideo.VideoFormat.from_string(name),
        width,
        height,
        1,
        [0, 0, 0, 0],
        [len(data) // height, 0, 0, 0],
    )
    return buffer


def read(
    job: Job, location: str, caps: str, sides: Size, sample_bytes: int, rate: Fraction
) -> str:
    """Gives the frames of a file, a pipe, a web address or a camera."""
    width, height = sides
    caps += f",width={width},height={height}"
    frame_bytes = width * height * sample_bytes
    job.spare(location)
    path = local_path(location)
    if path and path.is_char_device():
        return f"v4l2src device={quote(str(path))} ! {caps}"
    length = path.stat().st_size if path else 0
    if length % frame_bytes:
        raise Failure(
            f'"{location}" has {length} bytes, and a frame has {frame_bytes}: check '
            "the size"
        )
    file = path.open("rb") if path else urllib.request.urlopen(location, timeout=30)

    def frames() -> Iterator[Gst.Buffer]:
        with file:
            while data := file.read(frame_bytes):
                if len(data) < frame_bytes:
                    raise Failure(f'"{location}" ends inside a frame: check the size')
                name = "GRAY8" if sample_bytes == 1 else "GRAY16_LE"
                yield wrap_rows(data, width, height, name)

    return job.read_frames(
        f"{caps},framerate={rate.numerator}/{rate.denominator}",
        frames(),
        length // frame_bytes,
    )
