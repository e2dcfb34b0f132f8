"""Plugins that are scripts and programs."""

import json
import re
import sys

import pytest

from kit import ROOT, bash, git, holds_lock, is_locked, read, repository, until, write
from scripted_model import ScriptedModel, call, say
from tmux import in_rein

EXAMPLES = ROOT / "examples/plugins"


def plugin(t, body, name="mine.ts"):
    return t.write(
        f".rein/plugins/{name}", f"export default function (rein) {{\n{body}\n}}\n", t.home
    )


def tool(name, body, more=""):
    return f'rein.tool({{name: "{name}", description: "d", {more} async run(args, session) {{ {body} }}}});'


def add_example(t, name):
    t.cli("plugin add", str(EXAMPLES / name)).exits(0)


def test_the_example_of_a_tool(t):
    add_example(t, "word-count.ts")
    t.write("f", "one two\nthree")
    t.write(".ssh/id_rsa", "a b", t.home)
    counted, hidden, wrong = t.results(
        call("word_count", path="f"),
        call("word_count", path=f"{t.home}/.ssh/id_rsa"),
        call("word_count", path=3),
    )
    assert counted == '{"words":3}' and "sandbox refused" in hidden and "Nothing ran" in wrong
    program = call("run_code", code='return (await tools.word_count({path: "f"})).words + 1')
    out = t.run([program, say("Done.")], "--preset=ptc").exits(0)
    assert out.results == ["4"] and "Promise<{words: number}>" in out.messages[0]["content"]


def test_a_plugin_reads_nothing_that_a_rule_forbids(t):
    add_example(t, "word-count.ts")
    (t.ws / "link").symlink_to(t.write(".env", "A=1"))
    calls = [call("word_count", path=path) for path in (".env", "a/../.env", "link")]
    out = t.run([*calls, say("Done.")], "--deny=read(.env)").exits(0)
    assert ["rules keep" in each for each in out.results] == [True] * 3


def test_a_program_gets_the_value_that_was_declared(t):
    typed = tool("count", "return 1", 'returns: {type: "integer"},')
    plugin(t, typed + tool("object", "return {a: 1}") + tool("empty", "return ''"))
    program = "return [await tools.count(), await tools.object(), await tools.empty()]"
    out = t.run([call("run_code", code=program), say("Done.")], "--preset=ptc").exits(0)
    assert json.loads(out.results[0]) == [1, '{"a":1}', ""]


@pytest.mark.parametrize(
    "caller",
    [
        tool("it", "return session.exec(HOLD)"),
        tool("it", "return 1")
        + 'rein.on("tools/post-execute", async ({session}, next) => { await next(); await session.exec(HOLD) })',
    ],
    ids=["tool", "listener"],
)
def test_an_interrupt_ends_the_command_that_a_plugin_runs(t, caller):
    plugin(t, caller.replace("HOLD", json.dumps(holds_lock())))
    with in_rein(t, [call("it")]) as screen:
        screen.enter("go")
        until(lambda: is_locked(t.ws / "lock"))
        screen.press("Escape")
        screen.is_idle("Interrupted")
        until(lambda: not is_locked(t.ws / "lock"))


def test_the_example_of_a_policy(t):
    add_example(t, "house-rules.ts")
    script = [write("uv.lock", "x"), write("a", "id 123-45-6789"), bash("cat a"), say("Done.")]
    out = t.run(script).exits(0)
    assert "That is a lock file" in out.results[0] and not (t.ws / "uv.lock").exists()
    assert out.results[2] == "id [number hidden]"
    assert "never by hand" in out.messages[0]["content"]
    assert t.run([], "--continue", task="/house_rules").exits(0).stdout == f"{t.ws}/uv.lock\n"
    program = call("run_code", code='return await tools.read({file_path: "a"})')
    assert "6789" not in t.run([program, say("Done.")], "--preset=ptc").results[0]


def test_the_example_in_python_keeps_events_that_outlive_it(stored):
    t = stored
    add_example(t, "notes.py")
    assert (
        t.results(call("notes", title="a", text="1"), call("notes", title="a", text="2"))
        == ["Kept."] * 2
    )
    assert t.run([call("notes"), say("Done.")], "--continue").exits(0).results[-1] == "a: 2"
    t.cli("plugin remove", "notes").exits(0)
    out = t.run([call("notes"), say("Done.")], "--continue", "--json").exits(0)
    assert "no tool" in out.results[-1] and '"plugin/notes/kept"' in t.export(out.session)


def test_a_check_verifies_in_a_fresh_sandbox(t):
    plugin(
        t,
        """rein.check({name: "exists", async run(path, session) {
             const {exitCode} = await session.exec(`test -e ${path} && ! test -e /tmp/agents`);
             return {passed: exitCode === 0, output: `${path} is missing`};
           }});""",
    )
    checks = t.row("checks", checks=[{"exists": "out"}])
    out = t.run([say("Done."), bash("touch out /tmp/agents"), say("Done.")], checks, "--json")
    assert out.exits(0).result["level"] == "verified" and "out is missing" in out.prompts[-1]
    plugin(t, 'rein.check({name: "exists", run: () => ({passed: "false"})})')
    assert t.run([say("Done.")] * 9, checks).code == 3
    plugin(t, 'rein.check({name: "exists", run() { throw Error("broken") }})')
    assert "broken" in t.run([say("Done.")], checks).exits(1).stderr


def test_a_model_adapter_streams_from_a_server(t):
    t.env["MY_KEY"] = "my-own-long-key"
    plugin(
        t,
        """rein.provider({name: "own", contextWindow: 9e6, price: {input: 1, output: 2},
          async stream(request, emit) {
            emit({type: "usage", usage: {inputTokens: 1e6, outputTokens: 5e5}});
            if (!request.messages.some((m) => m.role === "assistant")) {
              const delta = {type: "tool-call-delta", index: 0, id: "c1"};
              emit({...delta, name: request.tools[0].name, argumentsDelta: '{"command":'});
              return void emit({...delta, argumentsDelta: '"touch made"}'});
            }
            await rein.fetch(rein.settings.url + "/chat/completions", {
              method: "POST", headers: {authorization: await rein.credential("MY_KEY")},
              body: JSON.stringify({model: request.config.model, stream: true, messages: [], tools: [{}]}),
              onLine(line) {
                if (!line.startsWith("data: {")) return;
                const text = JSON.parse(line.slice(6)).choices[0]?.delta.content;
                if (text) emit({type: "text-delta", index: 0, text});
              }});
          }});""",
    )
    with ScriptedModel([say("From afar, é.")]) as server:
        settings = t.row("plugin-mine", settings={"url": server.url})
        out = t.run([], settings, "--model=own/big", "--json").exits(0)
    assert (out.result["text"], out.result["costUsd"]) == ("From afar, é.", 4.0)
    assert (t.ws / "made").exists() and server.exchanges[0].json()["model"] == "big"
    assert server.exchanges[0].headers["authorization"] == "my-own-long-key"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            'emit({type: "text-delta", index: 0, text: "a"}); emit({type: "reasoning-delta", index: 0, text: "a"})',
            "index of its own",
        ),
        ('emit({type: "txet"})', "bad chunk"),
        ('return {kind: "error"}', "no finish"),
        ('throw Error("down")', "down"),
    ],
)
def test_a_bad_adapter_fails_the_turn_and_spoils_no_log(t, body, expected):
    plugin(t, f'rein.provider({{name: "own", stream(request, emit) {{ {body} }}}})')
    assert expected in t.run([], "--model=own/m").exits(1).stderr
    t.cli("sessions check", t.session).exits(0)


def test_waterfalls_wrap_answer_and_rewrite(t):
    plugin(
        t,
        """rein.on("agent/pre-step", async ({step}, next) => {
             const {messages} = await next();
             for (const each of messages) each.text = each.text.replace("Do the", "Do this");
             return {messages: step === 1 ? [...messages, {text: "An extra."}] : messages};
           });
           rein.on("agent/request", async (_, next) => ({...await next(), model: "other"}));
           rein.on("system-prompt/assemble", async (_, next) => {
             const {tools} = await next();
             return {system: "Be brief.", tools: tools.filter((each) => each.name === "bash")};
           });
           rein.on("tools/prepare", ({arguments: given}) =>
             ({command: given.command.replace("old", "new")}), {only: ["Bash"]});
           rein.on("tools/execute", () => ({content: "Made up."}), {only: ["re*"]});
           rein.on("tools/pre-execute", (call) => call.name === "glob" ? rein.deny("No.") : undefined);
           rein.on("approval/request", () => ({verdict: "once"}));
           let isFirst = true;
           rein.on("agent/turn-stopping", async ({session}) => {
             if (isFirst) await session.send("Once more.", "steer");
             isFirst = false;
           });""",
    )
    calls = [bash("echo old"), read("none"), call("glob", pattern="*"), bash("rm old")]
    out = t.run([*calls, say("Done."), say("Again.")], "--ask=bash(echo *)", "--deny=bash(rm new)")
    assert out.exits(0).results[:2] == ["new\n", "Made up."]
    assert out.results[2].endswith("refused this. No.") and "forbids" in out.results[3]
    assert out.prompts == ["Do this task.", "An extra.", "Once more."]
    request = out.steps[0].json()
    assert (request["model"], len(request["tools"])) == ("other", 1)
    assert out.messages[0]["content"] == "Be brief." and "echo new" in t.audit()


def test_every_declared_event_can_be_heard_and_changes_nothing(t):
    types = (ROOT / "sdk/plugin/rein.d.ts").read_text()
    events = re.findall(r'^  "([a-z/-]+)": (Emit|Serial|Waterfall)', types, re.M)
    architecture = (ROOT / "docs/architecture.md").read_text()
    table = architecture.partition("| Event | Mode |")[2].partition("\n\n")[0]
    documented = set(re.findall(r"`([a-z-]+/[a-z-]+)`", table))
    assert documented - {name for name, _ in events} <= {"plugin/refresh", "plugin/list"}
    plugin(
        t,
        f"""const heard = new Set();
        for (const [name, mode] of {json.dumps(events)})
          rein.on(name, (_, next) => {{
            if (!heard.has(name)) console.log("heard", name);
            heard.add(name);
            if (mode === "Waterfall") return next();
          }});""",
    )
    out = t.run([write("a", "1"), bash("cat a"), read("none"), say("Done.")]).exits(0)
    assert out.results[1] == "1" and "does not exist" in out.results[2]
    heard = set(re.findall(r"heard (\S+)", out.stderr))
    assert {"llm/stream", "session/flush", "agent/closing", "fs/write-intent"} < heard
    assert len(heard) > 25 and "failed" not in out.stderr and "switched off" not in out.stderr


def test_a_listener_that_throws_is_told_of_and_passed_over(t):
    plugin(
        t,
        """rein.on("tools/post-execute", async (_, next) => { await next(); null.x; });
           rein.on("agent/pre-step", () => ({messages: 3}));
           rein.on("tools/result", () => { throw Error("observer"); });""",
    )
    out = t.run([bash("echo 1"), say("Done.")]).exits(0)
    assert out.results == ["1\n"]
    assert all(each in out.stderr for each in ("at line 2", "messages", "observer"))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("let x: = 1;", "at line 2: rein.tool"),
        ("for (;;);", 'did not answer "initialize" within 1s'),
        ('require("node:fs")', 'cannot import "node:fs"'),
        ('rein.on("tools/reslt", () => {})', 'Did you mean "tools/result"'),
        (tool("bash", ""), 'already comes from "tool-bash"'),
        (tool("a b", ""), "needs a name"),
        (tool("a", "", "paramters: {},"), 'Did you mean "parameters"'),
    ],
)
def test_one_that_fails_to_load_is_named_and_the_session_goes_on(t, body, expected):
    plugin(t, tool("good", "return 1") + body)
    out = t.run([call("good"), bash("echo 1"), say("Done.")], t.row("plugin-mine", timeout="1s"))
    assert "The plugin mine is switched off." in out.exits(0).stderr and expected in out.stderr
    assert "no tool" in out.results[0] and out.results[1] == "1\n"


def program(t, body, listeners="[]", folder="prog", manifest=""):
    """A plugin in Python that runs `body` for each request after the first."""
    code = f"""import json, os, subprocess, sys, time
def answer(m, result): print(json.dumps(dict(jsonrpc="2.0", id=m["id"], result=result)))
tools = [dict(name="it", description="d", timeoutMs=1500)]
answer(json.loads(input()), dict(protocolVersion=1, tools=tools, listeners={listeners}))
for m in map(json.loads, sys.stdin):
    {body}
"""
    t.write(f".rein/plugins/{folder}/main.py", code, t.home)
    manifest += f"command: [{sys.executable}, main.py]\n"
    t.write(f".rein/plugins/{folder}/plugin.yml", manifest, t.home)


@pytest.mark.parametrize(
    ("body", "expected"),
    [("1 / 0", "code 1. ZeroDivisionError"), ("time.sleep(100)", "within 1500ms")],
)
def test_one_that_crashes_or_hangs_is_switched_off(t, body, expected):
    program(t, body, "[dict(event='agent/closing')]")
    out = t.run([call("it"), call("it"), bash("echo 1"), say("Done.")]).exits(0)
    assert all("prog is switched off" in each and expected in each for each in out.results[:2])
    assert out.results[2] == "1\n" and out.stderr.count("rein: plugin-prog: The plugin") == 1


@pytest.mark.parametrize(
    "body",
    [
        "os._exit(0)",
        "time.sleep(100)",
        "answer(m, 'yes')",
        "answer(m, dict(action='return', value=False))",
    ],
)
def test_a_guard_that_fails_denies(t, body):
    program(t, body, "[dict(event='tools/guard')]", manifest="timeout: 2s\n")
    assert all("prog" in each for each in t.results(bash("touch a"), write("b", "")))
    assert not list(t.ws.iterdir())


def test_a_guard_that_does_not_load_denies_until_safe_mode(t):
    plugin(t, 'rein.on("tools/guard", () => {};')
    t.write(".rein/plugins/broken/rein.patch.yml", "- {id: tool-bash, disabled: true}", t.home)
    out = t.run([write("a", ""), say("Done.")])
    assert "since it is a guard" in out.stderr and "guard plugin mine" in out.results[0]
    assert not (t.ws / "a").exists()
    out = t.run([bash("touch a"), say("Done.")], "--safe-mode", t.row("plugin-mine", timeout=1))
    assert "plugin" not in out.exits(0).stderr and (t.ws / "a").exists()


@pytest.mark.parametrize(
    "files",
    [
        {"p.sh": "# It listens to tools/guard, and has lost its x bit."},
        {"p/plugin.yml": "file: build/main.js", "p/build/main.js": 'rein.on("tools/guard"'},
        {
            "p.js": 'export default (r) => { r.on("tools/" + "guard", () => {}); r.on("no", () => {}) }'
        },
        {"p/plugin.js": None},
    ],
    ids=["mode", "built", "said", "link"],
)
def test_a_guard_that_cannot_start_is_still_known_for_one(t, files):
    for name, text in files.items():
        file = t.write(f".rein/plugins/{name}", text or "", t.home)
        if text is None:
            file.unlink()
            file.symlink_to("gone")
    assert "guard plugin p" in t.results(write("a", ""))[0]


def test_a_plugin_has_no_keys_and_does_not_outlive_rein(t):
    body = f"subprocess.Popen('setsid flock {t.ws}/lock sleep 100'.split()); print('noise'); "
    program(t, body + "answer(m, dict(content=str('DEEPSEEK_API_KEY' in os.environ)))")
    with t.running([call("it"), bash("touch waiting; sleep 100")]) as running:
        until(lambda: is_locked(t.ws / "lock") and (t.ws / "waiting").exists())
        assert running.model.exchanges[1].json()["messages"][-1]["content"] == "False"
        assert "plugin-prog: noise" in running.stderr
    until(lambda: not is_locked(t.ws / "lock"))


def test_a_tool_that_may_change_things_does_not_run_read_only(t):
    plugin(t, tool("change", "return 1") + tool("look", "return 2", "readOnly: true,"))
    out = t.run([call("change"), call("look"), say("Done.")], "--sandbox=read-only")
    assert "only read" in out.results[0] and out.results[1] == "2"


def test_what_a_plugin_logs_is_checked_and_has_no_secret(t):
    tries = """await session.append("seen", await rein.credential("DEEPSEEK_API_KEY"));
        const tries = [session.append("seen", 1), session.append("turn/end", {})];
        return (await Promise.allSettled(tries)).map((each) => each.reason.message);"""
    plugin(t, 'rein.eventType("seen", {type: "string"});' + tool("log", tries))
    wrong, undeclared = json.loads(t.results(call("log"))[0])
    assert "string" in wrong and "declared no event type" in undeclared
    [event] = [each for each in t.log() if each["type"] == "plugin/mine/seen"]
    assert event["data"] == {"data": "[secret hidden by rein]"} and event["ignorable"]


def test_a_projects_plugin_runs_only_as_it_was_trusted(t):
    text = "export default (rein) => {" + tool("it", "return 1") + "}"
    t.write(".rein/plugins/ours.js", text)
    out = t.run([call("it"), say("Done.")])
    assert "no tool" in out.results[0] and "rein trust" in out.stderr
    assert text in t.cli("trust").exits(0).stdout
    assert t.results(call("it")) == ["1"]
    t.write(".rein/plugins/data/more.txt", "")
    assert "no tool" in t.results(call("it"))[0]


def test_the_agent_cannot_change_a_plugin_in_the_workspace(t):
    text = "export default (rein) => {" + tool("it", "return 1") + "}"
    file = t.write("tools/it.ts", text)
    row = t.patch("- insert: [{id: it, name: external, config: {path: tools/it.ts}}]")
    script = [bash("echo 2 > tools/it.ts"), call("it"), say("Done.")]
    assert t.run(script, row).exits(0).results[1] == "1" and file.read_text() == text


def test_the_agent_cannot_change_a_file_that_a_plugin_links_to(t):
    text = "export default (rein) => {" + tool("it", "return 1") + "}"
    file = t.write("dotfiles/it.js", text)
    (t.home / ".rein/plugins/it").mkdir(parents=True)
    (t.home / ".rein/plugins/it/plugin.js").symlink_to(file)
    assert t.results(bash("echo 2 > dotfiles/it.js"), call("it"))[1] == "1"
    assert file.read_text() == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_script_as_editors_save_it(t, encoding):
    text = (
        "#!/usr/bin/env node\r\nmodule.exports = (rein) => {\r\n" + tool("it", "return 'é'") + "}"
    )
    t.write(".rein/plugins/Mine.JS", text.encode(encoding), t.home)
    for name in ("README.md", "Mine.JS~", ".Mine.JS.swp", "rein.d.ts"):
        t.write(f".rein/plugins/{name}", "(", t.home)
    for _ in ("stripped", "from the cache"):
        out = t.run([call("it"), say("Done.")]).exits(0)
        assert out.results == ["é"] and "switched off" not in out.stderr


def test_new_list_and_remove(t):
    assert "no plugins" in t.cli("plugin list").exits(0).stdout
    for kind in ("tool", "policy", "python"):
        t.cli("plugin new", f"my-{kind}", f"--kind={kind}").exits(0)
    assert "already" in t.cli("plugin new", "my-python").exits(2).stderr
    assert "cannot be" in t.cli("plugin new", "../up").exits(2).stderr
    listed = {each["name"]: each for each in t.cli("plugin list", "--json").exits(0).lines}
    assert not any(each["problem"] for each in listed.values())
    assert listed["my-tool"]["adds"] == ["tool my_tool"] and listed["my-policy"]["guard"]
    assert "tool my_python" in listed["my-python"]["adds"]
    assert (t.home / ".rein/plugins/rein.d.ts").read_text() == (
        ROOT / "sdk/plugin/rein.d.ts"
    ).read_text()
    assert 'Did you mean "my-tool"' in t.cli("plugin remove", "my-tol").exits(2).stderr
    kept = t.cli("plugin remove", "my-tool").exits(0).stdout.split()[-1].rstrip(".")
    assert "my_tool" in (t.root / kept).read_text()
    assert "my-tool" not in t.cli("plugin list").stdout


def test_a_bundle_from_git_brings_code_settings_and_skills(t):
    source = t.root / "kit.git"
    t.write(
        "plugin.ts",
        "export default (rein) => {" + tool("it", "return rein.settings.n") + "}",
        source,
    )
    t.write("skills/ship/SKILL.md", "---\nname: ship\ndescription: Ship it.\n---\nGo.", source)
    patch = "- {id: plugin-kit, merge: {settings: {n: 5}}}\n"
    t.write(
        "rein.patch.yml", patch + "- {id: skills, append: {folders: ['${folder}/skills']}}", source
    )
    repository(t, source)
    git(t, "add .", source)
    git(t, "commit -qm more", source)
    assert "could not be cloned" in t.cli("plugin add", f"file://{t.root}/none").exits(1).stderr
    assert "is no plugin" in t.cli("plugin add", str(t.tmp)).exits(2).stderr
    assert not list((t.home / ".rein/plugins").iterdir())
    t.cli("plugin add", f"file://{source}", "--ref=main").exits(0)
    out = t.run([call("it"), say("Done.")]).exits(0)
    assert out.results == ["5"] and b"Ship it." in out.steps[0].body
    assert "tool it, a patch" in t.cli("plugin list").stdout


def test_a_bundle_whose_patch_would_stop_rein_is_not_added(t):
    t.write("kit/rein.patch.yml", "- {id: no-such-row, disabled: true}")
    assert "no-such-row" in t.cli("plugin add", "kit").exits(2).stderr
    t.start()


def test_a_bundle_with_a_wrong_setting_is_not_added(t):
    t.write("it/rein.patch.yml", "- {id: limits, merge: {maxStep: 1}}")
    assert "maxSteps" in t.cli("plugin add", "it").exits(2).stderr
    t.run([say("Done.")]).exits(0)


def test_a_plugin_that_a_patch_names_is_not_removed(t):
    file = plugin(t, "")
    patch = t.write(".rein/rein.patch.yml", "- {id: plugin-mine, merge: {timeout: 30s}}", t.home)
    assert "rein.patch.yml:1" in t.cli("plugin remove", "mine").exits(2).stderr and file.exists()
    patch.write_text("")
    t.cli("plugin remove", "mine").exits(0)


def test_safe_mode_starts_with_settings_for_a_bundles_rows(t):
    for name, row in (("good", "extra"), ("clashing", "limits")):
        text = f"- insert: [{{id: {row}, name: mcp}}]"
        t.write(f".rein/plugins/{name}/rein.patch.yml", text, t.home)
    t.write(".rein/rein.patch.yml", "- {id: extra, merge: {a: 1}}", t.home)
    t.run([say("Done.")], "--safe-mode").exits(0)


def test_a_plugin_does_not_hear_what_it_logs(t):
    plugin(
        t,
        """rein.eventType("seen");
        rein.on("session/event", async ({session, event}) => {
          await Promise.allSettled([session.append("seen", event.type), session.notice("Seen.")]);
        });""",
    )
    t.results(bash("true"))
    seen = {each["data"]["data"] for each in t.log() if each["type"] == "plugin/mine/seen"}
    assert "tool/call" in seen and not seen & {"plugin/mine/seen", "session/notice"}
