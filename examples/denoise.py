#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Denoises a file, or else a generated noisy video, and writes one frame before and
after, side by side."""

import random
import time
from collections.abc import Iterator
from pathlib import Path

import media
from media import Gst

# The picture shows this frame, or the first of a shorter input.
SHOWN_FRAME = 30
PIXELS_PER_SPECK = 8
WIDTH, HEIGHT, FRAMES = 1280, 720, 300


def noisy_frames() -> Iterator[bytes]:
    """Colour bars with black and white specks, in RGBx."""
    bars = [bytes([64 + 128 * (i >> bit & 1) for bit in range(4)]) for i in range(8)]
    frame = bytearray(b"".join(bar * (WIDTH // len(bars)) for bar in bars) * HEIGHT)
    specks = b"\0\0\0\0", b"\xff\xff\xff\xff"
    for start in range(0, WIDTH * HEIGHT, PIXELS_PER_SPECK):
        at = 4 * (start + random.randrange(PIXELS_PER_SPECK))
        frame[at : at + 4] = random.choice(specks)
    yield from [bytes(frame)] * FRAMES


class Tap:
    """Keeps the frame to show, and times the frames that pass a pad."""

    def __init__(self, pad: Gst.Pad) -> None:
        self.frames = 0
        self.first_time = self.last_time = 0.0
        pad.add_probe(Gst.PadProbeType.BUFFER, self.watch)

    def watch(self, pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        if self.frames in (0, SHOWN_FRAME):
            self.caps = pad.get_current_caps()
            self.buffer = info.get_buffer().copy_deep()
        self.last_time = time.monotonic()
        self.first_time = self.first_time or self.last_time
        self.frames += 1
        return Gst.PadProbeReturn.OK


def main() -> None:
    parser = media.Parser(__doc__)
    parser.prog = "denoise"
    parser.add_argument("input", nargs="?", help=media.INPUT_HELP)
    parser.add_argument(
        "-r",
        "--radius",
        type=media.number(0, 127),
        default=2,
        help="the window is 2 RADIUS + 1 pixels wide (default: %(default)s)",
    )
    parser.add_argument(
        "-o",
        "--output",
        default="denoised.png",
        help="the PNG or JPEG file to write (default: %(default)s)",
    )
    args = parser.parse_args()

    job, comparison = media.Job(), media.Job()
    is_jpeg = Path(args.output).suffix.lower() in (".jpg", ".jpeg")
    output = comparison.write(args.output, suffix=".jpg" if is_jpeg else ".png")
    if args.input:
        comparison.spare(args.input)
        video = job.read(args.input)
    else:
        caps = f"video/x-raw,format=RGBx,width={WIDTH},height={HEIGHT},framerate=30/1"
        video = job.read_frames(caps, noisy_frames(), FRAMES)
    pipeline = job.build(
        f"{video} ! clmedian name=median radius={args.radius} ! fakesink"
    )
    median = pipeline.get_by_name("median")
    before, after = Tap(median.sinkpads[0]), Tap(median.srcpads[0])
    devices: list[str] = []
    median.srcpads[0].connect(
        "notify::caps", lambda *_: devices.append(median.get_property("device-name"))
    )
    job.play()

    # Subsampled chroma cannot be joined at an odd width.
    whole = "clconvert ! video/x-raw,format={RGB,RGBA,GRAY8,GRAY16_BE}"
    left, right = (
        f"{comparison.read_frames(tap.caps.to_string(), [tap.buffer], 1)} ! {whole}"
        for tap in (before, after)
    )
    comparison.run(f"{left} ! clconcat name=both ! {output} {right} ! both.sink_1")

    print(f"Device: {devices[0]}")
    if after.frames > 1:
        rate = (after.frames - 1) / (after.last_time - after.first_time)
        print(
            f"{after.frames} frames at {rate:.0f} frames per second, "
            "the source's work included"
        )
    else:
        print("1 frame; frames per second are measured on a video")
    print(f"Before and after: {args.output}")


media.run(main)
