# SPDX-License-Identifier: LGPL-2.1-or-later
"""Calls a pipeline like a function from a numpy array to a numpy array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bare import wrap_rows
from .results import Fields, read_message
from .system import Failure, GLib, Gst, GstVideo, start

Array = NDArray[Any]

# These arrays are video, by their type and channels. Any other is a tensor.
VIDEO = {
    ("uint8", 1): "GRAY8",
    ("uint16", 1): "GRAY16_LE",
    ("uint8", 3): "RGB",
    ("uint8", 4): "RGBA",
}
RATE = 30


class Filter:
    """Takes arrays of (height, width) or (height, width, channels), of any size.

    The elements must give one frame for each. Successive arrays are one stream, at 30
    frames a second.
    """

    def __init__(self, description: str) -> None:
        start()
        self.description = description
        self.start_stream()

    def start_stream(self) -> None:
        outputs = f"video/x-raw,format={{{','.join(VIDEO.values())}}};other/tensors"
        try:
            self.pipeline = Gst.parse_launch_full(
                f"appsrc name=arrays-in format=time ! {self.description} ! "
                f'appsink name=arrays-out sync=false caps="{outputs}"',
                None,
                Gst.ParseFlags.FATAL_ERRORS,
            )
        except GLib.Error as error:
            raise Failure(error.message) from None
        self.count = 0
        self.pipeline.set_state(Gst.State.PLAYING)

    def __enter__(self) -> "Filter":
        return self

    def __exit__(self, *exception: object) -> None:
        self.pipeline.set_state(Gst.State.NULL)

    def __call__(self, array: Array) -> tuple[Array, dict[str, list[Fields]]]:
        """Returns the output, and the results of each message by its name."""
        caps, buffer = to_frame(array)
        buffer.pts = self.count * Gst.SECOND // RATE
        self.count += 1
        source = self.pipeline.get_by_name("arrays-in")
        source.set_property("caps", Gst.Caps.from_string(f"{caps},framerate={RATE}/1"))
        source.emit("push-buffer", buffer)

        sink, bus = self.pipeline.get_by_name("arrays-out"), self.pipeline.get_bus()
        results: dict[str, list[Fields]] = {}
        sample, failure = None, ""
        while not sample and not failure:
            sample = sink.emit("try-pull-sample", Gst.SECOND // 10)
            for message in iter(bus.pop, None):
                fields = message.get_structure()
                if message.type == Gst.MessageType.ERROR:
                    failure = failure or message.parse_error()[0].message
                elif fields and fields.has_field("results"):
                    found = results.setdefault(fields.get_name(), [])
                    found += read_message(message)["results"]
        if failure:
            self.pipeline.set_state(Gst.State.NULL)
            self.start_stream()
            raise Failure(failure)
        return to_array(sample), results


def to_frame(array: Array) -> tuple[str, Gst.Buffer]:
    if array.ndim not in (2, 3) or not array.size:
        raise Failure(f"an array of the shape {array.shape} is no picture")
    if array.dtype == bool:
        array = array * np.uint8(255)
    data = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    height, width, channels = np.atleast_3d(array).shape
    if name := VIDEO.get((array.dtype.name, channels)):
        caps = f"video/x-raw,format={name},width={width},height={height}"
        return caps, wrap_rows(data, width, height, name)
    caps = (
        f"other/tensors,format=static,num_tensors=1,types={array.dtype.name},"
        f"dimensions=(string){channels}:{width}:{height}:1"
    )
    return caps, Gst.Buffer.new_wrapped(data)


def to_array(sample: Gst.Sample) -> Array:
    buffer, caps = sample.get_buffer(), sample.get_caps()
    fields = caps.get_structure(0)
    data = bytearray(buffer.extract_dup(0, buffer.get_size()))
    if fields.has_name("other/tensors"):
        shape = [int(size) for size in fields.get_string("dimensions").split(":")]
        array = np.frombuffer(data, fields.get_string("types")).reshape(shape[::-1])
        array = array[0] if len(shape) == 4 and shape[3] == 1 else array
    else:
        info = GstVideo.VideoInfo.new_from_caps(caps)
        name, channels = next(k for k, v in VIDEO.items() if v == info.finfo.name)
        size = np.dtype(name).itemsize
        layout = GstVideo.buffer_get_video_meta(buffer) or info
        array = np.ndarray(
            (info.height, info.width, channels),
            name,
            data,
            layout.offset[0],
            (layout.stride[0], channels * size, size),
        )
    return array[..., 0] if array.ndim == 3 and array.shape[2] == 1 else array
