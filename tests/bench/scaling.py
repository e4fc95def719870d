# SPDX-License-Identifier: LGPL-2.1-or-later
"""How each element's time and memory grow from 1080p to ten times its pixels."""

import re
import subprocess
import tempfile
from collections.abc import Iterator

from cases import Case
from frames import HD, Frame, Size, tensor
from measuring import RGBA, mask
from timing import Unavailable, time_pipeline

TENFOLD: Size = (6072, 3416)
# A frame this small shows what the process takes before any frame.
TINY: Size = (64, 64)


def _cases(size: Size, model_folder: str) -> Iterator[Case]:
    grey, colour = Frame("GRAY8", size), Frame("RGBA", size)
    pair = [colour, Frame("RGBA", size, seed=1)]
    detector = (
        f"cltidl network={model_folder}/net.bin parameters={model_folder}/params.bin"
    )

    yield Case("clupload ! cldownload", [colour])
    yield Case("clmedian radius=2", [grey])
    yield Case("clmedian radius=15", [grey])
    yield Case("clmedian radius=15", [Frame("GRAY16_LE", size)])
    yield Case("clmedian radius=15 percentile=0", [grey])
    yield Case("cltemporalmedian frames=5", [grey])
    yield Case("clconvert", [Frame("NV12", size)], output="video/x-raw,format=RGBA")
    yield Case("clconvert", [colour], output=tensor("float16") + ",layout=nchw")
    yield Case("clbitwise operation=not", [colour])
    yield Case("clclz", [colour])
    yield Case("clfloor", [Frame("float32", size)])
    yield Case("clthreshold threshold=99", [colour])
    yield Case("clactivation function=logistic", [Frame("float32", size)])
    yield Case('clkernel expression="255 - x"', [colour])
    yield Case("clhistogram", [grey])
    yield Case("clequalize", [grey])
    yield Case("clequalize method=clahe", [grey])
    yield Case("clcolormap", [grey], output=RGBA)
    for picture in ("noise", "spiral", "checkerboard"):
        yield Case("clregions", [mask(picture, size)])
    yield Case("clregions ! clredact", [mask("blobs", size)])
    yield Case("clsubtract", pair)
    yield Case("clconcat", pair, output="video/x-raw,format=RGBA")
    yield Case(f"{detector} ! cloverlay", [colour])


def _measure(case: Case, rounds: int) -> tuple[float, float]:
    """The least milliseconds and megabytes: a first round may build kernels."""
    runs = [
        time_pipeline(case.element, case.inputs, case.output) for _ in range(rounds)
    ]
    return min(r.seconds for r in runs) * 1e3, min(r.peak_bytes for r in runs) / 1e6


def _row(cases: tuple[Case, ...], rounds: int) -> list[str]:
    (_, base), (time, peak), (time10, peak10) = (_measure(c, rounds) for c in cases)
    return [
        f"{time:.3g} ms",
        f"{time10:.3g} ms",
        f"{time10 / time:.1f}",
        *(f"{megabytes:.0f} MB" for megabytes in (base, peak, peak10)),
    ]


def report(only: str, rounds: int) -> int:
    """Prints the table, and returns how many rows failed."""
    failures = 0
    print("| Element | Frame | 1080p | 10x | Ratio | Peak at 64x64 | 1080p | 10x |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run("write-model", cwd=folder, check=True, capture_output=True)
        sizes = (_cases(size, folder) for size in (TINY, HD, TENFOLD))
        for cases in zip(*sizes, strict=True):
            element = re.sub(r" (network|parameters)=\S+", "", cases[0].element)
            first = cases[0].inputs[0]
            frame = f"{first.format} {first.picture}" if first.given else first.format
            if not re.search(only, f"{element} {frame}"):
                continue
            try:
                cells = _row(cases, max(rounds, 2))
            except Unavailable as reason:
                failures += 1
                cells = ["FAILED", str(reason)[:500]]
            print("|", " | ".join([f"`{element}`", frame, *cells]), "|", flush=True)
    return failures
