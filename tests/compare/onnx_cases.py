# SPDX-License-Identifier: LGPL-2.1-or-later
"""ONNX's own test cases, for the operators that the elements have."""

import subprocess
import sys
import tempfile
from pathlib import Path

SKIP = 77
CASES = Path("/usr/share/libonnx-testdata/data/node")
TYPES = {f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)}
TYPES |= {"float16", "float32"}

try:
    import numpy as np
    import onnx
    import onnx.numpy_helper
except ImportError:
    print("SKIP: ONNX is not installed")
    sys.exit(SKIP)
if not CASES.is_dir():
    print(f"SKIP: there is no {CASES}")
    sys.exit(SKIP)

PLAIN = {
    "Abs": "clactivation function=abs",
    "Cast": "clconvert",
    "DequantizeLinear": "clconvert",
    "Floor": "clfloor",
    "Gelu": "clactivation function=gelu",
    "HardSwish": "clactivation function=hard-swish",
    "Identity": "clactivation function=identity",
    "QuantizeLinear": "clconvert",
    "Relu": "clactivation function=relu",
    "Sigmoid": "clactivation function=logistic",
    "Softplus": "clactivation function=soft-relu",
    "Sqrt": "clactivation function=sqrt",
    "Sub": "clsubtract mode=wrap",
    "Tanh": "clactivation function=tanh",
}
WITH_ALPHA = {
    "Elu": ("clactivation function=elu a={}", 1),
    "LeakyRelu": ("clactivation function=leaky-relu a={}", 0.01),
    "ThresholdedRelu": ("clthreshold mode=to-zero threshold={}", 1),
}
OPERATORS = {*PLAIN, *WITH_ALPHA, "Clip", "Concat"}


def caps(array, fields=""):
    sizes = ":".join(map(str, reversed(array.shape or (1,))))
    return (
        f"other/tensors,format=static,num_tensors=1,types={array.dtype},"
        f"dimensions=(string){sizes},layout=nchw,framerate=0/1{fields}"
    )


def element_for(node, inputs):
    """The launch line and the inputs that are streams; None if there is none."""
    values = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
    if node.op_type in WITH_ALPHA:
        line, default = WITH_ALPHA[node.op_type]
        return line.format(values.get("alpha", default)), inputs
    if node.op_type == "Concat":
        axis = ["width", "height", "depth", "batch"][~values["axis"] % inputs[0].ndim]
        return f"clconcat axis={axis}", inputs
    if node.op_type == "Clip":
        given = iter(inputs[1:])
        names = [*node.input[1:], "", ""]
        low = next(given) if names[0] else -3e38
        high = next(given) if names[1] else 3e38
        return f"clactivation function=lu-bounded-relu a={high} b={low}", inputs[:1]
    if "uantize" in node.op_type:
        return ("clconvert", inputs[:1]) if inputs[1].ndim == 0 else None
    return None if values.get("approximate") else (PLAIN[node.op_type], inputs)


def run(node, inputs, expected, folder):
    found = element_for(node, inputs)
    if not found:
        return None
    line, streams = found
    fields = {"in": "", "out": ""}
    if "uantize" in node.op_type:
        side = "out" if node.op_type == "QuantizeLinear" else "in"
        fields[side] = f",scale={float(inputs[1])},zero-point={int(inputs[2])}"

    words = [f"{line} name=e ! {caps(expected, fields['out'])} !"]
    words.append(f"filesink location={folder}/out")
    for i, array in enumerate(streams):
        array.tofile(f"{folder}/{i}")
        words.append(f"filesrc location={folder}/{i} blocksize={array.nbytes} !")
        words.append(f"{caps(array, fields['in'])} ! e.sink{f'_{i}' if i else ''}")
    subprocess.run(["gst-launch-1.0", "-q", *" ".join(words).split()], check=True)
    return np.fromfile(f"{folder}/out", expected.dtype).reshape(expected.shape)


def load(case, pattern):
    paths = sorted((case / "test_data_set_0").glob(pattern))
    return [onnx.numpy_helper.to_array(onnx.load_tensor(str(path))) for path in paths]


seen = []
for case in sorted(CASES.iterdir()):
    graph = onnx.load(str(case / "model.onnx")).graph
    if len(graph.node) != 1 or graph.node[0].op_type not in OPERATORS:
        continue
    if "BFLOAT" in case.name or not graph.input[0].type.HasField("tensor_type"):
        continue
    inputs, [expected] = load(case, "input_*"), load(case, "output_*")
    del inputs[len(graph.node[0].input) :]
    if {array.dtype.name for array in (*inputs, expected)} - TYPES:
        continue
    with tempfile.TemporaryDirectory() as folder:
        actual = run(graph.node[0], inputs, expected, folder)
    if actual is not None:
        np.testing.assert_allclose(actual, expected, 1e-6, 1e-6, err_msg=case.name)
        seen.append(graph.node[0].op_type)

# Gelu came with ONNX 1.15.
assert set(seen) | {"Gelu"} == OPERATORS, OPERATORS - set(seen)
print(f"{len(seen)} cases pass")
