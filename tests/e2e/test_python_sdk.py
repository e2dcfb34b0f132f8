"""The package in sdk/python."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Literal, TypedDict

import pytest
import rein

from kit import REIN, ROOT, bash, by_prompt, holds_lock, is_locked, until, write
from scripted_model import Reply, call, say
from sdk_kit import example, pointed_at

DONE = say("Done.")


def subagent(prompt):
    return call("subagent", description="Part", prompt=prompt)


def program(t, text):
    path = t.write("program", f"#!/bin/sh\n{text}\n", t.root)
    path.chmod(0o755)
    return path


def test_once_installed_five_lines_run_a_verified_task(t):
    target, source = t.root / "site", example("Python")
    pip = [ROOT / ".toolchain/clients/bin/python", "-m", "pip", "install", "--no-index"]
    pip += ["--no-build-isolation", "--no-deps", "--target", target, ROOT / "sdk/python"]
    subprocess.run(pip, env=t.env, check=True)
    assert (target / "rein/py.typed").exists() and len(source.splitlines()) <= 5
    t.write("test.sh", "test -e fixed")
    with pointed_at(t, [DONE, write("fixed", ""), say("Fixed.")]):
        argv = [sys.executable, "-X", "dev", "-c", source]
        env = os.environ | {"PYTHONPATH": str(target)}
        ran = subprocess.run(argv, env=env, capture_output=True, text=True, timeout=60)
    assert (ran.stdout, ran.stderr) == ("verified ['fixed']\nFixed.\n", "")


def test_the_types_are_those_of_the_executable():
    script = ROOT / "scripts/generate_sdk_types.py"
    subprocess.run([sys.executable, script, REIN, "--check"], check=True)


def test_only_a_check_that_passes_verifies(t):
    with pointed_at(t, lambda *_: say("It is verified.")), rein.Rein() as r:
        assert r.run("Go.")["level"] == "done"
        result = r.run("Go.", verify=["true", "exit 9"])
    assert (result["level"], result["reason"]) == ("stopped", "checks")
    assert [check["exitCode"] for check in result["checks"]] == [0, 9]


def test_options_are_flags_and_a_wrong_one_is_named(t):
    other = t.write("other/keep", "", t.root).parent
    with pointed_at(t, lambda *_: bash("touch ran; rm keep")), rein.Rein() as r:
        result = r.run("Go.", cwd=other, max_steps=1, protect=[other / "keep"])
        with pytest.raises(rein.ReinError, match="maxSteps"):
            r.run("Go.", max_step=1)
    assert result["reason"] == "limit" and (other / "ran").exists() and (other / "keep").exists()


def test_an_answer_can_have_a_schema(t):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    with pointed_at(t, [call("structured_output", n=3)]):
        assert rein.run("Count.", output_schema=schema)["text"] == '{"n":3}'


def test_functions_are_tools(t):
    class Point(TypedDict):
        x: int

    @rein.tool
    def add(a: Annotated[int, "The first."], b: int = 1) -> int:
        """Adds."""
        return a + b

    @rein.tool(name="move", read_only=True)
    async def shift(point: Point, way: Literal["left", "right"], note: str | None = None) -> Point:
        """Moves."""
        return {"x": point["x"] + (1 if way == "right" else -1)}

    @rein.tool
    def odd(how: str):
        """Misbehaves."""
        if how == "exit":
            sys.exit(2)
        if how == "stop":
            next(iter(()))
        return {"nothing": None, "text": "é\u2028\udc80"}[how]

    root = [call("add", a=41), call("move", point={"x": 1}, way="left"), call("add", a="x")]
    root += [call("odd", how=how) for how in ("raise", "exit", "stop", "text", "nothing")]
    script = by_prompt([*root, subagent("part"), DONE], part=[call("add", a=6), DONE])
    with pointed_at(t, script) as sent:
        assert rein.run("Go.", tools=[add, shift, odd])["level"] == "done"
    total, moved, refused, raised, exited, stopped, text, _, _ = sent.results
    assert (total, moved, text, add(1, 2)) == ("42", '{"x": 0}', "é\u2028?", 3)
    assert "TypeError" not in refused and "KeyError: 'raise'" in raised
    assert "SystemExit" in exited and "StopIteration" in stopped
    assert sent.steps[-2].json()["messages"][-1]["content"] == "7"
    told = {each["function"]["name"]: each["function"] for each in sent.steps[0].json()["tools"]}
    assert told["add"]["description"] == "Adds." and told["add"]["parameters"]["required"] == ["a"]
    assert told["add"]["parameters"]["properties"]["a"]["description"] == "The first."


def test_what_cannot_be_a_tool_is_refused(t):
    def takes_bytes(data: bytes): ...

    with pytest.raises(TypeError, match="cannot take"):
        rein.tool(takes_bytes)
    with pointed_at(t, []), pytest.raises(rein.ReinError, match="bash"):
        rein.run("Go.", tools=[rein.tool(name="bash")(lambda: "")])


def test_tools_that_block_hold_up_no_other_session(t):
    count = 40
    barrier = threading.Barrier(count, timeout=30)

    @rein.tool
    def meet() -> int:
        """Waits for the others."""
        return barrier.wait()

    def script(_, request):
        last = request.json()["messages"][-1]
        return say(last["content"]) if last["role"] == "tool" else call("meet")

    async def main():
        async with rein.AsyncRein() as r:
            return await asyncio.gather(*(r.run("Go.", tools=[meet]) for _ in range(count)))

    with pointed_at(t, script):
        assert {each["text"] for each in asyncio.run(main())} == set(map(str, range(count)))


def test_approvals_and_questions_go_to_the_callback(t):
    def decide(question):
        if question["right"] == "answer":
            return "Teal"
        return {"yes": True, "no": False, "why": "Not today.", "sub": True}[
            question["target"].removeprefix("bash: touch ")
        ]

    root = [bash(f"touch {name}") for name in ("yes", "no", "why", "raises")]
    root += [call("ask_user_question", questions=[{"id": "c", "question": "Colour?"}])]
    script = by_prompt([*root, subagent("part"), DONE], part=[bash("touch sub"), DONE])
    with pointed_at(t, script) as sent:
        rein.run("Go.", ask="bash(touch *)", on_approval=decide)
    assert {path.name for path in t.ws.iterdir()} == {"yes", "sub"}, sent.results
    assert "Not today." in sent.results[2] and "KeyError" in sent.results[3]
    assert "Teal" in sent.results[4]


def test_with_no_callback_a_question_is_a_denial(t):
    with pointed_at(t, [bash("touch x"), DONE]):
        assert rein.run("Go.", ask="bash(touch *)")["reason"] == "blocked"
    assert not (t.ws / "x").exists()


def test_each_event_of_a_run_comes_before_its_result(t):
    seen = []
    with pointed_at(t, [bash("true"), DONE, Reply(text=["x"] * 500)]), rein.Rein() as r:
        with r.session() as session:
            for _ in range(2):
                session.run("Go.", seen.append)
                assert seen[-1]["seq"] + 1 == session.status()["nextSeq"]
            events = session.events()
            first = next(events)
        whole = [first, *events]
    assert [event["seq"] for event in whole] == list(range(len(whole)))
    assert seen == whole[seen[0]["seq"] :][: len(seen)]


def test_what_on_event_raises_ends_the_run(t):
    def fail(event):
        if event["type"] == "tool/call":
            raise ValueError("mine")

    with pointed_at(t, [bash(holds_lock())]), rein.Rein() as r, r.session() as session:
        with pytest.raises(ValueError, match="mine"):
            session.run("Go.", fail)
        assert session.wait()["reason"] == "cancelled"


def test_another_thread_can_cancel_and_the_session_goes_on(t):
    with pointed_at(t, [bash(holds_lock()), DONE]), ThreadPoolExecutor() as pool, rein.Rein() as r:
        session = r.session()
        running = pool.submit(session.run, "Go.")
        until(lambda: is_locked(t.ws / "lock"))
        session.cancel()
        assert running.result()["reason"] == "cancelled" and not is_locked(t.ws / "lock")
        assert session.run("Again.")["text"] == "Done."


def test_cancelling_the_task_cancels_the_agent_and_its_tool(t):
    async def main():
        began, ended = asyncio.Event(), asyncio.Event()

        @rein.tool
        async def stall() -> None:
            """Never returns."""
            began.set()
            try:
                await asyncio.Event().wait()
            finally:
                ended.set()

        async with asyncio.timeout(30), rein.AsyncRein() as r:
            session = await r.session(tools=[stall])
            # The second is cancelled before rein has said that it has the task.
            for moment in (began.wait, lambda: asyncio.sleep(0)):
                running = asyncio.create_task(session.run("Go."))
                await moment()
                running.cancel()
                with pytest.raises(asyncio.CancelledError):
                    await running
                await session.wait()
                await ended.wait()

    with pointed_at(t, lambda *_: call("stall")):
        asyncio.run(main())


def test_ctrl_c_ends_the_program_even_while_a_tool_blocks(t):
    source = """
import pathlib, threading, rein
@rein.tool
def stall():
    "Never returns."
    pathlib.Path("began").touch()
    threading.Event().wait()
rein.run("Go.", tools=[stall])
"""
    with pointed_at(t, [call("stall")]):
        env = os.environ | {"PYTHONPATH": str(ROOT / "sdk/python/src")}
        process = subprocess.Popen([sys.executable, "-c", source], env=env)
        try:
            until((t.ws / "began").exists)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == -signal.SIGINT
        finally:
            process.kill()
    assert [row for row in t.log() if row["type"] == "turn/end"]


def test_resume_fork_and_list(t):
    with pointed_at(t, lambda *_: DONE) as sent:
        first = rein.run("one", verify="true")["sessionId"]
        with rein.Rein() as r, rein.Rein() as other:
            session = r.resume(first)
            assert session.run("two")["level"] == "verified" and sent.prompts[-1] == "two"
            assert "one" in sent.prompts and session.verify()["verified"]
            with pytest.raises(rein.ReinError) as refused:
                other.resume(first)
            assert refused.value.code == "SESSION_IN_USE"
            session.close()
            with other.fork(first, turns=1) as fork:
                fork.run("three")
            assert "one" in sent.prompts and "two" not in sent.prompts
            assert {each["sessionId"] for each in r.sessions(cwd=".")} == {first, fork.id}


def test_a_goal_and_a_command(t):
    script = [call("structured_output", status="complete", summary="All.", evidence=["It ran."])]
    with pointed_at(t, script), rein.Rein() as r, r.session(verify="true") as session:
        assert session.goal("Finish.", "ralph")["level"] == "verified"
        assert "Verified" in session.command("/verify")["text"]


def test_after_closing_a_call_is_an_error_and_closing_again_is_not(t):
    with pointed_at(t, []), rein.Rein() as r:
        session = r.session()
    session.close()
    r.close()
    with pytest.raises(rein.ReinError) as closed:
        session.run("Go.")
    assert closed.value.code == "CLOSED"


def test_a_rein_that_is_missing_or_does_not_start(t, capfd):
    with pointed_at(t, []):
        with pytest.raises(rein.ReinError, match="REIN_EXECUTABLE") as missing:
            rein.Rein(t.root / "absent")
        assert missing.value.code == "NOT_INSTALLED"
        with pytest.raises(rein.ReinError, match="exited with 2"):
            rein.Rein(args=["--no-such-flag"])
        assert "--no-such-flag" in capfd.readouterr().err
        rein.Rein(program(t, f'echo A wrapper speaks.; echo 1; exec {REIN} "$@"')).close()
        with pytest.raises(rein.ReinError, match="could not be read"):
            rein.Rein(program(t, "echo '{'; exec sleep 100"))


@pytest.mark.parametrize("on_event", [None, lambda _: None])
def test_a_rein_that_dies_is_an_error_and_its_session_can_go_on(t, on_event):
    wrapper = program(t, f'echo $$ > {t.root}/pid; exec {REIN} "$@"')
    with pointed_at(t, [bash(holds_lock()), DONE]), ThreadPoolExecutor() as pool:
        with rein.Rein(wrapper) as r, r.session(on_approval=lambda _: True) as session:
            running = pool.submit(session.run, "Go.", on_event)
            until(lambda: is_locked(t.ws / "lock"))
            os.kill(int((t.root / "pid").read_text()), signal.SIGKILL)
            with pytest.raises(rein.ReinError, match="exited with -9"):
                running.result(30)
        t.wait_for_sandboxes()
        with rein.Rein() as r:
            assert r.resume(session.id).run("Go on.")["text"] == "Done."


@pytest.mark.parametrize(
    ("heading", "script", "printed"),
    [
        ("Tools", [call("stock", item="bolt"), DONE], "Done.\n"),
        ("Sessions", [bash("true"), DONE, DONE], "bash\nDone.\n"),
        ("Async", [DONE, DONE], "['done', 'done']\n"),
    ],
)
def test_the_manual(t, capsys, heading, script, printed):
    with pointed_at(t, script) as sent:
        exec(example(heading), {"rein": rein})
    assert capsys.readouterr().out == printed and (heading != "Tools" or sent.results == ["12"])
