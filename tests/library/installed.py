# SPDX-License-Identifier: LGPL-2.1-or-later
"""Uses an installation as its users would.

Unless --prefix names one, it installs the build that --build names in a new prefix.
Without that, or with GST_CL_TEST_LONG, it builds a copy of this tree, and removes the
sources and the build before the tests.
"""

import argparse
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WIDTH, HEIGHT, FRAMES = 20, 9, 3
GREY = f"rawvideoparse format=gray8 width={WIDTH} height={HEIGHT}"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--prefix", type=Path, help="one that the system searches")
parser.add_argument("--build", type=os.path.abspath)
parser.add_argument("--introspection", default="enabled")
parser.add_argument("--model-writer", type=os.path.abspath)
options, test_names = parser.parse_known_args()

scratch = tempfile.TemporaryDirectory()
work = Path(scratch.name)
prefix = options.prefix or work / "any prefix"
env = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("GST_PLUGIN_PATH", "LD_LIBRARY_PATH", "MESON_"))
} | {"GST_REGISTRY_1_0": str(work / "registry.bin"), "G_DEBUG": "fatal-criticals"}


def call(*command, **variables):
    return subprocess.run(
        command, cwd=work, env=env | variables, capture_output=True, text=True
    )


def run(*command, **variables):
    result = call(*command, **variables)
    assert result.returncode == 0, f"{command}\n{result.stdout}\n{result.stderr}"
    return result


def prepend(name, path):
    env[name] = os.pathsep.join(filter(None, [str(path), env.get(name)]))


def install_the_build():
    listing = run("meson", "introspect", "--buildoptions", options.build).stdout
    settings = {option["name"]: option["value"] for option in json.loads(listing)}
    staging = work / "staging"
    run("meson", "install", "-C", options.build, "--no-rebuild", "--destdir", staging)
    shutil.move(f"{staging}{settings['prefix']}", prefix)
    if settings["libdir"] != "lib":
        shutil.move(prefix / settings["libdir"], staging / "lib")
        shutil.rmtree(prefix / "lib", ignore_errors=True)
        shutil.move(staging / "lib", prefix / "lib")

    facts = prefix / "lib/pkgconfig/gstreamer-cl-1.0.pc"
    places = {"prefix": str(prefix).replace(" ", "\\ "), "libdir": "${prefix}/lib"}
    place = re.compile(r"^(prefix|libdir)=.*", re.M)
    facts.write_text(place.sub(lambda m: f"{m[1]}={places[m[1]]}", facts.read_text()))


def install_a_copy():
    source, build = work / "source", work / "build"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build*"))
    run(
        *("meson", "setup", build, source, f"--prefix={prefix}", "--libdir=lib"),
        *("--buildtype=plain", "-Dtests=disabled"),
        f"-Dintrospection={options.introspection}",
    )
    run("meson", "install", "-C", build)
    shutil.rmtree(source)
    shutil.rmtree(build)


def install():
    if options.build and "GST_CL_TEST_LONG" not in os.environ:
        install_the_build()
    else:
        install_a_copy()
    prepend("GST_PLUGIN_PATH", prefix / "lib/gstreamer-1.0")
    prepend("PKG_CONFIG_PATH", prefix / "lib/pkgconfig")
    prepend("GI_TYPELIB_PATH", prefix / "lib/girepository-1.0")


def setUpModule():
    if not options.prefix:
        install()
    shutil.copytree(ROOT / "examples/library", work / "examples")
    shutil.copy(ROOT / "examples/tidl-results.py", work)
    shutil.copytree(ROOT / "examples/media", work / "media")
    run("meson", "setup", "-Dwerror=true", "examples/build", "examples")
    run("meson", "compile", "-C", "examples/build")
    prepend("GST_PLUGIN_PATH", work / "examples/build")


def tearDownModule():
    scratch.cleanup()


def python_with_gi():
    probe = "import gi; gi.require_version('Gst', '1.0')"
    if call(sys.executable, "-c", probe).returncode != 0:
        raise unittest.SkipTest("Python has no bindings for GStreamer")
    return sys.executable


def write_noise(name):
    samples = random.Random(name).randbytes(WIDTH * HEIGHT * FRAMES)
    (work / name).write_bytes(samples)
    return samples


def launch(pipeline, **variables):
    words = f"{pipeline} ! filesink location=out".split()
    log = run("gst-launch-1.0", "-q", *words, **variables).stderr
    return (work / "out").read_bytes(), log


TRACE = {"GST_TRACERS": "clstats", "GST_DEBUG": "GST_TRACER:7"}


def traced(log, element):
    (record,) = re.findall(rf"clstats, element=\(string\){element},.*", log)
    return {k: int(v) for k, v in re.findall(r"([\w-]+)=\(guint64\)(\d+)", record)}


def median(samples, frame, x, y):
    return sorted(
        samples[
            (frame * HEIGHT + min(max(y + j, 0), HEIGHT - 1)) * WIDTH
            + min(max(x + i, 0), WIDTH - 1)
        ]
        for j in range(-2, 3)
        for i in range(-2, 3)
    )[12]


class Installed(unittest.TestCase):
    def test_everything_comes_from_the_prefix(self):
        page = run("gst-inspect-1.0", "opencl").stdout
        plugin = Path(re.search(r"Filename +(.*)", page)[1])
        library = re.search(r"libgstcl\S+ => (.*) \(", run("ldd", plugin).stdout)[1]
        for path in (plugin, Path(library)):
            self.assertIn(prefix.resolve(), path.resolve().parents)

    def test_main_job(self):
        samples = write_noise("a")
        actual, _ = launch(
            f"filesrc location=a ! {GREY} ! clmedian radius=2 ! "
            "clbitwise operation=xor scalar=85"
        )
        expected = bytes(
            median(samples, frame, x, y) ^ 85
            for frame in range(FRAMES)
            for y in range(HEIGHT)
            for x in range(WIDTH)
        )
        self.assertEqual(actual, expected)

    def test_each_header_stands_alone(self):
        flags = shlex.split(run("pkg-config", "--cflags", "gstreamer-cl-1.0").stdout)
        folder = prefix / "include/gstreamer-1.0"
        headers = sorted(path.relative_to(folder) for path in folder.rglob("*.h"))
        self.assertIn("cl.h", [header.name for header in headers])
        strict = [*flags, "-fsyntax-only", "-Wall", "-Wextra", "-Werror"]
        for header in headers:
            (work / "use.c").write_text(f"#include <{header}>\n")
            run("cc", "-std=c11", *strict, "use.c")
            if header.name == "cl.h" and shutil.which("c++"):
                run("c++", "-x", "c++", *strict, "use.c")

    def test_application_moves_no_picture(self):
        size, specks = 320 * 240, 40 * 30
        expected = [
            f"Frame {i}: the sum was {(size - specks) * grey + specks * 255}, "
            f"and is {size * grey}"
            for i, grey in enumerate(range(100, 105))
        ] + ["Bytes moved for the application: 0"]

        for force in ("", "discrete", "hand-over"):
            with self.subTest(force):
                result = run(
                    "examples/build/share-context", GST_CL_FORCE=force, **TRACE
                )
                self.assertEqual(result.stdout.splitlines(), expected)
                stats = traced(result.stderr, "median")
                self.assertEqual(stats["launches"], 5)
                for field in ("bytes-uploaded", "bytes-downloaded", "bytes-staged"):
                    self.assertEqual(stats[field], 0, field)

    def test_point_wise_element_fuses(self):
        samples = write_noise("a")
        actual, log = launch(
            f"filesrc location=a ! {GREY} ! myposterize name=own step=10 ! "
            "clbitwise operation=not",
            **TRACE,
        )
        self.assertEqual(actual, bytes(255 - x // 10 * 10 for x in samples))
        self.assertEqual(traced(log, "own")["launches"], 0)

    def test_element_with_two_inputs(self):
        pairs = zip(write_noise("a"), write_noise("b"), strict=True)
        actual, _ = launch(
            f"filesrc location=b ! {GREY} ! mean.sink_1 "
            f"filesrc location=a ! {GREY} ! mean.sink myaverage name=mean"
        )
        self.assertEqual(actual, bytes((a + b + 1) // 2 for a, b in pairs))

    def test_window_filter(self):
        samples = write_noise("a")
        actual, _ = launch(f"filesrc location=a ! {GREY} ! mycontrast")
        for y, x in ((0, 0), (3, 5), (HEIGHT - 1, WIDTH - 1)):
            window = [
                samples[row * WIDTH + column]
                for row in range(max(y - 1, 0), min(y + 2, HEIGHT))
                for column in range(max(x - 1, 0), min(x + 2, WIDTH))
            ]
            self.assertEqual(actual[y * WIDTH + x], max(window) - min(window))

    def test_elements_are_short(self):
        for name in ("average.c", "contrast.c", "posterize.c"):
            self.assertLess((work / "examples" / name).read_text().count("\n"), 100)

    @unittest.skipIf(options.introspection == "disabled", "built without it")
    def test_introspection(self):
        script = """if True:
            import gi
            gi.require_versions({"Gst": "1.0", "GstCL": "1.0"})
            from gi.repository import Gst, GstCL
            Gst.init([])
            context = GstCL.Context.obtain(None)
            element = Gst.ElementFactory.make("clmedian")
            assert isinstance(element, GstCL.Filter)
            element.set_context(context.to_gst_context(True))
            element.set_state(Gst.State.PAUSED)
            assert element.get_property("device-name") == context.get_device().name
            element.set_state(Gst.State.NULL)
            memory = GstCL.memory_new(context, b"abc")
            assert GstCL.memory_get_context(memory) == context
            caps = Gst.Caps.from_string(
                "other/tensors,format=static,num_tensors=1,types=int16,"
                "dimensions=(string)3:8:6:2")
            # If Python allocates too little, many of these damage the heap.
            _, info = [GstCL.FrameInfo.from_caps(caps) for _ in range(1000)][0]
            print(info.size, info.dimensions, GstCL.CAPS_FEATURE_MEMORY_OPENCL)
        """
        # A typelib names its library without a folder.
        result = run(python_with_gi(), "-c", script, LD_LIBRARY_PATH=prefix / "lib")
        self.assertEqual(result.stdout, "576 [3, 8, 6, 2] memory:OpenCLMemory\n")

    @unittest.skipUnless(options.model_writer, "there is no --model-writer")
    def test_script_reads_tidl_results(self):
        script = (python_with_gi(), "tidl-results.py")
        lines = run(options.model_writer).stdout.splitlines()
        boxes = [[float(word) for word in line.split()] for line in lines]
        threshold = (boxes[5][1] + boxes[6][1]) / 2
        (work / "labels").write_text("zero\none\ntwo\n")
        (work / "config").write_text(
            "netBinFile = net.bin\nparamsBinFile = params.bin\npreProcType = 4\n"
            "inWidth = 22\ninHeight = 14\ninNumChannels = 3\n"
        )
        launch(
            "filesrc location=input.raw ! rawvideoparse format=bgrp width=22 height=14 "
            "plane-strides=<22,22,22> plane-offsets=<0,308,616> ! videoconvert ! pngenc"
        )

        arguments = ("config", "out", "--labels=labels", f"--threshold={threshold}")
        results = json.loads(run(*script, *arguments).stdout)["results"]
        self.assertEqual(len(results), 6)
        for result, (class_id, score, *edges) in zip(results, boxes[:6], strict=True):
            self.assertEqual(result["label"], ("zero", "one", "two")[int(class_id)])
            self.assertAlmostEqual(result["score"], score, 4)
            x, y = result["x"], result["y"]
            actual = (x, y, x + result["width"], y + result["height"])
            for pixel, edge, length in zip(actual, edges, (22, 14) * 2, strict=True):
                self.assertAlmostEqual(pixel, min(max(edge, 0), 1) * length, delta=0.51)

        failure = call(*script, "no-config", "out")
        self.assertEqual(failure.returncode, 1)
        self.assertRegex(failure.stderr, r"tidl-results: .*no-config")


unittest.main(argv=[sys.argv[0], "-v", *test_names])
