# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs every gst-launch-1.0 command of the manual, or of the pages named.

Each page gets an empty folder with a link to examples, the kernels that it shows
(C blocks that start with /* NAME.cl */), and made-up files for the inputs that it
names. A command runs as it is written, except that displays and cameras are
replaced, endless sources end, and a TCP server takes any free local port.
"""

import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from unittest import SkipTest

from manual import ENCODERS, FENCED, PAGES, ROOT, TIDL_DATA, TIMEOUT, make_media

ONNX_DATA = Path(os.environ.get("GST_CL_TEST_ONNX_DATA", ROOT / "../shared/onnx"))
TOOL = "gst-launch-1.0"
STAND_INS = {"autovideosink": "fakesink", "v4l2src": "videotestsrc"}
LOCAL_HOST = "host=127.0.0.1"
COMPLAINT = re.compile(r"CRITICAL|WARNING|^ERROR", re.MULTILINE)


def commands(text):
    """Yields each command's environment and arguments, wherever it stands."""
    joined = re.sub(r"\\\n", " ", text)
    start = rf"((?:\w+=(?:\"[^\"]*\"|'[^']*'|\S*) +)*){TOOL} "
    for match in re.finditer(rf"{start}([^`\n]* ! [^`\n]*)", joined):
        variables = dict(word.split("=", 1) for word in shlex.split(match[1]))
        yield variables, shlex.split(match[2], comments=True)


def elements(words, name):
    """Yields the index of each such element, and its properties."""
    for index, word in enumerate(words):
        if word == name:
            properties = {}
            for later in words[index + 1 :]:
                if not re.match(r"[\w-]+=", later):
                    break
                properties.update([later.split("=", 1)])
            yield index, properties


def make_inputs(words, folder):
    for _, properties in elements(words, "filesrc"):
        path = folder / properties["location"]
        assert path.resolve().is_relative_to(folder), f"{path} is no relative name"
        if path.exists():
            continue
        if path.suffix in ENCODERS:
            make_media(path)
        else:
            size = 2 * int(properties["blocksize"])
            path.write_bytes(random.Random(1).randbytes(size))


def with_onnx_files(words):
    for word in words:
        key, _, name = word.partition("=")
        if key == "model":
            if not (ONNX_DATA / name).is_file():
                raise SkipTest(f"it needs {name}; set GST_CL_TEST_ONNX_DATA")
            word = f"{key}={(ONNX_DATA / name).resolve()}"
        yield word


def with_tidl_files(words):
    words = list(words)
    for word in words:
        key, _, name = word.partition("=")
        if "cltidl" in words and key in ("config", "labels", "network", "parameters"):
            if not (TIDL_DATA / "test/testvecs").is_dir():
                raise SkipTest("it needs TI's files; set GST_CL_TEST_TIDL_DATA")
            found = next(TIDL_DATA.rglob(Path(name).name), None)
            assert found, f"TI's files have no {name}"
            word = f"{key}={found.resolve()}"
        yield word


def adapt(words, port):
    """Nothing may reach the network, but for a server that this test started."""
    for word in words:
        assert "://" not in word and not re.match(r"(udp|multiudp|rtsp)s", word), word
        assert not word.startswith("host=") or word == LOCAL_HOST, word
    if is_server(words):
        port = 0
    for name in (word for word in words if word.startswith("tcp")):
        assert port is not None, "a client needs a server before it"
        for _, properties in elements(words, name):
            assert {"host", "port"} <= set(properties), f"{name} needs host and port"

    words = with_onnx_files(with_tidl_files(words))
    words = [STAND_INS.get(word, word) for word in words]
    words = [f"port={port}" if word.startswith("port=") else word for word in words]
    for index, properties in reversed(list(elements(words, "videotestsrc"))):
        if "num-buffers" not in properties:
            words.insert(index + 1, "num-buffers=30")
    return words


def is_server(words):
    return "tcpserversrc" in words or "tcpserversink" in words


class Run:
    def __init__(self, variables, words, folder):
        self.words, self.folder, self.output = words, folder, ""
        self.process = subprocess.Popen(
            [TOOL, *(["-v"] if is_server(words) else []), *words],
            cwd=folder,
            env=os.environ | {"LC_ALL": "C.UTF-8"} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        self.watchdog = threading.Timer(TIMEOUT, self.process.kill)
        self.watchdog.daemon = True
        self.watchdog.start()

    def await_port(self):
        for line in self.process.stdout:
            self.output += line
            if match := re.search(r"current-port = ([1-9]\d*)", line):
                return match[1]
        raise AssertionError(self.output)

    def finish(self):
        self.output += self.process.stdout.read()
        status = self.process.wait()
        self.watchdog.cancel()
        if status != 0 and "needs images" in self.output:
            raise SkipTest("the device has no images")
        assert status == 0 and not COMPLAINT.search(self.output), self.output[-3000:]
        for _, properties in elements(self.words, "filesink"):
            path = self.folder / properties["location"]
            assert path.is_char_device() or path.stat().st_size, f"{path} is empty"


def run_page(page, folder):
    """Yields PASS, SKIP or FAIL for each command."""
    text = page.read_text(encoding="utf-8")
    (folder / "examples").symlink_to(ROOT / "examples")
    for _, block in FENCED.findall(text):
        if match := re.match(r"/\* (\w+\.cl) \*/", block):
            (folder / match[1]).write_text(block, encoding="utf-8")

    server = port = None
    for variables, words in commands(text):
        outcome, reason = "PASS", ""
        try:
            if "POCL_DEVICES" in variables and "GST_CL_DEVICE" in os.environ:
                raise SkipTest("it sets up PoCL, and GST_CL_DEVICE names the device")
            adapted = adapt(words, port)
            make_inputs(adapted, folder)
            run = Run(variables, adapted, folder)
            if is_server(words):
                server, port = run, run.await_port()
                continue
            run.finish()
            if server:
                server.finish()
        except SkipTest as skip:
            outcome, reason = "SKIP", f"\n{skip}"
        except AssertionError as failure:
            outcome, reason = "FAIL", f"\n{failure}"
        if server:
            server.process.kill()
        server = port = None
        print(f"{outcome} {page.name}: {shlex.join(words)}{reason}", flush=True)
        yield outcome
    if server:
        server.process.kill()
        print(f"FAIL {page.name}: a server has no client after it")
        yield "FAIL"


def main():
    outcomes = []
    for page in [Path(name) for name in sys.argv[1:]] or PAGES:
        with tempfile.TemporaryDirectory() as folder:
            outcomes += run_page(page, Path(folder).resolve())
    print({outcome: outcomes.count(outcome) for outcome in ("PASS", "SKIP", "FAIL")})
    return "FAIL" in outcomes or "PASS" not in outcomes


sys.exit(main())
