# SPDX-License-Identifier: LGPL-2.1-or-later
"""The measuring elements agree with OpenCV on a photograph."""

import sys
import unittest
from pathlib import Path

SKIP = 77
PHOTO = Path("/usr/share/doc/opencv-doc/examples/data/baboon.jpg")

try:
    import cv2
    import gi
    import numpy as np

    gi.require_version("Gst", "1.0")
    from gi.repository import Gst
except (ImportError, ValueError) as missing:
    print(f"SKIP: {missing}")
    sys.exit(SKIP)
if not PHOTO.exists():
    print(f"SKIP: there is no {PHOTO}")
    sys.exit(SKIP)

Gst.init([])
GREY = cv2.imread(str(PHOTO), cv2.IMREAD_GRAYSCALE)
NOISE = np.random.default_rng(1).integers(0, 16, GREY.shape, np.uint16)
DEEP = GREY.astype(np.uint16) * 16 + NOISE + 20000


def run(element, picture):
    """Returns the element's output, and the results that it posted."""
    height, width = picture.shape
    pipeline = Gst.parse_launch(
        f"appsrc name=in caps=other/tensors,format=static,num_tensors=1,"
        f"types={picture.dtype},dimensions=(string)1:{width}:{height}:1,framerate=1/1"
        f" ! {element} ! appsink name=out"
    )
    pipeline.set_state(Gst.State.PLAYING)
    pipeline.get_by_name("in").emit(
        "push-buffer", Gst.Buffer.new_wrapped(picture.tobytes())
    )
    buffer = (
        pipeline.get_by_name("out")
        .emit("try-pull-sample", 300 * Gst.SECOND)
        .get_buffer()
    )
    output = np.frombuffer(buffer.extract_dup(0, buffer.get_size()), np.uint8)
    message = pipeline.get_bus().pop_filtered(Gst.MessageType.ELEMENT)
    pipeline.set_state(Gst.State.NULL)
    return output, items(message.get_structure(), "results") if message else []


def items(structure, name):
    _, array = structure.get_array(name)
    values = map(array.get_nth, range(array.n_values))
    return [v.copy() if isinstance(v, Gst.Structure) else v for v in values]


class Measure(unittest.TestCase):
    def assert_gives(self, element, picture, expected):
        output = run(element, picture)[0].view(expected.dtype)
        np.testing.assert_array_equal(output.reshape(expected.shape), expected)

    def test_histogram(self):
        for picture in GREY, DEEP:
            end = np.iinfo(picture.dtype).max + 1
            (result,) = run("clhistogram bins=100", picture)[1]
            bins = cv2.calcHist([picture], [0], None, [100], [0, end])
            self.assertEqual(items(result, "bins"), bins.ravel().tolist())
            np.testing.assert_allclose(
                [result.get_value(n) for n in ("min", "max", "mean", "deviation")],
                [*cv2.minMaxLoc(picture)[:2], *np.ravel(cv2.meanStdDev(picture))],
                1e-9,
            )

    def test_equalization(self):
        self.assert_gives("clequalize method=histogram", GREY, cv2.equalizeHist(GREY))

    def test_clahe(self):
        for picture, tiles, limit in (
            (GREY, 8, 2),
            (GREY[:301, :400], 8, 2),
            (GREY[:5, :3], 8, 40),
            (GREY, 5, 0),
            (DEEP[:301, :403], 4, 300),
        ):
            self.assert_gives(
                f"clequalize method=clahe tiles={tiles} clip-limit={limit}",
                picture,
                cv2.createCLAHE(limit, (tiles, tiles)).apply(picture),
            )

    def test_colour_maps(self):
        ramp = np.arange(256, dtype=np.uint8).reshape(1, -1)
        for name in "turbo", "inferno", "viridis", "magma", "plasma", "jet":
            colours = cv2.applyColorMap(ramp, getattr(cv2, f"COLORMAP_{name.upper()}"))
            element = f"clcolormap map={name} ! video/x-raw,format=BGR"
            # Each level of jet lies halfway between two bytes.
            np.testing.assert_allclose(
                run(element, ramp)[0].astype(int),
                colours.ravel(),
                0,
                name == "jet",
                err_msg=name,
            )

    def test_regions(self):
        mask = (GREY > 150).astype(np.uint8)
        results = run("clregions min-area=3 max-regions=100000", mask)[1]
        names = "x", "y", "width", "height", "area"
        stats = cv2.connectedComponentsWithStats(mask)[2][1:].tolist()
        self.assertGreater(len(results), 500)
        self.assertEqual(
            sorted([result.get_value(name) for name in names] for result in results),
            sorted(row for row in stats if row[4] >= 3),
        )


unittest.main(verbosity=2, warnings="ignore")
