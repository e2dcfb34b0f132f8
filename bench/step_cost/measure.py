"""Counts the instructions of one step early in a log and late in a long one."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

SIZES = (1_000, 1_000_000)
ALLOWED_GROWTH = 0.10


def instructions_per_step(program: str, events: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        counts = Path(folder) / "counts"
        valgrind = ["valgrind", "-q", "--tool=callgrind", "--instr-atstart=no"]
        command = [*valgrind, f"--callgrind-out-file={counts}", program, str(events)]
        logged, body, steps = map(int, subprocess.check_output(command).split())
        total = re.findall(r"^totals: (\d+)", counts.with_suffix(".1").read_text(), re.MULTILINE)
    cost = int(total[0]) / steps
    print(f"{logged:>9,} events, requests of {body:,} bytes: {cost:>9,.0f} instructions a step")
    return cost


if __name__ == "__main__":
    early, late = (instructions_per_step(sys.argv[1], size) for size in SIZES)
    print(f"late / early: {late / early:.3f}")
    sys.exit(abs(late / early - 1) > ALLOWED_GROWTH)
