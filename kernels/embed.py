#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Turn name.cl into a C header that holds its text as name_cl."""

import re
import sys
from pathlib import Path


def main(source: Path, header: Path) -> None:
    name = re.sub(r"\W", "_", source.name)
    lines = source.read_text(encoding="ascii").splitlines()
    quoted = (re.sub(r'([\\"?])', r"\\\1", line) for line in lines)
    body = "".join(f'\n  "{line}\\n"' for line in quoted)
    header.write_text(f"static const char {name}[] ={body};\n", encoding="ascii")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
