# SPDX-License-Identifier: LGPL-2.1-or-later
"""Includes point one way: to a file's own room or an earlier one, never in a circle."""

import graphlib
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# A room may use those before it. The folders that a star stands for may use each
# other, as long as that makes no circle.
ROOMS = [
    "gst/cl",
    "gst/cl/format",
    "gst/cl/results",
    "gst/cl/device",
    "gst/cl/memory",
    "gst/cl/interop",
    "gst/cl/fusion",
    "gst/cl/base",
    "gst/cl/window",
    "gst/common",
    "gst/ops/*",
    "gst/nn/*",
    "gst/elements",
    "gst/elements/*",
]
FIRST_WITH_OPENCL = ROOMS.index("gst/cl/device")
FIRST_OUTSIDE_LIBRARY = ROOMS.index("gst/common")
MOST_C_FILES = 22
UMBRELLA = Path("gst/cl/cl.h")


def rank(path):
    """The place of a file's room in the table, or None."""
    folder = path.parent
    for index, room in enumerate(ROOMS):
        if folder == Path(room) or (
            room.endswith("*") and Path(room).parent in folder.parents
        ):
            return index
    return None


def module(path):
    """name.c, name.h, name-private.h and name-part.c are one module."""
    return str(path.parent / path.stem.split("-")[0])


def read_includes(path):
    text = (ROOT / path).read_text(encoding="utf-8")
    return re.findall(r'^#include [<"](.*)[>"]', text, re.M)


FILES = sorted(p.relative_to(ROOT) for p in (ROOT / "gst").rglob("*.[ch]"))
INCLUDES = [
    (path, target.resolve().relative_to(ROOT))
    for path in FILES
    if path != UMBRELLA
    for name in read_includes(path)
    for target in {ROOT / path.parent / name, ROOT / name}
    if target.is_file() and not name.startswith("kernels/")
]


def find_circle(node_of, includes):
    graph = graphlib.TopologicalSorter()
    for path, target in includes:
        if node_of(path) != node_of(target):
            graph.add(node_of(path), node_of(target))
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def folder_of(path):
    return "the library" if path == UMBRELLA else str(path.parent)


class Rooms(unittest.TestCase):
    def assert_none(self, found):
        self.assertFalse(found, "".join(f"\n  {a}: {b}" for a, b in found))

    def test_every_file_is_in_a_room(self):
        self.assertGreater(len(INCLUDES), len(FILES))
        self.assertEqual([path for path in FILES if rank(path) is None], [])

    def test_includes_point_to_earlier_rooms(self):
        self.assert_none([(a, b) for a, b in INCLUDES if rank(b) > rank(a)])

    def test_no_folders_make_a_circle(self):
        self.assertIsNone(find_circle(folder_of, INCLUDES))

    def test_no_files_make_a_circle(self):
        # A header with no code of its own declares what a room's files share.
        with_code = {module(path) for path in FILES if path.suffix == ".c"}
        includes = [(a, b) for a, b in INCLUDES if module(a) in with_code]
        self.assertIsNone(find_circle(module, includes))

    def test_only_outsiders_include_the_whole_library(self):
        inside = [(a, b) for a, b in INCLUDES if rank(a) < FIRST_OUTSIDE_LIBRARY]
        self.assert_none([(a, b) for a, b in inside if b == UMBRELLA])

    def test_outsiders_use_public_headers(self):
        self.assert_none(
            [
                (a, b)
                for a, b in INCLUDES
                if rank(b) < FIRST_OUTSIDE_LIBRARY <= rank(a) and "-private" in b.name
            ]
        )

    def test_the_first_rooms_need_no_opencl(self):
        self.assert_none(
            [
                (path, name)
                for path in FILES
                if rank(path) < FIRST_WITH_OPENCL
                for name in read_includes(path)
                if name.startswith("CL/")
            ]
        )

    def test_rooms_are_small(self):
        folders = [path.parent for path in FILES if path.suffix == ".c"]
        sizes = {(folder, folders.count(folder)) for folder in folders}
        self.assert_none([(a, size) for a, size in sizes if size > MOST_C_FILES])


unittest.main(verbosity=2)
