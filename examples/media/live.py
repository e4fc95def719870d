# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a camera needs beyond a file: a login, a bound on its lag, and a watch."""

import os
import re
import time

from .addresses import split_login
from .reading import Source, VideoSource, local_path
from .system import Failure, Gst

DROPPER = (
    "queue name=dropper leaky=downstream max-size-buffers=1 max-size-bytes=0 "
    "max-size-time=0"
)
"""Keeps only the newest frame while the element after it is busy."""
MOST_UNDECODED_MS = 2000
PERMANENT_ERRORS = (
    ("gst-resource-error-quark", Gst.ResourceError.NOT_AUTHORIZED),
    ("gst-core-error-quark", Gst.CoreError.MISSING_PLUGIN),
)


def is_live(location: str) -> bool:
    if "://" in location and not os.path.lexists(location):
        return not location.lower().startswith(("file:", "http:", "https:"))
    path = local_path(location)
    return bool(path and os.path.exists(path) and path.is_char_device())


class RtspSource(VideoSource):
    """GStreamer logs addresses, so it gets the login apart from the address."""

    def __init__(self, name: str, location: str) -> None:
        uri, self.user, self.password = split_login(location)
        if not re.match(r"\w+://([^\s:/?#]+|\[\S+\])(:\d+)?([/?]|$)", uri):
            raise Failure("the address is not like rtsp://HOST:554/PATH")
        super().__init__(name, uri, uri.replace(" ", "%20"), None)

    def attach(self, pipeline: Gst.Pipeline) -> None:
        super().attach(pipeline)
        self.element.connect("source-setup", self.set_up)
        self.element.connect("deep-element-added", self.start_at_once)

    def set_up(self, decoder: Gst.Element, source: Gst.Element) -> None:
        if self.user:
            source.set_property("user-id", self.user)
            source.set_property("user-pw", self.password)
        # UDP loses packets on a busy host. rtspu:// still asks for it.
        if self.uri.lower().startswith("rtsp:"):
            Gst.util_set_object_arg(source, "protocols", "tcp")
        # Packets pile up only if the decoder itself is slower than the camera.
        source.set_property("latency", MOST_UNDECODED_MS)
        source.set_property("drop-on-latency", True)

    def start_at_once(
        self, decoder: Gst.Element, parent: Gst.Bin, element: Gst.Element
    ) -> None:
        """Otherwise the first packets wait out the latency, and may be dropped."""
        if element.find_property("faststart-min-packets"):
            element.set_property("faststart-min-packets", 2)


def is_permanent(source: Source, message: Gst.Message) -> bool:
    """Whether a new connection would only meet this error again."""
    if not message.src.has_as_ancestor(source.element):
        return True
    # A camera that has worked may say anything while it restarts.
    if source.frames:
        return False
    error = message.parse_error()[0]
    is_malformed = source.element.get_property("source") is None
    return is_malformed or (error.domain, error.code) in PERMANENT_ERRORS


class Watch:
    """Measures how long a source has given no frame."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.frames = source.frames
        self.since = time.monotonic()
        self.builders: set[str] = set()

    def note_progress(self, message: Gst.Message) -> None:
        """An element that builds its kernels holds up the source."""
        kind, code, _ = message.parse_progress()
        if code != "build":
            return
        self.since = time.monotonic()
        if kind in (Gst.ProgressType.START, Gst.ProgressType.CONTINUE):
            self.builders.add(message.src.get_name())
        else:
            self.builders.discard(message.src.get_name())

    def silent_seconds(self) -> float:
        if self.builders or self.frames != self.source.frames:
            self.frames, self.since = self.source.frames, time.monotonic()
        return time.monotonic() - self.since
