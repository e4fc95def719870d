# SPDX-License-Identifier: LGPL-2.1-or-later
"""clconvert as the front end of a pipeline: demosaicing, filters, turns and HDR."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from cases import Case
from frames import HD, UHD, Array, Frame, Size, tensor
from peers import Peer, gstreamer, opencv
from timing import Result, Unavailable, time_pipeline

FFMPEG_FRAMES = 24
FFMPEG_FORMATS = {"I420": "yuv420p", "P010_10LE": "p010le"}
# In decibels over OpenCV's bilinear demosaicing, as a mean of the photographs.
LEAST_DEMOSAIC_GAIN = 2
# In steps of 8 bits. The peers' edges, chroma sites and rounding differ from ours.
MOST_MEAN_DIFFERENCE = 3
PHOTOGRAPHS = ("astronaut", "chelsea", "coffee", "rocket")
TONE_MAP = (
    "setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc:range=tv,"
    "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,"
    "tonemap=mobius:param=0.6:desat=0:peak=49.26,"
    "zscale=t=bt709:m=bt709:r=limited,format=yuv420p,format=nv12"
)


def _video(name: str, size: Size) -> str:
    return "video/x-raw,format={},width={},height={}".format(name, *size)


def _ffmpeg(name: str, filters: str, tolerance: float | None) -> Peer:
    """Timed by ffmpeg's own clock, less the time that it takes with no filter."""

    def run(inputs: Sequence[Frame]) -> Result:
        frame = inputs[0]
        if not shutil.which("ffmpeg"):
            raise Unavailable("not installed")
        with tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, "in"), Path(folder, "out")
            frame.pixels.tofile(source)
            start = ["ffmpeg", "-benchmark", "-stream_loop", "-1", "-f", "rawvideo"]
            start += ["-pix_fmt", FFMPEG_FORMATS[frame.format]]
            start += ["-s", "{}x{}".format(*frame.size), "-i", str(source)]

            def seconds(graph: str, frames: int, *output: str) -> float:
                command = [*start, "-vf", graph, "-frames", str(frames), "-f", *output]
                done = subprocess.run(
                    command, capture_output=True, text=True, check=False
                )
                if done.returncode != 0:
                    raise Unavailable(done.stderr.strip().splitlines()[-1])
                return float(done.stderr.split("rtime=")[1].split("s")[0]) / frames

            seconds(filters, 1, "rawvideo", str(target))
            idle = seconds("null", FFMPEG_FRAMES, "null", "-")
            busy = seconds(filters, FFMPEG_FRAMES, "null", "-")
            return Result(busy - idle, np.fromfile(target, np.uint8))

    return Peer(f"ffmpeg {name}", run, tolerance)


def _scaling(frame: Frame, method: str, size: Size, gpu: bool) -> Case:
    """OpenCV does less: its filters do not widen, it ignores alpha, and it takes
    4:2:0 for one grey picture."""
    output = _video(frame.format, size)
    is_cubic = method == "bicubic"
    stock = "method=catrom" if is_cubic else "method=lanczos envelope=3"
    flag = "INTER_CUBIC" if is_cubic else "INTER_LANCZOS4"
    shape = (size[0], len(frame.pixels) * size[1] // frame.size[1])
    resize = opencv(
        lambda cv2, x, out: cv2.resize(x, shape, out, 0, 0, getattr(cv2, flag)), None
    )
    peers = [
        gstreamer(f"videoscale n-threads=2 {stock}", output),
        replace(resize, is_yardstick=True),
    ]
    if frame.format in FFMPEG_FORMATS:
        filters = "zscale={}:{}:filter={}".format(*size, method)
        if is_cubic:
            filters += ":param_a=0:param_b=0.5"
        peers.append(_ffmpeg("zscale", filters, None))
    return Case(f"clconvert method={method}", [frame], () if gpu else peers, output)


def _to_tensor(size: Size, gpu: bool) -> Case:
    """The stock elements stop at bytes, since none makes floats."""
    cut = size[0] // 16
    stock = gstreamer(
        f"videocrop left={cut} right={cut} ! videoflip video-direction=90r ! "
        "videoconvertscale n-threads=2",
        _video("RGB", (640, 640)) + ",pixel-aspect-ratio=1/1",
    )
    return Case(
        f"clconvert crop-left={cut} crop-right={cut} video-direction=90r fit=borders "
        "gain=0.00392157",
        [Frame("NV12", size, fields=",pixel-aspect-ratio=1/1")],
        () if gpu else [replace(stock, name="videocrop, videoflip, videoconvertscale")],
        tensor("float32") + ",dimensions=(string)640:640:3:1,layout=nchw",
    )


def cases(gpu: bool, given_size: Size | None = None) -> Iterator[Case]:
    width, height = size = given_size or (UHD if gpu else HD)

    def case(element: str, frame: Frame, output: str, peer: Peer) -> Case:
        return Case(element, [frame], () if gpu else [peer], output)

    yield case(
        "clconvert",
        Frame("bggr", size),
        "video/x-raw,format=RGB",
        opencv(
            lambda cv2, x, out: cv2.cvtColor(x, cv2.COLOR_BayerRG2RGB_EA, out), None
        ),
    )
    for name in ("I420", "RGBA"):
        for method in ("bicubic", "lanczos"):
            for scaled in ((width // 2, height // 2), (2 * width, 2 * height)):
                yield _scaling(Frame(name, size), method, scaled, gpu)
    for name in ("I420", "NV12", "RGB", "RGBA"):
        turned = _video(name, (height, width))
        flip = replace(gstreamer("videoflip video-direction=90r", turned), tolerance=0)
        yield case("clconvert video-direction=90r", Frame(name, size), turned, flip)
    yield _to_tensor(size, gpu)
    yield case(
        "clconvert",
        Frame("P010_10LE", size, fields=",colorimetry=bt2100-pq"),
        "video/x-raw,format=NV12,colorimetry=bt709",
        _ffmpeg("zscale and tonemap", TONE_MAP, None),
    )


def _decibels(original: Array, restored: Array) -> float:
    """The peak signal-to-noise ratio, away from the edges."""
    error = (original.astype(np.float64) - restored)[4:-4, 4:-4]
    return float(10 * np.log10(255**2 / np.mean(error**2)))


def _mosaic(photo: Array) -> Array:
    rows, columns = np.ogrid[: photo.shape[0], : photo.shape[1]]
    mosaic: Array = photo[rows, columns, 2 - rows % 2 - columns % 2]
    return mosaic


def _encode(cv2: Any, photo: Array, name: str) -> bytes:
    planar = cv2.cvtColor(photo, cv2.COLOR_RGB2YUV_I420).ravel()
    luma, chroma = np.split(planar, [photo.size // 3])
    paired = np.concatenate([luma, chroma.reshape(2, -1).T.ravel()])
    # Seven tenths of PQ's signal is about 600 cd/m².
    deep = np.concatenate([16 + (luma - 16.0) * 0.7, 64 + paired[luma.size :] / 2])
    formats = {
        "bggr": _mosaic(photo),
        "RGB": photo,
        "RGBA": cv2.cvtColor(photo, cv2.COLOR_RGB2RGBA),
        "I420": planar,
        "NV12": paired,
        "P010_10LE": (deep * 4).astype("<u2") << 6,
    }
    return bytes(formats[name].tobytes())


def _report_agreement(cv2: Any, photo: Array) -> int:
    print("| Element | Frame | Mean difference from each peer |")
    print("|---|---|---|")
    failures = 0
    for case in cases(False, (photo.shape[1], len(photo))):
        name = case.inputs[0].format
        inputs = [replace(case.inputs[0], given=_encode(cv2, photo, name))]
        ours = time_pipeline(case.element, inputs, case.output).output
        assert ours is not None
        if "float32" in case.output:
            ours = (ours.view(np.float32) * 255).reshape(3, -1).T.ravel()
        notes = []
        for peer in (peer for peer in case.peers if not peer.is_yardstick):
            try:
                theirs = peer.run(inputs).output
            except Unavailable as reason:
                notes.append(f"{peer.name}: {reason}")
                continue
            assert theirs is not None
            mean = float(np.abs(ours.astype(np.float64) - theirs.ravel()).mean())
            failures += mean > MOST_MEAN_DIFFERENCE
            verdict = ", DIFFERENT" if mean > MOST_MEAN_DIFFERENCE else ""
            notes.append(f"{peer.name} {mean:.2f}{verdict}")
        print(f"| `{case.element}` | {name} | {'; '.join(notes)} |")
    return failures


def report_quality() -> int:
    """Prints how well photographs survive a mosaic, and how near the peers come
    to our results on one. Returns the failures."""
    try:
        import cv2
        from skimage import data
    except ImportError as error:
        print(f"Skipped: {error}")
        return 0

    print("| Photograph | clconvert | OpenCV bilinear | OpenCV edge-aware |")
    print("|---|---|---|---|")
    gains = []
    for name in PHOTOGRAPHS:
        photo = getattr(data, name)()
        photo = photo[: len(photo) // 2 * 2, : photo.shape[1] // 4 * 4]
        mosaic = _mosaic(photo)
        frame = Frame("bggr", (photo.shape[1], len(photo)), given=mosaic.tobytes())
        output = time_pipeline("clconvert", [frame], "video/x-raw,format=RGB").output
        assert output is not None
        ours, bilinear, edge_aware = (
            _decibels(photo, restored)
            for restored in (
                output.reshape(photo.shape),
                cv2.cvtColor(mosaic, cv2.COLOR_BayerRG2RGB),
                cv2.cvtColor(mosaic, cv2.COLOR_BayerRG2RGB_EA),
            )
        )
        gains.append(ours - bilinear)
        print(
            f"| {name} | {ours:.1f} dB ({ours - bilinear:+.1f}) | {bilinear:.1f} dB "
            f"| {edge_aware:.1f} dB |"
        )
    mean = sum(gains) / len(gains)
    print(f"\nThe mean gain over bilinear is {mean:.1f} dB.\n")
    return (mean < LEAST_DEMOSAIC_GAIN) + _report_agreement(cv2, data.astronaut())
