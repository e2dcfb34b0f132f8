"""MCP servers, hooks and the web, under code mode and live reload."""

import json
import subprocess

from kit import bash, is_locked, until
from mcp_kit import configure, configure_project, journal, program, use
from scripted_model import call, say
from test_hooks import heard, on, own, projects, record, settings, specific
from test_reload import HOME_PATCH, notices, rounds, then
from test_web import allow, always
from tmux import in_rein

HOOKS_ROW = "- {id: hooks, merge: {maxStopBlocks: 3}}"


def test_hooks_judge_a_programs_calls_of_servers_and_the_web(t):
    configure(t, s=program(t))
    rewrite = on(specific(updatedInput={"text": "b"}), "mcp__s__shout")
    own(t, PreToolUse=[rewrite, on("exit 2", "mcp__s__sh|WebFetch")])
    with always("<p>A page.") as (url, _):
        calls = ["mcp__s__shout({text: 'a'})", "mcp__s__sh({})", f"web_fetch({{url: '{url}'}})"]
        script = [call("run_code", code=f"return tools.{each}") for each in calls]
        out = t.run([*script, say("Done.")], "--preset=ptc", allow(url)).exits(0)
    assert json.loads(out.results[0])["content"][0]["text"] == "B"
    assert all("hook refused" in each for each in out.results[1:])
    assert len(journal(t, "tools/call")) == 1


def test_a_reload_keeps_the_hooks_that_are_in_force(t):
    projects(t, PreToolUse=on("exit 2", "Bash"))

    def edit():
        t.write(".rein/hooks.json", settings({}))
        t.write(HOME_PATCH, HOOKS_ROW, t.home)

    out = rounds(t, [bash("echo 1"), then(edit), bash("echo 2")])
    assert "Reloaded: hooks." in notices(out) and "hook refused" in out.results[1]


def test_a_session_starts_and_ends_once_whatever_is_reloaded(t):
    own(t, SessionStart=record(t), SessionEnd=record(t))
    with in_rein(t, [say("First."), say("Second.")]) as screen:
        screen.enter("one")
        screen.is_idle("First.")
        t.write(HOME_PATCH, HOOKS_ROW, t.home)
        screen.enter("two")
        screen.is_idle("Second.", "Reloaded: hooks.")
        t.write(HOME_PATCH, "- {id: sandbox, merge: {mode: read-only}}", t.home)
        screen.enter("/reload")
        screen.is_idle("Reloaded: hooks, sandbox.")
        screen.press("C-d")
        screen.is_at_shell()
    assert heard(t, "hook_event_name") == ["SessionStart", "SessionEnd"]


def test_a_server_is_added_kept_through_other_edits_and_removed(t):
    entry = program(t, lock=str(t.root / "lock"))
    held = []

    def note(_):
        held.append(is_locked(t.root / "lock"))
        return bash("true")

    edits = [
        lambda: configure(t, s=entry),
        lambda: configure(t, s=entry, other={"command": "none", "disabled": True}),
        lambda: t.write(".rein/mcp.json", "{oops", t.home),
        lambda: configure(t),
    ]
    script = [bash("true")]
    for n, edit in enumerate(edits):
        script += [then(edit), use("shout", text=f"a{n}"), note]
    out = rounds(t, script)
    assert out.results[1:7:2] == ["A0", "A1", "A2"] and "no tool" in out.results[7]
    assert held == [True, True, True, False] and len(journal(t, "initialize")) == 1
    assert sum("stay as they were" in each for each in notices(out)) == 1


def test_a_projects_server_is_used_only_while_its_file_is_trusted(t):
    entry = program(t)
    entry["args"][0] = str(t.write("server.py", (t.root / "server.py").read_text()))
    configure_project(t, s=entry)
    edit = then(lambda: t.write(".mcp.json", json.dumps({"mcpServers": {"s": entry}}, indent=1)))
    trust = then(lambda: t.cli("trust"))
    shout = [use("shout", text=each) for each in "abc"]
    out = rounds(t, [shout[0], edit, shout[1], trust, shout[2]])
    assert out.results[0] == "A" and "no tool" in out.results[1] and out.results[2] == "C"
    assert any("rein trust" in each for each in notices(out))


def test_a_front_ends_servers_outlast_a_reload(t):
    script = [say("First."), use("shout", text="a"), say("Second.")]
    with t.running(script, command="sdk", task=None, stdin=subprocess.PIPE) as run:

        def answers():
            lines = [json.loads(line) for line in run.stdout.split("\n")[:-1]]
            return [each for each in lines if "id" in each]

        def ask(method, **params):
            number = len(answers())
            message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            run.process.stdin.write(json.dumps(message).encode() + b"\n")
            run.process.stdin.flush()
            until(lambda: len(answers()) > number)
            assert "result" in answers()[-1], answers()[-1]
            return answers()[-1]["result"]

        ask("initialize", protocolVersion=1)
        session = ask("session/create", cwd=str(t.ws))["sessionId"]
        ask("mcp/attach", sessionId=session, servers={"s": program(t)})
        for patch in ("[]", "- {id: mcp, merge: {callTimeout: 1m}}"):
            t.write(HOME_PATCH, patch, t.home)
            ask("session/prompt", sessionId=session, text="Go.")
            ask("session/wait", sessionId=session)
        run.process.stdin.close()
        assert run.wait().exits(0).results == ["A"]
