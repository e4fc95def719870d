# SPDX-License-Identifier: LGPL-2.1-or-later
"""The start of a pipeline: a picture, a video, a camera or bare frames."""

import io
import mimetypes
import os
import stat
import urllib.parse
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from .addresses import public_name
from .pictures import Frame, Picture, open_picture
from .system import (
    Failure,
    Gst,
    GstVideo,
    is_installed,
    on_caps,
    post_failure,
    quote,
    video_info,
)
from .writing import VideoWriter

COLOUR = "{RGB,RGBA,I420,NV12}"
"""Formats for Job.read: colour at 8 bits, as networks and overlays want it."""

# GstAutoplugSelectResult is defined in a plugin, so Python has no name for it.
TRY_DECODER, SKIP_DECODER = 0, 2


class Source:
    """A piece of a pipeline that gives frames, and counts them."""

    def __init__(self, name: str, location: str) -> None:
        self.name = name
        self.location = location
        self.frames = 0
        self.entries: list[Gst.Pad] = []
        """The pads at which an end-of-stream event stops this source."""

    def describe(self) -> str:
        raise NotImplementedError

    def attach(self, pipeline: Gst.Pipeline) -> None:
        self.element = pipeline.get_by_name(self.name)
        self.entry = pipeline.get_by_name(f"{self.name}-entry")
        self.entries.append(self.entry.sinkpads[0])
        self.entry.sinkpads[0].add_probe(Gst.PadProbeType.BUFFER, self.count)

    def count(self, pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        self.frames += 1
        return Gst.PadProbeReturn.OK

    def share_done(self) -> float | None:
        raise NotImplementedError


class FrameSource(Source):
    """Frames that Python reads."""

    def __init__(
        self, name: str, location: str, frames: Iterator[Frame], count: int
    ) -> None:
        super().__init__(name, location)
        self.pending = enumerate(frames)
        self.total = count

    def describe(self) -> str:
        return (
            f"appsrc name={self.name} format=time ! "
            f"identity name={self.name}-entry silent=true"
        )

    def attach(self, pipeline: Gst.Pipeline) -> None:
        super().attach(pipeline)
        self.element.connect("need-data", self.push)

    def push(self, source: Gst.Element, size: int) -> None:
        try:
            index, frame = next(self.pending)
        except (StopIteration, Failure, OSError) as end:
            if not isinstance(end, StopIteration):
                post_failure(source, str(end))
            source.emit("end-of-stream")
            return
        caps = Gst.Caps.from_string(frame.caps)
        _, frames, seconds = caps.get_structure(0).get_fraction("framerate")
        data = frame.data
        buffer = Gst.Buffer.new_wrapped(data) if isinstance(data, bytes) else data
        buffer.duration = Gst.SECOND * seconds // max(frames, 1)
        buffer.pts = index * Gst.SECOND * seconds // max(frames, 1)
        source.set_property("caps", caps)
        source.emit("push-buffer", buffer)

    def share_done(self) -> float | None:
        return self.frames / self.total if self.total else None


class PictureSource(FrameSource):
    def __init__(
        self, name: str, location: str, picture: Picture, formats: str | None
    ) -> None:
        super().__init__(name, location, picture.frames, picture.length)
        self.converter = (
            f"clconvert video-direction={picture.direction} ! {wanted_caps(formats)}"
        )

    def describe(self) -> str:
        return f"{super().describe()} ! {self.converter}"


class VideoSource(Source):
    """Whatever GStreamer decodes: a file, a stream or a camera."""

    def __init__(self, name: str, location: str, uri: str, formats: str | None) -> None:
        super().__init__(name, location)
        self.uri = uri
        self.formats = formats
        self.undecoded = ""
        self.sound_writer: VideoWriter | None = None

    def describe(self) -> str:
        raw = "video/x-raw;video/x-bayer;audio/x-raw"
        return (
            f'uridecodebin name={self.name} uri={quote(self.uri)} caps="{raw}" '
            f"clconvert name={self.name}-entry video-direction=auto ! "
            f'capsfilter name={self.name}-caps caps="{wanted_caps(self.formats)}"'
        )

    def attach(self, pipeline: Gst.Pipeline) -> None:
        super().attach(pipeline)
        self.filter = pipeline.get_by_name(f"{self.name}-caps")
        self.inlet = self.entry.sinkpads[0]
        """Where the decoder joins, again each time that the pipeline starts."""
        on_caps(self.entry, self.choose_colorimetry)
        self.last_time = Gst.CLOCK_TIME_NONE
        self.inlet.add_probe(Gst.PadProbeType.BUFFER, self.keep_times_apart)
        self.element.connect("autoplug-continue", self.needs_decoding)
        self.element.connect("autoplug-select", self.select_decoder)
        self.element.connect("unknown-type", self.note_undecoded)
        self.element.connect("pad-added", self.link)
        self.element.connect("no-more-pads", self.check_video)

    def keep_times_apart(
        self, pad: Gst.Pad, info: Gst.PadProbeInfo
    ) -> Gst.PadProbeReturn:
        """An AVI with B-frames repeats timestamps, which muxers drop or refuse."""
        frame = info.get_buffer()
        times = frame.pts, frame.duration, self.last_time
        goes_on = not frame.has_flags(Gst.BufferFlags.DISCONT)
        if goes_on and Gst.CLOCK_TIME_NONE not in times and frame.pts <= self.last_time:
            frame.pts = self.last_time + frame.duration
        self.last_time = frame.pts
        return Gst.PadProbeReturn.OK

    def choose_colorimetry(self, caps: Gst.Caps) -> None:
        """Asks for SDR in place of the HDR or the wide gamut that phones record."""
        info = video_info(caps)
        wide = GstVideo.VideoColorPrimaries.BT2020
        if (
            info
            and info.colorimetry.primaries == wide
            and self.formats in (None, COLOUR)
        ):
            sdr = Gst.Caps.from_string("video/x-raw,format=I420,colorimetry=bt709")
            self.filter.set_property("caps", sdr)

    def needs_decoding(self, source: Gst.Element, pad: Gst.Pad, caps: Gst.Caps) -> bool:
        if not is_sound(caps):
            return True
        if self.sound_writer:
            return not self.sound_writer.takes_sound(caps)
        # Sound that nobody wants stays encoded. A type without a rate may be a
        # container, which can hold video too.
        return not caps.get_structure(0).has_field("rate")

    def select_decoder(
        self,
        source: Gst.Element,
        pad: Gst.Pad,
        caps: Gst.Caps,
        factory: Gst.ElementFactory,
    ) -> int:
        # jpegdec spoils the colours of frames that are not subsampled as 4:2:0.
        if factory.get_name() == "jpegdec" and is_installed("avdec_mjpeg"):
            return SKIP_DECODER
        return TRY_DECODER

    def note_undecoded(self, source: Gst.Element, pad: Gst.Pad, caps: Gst.Caps) -> None:
        self.undecoded = f": install a decoder for {caps.get_structure(0).get_name()}"

    def link(self, source: Gst.Element, pad: Gst.Pad) -> None:
        caps = pad.get_current_caps() or pad.query_caps(None)
        if is_sound(caps):
            if self.sound_writer and (sound := self.sound_writer.add_sound(pad, caps)):
                self.entries.append(sound)
        elif caps.to_string().startswith("video/") and not self.inlet.is_linked():
            if not caps.can_intersect(self.inlet.get_pad_template_caps()):
                # clconvert takes no palette, and no samples that share a word.
                unpacker = Gst.parse_launch("videoconvert dither=none")
                source.get_parent().add(unpacker)
                unpacker.link(self.entry)
                unpacker.sync_state_with_parent()
                self.inlet = unpacker.sinkpads[0]
            pad.link_full(self.inlet, Gst.PadLinkCheck.NOTHING)

    def check_video(self, source: Gst.Element) -> None:
        if not self.inlet.is_linked():
            text = f'"{self.location}" has no video that can be decoded'
            post_failure(source, text + self.undecoded)

    def share_done(self) -> float | None:
        pad = self.entry.sinkpads[0]
        has_position, position = pad.peer_query_position(Gst.Format.TIME)
        has_length, length = pad.peer_query_duration(Gst.Format.TIME)
        return position / length if has_position and has_length and length > 0 else None


def is_sound(caps: Gst.Caps) -> bool:
    return bool(caps.to_string().startswith("audio/"))


def wanted_caps(formats: str | None) -> str:
    return f"video/x-raw,format={formats}" if formats else "video/x-raw"


def local_path(location: str) -> Path | None:
    """Returns the file that a name or a URI means, or None for a stream."""
    is_uri = "://" in location or location.lower().startswith("file:/")
    if os.path.lexists(location) or not is_uri:
        return Path(location)
    try:
        uri = urllib.parse.urlsplit(location)
    except ValueError:
        raise Failure(f'"{public_name(location)}" is not a valid address') from None
    if uri.scheme == "file":
        return Path(os.fsdecode(urllib.parse.unquote_to_bytes(uri.path)))
    return None


def open_source(name: str, location: str, formats: str | None) -> Source:
    path = local_path(location)
    picture = None
    if path:
        mode = path.stat().st_mode
        uri = path.absolute().as_uri()
        if stat.S_ISCHR(mode):
            uri = f"v4l2://{path.resolve()}"
        # Motion JPEG with no container starts as a picture does.
        elif not stat.S_ISFIFO(mode) and path.suffix not in (".mjpeg", ".mjpg"):
            picture = open_picture(path, location)
    else:
        uri = location
        parts = urllib.parse.urlsplit(uri)
        kind = mimetypes.guess_type(parts.path)[0] or ""
        if parts.scheme in ("http", "https") and kind.startswith("image/"):
            with urllib.request.urlopen(uri, timeout=30) as response:
                picture = open_picture(io.BytesIO(response.read()), location)
    if picture:
        return PictureSource(name, location, picture, formats)
    return VideoSource(name, location, uri, formats)


def open_raw(name: str, location: str, caps: str, frame_bytes: int) -> Source:
    file = open(location, "rb")  # noqa: SIM115 - the frames are read as it plays.
    status = os.fstat(file.fileno())
    if stat.S_ISREG(status.st_mode) and (
        status.st_size == 0 or status.st_size % frame_bytes
    ):
        raise Failure(
            f'"{location}" has {status.st_size} bytes, and a frame has '
            f"{frame_bytes}: check the size"
        )

    def frames() -> Iterator[Frame]:
        with file:
            while data := file.read(frame_bytes):
                if len(data) < frame_bytes:
                    raise Failure(f'"{location}" ends inside a frame: check the size')
                yield Frame(caps, data)

    return FrameSource(name, location, frames(), status.st_size // frame_bytes)
