#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Turn name.cl into a C header that holds its text as name_cl.

A kernel may include a header that the host includes too. Its text takes the place
of the directive, since a driver has no files to look in. What such a header includes
for the host is left out, because a source that names a file is never cached."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^#include "(kernels/.+)"$', re.MULTILINE)
HOST_INCLUDE = re.compile(r"^#include <.+>$", re.MULTILINE)


def read(path: Path) -> str:
    return path.read_text(encoding="ascii")


def escape(path: Path) -> str:
    return str(path).replace(" ", "\\ ")


def main(source: Path, header: Path, depfile: Path) -> None:
    name = re.sub(r"\W", "_", source.name)
    text = read(source)
    whole = INCLUDE.sub(lambda match: read(ROOT / match[1]), text)
    lines = HOST_INCLUDE.sub("", whole).splitlines()
    quoted = (re.sub(r'([\\"?])', r"\\\1", line) for line in lines)
    body = "".join(f'\n  "{line}\\n"' for line in quoted)
    header.write_text(f"static const char {name}[] ={body};\n", encoding="ascii")

    inputs = " ".join(escape(ROOT / p) for p in [__file__, *INCLUDE.findall(text)])
    depfile.write_text(f"{escape(header)}: {inputs}\n", encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
