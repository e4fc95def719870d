# SPDX-License-Identifier: LGPL-2.1-or-later
"""A network's layers as bench-tidl-layers reports them, with real weights."""

from enum import IntEnum
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
UNIT_Q = 256


class Activation(IntEnum):
    NONE = 0
    RELU = 1


class Pooling(IntEnum):
    NONE = 0
    MAX = 1


class Tensor:
    def __init__(self, fields: list[int]) -> None:
        self.name = f"t{fields[0]}"
        self.shape = self.channels, self.height, self.width = fields[1:]
        self.size = prod(self.shape)


class Layer:
    """Pairs are height, then width. It knows only the activation and the pooling
    that the benchmark's networks have."""

    def __init__(self, index: int, fields: dict[str, Any], folder: Path) -> None:
        self.index = index
        self.type: str = fields["type"]
        self.kernel: str = fields["kernel"]
        self.seconds: float = fields["microseconds"] / 1e6
        self.inputs = [Tensor(tensor) for tensor in fields["inputs"]]
        self.outputs = [Tensor(tensor) for tensor in fields["outputs"]]
        self.window: list[int] = fields["window"]
        self.stride: list[int] = fields["stride"]
        self.dilation: list[int] = fields["dilation"]
        self.pad: list[int] = fields["pad"]
        self.groups: int = fields["groups"]
        self.relu = Activation(fields["activation"]) == Activation.RELU
        self.pools = (
            self.type != "global-average" and Pooling(fields["pooling"]) == Pooling.MAX
        )

        def read(kind: str, q: int) -> Floats:
            path = folder / f"{kind}{index}"
            if not path.exists():
                return np.zeros(0, np.float32)
            return np.asarray(np.fromfile(path, np.int32) * (UNIT_Q / q), np.float32)

        self.weights = read("weights", fields["weight_q"])
        self.biases = read("biases", fields["bias_q"])

    def filters(self) -> Floats:
        """For a deconvolution, this order is right only if it is depthwise."""
        return self.weights.reshape(self.biases.size, -1, *self.window)

    def uses_of_a_weight(self) -> int:
        if self.type == "inner-product":
            return 1
        plane = self.inputs[0] if self.type == "deconvolution" else self.outputs[0]
        return plane.height * plane.width * (4 if self.pools else 1)

    def bytes_moved(self) -> int:
        """Each value and each weight that is not zero, once."""
        tensors = sum(tensor.size for tensor in self.inputs + self.outputs)
        return tensors + int(np.count_nonzero(self.weights))


def peer_layers(layers: list[Layer]) -> tuple[list[Layer], list[Tensor]]:
    """What the peers run, and its outputs. They are spared argmax, and all that
    follows a detector's convolutions."""
    spared = {"input", "output", "argmax", "reshape", "concat", "detection"}
    kept = [layer for layer in layers if layer.type not in spared]
    read = {tensor.name for layer in kept for tensor in layer.inputs}
    return kept, [k.outputs[0] for k in kept if k.outputs[0].name not in read]
