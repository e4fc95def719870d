# SPDX-License-Identifier: LGPL-2.1-or-later
"""How the examples open their inputs and write their outputs.

    job = media.Job()
    job.run(f"{job.read('in.mp4')} ! clmedian radius=2 ! {job.write('out.mp4')}")

The examples use the plugin in this checkout's build folder if there is one, and
else the installed plugin.
"""

from .command import INPUT_HELP, OUTPUT_HELP, Parser, beside, number, run
from .job import Job
from .reading import COLOUR
from .results import Fields, print_json
from .system import Failure, Gst, quote

__all__ = [
    "COLOUR",
    "INPUT_HELP",
    "OUTPUT_HELP",
    "Failure",
    "Fields",
    "Gst",
    "Job",
    "Parser",
    "beside",
    "number",
    "print_json",
    "quote",
    "run",
]
