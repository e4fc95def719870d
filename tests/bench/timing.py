# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times functions, and GStreamer pipelines through the benchmark's programs."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from frames import Array, Frame

BATCHES = 7
BATCH_SECONDS = 0.04
# A function this slow is timed fewer times.
SLOW_SECONDS = 0.2


@dataclass(frozen=True)
class Result:
    seconds: float
    output: Array | None = None
    cpu_seconds: float = 0
    start_seconds: float = 0
    peak_bytes: float = 0


class Unavailable(Exception):
    """A peer is not installed, or refuses the job."""


def time_calls(
    call: Callable[[], object], wait: Callable[[], object] = lambda: None
) -> float:
    """The median over batches of the seconds for one call."""

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        wait()
        return (time.perf_counter() - start) / calls

    batch(1)
    once = batch(1)
    if once > SLOW_SECONDS:
        return min(once, batch(1))
    calls = max(1, round(BATCH_SECONDS / once))
    return statistics.median(batch(calls) for _ in range(BATCHES))


def time_paced_calls(call: Callable[[], object], rate: int) -> float:
    """The same, for calls that come `rate` times a second."""

    def batch() -> float:
        total = 0.0
        for _ in range(3):
            time.sleep(1 / rate)
            start = time.perf_counter()
            call()
            total += time.perf_counter() - start
        return total / 3

    return statistics.median(batch() for _ in range(BATCHES))


@contextmanager
def empty_caches() -> Iterator[None]:
    """Programs that start meanwhile find none of the kernels built before."""
    with tempfile.TemporaryDirectory() as folder:
        names = ("XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")
        with patch.dict(os.environ, dict.fromkeys(names, folder)):
            yield


def _run(*command: str) -> Any:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise Unavailable(done.stderr.strip() or f"{command[0]}: {done.returncode}")
    return json.loads(done.stdout)


@cache
def device() -> tuple[str, str]:
    """The kind of OpenCL device in use, and its description."""
    facts = _run("bench-copy")
    return facts["kind"], facts["device"]


@cache
def copy_seconds(size: int) -> float:
    return float(_run("bench-copy", str(size))[str(size)])


def time_pipeline(
    element: str,
    inputs: Sequence[Frame],
    output: str = "",
    memory: str = "system",
    rate: int = 0,
    streams: int = 1,
) -> Result:
    """Runs `element` on `inputs`. With a rate, the result is a frame's latency."""
    media, _, fields = (output or inputs[0].caps).partition(",")
    feature = "(memory:OpenCLMemory)" if memory == "resident" else ""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sources = []
        for i, frame in enumerate(inputs):
            frame.pixels.tofile(folder / str(i))
            sources.append(
                f'benchsrc location="{folder / str(i)}" caps="{frame.caps}" '
                f"memory={memory} rate={rate}"
            )
        pipeline = " ".join(
            f"{sources[0]} ! {element} name=e{n} ! {media}{feature},{fields} ! fakesink"
            + "".join(f" {source} ! e{n}." for source in sources[1:])
            for n in range(streams)
        )
        times = _run("bench-pipeline", pipeline, str(folder / "out"))
        return Result(
            times["latency" if rate else "seconds"],
            np.fromfile(folder / "out", np.uint8),
            times["cpu_seconds"],
            times["start"],
            times["peak_bytes"],
        )
