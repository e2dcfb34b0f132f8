"""Times resuming, listing, searching and snapshots at scale. docs/performance.md has the method."""

import argparse
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from harnesses import enter_loopback_only_network, environment
from race import Figures, Track
from scripted_model import say

REIN = Path(os.environ["REIN"]).resolve()
SESSIONS, PROJECTS, STEPS = 10_000, 100, 5
FOLDERS, FILES_EACH = 5_000, 10


def configure(track: Track, patch: str) -> None:
    (track.home / ".rein").mkdir(exist_ok=True)
    (track.home / ".rein/rein.patch.yml").write_text(patch)


def command_ms(track: Track, *argv: str | Path, runs: int = 11) -> float:
    times = []
    env = environment(track.launch, track.home)
    for _ in range(runs):
        started = time.perf_counter()
        subprocess.run(argv, env=env, cwd=track.workspace, check=True, capture_output=True)
        times.append((time.perf_counter() - started) * 1e3)
    return statistics.median(times)


def resume(track: Track, store: str) -> Figures:
    """The log is made of real steps, with the oldest messages folded away at each."""
    root = track.home / ".rein/sessions"
    patch = f"- {{id: session-store, name: session-store-{store}, config: {{root: {root}}}}}"
    configure(track, patch)
    subprocess.run(
        [REIN.with_name("rein-step-cost"), "1000000", patch], check=True, capture_output=True
    )
    [folder] = root.glob("*/*")
    resume_it = [str(REIN), "run", "--resume", folder.name]
    runs = [track.run([say("Done.")], argv=resume_it) for _ in range(7)]
    figures = {
        "resume_ms": statistics.median(r.exchanges[0].received - r.started for r in runs) * 1e3,
        "resume_mb": max(r.peak_mb for r in runs),
    }
    next(root.glob("*/*/*.checkpoint")).unlink()
    run = track.run([say("Done.")], argv=resume_it)
    figures["no_checkpoint_ms"] = (run.exchanges[0].received - run.started) * 1e3
    figures["no_checkpoint_mb"] = run.peak_mb
    figures["check_ms"] = command_ms(track, REIN, "sessions", "check", runs=1)
    return figures


def exported(number: int, rng: random.Random) -> Iterator[dict[str, Any]]:
    """A session of one turn, in words whose frequencies follow Zipf's law."""

    def text(words: int) -> list[dict[str, str]]:
        chosen = (f"w{int(50_000 ** rng.random())}" for _ in range(words))
        return [{"type": "text", "text": " ".join(chosen) + " 修复错误"}]

    def message(role: str, kind: str, content: list[Any]) -> dict[str, Any]:
        return {"id": "m", "role": role, "content": content, "source": {"kind": kind}}

    events: list[tuple[str, dict[str, Any]]] = [("turn/start", {"turn": 1})]
    for step in range(1, STEPS + 1):
        at, name = {"turn": 1, "step": step}, {"name": "bash", "arguments": "{}"}
        reply = [*text(30), {"type": "tool-call", "id": "c", **name}]
        result = [{"type": "tool-result", "toolCallId": "c", "content": text(400)}]
        events += [("step/start", at)]
        events += [("user/message", message("user", "user", text(20)))] * (step == 1)
        events += [("assistant/message", {**at, "message": message("assistant", "model", reply)})]
        events += [("tool/call", {**at, "callId": "c", **name})]
        events += [("tool/result", {**at, "message": message("user", "tool", result)})]
        events += [("step/end", at)]
    events += [("turn/end", {"turn": 1, "reason": {"kind": "completed"}})]
    when = 1_700_000_000_000 + number * 1000
    place = {"id": f"{rng.getrandbits(64):016x}", "cwd": f"/srv/p{number % PROJECTS}"}
    yield {"type": "session", "version": 1, "createdAt": when, **place}
    for seq, (kind, data) in enumerate(events):
        placed = {"surfaceOp": "append"} if "message" in kind or kind == "tool/result" else {}
        yield {"type": kind, "seq": seq, "time": when, "data": data, **placed}


def find(track: Track, store: str) -> Figures:
    configure(track, f"- {{id: session-store, name: session-store-{store}}}")
    rng = random.Random(1)
    for number in range(SESSIONS):
        rows = (json.dumps(row) + "\n" for row in exported(number, rng))
        (track.workspace / f"{number}.jsonl").write_text("".join(rows))

    def sessions_ms(*words: str, runs: int = 11) -> float:
        return command_ms(track, REIN, "sessions", *words, runs=runs)

    return {
        "import_ms": sessions_ms("import", ".", runs=1),
        "first_list_all_ms": sessions_ms("list", "--all", runs=1),
        "list_ms": sessions_ms("list"),
        "list_all_ms": sessions_ms("list", "--all"),
        "list_json_ms": sessions_ms("list", "--json"),
        "first_search_ms": sessions_ms("search", "w1", runs=1),
        "search_rare_ms": sessions_ms("search", "w49000"),
        "search_common_ms": sessions_ms("search", "w1"),
        "search_chinese_ms": sessions_ms("search", "错误"),
        "index_mb": sum(p.stat().st_size for p in (track.home / ".rein/index").iterdir()) / 1e6,
    }


def snapshot(track: Track, _: str) -> Figures:
    """A command's step takes two looks at the folder. A run's first also loads the last run's."""
    for folder in range(FOLDERS):
        path = track.workspace / f"m{folder // 100}" / f"p{folder // 10}" / f"d{folder}"
        path.mkdir(parents=True)
        for file in range(FILES_EACH):
            (path / f"f{file}.c").write_text(f"int f{folder}_{file}(void);\n" * 100)
    (track.workspace / ".gitignore").write_text("*.o\nbuild/\n/dist\n")
    time.sleep(1.1)  # Git reads a file again until its index is a second newer.
    git = ["git", "-c", "user.name=B", "-c", "user.email=b@example.invalid", "-c", "gc.auto=0"]
    for words in (["add", "."], ["commit", "-qm", "All."]):
        command_ms(track, *git, *words, runs=1)

    def step_ms(patch: str, runs: int) -> tuple[float, float]:
        configure(
            track,
            "- {id: fs, name: fs-local}\n- {id: subprocess, name: subprocess-local}\n" + patch,
        )
        first, later = [], []
        for _ in range(runs):
            run = track.run([*[track.shell("true")] * 4, say("Done.")])
            gaps = [(b.received - a.answered) * 1e3 for a, b in pairwise(run.exchanges)]
            first.append(gaps[0])
            later += gaps[1:]
        return statistics.median(first), statistics.median(later)

    very_first, _later = step_ms("", 1)
    (first, later), (first_off, later_off) = (
        step_ms("", 11),
        step_ms("- {id: snapshots, disabled: true}", 11),
    )
    look = (later - later_off) / 2
    return {
        "git_status_ms": command_ms(track, "git", "status"),
        "snapshot_ms": look,
        "snapshot_in_new_run_ms": first - first_off - look,
        "very_first_snapshot_ms": very_first - first_off - look,
    }


PARTS = {"resume": resume, "find": find, "snapshot": snapshot}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--store", choices=["jsonl", "sqlite"], default="jsonl")
    args = parser.parse_args()
    enter_loopback_only_network()
    for part in args.only:
        with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
            for name, value in PARTS[part](Track("rein", Path(scratch)), args.store).items():
                print(f"{name:24}{value:10.1f}", flush=True)
