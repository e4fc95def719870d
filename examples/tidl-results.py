#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs a TIDL model on a picture or a video, and prints a line of JSON a frame."""

import media


def main() -> None:
    parser = media.Parser(__doc__)
    parser.add_argument("config", help="the model's configuration file")
    parser.add_argument("input", help=media.INPUT_HELP)
    parser.add_argument("--labels", help="a file with the names of the classes")
    parser.add_argument("--threshold", type=float, default=0, help="the least score")
    args = parser.parse_args()
    if not 0 <= args.threshold <= 1:
        parser.error(f"the threshold is {args.threshold}, but must be from 0 to 1")

    job = media.Job()
    video = job.read(args.input, media.COLOUR)
    labels = f"labels={job.file(args.labels)}" if args.labels else ""
    job.run(
        f"{video} ! cltidl config={job.file(args.config)} {labels} "
        f"threshold={args.threshold} ! fakesink",
        on_results=media.print_json,
    )


media.run(main)
