# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs a pipeline between inputs and outputs, with progress and a clean end."""

import json
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from .addresses import public_name
from .pictures import Frame
from .reading import FrameSource, Source, VideoSource, local_path, open_raw, open_source
from .results import Fields, print_json, read_message
from .system import STOP_SIGNALS, Failure, Gst, quote, start, with_details
from .writing import FileWriter, Output, VideoWriter, Writer, is_same_file, open_writer

OnResults = Callable[[Fields], None]

SECONDS_TO_SAVE = 5
"""After an error, a video has this long to finish what it holds so far."""


class Job:
    """The methods that read and write return pieces of the pipeline's description."""

    def __init__(self) -> None:
        start()
        self.sources: list[Source] = []
        self.writers: list[Writer] = []
        self.sound_writer: VideoWriter | None = None
        self.inputs: list[Path] = []
        self.texts: dict[str, Output | None] = {}
        self.is_interrupted = False
        self.is_ending = False

    def read(self, location: str, formats: str | None = None) -> str:
        """Gives upright video from a file, a URI, or a camera such as /dev/video0.

        The formats are one name, or a list as in caps. Without them the frames keep
        their own format, except that HDR becomes SDR and Bayer becomes colour.
        """
        self.spare(location)
        return self.add_source(open_source(self.new_name(), location, formats))

    def read_raw(self, location: str, caps: str, frame_bytes: int) -> str:
        """Gives the bare frames of a file or a pipe. The caps need a framerate."""
        self.spare(location)
        return self.add_source(open_raw(self.new_name(), location, caps, frame_bytes))

    def read_frames(
        self, caps: str, frames: Iterable[bytes | Gst.Buffer], count: int = 0
    ) -> str:
        """Gives frames from the program. The count serves to show progress."""
        pending = (Frame(caps, data) for data in frames)
        return self.add_source(FrameSource(self.new_name(), "frames", pending, count))

    def file(self, location: str) -> str:
        """Returns a property's value for a file that an element reads."""
        self.spare(location)
        return quote(location)

    def write(self, location: str, sound: bool = True, suffix: str = "") -> str:
        """Takes any video into the kind of file that the name's ending says.

        A video keeps the sound of the first input. A name such as frame%05d.png
        gives a picture for each frame, and the name "window" shows them.
        """
        suffix = suffix or Path(location).suffix.lower()
        writer = open_writer(self.new_name(), location, suffix)
        if sound and isinstance(writer, VideoWriter):
            self.sound_writer = self.sound_writer or writer
        return self.add_writer(writer)

    def write_raw(self, location: str) -> str:
        return self.add_writer(FileWriter(self.new_name(), location))

    def text(self, location: str) -> OnResults:
        """Returns a function that writes a line of JSON; "-" is standard output."""
        if location == "-":
            return print_json
        self.texts[location] = None

        def write_line(fields: Fields) -> None:
            if output := self.texts[location]:
                output.write(f"{json.dumps(fields)}\n".encode())

        return write_line

    def run(self, description: str, on_results: OnResults | None = None) -> None:
        self.build(description)
        self.play(on_results)

    def build(self, description: str) -> Gst.Pipeline:
        self.check_outputs()
        self.pipeline = Gst.parse_launch_full(
            description, None, Gst.ParseFlags.FATAL_ERRORS
        )
        if self.sources and isinstance(self.sources[0], VideoSource):
            self.sources[0].sound_writer = self.sound_writer
        for source in self.sources:
            source.attach(self.pipeline)
        return self.pipeline

    def play(self, on_results: OnResults | None = None) -> None:
        """Plays to the end. Ctrl-C finishes the outputs, and a second one aborts."""
        handlers = [signal.signal(number, self.interrupt) for number in STOP_SIGNALS]
        try:
            for writer in self.writers:
                writer.attach(self.pipeline)
            for location in self.texts:
                self.texts[location] = Output(location)
            self.pipeline.set_state(Gst.State.PLAYING)
            self.wait(on_results)
            for output in filter(None, self.texts.values()):
                output.start()
        finally:
            self.pipeline.set_state(Gst.State.NULL)
            for writer in self.writers:
                writer.close()
            for output in filter(None, self.texts.values()):
                output.close()
            for number, handler in zip(STOP_SIGNALS, handlers, strict=True):
                signal.signal(number, handler)
        self.report()

    def new_name(self) -> str:
        return f"media{len(self.sources) + len(self.writers)}"

    def add_source(self, source: Source) -> str:
        self.sources.append(source)
        return source.describe()

    def add_writer(self, writer: Writer) -> str:
        self.writers.append(writer)
        self.check_outputs()
        return writer.describe()

    def spare(self, location: str) -> None:
        """Checks that a file exists, and refuses to write over it."""
        if path := local_path(location):
            path.stat()
            self.inputs.append(path)
            self.check_outputs()

    def check_outputs(self) -> None:
        for path in self.inputs:
            if any(writer.would_replace(path) for writer in self.writers) or any(
                is_same_file(location, path) for location in self.texts
            ):
                raise Failure(
                    f'the output would destroy the input "{path}": name another file'
                )
        for location in self.texts:
            if any(writer.would_replace(Path(location)) for writer in self.writers):
                raise Failure(f'"{location}" is named for two outputs')

    def interrupt(self, number: int, frame: object) -> None:
        self.is_interrupted = True
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def end_streams(self, pads: list[Gst.Pad], elements: list[Gst.Element]) -> None:
        """Each end waits for its stream's current frame, so each gets a thread."""
        self.is_ending = True
        if self.sound_writer:
            self.sound_writer.is_cut_short = True
        for target in (*pads, *elements):
            threading.Thread(
                target=target.send_event, args=[Gst.Event.new_eos()], daemon=True
            ).start()

    def has_begun(self) -> bool:
        """Until it has, there is nothing to finish, and an old output is kept."""
        videos = [w for w in self.writers if isinstance(w, VideoWriter)]
        return all(s.frames for s in self.sources) and all(w.has_frames for w in videos)

    def wait(self, on_results: OnResults | None) -> None:
        bus = self.pipeline.get_bus()
        progress = Progress(self.sources)
        entries = [source.entries for source in self.sources]
        try:
            while True:
                if self.is_interrupted and not self.is_ending:
                    if not self.has_begun():
                        raise KeyboardInterrupt
                    ours = [source.element for source in self.sources]
                    others = [
                        element
                        for element in self.pipeline.children
                        if element.srcpads and not element.sinkpads
                        if element not in ours
                    ]
                    self.end_streams([pad for pads in entries for pad in pads], others)
                progress.show(self.has_begun())
                message = bus.timed_pop(Gst.SECOND // 10)
                if message and message.type == Gst.MessageType.EOS:
                    return
                if message:
                    self.handle(message, on_results, progress)
        except (Failure, OSError):
            # An MP4 file that is not finished cannot be opened at all.
            if any(isinstance(w, VideoWriter) and w.has_frames for w in self.writers):
                sound = [pad for pads in entries for pad in pads[1:]]
                video = [writer.entry.sinkpads[0] for writer in self.writers]
                self.end_streams(sound + video, [])
                bus.timed_pop_filtered(
                    SECONDS_TO_SAVE * Gst.SECOND, Gst.MessageType.EOS
                )
            raise
        finally:
            progress.clear()

    def handle(
        self, message: Gst.Message, on_results: OnResults | None, progress: "Progress"
    ) -> None:
        fields = message.get_structure()
        if message.type == Gst.MessageType.ERROR:
            raise Failure(self.explain(message, *message.parse_error()))
        if message.type == Gst.MessageType.APPLICATION and fields.has_name("failure"):
            raise Failure(fields.get_string("text"))
        if message.type == Gst.MessageType.WARNING:
            progress.clear()
            text = self.explain(message, *message.parse_warning())
            print(f"Warning: {text}", file=sys.stderr)
        elif message.type == Gst.MessageType.LATENCY:
            self.pipeline.recalculate_latency()
        elif on_results and fields and fields.has_field("results"):
            progress.clear()
            on_results(read_message(message))

    def explain(self, message: Gst.Message, error: Exception, debug: str | None) -> str:
        """Adds the file's name and the details to what a stock element says."""
        text = with_details(error, debug)
        for source in self.sources:
            if message.src.has_as_ancestor(source.element):
                return f'"{public_name(source.location)}": {text}'
        return text

    def report(self) -> None:
        for source in self.sources:
            if not source.frames:
                raise Failure(f'"{source.location}" has no frame that can be decoded')
        # Standard output may carry JSON lines or bare frames.
        for writer in self.writers:
            # If a short video ends before the refusal travels back, nothing fails.
            if isinstance(writer, VideoWriter) and not writer.has_encoded:
                raise Failure(
                    f'"{writer.location}" holds no video: its encoder or container '
                    "does not take frames of this size"
                )
            if writer.has_written:
                print(f"Wrote {writer.location}", file=sys.stderr)


class Progress:
    """One line that is rewritten on a terminal, and a line now and then in a log."""

    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources
        self.is_terminal = sys.stderr.isatty()
        self.interval = 0.25 if self.is_terminal else 2
        self.due = time.monotonic() + self.interval
        self.is_shown = False
        self.has_told_of_start = False

    def show(self, has_begun: bool) -> None:
        if not self.sources or time.monotonic() < self.due:
            return
        self.due = time.monotonic() + self.interval
        # A job lasts as long as the input that has come least far.
        source = min(self.sources, key=lambda source: source.share_done() or 0)
        text = f"Frame {source.frames}"
        if source.frames <= 1 or not has_begun:
            if self.has_told_of_start and not self.is_terminal:
                return
            self.has_told_of_start = True
            text = "Starting; a first run builds kernels"
        elif (share := source.share_done()) is not None:
            text += f", {min(share, 1):.0%}"
        self.clear()
        print(text, end="" if self.is_terminal else "\n", file=sys.stderr, flush=True)
        self.is_shown = self.is_terminal

    def clear(self) -> None:
        if self.is_shown:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
        self.is_shown = False
