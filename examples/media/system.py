# SPDX-License-Identifier: LGPL-2.1-or-later
"""Loads GStreamer, and holds what the other modules share."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

try:
    import gi

    gi.require_version("Gst", "1.0")
    gi.require_version("GstVideo", "1.0")
    from gi.repository import GLib, Gst, GstVideo
    from PIL import Image
except (ImportError, ValueError) as missing:
    sys.exit(
        f"{missing}. The examples need the packages python3-gi, python3-pil and "
        "gir1.2-gst-plugins-base-1.0. In a checkout, examples/denoise installs them."
    )

__all__ = ["GLib", "Gst", "GstVideo", "Image"]

BUILT_PLUGIN = Path(__file__).resolve().parents[2] / "build/gst/elements"
STOP_SIGNALS = signal.SIGINT, signal.SIGTERM


class Failure(Exception):
    """Ends an example with its text as the message, and the status 1."""


def load_types() -> None:
    """PyGObject builds a class at its first use, and a second thread that uses it
    meanwhile finds it without its methods."""
    for module in Gst, GstVideo:
        for name in filter(str.isalpha, dir(module)):
            getattr(module, name)


def start() -> None:
    if Gst.is_initialized():
        return
    paths = str(BUILT_PLUGIN), os.environ.get("GST_PLUGIN_PATH")
    os.environ["GST_PLUGIN_PATH"] = os.pathsep.join(filter(None, paths))
    Gst.init([])
    load_types()
    if not is_installed("clconvert"):
        raise Failure(
            "the opencl plugin is not found: install it, or in a checkout run "
            "examples/denoise once"
        )


def is_installed(element: str) -> bool:
    return Gst.ElementFactory.find(element) is not None


def quote(text: str) -> str:
    """Returns the text as a property's value in a pipeline, whatever it holds."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def post_failure(element: Gst.Element, text: str) -> None:
    """Ends the job from a streaming thread, where an exception would be lost."""
    text = text.encode(errors="replace").decode()
    fields = Gst.Structure.new_empty("failure")
    fields.set_value("text", text)
    element.post_message(Gst.Message.new_application(element, fields))


def with_details(error: Exception, debug: str | None) -> str:
    """Returns an element's error or warning, with what its debug text adds."""
    text = str(getattr(error, "message", error))
    details = (debug or "").partition("\n")[2].strip()
    if details and details not in text and "-error-quark" not in details:
        text += f" ({details})"
    return text


def on_caps(element: Gst.Element, call: Callable[[Gst.Caps], None]) -> None:
    """Calls back with each new input format, before the element sees it."""

    def probe(pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        if info.get_event().type == Gst.EventType.CAPS:
            call(info.get_event().parse_caps().copy())
        return Gst.PadProbeReturn.OK

    element.sinkpads[0].add_probe(Gst.PadProbeType.EVENT_DOWNSTREAM, probe)


def video_info(caps: Gst.Caps) -> GstVideo.VideoInfo | None:
    """Returns None for Bayer frames."""
    if not caps.get_structure(0).has_name("video/x-raw"):
        return None
    return GstVideo.VideoInfo.new_from_caps(caps)
