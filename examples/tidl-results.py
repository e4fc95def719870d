#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs a TIDL model on a picture or a video, and prints a line of JSON a frame."""

import argparse
import json
import sys
from collections.abc import Iterator
from typing import Any

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GLib, Gst  # noqa: E402

Fields = dict[str, Any]


def read_results(message: Gst.Message) -> Fields:
    structure = message.get_structure()
    # A GstValueArray reaches Python only in this form, without gst-python.
    _, array = structure.get_array("results")
    results = [array.get_nth(i) for i in range(array.n_values)]
    return {
        "timestamp": structure.get_value("timestamp"),
        "results": [
            {
                name: result.get_value(name)
                for name in map(result.nth_field_name, range(result.n_fields()))
            }
            for result in results
        ],
    }


def play(pipeline: Gst.Pipeline) -> Iterator[Fields]:
    wanted = Gst.MessageType.ELEMENT | Gst.MessageType.EOS | Gst.MessageType.ERROR
    pipeline.set_state(Gst.State.PLAYING)
    try:
        while True:
            # The time limit lets Python see Ctrl-C.
            message = pipeline.get_bus().timed_pop_filtered(Gst.SECOND, wanted)
            if not message:
                continue
            if message.type == Gst.MessageType.EOS:
                return
            if message.type == Gst.MessageType.ERROR:
                raise message.parse_error()[0]
            if message.has_name("tidl"):
                yield read_results(message)
    finally:
        pipeline.set_state(Gst.State.NULL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", help="the model's configuration file")
    parser.add_argument("input", help="a picture or a video")
    parser.add_argument("--labels", help="a file with the names of the classes")
    parser.add_argument("--threshold", type=float, default=0, help="the least score")
    args = parser.parse_args()

    Gst.init([])
    try:
        pipeline = Gst.parse_launch(
            "filesrc name=file ! decodebin ! videoconvert ! cltidl name=model ! "
            "fakesink"
        )
        pipeline.get_by_name("file").set_property("location", args.input)
        for name in ("config", "labels", "threshold"):
            pipeline.get_by_name("model").set_property(name, getattr(args, name))
        for frame in play(pipeline):
            print(json.dumps(frame), flush=True)
    except GLib.Error as error:
        sys.exit(f"{parser.prog}: {error.message}")


if __name__ == "__main__":
    main()
