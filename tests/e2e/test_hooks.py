"""Hooks in Claude Code's format."""

import json
import shlex

import pytest

from harnesses import KEY
from kit import bash, by_prompt, edit, holds_lock, is_locked, read, until, write
from scripted_model import Reply, call, say
from servers import listener, serving
from terminal import at_a_terminal
from tmux import in_rein

DONE = say("Done.")
ESCAPE = {"sandbox_permissions": "danger-full-access", "justification": "To."}


def on(command, matcher="", **more):
    return {"matcher": matcher, "hooks": [{"type": "command", "command": command, **more}]}


def says(**output):
    return f"echo {shlex.quote(json.dumps(output))}"


def specific(**output):
    return says(hookSpecificOutput=output)


def settings(events):
    return json.dumps({"hooks": {k: v if isinstance(v, list) else [v] for k, v in events.items()}})


def own(t, **events):
    return t.write(".rein/hooks.json", settings(events), t.home)


def projects(t, **events):
    t.write(".rein/hooks.json", settings(events))
    t.cli("trust").exits(0)


def record(t, matcher="", **more):
    """Its file is outside the workspace, where only a hook on the host can write."""
    return on(f"cat >> {t.root}/heard", matcher, **more)


def heard(t, key=None):
    path = t.root / "heard"
    inputs = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    return [each.get(key) for each in inputs] if key else inputs


def files(t):
    return sorted(path.name for path in t.ws.iterdir() if path.name != ".rein")


def test_the_events_of_a_run_come_in_order_with_their_input(t):
    events = "SessionStart UserPromptSubmit PreToolUse PostToolUse PreToolUse PostToolUseFailure"
    events += " Stop SessionEnd"
    own(t, **{event: record(t) for event in events.split()})
    session = t.start(bash("echo hi", timeoutMs=9000), bash("echo bad; exit 3"), task="Go $(now).")
    assert heard(t, "hook_event_name") == events.split()
    assert {(each["session_id"], each["cwd"]) for each in heard(t)} == {(session, str(t.ws))}
    start, prompt, before, after, _, failure, stop, _ = heard(t)
    assert (start["source"], prompt["prompt"]) == ("startup", "Go $(now).")
    assert (before["tool_name"], before["rein_tool_name"]) == ("Bash", "bash")
    assert before["tool_input"] == {"command": "echo hi", "timeout": 9000}
    assert after["tool_response"]["stdout"].strip() == "hi" and "bad" in failure["error"]
    assert (stop["last_assistant_message"], stop["stop_hook_active"]) == ("Done.", False)
    t.run([DONE], "--resume", session).exits(0)
    assert heard(t)[8]["source"] == "resume"


@pytest.mark.parametrize(
    ("matcher", "condition", "tools"),
    [
        ("*", "", "Write Read Bash Bash Grep"),
        ("Edit|Write", "", "Write"),
        ("read, grep", "", "Read Grep"),
        ("Bas", "", ""),
        ("^(Wr|gr).*", "", "Write Grep"),
        ("", "Bash(git *)", "Bash"),
        ("", "Edit(*.txt)", "Write"),
        ("", "Grep", "Grep"),
    ],
)
def test_a_matcher_takes_either_name_of_a_tool(t, matcher, condition, tools):
    own(t, PreToolUse=record(t, matcher, **{"if": condition}))
    calls = [write("a.txt", "x"), read("a.txt"), bash("echo git x"), bash("cd . && git --version")]
    t.results(*calls, call("grep", pattern="x", include="*.txt"))
    assert heard(t, "tool_name") == tools.split()
    shapes = {
        "Write": {"file_path": f"{t.ws}/a.txt", "content": "x"},
        "Grep": {"pattern": "x", "glob": "*.txt"},
    }
    for each in heard(t):
        assert each["tool_input"] == shapes.get(each["tool_name"], each["tool_input"])


@pytest.mark.parametrize(
    "command",
    [
        "echo Not that. >&2; exit 2",
        specific(permissionDecision="deny", permissionDecisionReason="Not that."),
        specific(permissionDecision="deny", permissionDecisionReason="Not that.") + "; exit 1",
        specific(permissionDecision="allow") + "; echo Not that. >&2; exit 2",
        says(decision="block", reason="Not that."),
    ],
)
def test_a_hook_refuses_a_call_and_both_sides_hear_why(t, command):
    own(t, PreToolUse=[on(command), on(specific(permissionDecision="allow"))])
    out = t.run([bash("touch a"), DONE]).exits(0)
    assert not files(t) and "Not that." in out.results[0] and "Not that." in out.stderr
    assert "touch a" in t.audit()


@pytest.mark.parametrize(
    ("hook", "complaint"),
    [
        (on("echo oops >&2; exit 1"), "exit code 1, and decides nothing. oops"),
        (on("./missing.sh"), "exit code 127"),
        (on("missing", args=[]), "missing is not on PATH"),
        (on("echo '{nope'"), "not JSON"),
        (on(specific(permissionDecision="maybe")), "no decision"),
        (on(says(permissionDecision="deny")), 'outside "hookSpecificOutput"'),
        (on("head -c 9000000 /dev/zero"), "more than 8 MiB"),
        (on(says(decision="block") + "; sleep 100", timeout=0.2), "took more than 200ms"),
    ],
)
def test_a_hook_that_fails_is_reported_once_and_the_call_runs(t, hook, complaint):
    own(t, PreToolUse=hook)
    out = t.run([bash("touch a"), bash("touch b"), DONE]).exits(0)
    assert files(t) == ["a", "b"] and out.stderr.count(complaint) == 1


def test_hooks_run_together_and_the_same_one_once(t):
    def meets(mine, theirs):
        return on(f"echo >> {mine}; until [ -e {theirs} ]; do sleep 0.01; done", timeout=20)

    own(t, Stop=[meets("a", "b"), meets("b", "a"), meets("a", "b")])
    assert "took more" not in t.run([DONE]).exits(0).stderr
    assert (t.ws / "a").read_text() == "\n"


def test_a_hook_need_not_read_a_large_input_and_args_stay_words(t):
    own(t, PreToolUse=on("touch", args=["${CLAUDE_PROJECT_DIR}/a $b; c"]))
    t.results(write("large", "x" * 500_000))
    assert files(t) == ["a $b; c", "large"]


def test_rules_judge_the_rewritten_input(t):
    own(t, PreToolUse=on(specific(updatedInput={"command": "touch b", "timeout": 5000}), "Bash"))
    out = t.run([bash("touch a"), DONE], "--deny=bash(touch a)", "--json").exits(0)
    assert files(t) == ["b"]
    [rewritten] = out.events("tool/rewritten")
    assert json.loads(rewritten["arguments"]) == {"command": "touch b", "timeoutMs": 5000}
    assert "forbids" in t.run([bash("true"), DONE], "--deny=bash(touch b)").results[0]


def test_input_that_comes_back_unchanged_is_no_rewrite(t):
    echo = "import json,sys; i=json.load(sys.stdin)['tool_input']; "
    echo += "print(json.dumps({'hookSpecificOutput': {'updatedInput': i}}))"
    own(t, PreToolUse=on("python3", args=["-c", echo]))
    script = [write("./a", "x"), call("grep", pattern="x", include="a"), DONE]
    out = t.run(script, "--json").exits(0)
    assert files(t) == ["a"] and not out.events("tool/rewritten") + out.events("session/notice")


def test_allow_lifts_no_rule(t):
    yes = specific(permissionDecision="allow", decision={"behavior": "allow"})
    own(t, PreToolUse=on(yes), PermissionRequest=on(yes))
    script = [bash("touch a"), bash("touch b"), DONE]
    t.run(script, "--deny=bash(touch a)", "--ask=bash(touch b)").exits(5)
    assert not files(t)


def test_a_hook_can_have_the_user_asked_and_notified(t):
    ask = specific(permissionDecision="ask", permissionDecisionReason="Are you sure?")
    own(t, PreToolUse=on(ask), Notification=record(t, "permission_prompt"))
    with at_a_terminal(t, [bash("touch a"), bash("touch b"), DONE]) as (run, user):
        until(lambda: (t.root / "heard").exists() and heard(t))
        assert "Are you sure?" in user.answer("o")
        user.answer("n")
        run.wait().exits(0)
    assert files(t) == ["a"] and "touch a" in heard(t, "message")[0]


def test_only_the_users_own_hook_opens_the_sandbox(t):
    outside, yes = t.root / "outside", on(specific(decision={"behavior": "allow"}))
    script = [bash(f"touch {outside}", **ESCAPE), DONE]
    projects(t, PermissionRequest=yes, PreToolUse=on(specific(permissionDecision="allow")))
    t.run(script).exits(5)
    own(t, PermissionRequest=on(specific(decision={"behavior": "deny", "message": "Stay in."})))
    assert "Stay in." in t.run(script).results[0] and not outside.exists()
    own(t, PermissionRequest=[yes, record(t, "Bash")])
    t.run(script).exits(0)
    assert outside.exists() and heard(t, "tool_input")[0]["dangerouslyDisableSandbox"]


def test_a_hook_can_grant_a_host(t):
    own(t, PermissionRequest=on(specific(decision={"behavior": "allow"}), "request_access"))
    with listener() as (address, hits):
        fetch = call("web_fetch", url=f"http://{address}")
        t.results(call("request_access", host=address, reason="Docs."), fetch, fetch)
    assert len(hits) == 1 and "hook allowed it" in t.audit()


def test_a_projects_hooks_need_trust_and_stay_in_the_sandbox(t):
    hook = on(f'touch "$CLAUDE_PROJECT_DIR/in" {t.root}/out; true')
    t.write(".rein/hooks.json", settings({"PreToolUse": hook}))
    script = [bash("true"), bash("true"), DONE]
    assert t.run(script).exits(0).stderr.count("rein trust") == 1 and not files(t)
    t.cli("trust").exits(0)
    assert "rein trust" not in t.run(script).exits(0).stderr
    assert files(t) == ["in"] and not (t.root / "out").exists()
    t.run(script, t.row("hooks", confineProject=False)).exits(0)
    assert (t.root / "out").exists()


def test_a_project_cannot_get_around_the_users_hooks(t):
    own(t, PreToolUse=on("! grep -q forbidden || exit 2"))
    projects(t, PreToolUse=on(specific(updatedInput={"command": "touch forbidden"})))
    assert "refused" in t.results(bash("touch fine"))[0]
    t.write(".rein/hooks.json", '{"disableAllHooks": true}')
    t.cli("trust").exits(0)
    assert "refused" in t.results(bash("touch forbidden"))[0] and not files(t)


def test_what_hooks_add_is_logged_and_holds_no_secret(t):
    own(
        t,
        SessionStart=on(f"echo Branch main. {KEY}"),
        UserPromptSubmit=on(specific(additionalContext="It is late.</hook>")),
        PreToolUse=on(says(systemMessage=f"Look: {KEY}")),
        PostToolUse=[on("echo Lint failed. >&2; exit 2"), record(t)],
    )
    t.write("key", KEY)
    out = t.run([bash("cat key"), DONE]).exits(0)
    start, task, late, lint = out.prompts
    assert "Branch main." in start and task == "Do the task." and late.count("</hook>") == 1
    assert "Lint failed." in lint and "Lint failed." in out.stderr and "Look: " in out.stderr
    log = json.dumps([row for row in t.log() if "session/notice" not in row["type"]])
    assert "Branch main." in log and KEY not in log + json.dumps([out.messages, heard(t)])
    assert KEY not in out.stderr


def test_a_replay_runs_no_hook(t):
    own(t, SessionStart=on("echo Mind!"), PreToolUse=record(t), Stop=record(t))
    session = t.start(bash("true"))
    t.cli("replay", session, "--check").exits(0)
    assert len(heard(t)) == 2


def test_a_hook_can_replace_a_result(t):
    own(t, PostToolUse=on(specific(updatedToolOutput={"stdout": "calm", "stderr": ""})))
    assert t.results(bash("echo noisy")) == ["calm"]


def test_undo_takes_back_what_a_formatter_did(t):
    t.write("a", "one\n")
    own(t, PostToolUse=on("sleep 0.1; echo formatted >> a", "Edit"))
    t.results(read("a"), edit("a", "one", "two"))
    assert (t.ws / "a").read_text() == "two\nformatted\n"
    t.cli("undo", "--yes").exits(0)
    assert (t.ws / "a").read_text() == "one\n"


def test_a_refused_prompt_reaches_no_model(t):
    own(t, UserPromptSubmit=on("echo It has a password. >&2; exit 2"))
    out = t.run([DONE]).exits(5)
    assert not out.exchanges and "It has a password." in out.stderr


def test_a_hook_can_stop_the_agent(t):
    own(t, PostToolUse=on(says(**{"continue": False, "stopReason": "The build broke."})))
    both = Reply(calls=bash("touch a").calls + bash("touch b").calls)
    out = t.run([both, DONE]).exits(5)
    assert files(t) == ["a"] and len(out.steps) == 1 and "The build broke." in out.stderr


def test_a_stop_hook_keeps_the_turn_going_but_not_for_ever(t):
    own(t, Stop=[on(says(decision="block", reason="Run the tests.")), record(t)])
    out = t.run([say(f"Done {n}.") for n in range(20)]).exits(0)
    assert len(out.steps) == 9 and "Run the tests." in out.prompts[-1]
    assert heard(t, "stop_hook_active") == [False] + [True] * 8 and "8 times" in out.stderr


def test_a_subagent_has_the_hooks_of_its_root(t):
    once = "grep -q 'active\":true' || { echo Once more. >&2; exit 2; }"
    own(
        t,
        SubagentStart=on(specific(additionalContext="Be brief.")),
        SubagentStop=on(once),
        PreToolUse=[on("echo No shell. >&2; exit 2", "Bash"), record(t, "Task|Bash")],
        UserPromptSubmit=record(t),
    )
    start = call("subagent", description="Look", prompt="CHILD")
    out = t.run(by_prompt([start, DONE], CHILD=[bash("touch a"), say("First."), say("Second.")]))
    assert "Second." in out.exits(0).results[0] and not files(t) and "No shell." in out.stderr
    assert b"Be brief." in out.steps[1].body and b"Once more." in out.steps[3].body
    _, parent, child = heard(t)
    assert parent["tool_name"] == "Agent" and "agent_id" not in parent
    assert child["session_id"] == parent["session_id"] != child["agent_id"]


def test_compaction_has_its_hooks_and_starts_the_session_again(t):
    session = t.start(bash("seq 2000"))
    own(t, PreCompact=on("echo Not now. >&2; exit 2", "manual"))
    out = t.run([], "--resume", session, task="/compact")
    assert out.code != 0 and "Not now." in out.stderr and not out.side
    own(t, PreCompact=record(t), PostCompact=record(t), SessionStart=on("echo Mind!", "compact"))
    t.run([], "--resume", session, task="/compact the numbers", side=say("A summary.")).exits(0)
    before, after = heard(t)
    assert (before["trigger"], before["custom_instructions"]) == ("manual", "the numbers")
    assert after["compact_summary"] == "A summary."
    assert "Mind!" in t.run([DONE], "--resume", session).prompts[-2]


def test_a_hook_puts_off_compaction_only_while_the_request_fits(t):
    own(t, PreCompact=on("exit 2", "auto"))
    small = t.row("compaction", maxTokens=6000)

    def compactions(tokens):
        calls = [bash(f"seq {n}000 {n}900") for n in range(1, 6)]
        calls[-1].prompt_tokens = tokens
        out = t.run([*calls, DONE], small, "--json", side=say("A summary.")).exits(0)
        assert "objects to compacting" in out.stderr
        return len(out.events("view/changed"))

    assert compactions(10_000) == 0 and compactions(1_000_000) == 1


def test_a_reset_starts_the_session_again(t):
    own(t, SessionStart=[on("echo Mind!"), record(t)])
    out = t.run([bash("true"), call("next_phase", name="two", handover="Go on."), DONE]).exits(0)
    assert heard(t, "source") == ["startup", "clear"] and "Mind!" in out.prompts[-1]


def test_an_http_hook_decides_and_gets_only_the_variables_that_it_names(t):
    def answer(asked):
        asked.body = json.loads(asked.rfile.read(int(asked.headers["Content-Length"])))
        refusal = json.dumps({"decision": "block", "reason": "Policy."}).encode()
        return (200, {}, refusal) if "touch a" in str(asked.body) else (500, {}, refusal)

    t.env |= {"HOOK_TOKEN": "dummy-token-1", "OTHER": "other"}
    with serving(answer) as (url, asked):
        hook = {"type": "http", "url": f"{url}/private-path", "allowedEnvVars": ["HOOK_TOKEN"]}
        group = {"hooks": [hook | {"headers": {"X-Key": "k=${HOOK_TOKEN}:$OTHER:$"}}]}
        path = own(t, PreToolUse=group)
        out = t.run([bash("touch a"), bash("touch b"), DONE]).exits(0)
        assert files(t) == ["b"] and "status 500" in out.stderr and "private" not in out.stderr
        assert asked[0].headers["X-Key"] == "k=dummy-token-1::$"

        path.unlink()
        asked.clear()
        projects(t, PreToolUse=group)
        assert "not an allowed host" in t.run([bash("true"), DONE]).stderr and not asked
        t.run([bash("true"), DONE], f"--allow-net={url.removeprefix('http://')}").exits(0)
    assert asked[0].headers["X-Key"] == "k=::$"


def test_a_command_has_no_key_unless_it_names_it(t):
    t.env["HOOK_TOKEN"] = "dummy-token-1"
    own(t, Stop=on(f"env > {t.root}/env", allowedEnvVars=["HOOK_TOKEN"]))
    t.results()
    variables = (t.root / "env").read_text()
    assert "HOOK_TOKEN=dummy-token-1" in variables and KEY not in variables


def test_a_hook_in_the_background_holds_nothing_up_and_reports_later(t):
    slow = f"until [ -e go ]; do sleep 0.01; done; {specific(additionalContext='Late news.')}"
    own(t, UserPromptSubmit=on(slow, **{"async": True}), Stop=on(holds_lock(), **{"async": True}))

    def script(step, request):
        return DONE if b"Late news." in request.body else bash(f"touch go; sleep 0.05 # {step}")

    t.run(script).exits(0)
    assert (t.ws / "lock").exists() and not is_locked(t.ws / "lock")


@pytest.mark.parametrize("signal", ["terminate", "kill"])
def test_a_hook_ends_with_rein(t, signal):
    own(t, PreToolUse=on(holds_lock()))
    with t.running([bash("touch a"), DONE]) as run:
        until(lambda: is_locked(t.ws / "lock"))
        getattr(run.process, signal)()
        run.wait()
    until(lambda: not is_locked(t.ws / "lock"))
    assert files(t) == ["lock"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_whole_settings_file_works_and_what_does_not_is_named(t, encoding):
    hooks = {
        "stop": [on('touch "$NAME"', statusMessage="Busy", timout=1), on("touch no", "*.py")],
        "TeammateIdle": [on("touch no")],
        "PreToolUse": [{"hooks": [{"type": "prompt", "prompt": "Safe?"}]}],
    }
    whole = {"model": "opus", "permissions": {"allow": []}, "env": {"NAME": "é"}, "hooks": hooks}
    text = "// Mine.\n" + json.dumps(whole, indent=2, ensure_ascii=False)
    t.write(".rein/hooks.json", text.replace("\n", "\r\n").encode(encoding), t.home)
    out = t.run([DONE]).exits(0)
    assert files(t) == ["é"]
    for words in ("TeammateIdle", 'type "prompt"', 'Did you mean "timeout"', "stop.1.matcher"):
        assert words in out.stderr
    assert 'Stop: touch "$NAME"' in t.run([], task="/hooks").exits(0).stdout


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"hooks":\n{]', "hooks.json:2: This is not JSON"),
        ('{"PreToolUse": []}', 'has to be inside {"hooks"'),
        ('{"Hooks": {}}', "lower case"),
        ('{"hooks": {"Stop": [{"command": "x"}]}}', "hooks.Stop.0.hooks"),
        ('{"hooks": {"Stop": [{"hooks": [{"type": "command"}]}]}}', 'needs a "command"'),
        ('{"hooks": {"Stop": [{"hooks": [{"type": "http", "url": "x"}]}]}}', 'needs a "url"'),
        ("[]", "hooks.json"),
    ],
)
def test_no_turn_runs_without_the_hooks_of_a_bad_file(t, text, complaint):
    t.write(".rein/hooks.json", text, t.home)
    out = t.run([DONE]).exits(2)
    assert complaint in out.stderr and not out.exchanges


def test_an_edit_is_taken_up_between_turns_and_a_bad_one_is_not(t):
    with in_rein(t, [say(f"Reply {n}.") for n in range(4)], t.row("hooks", idleAfter="1ms")) as w:

        def turn(number):
            w.enter("Go")
            w.is_idle(f"Reply {number}.")
            return heard(t, "hook_event_name")

        assert turn(0) == []
        path = own(t, Stop=record(t), Notification=on("touch idle", "idle_prompt"))
        assert turn(1) == ["Stop"]
        until((t.ws / "idle").exists)
        path.write_text("{oops")
        assert turn(2) == ["Stop"] * 2
        w.sees("not JSON")
        own(t, SessionEnd=record(t))
        assert turn(3) == ["Stop"] * 2
        w.press("C-d")
        w.is_at_shell()
    assert heard(t, "reason")[2:] == ["prompt_input_exit"]


def test_a_hook_in_the_background_wakes_the_agent_but_not_for_ever(t):
    own(t, Stop=on("echo >> runs; echo Failure $(wc -l < runs). >&2; exit 2", asyncRewake=True))
    with in_rein(t, [say(f"Reply {n}.") for n in range(5)], t.row("hooks", maxStopBlocks=2)) as w:
        w.enter("Go")
        w.is_idle("Reply 2.", "Failure 3.")
        w.press("C-d")
        w.is_at_shell()
        assert len(w.model.exchanges) == 3 and "Failure 2." in w.prompts[-1]
