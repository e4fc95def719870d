# SPDX-License-Identifier: LGPL-2.1-or-later
"""The examples that finish a whole job, on OpenCV's sample pictures and video."""

import json
import signal
import subprocess
import sys
import unittest
from pathlib import Path

import cv2
import numpy as np
from manual import TIDL_DATA, TIMEOUT
from scriptcase import EXAMPLES, ScriptCase, example, needs_elements

DATA = Path("/usr/share/doc/opencv-doc/examples/data")
WALKERS = f"filesrc location={DATA}/vtest.avi ! decodebin"


@unittest.skipUnless(DATA.is_dir(), "needs the package opencv-doc")
class Jobs(ScriptCase):
    @needs_elements("openh264enc", "h264parse")
    def test_false_colour(self):
        """A stereo pair's measured disparity has real holes."""
        disparity = cv2.imread(str(DATA / "aloeGT.png"), 0)[::4, ::4][:272, :318]
        clean = np.where(disparity, disparity.astype("<u2") * 8 + 20000, 0)
        clean[:20, :20] = 0
        frames = np.stack([clean.astype("<u2")] * 3)
        frames[:, 30::9, 30::9] = 65535
        frames.tofile(self.path("in.raw"))
        self.script(
            "false-colour", self.path("in.raw"), self.path("out.mp4"), "--size=318x272"
        )

        self.assertIn(b"avc1", self.path("out.mp4").read_bytes())
        shown = self.frames("out.mp4")
        self.assertEqual(len(shown), 3)
        low, high = np.percentile(clean[clean > 0], (1, 99))
        levels = np.clip((clean - low) / (high - low) * 255, 0, 255).astype(np.uint8)
        error = cv2.absdiff(shown[2], cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO))
        self.assertLess(error[clean > 0].mean(), 8)
        self.assertLess(np.median(error[30::9, 30::9]), 8)
        self.assertLess(shown[2][:12, :12].max(), 8)

    def test_develop_raw(self):
        photo = cv2.imread(str(DATA / "fruits.jpg"))[:300, :402]
        light = (photo[..., ::-1] / 255) ** 2.2 / (2, 1, 1.5)
        y, x = np.indices(photo.shape[:2])
        mosaic = np.rint(light[y, x, y % 2 + x % 2] * (4095 - 256) + 256).astype("<u2")
        mosaic[7::20, 9::21] = 4095
        mosaic.tofile(self.path("in.raw"))
        arguments = self.path("in.raw"), "402x300", "rggb", self.path("out.png")
        # Bare frames do not tell their depth, and a wrong guess would give noise.
        self.assertIn(
            b"--bits", self.script("develop-raw", *arguments, status=1).stderr
        )
        arguments += "--bits=12", "--black=256"

        self.script("develop-raw", *arguments, "--gains", "2", "1", "1.5")
        error = cv2.absdiff(self.read("out.png"), photo)
        self.assertLess(error.mean(), 3)
        self.assertLess(error[7::20, 9::21].mean(), 6)

        self.script("develop-raw", *arguments)
        for colour in cv2.split(self.read("out.png")):
            self.assertAlmostEqual(np.mean(colour == 255), 0.005, delta=0.002)

    @needs_elements("avdec_msmpeg4")
    def test_motion_alarm(self):
        """People walk for three seconds, and then the picture freezes."""
        video = cv2.VideoCapture(str(DATA / "vtest.avi"))
        frames = [video.read()[1] for _ in range(30)]
        clip = cv2.VideoWriter(
            str(self.folder / "in.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (768, 576)
        )
        for frame in frames + frames[-1:] * 25:
            clip.write(frame)
        clip.release()

        lines = self.script("motion-alarm", "in.avi", self.path("out.avi")).stdout
        events = [json.loads(line) for line in lines.splitlines()]
        self.assertEqual([events[0]["event"], events[-1]["event"]], ["start", "end"])
        self.assertEqual({event["event"] for event in events[1:-1]}, {"motion"})
        self.assertTrue(4 <= events[-1]["seconds"] <= 5.2, events[-1])

        boxes = next(event["boxes"] for event in events if event["seconds"] == 2.5)
        self.assertTrue(2 <= len(boxes) <= 8, boxes)
        moving = cv2.absdiff(frames[25], frames[24]).max(axis=2) > 60
        covered = np.zeros_like(moving)
        shown = self.frames("out.avi")[25]
        for x, y, width, height, _ in map(dict.values, boxes):
            covered[y : y + height, x : x + width] = True
            line = shown[y : y + 2, x : x + width].mean(axis=(0, 1))
            self.assertGreater(line[1], line[2] + 40)
        self.assertGreater(covered[moving].mean(), 0.7)
        self.assertLess(covered.mean(), 0.05)

    @unittest.skipUnless(TIDL_DATA.is_dir(), "needs TI's files")
    @needs_elements("avdec_msmpeg4", "vorbisenc", "vp8enc")
    def test_hide_people(self):
        self.make(
            "in.webm",
            "audiotestsrc num-buffers=12 ! vorbisenc ! queue ! both. "
            f"{WALKERS} ! identity eos-after=2 ! vp8enc deadline=1 "
            "target-bitrate=20000000 ! webmmux name=both",
        ).rename(self.folder / "clip.webm")
        self.script("hide-people", TIDL_DATA.resolve(), "clip.webm", "--method=fill")

        (self.folder / "clip-hidden.webm").rename(self.path("out.webm"))
        self.assertIn(b"A_VORBIS", self.path("out.webm").read_bytes())
        is_black = self.frames("out.webm")[0].max(axis=2) < 12
        person, van = is_black[170:220, 505:521], is_black[50:90, 660:710]
        self.assertTrue(person.all())
        self.assertLess(van.mean(), 0.1)
        self.assertLess(is_black.mean(), 0.2)

    def test_camera_wall(self):
        """The shortest clip is the first, and the last one moves to its end."""
        clips = (
            ("baboon.jpg", 120, 120, 5, 2),
            ("fruits.jpg", 320, 180, 25, 20),
            ("home.jpg", 160, 90, 10, 3),
            ("building.jpg", 480, 270, 15, 15),
        )
        for name, width, height, rate, length in clips:
            photo = cv2.resize(cv2.imread(str(DATA / name)), (width, height))
            path = str(self.folder / f"{name}.avi")
            clip = cv2.VideoWriter(
                path, cv2.VideoWriter_fourcc(*"MJPG"), rate, (width, height)
            )
            for index in range(length):
                clip.write(photo if index < length - 1 else 255 - photo)
            clip.release()
        inputs = [f"{clip[0]}.avi" for clip in clips]
        self.script("camera-wall", *inputs, self.path("out.avi"), "--size=320x180")

        shown = self.frames("out.avi")
        self.assertIn(len(shown), (30, 31))
        for n, (name, width, height, rate, length) in enumerate(clips):
            across = 90 * width // height
            x, y = n % 2 * 160 + (160 - across) // 2, n // 2 * 90
            photo = cv2.resize(cv2.imread(str(DATA / name)), (width, height))
            photo = cv2.resize(photo, (across, 90), interpolation=cv2.INTER_AREA)
            for index in 0, 15, 29:
                has_ended = index * rate >= (length - 1) * 30
                tile = shown[index][y : y + 90, x : x + across]
                error = cv2.absdiff(tile, 255 - photo if has_ended else photo)
                self.assertLess(error.mean(), 20, (name, index))
        self.assertLess(shown[0][:88, :30].max(), 12)

    def test_ctrl_c_before_the_first_frame(self):
        """Nobody feeds these sources."""
        (self.folder / "old.avi").write_bytes(b"old")
        command = *example("camera-wall"), *["appsrc://"] * 4, "old.avi"
        with subprocess.Popen(command, stderr=subprocess.PIPE, cwd=self.folder) as wall:
            self.assertIn(b"Starting", wall.stderr.readline())
            wall.send_signal(signal.SIGINT)
            errors = wall.communicate(timeout=TIMEOUT)[1]
        self.assertEqual(wall.returncode, 128 + signal.SIGINT, errors)
        self.assertEqual((self.folder / "old.avi").read_bytes(), b"old")

    @needs_elements("avdec_mpeg4", "mpeg4videoparse", "openh264enc")
    def test_an_avi_with_b_frames_keeps_every_frame(self):
        source = "-f", "lavfi", "-i", "testsrc=size=64x48:rate=25:duration=1"
        self.execute("ffmpeg", "-v", "error", *source, "-bf", "2", "in.avi")
        for name in "out.mp4", "out.mkv":
            self.script("motion-alarm", "in.avi", self.path(name))
            self.assertEqual(len(self.frames(name)), 25)

    def test_a_rate_may_be_a_fraction(self):
        self.path("in.raw").write_bytes(np.arange(32 * 32 * 87, dtype="u2").tobytes())
        options = "--size=32x32", "--rate=8.7"
        self.script("false-colour", self.path("in.raw"), self.path("out.avi"), *options)
        video = cv2.VideoCapture(str(self.path("out.avi")), cv2.CAP_FFMPEG)
        self.assertAlmostEqual(video.get(cv2.CAP_PROP_FPS), 8.7, 2)

    def test_numpy_arrays(self):
        path = DATA / "smarties.png"
        lines = self.script("numpy-arrays.py", path).stdout.splitlines()
        mask = cv2.medianBlur(cv2.imread(str(path), 0), 7) > 120
        areas = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:, 4]
        self.assertIn(f"{mask.mean():.0%}".encode(), lines[0])
        self.assertAlmostEqual(int(lines[1].split()[0]), areas.max(), delta=500)

    def test_arrays_of_any_shape(self):
        program = f"""if True:
            import sys
            sys.path.insert(0, {str(EXAMPLES)!r})
            import numpy as np
            from media import Failure
            from media.arrays import Filter

            ramp = np.arange(5 * 7 * 3).reshape(5, 7, 3)
            with Filter("clbitwise operation=not ! clhistogram bins=2") as invert:
                for array in ramp.astype("u1")[::-1], ramp[..., 0].astype(">u2"):
                    output, results = invert(array)
                    assert np.array_equal(output, ~array)
                    first = np.atleast_3d(output)[..., 0]
                    assert results["histogram"][0]["max"] == first.max()
            with Filter("clhistogram") as measure:
                assert np.array_equal(measure(ramp.astype("f4"))[0], ramp)
                try:
                    measure(ramp.astype("i4"))
                except Failure as failure:
                    print(failure)
                assert np.array_equal(measure(ramp.astype("f4"))[0], ramp)
        """
        self.assertIn(b"int32", self.execute(sys.executable, "-c", program).stdout)

    def run_with_media(self, program):
        start = f"import sys; sys.path.insert(0, {str(EXAMPLES)!r})\nif True:"
        return self.execute(sys.executable, "-c", start + program)

    def test_outputs_are_named_after_addresses(self):
        names = {
            "a%20b.mkv": "a%20b-x.mkv",
            "file:///videos/a%20b.mkv": "a b-x.mkv",
            "file:/videos/a%20b.mkv": "a b-x.mkv",
            "/dev/video0": "video0-x.mp4",
            "https://camera.invalid/a.webm?token=se.cret": "a-x.webm",
            "rtsp://me:secret@camera.invalid": "stream-x.mp4",
            "rtsp://me:secret@camera.invalid/live": "live-x.mp4",
            "rtsp://camera.invalid/user=me&password=secret": "stream-x.mp4",
        }
        printed = self.run_with_media(f"""
            from media import beside
            for name in {list(names)}:
                print(beside(name, "x"))
        """).stdout
        self.assertEqual(printed.decode().splitlines(), list(names.values()))

    def test_progress_follows_the_longest_input(self):
        printed = self.run_with_media("""
            from media.job import FrameSource, Progress
            picture, clip = (FrameSource("", "", iter(()), n) for n in (1, 200))
            picture.frames, clip.frames = 1, 50
            progress = Progress([picture, clip])
            for has_begun in False, True:
                progress.due = 0
                progress.show(has_begun)
        """).stderr
        self.assertRegex(printed, b"^Starting.*\nFrame 50, 25%\n$")

    @needs_elements("vorbisenc", "vp8enc")
    def test_ctrl_c_ends_the_sound_with_the_picture(self):
        """Ten of 100 frames are written, and by then all the sound has been read."""
        self.make(
            "in.webm",
            "audiotestsrc num-buffers=100 samplesperbuffer=4410 ! vorbisenc ! queue ! "
            "both. videotestsrc num-buffers=100 ! "
            "video/x-raw,width=64,height=48,framerate=10/1 ! vp8enc deadline=1 ! "
            "webmmux name=both",
        ).rename(self.folder / "in.webm")
        self.run_with_media("""
            import signal
            import media

            def interrupt(frame):
                if frame["running-time"] == media.Gst.SECOND:
                    signal.raise_signal(signal.SIGINT)

            job = media.Job()
            job.run(
                f"{job.read('in.webm')} ! identity sleep-time=100000 ! clhistogram ! "
                f"{job.write('out.webm')}",
                interrupt,
            )
        """)
        (self.folder / "out.webm").rename(self.path("out.webm"))
        picture_seconds = len(self.frames("out.webm")) / 10
        self.path("out.webm").rename(self.folder / "out.webm")
        sound = self.make(
            "sound.raw",
            "filesrc location=out.webm ! matroskademux ! vorbisdec ! audioconvert ! "
            "audio/x-raw,format=S8,channels=1",
        )
        self.assertLess(picture_seconds, 8)
        self.assertAlmostEqual(sound.stat().st_size / 44100, picture_seconds, delta=0.5)

    def test_bad_arguments(self):
        self.path("same.avi").write_bytes(bytes(64))
        for name, *arguments in (
            ("camera-wall", "IN", "IN", "IN", "IN", "OUT"),
            ("develop-raw", "IN", "8x8", "rggb", "OUT", "--bits=8"),
            ("false-colour", "IN", "OUT", "--size=8x4"),
            ("hide-people", ".", "IN", "OUT"),
            ("motion-alarm", "IN", "--events", "OUT"),
        ):
            same = [self.path("same.avi") if w.isupper() else w for w in arguments]
            self.assertIn(b"destroy", self.script(name, *same, status=1).stderr)
        self.assertEqual(self.path("same.avi").read_bytes(), bytes(64))
        arguments = self.path("same.avi"), "out.avi", "--size=5x5"
        result = self.script("false-colour", *arguments, status=1)
        self.assertIn(b"a frame has 50", result.stderr)
        result = self.script("false-colour", "file://[a", "out.avi", status=1)
        self.assertIn(b"not a valid address", result.stderr)
        self.assertIn(b"usage", self.script("numpy-arrays.py", "--help").stdout)
