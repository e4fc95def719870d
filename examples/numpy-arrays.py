#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""numpy arrays in and out: counts the bright things in a picture."""

import numpy as np
from media import Parser, run
from media.arrays import Filter
from PIL import Image


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("picture")
    picture = np.asarray(Image.open(parser.parse_args().picture).convert("L"))
    with Filter("clmedian radius=3 ! clthreshold threshold=120 ! clregions") as find:
        mask, results = find(picture)
    print(f"{np.mean(mask > 0):.0%} of the picture is bright")
    for region in results["regions"]:
        print(region["area"], "pixels at", (region["x"], region["y"]))


run(main)
