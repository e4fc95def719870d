# SPDX-License-Identifier: LGPL-2.1-or-later
"""Many streams of one network: their total rate, and what each adds to the memory."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import zoo
from frames import Frame
from networks import DATA, Input
from timing import Result, Unavailable, time_pipeline

TIDL_DATA = Path(os.environ.get("GST_CL_TEST_TIDL_DATA", DATA.parent / "tidl"))
TENSORS = "other/tensors,format=static"
GPU_STREAMS, CPU_STREAMS = 32, 8


@dataclass(frozen=True)
class Row:
    name: str
    element: str
    frame: Frame
    output: str = ""
    # One stream with this input is the yardstick, if not with the row's own.
    batch: Input | None = None


def _tensor(batch: int) -> Input:
    return Input("float32", zoo.PICTURE[1:], shape=(batch, *zoo.PICTURE))


def _rows(gpu: bool) -> Iterator[Row]:
    if resnet := zoo.export("resnet18"):
        for precision in ("float16", "float32") if gpu else ("float32",):
            element = f'clonnx model="{resnet}" precision={precision} deviation=255'
            name = f"ResNet-18 in {precision}"
            batch = _tensor(GPU_STREAMS) if gpu else None
            yield Row(name, f"{element} decoder=none", _tensor(1), TENSORS, batch)
            yield Row(f"{name}, from video", element, Frame("NV12", (640, 360)))
    if (yolox := DATA / "yolox_nano.onnx").exists():
        yield Row("YOLOX-nano", f'clonnx model="{yolox}"', Frame("NV12", (640, 360)))
    config = TIDL_DATA / "test/testvecs/config/infer/tidl_config_j11_v2_dense.txt"
    if config.exists():
        yield Row("j11_v2_dense", f'cltidl config="{config}"', Frame("BGR", (224, 224)))


def _measure(row: Row, gpu: bool, rounds: int) -> list[str]:
    streams, memory = (GPU_STREAMS, "resident") if gpu else (CPU_STREAMS, "system")

    def best(frame: Frame, count: int, batch_size: int = 0) -> Result:
        element = f"{row.element} batch-size={batch_size}"
        results = [
            time_pipeline(element, [frame], row.output, memory, streams=count)
            for _ in range(max(rounds, 2))
        ]
        fastest = min(results, key=lambda result: result.seconds)
        # A first round may build kernels, which takes the compiler's memory.
        return replace(fastest, peak_bytes=min(r.peak_bytes for r in results))

    one, many = best(row.frame, 1), best(row.frame, streams)
    other = best(row.frame, streams, 1 if gpu else streams)
    yardstick = best(row.batch, 1).seconds / streams if row.batch else one.seconds
    return [
        f"{1 / one.seconds:.0f}",
        f"{1 / many.seconds:.0f}",
        f"{yardstick / many.seconds:.0%} of {'a batch' if row.batch else 'one stream'}",
        f"{1 / other.seconds:.0f}",
        f"{(many.peak_bytes - one.peak_bytes) / (streams - 1) / 1e6:.1f} MB",
    ]


def report(gpu: bool, only: str, rounds: int) -> int:
    """Prints the table, and returns the number of rows that failed."""
    streams, other = (GPU_STREAMS, 1) if gpu else (CPU_STREAMS, CPU_STREAMS)
    failures = 0
    print(
        f"| Network | Frames/s, one stream | {streams} streams | That is "
        f"| With batch-size={other} | Host memory for each further stream |"
    )
    print("|---|---|---|---|---|---|")
    for row in _rows(gpu):
        if not re.search(only, row.name):
            continue
        try:
            cells = _measure(row, gpu, rounds)
        except Unavailable as reason:
            failures += 1
            cells = ["FAILED", str(reason)[:500]]
        print("|", " | ".join([row.name, *cells]), "|", flush=True)
    return failures
