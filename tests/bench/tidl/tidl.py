# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times cltidl on TI's networks beside the engines that can be imported, and
profiles each layer. It needs the bench-tidl-* programs on PATH, the plugin on
GST_PLUGIN_PATH, and TI's data in the folder that GST_CL_TEST_TIDL_DATA names."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from engines import CPU_ENGINES, GPU_ENGINES, Call, Engine
from network import Layer

CONFIGS = {
    "j11_v2": "j11_v2",
    "j11_v2_dense": "j11_v2_dense",
    "JSegNet21": "jseg21_tiscapes",
    "JDetNet": "jdetnet",
}
PICTURE = "media/pexels-photo-378570.jpeg"
CACHE_VARIABLES = ("POCL_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME")
WARM_UP_FRAMES = 3
MIN_FRAMES = 5


@dataclass(frozen=True)
class Limits:
    multiply_adds: float  # a second
    bytes: float  # a second
    skips_zeros: bool


# Nominal: two AVX2 cores at 3.2 GHz on 16-bit pairs, and an H100 on bytes.
CPU_LIMITS = Limits(205e9, 30e9, skips_zeros=True)
GPU_LIMITS = Limits(990e12, 3e12, skips_zeros=False)


def run(*command: object, cache: Path) -> Any:
    environment = os.environ | dict.fromkeys(CACHE_VARIABLES, str(cache))
    words = [str(word) for word in command]
    return json.loads(subprocess.check_output(words, env=environment))


def time_frames(call: Call, seconds: float) -> float:
    for _ in range(WARM_UP_FRAMES):
        call()
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < MIN_FRAMES or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def write_frame(picture: Path, width: int, height: int, path: Path) -> str:
    """Gives the frame's caps."""
    cv2 = import_module("cv2")
    pixels = cv2.imdecode(np.fromfile(picture, np.uint8), cv2.IMREAD_COLOR)
    pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
    cv2.cvtColor(pixels, cv2.COLOR_BGR2YUV_I420).tofile(path)
    return f"video/x-raw,format=I420,width={width},height={height},framerate=30/1"


def print_profile(layers: list[Layer], limits: Limits) -> None:
    print(
        "\nEach layer's time includes a wait for the device, which a frame has once.\n"
    )
    print("| Layer | Kernel | Output | µs | M products | Not zero | kB | Over floor |")
    print("|---|---|---|---|---|---|---|---|")
    for layer in (layer for layer in layers if layer.kernel):
        dense = layer.weights.size * layer.uses_of_a_weight()
        needed = int(np.count_nonzero(layer.weights)) * layer.uses_of_a_weight()
        floor = max(
            (needed if limits.skips_zeros else dense) / limits.multiply_adds,
            layer.bytes_moved() / limits.bytes,
        )
        print(
            f"| {layer.index} {layer.type} | {layer.kernel.removeprefix('tidl_')} "
            f"| {'x'.join(map(str, layer.outputs[0].shape))} "
            f"| {layer.seconds * 1e6:.0f} | {dense / 1e6:.1f} | {needed / 1e6:.1f} "
            f"| {layer.bytes_moved() / 1e3:.0f} | {layer.seconds / floor:.1f}x |"
        )
    print(f"| All | | | {sum(layer.seconds for layer in layers) * 1e6:.0f} | | | | |")


def print_peer(
    engine: Engine, layers: list[Layer], ours: float, seconds: float
) -> None:
    try:
        theirs, name = min(
            (time_frames(call, seconds), name) for name, call in engine(layers)
        )
    except ImportError as error:
        print(f"| {engine.__name__} | {error} | |")
    else:
        print(f"| {name} | {theirs * 1e3:.3f} | {theirs / ours:.2f}x |")


def measure(name: str, data: Path, folder: Path, options: argparse.Namespace) -> None:
    config = data / f"test/testvecs/config/infer/tidl_config_{CONFIGS[name]}.txt"
    # Only a first start needs a cache of its own.
    shared_cache = folder.parent / "cache"
    cache = shared_cache if options.warm else folder / "cache"
    for path in (shared_cache, cache):
        path.mkdir(parents=True, exist_ok=True)

    report = run("bench-tidl-layers", config, folder, cache=shared_cache)
    layers = [Layer(i, fields, folder) for i, fields in enumerate(report["layers"])]
    source = layers[0].outputs[0]
    width, height = options.video or (source.width, source.height)
    caps = write_frame(
        options.picture or data / PICTURE, width, height, folder / "frame"
    )
    element = ("bench-tidl-element", config, caps, folder / "frame")
    first = run(*element, 0, cache=cache)
    ours = run(*element, options.seconds, cache=cache)
    gpu = ours["kind"] == "gpu"

    print(f"\n## {name}, from {width}x{height} I420, on {ours['device']}\n")
    if not options.warm:
        print(f"First start: {first['start']:.2f} s. ", end="")
    print(f"Later start: {ours['start']:.2f} s. Heap: {report['heap'] / 1e6:.1f} MB.\n")
    print("| Engine | ms a frame | Over cltidl |\n|---|---|---|")
    print(f"| cltidl | {ours['seconds'] * 1e3:.3f} | |")
    print(f"| cltidl, in a stream that is not live | {ours['stream'] * 1e3:.3f} | |")
    if not options.alone:
        for engine in GPU_ENGINES if gpu else CPU_ENGINES:
            print_peer(engine, layers, ours["seconds"], options.seconds)
    print_profile(layers, GPU_LIMITS if gpu else CPU_LIMITS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", help=f"of {', '.join(CONFIGS)}")
    parser.add_argument("--seconds", type=float, default=2, help="for each timing")
    parser.add_argument("--picture", type=Path, help=f"instead of the data's {PICTURE}")
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    parser.add_argument("--warm", action="store_true", help="leave out first starts")
    parser.add_argument(
        "--video",
        type=int,
        nargs=2,
        metavar=("WIDTH", "HEIGHT"),
        help="multiples of 8; by default, the size of the network's input",
    )
    options = parser.parse_args()
    data = os.environ.get("GST_CL_TEST_TIDL_DATA")
    if not data:
        parser.error("set GST_CL_TEST_TIDL_DATA to the folder with TI's test/testvecs")
    if unknown := set(options.networks) - set(CONFIGS):
        parser.error(f"no network is called {', '.join(unknown)}")

    with tempfile.TemporaryDirectory() as scratch:
        for name in options.networks or CONFIGS:
            folder = Path(scratch) / name
            folder.mkdir()
            measure(name, Path(data), folder, options)


if __name__ == "__main__":
    main()
