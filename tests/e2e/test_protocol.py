"""`rein sdk`, spoken to line by line."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from kit import REIN, ROOT, bash, by_prompt, holds_lock, is_locked, until, write
from rpc_client import RpcClient
from scripted_model import Reply, call, say

DONE = say("Done.")
AWAITS_GO = "until test -f go; do sleep 0.01; done"
LOOKUP = {"name": "lookup", "description": "Looks a word up."}
LOOKUP["parameters"] = {"type": "object", "properties": {"word": {"type": "string"}}}


class Client(RpcClient):
    def open(self, method="session/create", **params):
        session = self.call(method, **params)["sessionId"]
        self.call("session/subscribe", sessionId=session)
        return session

    def prompt(self, session, text="Do the task.", **more):
        self.call("session/prompt", sessionId=session, text=text, **more)

    def run(self, session, text="Do the task."):
        self.prompt(session, text)
        return self.call("session/wait", sessionId=session)

    def error(self, method, /, **params):
        return self.answer(self.begin(method, **params))["error"]

    def at_once(self, session, *requests):
        """The answers to requests that arrive in one write."""
        lines = [
            {"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params}
            for method, more in requests
            for params in [{"sessionId": session} | more]
        ]
        self.requests.write("".join(json.dumps(each) + "\n" for each in lines).encode())
        self.requests.flush()
        return [self.answer(each["id"]) for each in lines]

    def events(self, **having):
        sent = [each["params"] for each in self.heard if each["method"] == "session.event"]
        return [each["event"] for each in sent if having.items() <= each.items()]

    def next_event(self, kind):
        found = self.until(lambda each: each["params"].get("event", {}).get("type") == kind)
        return found["event"]["data"]

    def next_request(self):
        return self.until(lambda each: "id" in each)


@contextmanager
def connected(t, script, *flags, code=0):
    """Once the block has ended, `outcome` has what the model was sent."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with t.running(script, *flags, command="sdk", task=None, **pipes) as rein:
        watchdog = threading.Timer(90, rein.process.kill)
        watchdog.start()
        try:
            client = Client(rein.process.stdin, rein.process.stdout)
            client.rein = rein
            client.call("initialize", protocolVersion=1)
            yield client
            rein.process.communicate()
        finally:
            watchdog.cancel()
        client.outcome = rein.wait().exits(code)


def test_the_schema_and_the_generated_types_are_those_of_the_executable():
    generator = ROOT / "scripts/generate_sdk_types.py"
    subprocess.run([sys.executable, generator, REIN, "--check"], check=True)


def test_the_manuals_example(t):
    manual = (ROOT / "docs/protocol.md").read_text().replace("make test", "test -f a")
    with connected(t, [write("a", "1"), DONE]) as client:
        for line in manual.splitlines():
            if line.startswith('{"jsonrpc"'):
                client.send(**json.loads(line))
        result = [client.result(number) for number in range(1, 5)][-1]
    assert result["level"] == "verified"


def test_the_flags_of_the_command_hold_for_each_session(t):
    script = [write("a", "1"), write("b", "1"), DONE]
    with connected(t, script, "--deny=write(a)", "--max-steps=1") as client:
        client.run(client.open(options={"deny": ["bash"], "maxSteps": 5}))
    assert [each.name for each in t.ws.iterdir()] == ["b"]


def test_a_task_is_verified_and_its_events_are_the_log(stored):
    t = stored
    with connected(t, [write("a", "1"), DONE]) as client:
        session = client.open(options={"verify": ["test -f a"]})
        result = client.run(session)
        statuses = [m["params"]["status"] for m in client.heard if m["method"] == "session.status"]
        sent = client.events()
        client.call("session/close", sessionId=session)
        page = client.call("sessions/events", sessionId=session, limit=len(sent), chunks=True)
    assert (result["level"], result["text"], result["filesChanged"]) == ("verified", "Done.", ["a"])
    assert (statuses[0], statuses[-1]) == ("running", "idle")
    assert page["events"] == sent
    assert "checks/judged" in [event["type"] for event in sent]


def test_a_cursor_gives_each_event_once_also_in_a_later_process(t):
    session = t.start(bash("true"))
    with connected(t, [DONE]) as client:
        client.call("session/resume", sessionId=session)
        client.call("session/subscribe", sessionId=session, **{"from": 3})
        client.run(session, "More.")
        end = client.call("session/status", sessionId=session)["nextSeq"]
    assert [event["seq"] for event in client.events()] == list(range(3, end))
    assert client.outcome.prompts == ["Do the task.", "More."]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"{not json", -32700),
        (b'"\xff"', -32700),
        (b"[" * 100_000, -32700),
        (b"7", -32600),
        (b'{"jsonrpc":"2.0","id":null,"method":7}', -32600),
        (b"x" * (65 << 20), -32600),
    ],
    ids=["syntax", "bytes", "depth", "number", "method", "size"],
)
def test_a_bad_line_is_refused_and_the_connection_lives(t, line, code):
    with connected(t, [DONE]) as client:
        client.requests.write(b"\r\n" + line + b"\n")
        client.requests.flush()
        assert client.answer(None)["error"]["code"] == code
        assert client.run(client.open())["text"] == "Done."


def test_a_bad_request_names_its_cause(t):
    with connected(t, []) as client:
        session = client.open()
        for method, params, code, words in [
            ("session/promt", {}, -32601, "session/prompt"),
            ("session/prompt", {"sessionId": session}, -32602, "text"),
            ("session/prompt", {"sessionId": "none", "text": "x"}, -32002, "none"),
            ("session/resume", {"sessionId": "none"}, -32002, "none"),
            ("session/create", {"cwd": "ws"}, -32602, "absolute"),
            ("session/create", {"sessionId": "../up"}, -32602, "id"),
            ("session/create", {"options": {"maxStep": 1}}, -32602, "maxSteps"),
            ("session/create", {"options": {"verify": {}}}, -32602, "verify"),
            ("initialize", {"protocolVersion": 2}, -32602, "newer rein"),
        ]:
            error = client.error(method, **params)
            assert error["code"] == code and words in error["message"], (method, error)


def test_no_method_fails_badly_on_parameters_of_the_wrong_kind(t):
    methods = json.loads((ROOT / "sdk/schema.json").read_text())["methods"]
    stored = t.start()
    with connected(t, []) as client:
        session = client.open()
        ids = {"session/create": "unused", "session/resume": stored}
        for method, entry in methods.items():
            properties = entry["params"].get("properties", {})
            params = {"sessionId": ids.get(method, session)} if "sessionId" in properties else {}
            for key, wanted in properties.items():
                wrong = [7] if wanted.get("type") != "array" else {"a": 1}
                error = client.error(method, **params | {key: wrong})
                assert error["code"] == -32602, (method, key, error)


def test_a_client_that_does_not_read_stalls_no_agent_and_misses_no_event(t):
    flood = Reply(text=["word " * 20] * 5000, calls=bash("true").calls)
    script = [flood, flood, flood, write("finished", "1"), DONE]
    with connected(t, script, "--context-window=9000000") as client:
        session = client.open()
        client.begin("session/prompt", sessionId=session, text="Do the task.")
        until((t.ws / "finished").exists)
        assert client.call("session/wait", sessionId=session)["text"] == "Done."
        end = client.call("session/status", sessionId=session)["nextSeq"]
    assert [event["seq"] for event in client.events()] == list(range(end))
    assert len(json.dumps(client.events())) > 2 << 20


def test_steering_enters_the_turn_and_a_cancel_ends_its_command(t):
    script = [bash(AWAITS_GO), bash(holds_lock())]
    with connected(t, script) as client:
        session = client.open()
        client.prompt(session)
        client.next_event("tool/call")
        client.prompt(session, "Use tabs.", delivery="steer")
        t.write("go", "")
        until(lambda: is_locked(t.ws / "lock"))
        client.call("session/cancel", sessionId=session)
        assert client.call("session/wait", sessionId=session)["reason"] == "cancelled"
        assert not is_locked(t.ws / "lock")
    assert client.outcome.prompts == ["Do the task.", "Use tabs."]


@pytest.mark.parametrize("verdict", ["once", "refused"])
def test_the_client_answers_an_approval(t, verdict):
    with connected(t, [write("a", "1"), DONE]) as client:
        session = client.open(interactive=True, options={"ask": ["write"]})
        client.prompt(session)
        decision = {"id": client.next_event("approval/asked")["id"], "verdict": verdict}
        client.call("approval/answer", sessionId=session, decision=decision)
        client.call("session/wait", sessionId=session)
    assert (t.ws / "a").exists() == (verdict == "once")


def test_sessions_keep_their_own_folders_and_limits(t):
    other = t.write(".rein/rein.patch.yml", "", t.root / "other").parents[1]
    t.write(".rein/rein.patch.yml", "- {id: permissions, merge: {deny: [write]}}", other)
    across = bash(f"touch {t.ws}/across")
    script = by_prompt([write("a", "1"), DONE], there=[write("a", "1"), across, DONE], few=[across])
    with connected(t, script) as client:
        sessions = client.open(), client.open(cwd=str(other))
        limited = client.open(options={"maxSteps": 1, "sandbox": "read-only"})
        assert client.run(sessions[1], "there")["level"] == "done"
        assert client.run(limited, "few")["reason"] == "limit"
        client.run(sessions[0])
    assert [each.name for each in t.ws.iterdir()] == ["a"]
    assert not (other / "a").exists()


def test_a_patchs_paths_start_at_the_sessions_folder_and_a_flags_at_reins(t):
    other = t.root / "deep/other"
    folders = [t.root / "deep/by-patch", t.root / "by-flag"]
    wrong = [t.root / "by-patch", t.root / "deep/by-flag"]
    for each in (other, *folders, *wrong):
        each.mkdir(parents=True, exist_ok=True)
    t.write(
        "../p.js", "export default r => r.tool({name: 'p', description: 'near', run() {}})", other
    )
    rows = [{"id": "sandbox", "merge": {"addDirs": ["../by-patch"]}}]
    rows += [{"insert": [{"id": "p", "name": "external", "config": {"path": "../p.js"}}]}]
    touch = bash("; ".join(f"touch {each}/a" for each in folders + wrong))
    with connected(t, [touch, DONE], "--add-dir=../by-flag") as client:
        client.run(client.open(cwd=str(other), options={"rows": rows}))
    assert [each for each in folders + wrong if (each / "a").exists()] == folders
    assert b'"description":"near"' in client.outcome.steps[0].body


def test_a_resume_and_a_fork_keep_the_restrictions(t):
    first = t.run([DONE], "--json", "--deny=write").exits(0).session
    with connected(t, [write("a", "1"), DONE] * 2) as client:
        fork = client.open("session/resume", sessionId=first, fork=True)
        client.run(fork)
        client.run(client.open("session/resume", sessionId=first))
        listed = client.call("sessions/list")["sessions"]
    assert {each["sessionId"] for each in listed} == {first, fork} and first != fork
    assert not (t.ws / "a").exists()


def test_a_session_is_renamed_and_deleted_but_not_while_it_is_open(t):
    with connected(t, [DONE]) as client:
        session = client.open()
        client.run(session)
        client.call("session/rename", sessionId=session, title="Tidy up")
        assert client.error("sessions/delete", sessionId=session)
        client.call("session/close", sessionId=session)
        assert client.call("sessions/list")["sessions"][0]["title"] == "Tidy up"
        client.call("sessions/delete", sessionId=session)
    assert t.sessions() == []


def test_a_goal_goes_on_until_its_check_passes(t):
    complete = call("update_goal", action="complete")
    with connected(t, [DONE, write("a", "1"), complete, DONE]) as client:
        session = client.open(options={"maxRounds": 3})
        client.call("checks/add", sessionId=session, command="test -f a")
        assert not client.call("checks/run", sessionId=session)["verified"]
        client.call("goal/start", sessionId=session, objective="Make a.")
        assert client.call("session/wait", sessionId=session)["level"] == "verified"
        assert client.call("goal/control", sessionId=session)["phase"] == "complete"


def test_a_clients_tool_serves_its_session_and_subagents_alone(t):
    lookup, child = call("lookup", word="x"), call("subagent", description="Part", prompt="part")
    script = by_prompt([lookup, lookup, child, DONE], part=[lookup, DONE], alone=[lookup, DONE])
    with connected(t, script) as client:
        session = client.open()
        client.call("tools/add", sessionId=session, tools=[LOOKUP])
        assert client.run(client.open(), "alone")["level"] == "done"
        client.prompt(session)
        failure = {"error": {"code": 1, "message": "not-in-the-book"}}
        for answer in ({"result": {"content": "found-it"}}, failure, {"result": {"value": 4711}}):
            request = client.next_request()
            assert (request["sessionId"], request["arguments"]) == (session, {"word": "x"})
            client.send(id=request["requestId"], **answer)
        client.call("session/wait", sessionId=session)
    results, steps = client.outcome.results, client.outcome.steps
    assert results[0] == "found-it" and "not-in-the-book" in results[1]
    assert b"4711" in steps[-2].body and b"Looks a word up" not in steps[0].body
    told = [each["method"] for each in client.heard if each["method"].startswith("subagent")]
    assert told == ["subagent.started", "subagent.finished"]


def test_a_tool_that_the_client_never_answers_times_out(t):
    with connected(t, [call("lookup"), DONE]) as client:
        session = client.open()
        client.call("tools/add", sessionId=session, tools=[LOOKUP | {"timeoutMs": 50}])
        client.run(session)
    assert "took too long" in client.outcome.results[0]
    assert "$/cancel_request" in [each["method"] for each in client.heard]


@pytest.mark.parametrize(("how", "code"), [("end of input", 0), ("shutdown", 0), ("signal", 143)])
def test_leaving_ends_the_work_and_keeps_the_session(t, how, code):
    with connected(t, [bash(holds_lock())], code=code) as client:
        client.prompt(client.open())
        until(lambda: is_locked(t.ws / "lock"))
        if how == "shutdown":
            client.call("shutdown")
        if how == "signal":
            client.rein.process.terminate()
        if how != "end of input":
            client.rein.process.wait()
    assert not is_locked(t.ws / "lock")
    assert "turn/end" in [row.get("type") for row in t.log()]


def test_a_wait_is_given_up_and_the_work_goes_on(t):
    with connected(t, [bash(AWAITS_GO), DONE]) as client:
        session = client.open()
        client.prompt(session)
        wait = client.begin("session/wait", sessionId=session)
        client.next_event("tool/call")
        client.send(method="$/cancel_request", params={"requestId": wait})
        assert client.answer(wait)["error"]["code"] == -32800
        t.write("go", "")
        assert client.call("session/wait", sessionId=session)["text"] == "Done."


def test_a_check_that_is_added_later_has_not_passed(t):
    with connected(t, [write("a", "1"), DONE]) as client:
        session = client.open(options={"verify": ["test -f a"]})
        assert client.run(session)["level"] == "verified"
        client.call("checks/add", sessionId=session, command="test -f b")
        assert client.call("session/wait", sessionId=session)["level"] == "done"
        t.write("b", "")
        client.call("checks/run", sessionId=session)
        assert client.call("session/wait", sessionId=session)["level"] == "verified"


def test_requests_for_a_session_take_effect_in_order(stored):
    wait, close = ("session/wait", {}), ("session/close", {})
    script = [say("One."), say("Two."), call("update_goal", action="complete"), say("Three.")]
    with connected(stored, script) as client:
        for requests, text in [
            ([("session/create", {}), ("session/prompt", {"text": "a"})], "One."),
            ([close, ("session/resume", {}), ("session/prompt", {"text": "b"})], "Two."),
            ([("goal/start", {"objective": "c"})], "Three."),
        ]:
            assert client.at_once("mine", *requests, wait)[-1]["result"]["text"] == text
        late = client.at_once("mine", close, ("session/prompt", {"text": "d"}), close)[1:]
    assert [each["error"]["code"] for each in late] == [-32002, -32002]


def test_the_first_answer_to_a_question_holds(t):
    with connected(t, [write("a", "1"), DONE]) as client:
        session = client.open(interactive=True, options={"ask": ["write"]})
        client.prompt(session)
        asked = client.next_event("approval/asked")["id"]
        answers = [{"decision": {"id": asked, "verdict": each}} for each in ("refused", "once")]
        replies = client.at_once(session, *[("approval/answer", each) for each in answers])
        client.call("session/wait", sessionId=session)
    assert "error" in replies[1] and not (t.ws / "a").exists()


def test_a_subscription_that_begins_within_a_turn_is_told_of_its_end(t):
    with connected(t, [bash(f"touch begun; {AWAITS_GO}"), DONE]) as client:
        session = client.call("session/create")["sessionId"]
        client.prompt(session)
        until((t.ws / "begun").exists)
        client.call("session/subscribe", sessionId=session)
        t.write("go", "")
        client.call("session/wait", sessionId=session)
        statuses = [m["params"]["status"] for m in client.heard if m["method"] == "session.status"]
    assert statuses == ["running", "idle"]


def test_live_output_keeps_a_character_that_is_written_in_parts(t):
    command = rf"printf 'a\342\202'; {AWAITS_GO}; printf '\254\377b'"
    with connected(t, [bash(command), DONE]) as client:
        session = client.open()
        client.prompt(session)
        client.until(lambda each: each["method"] == "session.output")
        t.write("go", "")
        client.call("session/wait", sessionId=session)
    texts = [each["params"]["text"] for each in client.heard if each["method"] == "session.output"]
    assert "".join(texts) == "a€\ufffdb"


def test_relative_paths_in_options_start_at_the_sessions_folder(t):
    other = t.write(
        "more.yml", "- {id: permissions, merge: {deny: [write]}}", t.root / "o/p"
    ).parent
    mine, reins = t.write("f", "", t.root / "o/out").parent, t.write("f", "", t.root / "out").parent
    with connected(t, [write("a", "1"), bash(f"touch {mine}/new {reins}/new"), DONE]) as client:
        options = {"addDir": ["../out"], "patch": ["more.yml"]}
        client.run(client.open(cwd=str(other), options=options))
    assert (mine / "new").exists() and not (reins / "new").exists() and not (other / "a").exists()


def test_the_commands_sandbox_does_not_widen_a_session_that_was_read_only(t):
    first = t.run([DONE], "--json", "--sandbox=read-only").exits(0).session
    with connected(t, [write("a", "1"), DONE], "--sandbox=workspace-write") as client:
        client.run(client.open("session/resume", sessionId=first))
    assert not (t.ws / "a").exists()


@pytest.mark.parametrize(
    "first", [write("a", "1"), call("subagent", description="P", prompt="part")]
)
def test_a_close_ends_work_that_waits_for_the_client(t, first):
    with connected(t, by_prompt([first, DONE], part=[call("lookup")])) as client:
        session = client.open(interactive=True, options={"ask": ["write"]})
        client.call("tools/add", sessionId=session, tools=[LOOKUP])
        client.prompt(session)
        wait = client.begin("session/wait", sessionId=session)
        client.until(lambda each: "id" in each or "approval/asked" in str(each))
        client.call("session/close", sessionId=session)
        assert client.result(wait)["reason"] == "cancelled"


def test_many_sessions_ask_the_model_at_once(t):
    all_asking = threading.Barrier(40, timeout=60)

    def script(_, request):
        all_asking.wait()
        return say(request.json()["messages"][-1]["content"])

    with connected(t, script) as client:
        sessions = [client.open() for _ in range(all_asking.parties)]
        for each in sessions:
            client.prompt(each, each)
        assert [
            client.call("session/wait", sessionId=each)["text"] for each in sessions
        ] == sessions
