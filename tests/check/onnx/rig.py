# SPDX-License-Identifier: LGPL-2.1-or-later
"""Builds small models, and runs clonnx on arrays."""

import os
import sys
import tempfile
import unittest
import warnings
from dataclasses import dataclass, field
from pathlib import Path


def skip(reason):
    print(f"SKIP: {reason}")
    sys.exit(77)


try:
    import gi
    import numpy as np
    import onnx  # noqa: F401 (the tests take it from here)
    from onnx import helper, numpy_helper

    gi.require_version("Gst", "1.0")
    from gi.repository import GLib, Gst
except (ImportError, ValueError) as missing:
    skip(missing)

IS_LONG = os.environ.get("GST_CL_TEST_LONG") == "1"
# Values of GST_CL_FORCE, as in the tests in C.
MODES = ["", "discrete,gpu-schedule", *(["portable"] if IS_LONG else [])]
ROOT = Path(__file__).resolve().parents[3]
TIMEOUT = 600 * Gst.SECOND

Gst.init([])
# Without gst-python, only GValueArray can show the lists of a message.
warnings.filterwarnings("ignore", ".*ValueArray", DeprecationWarning)
GLib.log_set_always_fatal(GLib.LogLevelFlags.LEVEL_CRITICAL)


def set_mode(mode):
    os.environ["GST_CL_FORCE"] = mode


class Model:
    """A graph under construction. An operator is a method that takes names or
    arrays, and attributes, and returns the name of its output."""

    def __init__(self, shape, dtype="float32", opset=13):
        self.opset, self.nodes, self.constants = opset, [], []
        element = numpy_helper.from_array(np.zeros(1, dtype)).data_type
        self.inputs = [helper.make_tensor_value_info("x", element, shape)]

    def name(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype("float32") if array.dtype == float else array
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def __getattr__(self, operator):
        def add(*inputs, out=None, **attributes):
            out = out or f"v{len(self.nodes)}"
            names = [self.name(value) for value in inputs]
            self.nodes.append(helper.make_node(operator, names, [out], **attributes))
            return out

        return add

    def proto(self, *outputs, **metadata):
        ends = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "g", self.inputs, ends, self.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        model = helper.make_model(graph, opset_imports=opsets)
        helper.set_model_props(model, metadata)
        return model


class Refusal(Exception):
    """The element's error."""


@dataclass
class Outcome:
    caps: object = None  # the output's structure
    frames: list = field(default_factory=list)  # the bytes of each memory of each
    results: list = field(default_factory=list)  # those of each message, as dicts
    warnings: list = field(default_factory=list)

    def tensors(self, frame=0):
        types = self.caps.get_string("types").split(",")
        sizes = self.caps.get_string("dimensions").split(",")
        return [
            np.frombuffer(data, dtype).reshape([int(n) for n in size.split(":")][::-1])
            for data, dtype, size in zip(self.frames[frame], types, sizes, strict=True)
        ]


def read_array(structure, name):
    values = structure.get_array(name)[1]
    return [values.get_nth(i) for i in range(values.n_values)]


def read_results(message):
    # The items point into the array, which must outlive them.
    items = message.get_array("results")[1]
    results = []
    for item in map(items.get_nth, range(items.n_values)):
        names = map(item.nth_field_name, range(item.n_fields()))
        results.append(
            {
                name: (read_array if name == "landmarks" else Gst.Structure.get_value)(
                    item, name
                )
                for name in names
            }
        )
    return results


def read_memory(memory):
    is_mapped, mapping = memory.map(Gst.MapFlags.READ)
    assert is_mapped
    data = bytes(mapping.data)
    memory.unmap(mapping)
    return data


def play(description, frames, on_buffer=None):
    """Sends (caps, array) pairs through a part of a pipeline."""
    pipeline = Gst.parse_launch(
        f"appsrc name=source format=time ! {description} ! "
        "appsink name=sink sync=false async=false emit-signals=true"
    )
    source, bus, outcome = pipeline.get_by_name("source"), pipeline.get_bus(), Outcome()

    def take(sink):
        sample = sink.emit("pull-sample")
        caps, buffer = sample.get_caps(), sample.get_buffer()
        outcome.caps = caps.get_structure(0).copy()
        memories = map(buffer.peek_memory, range(buffer.n_memory()))
        outcome.frames.append([read_memory(memory) for memory in memories])
        if on_buffer:
            on_buffer(buffer)
        return Gst.FlowReturn.OK

    pipeline.get_by_name("sink").connect("new-sample", take)
    try:
        if pipeline.set_state(Gst.State.PLAYING) != Gst.StateChangeReturn.FAILURE:
            for caps, array in frames:
                source.props.caps = Gst.Caps.from_string(f"{caps},framerate=25/1")
                source.emit("push-buffer", Gst.Buffer.new_wrapped(array.tobytes()))
            source.emit("end-of-stream")
        while (message := bus.timed_pop(TIMEOUT)).type != Gst.MessageType.EOS:
            if message.type == Gst.MessageType.ERROR:
                raise Refusal(message.parse_error()[0].message)
            if message.type == Gst.MessageType.WARNING:
                outcome.warnings.append(message.parse_warning()[0].message)
            elif message.has_name("onnx"):
                outcome.results.append(read_results(message.get_structure()))
    finally:
        pipeline.set_state(Gst.State.NULL)
    return outcome


def tensor(array):
    sizes = [*array.shape[::-1], 1, 1, 1, 1]
    dimensions = ":".join(map(str, [*sizes[:3], np.prod(sizes[3:])]))
    dtype = "uint8" if array.dtype == bool else array.dtype
    fields = f"format=static,num_tensors=1,types={dtype}"
    return f"other/tensors,{fields},dimensions=(string){dimensions}", array


def video(pixels, name="RGB"):
    """Takes [height, width] or [height, width, components], and pads the rows."""
    height, width = pixels.shape[:2]
    rows = np.ascontiguousarray(pixels).reshape(height, -1).view("uint8")
    rows = np.pad(rows, [(0, 0), (0, -rows.shape[1] % 4)])
    return f"video/x-raw,format={name},width={width},height={height}", rows


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.random = np.random.default_rng(1)
        set_mode("")

    def floats(self, *shape):
        return self.random.uniform(-1, 1, shape).astype("float32")

    def save(self, model, name="model.onnx"):
        path = self.folder / name
        path.unlink(missing_ok=True)
        path.write_bytes(
            model if isinstance(model, bytes) else model.SerializeToString()
        )
        return path

    def infer(self, model, array):
        element = f"clonnx model={self.save(model)} decoder=none"
        return play(element, [tensor(array)]).tensors()

    def assert_close(self, actual, expected, tolerance=1e-4):
        """The tolerance is relative to the largest value."""
        expected = np.asarray(expected)
        self.assertEqual(np.squeeze(actual).shape, expected.squeeze().shape)
        error = np.abs(np.reshape(actual, expected.shape) - expected).max()
        self.assertLessEqual(error, tolerance * max(np.abs(expected).max(), 1e-3))

    def assert_refused(self, words, description, frames=()):
        """The error must have each of the words, which | separates."""
        with self.assertRaises(Refusal) as caught:
            play(description, frames)
        for word in words.split("|"):
            self.assertIn(word, str(caught.exception))
