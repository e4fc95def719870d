#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Copy ONNX's schema without the fields through which messages nest.

protobuf-c parses by recursion with no limit, so a file of deeply nested graphs or
types would overflow its stack. It skips a field that the schema lacks, and nothing
that these fields hold is supported."""

import re
import sys
from pathlib import Path

NESTING = re.compile(
    r"^\s*(optional|repeated) "
    r"(GraphProto (g|graphs)|TypeProto (elem_type|value_type)) = \d+;.*$",
    re.MULTILINE,
)
N_FIELDS = 5


def main(source: Path, target: Path) -> None:
    text, count = NESTING.subn("", source.read_text(encoding="utf-8"))
    if count != N_FIELDS:
        sys.exit(f"{source} has {count} of the {N_FIELDS} fields that nest")
    target.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
