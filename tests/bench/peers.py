# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the elements are compared with. Each peer is used as its makers advise:
with its default threads, and with its output allocated beforehand."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from frames import Frame
from timing import Result, Unavailable, time_calls, time_paced_calls, time_pipeline

# Takes the module cv2, the inputs and the output, and returns the output.
OpenCVCall = Callable[..., Any]

GPU_FRAMES = 8


@dataclass(frozen=True)
class Peer:
    name: str
    run: Callable[[Sequence[Frame]], Result]
    # The largest difference from our samples; None if the peer does another job.
    tolerance: float | None = 0
    # Whether it works on other frames than we do, as a measure of speed alone.
    is_yardstick: bool = False


def yardstick(peer: Peer, name: str, frame: Frame) -> Peer:
    return Peer(name, lambda _: peer.run([frame]), None, is_yardstick=True)


def _cv2() -> Any:
    try:
        import cv2
    except ImportError as error:
        raise Unavailable("not installed") from error
    return cv2


def _opencv_name() -> str:
    try:
        return "OpenCV " + ".".join(_cv2().__version__.split(".")[:2])
    except Unavailable:
        return "OpenCV"


def opencv(call: OpenCVCall, tolerance: float | None = 0, rate: int = 0) -> Peer:
    def run(inputs: Sequence[Frame]) -> Result:
        cv2 = _cv2()
        arrays = [frame.pixels for frame in inputs]
        output = call(cv2, *arrays, None)

        def once() -> None:
            call(cv2, *arrays, output)

        seconds = time_paced_calls(once, rate) if rate else time_calls(once)
        return Result(seconds, output)

    return Peer(_opencv_name(), run, tolerance)


def opencv_opencl(call: OpenCVCall, resident: bool = True) -> Peer:
    def run(inputs: Sequence[Frame]) -> Result:
        cv2 = _cv2()
        if not cv2.ocl.useOpenCL():
            raise Unavailable("it finds no OpenCL device")
        pixels = inputs[0].pixels
        pairs = [(cv2.UMat(pixels), cv2.UMat(pixels)) for _ in range(GPU_FRAMES)]

        def once() -> None:
            pairs.append(pairs.pop(0))
            if resident:
                call(cv2, *pairs[0])
            else:
                call(cv2, cv2.UMat(pixels), pairs[0][1]).get()

        return Result(time_calls(once, cv2.ocl.finish), pairs[0][1].get())

    return Peer(f"{_opencv_name()} OpenCL", run)


def gstreamer(element: str, output: str = "", memory: str = "system") -> Peer:
    return Peer(
        next(word for word in element.split() if word not in ("videoconvert", "!")),
        lambda inputs: time_pipeline(element, inputs, output, memory),
        None,
    )


def ffmpeg_median(radius: int) -> Peer:
    """Timed by ffmpeg's own clock, which leaves out its start."""
    frames = 6

    def run(inputs: Sequence[Frame]) -> Result:
        frame = inputs[0]
        if not shutil.which("ffmpeg"):
            raise Unavailable("not installed")
        with tempfile.TemporaryDirectory() as name:
            source, target = Path(name, "in"), Path(name, "out")
            frame.pixels.tofile(source)
            size = "{}x{}".format(*frame.size)
            read = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", size, "-i", str(source)]
            start = ["ffmpeg", "-benchmark", "-stream_loop", "-1", *read]
            start += ["-vf", f"median={radius}", "-frames"]
            subprocess.run(
                [*start, "1", "-f", "rawvideo", str(target)],
                capture_output=True,
                check=True,
            )
            log = subprocess.run(
                [*start, str(frames), "-f", "null", "-"],
                capture_output=True,
                text=True,
                check=True,
            ).stderr
            seconds = float(log.split("rtime=")[1].split("s")[0])
            return Result(seconds / frames, np.fromfile(target, np.uint8))

    return Peer("ffmpeg", run)
