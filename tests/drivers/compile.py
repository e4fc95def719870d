# SPDX-License-Identifier: LGPL-2.1-or-later
"""Compiles each OpenCL program of a folder for a GPU that is not at hand."""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Of processor time, so that a busy machine fails nothing.
LIMIT_SECONDS = 10
OPTIONS = "-cl-std=CL1.2"
INTEL = {"gen9": "skl", "gen12": "tgllp"}
AMD = ["gfx906", "gfx1030"]
# The files that a test included are gone by now, and no GPU gets a CPU's schedule.
LEFT_OUT = re.compile(r"#\s*include|#define GPU_SCHEDULE 0|\bnn_winograd\b")


@dataclass
class Outcome:
    passed: bool
    text: str


def kernel_names(source: Path) -> str:
    names = re.findall(r"__kernel\b[^;{]*?\bvoid\s+(\w+)", source.read_text("utf-8"))
    return ",".join(dict.fromkeys(names))


def call(command: list[str], folder: str) -> tuple[int, float, str]:
    """Returns a command's exit status, its processor time and its output."""
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    resource.prlimit(process.pid, resource.RLIMIT_CPU, (2 * LIMIT_SECONDS,) * 2)
    assert process.stdout
    output = process.stdout.read().decode(errors="replace")
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return process.returncode, usage.ru_utime + usage.ru_stime, output


def intel_command(source: Path, target: str) -> list[str]:
    options = ["-device", INTEL[target], "-options", OPTIONS]
    return ["ocloc", "compile", "-file", str(source), *options]


def amd_command(source: Path, target: str) -> list[str]:
    (libraries,) = Path("/usr/lib").glob("*/amdgcn/bitcode")
    return [
        *("clang-15", "-target", "amdgcn-amd-amdhsa", f"-mcpu={target}", OPTIONS),
        *("-O3", "-w", "-S", "-o", "-", f"--rocm-device-lib-path={libraries}"),
        # A driver defines this, and the bare compiler does not.
        "-D__OPENCL_VERSION__=120",
        str(source),
    ]


def list_spills(output: str) -> str:
    spills = re.findall(r"kernel (\w+) .*? spilled around (\d+)", output)
    return ", ".join(f"{name} spills {count}" for name, count in spills) or "no spills"


def list_registers(assembly: str) -> str:
    def most(field: str) -> int:
        return max(map(int, re.findall(rf"; {field}: (\d+)", assembly)), default=0)

    return (
        f"{most('NumVgprs')} vector and {most('NumSgprs')} scalar registers, "
        f"{most('ScratchSize')} bytes of scratch"
    )


def compile_one(source: Path, target: str) -> Outcome:
    is_intel = target in INTEL
    command = (intel_command if is_intel else amd_command)(source, target)
    with tempfile.TemporaryDirectory() as folder:
        status, seconds, output = call(command, folder)

    text = f"{target} {source.name} ({kernel_names(source)[:60]}): {seconds:.1f} s"
    if is_intel and seconds > LIMIT_SECONDS:
        return Outcome(False, f"{text}, and the limit is {LIMIT_SECONDS}")
    if status != 0:
        return Outcome(False, f"{text}, exit status {status}\n{output[:2000]}")
    return Outcome(
        True, f"{text}, {(list_spills if is_intel else list_registers)(output)}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vendor", choices=["intel", "amd"])
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--sample",
        action="store_true",
        help="only the longest of the programs that have the same kernels, "
        "and for the targets by turns",
    )
    options = parser.parse_args()

    sources = [
        path
        for path in options.folder.resolve().glob("*.cl")
        if not LEFT_OUT.search(path.read_text("utf-8"))
    ]
    sources.sort(key=lambda path: (path.stat().st_size, path.name))
    targets = list(INTEL) if options.vendor == "intel" else AMD
    jobs = [(source, target) for source in sources for target in targets]
    if options.sample:
        longest = {kernel_names(source): source for source in sources}.values()
        jobs = [(path, targets[i % len(targets)]) for i, path in enumerate(longest)]

    n_failed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for outcome in pool.map(lambda job: compile_one(*job), jobs):
            print("PASS" if outcome.passed else "FAIL", outcome.text, flush=True)
            n_failed += not outcome.passed
    print(f"{len(jobs) - n_failed} of {len(jobs)} compiled")
    return n_failed > 0 or not jobs


sys.exit(main())
