# SPDX-License-Identifier: LGPL-2.1-or-later
"""examples/cameras, on files and on RTSP servers that these tests start."""

import fcntl
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
import unittest
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

import numpy as np
from manual import TIMEOUT
from scriptcase import ScriptCase, example, needs_elements

CAMERA = sys.executable, "-B", str(Path(__file__).with_name("rtsp_camera.py"))
PASSWORD = "hunter@2 zebra"
FRAME_NANOSECONDS = 40_000_000
SECRETS = "hunter|zebra|walrus"


def has_rtsp_server() -> bool:
    check = "import gi; gi.require_version('GstRtspServer', '1.0')"
    command = sys.executable, "-c", check
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def brightness_detector() -> bytes:
    """It finds one box in a white picture, and none in a black one."""
    from onnx import helper, numpy_helper

    constants = {
        "boxes": np.float32([[[0.25, 0.25, 0.75, 0.75]]]),
        "signs": np.float32([[[-4, 4]]]),
    }
    graph = helper.make_graph(
        [
            helper.make_node("ReduceMean", ["x"], ["plane"], axes=[1], keepdims=0),
            helper.make_node("ReduceMean", ["plane"], ["mean"], axes=[1, 2]),
            helper.make_node("Mul", ["mean", "signs"], ["logits"]),
            helper.make_node("Sigmoid", ["logits"], ["scores"]),
        ],
        "g",
        [helper.make_tensor_value_info("x", 1, [1, 3, 8, 8])],
        [helper.make_empty_tensor_value_info(name) for name in ("boxes", "scores")],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])
    return model.SerializeToString()


class Reader(threading.Thread):
    def __init__(self, pipe: IO[str]) -> None:
        super().__init__(daemon=True)
        self.pipe = pipe
        self.lines: list[str] = []

    def run(self) -> None:
        for line in self.pipe:
            self.lines.append(line)

    def text(self) -> str:
        return "".join(self.lines)


@needs_elements("clonnx")
@unittest.skipUnless(find_spec("onnx"), "needs the onnx package")
class CamerasCase(ScriptCase):
    def setUp(self) -> None:
        super().setUp()
        self.model = self.path("model.onnx")
        self.model.write_bytes(brightness_detector())

    def clip(self, pattern: str, frames: int) -> Path:
        return self.make(
            f"{pattern}.avi",
            f"videotestsrc pattern={pattern} num-buffers={frames} ! "
            "video/x-raw,format=I420,width=64,height=48 ! jpegenc ! avimux",
        )

    def spawn(self, *command: object, **variables: str) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            cwd=self.folder,
            env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1", **variables},
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def start(self, *arguments: object, reads: bool = True, **variables: str) -> None:
        command = *example("cameras"), self.model, *arguments
        self.process = self.spawn(*command, **variables)
        self.output, self.log = Reader(self.process.stdout), Reader(self.process.stderr)
        self.log.start()
        if reads:
            self.output.start()

    def finish(self, status: int) -> None:
        self.process.wait(TIMEOUT)
        for reader in filter(Reader.is_alive, (self.output, self.log)):
            reader.join()
        self.assertEqual(self.process.returncode, status, self.log.text())
        self.assertNotRegex(self.log.text(), "CRITICAL|WARNING|Traceback")
        self.assertNotRegex(self.log.text() + self.output.text(), SECRETS)

    def results(self, name: str) -> list[dict[str, Any]]:
        lines = map(json.loads, self.output.lines[:])
        return [line for line in lines if line["stream"] == name]

    def box_counts(self, name: str) -> list[int]:
        return [len(line["results"]) for line in self.results(name)]

    def wait_until(self, is_true: Callable[[], object]) -> None:
        deadline = time.monotonic() + TIMEOUT
        while not is_true():
            self.assertIsNone(self.process.poll(), self.log.text())
            self.assertLess(time.monotonic(), deadline, self.log.text())
            time.sleep(0.05)

    def wait_for_log(self, pattern: str) -> None:
        self.wait_until(lambda: re.search(pattern, self.log.text()))

    def wait_for_frames(self, name: str) -> None:
        count = len(self.results(name))
        self.wait_until(lambda: len(self.results(name)) >= count + 3)


class Files(CamerasCase):
    def test_cameras_on_files(self) -> None:
        white, black = self.clip("white", 7), self.clip("black", 4)
        self.path("list").write_text(f"\ufeff# Two\r\n\r\n{white}\r\nb = {black}\r\n")
        self.start(white, "--list", self.path("list"), "--batch-size=2")
        self.finish(0)
        self.assertEqual(self.box_counts(str(white)), [1] * 7)
        self.assertEqual(self.box_counts(f"{white}#2"), [1] * 7)
        self.assertEqual(self.box_counts("b"), [0] * 4)
        [box] = self.results(str(white))[0]["results"]
        self.assertEqual([box[side] for side in ("x", "y", "width")], [16, 12, 32])
        self.assertRegex(self.log.text(), r"b: ended, 4 frames at [\d.]+ frames/s")

    def test_bad_inputs_stop_no_other(self) -> None:
        self.path("text").write_text("This is no video.\n" * 20)
        causes = {
            "missing.mp4": "No such file",
            self.path("text"): "text file|no video",
            "nonsense://admin:walrus@127.0.0.1/": "No URI handler",
            "rtsp://admin:walrus/zebra@127.0.0.1/": "%2F",
            "rtsp://admin:walrus": "not like rtsp://HOST",
            "rtsp:/admin:walrus@127.0.0.1/": "No such file",
        }
        bad = [f"bad{n}={location}" for n, location in enumerate(causes)]
        self.start(
            *bad, *list(causes)[2:], f"good={self.clip('white', 5)}", "--json=out.json"
        )
        self.finish(1)
        for n, cause in enumerate(causes.values()):
            self.assertRegex(self.log.text(), f"bad{n}: failed: .*({cause})")
        self.assertIn("10 of 11 inputs failed", self.log.text())
        lines = (self.folder / "out.json").read_text().splitlines()
        self.assertEqual([json.loads(line)["stream"] for line in lines], ["good"] * 5)

    def test_refusals(self) -> None:
        clip, address = self.clip("white", 2), "rtsp://admin:walrus@127.0.0.1/"
        precious = clip.read_bytes()
        for cause, *arguments in (
            ("destroy", self.model, clip, "--json", clip),
            ("No such file", address, clip),
            ("unrecognized", self.model, clip, f"--what={address}"),
            ("no-such-device", self.model, clip, "--device=no-such-device"),
            ("from 0 to 1", self.model, clip, "--threshold=7"),
            ("No space left", self.model, clip, "--json=/dev/full"),
        ):
            log = self.script("cameras", *arguments, status=1).stderr.decode()
            self.assertIn(cause, log)
            self.assertNotRegex(log, SECRETS)
        self.assertEqual(clip.read_bytes(), precious)

    def test_streams_are_spread(self) -> None:
        clip = self.clip("white", 2)
        self.start(
            *(f"{name}={clip}" for name in "abc"),
            POCL_DEVICES="pthread pthread",
            GST_CL_DEVICE="",
        )
        self.finish(0)
        shares = re.findall(r"(?m)^Device \d+, (.*): (.*)$", self.log.text())
        if not all(re.match("pthread|cpu", name) for name, _ in shares):
            self.skipTest("PoCL's devices are not the best here")
        self.assertEqual([share for _, share in shares][:2], ["a, c", "b"])
        self.assertEqual([self.box_counts(name) for name in "abc"], [[1, 1]] * 3)


@needs_elements("rtspsrc", "rtpjpegpay")
@unittest.skipUnless(has_rtsp_server(), "needs gir1.2-gst-rtsp-server-1.0")
class Rtsp(CamerasCase):
    def serve(
        self, port: int = 0, password: str = ""
    ) -> tuple[subprocess.Popen[str], int]:
        server = self.spawn(*CAMERA, port, password)
        line = server.stdout.readline()
        self.assertTrue(line, "" if line else server.stderr.read())
        return server, int(line)

    def reserve_port(self) -> int:
        """The port refuses connections until a server of this test listens on it."""
        holder = self.enterContext(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    def test_a_camera_that_drops_is_tried_again(self) -> None:
        steady = f"rtsp://127.0.0.1:{self.serve()[1]}/black"
        port = self.reserve_port()
        self.start(steady, f"gate=rtsp://127.0.0.1:{port}/white", "--timeout=2")

        self.wait_for_log("gate: is down, next try in 2 s: .*connect")
        server, _ = self.serve(port)
        self.wait_for_frames("gate")

        # The connection closes. The pause starts again from its least.
        self.log.lines.clear()
        server.kill()
        server.wait()
        self.wait_for_log("gate: is down, next try in 1 s")
        self.wait_for_frames(steady)
        server, _ = self.serve(port)
        self.wait_for_log("gate: is up")
        self.wait_for_frames("gate")

        # The connection stays open, and is silent.
        self.log.lines.clear()
        server.send_signal(signal.SIGSTOP)
        self.wait_for_log("gate: is down.*no frame for 2 s")
        self.wait_for_frames(steady)
        server.send_signal(signal.SIGCONT)
        self.wait_for_log("gate: is up")

        self.process.send_signal(signal.SIGINT)
        self.finish(0)
        self.assertRegex(self.log.text(), r"gate: stopped, \d+ frames at")
        self.assertEqual(set(self.box_counts("gate")), {1})
        self.assertEqual(set(self.box_counts(steady)), {0})

    def test_passwords(self) -> None:
        place = f"127.0.0.1:{self.serve(password=PASSWORD)[1]}"
        absent = f"127.0.0.1:{self.reserve_port()}"
        self.start(
            f"rtsp://admin:{PASSWORD}@{place}/white",
            f"escaped=rtsp://admin:hunter%402%20zebra@{place}/white",
            f"wrong=rtsp://admin:walrus@{place}/white",
            f"rtsp://{absent}/live?password=walrus&channel=1",
        )
        self.wait_for_frames(f"rtsp://{place}/white")
        self.wait_for_frames("escaped")
        self.wait_for_log("wrong: failed: .*(Unauthorized|Not authorized)")
        self.wait_for_log(r"password=\*\*\*&channel=1: is down")
        self.process.send_signal(signal.SIGTERM)
        self.finish(1)
        self.assertNotIn("wrong: is down", self.log.text())
        self.assertIn("channel=1: failed: it never gave a frame", self.log.text())
        self.assertIn("2 of 4 inputs failed", self.log.text())

    def test_a_busy_detector_drops_frames(self) -> None:
        # A full pipe holds up the detector, on a device of any speed.
        address = f"rtsp://127.0.0.1:{self.serve()[1]}/white"
        self.start(f"a={address}", "--report=1", reads=False)
        fcntl.fcntl(self.process.stdout, fcntl.F_SETPIPE_SZ, 4096)
        stalled = r"a: playing, 0.0 frames/s, (\d+) dropped"
        self.wait_until(
            lambda: sum(map(int, re.findall(stalled, self.log.text()))) >= 20
        )
        resumed = time.time()
        self.output.start()
        self.wait_until(lambda: sum(r["time"] > resumed for r in self.results("a")) > 2)
        self.process.send_signal(signal.SIGINT)
        self.finish(0)
        # Those frames are left out, and do not come late.
        gaps = np.diff([line["timestamp"] for line in self.results("a")])
        self.assertGreater(gaps.max(), 10 * FRAME_NANOSECONDS)
