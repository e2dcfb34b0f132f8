"""What code mode and plugins add to a step, to a call and to the start."""

from __future__ import annotations

import itertools
import statistics
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harnesses import enter_loopback_only_network
from race import Track, oneshot
from scripted_model import Reply, call, say

ROUNDS = 7
STEPS = 40
CALLS = 2000
LISTENERS = 50
# Does next to nothing, so that what is left is the way to it.
IDLE_TOOL = "job_list"
SHORT_PROGRAM = """const sizes: number[] = [3, 1, 2];
const total = sizes.reduce((sum: number, size: number) => sum + size, 0);
if (total > 5) {
  console.log(`large: ${total}`);
}
return { total, count: sizes.length };"""
LISTENERS_BY_NAME = {
    "listener_ms": ("tools/guard", "() => {}"),
    "around_ms": ("tools/execute", "async (_, next) => next()"),
}
PYTHON_GUARD = f"""import json, sys
listeners = [dict(event="tools/guard")] * {LISTENERS}
for message in map(json.loads, sys.stdin):
    is_first = message["method"] == "initialize"
    result = dict(protocolVersion=1, listeners=listeners) if is_first else None
    print(json.dumps(dict(jsonrpc="2.0", id=message["id"], result=result)))
"""
LIMITS = {"program_ms": 10, "call_ms": 0.2, "listener_ms": 0.2, "around_ms": 0.2, "python_ms": 0.2}


@contextmanager
def track_with(plugins: dict[str, str]) -> Iterator[Track]:
    with tempfile.TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as root:
        track = Track("rein", Path(root))
        (track.home / ".rein/plugins").mkdir(parents=True)
        (track.home / ".rein/rein.patch.yml").write_text("- {id: loop-guard, disabled: true}")
        for name, text in plugins.items():
            (track.home / ".rein/plugins" / name).write_text(text)
        yield track


def step_ms(reply: Reply, steps: int, plugins: dict[str, str] | None = None) -> float:
    """From that reply to the next request."""
    with track_with(plugins or {}) as track:
        run = track.play(
            lambda step, *_: reply if step < steps else say("Done."),
            [*track.launch.argv, "--preset=ptc"],
        )
    if len(run.exchanges) != steps + 1 or b"Error: " in run.exchanges[-1].body:
        raise RuntimeError(run.exchanges[-1].body[-500:])
    pairs = itertools.pairwise(run.exchanges)
    return statistics.median(later.received - earlier.answered for earlier, later in pairs) * 1000


def start_ms(plugins: dict[str, str]) -> float:
    with track_with(plugins) as track:
        return oneshot(track, 0)["start_ms"]


def listening_script(event: str, listener: str) -> str:
    loop = f"for (let i = 0; i < {LISTENERS}; i++) rein.on('{event}', {listener})"
    return f"export default (rein) => {{ {loop} }}"


def one_round() -> dict[str, float]:
    def program(code: str, steps: int = STEPS) -> float:
        return step_ms(call("run_code", code=code), steps)

    direct = step_ms(call(IDLE_TOOL), STEPS)
    short = program(SHORT_PROGRAM)
    many = program(f"for (let i = 0; i < {CALLS}; i++) await tools.{IDLE_TOOL}();", 3)
    figures = {
        "program_ms": short - direct,
        "long_program_ms": program(f"{{{SHORT_PROGRAM}\n}}\n".replace("return", "void") * 40, 5)
        - direct,
        "call_ms": (many - short) / CALLS,
    }
    plugins = {
        name: {"many.js": listening_script(event, listener)}
        for name, (event, listener) in LISTENERS_BY_NAME.items()
    } | {"python_ms": {"many.py": PYTHON_GUARD}}
    for name, files in plugins.items():
        figures[name] = (step_ms(call(IDLE_TOOL), STEPS, files) - direct) / LISTENERS
    example = Path(__file__).parents[2] / "examples/plugins/house-rules.ts"
    return figures | {"start_ms": start_ms({example.name: example.read_text()}) - start_ms({})}


def main() -> None:
    enter_loopback_only_network()
    rounds = [one_round() for _ in range(ROUNDS)]
    figures = {key: statistics.median(each[key] for each in rounds) for key in rounds[0]}
    for key, figure in figures.items():
        print(f"{key:18}{figure:8.3f}")
    sys.exit(any(figures[key] >= limit for key, limit in LIMITS.items()))


if __name__ == "__main__":
    main()
