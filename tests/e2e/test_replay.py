"""rein replay."""

import signal

import pytest

from kit import bash, edit, holds_lock, http_error, is_locked, raw, read, until
from scripted_model import Reply, chat_chunk, say


def test_requests_are_printed_byte_for_byte_with_no_key(stored):
    t = stored
    script = [http_error(503, "busy", Retry_After="0"), bash(r"printf '\xff你'"), say("Done.")]
    first = t.run(script, "--json", "--max-tokens=100000").exits(0)
    with t.running([raw(chat_chunk({"role": "assistant"}), hold_s=60)], "--continue") as run:
        until(lambda: run.model.exchanges)
        run.process.kill()
        crashed = run.wait()
    last = t.run([say("Ok.")], "--continue", "--effort=none").exits(0)
    t.env["DEEPSEEK_API_KEY"] = None
    bodies = [each.body.decode() for out in (first, crashed, last) for each in out.exchanges]
    assert t.cli("replay", first.session, "--requests").exits(0).stdout.split("\n")[:-1] == bodies


def test_playback_shows_the_conversation_and_waits_as_the_session_did(t):
    opening = Reply(
        text=["I will ", "wait.\x1b[2J"], reasoning="Hm.", calls=bash("sleep 0.3").calls
    )
    session = t.run([opening, say("Waited.")], "--json").exits(0).session
    played = t.cli("replay", session, "--speed=0").exits(0).stdout
    assert played == t.cli("sessions show", session).stdout and "I will wait.␛" in played
    # At a hundredth of the speed, the result is half a minute away.
    with t.running([], session, "--speed=0.01", command="replay", task=None) as run:
        until(lambda: "sleep 0.3" in run.stdout)
        run.process.send_signal(signal.SIGINT)
        assert "Result" not in run.wait().exits(130).stdout


@pytest.fixture
def recording(t):
    """Four turns: one with a retry, one stopped by a limit, one killed, and one plain."""
    t.write("f", "old\n")
    busy = http_error(503, "busy", Retry_After="0")
    session = t.start(busy, read(f"{t.ws}/f"), edit("f", "old", "new"), bash("cat f; pwd"))
    t.run([bash("true")], "--continue", "--max-steps=1").exits(4)
    with t.running([bash(holds_lock())], "--continue") as run:
        until(lambda: is_locked(t.ws / "lock"))
        run.process.kill()
    t.run([say("Ok.")], "--continue").exits(0)
    path = t.write("recording.jsonl", t.export(session), t.root)
    t.ws, t.env["DEEPSEEK_API_KEY"] = t.tmp, None
    return str(path)


def test_a_recording_is_a_regression_test_that_touches_nothing(t, recording):
    assert "7 requests" in t.cli("replay", recording, "--check").exits(0).stdout
    assert list(t.ws.iterdir()) == [] and len(t.sessions()) == 1
    changes = {
        "the system prompt": "- {id: system-prompt, merge: {append: Be brief.}}",
        "the tool grep": "- {id: tool-grep, disabled: true}",
    }
    for where, patch in changes.items():
        [report] = t.cli("replay", recording, "--check", "--json", t.patch(patch)).exits(3).lines
        assert report["difference"]["where"] == where and report["matched"] == 0
    assert "It had ended" in t.cli("replay", recording, "--check", "--max-steps=2").exits(3).stdout


def test_with_tools_it_reports_the_first_result_that_differs(t, recording):
    t.write("f", "old\n")
    t.cli("replay", recording, "--check", "--run-tools").exits(0)
    assert (t.ws / "f").read_text() == "new\n" and not (t.ws / "lock").exists()
    [report] = t.cli("replay", recording, "--check", "--run-tools", "--json").exits(3).lines
    difference = report["difference"]
    assert (difference["turn"], difference["step"], report["matched"]) == (1, 2, 1)
    assert "old" in difference["recorded"] and "new" in difference["now"]
