# SPDX-License-Identifier: LGPL-2.1-or-later
"""The library exports what its headers declare, and they document all of it.

Takes the library, the plugin and the installed headers.
"""

import re
import subprocess
import sys
import unittest
from pathlib import Path

library, plugin, *headers = map(Path, sys.argv[1:])
text = "\n".join(header.read_text() for header in headers)
comments = dict(re.findall(r"/\*\*\n \* (\w+):(.*?)\*/", text, re.S))
code = re.sub(r"/\*(?!< private).*?\*/", "", text, flags=re.S)

# Values that kernels or macros lay out, or that are parts of a struct that grows.
FIXED_STRUCTS = {
    "GstCLArg",
    "GstCLComponentInfo",
    "GstCLPlane",
    "GstCLPlaneInfo",
    "GstCLStepParams",
    "GstCLTurn",
    "GstCLWindowGrid",
}
TYPE_MACRO = re.compile(r"GST_(TYPE|IS)_CL_\w+|GST_CL_(MULTI_)?FILTER\w*")


def last_word(declaration):
    return re.findall(r"\w+|\.\.\.", re.sub(r"\[.*?\]", "", declaration))[-1]


def exports(path):
    table = subprocess.check_output(["nm", "-D", "--defined-only", path], text=True)
    names = {line.split()[-1] for line in table.splitlines()}
    # Some linkers and sanitizers add names of their own.
    return {name for name in names if not name.startswith("_")}


def fields(body):
    public = body.split("/*< private >*/")[0]
    public = re.sub(r"\(\*(\w+)\) \(.*?\)", r"\1", public, flags=re.S)
    return [last_word(field) for field in public.split(";")[:-1]]


final_types = dict(
    re.findall(r"GST_CL_API\s+G_DECLARE_FINAL_TYPE \(\s*(\w+),\s*(\w+)", code)
)
functions = {
    name: (result.strip(), [last_word(p) for p in parameters.split(",") if p != "void"])
    for result, name, parameters in re.findall(
        r"GST_CL_API\s([\w\s*]+?)(gst_\w+) \((.*?)\)", code, re.S
    )
}
callbacks = {
    name: [last_word(parameter) for parameter in parameters.split(",")]
    for name, parameters in re.findall(r"typedef \w+ \(\*(\w+)\) \((.*?)\)", code, re.S)
}
structs = {
    name: body
    for body, name in re.findall(r"typedef struct {(.*?)} (\w+);", code, re.S)
} | dict(re.findall(r"^struct _(\w+) {(.*?)^};", code, re.S | re.M))
enums = {
    name: re.findall(r"^  (\w+)", body, re.M)
    for body, name in re.findall(r"typedef enum {(.*?)} (\w+);", code, re.S)
}
macros = {
    name: re.findall(r"\w+", parameters)
    for name, parameters in re.findall(r"#define (\w+)(\(.*?\))?", code)
    if name.startswith("GST_") and not TYPE_MACRO.fullmatch(name)
}
opaque = set(re.findall(r"typedef struct _\w+ (\w+)(?<!Private);", code)) - {*structs}


class Api(unittest.TestCase):
    def test_exports_are_the_declarations(self):
        declared = {*functions, *(f"{name}_get_type" for name in final_types.values())}
        self.assertEqual(exports(library), declared)

    def test_plugin_exports_its_entry_points_only(self):
        self.assertEqual(
            exports(plugin),
            {"gst_plugin_opencl_get_desc", "gst_plugin_opencl_register"},
        )

    def test_every_public_header_is_installed_and_included(self):
        folder = headers[0].parent
        found = (p for p in folder.rglob("*.h") if "-private" not in p.name)
        public = {str(p.relative_to(folder)) for p in found}
        installed = (str(header.relative_to(folder)) for header in headers)
        self.assertEqual(public, {"cl-prelude.h", *installed})
        included = re.findall(r"<gst/cl/(.*)>", (folder / "cl.h").read_text())
        self.assertEqual(public, {"cl-prelude.h", "cl.h", *included})

    def test_everything_is_documented(self):
        parts = (
            {name: parameters for name, (_, parameters) in functions.items()}
            | {name: fields(body) for name, body in structs.items()}
            | {name: [] for name in [*final_types, *opaque]}
            | callbacks
            | enums
            | macros
        )
        for name, expected in parts.items():
            with self.subTest(name):
                self.assertTrue(name in comments, "it has no comment")
                described = re.findall(r"^ \* @([\w.]+): \S", comments[name], re.M)
                self.assertEqual(described, expected)
                self.assertRegex(comments[name], r"\n \* \S")
        self.assertEqual(set(comments) - set(parts), set())

    def test_results_are_documented(self):
        for name, (result, _) in functions.items():
            with self.subTest(name):
                self.assertEqual("Returns:" in comments.get(name, ""), result != "void")

    def test_structs_have_room_to_grow(self):
        fixed = {name for name, body in structs.items() if "_gst_reserved" not in body}
        self.assertEqual(fixed, FIXED_STRUCTS)


unittest.main(argv=sys.argv[:1], verbosity=2)
