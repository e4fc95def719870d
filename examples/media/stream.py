# SPDX-License-Identifier: LGPL-2.1-or-later
"""One input of many. It has its own pipeline and thread, so it stops no other."""

import http.client
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from .addresses import hide_passwords, public_name
from .live import DROPPER, RtspSource, Watch, is_live, is_permanent
from .reading import Source, open_source
from .results import Fields, read_message
from .system import Failure, GLib, Gst, quote, with_details

FIRST_PAUSE, LONGEST_PAUSE = 1, 30
"""Seconds before a camera is tried again. They double until it gives a frame."""


@dataclass
class Plan:
    """What all streams have in common."""

    element: str
    on_results: Callable[[Fields], None]
    timeout: int
    stop: threading.Event


class Stream(threading.Thread):
    def __init__(self, name: str, location: str, plan: Plan) -> None:
        super().__init__(name=name, daemon=True)
        self.location = location
        self.plan = plan
        self.is_live = is_live(location)
        self.device = "auto"
        self.state = "starting"
        self.analysed = self.dropped = self.retries = 0
        self.first_time = self.last_time = 0.0
        self.warning = ""

    def say(self, text: str) -> None:
        text = text.replace(self.location, public_name(self.location))
        # One write, so that the lines of two threads never mix.
        sys.stderr.write(f"{self.name}: {hide_passwords(text)}\n")

    def run(self) -> None:
        state = "failed"
        try:
            self.build()
            state = self.follow_camera() if self.is_live else self.read_file()
        except GLib.Error as error:
            self.say(f"failed: {error.message}")
        except OSError as error:
            self.say(f"failed: {error.strerror or error}")
        except (Failure, ValueError) as error:
            self.say(f"failed: {error}")
        except http.client.HTTPException as error:
            # Its text may quote a password.
            self.say(f"failed: {type(error).__name__}")
        finally:
            self.state = state

    def build(self) -> None:
        self.source: Source
        if self.is_live and self.location.lower().startswith("rtsp"):
            self.source = RtspSource("input", self.location)
        else:
            self.source = open_source("input", self.location, None)
        queue = DROPPER if self.is_live else "queue max-size-buffers=2 max-size-bytes=0"
        self.pipeline = Gst.parse_launch_full(
            f"{self.source.describe()} ! {queue} ! "
            f"{self.plan.element} device={quote(self.device)} ! "
            "fakesink sync=false async=false enable-last-sample=false",
            None,
            Gst.ParseFlags.FATAL_ERRORS,
        )
        self.source.attach(self.pipeline)
        for element in self.pipeline.children:
            if element.get_factory().get_name() == "clconvert":
                element.set_property("device", self.device)
        if self.is_live:
            self.pipeline.get_by_name("dropper").connect("overrun", self.count_drop)
        # Results are written by the element's own thread. So a slow reader holds up
        # the element, and no messages pile up.
        bus = self.pipeline.get_bus()
        bus.enable_sync_message_emission()
        bus.connect("sync-message::element", self.take_results)

    def count_drop(self, queue: Gst.Element) -> None:
        self.dropped += 1

    def take_results(self, bus: Gst.Bus, message: Gst.Message) -> None:
        if not message.get_structure().has_field("results"):
            return
        if self.state == "down":
            self.say("is up")
        self.state = "playing"
        self.analysed += 1
        self.last_time = time.monotonic()
        self.first_time = self.first_time or self.last_time
        origin = {"stream": self.name, "time": round(time.time(), 3)}
        self.plan.on_results(origin | read_message(message))

    def read_file(self) -> str:
        """Returns the final state."""
        if self.play() is None:
            return "stopped"
        if not self.source.frames:
            raise Failure("it has no frame that can be decoded")
        return "ended"

    def follow_camera(self) -> str:
        """Returns the final state."""
        pause = FIRST_PAUSE
        frames = 0
        while (cause := self.play()) is not None:
            if self.source.frames > frames:
                pause, frames = FIRST_PAUSE, self.source.frames
            self.state = "down"
            self.say(f"is down, next try in {pause} s: {cause}")
            self.retries += 1
            if self.plan.stop.wait(pause):
                break
            pause = min(2 * pause, LONGEST_PAUSE)
        if self.retries and not self.source.frames:
            raise Failure("it never gave a frame")
        return "stopped"

    def play(self) -> str | None:
        """Returns why the stream has ended, or None if it was told to stop."""
        try:
            self.pipeline.set_state(Gst.State.PLAYING)
            bus, watch = self.pipeline.get_bus(), Watch(self.source)
            while not self.plan.stop.is_set():
                message = bus.timed_pop(Gst.SECOND // 5)
                if message and (cause := self.handle(message, watch)):
                    return cause
                if self.is_live and watch.silent_seconds() > self.plan.timeout:
                    return f"no frame for {self.plan.timeout} s"
            return None
        finally:
            self.pipeline.set_state(Gst.State.NULL)

    def handle(self, message: Gst.Message, watch: Watch) -> str | None:
        if message.type == Gst.MessageType.EOS:
            return "the stream has ended"
        if message.type == Gst.MessageType.ERROR:
            cause = with_details(*message.parse_error())
            if not self.is_live or is_permanent(self.source, message):
                raise Failure(cause)
            return cause
        if message.type == Gst.MessageType.APPLICATION and message.has_name("failure"):
            cause = str(message.get_structure().get_string("text"))
            if not self.is_live or not self.source.frames:
                raise Failure(cause)
            return cause
        if message.type == Gst.MessageType.PROGRESS:
            watch.note_progress(message)
        elif message.type == Gst.MessageType.WARNING:
            warning = with_details(*message.parse_warning())
            if warning != self.warning:
                self.say(f"warning: {warning}")
            self.warning = warning
        return None
