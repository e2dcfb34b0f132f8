"""What 10 MCP servers with 500 tools add: rein with and without them, in alternating runs."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from harnesses import enter_loopback_only_network, environment
from race import Figures, Track, long_run, oneshot
from scripted_model import say

ROUNDS = 20
SERVERS, TOOLS_EACH = 10, 50
MOST_ADDED = {"start_ms": 5.0, "prompt_kb": 2.0}
KEYS = ("start_ms", "unlisted_start_ms", "prompt_kb", "step_ms", "long_mb")

# Each tool takes about 1 kB, and each server has 2 kB of instructions.
SERVER = f"""
import json, sys
field = {{"type": "string", "description": "What this parameter is for. " * 4}}
schema = {{"type": "object", "properties": {{f"field_{{i}}": field for i in range(5)}}}}
tool = {{"description": "What this tool does. " * 12, "inputSchema": schema}}
results = {{
    "server/discover": {{"supportedVersions": ["2026-07-28"], "capabilities": {{"tools": {{}}}},
                        "instructions": "How to use this server. " * 85}},
    "tools/list": {{"tools": [tool | {{"name": f"do_thing_{{i}}"}} for i in range({TOOLS_EACH})]}},
}}
for message in map(json.loads, sys.stdin):
    if "id" in message:
        reply = {{"jsonrpc": "2.0", "id": message["id"], "result": results[message["method"]]}}
        print(json.dumps(reply), flush=True)
"""


def one_round(servers: int) -> Figures:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as root:
        track = Track("rein", Path(root))
        track.run([say("Done.")])
        entry = {"command": sys.executable, "args": ["-c", SERVER]}
        if servers:
            entries = {f"server-{i}": entry for i in range(servers)}
            (track.home / ".rein/mcp.json").write_text(json.dumps({"mcpServers": entries}))
        unlisted = track.run([say("Done.")])
        check = [track.launch.argv[0], "mcp", "list", "--check"]
        listed = subprocess.check_output(
            check, env=environment(track.launch, track.home), text=True
        )
        if listed.count(f"{TOOLS_EACH} tools") != servers:
            raise RuntimeError(listed)
        first = {"unlisted_start_ms": (unlisted.exchanges[0].received - unlisted.started) * 1e3}
        return first | oneshot(track, 0) | long_run(track, 90)


def one_pair(number: int) -> tuple[Figures, Figures]:
    figures = {count: one_round(count) for count in (SERVERS, 0)[:: 1 if number % 2 else -1]}
    return figures[SERVERS], figures[0]


def main() -> None:
    enter_loopback_only_network()
    pairs = [one_pair(number) for number in range(ROUNDS)]
    print(f"{'':18}{'servers':>10}{'none':>10}{'added':>10}   (medians of {ROUNDS} pairs)")
    added = {}
    for key in KEYS:
        rows = [(some[key], none[key], some[key] - none[key]) for some, none in pairs]
        medians = [statistics.median(column) for column in zip(*rows, strict=True)]
        print(f"{key:18}" + "".join(f"{median:10.2f}" for median in medians))
        added[key] = medians[-1]
    sys.exit(any(added[key] >= most for key, most in MOST_ADDED.items()))


if __name__ == "__main__":
    main()
