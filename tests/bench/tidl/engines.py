# SPDX-License-Identifier: LGPL-2.1-or-later
"""The peers: general inference engines, on the same layers in floating point.
Each yields one or more ways to run a frame, and the fastest counts. Their input
is a ready tensor, and on a GPU their output stays there."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from network import Floats, Layer, Tensor, peer_layers

THREADS = 2
ONNX_OPSET = 11
ONNX_IR_VERSION = 7

Call = Callable[[], object]
Engine = Callable[[list[Layer]], Iterator[tuple[str, Call]]]


def make_input(layers: list[Layer]) -> Floats:
    shape = (1, *layers[0].outputs[0].shape)
    return np.random.default_rng(0).uniform(0, 255, shape).astype(np.float32)


def onnx_operations(layer: Layer) -> Iterator[tuple[str, list[Floats], dict[str, Any]]]:
    """A chain of operators, each with its constants and attributes."""
    window = {
        "kernel_shape": layer.window,
        "strides": layer.stride,
        "pads": layer.pad * 2,
    }
    if layer.type in ("convolution", "deconvolution"):
        yield (
            "Conv" if layer.type == "convolution" else "ConvTranspose",
            [layer.filters(), layer.biases],
            {**window, "dilations": layer.dilation, "group": layer.groups},
        )
        if layer.relu:
            yield "Relu", [], {}
        if layer.pools:
            yield "MaxPool", [], {"kernel_shape": [2, 2], "strides": [2, 2]}
        return

    if layer.type == "batch-norm":
        unit = [np.zeros_like(layer.biases), np.ones_like(layer.biases)]
        yield "BatchNormalization", [layer.weights, layer.biases, *unit], {}
    elif layer.type == "inner-product":
        matrix = layer.weights.reshape(layer.biases.size, -1)
        yield "Flatten", [], {}
        yield "Gemm", [matrix, layer.biases], {"transB": 1}
    elif layer.type == "pooling":
        yield "MaxPool", [], {**window, "ceil_mode": 1}
    else:
        plain = {"global-average": "GlobalAveragePool", "sum": "Add"}
        yield {**plain, "softmax": "Softmax"}[layer.type], [], {}
    if layer.relu:
        yield "Relu", [], {}


def write_onnx(layers: list[Layer]) -> bytes:
    onnx = import_module("onnx")
    from_array = import_module("onnx.numpy_helper").from_array
    kept, outputs = peer_layers(layers)
    nodes, constants = [], []

    for layer in kept:
        sources = [tensor.name for tensor in layer.inputs]
        for i, (operator, arrays, attributes) in enumerate(onnx_operations(layer)):
            result = f"layer{layer.index}_{i}"
            names = [f"{result}_{j}" for j in range(len(arrays))]
            constants += list(map(from_array, arrays, names))
            nodes.append(
                onnx.helper.make_node(operator, sources + names, [result], **attributes)
            )
            sources = [result]
        nodes[-1].output[0] = layer.outputs[0].name

    def describe(tensor: Tensor) -> Any:
        shape = [tensor.width] if tensor.size == tensor.width else tensor.shape
        return onnx.helper.make_tensor_value_info(
            tensor.name, onnx.TensorProto.FLOAT, [1, *shape]
        )

    graph = onnx.helper.make_graph(
        nodes,
        "network",
        [describe(layers[0].outputs[0])],
        [describe(tensor) for tensor in outputs],
        constants,
    )
    model = onnx.helper.make_model(
        graph,
        opset_imports=[onnx.helper.make_opsetid("", ONNX_OPSET)],
        ir_version=ONNX_IR_VERSION,
    )
    return bytes(model.SerializeToString())


def opencv(layers: list[Layer]) -> Iterator[tuple[str, Call]]:
    cv2 = import_module("cv2")
    cv2.setNumThreads(THREADS)
    net = cv2.dnn.readNetFromONNX(np.frombuffer(write_onnx(layers), np.uint8))
    names = net.getUnconnectedOutLayersNames()
    frame = make_input(layers)

    def run() -> None:
        net.setInput(frame)
        net.forward(names)

    yield f"OpenCV {cv2.__version__} DNN, {THREADS} threads", run


def onnx_runtime(layers: list[Layer]) -> Iterator[tuple[str, Call]]:
    runtime = import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = runtime.InferenceSession(
        write_onnx(layers), options, providers=["CPUExecutionProvider"]
    )
    feed = {layers[0].outputs[0].name: make_input(layers)}
    name = f"ONNX Runtime {runtime.__version__}, {THREADS} threads"
    yield name, partial(session.run, None, feed)


def torch_operation(layer: Layer, place: Callable[[Floats], Any]) -> Callable[..., Any]:
    """The layer, without its activation and fused pooling."""
    torch = import_module("torch")
    functional = torch.nn.functional
    window = {"stride": layer.stride, "padding": layer.pad}

    if layer.type in ("convolution", "deconvolution"):
        forward = layer.type == "convolution"
        return partial(
            functional.conv2d if forward else functional.conv_transpose2d,
            weight=place(layer.filters()),
            bias=place(layer.biases) if layer.biases.any() else None,
            dilation=layer.dilation,
            groups=layer.groups,
            **window,
        )
    if layer.type == "batch-norm":
        scale, shift = (
            place(a.reshape(-1, 1, 1)) for a in (layer.weights, layer.biases)
        )
        return lambda x: torch.addcmul(shift, x, scale)
    if layer.type == "inner-product":
        matrix = place(layer.weights.reshape(layer.biases.size, -1))
        bias = place(layer.biases)
        return lambda x: functional.linear(x.flatten(1), matrix, bias)
    others: dict[str, Callable[..., Any]] = {
        "pooling": partial(
            functional.max_pool2d, kernel_size=layer.window, ceil_mode=True, **window
        ),
        "global-average": partial(torch.mean, dim=(2, 3)),
        "sum": torch.add,
        "softmax": partial(torch.softmax, dim=1),
    }
    return others[layer.type]


def capture_graph(layers: list[Layer], layout: Any) -> Call:
    torch = import_module("torch")

    def place(array: Floats) -> Any:
        tensor = torch.from_numpy(array).to("cuda", torch.float16)
        return tensor.contiguous(memory_format=layout) if array.ndim == 4 else tensor

    steps = [(layer, torch_operation(layer, place)) for layer in peer_layers(layers)[0]]
    frame = place(make_input(layers))

    def forward() -> None:
        values = {layers[0].outputs[0].name: frame}
        for layer, operation in steps:
            value = operation(*(values[tensor.name] for tensor in layer.inputs))
            if layer.pools and layer.type == "convolution":
                value = torch.nn.functional.max_pool2d(value, 2)
            values[layer.outputs[0].name] = value.relu_() if layer.relu else value

    # cuDNN must have chosen its kernels before the capture.
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        for _ in range(3):
            forward()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        forward()

    # The default argument keeps alive the tensors that the graph reads.
    def run(_captured: Call = forward) -> None:
        graph.replay()
        torch.cuda.synchronize()

    return run


def pytorch(layers: list[Layer]) -> Iterator[tuple[str, Call]]:
    torch = import_module("torch")
    torch.backends.cudnn.benchmark = True
    name = f"PyTorch {torch.__version__} float16, CUDA graph"
    for layout in (torch.contiguous_format, torch.channels_last):
        yield name, capture_graph(layers, layout)


CPU_ENGINES: list[Engine] = [opencv, onnx_runtime]
GPU_ENGINES: list[Engine] = [pytorch]
