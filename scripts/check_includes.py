"""Checks that each folder of src/ includes only from the layers beneath it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = "base async kernel model session seams loop io config api plugins frontends app".split()  # noqa: SIM905

# Layers that may use less than all that lies beneath them.
ONLY = {"io": {"base", "async"}, "config": {"base"}}
NEVER = {"api": {"loop"}, "plugins": {"loop"}, "frontends": {"loop", "plugins"}}

# A front end reaches agents through api/, so it may not name the seams that drive them.
AGENT_SEAMS = {"seams/agents.hpp", "seams/llm.hpp", "seams/tools.hpp", "seams/prompt.hpp"}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def objection(source: Path, included: Path) -> str | None:
    """Why `source` may not include `included`. Both are relative to src/."""
    layer, other = source.parts[0], included.parts[0]
    if layer not in LAYERS:
        return f"{layer}/ is not a known layer"
    if ".." in included.parts:
        return "name it from src/"
    if included.parts[:2] in {("boost", "asio"), ("boost", "asio.hpp")}:
        return None if source == Path("async/event_loop.cpp") else "Asio stays in event_loop.cpp"
    if other not in LAYERS:
        return None
    if other == layer:
        foreign = layer == "plugins" and source.parts[:3] != included.parts[:3]
        return "a plugin may not use another plugin" if foreign else None
    allowed = ONLY.get(layer, set(LAYERS[: LAYERS.index(layer)])) - NEVER.get(layer, set())
    if other not in allowed:
        return f"{layer}/ may not use {other}/"
    if layer == "frontends" and str(included) in AGENT_SEAMS:
        return "a front end reaches agents through api/"
    return None


def problems(root: Path) -> Iterator[str]:
    for path in sorted(root.rglob("*.[ch]pp")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            found = INCLUDE.match(line)
            if found and (why := objection(path.relative_to(root), Path(found[1]))):
                yield f"{path}:{number}: includes {found[1]}: {why}"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1]))) or None)
