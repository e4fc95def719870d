# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times the elements beside the peers that are installed, checks that their
outputs agree, and prints Markdown tables."""

import argparse
import re
import sys
from pathlib import Path

import cases
import detection
import filters
import first_frame
import front_end
import kernel_files
import measuring
import networks
import numpy as np
import remap
import scaling
import sharing
from cases import Case
from frames import Array
from peers import Peer
from plot import Curves, draw
from timing import (
    Result,
    Unavailable,
    copy_seconds,
    device,
    empty_caches,
    time_pipeline,
)

# A peer that takes longer than this has one round.
SLOW_PEER_SECONDS = 0.03
GROUPS = {
    **cases.GROUPS,
    "filters": filters.cases,
    "kernel-files": kernel_files.cases,
    "remap": remap.cases,
    "front-end": front_end.cases,
    "measuring": measuring.cases,
    "redaction": measuring.redactions,
    "networks": networks.cases,
}
NAMES = [
    *GROUPS,
    "front-end-quality",
    "motion-alarm",
    "boxes",
    "scaling",
    "sharing",
    "first-frame",
]


def seconds_of(result: Result) -> float:
    return result.seconds


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def describe(case: Case) -> str:
    frame = case.inputs[0]
    words = [frame.format, "{}x{}".format(*frame.size), frame.fields.lstrip(",")]
    if frame.picture != "noise":
        words.append(frame.picture)
    if case.output:
        fields = re.sub(r"^[^,]*,(format=static,num_tensors=1,)?\w+=", "", case.output)
        words.append("to " + fields.replace("(string)", ""))
    if case.memory:
        words.append(f"({case.memory})")
    if case.rate:
        words.append(f"at {case.rate} fps")
    if case.streams > 1:
        words.append(f"in {case.streams} streams")
    return " ".join(filter(None, words))


def agrees(ours: Array, theirs: Array, tolerance: float) -> bool:
    if ours.nbytes != theirs.nbytes:
        return False
    difference = ours.view(theirs.dtype).astype(np.float64) - theirs.ravel()
    return bool(np.all(np.abs(difference) <= tolerance))


class Table:
    def __init__(self, gpu: bool, with_peers: bool, rounds: int) -> None:
        self.gpu = gpu
        self.with_peers = with_peers
        self.rounds = rounds
        self.failures = 0
        self.curves: Curves = {}

    def measure(self, case: Case) -> tuple[Result, dict[Peer, Result | str]]:
        """Takes turns with the peers and keeps the best round of each, because
        the speed of a shared machine drifts."""
        memory = case.memory or ("resident" if self.gpu else "system")
        ours = []
        theirs: dict[Peer, Result | str] = {}
        for _ in range(self.rounds):
            how = (case.output, memory, case.rate, case.streams)
            ours.append(time_pipeline(case.element, case.inputs, *how))
            for peer in case.peers if self.with_peers else ():
                best = theirs.get(peer)
                if isinstance(best, str) or (best and best.seconds > SLOW_PEER_SECONDS):
                    continue
                try:
                    result = peer.run(case.inputs)
                    theirs[peer] = min(result, best or result, key=seconds_of)
                except Unavailable as reason:
                    theirs[peer] = str(reason)
        return min(ours, key=seconds_of), theirs

    def compare(self, case: Case, ours: Result, peer: Peer, theirs: Result) -> str:
        if not peer.is_yardstick:
            self.add_point(peer.name, case, theirs)
        verdict = ""
        if peer.tolerance is not None:
            assert ours.output is not None and theirs.output is not None
            same = agrees(ours.output, theirs.output, peer.tolerance)
            verdict = ", same" if same else ", DIFFERENT"
            self.failures += not same
        ratio = theirs.seconds / ours.seconds
        return f"{peer.name} {duration(theirs.seconds)} ({ratio:.3g}x{verdict})"

    def add_point(self, name: str, case: Case, result: Result) -> None:
        radius = re.fullmatch(r"clmedian radius=(\d+)", case.element)
        frame = case.inputs[0]
        if radius and frame.picture == "noise":
            curve = self.curves.setdefault((name, frame.pixels.dtype.name), {})
            curve[int(radius[1])] = result.seconds

    def row(self, case: Case) -> list[str]:
        try:
            ours, peers = self.measure(case)
        except Unavailable as reason:
            self.failures += 1
            return ["FAILED", "", str(reason)[:500]]
        self.add_point("clmedian", case, ours)

        assert ours.output is not None
        moved = ours.output.nbytes + sum(frame.pixels.nbytes for frame in case.inputs)
        floor = copy_seconds(moved // 2)
        notes = [
            f"{peer.name}: {theirs}"
            if isinstance(theirs, str)
            else self.compare(case, ours, peer, theirs)
            for peer, theirs in peers.items()
        ]
        if case.rate:
            notes.append(f"{ours.cpu_seconds * case.rate:.1%} of a core")
        if case.starts:
            job = (case.element, case.inputs, case.output)
            with empty_caches():
                first = time_pipeline(*job).start_seconds
            later = time_pipeline(*job).start_seconds
            notes.append(f"first start {duration(first)}, later {duration(later)}")
        return [duration(ours.seconds), f"{ours.seconds / floor:.3g}", "; ".join(notes)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=", ".join(NAMES) + " (default: all)")
    parser.add_argument("--only", default="", help="a pattern for the rows to run")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--plot", type=Path, help="draws median-radii into this file")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(NAMES):
        parser.error(f"no such group: {', '.join(unknown)}")

    try:
        kind, description = device()
    except Unavailable as reason:
        sys.exit(str(reason))
    table = Table(kind != "cpu", not options.no_peers, options.rounds)
    print(description)
    for group in options.groups or NAMES:
        print(f"\n### {group}\n")
        if group == "motion-alarm":
            table.failures += measuring.report_alarm(options.rounds)
            continue
        if group == "boxes":
            table.failures += detection.report(options.rounds)
            continue
        if group == "scaling":
            table.failures += scaling.report(options.only, options.rounds)
            continue
        if group == "sharing":
            table.failures += sharing.report(table.gpu, options.only, options.rounds)
            continue
        if group == "first-frame":
            table.failures += first_frame.report(options.only, options.rounds)
            continue
        if group == "front-end-quality":
            table.failures += front_end.report_quality()
            continue
        print("| Element | Frame | Time | / copy | Peers (times our time) |")
        print("|---|---|---|---|---|")
        table.curves.clear()
        for case in GROUPS[group](table.gpu):
            if re.search(options.only, f"{case.element} {describe(case)}"):
                cells = [f"`{case.element}`", describe(case), *table.row(case)]
                print("|", " | ".join(cells), "|", flush=True)
        if options.plot and group == "median-radii":
            draw(table.curves, description, options.plot)
    return 1 if table.failures else 0


if __name__ == "__main__":
    sys.exit(main())
