# SPDX-License-Identifier: LGPL-2.1-or-later
"""NVIDIA's NPP as a peer, called through ctypes on resident frames."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import byref, c_int, c_size_t, c_uint, c_void_p
from functools import cache
from typing import Any

import numpy as np
from frames import Array, Frame
from peers import GPU_FRAMES, Peer
from timing import Result, Unavailable, time_calls

BORDER_REPLICATE = 2
COPY_ANY_WAY = 4
SUFFIXES = {"uint8": "8u", "uint16": "16u", "float32": "32f"}
# The numbers of cudaDeviceAttr for the fields of a stream context, in order.
ATTRIBUTES = (16, 39, 1, 8, 75, 76)


class Pair(ctypes.Structure):
    _fields_ = (("x", c_int), ("y", c_int))


class Rectangle(ctypes.Structure):
    _fields_ = (("corner", Pair), ("size", Pair))


class StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("multiprocessors", c_int),
        ("threads_per_multiprocessor", c_int),
        ("threads_per_block", c_int),
        ("shared_memory", c_size_t),
        ("major", c_int),
        ("minor", c_int),
        ("stream_flags", c_uint),
        ("reserved", c_int),
    )


@cache
def _library(name: str) -> ctypes.CDLL:
    for folder in ("", "/usr/local/cuda/lib64/"):
        try:
            return ctypes.CDLL(f"{folder}lib{name}.so")
        except OSError:
            continue
    raise Unavailable("not installed")


def _call(library: str, function: str, *args: object) -> None:
    status = getattr(_library(library), function)(*args)
    if status != 0:
        raise Unavailable(f"{function} returned {status}")


@cache
def _context() -> StreamContext:
    _library("nppc")
    values = [c_int() for _ in ATTRIBUTES]
    for value, attribute in zip(values, ATTRIBUTES, strict=True):
        _call("cudart", "cudaDeviceGetAttribute", byref(value), attribute, 0)
    return StreamContext(None, 0, *(value.value for value in values))


def _copy(target: object, source: object, size: int) -> None:
    _call("cudart", "cudaMemcpy", target, source, c_size_t(size), COPY_ANY_WAY)


def _upload(array: Array) -> c_void_p:
    pointer = c_void_p()
    _call("cudart", "cudaMalloc", byref(pointer), c_size_t(array.nbytes))
    _copy(pointer, c_void_p(array.ctypes.data), array.nbytes)
    return pointer


def _time(arrays: Sequence[Array], launch: Callable[..., None]) -> Result:
    """`launch` takes a pointer to a copy of each array; the last is the output."""
    sets = [[_upload(array) for array in arrays] for _ in range(GPU_FRAMES)]

    def once() -> None:
        sets.append(sets.pop(0))
        launch(*sets[0])

    seconds = time_calls(once, lambda: _call("cudart", "cudaDeviceSynchronize"))
    output = np.empty_like(arrays[-1])
    _copy(c_void_p(output.ctypes.data), sets[0][-1], output.nbytes)
    for pointers in sets:
        for pointer in pointers:
            _call("cudart", "cudaFree", pointer)
    return Result(seconds, output)


def _layout(frame: Frame) -> tuple[str, int, Pair]:
    pixels = frame.pixels
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    name = f"{SUFFIXES[pixels.dtype.name]}_C{channels}R"
    return name, pixels.strides[0], Pair(*frame.size)


def median(radius: int) -> Peer:
    """NPP's function with borders is the quicker one only for small windows. The
    other gets a frame that was padded beforehand."""
    window, anchor = Pair(2 * radius + 1, 2 * radius + 1), Pair(radius, radius)
    padded = radius > 2
    stem = "nppiFilterMedian" if padded else "nppiFilterMedianBorder"

    def run(inputs: Sequence[Frame]) -> Result:
        name, stride, size = _layout(inputs[0])
        pixels = inputs[0].pixels
        source = np.pad(pixels, radius, "edge") if padded else pixels
        end = (_context(),) if padded else (BORDER_REPLICATE, _context())
        needed = c_uint()
        function = f"{stem}GetBufferSize_{name}_Ctx"
        _call("nppif", function, size, window, byref(needed), *end)
        scratch = _upload(np.zeros(needed.value + 1, np.uint8))

        def launch(start: Any, target: Any) -> None:
            corner = c_void_p(start.value + radius * sum(source.strides))
            read = (
                (corner, source.strides[0])
                if padded
                else (start, stride, size, Pair(0, 0))
            )
            rest = (target, stride, size, window, anchor, scratch, *end)
            _call("nppif", f"{stem}_{name}_Ctx", *read, *rest)

        try:
            return _time([source, pixels], launch)
        finally:
            _call("cudart", "cudaFree", scratch)

    return Peer("NPP", run)


def xor(scalars: Sequence[int]) -> Peer:
    def run(inputs: Sequence[Frame]) -> Result:
        name, stride, size = _layout(inputs[0])
        values = (ctypes.c_ubyte * len(scalars))(*scalars)

        def launch(source: Any, target: Any) -> None:
            planes = (source, stride, values, target, stride, size)
            _call("nppial", f"nppiXorC_{name}_Ctx", *planes, _context())

        return _time([frame.pixels for frame in (*inputs, inputs[0])], launch)

    return Peer("NPP", run)


def subtract() -> Peer:
    """NPP subtracts alpha too, so its result is not compared."""

    def run(inputs: Sequence[Frame]) -> Result:
        name, stride, size = _layout(inputs[0])

        def launch(first: Any, second: Any, target: Any) -> None:
            planes = (second, stride, first, stride, target, stride, size)
            _call("nppial", f"nppiSub_{name}Sfs_Ctx", *planes, 0, _context())

        return _time([frame.pixels for frame in (*inputs, inputs[0])], launch)

    return Peer("NPP", run, None)


def _bordered(stem: str, weights: Array | None, *args: Any) -> Peer:
    """A filter that replicates the border. In `args`, None stands for `weights`.
    NPP truncates or flips where we do not, so its result is not compared."""

    def run(inputs: Sequence[Frame]) -> Result:
        name, stride, size = _layout(inputs[0])
        is_float = name.startswith("32f")
        function = f"{stem.removesuffix('32f') if is_float else stem}_{name}_Ctx"
        table = _upload(np.zeros(1) if weights is None else weights)
        own = [table if arg is None else arg for arg in args]

        def launch(source: Any, target: Any) -> None:
            planes = (source, stride, size, Pair(0, 0), target, stride, size)
            _call("nppif", function, *planes, *own, BORDER_REPLICATE, _context())

        try:
            return _time([inputs[0].pixels] * 2, launch)
        finally:
            _call("cudart", "cudaFree", table)

    return Peer("NPP", run, None)


def gaussian(radius: int) -> Peer:
    distances = np.arange(-radius, radius + 1) / (0.3 * (radius - 1) + 0.8)
    weights = np.exp(-(distances**2) / 2).astype(np.float32)
    stem = "nppiFilterGaussAdvancedBorder"
    return _bordered(stem, weights / weights.sum(), weights.size, None)


def box(radius: int) -> Peer:
    window = Pair(2 * radius + 1, 2 * radius + 1)
    return _bordered("nppiFilterBoxBorder", None, window, Pair(radius, radius))


def bilateral(radius: int, sigma_color: float, sigma: float) -> Peer:
    squares = (ctypes.c_float(sigma_color**2), ctypes.c_float(sigma**2))
    return _bordered("nppiFilterBilateralGaussBorder", None, radius, 1, *squares)


def matrix(weights: Array) -> Peer:
    rows, columns = weights.shape
    size, centre = Pair(columns, rows), Pair(columns // 2, rows // 2)
    return _bordered("nppiFilterBorder32f", weights, None, size, centre)


def remap(make_maps: Callable[[], tuple[Array, Array]]) -> Peer:
    """NPP leaves pixels from outside the frame alone, so it is not compared."""
    linear = 2

    def run(inputs: Sequence[Frame]) -> Result:
        name, stride, size = _layout(inputs[0])
        whole = Rectangle(Pair(0, 0), size)
        maps = [_upload(table) for table in make_maps()]
        tables = (maps[0], 4 * size.x, maps[1], 4 * size.x)

        def launch(source: Any, target: Any) -> None:
            planes = (source, size, stride, whole, *tables, target, stride, size)
            _call("nppig", f"nppiRemap_{name}_Ctx", *planes, linear, _context())

        try:
            return _time([inputs[0].pixels] * 2, launch)
        finally:
            for table in maps:
                _call("cudart", "cudaFree", table)

    return Peer("NPP", run, None)
