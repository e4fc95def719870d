# SPDX-License-Identifier: LGPL-2.1-or-later
"""The measuring elements, and the motion alarm that is built from them."""

import sys
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from cases import Case
from frames import HD, UHD, Array, Frame, Size
from peers import OpenCVCall, Peer, opencv
from timing import Unavailable

MASKS = ("noise", "sparse noise", "spiral", "checkerboard", "blobs")
RGBA = "video/x-raw,format=RGBA"
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
VTEST = "/usr/share/doc/opencv-doc/examples/data/vtest.avi"
ALARM_FRAMES = 200


def _flat(name: str, size: Size) -> Frame:
    return Frame(name, size, "flat", given=b"\x55" * Frame(name, size).pixels.nbytes)


def mask(picture: str, size: Size) -> Frame:
    width, height = size
    y, x = np.ogrid[:height, :width]
    if picture == "spiral":
        ring = np.minimum(np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y))
        marks = (ring % 2 == 0) != ((x == ring) & (y == ring + 1))
    elif picture == "checkerboard":
        marks = (x + y) % 2 == 1
    elif picture == "blobs":
        marks = (x % 400 - 200) ** 2 * 4 + (y % 400 - 200) ** 2 < 80**2
    else:
        share = 0.5 if picture == "noise" else 0.3
        marks = np.random.default_rng(0).random((height, width)) < share
    name = "half noise" if picture == "noise" else picture
    return Frame("GRAY8", size, name, given=(marks.astype(np.uint8) * 255).tobytes())


def _histogram(cv2: Any, x: Array, out: object) -> Array:
    end = np.iinfo(x.dtype).max + 1
    channels = range(x.shape[2] if x.ndim > 2 else 1)
    return np.array([cv2.calcHist([x], [c], None, [256], [0, end]) for c in channels])


def _stretch(cv2: Any, x: Array, out: Array | None) -> Any:
    end = np.iinfo(x.dtype).max + 1
    counts = cv2.calcHist([x], [0], None, [end], [0, end]).cumsum()
    low, high = map(float, counts.searchsorted([0.01 * x.size, 0.99 * x.size]))
    gain = (end - 1) / max(high - low, 1)
    return cv2.addWeighted(x, gain, x, 0, -low * gain, out)


def _clahe() -> OpenCVCall:
    made: list[Any] = []

    def call(cv2: Any, x: Array, out: Array | None) -> Any:
        if not made:
            made.append(cv2.createCLAHE(2))
        return made[0].apply(x, out)

    return call


def cases(gpu: bool) -> Iterator[Case]:
    size = UHD if gpu else HD

    def peer(call: OpenCVCall, tolerance: float | None = None) -> list[Peer]:
        return [] if gpu else [opencv(call, tolerance)]

    for name in ("GRAY8", "GRAY16_LE", "RGBA"):
        for frame in (Frame(name, size), _flat(name, size)):
            yield Case("clhistogram", [frame], peer(_histogram))
            yield Case("clequalize", [frame], [] if name == "RGBA" else peer(_stretch))

    for frame in (Frame("GRAY8", size), _flat("GRAY8", size)):
        equalize = peer(lambda cv2, x, out: cv2.equalizeHist(x, out), 0)
        yield Case("clequalize method=histogram", [frame], equalize)
        yield Case("clequalize method=clahe", [frame], peer(_clahe(), 0))
        yield Case("clcolormap", [frame], output=RGBA)
    yield Case("clequalize method=clahe", [Frame("GRAY16_LE", size)], peer(_clahe(), 0))
    yield Case("clcolormap", [Frame("GRAY16_LE", size)], output=RGBA)
    turbo = peer(lambda cv2, x, out: cv2.applyColorMap(x, cv2.COLORMAP_TURBO, out), 0)
    yield Case("clcolormap", [Frame("GRAY8", size)], turbo, "video/x-raw,format=BGR")

    for picture in MASKS:
        stats = peer(lambda cv2, x, out: cv2.connectedComponentsWithStats(x, out)[1])
        yield Case("clregions", [mask(picture, size)], stats)


def redactions(gpu: bool) -> Iterator[Case]:
    """clregions finds the boxes, and the row without clredact is its share."""
    blobs = mask("blobs", UHD if gpu else HD)
    yield Case("clequalize ! clregions", [blobs])
    for method in ("pixelate", "blur", "fill"):
        for count in (1, 4, 15):
            find = f"clequalize ! clregions max-regions={count}"
            yield Case(f"{find} ! clredact method={method}", [blobs])


def _sorting_network(count: int) -> Iterator[tuple[int, int]]:
    """Batcher's merge exchange."""
    top = 1 << (count - 1).bit_length() - 1
    part = top
    while part:
        bound, side, gap = top, 0, part
        while gap:
            yield from ((i, i + gap) for i in range(count - gap) if i & part == side)
            bound, side, gap = bound // 2, part, bound - part
        part //= 2


def _alarm_in_opencv(cv2: Any, frames: list[Array], settings: Any) -> tuple[float, int]:
    """OpenCV has no median over time, so that is a network of min and max, which is
    many times quicker than numpy's."""
    history: deque[Array] = deque(maxlen=settings.HISTORY)
    square = np.ones((2 * settings.GAP_RADIUS + 1,) * 2, np.uint8)
    boxes = 0
    start = time.perf_counter()
    for frame in frames:
        history.append(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY))
        ranks = list(history)
        for a, b in _sorting_network(len(ranks)) if len(ranks) > 1 else ():
            ranks[a], ranks[b] = (
                cv2.min(ranks[a], ranks[b]),
                cv2.max(ranks[a], ranks[b]),
            )
        change = cv2.absdiff(history[-1], ranks[(len(ranks) - 1) // 2])
        marks = cv2.threshold(change, settings.THRESHOLD, 255, cv2.THRESH_BINARY)[1]
        marks = cv2.morphologyEx(cv2.medianBlur(marks, 5), cv2.MORPH_CLOSE, square)
        picture = frame.copy()
        for x, y, w, h, area in cv2.connectedComponentsWithStats(marks)[2][1:].tolist():
            if area >= settings.MIN_AREA:
                cv2.rectangle(picture, (x, y, w, h), (60, 180, 75), 2)
                boxes += 1
    return (time.perf_counter() - start) / len(frames), boxes


def _alarm_in_gstreamer(frames: list[Array], settings: Any) -> tuple[float, int]:
    gst = settings.media.Gst
    height, width, _ = frames[0].shape
    caps = f"video/x-raw,format=RGB,width={width},height={height},framerate=10/1"
    alarm = settings.describe(settings.THRESHOLD, settings.MIN_AREA)
    pipeline = gst.parse_launch(
        f"appsrc name=frames format=time max-bytes=0 caps={caps} ! {alarm} ! "
        "video/x-raw ! fakesink sync=false"
    )
    source, bus = pipeline.get_by_name("frames"), pipeline.get_bus()
    buffers = [gst.Buffer.new_wrapped(frame.tobytes()) for frame in frames]
    pipeline.set_state(gst.State.PAUSED)
    for index, buffer in enumerate(buffers):
        buffer.pts, buffer.duration = index * gst.SECOND // 10, gst.SECOND // 10
        source.emit("push-buffer", buffer)
    source.emit("end-of-stream")
    pipeline.get_state(gst.CLOCK_TIME_NONE)

    start = time.perf_counter()
    pipeline.set_state(gst.State.PLAYING)
    wanted = gst.MessageType.ELEMENT | gst.MessageType.EOS | gst.MessageType.ERROR
    boxes = 0
    while (message := bus.timed_pop_filtered(gst.CLOCK_TIME_NONE, wanted)).has_name(
        "regions"
    ):
        boxes += message.get_structure().get_array("results")[1].n_values
    seconds = time.perf_counter() - start
    pipeline.set_state(gst.State.NULL)
    if message.type == gst.MessageType.ERROR:
        raise Unavailable(message.parse_error()[0].message)
    return seconds / len(frames), boxes


def report_alarm(rounds: int) -> int:
    """Prints the table, and returns 1 if the two disagree on the number of boxes."""
    import runpy
    from types import SimpleNamespace

    import cv2

    sys.path.insert(0, str(EXAMPLES))
    settings = SimpleNamespace(**runpy.run_path(str(EXAMPLES / "motion-alarm")))
    settings.media.Job()
    video = cv2.VideoCapture(VTEST)
    if not video.isOpened():
        print(f"Skipped: there is no {VTEST}; install opencv-doc.")
        return 0
    frames = [video.read()[1][..., ::-1].copy() for _ in range(ALARM_FRAMES)]
    runs = [
        (_alarm_in_gstreamer(frames, settings), _alarm_in_opencv(cv2, frames, settings))
        for _ in range(rounds)
    ]
    (ours, our_boxes), (theirs, their_boxes) = map(min, zip(*runs, strict=True))
    print("| vtest.avi, decoded beforehand | A frame | Boxes |\n|---|---|---|")
    print(f"| `examples/motion-alarm` | {ours * 1e3:.3g} ms | {our_boxes} |")
    print(f"| OpenCV | {theirs * 1e3:.3g} ms ({theirs / ours:.3g}x) | {their_boxes} |")
    return int(abs(our_boxes - their_boxes) > their_boxes / 50)
