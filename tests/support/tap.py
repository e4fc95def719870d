# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs a test program, and reports each of its checks to Meson in TAP.

Usage: tap.py PROGRAM [ARGUMENT...]
       tap.py --summary BUILD-FOLDER

It understands gst-check, verbose unittest, and lines that start with PASS, SKIP or
FAIL. A line "SKIP: reason" marks the check that is running as skipped, and the exit
status 77 marks the whole program. The program's own output goes to standard error.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

EXIT_SKIP = 77
CHECK = re.compile(r"(ok|not ok) \d+ - [^:]*:([^:]*):(\w+): .*")
# A test's docstring and its own output may come between its name and its verdict.
UNITTEST = re.compile(r"\s*(test\w*) \([\w.]+\).*")
VERDICT = re.compile(r"(?:.* \.\.\. )?(ok|FAIL|ERROR|skipped (.*))")
REASON = re.compile(r"(?:SKIP|Skipped): (.*)")
# Meson copies the output into XML, which cannot hold these.
CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0b-\x1f]")
OWN = re.compile(r"(PASS|SKIP|FAIL) (.*)")


class Report:
    def __init__(self) -> None:
        self.count = 0
        self.has_failed = False

    def add(self, name: str, passed: bool, reason: str | None = None) -> None:
        self.count += 1
        self.has_failed |= not passed
        directive = f" # SKIP {reason}" if passed and reason else ""
        # Meson's report drops the reason of a skip, but keeps the name.
        name = f"{name}: {reason}" if directive else name
        verdict = "ok" if passed else "not ok"
        print(f"{verdict} {self.count} {name.replace('#', ' ')}{directive}", flush=True)


def run(command: list[str]) -> None:
    report = Report()
    reason = running = None
    process = subprocess.Popen(
        command,
        env=os.environ | {"CK_TAP_LOG_FILE_NAME": "-"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    assert process.stdout
    for line in map(str.rstrip, process.stdout):
        if match := CHECK.fullmatch(line):
            report.add(f"{match[2]}/{match[3]}", match[1] == "ok", reason)
            reason = None
            continue
        print(CONTROLS.sub("", line), file=sys.stderr, flush=True)
        if match := UNITTEST.fullmatch(line):
            running = match[1]
        if match := REASON.fullmatch(line):
            reason = match[1]
        elif running and (match := VERDICT.fullmatch(line)):
            report.add(running, match[1] not in ("FAIL", "ERROR"), match[2])
            running = None
        elif match := OWN.fullmatch(line):
            skipped = "cannot run here" if match[1] == "SKIP" else None
            report.add(match[2], match[1] != "FAIL", skipped)

    status = process.wait()
    if status not in (0, EXIT_SKIP):
        if not report.has_failed:
            report.add(f"exit status {status}", False)
    elif status == EXIT_SKIP or reason:
        report.add("the program", True, reason or "cannot run here")
    elif report.count == 0:
        narrowed = os.environ.get("GST_CHECKS") and "GST_CHECKS names none of it"
        report.add("the program", True, narrowed)
    print(f"1..{report.count}")


def summarize(build: Path) -> None:
    """Lists the skipped checks of the last run, and counts all of them."""
    counts = {"passed": 0, "failed": 0, "skipped": 0}
    log = ElementTree.parse(build / "meson-logs/testlog.junit.xml")
    for suite in log.iter("testsuite"):
        for case in suite.iter("testcase"):
            if case.find("skipped") is not None:
                counts["skipped"] += 1
                print(f"Skipped in {suite.get('name')}: {case.get('name')}")
            elif case.find("failure") is None and case.find("error") is None:
                counts["passed"] += 1
            else:
                counts["failed"] += 1
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))


if sys.argv[1] == "--summary":
    summarize(Path(sys.argv[2]))
else:
    run(sys.argv[1:])
