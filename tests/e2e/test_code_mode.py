"""run_code and workflow."""

import json
import signal

import pytest

from kit import assert_extends, bash, by_prompt, holds_lock, http_error, is_locked, read, until
from scripted_model import call, say


def code(text):
    return call("run_code", code=text, description="A program")


def run(t, *programs, flags=()):
    return t.run([*map(code, programs), say("Done.")], "--preset=ptc", "--json", *flags).exits(0)


def result(t, program, *flags):
    return run(t, program, flags=flags).results[0]


def test_only_what_it_prints_and_returns_reaches_the_model(t):
    t.write("big.txt", "".join(f"secret-line {n}\n" for n in range(30_000)))
    out = run(
        t,
        """interface Count { lines: number }
        enum Unit { Line = "lines" }
        const { text, totalLines } = await tools.read({ file_path: "big.txt" });
        const count: Count = { lines: new Set<string>(text.trim().split("\\n")).size };
        console.log(Unit.Line, count, new Map([["a", new Set([1n])]]));
        return { totalLines };""",
    )
    assert out.results == ['lines {"lines":30000} {"a":["1"]}\n{"totalLines":30000}']
    assert "secret-line" not in out.steps[-1].body.decode()
    assert_extends(*out.steps)
    [started], [ended] = out.events("tool/code-dispatch-start"), out.events("tool/code-dispatch")
    assert started["name"] == "read" and started["callId"].endswith(":code:1")
    assert ended["callId"] == started["callId"] and len(ended["content"]) < 5000


def test_values_are_typed_whole_and_declared(t):
    for n in range(300):
        t.write(f"src/{n}.txt", f"x\nneedle {'y' * 600}\n")
    out = run(
        t,
        """const { paths } = await tools.glob({ pattern: "*.txt" });
        const { matches } = await tools.grep({ pattern: "needle" });
        const ran = await tools.bash({ command: "seq 100000; exit 3" });
        const job = await tools.bash({ command: "true", run_in_background: true });
        const { path, lineNumber, line } = matches[0];
        return [paths.length, matches.length, path, lineNumber, line.length,
                ran.exitCode, ran.output.trim().split("\\n").length, job.jobId];""",
    )
    assert json.loads(out.results[0]) == [300, 300, "src/0.txt", 2, 607, 3, 100_000, "bash-1"]
    system = out.messages[0]["content"]
    assert "glob(args: {pattern: string; path?: string}): Promise<{paths: string[];" in system
    assert 'status: "pending" | "in_progress" | "completed"' in system


@pytest.mark.parametrize("original", [b"a\r\nb\r\n", b"\xef\xbb\xbfa\nb", b"a\r\nb\nc\r"])
def test_what_it_reads_can_be_written_back(t, original):
    file = t.write("f", original)
    program = """const { text } = await tools.read({ file_path: "f" });
        await tools.write({ file_path: "f", content: text.replace("a", "z") });"""
    assert run(t, program).result["filesChanged"] == ["f"]
    assert file.read_bytes() == original.replace(b"a", b"z")
    t.cli("undo", "--yes").exits(0)
    assert file.read_bytes() == original


def test_a_file_that_is_not_text_is_refused_and_not_garbled(t):
    t.write("f", b"caf\xe9\n")
    assert "not UTF-8" in result(t, 'await tools.read({ file_path: "f" })')
    assert (
        result(t, 'return (await tools.read({file_path: "f", encoding: "CP1252"})).text') == "café"
    )


def test_each_call_passes_rules_approvals_sandbox_and_redaction(t):
    t.write("old", "1")
    t.write("key", t.env["DEEPSEEK_API_KEY"])
    program = f"""const tries = [
          () => tools.bash({{ command: "touch denied" }}),
          () => tools.write({{ file_path: "asked", content: "x" }}),
          () => tools.write({{ file_path: "{t.home}/out", content: "x" }}),
          () => tools.write({{ file_path: "old", content: "x" }}),
          () => tools.call_tool({{ name: "run_code", arguments: {{ code: "1" }} }}),
          () => tools.raed({{}}),
          () => tools.read({{ path: "old" }}),
        ];
        for (const each of tries) await each().catch((e) => console.log(e.name, e.code));
        return btoa_((await tools.read({{ file_path: "key" }})).text);
        function btoa_(text) {{ return [...text].reverse().join(""); }}"""
    lines = result(t, program, "--deny=bash(touch *)", "--ask=write(asked)").split("\n")
    codes = "DENIED DENIED FS_SANDBOX_DENIED FS_NOT_OBSERVED INVALID_ARGS UNKNOWN_TOOL INVALID_ARGS"
    assert lines[:-1] == [f"ToolCallError {each}" for each in codes.split()]
    assert lines[-1][::-1] == "[secret hidden by rein]"
    assert sorted(p.name for p in t.ws.iterdir()) == ["key", "old"]
    assert not (t.home / "out").exists() and "touch denied" in t.audit()


def test_in_plan_mode_a_program_can_only_read(t):
    t.write("f", "seen")
    program = """console.log((await tools.read({ file_path: "f" })).text);
        await tools.write({ file_path: "g", content: "x" });"""
    out = t.run([code(program), say("Done.")], "--preset=ptc", "--plan")
    assert "seen" in out.results[0] and "only read" in out.results[0] and not (t.ws / "g").exists()


def test_reads_overlap_and_a_write_runs_alone(t):
    t.write("f", "1")
    out = run(
        t,
        """const read = () => tools.read({ file_path: "f" }).then((r) => r.text);
        const write = () => tools.write({ file_path: "f", content: "2" }).then(() => "w");
        return Promise.all([read(), read(), write(), read(), read()]);""",
    )
    assert json.loads(out.results[0]) == ["1", "1", "w", "2", "2"]
    order = "".join(
        "(" if line["type"].endswith("start") else ")"
        for line in out.lines
        if line["type"].startswith("tool/code-dispatch")
    )
    assert order == "(())()(())"


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("const a: number = 1;\n\nnull.x;", ["TypeError", "at line 3: null.x;"]),
        ("let a = 1;\r\nlet b = ;\r\n", ["SyntaxError", "at line 2: let b = ;"]),
        ("let a;\nlet a;", ["SyntaxError", "at line 2"]),
        ("if (true) {\n  1", ["SyntaxError", "at the end"]),
        ('\nawait tools.read({file_path: "no"});', ["ToolCallError", "not exist", "at line 2"]),
        ('function f() {\n  throw Error("x");\n}\nf();', ["at line 2: throw", "at line 4: f();"]),
        ('import fs from "fs";\nfs.x()', ["nothing of Node.js"]),
        ('require("fs")', ["nothing of Node.js"]),
        ('console.log("before"); throw {a: 1}', ['It threw {"a":1}', "printed:\nbefore"]),
        ("await new Promise(() => {})", ["nothing can settle"]),
        ('tools.read({file_path: "no"}); return 1', ["ToolCallError", "not exist"]),
        ('await Promise.any([tools.read({file_path: "no"})])', ["because of", "not exist"]),
        ('await import("fs")', ["nothing of Node.js"]),
        ("function f() { f() }\nf()", ["stack overflow"]),
        (
            'await tools.write({file_path: "a", content: ""}); x()',
            ["1 call of write, and nothing was undone"],
        ),
    ],
)
def test_an_error_points_at_the_models_own_line(t, program, expected):
    text = result(t, program)
    assert text.startswith("Error: ") and all(each in text for each in expected), text


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ('tools.write({ file_path: "a", content: "x" }); return 1', "1"),
        ("await new Promise((r) => setTimeout(r, 5)); return 2", "2"),
        ("setInterval(() => {}, 1); return 3", "3"),
        ('return "😀".slice(0, 1)', "\ufffd"),
        (
            "const a = {n: NaN}; a.a = a; return [a, a]",
            '[{"n":"NaN","a":"[Circular]"},{"n":"NaN","a":"[Circular]"}]',
        ),
        ("return structuredClone({a: [new Date(0)]})", '{"a":["1970-01-01T00:00:00.000Z"]}'),
        ("return [typeof host, typeof std, typeof os]", '["undefined","undefined","undefined"]'),
        ("(async () => { await new Promise((r) => setTimeout(r, 5)); console.log(4) })()", "4"),
        ("setTimeout(() => {}, 1e9); return 5", "5"),
        ("```ts\nreturn 6\n```", "6"),
        ("export const meta = 7;\nreturn meta", "7"),
        ('console.log("%s has %d%%", "a", 3, 4); console.log("5%s")', "a has 3% 4\n5%s"),
        ("console.time(); console.assert(1, 'no'); console.group(performance.now() >= 0)", "true"),
        ('return [new Map([[1, 2]]).keys(), "a1".matchAll(/\\d/g)]', '[[1],[["1"]]]'),
        (
            'return "B z é a A v10 v9".split(" ").sort((a, b) => a.localeCompare(b, "en", {numeric: true})).join(" ")',
            "a A B é v9 v10 z",
        ),
    ],
)
def test_ordinary_programs(t, program, expected):
    assert result(t, program) == expected
    assert (t.ws / "a").exists() == ("tools.write" in program)


def test_a_program_that_only_defines_a_function_is_told_what_it_lacks(t):
    assert "needs a return outside" in result(t, "async () => { return 1 }")


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (
            "console.log('begun');\nfor (;;) { try { for (;;) Math.abs(1) } catch {} }",
            "near line 2",
        ),
        ("for (;;) await 1", "computed for more than 500ms"),
        ("/(a+)+$/.test('a'.repeat(60) + 'b')", "computed for more than 500ms"),
        ("const all = []; for (;;) all.push(new Array(1e5).fill(1))", "out of memory"),
        ("await new Promise((r) => setTimeout(r, 1e8))", "ran for more than 4s"),
    ],
)
def test_limits_stop_it_and_the_next_program_runs(t, program, expected):
    limits = t.row("code-mode", busyTime="500ms", memoryMb=32, timeout="4s")
    first, second = run(t, program, "return 7", flags=[limits]).results
    assert expected in first and second == "7"


def test_long_output_is_cut_and_endless_output_is_stopped(t):
    long, endless = run(
        t,
        "for (let i = 0; i < 50000; i++) console.log(i)",
        "for (;;) console.log('x'.repeat(1e6))",
    ).results
    assert long.startswith("0\n1\n") and long.endswith("49999") and len(long) < 33_000
    assert "more than 64 MiB" in endless and len(endless) < 34_000


def test_a_cancel_ends_the_program_and_its_command(t):
    program = f'await tools.bash({{ command: "{holds_lock()}" }}); await tools.bash({{command: "touch b"}})'
    with t.running([code(program)], "--preset=ptc") as running:
        until(lambda: is_locked(t.ws / "lock"))
        running.process.send_signal(signal.SIGINT)
        running.wait().exits(130)
    assert not is_locked(t.ws / "lock") and not (t.ws / "b").exists()
    t.cli("sessions check", t.session).exits(0)


def test_after_a_crash_the_outcome_is_unknown_and_the_preset_stays(t):
    program = f'await tools.bash({{ command: "{holds_lock()}" }})'
    with t.running([code(program)], "--preset=ptc"):
        until(lambda: is_locked(t.ws / "lock"))
    t.wait_for_sandboxes()
    assert "flock" in json.dumps([e for e in t.log() if e["type"] == "tool/code-dispatch-start"])
    out = t.run([code("return 5"), say("Done.")], "--continue").exits(0)
    assert "outcome is unknown" in out.results[0] and out.results[1] == "5"


def test_a_setting_hides_the_direct_tools(t):
    t.write("f", "text")
    script = [read("f"), code('return (await tools.read({file_path: "f"})).text'), say("Done.")]
    out = t.run(script, "--preset=ptc", t.row("code-mode", hideTools=True)).exits(0)
    assert [each["function"]["name"] for each in out.steps[0].json()["tools"]] == ["run_code"]
    assert "await tools.read(" in out.results[0] and out.results[1] == "text"
    assert "/** The file to read. */ file_path: string" in out.messages[0]["content"]


def test_a_session_with_programs_replays(t):
    session = run(t, 'await tools.write({file_path: "a", content: "1"}); return 1').session
    (t.ws / "a").unlink()
    assert "The program calls write" in t.cli("replay", session).exits(0).stdout
    t.cli("replay", session, "--preset=ptc", "--check").exits(0)
    assert not (t.ws / "a").exists()
    t.cli("replay", session, "--preset=ptc", "--check", "--run-tools").exits(0)
    assert (t.ws / "a").exists()


def test_the_standard_preset_has_no_run_code(t):
    assert "no tool" in t.results(code("return 1"))[0]


def workflow(script, **more):
    return call("workflow", script=script, meta={"name": "survey", "description": "d"}, **more)


def test_a_workflow_orchestrates_subagents(t):
    script = """phase("find");
        const schema = {type: "object", properties: {n: {type: "integer"}}, required: ["n"]};
        const found = await parallel([
          () => agent("one", {label: "First"}), () => agent("two", {schema}),
          () => agent("bad"), () => { throw new Error("mine") }]);
        log("half way");
        const piped = await pipeline(args.items, (item) => agent(item),
          (previous, item, index) => [previous, item, index]);
        return {found, piped};"""
    agents = by_prompt(
        [workflow(script, args={"items": ["left", "right"]}), say("Done.")],
        one=[bash("touch made"), say("1")],
        two=[call("structured_output", n=2)],
        bad=[http_error(400, "no such thing")],
        left=[say("L")],
        right=[say("R")],
    )
    out = t.run(agents, "--json").exits(0)
    note, where, *_, value, count, failure = out.results[0].split("\n")
    assert "Error: mine" in note and "line 5" in where
    assert json.loads(value) == {
        "found": ["1", {"n": 2}, None, None],
        "piped": [["L", "left", 0], ["R", "right", 1]],
    }
    assert count == "[5 subagents ran, and 1 failed.]" and "no such thing" in failure
    assert out.result["steps"] == 8 and out.result["filesChanged"] == ["made"]
    assert out.events("workflow/progress") == [
        {"name": "survey", "phase": "find"},
        {"name": "survey", "phase": "find", "text": "half way"},
    ]


def test_a_workflow_keeps_to_its_pool_and_to_the_runs_budget(t):
    script = "await parallel([...Array(50)].map((_, i) => () => agent('part ' + i)))"
    out = t.run(
        lambda step, _: say("ok") if step else workflow(script),
        "--json",
        "--max-steps=12",
        t.row("tool-workflow", maxRunning=3),
    ).exits(4)
    assert len(out.steps) <= 12
    running, most = set(), 0
    for each in out.events("subagent/changed"):
        (running.add if each["status"] == "running" else running.remove)(each["stateKey"])
        most = max(most, len(running))
    assert most == 3 and not running


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("await parallel([() => agent('x', {lable: 'a'})])", 'Did you mean "label"'),
        ("await parallel([1])", "takes functions"),
        ("await pipeline(Array(5000), (x) => x)", "at most 4096"),
        ("await agent('x', {provider: 'openai', model: 'm'})", "has not allowed"),
        ("await agent('x', {schema: {type: 'array'}})", "The schema must"),
        ("await tools.bash({command: 'touch x'})", "'tools' is not defined"),
    ],
)
def test_a_mistake_in_a_workflow_ends_it(t, script, expected):
    assert expected in t.results(workflow(script))[0]


def test_a_workflow_may_pick_a_model(t):
    agents = by_prompt(
        [workflow("return agent('x1', {model: 'small'})"), say("Done.")], x1=[say("y")]
    )
    assert t.run(agents).exits(0).steps[1].json()["model"] == "small"
