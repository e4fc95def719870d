# SPDX-License-Identifier: LGPL-2.1-or-later
"""An example's command line and exit status."""

import argparse
import re
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from .addresses import hide_passwords, public_name
from .reading import local_path
from .system import Failure, GLib
from .writing import CONTAINERS, PICTURES

INPUT_HELP = "a picture, a video, a URI, or a camera such as /dev/video0"
OUTPUT_HELP = f"a {', '.join((*PICTURES, *CONTAINERS))} file, or the word window"


class Parser(argparse.ArgumentParser):
    def __init__(self, description: str | None) -> None:
        super().__init__(description=description)

    def error(self, message: str) -> NoReturn:
        message = hide_passwords(message)
        self.exit(1, f"{self.format_usage()}{self.prog}: {message}. Try --help.\n")


def number(least: int, most: int) -> Callable[[str], int]:
    """Returns an argument's type: a whole number between the limits."""

    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(
                f'"{text}" is not a whole number from {least} to {most}'
            )
        return int(text)

    return parse


def beside(location: str, word: str) -> str:
    """Names an output in the working folder, of the input's kind if it can be."""
    path = local_path(location)
    if not path:
        # The rest of an address may hold a password.
        found = re.search(r"[^/:]/+([\w.-]+)$", public_name(location).partition("?")[0])
        path = Path(found[1] if found else "stream")
    suffix = path.suffix if path.suffix.lower() in (*CONTAINERS, *PICTURES) else ".mp4"
    return f"{path.stem}-{word}{suffix}"


def run(main: Callable[[], None]) -> None:
    """Calls an example's main function, and turns a failure into one message."""
    name = Path(sys.argv[0]).stem
    try:
        main()
    except Failure as failure:
        sys.exit(f"{name}: {hide_passwords(str(failure))}")
    except GLib.Error as error:
        sys.exit(f"{name}: {hide_passwords(error.message)}")
    except OSError as error:
        file = f'"{public_name(str(error.filename))}": ' if error.filename else ""
        sys.exit(f"{name}: {file}{error.strerror or error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
