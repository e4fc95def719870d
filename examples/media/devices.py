# SPDX-License-Identifier: LGPL-2.1-or-later
"""Chooses the devices that share a number of streams."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from .system import Failure, Gst, quote, with_details


def merit(properties: Gst.Structure) -> int:
    """The order of device=auto: discrete GPU, integrated GPU, accelerator, CPU."""
    kind = properties.get_string("opencl.kind")
    if kind == "gpu":
        return 2 if properties.get_value("opencl.unified-memory") else 3
    return 0 if kind == "cpu" else 1


def best_devices() -> list[str]:
    """Returns a value of the property device for each device of the best kind.

    With an equal share of the streams, a lesser device would fall behind. The CPU
    also has all the streams to decode.
    """
    if chosen := os.environ.get("GST_CL_DEVICE"):
        return [chosen]
    provider = Gst.DeviceProviderFactory.get_by_name("opencldeviceprovider")
    found = [device.get_properties() for device in provider.get_devices()]
    best = max(map(merit, found), default=0)
    indices = [str(p.get_value("opencl.index")) for p in found if merit(p) == best]
    # With no device, an element tells what to install.
    return indices or ["auto"]


@contextmanager
def hold(element: str, device: str) -> Iterator[str]:
    """Starts an element that gets no frames, and gives its device's name.

    A wrong model or device so fails once, before any stream. The context and the
    parsed model also stay while all streams are down.
    """
    idle = Gst.parse_launch_full(
        f"{element} device={quote(device)}", None, Gst.ParseFlags.FATAL_ERRORS
    )
    pipeline = Gst.Pipeline()
    pipeline.add(idle)
    try:
        pipeline.set_state(Gst.State.PAUSED)
        if message := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
            raise Failure(with_details(*message.parse_error()))
        yield idle.get_property("device-name")
    finally:
        pipeline.set_state(Gst.State.NULL)
