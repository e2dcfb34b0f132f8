"""Disks that fail and processes that are killed, on both stores.

With REIN_THOROUGH set, every write and sync is tried, and 500 kills for each store.
"""

import itertools
import os
import random
import shutil
import time
from pathlib import Path

import pytest

from kit import REIN, assert_extends, bash, read
from scripted_model import Reply, say

THOROUGH = bool(os.environ.get("REIN_THOROUGH"))
TAGS = ["a", "b", "c"]


def script():
    a, b, c = (bash(f"echo {tag} >> ran").calls[0] for tag in TAGS)
    first = Reply(text=list("Two calls."), calls=[a, read("ran").calls[0], b], reasoning="Hm.")
    return [first, Reply(calls=[c]), say("Done.")]


def start_afresh(t):
    shutil.rmtree(t.home / ".rein/sessions", ignore_errors=True)
    (t.home / ".rein/sessions").mkdir(parents=True)
    t.write("ran", "")


def assert_recovers(t, broken):
    """Nothing that was synced is lost, all that ran is on record, and nothing runs again."""
    ran = (t.ws / "ran").read_text().split()
    resumed = t.run([say("Back.")] * 2, "--continue", task="Go on.")
    if not broken.exchanges and "No session has run" in resumed.stderr:
        return
    resumed.exits(0)
    if broken.exchanges:
        assert_extends(broken.exchanges[-1], resumed.exchanges[0])
    assert (t.ws / "ran").read_text().split() == ran == TAGS[: len(ran)]
    results = {m["tool_call_id"]: m["content"] for m in resumed.messages if m["role"] == "tool"}
    for tag, call_id in zip(TAGS, ["call_0_0", "call_0_2", "call_1_0"], strict=True):
        result = results.get(call_id, "did nothing")
        if tag in ran:
            assert result == "(no output)" or "outcome is unknown" in result
        else:
            assert result != "(no output)"
    t.cli("sessions check").exits(0)


def restore_durable(shadow, inode, folder):
    listing = shadow / str(inode)
    for line in listing.read_text().splitlines() if listing.exists() else []:
        inner, kind, name = line.split(" ", 2)
        if kind == "folder":
            (folder / name).mkdir()
            restore_durable(shadow, inner, folder / name)
        else:
            kept = shadow / inner
            (folder / name).write_bytes(kept.read_bytes() if kept.exists() else b"")


def cut_the_power(root, shadow):
    for entry in root.iterdir():
        shutil.rmtree(entry)
    restore_durable(shadow, root.stat().st_ino, root)


@pytest.mark.parametrize("fault", ["fail", "full", "crash", "power cut"])
def test_each_write_and_sync_goes_wrong_in_turn(stored, fault):
    t, root, shadow = stored, stored.home / ".rein/sessions", stored.root / "shadow"
    stride = 1 if THOROUGH or t.store == "jsonl" else 7
    clean = t.env
    for at in itertools.count(1 + len(fault) % stride, stride):
        start_afresh(t)
        shutil.rmtree(shadow, ignore_errors=True)
        shadow.mkdir()
        t.env = clean | {
            "LD_PRELOAD": str(Path(REIN).with_name("libdisk-faults.so")),
            "REIN_FAULT_ROOT": str(root),
            "REIN_FAULT_SHADOW": str(shadow),
            "REIN_FAULT_KIND": fault.replace("power cut", "crash"),
            "REIN_FAULT_AT": str(at),
        }
        broken = t.run(script(), t.unconfined())
        t.env = clean
        if not (shadow / "struck").exists():
            broken.exits(0)
            break
        if broken.code == 1:
            assert "could not be written" in broken.stderr
        else:  # Some writes are only of a cache, or of the name of the lock's holder.
            broken.exits(0 if fault in ("fail", "full") else -9)
        if fault == "power cut":
            cut_the_power(root, shadow)
        assert_recovers(t, broken)
    assert at > 15


def test_kills_at_random_moments(stored):
    t, rng = stored, random.Random(4)
    start_afresh(t)
    began = time.monotonic()
    t.run(script()).exits(0)
    length, killed = time.monotonic() - began, 0
    while killed < (500 if THOROUGH else 12):
        start_afresh(t)
        with t.running(script()) as run:
            time.sleep(rng.uniform(0, length))
            run.process.kill()
            broken = run.wait()
        if broken.code == -9:
            killed += 1
            t.wait_for_sandboxes()
            assert_recovers(t, broken)


def test_a_full_disk_stops_the_run_and_it_resumes_later(stored):
    t, sessions = stored, stored.home / ".rein/sessions"
    sessions.mkdir()
    small = (
        f'mount -t tmpfs -o size=400k none "{sessions}" && "$@"; code=$?; '
        f'cp -a "{sessions}" "{t.root}/left"; exit $code'
    )
    t.prefix = ["unshare", "-Urm", "sh", "-c", small, "sh"]
    noise = bash("echo x >> ran; head -c 20000 /dev/urandom | base64")
    broken = t.run([noise] * 60, t.unconfined()).exits(1)
    assert "could not be written" in broken.stderr and "--resume" in broken.stderr
    t.prefix = []
    shutil.copytree(t.root / "left", sessions, dirs_exist_ok=True)
    resumed = t.run([say("Back.")], "--continue").exits(0)
    assert_extends(broken.exchanges[-1], resumed.exchanges[0])
    assert 1 < len((t.ws / "ran").read_text().split()) <= len(resumed.results) < 60
