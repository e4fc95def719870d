# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the benchmark measures. A CPU gets 1080p frames in system memory, and a
GPU resident 4K frames, unless a case says otherwise."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import npp
import numpy as np
from frames import HD, UHD, Frame, Size, tensor
from peers import (
    OpenCVCall,
    Peer,
    ffmpeg_median,
    gstreamer,
    opencv,
    opencv_opencl,
    yardstick,
)

SOBEL = Path(__file__).resolve().parents[2] / "examples" / "sobel.cl"
RADII = (1, 2, 3, 4, 5, 7, 8, 15, 31, 63, 127)
FUNCTIONS = [
    "linear",
    "relu",
    "bounded-relu",
    "lu-bounded-relu",
    "leaky-relu",
    "soft-relu",
    "elu",
    "logistic",
    "tanh",
    "abs",
    "square",
    "sqrt",
    "hard-swish",
    "swish",
    "gelu",
]


@dataclass(frozen=True)
class Case:
    element: str
    inputs: Sequence[Frame]
    peers: Sequence[Peer] = ()
    output: str = ""
    memory: str = ""
    rate: int = 0
    streams: int = 1
    # Also reports the time to the first frame, with empty caches and with full ones.
    starts: bool = False


def _size(gpu: bool) -> Size:
    return UHD if gpu else HD


def _median_blur(radius: int) -> OpenCVCall:
    return lambda cv2, x, out: cv2.medianBlur(x, 2 * radius + 1, out)


def _median_peers(gpu: bool, frame: Frame, radius: int) -> Iterator[Peer]:
    """Only those that take this job, and in bearable time."""
    if gpu:
        if radius <= 2:
            yield opencv_opencl(_median_blur(radius))
        if (
            radius <= (15 if frame.format == "GRAY8" else 7)
            and frame.picture == "noise"
        ):
            yield npp.median(radius)
        return
    peer = opencv(_median_blur(radius))
    if radius <= 2 or frame.pixels.dtype == np.uint8:
        yield peer
    else:
        yield yardstick(peer, f"{peer.name} on 8 bits", replace(frame, format="GRAY8"))
    if frame.format == "GRAY8" and frame.picture == "noise":
        yield ffmpeg_median(radius)
        if radius == 1:
            yield gstreamer("videoconvert ! videomedian filtersize=9 ! videoconvert")


def _median(gpu: bool, frame: Frame, radius: int) -> Case:
    peers = list(_median_peers(gpu, frame, radius))
    return Case(f"clmedian radius={radius}", [frame], peers)


def small_medians(gpu: bool) -> Iterator[Case]:
    for radius in (1, 2):
        for name in ("GRAY8", "GRAY16_LE", "float32", "RGBA"):
            yield _median(gpu, Frame(name, _size(gpu)), radius)
    for radius in () if gpu else (1, 2):
        frame = Frame("GRAY8", UHD)
        yield Case(f"clmedian radius={radius}", [frame], [opencv(_median_blur(radius))])


def live_medians(gpu: bool) -> Iterator[Case]:
    for radius in () if gpu else (1, 2):
        for name in ("GRAY8", "GRAY16_LE", "float32"):
            peers = [opencv(_median_blur(radius), rate=30)]
            yield Case(f"clmedian radius={radius}", [Frame(name, HD)], peers, rate=30)


def median_radii(gpu: bool) -> Iterator[Case]:
    for name in ("GRAY8", "GRAY16_LE", "float32"):
        for radius in RADII:
            frame = Frame(name, _size(gpu))
            yield _median(gpu, frame, radius)
            # A network does the same work whatever the picture.
            if radius <= (5 if name == "float32" and not gpu else 7):
                continue
            yield _median(gpu, replace(frame, picture="photo"), radius)
            for picture in ("speckle",) if name == "GRAY8" else ("sawtooth", "stripes"):
                worst = replace(frame, picture=picture, window=2 * radius + 1)
                yield _median(gpu, worst, radius)


def median_starts(gpu: bool) -> Iterator[Case]:
    for name in ("GRAY8", "GRAY16_LE", "float32"):
        for radius in (1, 5, 7, 127):
            yield Case(
                f"clmedian radius={radius}", [Frame(name, (64, 64))], starts=True
            )


def median_options(gpu: bool) -> Iterator[Case]:
    grey, colour = Frame("GRAY8", _size(gpu)), Frame("RGBA", _size(gpu))
    bayer = replace(grey, format="bggr")
    interlaced = replace(grey, fields=",interlace-mode=interleaved")
    for radius in (1, 3, 7, 31):
        element = f"clmedian radius={radius}"
        plain = gstreamer(element, memory="resident" if gpu else "system")
        peers = [yardstick(plain, "plain", grey)]
        for option in (
            "threshold=20",
            "percentile=25",
            "ignore-zero=true",
            "percentile=0",
        ):
            yield Case(f"{element} {option}", [grey], peers)
        for frame in (bayer, interlaced, colour):
            yield Case(element, [frame], peers)
        peers = [yardstick(plain, "plain", colour)]
        yield Case(f"{element} components=c0+c1", [colour], peers)
    for radius in (2, 63, 127):
        yield Case(f"clmedian radius={radius} percentile=0", [grey])
    yield Case("cltemporalmedian", [grey])


def pointwise(gpu: bool) -> Iterator[Case]:
    def case(element: str, name: str, call: OpenCVCall, tolerance: float = 0) -> Case:
        peers = [] if gpu else [opencv(call, tolerance)]
        return Case(element, [Frame(name, _size(gpu))], peers)

    xor = "clbitwise operation=xor scalar=85"
    mask = (85, 85, 85, 0)
    if gpu:
        yield Case(xor, [Frame("RGBA", UHD)], [npp.xor(mask)])
    else:
        yield case(xor, "RGBA", lambda cv2, x, out: cv2.bitwise_xor(x, mask, out))
    yield case(
        "clbitwise operation=not", "GRAY8", lambda cv2, x, out: cv2.bitwise_not(x, out)
    )
    for name, limit, on in (
        ("GRAY8", 99, 255),
        ("GRAY16_LE", 9999, 65535),
        ("float32", 0.5, 1),
    ):
        yield case(
            f"clthreshold threshold={limit}",
            name,
            lambda cv2, x, out, t=limit, on=on: cv2.threshold(x, t, on, 0, out)[1],
        )
    yield case("clactivation", "float32", lambda cv2, x, out: cv2.max(x, 0.0, out))
    yield case(
        "clactivation function=square",
        "float32",
        lambda cv2, x, out: cv2.multiply(x, x, out),
    )
    yield case(
        "clactivation function=linear a=0.5 b=3",
        "GRAY8",
        lambda cv2, x, out: cv2.convertScaleAbs(x, out, 0.5, 3),
    )
    for element, names in (
        ("clthreshold", ("RGBA", "RGB", "NV12")),
        ("clclz", ("RGBA", "GRAY16_LE", "int32")),
        ("clfloor", ("float16", "float32")),
        ("clactivation function=gelu", ("RGBA", "GRAY16_LE", "float16")),
    ):
        for name in names:
            yield Case(element, [Frame(name, _size(gpu))])


def activations(gpu: bool) -> Iterator[Case]:
    for function in FUNCTIONS:
        yield Case(f"clactivation function={function}", [Frame("float32", _size(gpu))])


def user_kernels(gpu: bool) -> Iterator[Case]:
    """An expression's peer is the built-in element that does the same."""
    every = ("GRAY8", "RGBA", "GRAY16_LE", "float32")
    for names, element, expression in (
        (every[:2], "clthreshold threshold=99", "x > 99 ? 255 : 0"),
        (every[2:3], "clthreshold threshold=9999", "x > 9999 ? 65535 : 0"),
        (every[3:], "clthreshold threshold=0.5", "x > 0.5"),
        (every[:2], "clbitwise operation=not", "255 - x"),
        (every[:3], "clbitwise operation=xor scalar=85", "(int) x ^ 85"),
        (every, "clactivation function=bounded-relu a=200", "clamp(x, 0, 200)"),
        (every, "clactivation function=linear a=0.5 b=3", "x * 0.5 + 3"),
        (every, "clactivation function=sqrt", "sqrt(x)"),
        (every, "clactivation function=logistic", "1 / (1 + exp(-x))"),
    ):
        for name in names:
            peer = gstreamer(element, memory="resident" if gpu else "system")
            frames = [Frame(name, _size(gpu))]
            yield Case(f'clkernel expression="{expression}"', frames, [peer])


def conversions(gpu: bool) -> Iterator[Case]:
    def case(name: str, output: str, *peers: Peer) -> Case:
        frame = Frame(name, _size(gpu))
        return Case("clconvert", [frame], () if gpu else peers, output)

    def video(name: str) -> str:
        return f"video/x-raw,format={name}"

    def colour(code: str, tolerance: float | None = 0) -> Peer:
        return opencv(
            lambda cv2, x, out: cv2.cvtColor(x, getattr(cv2, code), out), tolerance
        )

    stock = "videoconvertscale n-threads=2"
    small = ",dimensions=(string)3:224:224:1"
    yield case(
        "NV12",
        video("RGBA"),
        gstreamer(stock, video("RGBA")),
        colour("COLOR_YUV2RGBA_NV12", None),
    )
    yield case(
        "NV12",
        tensor("float32") + small,
        gstreamer(stock, video("RGB") + ",width=224,height=224"),
    )
    yield case(
        "RGBA",
        video("I420"),
        gstreamer(stock, video("I420")),
        colour("COLOR_RGBA2YUV_I420", None),
    )
    yield case("RGBA", video("NV12"), gstreamer(stock, video("NV12")))
    yield case("RGBA", video("BGRA"), colour("COLOR_RGBA2BGRA"))
    yield case("RGB", video("RGBA"), colour("COLOR_RGB2RGBA"))
    yield case("RGB", tensor("float32") + ",layout=nchw")
    yield case("GRAY16_LE", video("GRAY8"))
    yield case("float32", tensor("float16"))
    yield case("float32", tensor("uint8") + ",scale=0.05,zero-point=128")


def several_inputs(gpu: bool) -> Iterator[Case]:
    def pair(name: str, size: Size) -> list[Frame]:
        return [Frame(name, size), Frame(name, size, seed=1)]

    def difference(tolerance: float | None) -> Peer:
        return opencv(lambda cv2, x, y, out: cv2.subtract(x, y, out), tolerance)

    width, height = size = _size(gpu)
    yield Case(
        "clsubtract", pair("RGBA", size), [npp.subtract() if gpu else difference(None)]
    )
    yield Case("clsubtract", pair("GRAY8", size), [] if gpu else [difference(0)])
    for across in (width, width - 1):
        output = f"video/x-raw,format=RGBA,width={2 * across}"
        mixer = gstreamer(
            f"compositor sink_1::xpos={across} sink_0::operator=source "
            "sink_1::operator=source background=transparent",
            output,
        )
        frames = pair("RGBA", (across, height))
        yield Case("clconcat", frames, [] if gpu else [mixer], output)


def pipelines(gpu: bool) -> Iterator[Case]:
    median = "clmedian radius=2"
    colour = Frame("RGBA", _size(gpu))
    if gpu:
        round_trip = opencv_opencl(_median_blur(2), resident=False)
        yield Case(median, [colour], [round_trip], memory="pool")
        yield Case(median, [colour], memory="system")
        yield Case(median, [colour], memory="pool", rate=60)
    for streams in (1, 32):
        yield Case(median, [Frame("GRAY8", HD)], streams=streams)
    for count in (1, 5):
        chain = " ! ".join(["clmedian"] * count)
        yield Case(chain, [Frame("GRAY8", (64, 64))], memory="resident")

    one = "clbitwise operation=xor scalar=85"
    five = (
        f"{one} ! clactivation function=bounded-relu a=200 ! "
        "clthreshold mode=to-zero threshold=30 ! clclz ! clbitwise operation=not"
    )
    yield Case(one, [colour])
    yield Case(five, [colour])


GROUPS: dict[str, Callable[[bool], Iterator[Case]]] = {
    "median": small_medians,
    "median-live": live_medians,
    "median-radii": median_radii,
    "median-starts": median_starts,
    "median-options": median_options,
    "pointwise": pointwise,
    "activations": activations,
    "kernel": user_kernels,
    "convert": conversions,
    "several-inputs": several_inputs,
    "pipelines": pipelines,
}
