# SPDX-License-Identifier: LGPL-2.1-or-later
"""clonnx on each model in the folder GST_CL_TEST_ONNX_DATA, from tensor to tensors,
beside the runtimes that Python can import. They get as many threads as there are
cores, and the one picture, already scaled."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from cases import Case
from frames import Array, Frame, tensor
from peers import Peer
from timing import Result, Unavailable, time_calls

DEFAULT_DATA = Path(__file__).resolve().parents[3] / "shared" / "onnx"
FREE_SIDE = 320
# This is absolute. The tests use it relative to each output, which is looser.
TOLERANCE = 1e-3

# Takes a runtime's module, a model and its input, and returns one inference.
Starter = Callable[[Any, str, Array], Callable[[], Sequence[Array]]]


@dataclass(frozen=True)
class Input(Frame):
    """A tensor of any four axes. Its size is that of the two innermost."""

    shape: tuple[int, ...] = ()

    @property
    def caps(self) -> str:
        sizes = ":".join(map(str, reversed(self.shape)))
        return f"{tensor('float32')},dimensions=(string){sizes},framerate=30/1"

    @property
    def pixels(self) -> Array:
        return np.random.default_rng(0).random(self.shape, np.float32)


def _cores() -> int:
    return len(os.sched_getaffinity(0))


def _onnx_runtime(module: Any, path: str, x: Array) -> Callable[[], Sequence[Array]]:
    options = module.SessionOptions()
    options.intra_op_num_threads = _cores()
    options.log_severity_level = 3
    session = module.InferenceSession(path, options, ["CPUExecutionProvider"])
    inputs = {session.get_inputs()[0].name: x}
    return lambda: session.run(None, inputs)


def _openvino(module: Any, path: str, x: Array) -> Callable[[], Sequence[Array]]:
    core = module.Core()
    model = core.read_model(path)
    model.reshape(x.shape)
    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32"}
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    return lambda: request.infer([x], share_inputs=True, share_outputs=True).to_tuple()


def _opencv(module: Any, path: str, x: Array) -> Callable[[], Sequence[Array]]:
    network = module.dnn.readNetFromONNX(path)
    names = network.getUnconnectedOutLayersNames()

    def infer() -> Sequence[Array]:
        network.setInput(x)
        outputs: Sequence[Array] = network.forward(names)
        return outputs

    return infer


def _peer(name: str, module: str, start: Starter, path: Path, exact: bool) -> Peer:
    def run(inputs: Sequence[Frame]) -> Result:
        try:
            infer = start(import_module(module), str(path), inputs[0].pixels)
            output = np.concatenate([array.ravel() for array in infer()])
        except ImportError as error:
            raise Unavailable("not installed") from error
        except Exception as error:
            raise Unavailable("cannot run it") from error
        return Result(time_calls(infer), output)

    return Peer(name, run, TOLERANCE if exact else None)


def cases(gpu: bool) -> Iterator[Case]:
    folder = Path(os.environ.get("GST_CL_TEST_ONNX_DATA", DEFAULT_DATA))
    for path in sorted(folder.glob("*.onnx")):
        graph = import_module("onnx").load(str(path), load_external_data=False).graph
        dims = enumerate(graph.input[0].type.tensor_type.shape.dim)
        shape = tuple(dim.dim_value or (FREE_SIDE if i else 1) for i, dim in dims)
        # A runtime may compute a quantized model in integers, and round otherwise.
        exact = all(node.op_type != "QuantizeLinear" for node in graph.node)
        peers = [
            _peer("ONNX Runtime on the CPU", "onnxruntime", _onnx_runtime, path, exact),
            _peer("OpenVINO on the CPU", "openvino", _openvino, path, False),
            _peer("OpenCV DNN on the CPU", "cv2", _opencv, path, False),
        ]
        yield Case(
            f'clonnx decoder=none model="{path}"',
            [Input("float32", (shape[-1], shape[-2]), shape=shape)],
            peers[:1] if gpu else peers,
            output="other/tensors,format=static",
            starts=path.stem == "yolox_nano",
        )
