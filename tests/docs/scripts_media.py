# SPDX-License-Identifier: LGPL-2.1-or-later
"""The examples' one way to read and write, against libpng, libjpeg and FFmpeg."""

import contextlib
import functools
import http.server
import io
import os
import shutil
import signal
import struct
import subprocess
import sys
import threading
import unittest
import zlib
from pathlib import Path

import cv2
import numpy as np
from manual import ROOT, TIMEOUT
from PIL import Image
from scriptcase import (
    EXAMPLES,
    HEIGHT,
    WIDTH,
    ScriptCase,
    example,
    flat,
    needs_elements,
)

sys.path.append(str(EXAMPLES))
import media

PICTURES = Path(os.environ.get("GST_CL_TEST_PICTURES", ROOT / "../shared/pictures"))
ORIENTATION = 0x112
# For each pass of an interlaced PNG: its first column and row, and their steps.
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4)]
ADAM7 += [(1, 0, 2, 2), (0, 1, 1, 2)]
# For each colour type of PNG: its channels, and its depths.
PNG_TYPES = {
    0: (1, (1, 2, 4, 8, 16)),
    2: (3, (8, 16)),
    3: (1, (1, 2, 4, 8)),
    4: (2, (8, 16)),
    6: (4, (8, 16)),
}
VIDEO = f"video/x-raw,format=I420,width={WIDTH},height={HEIGHT},framerate=10/1"
QUARTERS = np.array([[(0, 0, 0), (255, 255, 255)], [(40, 60, 200), (200, 120, 30)]])


def quarters():
    """Black, white, red and blue, in BGR."""
    return QUARTERS.repeat(HEIGHT // 2, 0).repeat(WIDTH // 2, 1).astype(np.uint8)


def centres(frame):
    height, width = frame.shape[:2]
    return frame[height // 4 :: height // 2, width // 4 :: width // 2]


def random_png(colour_type, depth, width, height, interlaced):
    random = np.random.default_rng(1)
    samples = random.integers(0, 2**depth, (height, width, PNG_TYPES[colour_type][0]))
    rows = b""
    for x, y, across, down in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        for row in samples[y::down, x::across] if x < width else []:
            bits = row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1
            rows += b"\0" + np.packbits(bits).tobytes()
    header = struct.pack(
        ">IIBBBBB", width, height, depth, colour_type, 0, 0, interlaced
    )
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    if colour_type == 3:
        chunks.insert(1, b"PLTE" + random.bytes(3 << depth))
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


class MediaCase(ScriptCase):
    def copy(self, source, name, through="identity"):
        job = media.Job()
        output = job.write(str(self.path(name)))
        with contextlib.redirect_stderr(io.StringIO()):
            job.run(f"{job.read(str(source))} ! {through} ! {output}")

    def clip(self, name, encoder, caps=VIDEO):
        """Five frames of quarters()."""
        (self.folder / "scene").write_bytes(quarters().tobytes() * 5)
        return self.make(
            name,
            f"filesrc location=scene ! rawvideoparse format=bgr width={WIDTH} "
            f"height={HEIGHT} framerate=10/1 ! videoconvert ! {caps} ! {encoder}",
        )


class Reading(MediaCase):
    def check(self, source, tolerance=0):
        with self.subTest(source.name):
            self.copy(source, "out.png")
            expected = cv2.imdecode(np.fromfile(source, np.uint8), cv2.IMREAD_COLOR)
            self.assert_close(
                self.read("out.png", cv2.IMREAD_COLOR), expected, tolerance
            )

    @unittest.skipUnless(PICTURES.is_dir(), "needs the public test pictures")
    def test_public_pictures(self):
        files = [*PICTURES.glob("*.png"), *PICTURES.glob("*.jpg")]
        self.assertTrue(files)
        for path in files:
            self.check(path, 2 if "16." in path.name or "cmyk" in path.name else 0)

    def test_every_kind_of_png(self):
        for colour_type, (channels, depths) in PNG_TYPES.items():
            for depth in depths:
                for width, height, interlaced in (13, 9, 0), (13, 9, 1), (1, 1, 1):
                    name = f"{colour_type}-{depth}-{width}-{interlaced}.png"
                    data = random_png(colour_type, depth, width, height, interlaced)
                    self.path(name).write_bytes(data)
                    self.check(self.path(name), int(depth == 16 and channels > 1))
                    if channels in (2, 4):
                        alpha = self.read(name)[..., 3] / (2**depth - 1) * 255
                        self.assert_close(self.read("out.png")[..., 3], alpha, 0.5)

    def test_16_bits_stay(self):
        for colour_type in 0, 2, 4, 6:
            self.path("in.png").write_bytes(random_png(colour_type, 16, 13, 9, 1))
            job = media.Job()
            output = job.write_raw(str(self.path("out")))
            job.run(f"{job.read(str(self.path('in.png')))} ! {output}")
            got = np.fromfile(self.path("out"), ">u2").reshape(9, -1)
            expected = self.read("in.png")
            if colour_type:
                got = got.reshape(9, 13, 4)[..., [2, 1, 0, 3][: expected.shape[2]]]
            self.assert_close(got[:, :13], expected)

    @unittest.skipUnless(shutil.which("cjpeg"), "needs libjpeg's cjpeg")
    def test_every_kind_of_jpeg(self):
        noise = np.random.default_rng(1).integers(0, 256, (19, 35, 3), np.uint8)
        source = self.picture("in.ppm", noise)
        samplings = "1x1", "2x1", "1x2", "2x2", "3x1", "4x1", "4x2", "2x2,2x1,1x2"
        options = ["-rgb", "-grayscale", "-progressive", "-arithmetic"]
        for option in options + [f"-sample {sampling}" for sampling in samplings]:
            path = self.path(f"{option}.jpg")
            path.write_bytes(self.execute("cjpeg", *option.split(), source).stdout)
            self.check(path)
        Image.open(source).convert("CMYK").save(self.path("cmyk.jpg"))
        self.check(self.path("cmyk.jpg"), 2)

    def test_other_kinds_of_picture(self):
        for suffix in ".tif", ".bmp", ".webp", ".ppm":
            self.check(self.picture(f"in{suffix}", quarters()))
        self.copy(self.picture("deep.tif", flat(1000, spot=1001)), "out.png")
        self.assert_close(self.read("out.png"), flat(1000, spot=1001))

    def test_photographs_are_upright(self):
        for orientation in range(1, 9):
            exif = Image.Exif()
            exif[ORIENTATION] = orientation
            path = self.path(f"{orientation}.jpg")
            Image.fromarray(quarters()).save(path, exif=exif)
            self.check(path)

    @needs_elements("openh264enc", "avdec_h264")
    def test_phone_clips_are_upright(self):
        clip = self.clip("in.mp4", "openh264enc ! h264parse ! mp4mux")
        # A phone stores a quarter turn as the matrix in the track's header.
        plain = struct.pack(">5i", 1 << 16, 0, 0, 0, 1 << 16)
        turned = struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0)
        start, track = clip.read_bytes().split(b"tkhd")
        clip.write_bytes(start + b"tkhd" + track.replace(plain, turned, 1))
        self.copy(clip, "1.mp4")
        # If the tag stayed, the second copy would turn the picture again.
        self.copy(self.path("1.mp4"), "out.png")
        self.assertEqual(self.read("out.png").shape, (WIDTH, HEIGHT, 3))
        self.assert_close(centres(self.read("out.png")), np.rot90(QUARTERS, -1), 8)

    @needs_elements("avdec_mjpeg")
    def test_motion_jpeg_that_is_not_subsampled(self):
        caps = "video/x-raw,format=Y444,colorimetry=1:4:0:0"
        self.copy(self.clip("in.avi", "jpegenc quality=100 ! avimux", caps), "out.png")
        self.assert_close(self.read("out.png"), quarters(), 3)

    def test_hdr_becomes_sdr(self):
        """PQ's reference white would be a grey of 148 without tone mapping."""
        planes = np.repeat([573, 512], [WIDTH * HEIGHT, WIDTH * HEIGHT // 2])
        planes.astype("<u2").tofile(self.folder / "scene")
        clip = self.make(
            "in.mkv",
            f"filesrc location=scene ! rawvideoparse format=i420-10le width={WIDTH} "
            f"height={HEIGHT} colorimetry=bt2100-pq ! vp9enc ! matroskamux",
        )
        self.copy(clip, "out.png")
        self.assertGreater(self.read("out.png").min(), 190)

    def test_uris(self):
        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *arguments):
                pass

        self.picture("in.png", quarters()).rename(self.folder / "in.png")
        clip = self.clip("in.webm", "vp8enc ! webmmux")
        shutil.copy(clip, self.folder / "in.webm")
        handler = functools.partial(Handler, directory=self.folder)
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            self.addCleanup(server.shutdown)
            url = f"http://127.0.0.1:{server.server_port}"
            for uri in clip.as_uri(), f"{url}/in.png", f"{url}/in.webm":
                self.copy(uri, "out.png")
                self.assert_close(centres(self.read("out.png")), QUARTERS, 8)

    def test_what_cannot_be_decoded_is_refused(self):
        noise = np.random.default_rng(1).integers(0, 256, (64, 64, 3), np.uint8)
        png, jpeg = (
            cv2.imencode(kind, noise)[1].tobytes() for kind in (".png", ".jpg")
        )
        sound = self.make("sound.wav", "audiotestsrc num-buffers=5 ! wavenc")
        for name, data, cause in (
            ("cut.png", png[: len(png) // 2], "truncated"),
            ("cut.jpg", jpeg[: len(jpeg) // 2], "truncated"),
            ("deep.jpg", jpeg.replace(b"\xc0\0\x11\x08", b"\xc1\0\x11\x0c"), "12-bit"),
            ("real.tif", cv2.imencode(".tif", np.ones((4, 4), "f4"))[1], "whole"),
            ("empty.mp4", b"", "no data|empty|enough data"),
            ("words.mp4", b"These are only words.\n" * 99, "text|type"),
            ("sound.wav", sound.read_bytes(), "no video"),
        ):
            self.path(name).write_bytes(data)
            self.path("old.webm").write_bytes(b"old")
            for output in "old.webm", "new.webm", "new.png":
                with self.assertRaisesRegex(media.Failure, f'{name}".*({cause})'):
                    self.copy(self.path(name), output)
            self.assertEqual(self.path("old.webm").read_bytes(), b"old")
            self.assertFalse(list(self.folder.glob("*new.*")))
        refusal = self.script("denoise.py", self.path("cut.jpg"), status=1)
        self.assertIn(b"truncated", refusal.stderr)


@needs_elements("openh264enc", "avdec_h264", "avenc_aac")
class Writing(MediaCase):
    def sound(self, name, decoder):
        """Returns the bytes of a file's sound."""
        shutil.copy(self.path(name), self.folder / "heard")
        return self.make("sound", f"filesrc location=heard ! {decoder}").read_bytes()

    def test_colours_are_right_in_every_kind_of_file(self):
        clip = self.clip("in.mkv", "matroskamux", f"{VIDEO},colorimetry=bt709")
        for name in "out.png", "out.jpg":
            self.copy(clip, name)
            self.assert_close(centres(self.read(name)), QUARTERS, 3)
            self.assertFalse(centres(self.read(name))[0, 0].any())
        for name in "out.mp4", "out.MOV", "out.mkv", "out.webm", "out.avi":
            with self.subTest(name):
                self.copy(clip, name)
                self.assertEqual(len(self.frames(name)), 5)
                self.assert_close(centres(self.frames(name)[-1]), QUARTERS, 8)

    def test_odd_and_tiny_sizes(self):
        for size, *shapes in (
            ((47, 63), (46, 62), (47, 63)),
            ((1, 3), (16, 48), (16, 48)),
        ):
            picture = self.picture("in.png", np.full((*size, 3), 200, np.uint8))
            for name, shape in zip(("out.mp4", "out.webm"), shapes, strict=True):
                self.copy(picture, name)
                self.assertEqual(self.frames(name)[0].shape, (*shape, 3))
                self.assertAlmostEqual(self.frames(name)[0].mean(), 200, delta=3)

    def test_sound_stays(self):
        clip = self.make(
            "in.mp4",
            f"videotestsrc num-buffers=20 ! {VIDEO} ! openh264enc ! h264parse ! mux. "
            "audiotestsrc num-buffers=20 samplesperbuffer=4800 ! "
            "audio/x-raw,rate=48000,channels=1 ! avenc_aac ! mux. mp4mux name=mux",
        )
        self.copy(clip, "out.mp4")
        packets = "qtdemux name=d d.audio_0"
        self.assertEqual(self.sound("out.mp4", packets), self.sound("in.mp4", packets))
        floats = "decodebin ! audioconvert ! audio/x-raw,format=F32LE"
        for name in "out.webm", "out.mkv", "out.avi":
            demuxer = "avidemux" if name == "out.avi" else "matroskademux"
            decoder = f"{demuxer} name=d d.audio_0 ! {floats}"
            with self.subTest(name):
                self.copy(clip, name)
                self.assertEqual(len(self.frames(name)), 20)
                wave = np.frombuffer(self.sound(name, decoder), "<f4")
                self.assertAlmostEqual(len(wave) / 48000, 2, delta=0.1)
                self.assertAlmostEqual(wave.std(), 0.8 / 2**0.5, delta=0.05)

    def test_a_picture_of_a_video_is_its_first_frame(self):
        source = f"videotestsrc num-buffers=30 horizontal-speed=4 ! {VIDEO}"
        clip = self.make("in.avi", f"{source} ! avenc_mpeg4 ! avimux")
        self.copy(clip, "%d.png")
        self.copy(clip, "first.png", "identity sleep-time=100000")
        self.assert_close(self.read("first.png"), self.read("0.png"))

    def test_numbered_pictures(self):
        self.copy(self.clip("in.mkv", "matroskamux"), "%03d.png")
        self.assertEqual(len(list(self.folder.glob("*.png"))), 5)
        with self.assertRaisesRegex(media.Failure, "destroy"):
            self.copy(self.path("004.png"), "%03d.png")

    def test_links_to_the_input_are_spared(self):
        clip = self.clip("in.mkv", "matroskamux")
        self.path("soft.mkv").symlink_to(clip)
        os.link(clip, self.path("hard.mkv"))
        for name in "soft.mkv", "hard.mkv":
            with self.assertRaisesRegex(media.Failure, "destroy"):
                self.copy(clip.as_uri(), name)

    def test_an_error_leaves_a_video_that_plays(self):
        with self.assertRaises(media.Failure):
            clip = self.clip("in.mkv", "matroskamux")
            self.copy(clip, "out.mp4", "identity error-after=4")
        self.assertEqual(len(self.frames("out.mp4")), 3)

    @needs_elements("testsrcbin")
    def test_progress_and_ctrl_c(self):
        camera = "testbin://video,is-live=true+audio,is-live=true"
        command = *example("motion-mask"), camera, self.path("out.mp4")
        with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
            watchdog = threading.Timer(TIMEOUT, process.kill)
            watchdog.start()
            self.addCleanup(watchdog.cancel)
            self.assertTrue(any(line.startswith(b"Frame") for line in process.stderr))
            process.send_signal(signal.SIGINT)
            self.assertIn(b"Wrote", process.stderr.read())
        self.assertEqual(process.returncode, 0)
        self.assertGreater(len(self.frames("out.mp4")), 1)
