"""What a step costs through each interface, and many sessions at once in one process."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from harnesses import HARNESSES, enter_loopback_only_network, environment
from race import Track
from rpc_client import RpcClient
from scripted_model import Exchange, Reply, ScriptedModel, call, say

ROOT = Path(__file__).resolve().parents[2]
REIN = os.path.abspath(os.environ["REIN"])
ROUNDS = 7
STEPS = 200
SESSIONS = 500
MOST_SLOWDOWN = 1.3
# Each follows the events, as a real client would, in a process of its own.
RAW_CLIENT = f"""import os, subprocess, sys
sys.path.append({str(ROOT / "bench/race")!r})
from rpc_client import RpcClient
rein = subprocess.Popen([{REIN!r}, sys.argv[1]], stdin=-1, stdout=-1)
call = RpcClient(rein.stdin, rein.stdout).call
call("initialize", protocolVersion=1)
if sys.argv[1] == "acp":
    id = call("session/new", cwd=os.getcwd(), mcpServers=[])["sessionId"]
    call("session/prompt", sessionId=id, prompt=[dict(type="text", text=sys.argv[2])])
else:
    id = call("session/create")["sessionId"]
    call("session/subscribe", sessionId=id)
    call("session/prompt", sessionId=id, text=sys.argv[2])
    call("session/wait", sessionId=id)
rein.communicate()
"""
PYTHON_CLIENT = f"""import sys
sys.path.append({str(ROOT / "sdk/python/src")!r})
import rein
rein.run(sys.argv[1], on_event=lambda event: None)
"""


@contextmanager
def new_track() -> Iterator[Track]:
    with tempfile.TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as root:
        yield Track("rein", Path(root))


def clients(folder: Path) -> dict[str, list[str]]:
    """How to do a task through each. The TypeScript package is built in that folder."""
    node = str(ROOT / ".toolchain/bin/node")
    tsc = [node, str(ROOT / "node_modules/.bin/tsc"), "-p", str(ROOT / "sdk/typescript")]
    subprocess.run([*tsc, "--outDir", str(folder)], check=True)
    (folder / "package.json").write_text('{"type": "module"}')
    (folder / "main.js").write_text(
        'import { run } from "./index.js"; await run(process.argv[2], { onEvent() {} });'
    )
    with_rein = ["env", f"REIN_EXECUTABLE={REIN}"]
    return {
        "rein run": [REIN, "run"],
        "rein sdk": [sys.executable, "-c", RAW_CLIENT, "sdk"],
        "rein acp": [sys.executable, "-c", RAW_CLIENT, "acp"],
        "Python": [*with_rein, sys.executable, "-c", PYTHON_CLIENT],
        "TypeScript": [*with_rein, node, str(folder / "main.js")],
    }


def step_ms(argv: list[str]) -> float:
    with new_track() as track:
        firsts = range(10**6, 10**6 + STEPS * 200, 200)
        replies = [track.shell(f"seq {first} {first + 199}") for first in firsts]
        run = track.run([*replies, say("Done.")], argv=argv)
    if b"%d" % (firsts[-1] + 100) not in run.exchanges[-1].body:
        raise RuntimeError(run.exchanges[-1].body[-500:])
    return statistics.median(b.received - a.answered for a, b in pairwise(run.exchanges)) * 1e3


def tree_share_mb(pid: int) -> float:
    """The memory of a process and its descendants, with shared pages counted once."""
    own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
    lists = [each.read_text() for each in Path(f"/proc/{pid}/task").glob("*/children")]
    return own + sum(tree_share_mb(int(child)) for text in lists for child in text.split())


def many_sessions() -> None:
    """The model answers none until all have asked. Each then runs a command in its sandbox."""
    all_asking = threading.Barrier(SESSIONS, timeout=120)

    def script(_: int, request: Exchange) -> Reply:
        if b'"tool_call_id"' in request.body:
            return say("Done." if b"1001" in request.body else "The command failed.")
        all_asking.wait()
        return call("bash", command="expr 1000 + 1")

    with new_track() as track, ScriptedModel(script) as model:
        env = environment(HARNESSES["rein"](model.url, track.home), track.home)
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [REIN, "sdk"], env=env, cwd=track.workspace, stdin=pipe, stdout=pipe
        ) as rein:
            assert rein.stdin and rein.stdout
            client = RpcClient(rein.stdin, rein.stdout)
            started = time.perf_counter()
            ids = [client.call("session/create")["sessionId"] for _ in range(SESSIONS)]
            for each in ids:
                client.call("session/subscribe", sessionId=each)
                client.call("session/prompt", sessionId=each, text="Do the task.")
            results = [client.call("session/wait", sessionId=each) for each in ids]
            seconds = time.perf_counter() - started
            megabytes = tree_share_mb(rein.pid)
            rein.communicate()
    if failed := [each for each in results if each["text"] != "Done."]:
        raise RuntimeError(f"{len(failed)} sessions failed: {failed[0]}")
    print(f"{SESSIONS} sessions: {seconds:.1f} s, {megabytes:.0f} MB with their sandboxes")


def main() -> None:
    enter_loopback_only_network()
    with tempfile.TemporaryDirectory() as folder:
        ways = clients(Path(folder))
        rounds = [{name: step_ms(argv) for name, argv in ways.items()} for _ in range(ROUNDS)]
    figures = {name: statistics.median(each[name] for each in rounds) for name in ways}
    for name, figure in figures.items():
        print(f"{name:12}{figure:7.2f} ms{figure / figures['rein run']:7.2f}x")
    many_sessions()
    sys.exit(max(figures.values()) > MOST_SLOWDOWN * figures["rein run"])


if __name__ == "__main__":
    main()
