# SPDX-License-Identifier: LGPL-2.1-or-later
"""clonnx from tensor to tensors, on each model in the folder GST_CL_TEST_ONNX_DATA
and on those of zoo.py, beside the runtimes that Python can import. They get as many
threads as there are cores, and their pictures already scaled."""

import json
import math
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import zoo
from cases import Case
from frames import Array, Frame, tensor
from peers import Peer
from timing import Result, Unavailable, time_calls

HERE = Path(__file__).resolve().parent
DATA = Path(os.environ.get("GST_CL_TEST_ONNX_DATA", HERE / "../../../shared/onnx"))
FREE_SIDE = 320
# This is absolute. The tests use it relative to each output, which is looser.
TOLERANCE = 1e-3
# Both sides round in every layer, and PyTorch rounds between a layer's steps too.
HALF_TOLERANCE = 3e-2
CPU_ZOO = ("resnet18", "mobilenet_v3_small")
GPU_RUNS = ((1, "float16"), (1, "float32"), (32, "float16"))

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


def onnx_runtime(module: Any, path: str, x: Array) -> Callable[[], Sequence[Array]]:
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


def _replay(torch: Any, model: Any, x: Any) -> Result:
    graph = torch.cuda.CUDAGraph()
    # cuDNN tries its algorithms in the first calls, which a graph cannot hold.
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            model(x)
    torch.cuda.synchronize()
    with torch.cuda.graph(graph):
        output = model(x)
    seconds = time_calls(graph.replay, torch.cuda.synchronize)
    return Result(seconds, output.float().cpu().numpy())


def _pytorch(path: Path, precision: str) -> Peer:
    def run(inputs: Sequence[Frame]) -> Result:
        try:
            torch = import_module("torch")
        except ImportError as error:
            raise Unavailable("not installed") from error
        if not torch.cuda.is_available():
            raise Unavailable("no CUDA device")
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        results = []
        # In float32, either layout may be the faster one.
        layouts = [torch.channels_last, torch.contiguous_format]
        for layout in layouts if precision == "float32" else layouts[:1]:
            model, x = (
                part.to("cuda", getattr(torch, precision), memory_format=layout)
                for part in (zoo.load(path), torch.from_numpy(inputs[0].pixels))
            )
            with torch.no_grad():
                results.append(_replay(torch, model, x))
        return min(results, key=lambda result: result.seconds)

    tolerance = TOLERANCE if precision == "float32" else HALF_TOLERANCE
    return Peer("PyTorch in a CUDA graph", run, tolerance)


@cache
def _peaks() -> Any:
    return json.loads(subprocess.check_output(["bench-peak", HERE / "peak.cl"]))


def _count_multiplications(path: Path, shape: Sequence[int]) -> int:
    """Counts those with weights, as a direct convolution needs them."""
    onnx = import_module("onnx")
    model = onnx.load(str(path), load_external_data=False)
    dims = model.graph.input[0].type.tensor_type.shape.dim
    for dim, size in zip(dims, shape, strict=True):
        dim.dim_value = size
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    shapes = {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    for value in [*graph.input, *graph.value_info, *graph.output]:
        shapes[value.name] = [d.dim_value for d in value.type.tensor_type.shape.dim]
    count = 0
    for node in graph.node:
        if node.op_type in ("Conv", "ConvTranspose", "Gemm"):
            name = (node.input if node.op_type == "ConvTranspose" else node.output)[0]
            pixels, weights = shapes.get(name), shapes.get(node.input[1])
            if not (pixels and weights and all(pixels)):
                raise Unavailable("the model's shapes are unknown")
            count += math.prod(pixels) // pixels[1] * math.prod(weights)
    return count


def _peak(path: Path, shape: Sequence[int], precision: str) -> Peer:
    """Its ratio to our time is our share of the device's measured peak."""

    def run(inputs: Sequence[Frame]) -> Result:
        return Result(_count_multiplications(path, shape) / _peaks()[precision])

    return Peer("At the device's peak", run, None, is_yardstick=True)


def _case(
    path: Path,
    shape: tuple[int, ...],
    peers: Sequence[Peer],
    precision: str = "float32",
    starts: bool = False,
) -> Case:
    batch = f"in batches of {shape[0]}" if shape[0] > 1 else "noise"
    return Case(
        f'clonnx decoder=none precision={precision} model="{path}"',
        [Input("float32", (shape[-1], shape[-2]), batch, shape=shape)],
        [*peers, _peak(path, shape, precision)],
        output="other/tensors,format=static",
        starts=starts,
    )


def _beside_cpu_runtimes(path: Path, gpu: bool) -> Case:
    graph = import_module("onnx").load(str(path), load_external_data=False).graph
    dims = enumerate(graph.input[0].type.tensor_type.shape.dim)
    shape = tuple(dim.dim_value or (FREE_SIDE if i else 1) for i, dim in dims)
    # A runtime may compute a quantized model in integers, and round otherwise.
    exact = all(node.op_type != "QuantizeLinear" for node in graph.node)
    peers = [
        _peer("ONNX Runtime on the CPU", "onnxruntime", onnx_runtime, path, exact),
        _peer("OpenVINO on the CPU", "openvino", _openvino, path, False),
        _peer("OpenCV DNN on the CPU", "cv2", _opencv, path, False),
    ]
    starts = path.stem == "yolox_nano"
    return _case(path, shape, peers[:1] if gpu else peers, starts=starts)


def cases(gpu: bool) -> Iterator[Case]:
    for path in sorted(DATA.resolve().glob("*.onnx")):
        yield _beside_cpu_runtimes(path, gpu)
    for name in zoo.NAMES if gpu else CPU_ZOO:
        if not (exported := zoo.export(name)):
            print(f"Skipped {name}: there is no torchvision.", file=sys.stderr)
        elif not gpu:
            yield _beside_cpu_runtimes(exported, gpu)
        else:
            for batch, precision in GPU_RUNS:
                peers = [_pytorch(exported, precision)]
                starts = (name, batch, precision) == ("efficientnet_b0", *GPU_RUNS[0])
                yield _case(exported, (batch, *zoo.PICTURE), peers, precision, starts)
