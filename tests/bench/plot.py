# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draws the median's time against its radius."""

from pathlib import Path

# Seconds by radius, for each implementation and sample type.
Curves = dict[tuple[str, str], dict[int, float]]

LINES = {"uint8": "-", "uint16": "--", "float32": ":"}


def draw(curves: Curves, title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    names = list(dict.fromkeys(name for name, _ in curves))
    for (name, dtype), points in curves.items():
        axes.loglog(
            list(points),
            [seconds * 1e3 for seconds in points.values()],
            f"C{names.index(name)}.{LINES[dtype]}",
            label=f"{name}, {dtype}",
        )
    radii = sorted({radius for points in curves.values() for radius in points})
    axes.set_xticks(radii, [str(radius) for radius in radii])
    axes.minorticks_off()
    axes.set(xlabel="radius", ylabel="milliseconds for a frame of noise")
    axes.set_title(title, fontsize="medium")
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig(path, dpi=100)
