"""What the sandbox adds: rein beside itself with the unconfined providers, in alternating runs."""

import statistics
import tempfile
from pathlib import Path

from harnesses import enter_loopback_only_network
from race import Figures, Track, long_run, oneshot

ROUNDS = 40
UNCONFINED = "- {id: fs, name: fs-local}\n- {id: subprocess, name: subprocess-local}\n"
KEYS = ("start_ms", "step_ms", "step_early_ms", "step_late_ms", "long_mb")


def one_round(patch: str) -> Figures:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as root:
        track = Track("rein", Path(root))
        (track.home / ".rein").mkdir()
        (track.home / ".rein/rein.patch.yml").write_text(patch)
        return oneshot(track, 0) | long_run(track, 90)


def one_pair(number: int) -> tuple[Figures, Figures]:
    """Each goes first in turn, so that neither always pays for clearing up after the other."""
    figures = {patch: one_round(patch) for patch in ("", UNCONFINED)[:: 1 if number % 2 else -1]}
    return figures[""], figures[UNCONFINED]


if __name__ == "__main__":
    enter_loopback_only_network()
    pairs = [one_pair(number) for number in range(ROUNDS)]
    print(f"{'':14}{'sandbox':>10}{'none':>10}{'added':>10}   (medians of {ROUNDS} pairs)")
    for key in KEYS:
        rows = [
            (inside[key], outside[key], inside[key] - outside[key]) for inside, outside in pairs
        ]
        columns = zip(*rows, strict=True)
        print(f"{key:14}" + "".join(f"{statistics.median(column):10.2f}" for column in columns))
