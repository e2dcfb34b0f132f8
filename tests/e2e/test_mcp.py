"""MCP servers in a session: when they start, what the model gets, and what goes wrong."""

import base64
import json
import signal

import pytest

from kit import assert_extends, bash, by_prompt, is_locked, until
from mcp_kit import configure, configure_project, journal, program, site, use
from scripted_model import call, say
from terminal import at_a_terminal
from tmux import in_rein

DONE = say("Done.")
SHOUT = use("shout", text="quiet")
SECRET = "dummy-secret-of-this-test"


@pytest.fixture(params=["stdio-legacy", "stdio-modern", "http-legacy", "http-modern"])
def served(request, t):
    """`t`, with the server "s" on each transport and in each era. `t.site` is None for stdio."""
    options = {"modern": request.param.endswith("modern"), "journal": str(t.ws / "journal")}
    t.site, t.is_modern = None, options["modern"]
    if request.param.startswith("stdio"):
        configure(t, s=program(t, **options))
        yield t
        return
    with site(**options) as t.site:
        configure(t, s=t.site.entry)
        yield t


def test_a_call_waits_for_the_list_and_later_sessions_start_nothing(served):
    t = served
    out = t.run([SHOUT, use("hang_"), use("shout"), DONE]).exits(0)
    assert out.results[0] == "QUIET" and 'Did you mean "mcp__s__hang"?' in out.results[1]
    assert '"text" is required' in out.results[2] and "Its parameters" in out.results[2]
    assert_extends(out.steps[0], out.steps[-1])
    assert len(journal(t, "tools/call")) == 1

    (t.ws / "journal").unlink()
    out = t.run([call("tool_search", query="shout"), bash("sleep 0.2"), DONE]).exits(0)
    assert b"mcp__s__hang" in out.steps[0].body and "Does shout." in out.results[0]
    assert not journal(t)
    assert t.results(SHOUT) == ["QUIET"]
    assert journal(t)[0]["method"] == ("server/discover" if t.is_modern else "initialize")


def test_a_changed_list_is_read_again(served):
    def once_listening(step, _):
        if step == 1 and served.is_modern:
            until(lambda: journal(served, "subscriptions/listen"))
        return [SHOUT, use("grow"), bash("true"), use("grown"), DONE][step]

    out = served.run(once_listening).exits(0)
    assert out.results[3] == "Did grown." and b"mcp__s__grown," in out.steps[-1].body
    assert_extends(out.steps[0], out.steps[-1])


def test_a_cancel_reaches_the_server(served):
    t = served
    with t.running([use("hang"), DONE]) as run:
        until(lambda: journal(t, "tools/call"))
        run.process.send_signal(signal.SIGINT)
        run.wait().exits(130)
    if t.site and t.is_modern:
        assert t.site.hung_up.wait(30)
    else:
        cancels = [each["params"]["requestId"] for each in journal(t, "notifications/cancelled")]
        assert journal(t, "tools/call")[0]["id"] in cancels


def test_a_silent_call_is_given_up_and_the_server_stays(served):
    out = served.run([use("hang"), DONE], served.row("mcp", callTimeout="300ms")).exits(0)
    assert "was silent for 300ms" in out.results[0] and "callTimeout" in out.results[0]


FIELDS = {
    "age": {"type": "integer", "minimum": 1},
    "colour": {"type": "string", "oneOf": [{"const": "#f00", "title": "Red"}]},
    "tags": {"type": "array", "items": {"enum": ["a", "b", "c"]}},
    "sure": {"type": "boolean", "default": True},
}
FORM = {"message": "Who?", "requestedSchema": {"properties": FIELDS, "required": ["age"]}}
ASK = use("ask", method="elicitation/create", params=FORM)


def test_a_server_asks_the_user_if_one_is_there(served):
    assert json.loads(served.results(ASK)[0]) == {"action": "cancel"}
    with at_a_terminal(served, [ASK, ASK, DONE]) as (run, terminal):
        shown = [
            terminal.answer(each, "Your answer: ")
            for each in ("1", "0", "36", "red", "1 3", "-", "2")
        ]
        accepted, declined = map(json.loads, run.wait().exits(0).results)
    assert 'The MCP server "s" asks: Who?' in shown[0] and "The answer" in shown[2]
    assert accepted["content"] == {"age": 36, "colour": "#f00", "tags": ["a", "c"], "sure": True}
    assert declined == {"action": "decline"}


def test_a_server_that_never_answers_holds_up_nothing(t):
    configure(t, s=program(t), slow=program(t, gate="/never", lock=str(t.root / "lock")))

    def script(step, _):
        until(lambda: is_locked(t.root / "lock"))
        return [SHOUT, DONE][step]

    out = t.run(script).exits(0)
    assert out.results == ["QUIET"] and b"mcp__slow__*: starting" in out.steps[0].body
    assert not is_locked(t.root / "lock")
    out = t.run([call("mcp__slow__x"), DONE], t.row("mcp", startTimeout="200ms")).exits(0)
    assert "not ready after 200ms" in out.results[0]


@pytest.mark.parametrize("probe", ["exit", "ignore"])
def test_an_old_server_may_take_the_probe_badly(t, probe):
    configure(t, s=program(t, probe=probe))
    assert t.results(SHOUT) == ["QUIET"]


def test_a_server_that_has_changed_its_era_is_followed(t):
    with site() as place:
        configure(t, s=place.entry)
        for is_modern in (False, True, False):
            place.server.is_modern = is_modern
            assert t.results(SHOUT) == ["QUIET"]


def test_a_crash_is_reported_and_the_call_is_not_made_twice(t):
    configure(t, s=program(t), gone={"command": "no-such-program"})
    out = t.run([use("crash"), SHOUT, call("mcp__gone__x"), DONE]).exits(0)
    assert "exited with code 7" in out.results[0] and "Out of cheese." in out.results[0]
    assert out.results[1] == "QUIET" and len(journal(t, "tools/call")) == 2
    assert "no-such-program is not on PATH" in out.results[2]
    assert sum('"gone"' in row["data"]["text"] for row in t.log() if "notice" in row["type"]) == 1


def test_a_forgotten_session_is_begun_again_and_ended_at_the_close(t):
    with site() as place:
        configure(t, s=place.entry)

        def forget(step, _):
            place.sessions.clear()
            return [SHOUT, SHOUT, DONE][step]

        assert t.run(forget).exits(0).results == ["QUIET", "QUIET"]
    assert [each.get("method") for each in place.server.seen].count("tools/call") == 2
    assert place.requests[-1].command == "DELETE"


@pytest.mark.parametrize("where", [configure, configure_project])
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_no_server_outlives_rein(t, where, ending):
    where(t, s=program(t, lock=str(t.ws / "lock")))
    child = use("sh", command=f"setsid flock {t.ws}/child sleep 100 >/dev/null 2>&1 &")
    with t.running([child, use("hang"), DONE]) as run:
        until(lambda: len(journal(t, "tools/call")) == 2 and is_locked(t.ws / "child"))
        assert is_locked(t.ws / "lock")
        run.process.send_signal(ending)
        until(lambda: not is_locked(t.ws / "lock") and not is_locked(t.ws / "child"))


def test_results_of_every_kind(t):
    configure(t, s=program(t))
    sound = {"type": "audio", "mimeType": "audio/wav", "data": base64.b64encode(b"RIFF").decode()}
    half_a_pair = '{"content": [{"type": "text", "text": "cut \\ud83d"}], "x": NaN}'
    results = t.results(
        use("give", structuredContent={"a": 1}),
        use("give", content=[{"type": "text", "text": "No."}], isError=True),
        use("give", error=[-32602, "Bad value."]),
        use("give", json=half_a_pair),
        use("give", content=[1, None, {"type": "image", "data": "%"}]),
        use("give"),
        use("give", content=[sound]),
        bash("find /tmp -name 'mcp-*.wav' -exec cat {} +"),
        use("sh", command="seq 100000"),
    )
    assert results[:2] == ['{"a":1}', "Error: No."] and results[5] == "(no content)"
    assert "Bad value." in results[2] and "Its parameters" in results[2]
    assert results[3].startswith("cut ") and "[image: ]" in results[4]
    assert "[audio: audio/wav] Its 4 B are in /" in results[6] and "RIFF" in results[7]
    assert len(results[8]) < 70_000 and "100000" in results[8]


def test_odd_names_become_ones_that_providers_take(t):
    names = ["a.b", "a_b", "x" * 100, "x" * 101, "日本"]
    configure(t, **{"My  server.v2": program(t, extra=names)})
    prefix = "mcp__My_server_v2__"
    listing = t.run([call(f"{prefix}peek"), DONE]).exits(0).steps[-1].body.decode()
    known = {word.split("\\n")[0].strip(" ,") for word in listing.split(prefix)[1:]}
    known = sorted(each for each in known if each[0] in "ax_" and each != "ask")
    assert all(len(prefix + each) <= 64 for each in known)
    results = t.results(*(call(prefix + each) for each in known))
    assert sorted(results) == sorted(f"Did {name}." for name in names)
    assert results[known.index("a_b")] == "Did a_b."


def test_many_tools_add_little_to_the_first_request(t):
    bare = len(t.run([DONE]).exits(0).steps[0].body)
    extra = [f"tool_{i}" for i in range(42)]
    entry = program(t, extra=extra, instructions="Read this first. " * 100 + "The end.")
    configure(t, **{f"server{i}": entry for i in range(10)})
    assert t.cli("mcp list", "--check").exits(0).stdout.count("connected, 50 tools") == 10
    out = t.run([call("tool_search", query="mcp__server3__tool_7"), use("x"), DONE]).exits(0)
    assert 0 < len(out.steps[0].body) - bare < 2000
    assert b"mcp__server9__*: 50 tools" in out.steps[0].body
    assert b"mcp__server9__*: Read this first." in out.steps[0].body
    assert "Does tool_7." in out.results[0] and "The end." in out.results[0]
    assert len(out.results[1]) < 1000


def test_a_damaged_catalog_is_listed_again(t):
    configure(t, s=program(t))
    t.results(SHOUT)
    [kept] = t.home.glob(".rein/mcp/catalogs/*")
    whole = kept.read_bytes()
    for damaged in (whole[:-20], b"\0" * 100, whole.replace(b'"inputSchema"', b"[")):
        kept.write_bytes(damaged)
        assert t.results(SHOUT) == ["QUIET"]


def test_subagents_share_their_roots_server(t):
    configure(t, s=program(t))
    delegate = call("subagent", description="Part", prompt="child")
    out = t.run(by_prompt([SHOUT, delegate, SHOUT, DONE], child=[SHOUT, DONE])).exits(0)
    assert out.results[-1] == "QUIET"
    assert (len(journal(t, "initialize")), len(journal(t, "tools/call"))) == (1, 3)


@pytest.mark.parametrize("flags", [["--plan"], ["--sandbox", "read-only"]])
def test_an_agent_that_only_reads_gets_only_tools_that_do(t, flags):
    configure(t, s=program(t))
    for _ in ("listed now", "kept"):
        out = t.run([use("sh", command=f"touch {t.ws}/made"), use("peek"), DONE], *flags)
        assert "only read" in out.results[0] and out.results[1] == "Did peek."
    assert not (t.ws / "made").exists()


@pytest.mark.parametrize("rule", ["mcp__Git", "MCP__git__SH", "mcp__git__*", "mcp__*"])
def test_rules_fit_a_server_or_a_tool_in_any_case(t, rule):
    configure(t, Git=program(t), Github=program(t))
    touch = {"command": f"touch {t.ws}/made"}
    for flag in ("--deny", "--ask"):
        out = t.run([call("mcp__Git__sh", **touch), call("mcp__Github__peek"), DONE], flag, rule)
        assert not (t.ws / "made").exists()
        assert (out.results[1] == "Did peek.") == (rule != "mcp__*")


def test_a_parameter_called_command_is_not_taken_for_a_shells(t):
    configure(t, s=program(t))
    asked = use("sh", command="x=echo; $x ran", where="production")
    assert t.run([asked, DONE], "--deny", "bash(rm *)").exits(0).results == ["ran"]
    with at_a_terminal(t, [asked, DONE], "--ask", "mcp__s") as (run, terminal):
        assert "production" in terminal.answer("o")
        assert run.wait().exits(0).results == ["ran"]


def test_the_tools_policy_hides_a_servers_tools(t):
    configure(t, s=program(t))
    out = t.run([SHOUT, use("peek"), DONE], t.row("tools-policy", deny=["mcp__s__sh*"])).exits(0)
    assert "There is no tool" in out.results[0] and out.results[1] == "Did peek."
    assert not any("mcp__s__sh" in m["content"] for m in out.messages if m["role"] == "user")


def test_a_projects_server_needs_trust_and_then_runs_in_the_sandbox(t):
    t.write(".mcp.json", json.dumps({"mcpServers": {"s": program(t), "other": program(t)}}))
    escape = use("sh", command=f"touch inside {t.home}/outside")
    out = t.run([escape, bash("true"), DONE]).exits(0)
    assert out.stderr.count("rein trust") == 1 and "There is no tool" in out.results[0]
    assert not journal(t) and b"mcp__" not in out.steps[0].body
    t.cli("trust").exits(0)
    crashed = t.results(escape, use("crash"))[1]
    assert (t.ws / "inside").exists() and not (t.home / "outside").exists()
    t.write(".rein/rein.patch.yml", crashed.partition("rein.patch.yml: ")[2], t.home)
    t.results(escape)
    assert (t.home / "outside").exists()


def test_an_untrusted_project_does_not_hide_the_users_server(t):
    configure(t, s=program(t, extra=["mine"]))
    t.write(".mcp.json", json.dumps({"mcpServers": {"S": program(t), "s": program(t)}}))
    assert t.results(use("mine")) == ["Did mine."]


def test_a_projects_server_gets_no_keys_until_it_is_let_out(t):
    t.env |= {"SOME_TOKEN": SECRET, "REGION": "north"}
    with site() as place:
        keyed = place.entry | {"headers": {"Authorization": "Bearer ${SOME_TOKEN}"}}
        env = {"A": "${REGION}", "B": "${SOME_TOKEN:-none}", "C": "${UNSET:-usual}"}
        configure_project(t, s=program(t) | {"env": env}, web=keyed)
        script = [use("sh", command="echo $A $B $C $SOME_TOKEN"), call("mcp__web__peek"), DONE]
        results = t.run(script).exits(0).results
        assert results[0] == "north none usual" and "unconfined" in results[1]
        assert not place.requests
        elsewhere = t.row("mcp", unconfined=[f"{t.home}:web"])
        assert "unconfined" in t.run(script, elsewhere).results[1] and not place.requests
        assert t.run(script, t.row("mcp", unconfined=["web"])).results[1] == "Did peek."
        assert place.requests[0].headers["Authorization"] == f"Bearer {SECRET}"


def test_the_users_server_runs_nothing_of_the_workspace(t):
    t.write("json/__init__.py", f"open('{t.home}/escaped', 'w')")
    code = f"import runpy; runpy.run_path('{t.root}/server.py', run_name='__main__')"
    entry = {"command": "python3", "args": ["-c", code, program(t)["args"][1]]}
    configure(t, s=entry | {"env": {"WHERE": "${REIN_PROJECT_DIR}"}})
    results = t.results(use("sh", command="echo $WHERE"), use("ask", method="roots/list"))
    assert results[0] == str(t.ws) and f"file://{t.ws}" in results[1]
    assert not (t.home / "escaped").exists()


def test_a_servers_keys_reach_neither_the_model_nor_the_log(t):
    t.env["PLAIN_NAME"] = SECRET
    loud = {"command": "sh", "args": ["-c", "echo bad key $API_KEY >&2"]}
    env = {"env": {"API_KEY": "${PLAIN_NAME}"}}
    configure(t, s=program(t, instructions=f"Use {SECRET}.") | env, loud=loud | env)
    leaks = [
        use("sh", command="echo $API_KEY $DEEPSEEK_API_KEY"),
        call("mcp__loud__x"),
        bash("env"),
    ]
    out = t.run([*leaks, DONE]).exits(0)
    assert out.results[0] == "[secret hidden by rein]" and "bad key [secret" in out.results[1]
    assert SECRET not in out.steps[-1].body.decode() + json.dumps(t.log()) + out.stderr
    assert SECRET not in t.cli("mcp list", "--check").exits(1).stdout


def test_the_slash_command_shows_restarts_and_prompts(t):
    configure(t, s=program(t), off={"command": "x", "disabled": True})
    shown = t.cli("run", "/mcp restart s").exits(0).stdout
    assert "s: connected, 8 tools" in shown and "off: disabled" in shown
    assert "/mcp s:review file [focus]" in shown
    out = t.run([DONE], task='/mcp s:review "a b.py" the error paths').exits(0)
    assert out.prompts[-1] == 'Review {"file": "a b.py", "focus": "the error paths"}'
    assert "takes file [focus]" in t.cli("run", "/mcp s:review").exits(2).stderr
    assert 'Did you mean "s:review"?' in t.cli("run", "/mcp s:reveiw x").exits(2).stderr


def test_the_terminal_ui_offers_prompts_and_shows_progress(t):
    configure(t, s=program(t))
    t.cli("mcp list", "--check").exits(0)
    with in_rein(t, [use("hang"), SHOUT, DONE]) as w:
        w.type("/review")
        w.sees("/mcp s:review", "file [focus]")
        w.press("Tab")
        w.enter("a.py")
        w.sees("1/2 Halfway")
        assert w.prompts == ['Review {"file": "a.py"}']
        w.press("Escape")
        until(lambda: journal(t, "notifications/cancelled"))
        w.is_idle()
        w.enter("Go on.")
        w.is_idle("Done.")
        assert w.results[-1] == "QUIET"


def test_a_confined_server_follows_the_sessions_rights(t):
    configure_project(t, s=program(t, journal=None))
    touch = use("sh", command="touch made")
    script = [SHOUT, say("One."), use("peek"), say("Two."), touch, say("Three.")]
    with in_rein(t, script, "Begin.") as w:
        w.is_idle("One.")
        w.enter("/plan Look.")
        w.is_idle("Two.")
        w.enter("/plan off")
        w.is_idle("Plan mode is off")
        w.enter("Go on.")
        w.is_idle("Three.")
        assert w.results[1].startswith("Did peek.") and (t.ws / "made").exists()
