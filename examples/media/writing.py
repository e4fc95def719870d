# SPDX-License-Identifier: LGPL-2.1-or-later
"""The end of a pipeline: pictures, a video, bare frames or a window."""

import math
import os
import re
import stat
import sys
from pathlib import Path
from typing import NamedTuple

from .system import Failure, Gst, is_installed, on_caps, post_failure, video_info

# The examples give libjpeg RGB. It would take video's YUV for full range, and so
# turn black into dark grey.
JPEG = ("jpegenc quality=95",)
VP8 = ("vp8enc deadline=1 cpu-used=4 target-bitrate=4000000 max-quantizer=20",)
H264 = (
    "x264enc speed-preset=veryfast pass=qual quantizer=20 bitrate=100000 ! h264parse",
    "openh264enc bitrate=50000000 qp-min=18 qp-max=24 ! h264parse",
)
AAC = "avenc_aac ! aacparse", "voaacenc ! aacparse"
# Most muxers, and openh264enc, take no smaller video.
LEAST_SIDE = 16


class Container(NamedTuple):
    """Of the encoders for video and for sound, the first that is installed is used."""

    muxer: str
    video: tuple[str, ...]
    sound: tuple[str, ...]


CONTAINERS = {
    ".mp4": Container("mp4mux", H264, AAC),
    ".m4v": Container("mp4mux", H264, AAC),
    ".mov": Container("qtmux", H264, AAC),
    ".mkv": Container("matroskamux", H264 + VP8, ("vorbisenc",)),
    ".webm": Container("webmmux", VP8, ("vorbisenc",)),
    ".avi": Container("avimux", JPEG, ("identity",)),
}
PICTURES = {".png": "pngenc", ".jpg": JPEG[0], ".jpeg": JPEG[0]}
NUMBERED = re.compile(r"([^%]*)(%\d*d)([^%]*)")


def choose(encoders: tuple[str, ...]) -> str:
    for encoder in encoders:
        if all(is_installed(part.split()[0]) for part in encoder.split("!")):
            return encoder
    names = " or ".join(encoder.split()[0] for encoder in encoders)
    raise Failure(
        f"this kind of file needs the element {names}: install GStreamer's good and "
        "bad plugins and gstreamer1.0-libav, or write another kind"
    )


class Output:
    """A file that keeps its old contents until there is something to write."""

    def __init__(self, location: str) -> None:
        self.location = location
        self.is_new = not os.path.lexists(location)
        self.is_started = False
        self.descriptor = os.open(location, os.O_WRONLY | os.O_CREAT, 0o666)

    def start(self) -> None:
        if not self.is_started and stat.S_ISREG(os.fstat(self.descriptor).st_mode):
            os.ftruncate(self.descriptor, 0)
        self.is_started = True

    def write(self, data: bytes) -> None:
        self.start()
        with open(self.descriptor, "wb", closefd=False) as file:
            file.write(data)

    def close(self) -> None:
        os.close(self.descriptor)
        if self.is_new and not self.is_started:
            os.unlink(self.location)


class Writer:
    """A piece of a pipeline that takes frames. This base class shows them."""

    def __init__(self, name: str, location: str) -> None:
        self.name = name
        self.location = location
        self.has_written = False

    def describe(self) -> str:
        return f"queue name={self.name}-entry ! videoconvert ! autovideosink"

    def attach(self, pipeline: Gst.Pipeline) -> None:
        self.pipeline = pipeline
        self.entry = pipeline.get_by_name(f"{self.name}-entry")

    def would_replace(self, path: Path) -> bool:
        return False

    def close(self) -> None:
        pass


class FileWriter(Writer):
    """Writes the bytes that it is given."""

    output: Output | None = None

    def describe(self) -> str:
        return f"identity name={self.name}-entry ! fdsink name={self.name}"

    def attach(self, pipeline: Gst.Pipeline) -> None:
        super().attach(pipeline)
        self.output = output = Output(self.location)
        sink = pipeline.get_by_name(self.name)
        sink.set_property("fd", output.descriptor)

        def start(pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
            output.start()
            self.has_written = True
            return Gst.PadProbeReturn.REMOVE

        sink.sinkpads[0].add_probe(
            Gst.PadProbeType.BUFFER | Gst.PadProbeType.BUFFER_LIST, start
        )

    def would_replace(self, path: Path) -> bool:
        return is_same_file(self.location, path)

    def close(self) -> None:
        if self.output:
            self.output.close()


class VideoWriter(FileWriter):
    def __init__(self, name: str, location: str, container: Container) -> None:
        super().__init__(name, location)
        self.container = container
        self.encoder = choose(container.video)
        self.has_frames = False
        self.has_encoded = False
        self.has_ended = False
        self.video_end = 0
        self.is_cut_short = False

    def describe(self) -> str:
        return (
            f"clconvert name={self.name}-entry ! capsfilter name={self.name}-caps ! "
            f"queue max-size-buffers=4 max-size-bytes=0 ! {self.encoder} ! "
            f"{choose((self.container.muxer,))} name={self.name}-muxer ! "
            f"fdsink name={self.name} async=false"
        )

    def attach(self, pipeline: Gst.Pipeline) -> None:
        super().attach(pipeline)
        self.muxer = pipeline.get_by_name(f"{self.name}-muxer")
        on_caps(self.entry, self.choose_format)
        self.entry.sinkpads[0].add_probe(Gst.PadProbeType.EVENT_DOWNSTREAM, drop_tags)
        self.entry.srcpads[0].add_probe(Gst.PadProbeType.BUFFER, self.note_frame)
        self.muxer.sinkpads[0].add_probe(Gst.PadProbeType.BUFFER, self.note_packet)
        self.muxer.sinkpads[0].add_probe(
            Gst.PadProbeType.EVENT_DOWNSTREAM, self.note_end
        )

    def note_end(self, pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        self.has_ended |= info.get_event().type == Gst.EventType.EOS
        return Gst.PadProbeReturn.OK

    def trim_sound(self, pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        """Sound is read far ahead of a slow video, and must not outlast it."""
        is_over = self.is_cut_short and self.has_ended
        if is_over and end_time(pad, info.get_buffer()) > self.video_end:
            return Gst.PadProbeReturn.DROP
        return Gst.PadProbeReturn.OK

    def note_packet(self, pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        self.has_encoded = True
        return Gst.PadProbeReturn.REMOVE

    def note_frame(self, pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        self.has_frames = True
        self.video_end = max(self.video_end, end_time(pad, info.get_buffer()))
        return Gst.PadProbeReturn.OK

    def choose_format(self, caps: Gst.Caps) -> None:
        fields = caps.get_structure(0)
        width, height = fields.get_value("width"), fields.get_value("height")
        # Players that find no colorimetry in the file go by the height, and VP8
        # knows only BT.601.
        is_bt709 = self.encoder in H264 and height > 576
        wanted = f"format=I420,colorimetry={'bt709' if is_bt709 else 'bt601'}"
        if self.encoder in JPEG:
            wanted = "format=RGB,colorimetry=sRGB"
        if min(width, height) < LEAST_SIDE:
            scale = 2 * math.ceil(LEAST_SIDE / 2 / min(width, height))
            width, height = width * scale, height * scale
        elif self.encoder in H264:
            # H.264 has even sides.
            self.entry.set_property("crop-right", width % 2)
            self.entry.set_property("crop-bottom", height % 2)
            width, height = width - width % 2, height - height % 2
        set_caps(self, f"{wanted},width={width},height={height}")

    def takes_sound(self, caps: Gst.Caps) -> bool:
        """Whether the container holds this sound as it is."""
        fields = caps.get_structure(0)
        # Only a parser's or a demuxer's caps are complete enough for a muxer.
        return bool(
            fields.has_field("rate")
            and fields.has_field("channels")
            and self.muxer.get_factory().can_sink_all_caps(caps)
        )

    def add_sound(self, pad: Gst.Pad, caps: Gst.Caps) -> Gst.Pad | None:
        """Links a track to the muxer, and returns the pad that it enters by."""
        # The queue holds the sound while the video's encoder looks ahead.
        description = "queue max-size-buffers=0 max-size-time=0 max-size-bytes=67108864"
        try:
            if not self.takes_sound(caps):
                encoder = choose(self.container.sound)
                description += f" ! audioconvert ! audioresample ! {encoder}"
        except Failure as failure:
            post_failure(self.muxer, str(failure))
            return None
        track = self.muxer.request_pad_simple("audio_%u")
        if not track:
            print("The sound began after the video, and is left out.", file=sys.stderr)
            return None
        branch = Gst.parse_bin_from_description(description, True)
        self.pipeline.add(branch)
        branch.srcpads[0].link(track)
        branch.srcpads[0].add_probe(Gst.PadProbeType.BUFFER, self.trim_sound)
        branch.sync_state_with_parent()
        pad.link(branch.sinkpads[0])
        return branch.sinkpads[0]


class PictureWriter(Writer):
    """Writes the first frame, or each frame if the name has a place for a number."""

    def __init__(self, name: str, location: str, encoder: str) -> None:
        super().__init__(name, location)
        self.encoder = choose((encoder,))
        self.folder, file = os.path.split(location)
        self.numbered = NUMBERED.fullmatch(file)
        self.count = 0

    def describe(self) -> str:
        return (
            f"clconvert name={self.name}-entry ! capsfilter name={self.name}-caps ! "
            f"{self.encoder} snapshot={not self.numbered} ! "
            f"appsink name={self.name} sync=false async=false emit-signals=true"
        )

    def attach(self, pipeline: Gst.Pipeline) -> None:
        super().attach(pipeline)
        # A folder that cannot be written is reported before the work is done.
        Output(self.location_of(0)).close()
        on_caps(self.entry, self.choose_format)
        pipeline.get_by_name(self.name).connect("new-sample", self.save)

    def choose_format(self, caps: Gst.Caps) -> None:
        info = video_info(caps)
        is_png = self.encoder not in JPEG
        components = info.finfo.n_components if info else 3
        if info and components == 1:
            pixels = "GRAY16_BE" if is_png and info.finfo.bits > 8 else "GRAY8"
            wanted = f"format={pixels},colorimetry=1:4:0:0"
        else:
            pixels = "RGBA" if is_png and components == 4 else "RGB"
            wanted = f"format={pixels},colorimetry=sRGB"
        height = caps.get_structure(0).get_value("height")
        set_caps(self, f"{wanted},height={height},pixel-aspect-ratio=1/1")

    def location_of(self, index: int) -> str:
        if not self.numbered:
            return self.location
        return os.path.join(self.folder, self.numbered[0] % index)

    def save(self, sink: Gst.Element) -> Gst.FlowReturn:
        buffer = sink.emit("pull-sample").get_buffer()
        # A decoder that is told to stop still sends what it holds, often damaged.
        if self.count and not self.numbered:
            return Gst.FlowReturn.EOS
        location = self.location_of(self.count)
        try:
            Path(location).write_bytes(buffer.extract_dup(0, buffer.get_size()))
        except OSError as error:
            post_failure(sink, f'"{location}": {error.strerror}')
            return Gst.FlowReturn.EOS
        self.count += 1
        self.has_written = True
        return Gst.FlowReturn.OK

    def would_replace(self, path: Path) -> bool:
        if not self.numbered:
            return is_same_file(self.location, path)
        before, _, after = map(re.escape, self.numbered.groups())
        return any(
            (found := re.fullmatch(rf"{before} *(\d+){after}", file))
            and is_same_file(self.location_of(int(found[1])), path)
            for file in os.listdir(self.folder or ".")
        )


def set_caps(writer: Writer, fields: str) -> None:
    caps = Gst.Caps.from_string(f"video/x-raw,{fields}")
    writer.pipeline.get_by_name(f"{writer.name}-caps").set_property("caps", caps)


def end_time(pad: Gst.Pad, buffer: Gst.Buffer) -> int:
    """Returns the running time at which a buffer ends, or 0 if it has none."""
    segment = pad.get_sticky_event(Gst.EventType.SEGMENT, 0).parse_segment()
    start = segment.to_running_time(Gst.Format.TIME, buffer.pts)
    if start == Gst.CLOCK_TIME_NONE:
        return 0
    has_length = 0 < buffer.duration < Gst.CLOCK_TIME_NONE
    return int(start + (buffer.duration if has_length else 1))


def drop_tags(pad: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
    """The input's codec, bit rate and orientation do not describe the output."""
    is_tag = info.get_event().type == Gst.EventType.TAG
    return Gst.PadProbeReturn.DROP if is_tag else Gst.PadProbeReturn.OK


def is_same_file(first: str | Path, second: str | Path) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def open_writer(name: str, location: str, suffix: str) -> Writer:
    if location == "window":
        has_display = {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
        if not has_display and not os.path.exists("/dev/dri"):
            raise Failure("there is no display for a window: name a file instead")
        return Writer(name, location)
    if suffix in PICTURES:
        return PictureWriter(name, location, PICTURES[suffix])
    if suffix in CONTAINERS:
        return VideoWriter(name, location, CONTAINERS[suffix])
    suffixes = ", ".join((*PICTURES, *CONTAINERS))
    raise Failure(f'cannot write "{location}": end its name in one of {suffixes}')
