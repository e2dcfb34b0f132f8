"""`rein acp`, as an editor sees it. All that it writes is held to the protocol's schema."""

import base64
import json
import queue
import re
import subprocess
import threading
from contextlib import contextmanager
from subprocess import PIPE

import pytest

from kit import (
    DONE,
    ROOT,
    bash,
    by_prompt,
    edit,
    finish,
    holds_lock,
    http_error,
    is_locked,
    raw,
    read,
    until,
    write,
)
from mcp_kit import everything, program, site, use
from pictures import png
from scripted_model import Reply, call, chat_chunk, say

NODE = str(ROOT / ".toolchain/bin/node")
FULL = {"sandbox_permissions": "danger-full-access", "justification": "Needs the home folder."}


def faults_in(sent, received):
    methods = {each["id"]: each["method"] for each in sent if {"id", "method"} <= each.keys()}
    pairs = []
    for each in received:
        assert each["jsonrpc"] == "2.0"
        if "method" in each:
            kind = "Request" if "id" in each else "Notification"
            pairs.append([[each["method"], kind], each["params"]])
        elif "error" in each:
            pairs.append([[None, "Error"], each["error"]])
        else:
            pairs.append([[methods[each["id"]], "Response"], each["result"]])
    command = [NODE, ROOT / "tests/e2e/acp_validate.mjs"]
    return json.loads(subprocess.check_output(command, input=json.dumps(pairs).encode()))


def of_kind(updates, kind):
    return [each for each in updates if each["sessionUpdate"] == kind]


def words_in(updates, kind="agent_message_chunk"):
    return "".join(each["content"]["text"] for each in of_kind(updates, kind))


def calls_in(updates):
    """Each tool call as the editor shows it in the end."""
    calls = {}
    for each in updates:
        if each["sessionUpdate"] == "tool_call":
            assert each["toolCallId"] not in calls
            calls[each["toolCallId"]] = dict(each)
        if each["sessionUpdate"] == "tool_call_update":
            calls[each["toolCallId"]] |= each
    return list(calls.values())


def pick(option):
    return {"outcome": {"outcome": "selected", "optionId": option}}


class Editor:
    """Answers rein's requests from `answers`, in order, and leaves any further one open."""

    def __init__(self, t, run):
        self.t, self.run, self.session = t, run, None
        self.sent, self.received, self.answers, self.lines = [], [], [], queue.Queue()
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def read(self):
        for line in self.run.process.stdout:
            self.lines.put(line)
        self.lines.put(None)

    def write(self, line):
        self.run.process.stdin.write(line + b"\n")
        self.run.process.stdin.flush()

    def send(self, **message):
        self.sent.append(message)
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def next(self):
        line = self.lines.get(timeout=30)
        assert line, self.run.stderr
        self.received.append(message := json.loads(line))
        if {"id", "method"} <= message.keys() and self.answers:
            self.send(id=message["id"], result=self.answers.pop(0))
        return message

    def until(self, condition):
        while not condition():
            self.next()

    def begin(self, method, **params):
        session = {"sessionId": self.session} if self.session else {}
        self.send(id=len(self.sent), method=method, params=session | params)
        return self.sent[-1]["id"]

    def reply(self, number):
        def found():
            return [m for m in self.received if "method" not in m and m["id"] == number]

        self.until(found)
        return found()[0]

    def call(self, method, **params):
        reply = self.reply(self.begin(method, **params))
        assert "result" in reply, reply
        return reply["result"]

    def error(self, method, **params):
        return self.reply(self.begin(method, **params))["error"]

    def open(self, method="session/new", **params):
        if method == "session/new":
            self.session = None
        opened = self.call(method, **{"cwd": str(self.t.ws), "mcpServers": []} | params)
        self.session = opened.get("sessionId", self.session)
        return opened

    def begin_prompt(self, text="Do it.", *blocks):
        return self.begin("session/prompt", prompt=[{"type": "text", "text": text}, *blocks])

    def prompt(self, *parts):
        reply = self.reply(self.begin_prompt(*parts))
        assert "result" in reply, reply
        return reply["result"]["stopReason"]

    def cancel(self):
        self.send(method="session/cancel", params={"sessionId": self.session})

    def params_of(self, method):
        return [each["params"] for each in self.received if each.get("method") == method]

    @property
    def updates(self):
        return [each["update"] for each in self.params_of("session/update")]

    @property
    def asked(self):
        return self.params_of("session/request_permission")


@contextmanager
def editing(t, script, *flags, opens=True, **abilities):
    with t.running(script, *flags, command="acp", task=None, stdin=PIPE, stdout=PIPE) as run:
        editor = Editor(t, run)
        with run.process.stdin:
            editor.hello = editor.call(
                "initialize", protocolVersion=2, clientCapabilities=abilities
            )
            assert editor.hello["protocolVersion"] == 1
            editor.opened = editor.open() if opens else None
            yield editor
        editor.outcome = run.wait().exits(0)
        editor.received += map(json.loads, iter(editor.lines.get, None))
        run.process.stdout.close()
    assert not faults_in(editor.sent, editor.received)


def test_the_official_client_edits_permits_cancels_and_reloads(t):
    path = t.write("a.txt", "one\ntwo\nthree\n")
    script = [read("a.txt"), edit("a.txt", "two", "2"), bash("touch ~/outside", **FULL)]
    script += [say("Mended."), bash("flock lock sh -c 'echo waiting; sleep 100'"), say("Back.")]
    t.prefix = [NODE, ROOT / "tests/e2e/acp_client.mjs"]
    outcome = t.run(script, command="acp", task=None).exits(0)
    first, second = json.loads(outcome.stdout)
    assert outcome.stderr == ""
    assert (first["stops"], second["stops"]) == (["end_turn", "cancelled"], ["end_turn"])
    assert path.read_text() == "one\n2\nthree\n" and (t.home / "outside").exists()
    assert not is_locked(t.ws / "lock")
    assert outcome.prompts[0] == "Mend it." and outcome.prompts[-1] == "Go on."

    diff = {"type": "diff", "path": str(path), "oldText": "one\ntwo\nthree\n"}
    for seen in (first, second):
        sent, received = (
            [*map(json.loads, seen[way].split("\n")[:-1])] for way in ("sent", "received")
        )
        assert seen["code"] == 0 and not faults_in(sent, received)
        calls = calls_in(seen["updates"])
        assert [each["kind"] for each in calls] == ["read", "edit", "execute", "execute"]
        assert [each["status"] for each in calls] == ["completed"] * 3 + ["failed"]
        assert calls[1]["content"] == [diff | {"newText": path.read_text()}]
        assert calls[1]["locations"] == [{"path": str(path), "line": 1}]
    [asked] = first["asked"]
    assert asked["toolCall"]["toolCallId"] == calls[2]["toolCallId"] and not second["asked"]
    assert "sandbox" in asked["toolCall"]["title"]
    assert words_in(second["updates"], "user_message_chunk") == "Mend it.Wait."
    assert words_in(second["updates"]) == "Mended.Back."
    loaded = next(at for at, each in enumerate(received) if "modes" in each.get("result", {}))
    assert "Mended." in json.dumps(received[:loaded])


def test_the_validation_can_fail():
    update = {"sessionId": "s", "update": {"sessionUpdate": "tool_call", "toolCallId": "c"}}
    wrong = [{"method": "session/update", "params": update}, {"method": "made/up", "params": {}}]
    wrong += [{"id": 0, "result": {"stopReason": "bored"}}, {"id": 0, "error": {"code": "x"}}]
    sent = [{"id": 0, "method": "session/prompt"}]
    assert len(faults_in(sent, [each | {"jsonrpc": "2.0"} for each in wrong])) == 4


def test_text_reasoning_plans_and_usage_are_streamed(t):
    todos = [{"content": "Look", "status": "in_progress"}, {"content": "Mend", "status": "pending"}]
    script = [
        call("todo_write", todos=todos),
        write("new", "text"),
        bash(r"printf 'oops\377'; exit 3"),
    ]
    with editing(t, [*script, Reply(text=["Do", "ne."], reasoning="Hm.")]) as editor:
        assert editor.prompt() == "end_turn"
        updates = editor.updates
    assert words_in(updates) == "Done." and words_in(updates, "agent_thought_chunk") == "Hm."
    assert of_kind(updates, "plan")[0]["entries"] == [e | {"priority": "medium"} for e in todos]
    usage = of_kind(updates, "usage_update")
    assert [each["used"] for each in usage] == [1010] * 4
    assert 0 < usage[0]["cost"]["amount"] < usage[-1]["cost"]["amount"]
    _, made, failed = calls_in(updates)
    path = str(t.ws / "new")
    assert made["content"] == [{"type": "diff", "path": path, "oldText": None, "newText": "text"}]
    assert failed["status"] == "failed" and "oops" in failed["content"][0]["content"]["text"]
    assert of_kind(updates, "session_info_update")[0]["title"] == "Do it."


def test_only_a_clear_yes_permits(t):
    names = ["refused", "cancelled", "unknown", "malformed", "always", "always"]
    script = [*(bash(f"echo >> {name}") for name in names), say("Done.")]
    with editing(t, script, "--ask=bash") as editor:
        editor.answers = [pick("refused"), {"outcome": {"outcome": "cancelled"}}, pick("yes"), 7]
        editor.answers += [pick("session")]
        assert editor.prompt() == "end_turn"
    assert [path.name for path in t.ws.iterdir()] == ["always"]
    assert (t.ws / "always").read_text() == "\n\n" and len(editor.asked) == 5
    statuses = [each["status"] for each in calls_in(editor.updates)]
    assert statuses == ["failed"] * 4 + ["completed"] * 2


def test_a_question_is_about_its_own_call_among_several(t):
    for name in ("secret", "plain"):
        t.write(name, name)
    both = Reply(calls=read("secret").calls + read("plain").calls)
    with editing(t, [both, say("Done.")], "--ask=read(secret)") as editor:
        editor.answers = [pick("once")]
        editor.prompt()
    assert [each["toolCall"]["title"] for each in editor.asked] == ["read secret"]
    assert [each["status"] for each in calls_in(editor.updates)] == ["completed"] * 2


def test_a_cancel_reaches_a_question_a_reply_and_a_command(t):
    script = [bash("touch ~/outside", **FULL), raw(chat_chunk({"content": "Well"}), hold_s=60)]
    script += [bash(holds_lock()), say("Still here."), bash(holds_lock())]
    cancelled = {"stopReason": "cancelled"}
    with editing(t, script) as editor:
        number = editor.begin_prompt()
        editor.until(lambda: editor.asked)
        question = editor.received[-1]["id"]
        editor.cancel()
        editor.send(id=question, result=pick("once"))
        assert editor.reply(number)["result"] == cancelled

        number = editor.begin_prompt()
        editor.until(lambda: "Well" in words_in(editor.updates))
        editor.send(method="$/cancel_request", params={"requestId": number})
        assert editor.reply(number)["result"] == cancelled

        number = editor.begin_prompt()
        until(lambda: is_locked(t.ws / "lock"))
        editor.call("session/close")
        assert editor.reply(number)["result"] == cancelled and not is_locked(t.ws / "lock")

        editor.open("session/resume")
        editor.cancel()
        assert editor.prompt() == "end_turn"
        editor.begin_prompt()
        until(lambda: is_locked(t.ws / "lock"))
    assert not is_locked(t.ws / "lock") and not (t.home / "outside").exists()


def test_a_cancel_on_the_heels_of_its_prompt_is_not_lost(t):
    with editing(t, lambda *_: raw(hold_s=60)) as editor:
        params = {"sessionId": editor.session, "prompt": [{"type": "text", "text": "Go."}]}
        for number in "abc":
            both = [{"id": number, "method": "session/prompt"}, {"method": "session/cancel"}]
            both = [each | {"jsonrpc": "2.0", "params": params} for each in both]
            editor.sent += both
            editor.write("\n".join(map(json.dumps, both)).encode())
            assert editor.reply(number)["result"] == {"stopReason": "cancelled"}


def test_a_subagents_question_reaches_the_editor(t):
    root = [call("subagent", description="Part", prompt="part"), say("Done.")]
    script = by_prompt(root, part=[write("a", "new text"), say("Written.")])
    with editing(t, script, "--ask=write") as editor:
        editor.answers = [pick("once")]
        assert editor.prompt() == "end_turn"
    assert (t.ws / "a").exists() and words_in(editor.updates) == "Done."
    [about] = [each["toolCall"] for each in editor.asked]
    assert str(t.ws / "a") in about["title"]
    assert "Subagent: Part" in str(about["content"]) and "+new text" in str(about["content"])


def test_calls_stay_apart_when_the_provider_repeats_an_id(t):
    def same_id(command):
        function = {"name": "bash", "arguments": json.dumps({"command": command})}
        calls = [{"index": 0, "id": "call_0", "type": "function", "function": function}]
        return raw(chat_chunk({"tool_calls": calls}), finish("tool_calls"), DONE)

    with editing(t, [same_id("true"), same_id("false"), say("Done.")]) as editor:
        editor.prompt()
    assert [each["status"] for each in calls_in(editor.updates)] == ["completed", "failed"]


def test_modes_hold_the_agent_back(t):
    script = [write("a", ""), say("No."), write("b", ""), call("exit_plan_mode", plan="Write c.")]
    with editing(t, [*script, write("c", ""), say("Done.")]) as editor:
        assert editor.opened["modes"]["currentModeId"] == "default"
        assert editor.error("session/set_mode", modeId="wild")["code"] == -32602
        editor.call("session/set_mode", modeId="read-only")
        editor.prompt()
        options = editor.call("session/set_config_option", configId="mode", value="plan")
        assert options["configOptions"][0]["currentValue"] == "plan"
        editor.answers = [pick("once")]
        editor.prompt()
    assert [path.name for path in t.ws.iterdir()] == ["c"]
    assert "Write c." in json.dumps(editor.asked)
    modes = [each["currentModeId"] for each in of_kind(editor.updates, "current_mode_update")]
    assert modes == ["read-only", "plan", "default"]
    assert all(each["status"] in ("completed", "failed") for each in calls_in(editor.updates))


def test_a_mode_does_not_widen_what_the_flags_allow(t):
    with editing(t, [write("a", ""), say("No.")], "--sandbox=read-only") as editor:
        assert editor.opened["modes"]["currentModeId"] == "read-only"
        assert "reading" in editor.error("session/set_mode", modeId="default")["message"]
        editor.prompt()
    assert not (t.ws / "a").exists()


def test_the_model_and_its_effort_are_options(t):
    with editing(t, [say("Done.")]) as editor:
        for option, value in [("model", "deepseek/other"), ("effort", "max")]:
            options = editor.call("session/set_config_option", configId=option, value=value)
            assert {e["id"]: e["currentValue"] for e in options["configOptions"]}[option] == value
        for option, value in [("colour", "red"), ("model", "none/x"), ("effort", "")]:
            error = editor.error("session/set_config_option", configId=option, value=value)
            assert error["code"] == -32602, error
        editor.prompt()
        options = editor.call("session/set_config_option", configId="effort", value="default")
        assert options["configOptions"][2]["currentValue"] == "default"
    request = editor.outcome.steps[0].json()
    assert (request["model"], request["reasoning_effort"]) == ("other", "max")


def test_slash_commands(t):
    t.write(".agents/skills/greet/SKILL.md", "---\ndescription: Greets.\n---\nBow low.")
    with editing(t, [say("Hello."), write("a", ""), say("Done.")]) as editor:
        assert not editor.updates
        editor.until(lambda: of_kind(editor.updates, "available_commands_update"))
        [offer] = of_kind(editor.updates, "available_commands_update")
        names = {each["name"] for each in offer["availableCommands"]}
        assert {"skill greet", "compact", "undo"} <= names and "exit" not in names
        for text in ("/skill greet Ann", "/new", "/verify test -e a", "Make a."):
            assert editor.prompt(text) == "end_turn"
        assert (t.ws / "a").exists()
        editor.prompt("/undo")
        editor.prompt(re.search(r"/undo yes \d+", words_in(editor.updates))[0])
    assert not (t.ws / "a").exists() and b"Bow low." in editor.outcome.steps[0].body
    assert "editor's own controls" in words_in(editor.updates)
    assert ("Check: test -e a", "completed") in [
        (each["title"], each["status"]) for each in calls_in(editor.updates)
    ]


def test_sessions_are_listed_renamed_resumed_and_deleted(stored):
    t = stored
    earlier = t.start(task="From the terminal.")
    with editing(t, [say("One."), say("Two.")]) as editor:
        editor.open("session/load")
        editor.prompt()
        editor.call("session/set_title", title="Mine")
        listed = editor.call("session/list", cwd=str(t.ws))["sessions"]
        titles = {each["sessionId"]: each["title"] for each in listed}
        assert titles == {editor.session: "Mine", earlier: "From the terminal."}
        assert editor.call("session/list", cwd=str(t.home)) == {"sessions": []}
        assert len(editor.call("session/list", cursor="1")["sessions"]) == 1
        editor.open("session/load")
        assert words_in(editor.updates) == "One.One."
        for _ in range(2):
            editor.call("session/delete")
        assert editor.error("session/load", cwd=str(t.ws), mcpServers=[])["code"] == -32002
        editor.session = earlier
        editor.open("session/resume")
        editor.prompt()
    assert words_in(editor.updates) == "One.One.Two."
    assert editor.outcome.prompts == ["From the terminal.", "Do it."]
    assert len(t.sessions()) == 1


def test_the_editors_servers_folders_and_system_prompt(t):
    (other := t.root / "other").mkdir()
    script = [use("sh", command="echo $WORD"), call("mcp__web__shout", text="far")]
    script += [write(str(other / "a"), ""), say("Done."), use("shout", text="x"), say("Done.")]
    with site() as web, editing(t, script, "--allow=mcp__*", opens=False) as editor:
        local = program(t) | {"name": "s", "env": [{"name": "WORD", "value": "near"}]}
        remote = web.entry | {"name": "web", "headers": [{"name": "X-Word", "value": "w"}]}
        prompt = {"mode": "append", "content": [{"type": "text", "text": "Be ${env:HOME}."}]}
        editor.open(
            mcpServers=[local, remote], additionalDirectories=[str(other)], systemPrompt=prompt
        )
        editor.prompt()
        editor.open()
        editor.prompt()
    near, far, _, unknown = calls_in([u for u in editor.updates if "toolCallId" in u])
    assert "near" in near["rawOutput"] and "FAR" in far["rawOutput"]
    assert web.requests[-1].headers["X-Word"] == "w" and (other / "a").exists()
    assert unknown["status"] == "failed"
    first, *_, last = editor.outcome.steps
    assert b"Be ${env:HOME}." in first.body and b"Be ${env" not in last.body


def test_an_editors_server_on_sse_and_a_prompt_in_place_of_reins(t):
    script = [call("mcp__old__echo", message="far"), say("Done.")]
    with everything("sse") as url, editing(t, script, opens=False) as editor:
        assert editor.hello["agentCapabilities"]["mcpCapabilities"]["sse"]
        server = {"name": "old", "type": "sse", "url": url, "headers": []}
        prompt = {"mode": "override", "content": [{"type": "text", "text": "Be brief."}]}
        editor.open(mcpServers=[server], systemPrompt=prompt)
        editor.prompt()
    assert "Echo: far" in editor.outcome.results[0]
    assert editor.outcome.messages[0]["content"].startswith("Be brief.")


def test_a_yes_for_the_project_holds_in_the_next_process(t):
    for questions in (1, 0):
        with editing(t, [bash("echo >> a"), say("Done.")], "--ask=bash") as editor:
            editor.answers = [pick("project")]
            editor.prompt()
        assert len(editor.asked) == questions
    assert (t.ws / "a").read_text() == "\n\n"


def test_a_prompt_that_starts_a_goal_lasts_until_the_goal_ends(t):
    script = [say("Soon."), write("a", ""), call("update_goal", action="complete"), say("Done.")]
    with editing(t, script, "--verify=test -e a") as editor:
        assert editor.prompt("/goal Make a.") == "end_turn"
        assert (t.ws / "a").exists()
    assert calls_in(editor.updates)[-1]["title"] == "Check: test -e a"


def test_a_programs_calls_can_be_permitted(t):
    code = "await tools.write({file_path: 'a', content: '1'})"
    script = [call("run_code", code=code), say("Done.")]
    with editing(t, script, "--preset=ptc", "--ask=write") as editor:
        editor.answers = [pick("once")]
        editor.prompt()
    assert (t.ws / "a").read_text() == "1" and len(editor.asked) == 1
    assert {each["status"] for each in calls_in(editor.updates)} == {"completed"}


@pytest.mark.parametrize("has_forms", [False, True])
def test_the_agents_questions(t, has_forms):
    questions = [
        {"id": "q", "question": "Which?", "options": [{"label": "Red"}, {"label": "Blue"}]}
    ]
    script = [call("ask_user_question", questions=questions), say("Done.")]
    with editing(t, script, elicitation={"form": {}} if has_forms else None) as editor:
        form = {"action": "accept", "content": {"choice": "2"}}
        editor.answers = [form if has_forms else pick("2")]
        editor.prompt()
    assert "Blue" in editor.outcome.results[0] and "Red" not in editor.outcome.results[0]
    assert len(editor.params_of("elicitation/create")) == has_forms != len(editor.asked)


def test_images_and_resources_reach_the_model(t):
    image = base64.b64encode(png([b"\xff\0\0"])).decode()
    blocks = [{"type": "image", "mimeType": "image/png", "data": image}]
    blocks += [{"type": "resource_link", "name": "a b", "uri": "file:///p/a%20b"}]
    blocks += [{"type": "resource", "resource": {"uri": "file:///p/c", "text": "unsaved words"}}]
    with editing(t, [say("Seen.")]) as editor:
        editor.prompt("Look.", *blocks)
        for data in ("?", "AAAA"):
            assert editor.error("session/prompt", prompt=[blocks[0] | {"data": data}])
    sent = json.dumps(editor.outcome.messages)
    assert "/p/a b" in sent and "unsaved words" in sent and "data:image/" in sent


def test_without_a_key_the_editor_is_asked_to_sign_in(t):
    key, t.env["DEEPSEEK_API_KEY"] = t.env["DEEPSEEK_API_KEY"], None
    with editing(t, [say("Done.")], opens=False, auth={"terminal": True}) as editor:
        assert editor.error("session/new", cwd=str(t.ws), mcpServers=[])["code"] == -32000
        assert editor.error("authenticate", methodId="stored-key")["code"] == -32000
        assert editor.call("auth/status")["state"] == "unauthenticated"
        [way] = [each for each in editor.hello["authMethods"] if each["id"] == "deepseek"]
        t.run([], *way["args"], command="acp", task=None, piped=key).exits(0)
        editor.call("authenticate", methodId="stored-key")
        editor.open()
        assert editor.prompt() == "end_turn"
    assert key in str(editor.outcome.steps[0].headers)


def test_a_turn_that_fails_or_is_stopped_says_so(t):
    script = [http_error(400, "Out of cheese"), http_error(401, "Bad key"), say("Better.")]
    with editing(t, script) as editor:
        error = editor.reply(editor.begin_prompt())["error"]
        assert error["code"] == -32603 and "Out of cheese" in error["message"]
        error = editor.reply(editor.begin_prompt())["error"]
        assert error["code"] == -32000 and "Bad key" in error["message"]
        assert editor.prompt() == "end_turn"
    with editing(t, [bash("true")], "--max-steps=1") as editor:
        assert editor.prompt() == "max_turn_requests"
    cut = raw(chat_chunk({"content": "And"}), finish("length"), DONE)
    with editing(t, [cut] * 10) as editor:
        assert editor.prompt() == "max_tokens"


def test_notices_compaction_and_a_hooks_refusal(t):
    hook = {"type": "command", "command": "if grep -q hunter2; then echo Secret. >&2; exit 2; fi"}
    hooks = {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}
    t.write(".rein/hooks.json", json.dumps(hooks), t.home)
    script = [http_error(429, "Slow down", retry_after="0"), bash("true"), say("Done.")]
    with editing(t, script, session={"notices": {}, "compaction": {}}) as editor:
        assert editor.prompt() == "end_turn" and words_in(editor.updates) == "Done."
        editor.prompt("/compact")
        assert editor.prompt("It is hunter2.") == "refusal"
    assert "Slow down" in of_kind(editor.updates, "notice")[0]["title"]
    assert of_kind(editor.updates, "compaction_update") and "Secret." in words_in(editor.updates)


def test_bad_requests_get_their_errors_and_the_connection_lives_on(t):
    lines = [(b"{", -32700), (b"\xff", -32700), (b"[" * 100_000, -32700), (b"[]", -32600)]
    lines += [(b'{"id": 1.5, "method": "initialize"}', -32600), (b"x" * (65 << 20), -32600)]
    here = {"cwd": str(t.ws), "mcpServers": []}
    invalid = [
        ("initialize", {}),
        ("authenticate", {"methodId": "other"}),
        ("session/new", here | {"cwd": "ws"}),
        ("session/new", here | {"cwd": str(t.ws / "none")}),
        ("session/new", here | {"mcpServers": {}}),
        ("session/new", here | {"mcpServers": [7]}),
        ("session/new", here | {"additionalDirectories": ["near"]}),
        ("session/new", here | {"additionalDirectories": "near"}),
        ("session/new", here | {"systemPrompt": {"mode": "other"}}),
        ("session/load", here | {"sessionId": None}),
        ("session/load", here | {"cwd": str(t.ws / "none")}),
        ("session/list", {"cursor": "x"}),
        ("session/list", {"cwd": 7}),
        ("session/delete", {"sessionId": 7}),
        ("session/set_title", {"title": 7}),
        ("session/prompt", {"prompt": "words"}),
        ("session/prompt", {"prompt": []}),
        ("session/prompt", {"prompt": [{"type": "audio", "data": ""}]}),
    ]
    with editing(t, [say("Alive.")]) as editor:
        editor.until(lambda: editor.updates)
        for line, code in lines:
            editor.write(line)
            while "error" not in (message := editor.next()):
                pass
            assert message["error"]["code"] == code
        codes = [editor.reply(editor.begin(method, **params)) for method, params in invalid]
        wrong = [
            (asked, reply)
            for asked, reply in zip(invalid, codes, strict=True)
            if reply.get("error", {}).get("code") != -32602
        ]
        assert not wrong, "\n".join(map(str, wrong))
        assert editor.error("session/fork")["code"] == -32601
        assert editor.error("session/close", sessionId="none")["code"] == -32002
        editor.send(method="_unknown", params=[])
        editor.send(method="session/cancel", params=7)
        editor.send(id=999, result={})
        assert editor.prompt() == "end_turn"
    assert words_in(editor.updates) == "Alive."
