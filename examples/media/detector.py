# SPDX-License-Identifier: LGPL-2.1-or-later
"""The arguments of an example that runs an ONNX model, and their element."""

import argparse
from collections.abc import Callable
from contextlib import suppress

from .command import number
from .system import quote

# These options are the properties of clonnx that have the same names.
PROPERTIES = {
    "threshold": "the least score, from 0 to 1",
    "decoder": "what the outputs mean, if that is ambiguous: yolo, yolox, yunet, "
    "boxes-scores, classification, segmentation or picture",
    "mean": "subtracted from the samples; one number, or three",
    "deviation": "divides the samples after that",
    "channel-order": "rgb or bgr",
    "interval": "look only at every n-th frame",
    "batch-size": "the most waiting frames that run together",
}


def score(text: str) -> float:
    """An argument's type."""
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f'"{text}" is not a number from 0 to 1')


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="an .onnx file")
    parser.add_argument("--labels", help="a file with a class's name on each line")
    parser.add_argument("--json", default="-", help="a file for the lines of JSON")
    # GLib would only warn of a number that is out of range, and keep the default.
    types: dict[str, Callable[[str], float | str]] = {
        "threshold": score,
        "interval": number(1, 2**31),
        "batch-size": number(0, 256),
    }
    for name, meaning in PROPERTIES.items():
        kind = types.get(name, str)
        parser.add_argument(f"--{name}", dest=name, type=kind, help=meaning)


def describe(args: argparse.Namespace, file: Callable[[str], str]) -> str:
    """The function gives a property's value for a file, as Job.file does."""
    words = ["clonnx", f"model={file(args.model)}"]
    if args.labels:
        words.append(f"labels={file(args.labels)}")
    for name in PROPERTIES:
        if (value := getattr(args, name)) is not None:
            words.append(f"{name}={quote(str(value))}")
    return " ".join(words)
