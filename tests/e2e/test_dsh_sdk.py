"""DeepSeek's own SDK, with rein in the place of dsh."""

import os
from importlib.metadata import version

import pytest

import python_clients  # noqa: F401
from kit import REIN, ROOT, bash, by_prompt, holds_lock, http_error, is_locked, until, write
from scripted_model import call, say
from sdk_kit import example, pointed_at

# isort: split
from deepseek_harness import DeepSeekHarness
from deepseek_harness.errors import JsonRpcError

DONE = say("Done.")


def harness(t, **more):
    patient = {"request_timeout_seconds": 30, "shutdown_timeout_seconds": 30}
    return DeepSeekHarness(dsh_bin=REIN, dsh_home=str(t.root / "dsh"), **patient, **more)


def test_a_task_with_a_tool_call_and_a_subagent(t):
    root = [bash("echo 1 > mine"), call("subagent", description="Part", prompt="part"), DONE]
    script = by_prompt(root, part=[write("theirs", "2"), say("part-done")])
    with pointed_at(t, script) as sent, harness(t) as dsh:
        result = dsh.run("Do the task.")
    assert (result.final_response, result.finish_reason) == ("Done.", "completed")
    assert (t.ws / "mine").read_text() == "1\n" and (t.ws / "theirs").read_text() == "2"
    assert "part-done" in sent.results[1]
    assert [e["data"]["name"] for e in result.events if e["type"] == "tool/call"] == [
        "bash",
        "subagent",
    ]
    started, finished = (n.payload for n in result.notifications if "subagent" in n.method)
    assert started["parentSessionId"] == result.session_id and finished["status"] == "ok"
    assert finished["lastAssistantMessage"] == [{"type": "text", "text": "part-done"}]
    assert any(
        n.payload.get("sessionId") == started["childSessionId"] for n in result.notifications
    )
    assert not (t.root / "dsh").exists()
    t.cli("sessions check").exits(0)


def test_a_second_turn_and_a_resume_keep_the_conversation(t):
    with pointed_at(t, [say("a"), say("b"), say("c")]) as sent:
        with harness(t) as dsh:
            session = dsh.start_session()
            assert [session.run(text).final_response for text in ("one", "two")] == ["a", "b"]
        with harness(t) as dsh:
            with pytest.raises(JsonRpcError, match="absent"):
                dsh.resume_session("absent")
            with pytest.raises(JsonRpcError, match=session.id):
                dsh.run("again", session_id=session.id)
            assert dsh.resume_session(session.id).run("three").final_response == "c"
    assert sent.prompts == ["one", "two", "three"]


def test_its_settings_reach_the_model(t):
    t.write("p.yml", "- {id: fs, name: fs-local}", t.root)
    settings = {"model": "deepseek-v4-pro", "reasoning_effort": "high", "max_tokens": 777}
    blocks = [{"type": "text", "text": "one"}, {"type": "text", "text": "two"}]
    with pointed_at(t, [DONE]) as sent:
        with harness(t, patches=(str(t.root / "p.yml"),), **settings) as dsh:
            dsh.run(blocks)
        with pytest.raises(JsonRpcError, match='no provider "nobody"'):
            harness(t, provider="nobody").start()
    assert settings.items() <= sent.steps[0].json().items() and sent.prompts == ["one\ntwo"]


def test_a_failing_model_ends_the_run(t):
    with pointed_at(t, [http_error(400, "No."), DONE]), harness(t) as dsh:
        session = dsh.start_session()
        assert [session.run("Go.").finish_reason for _ in range(2)] == ["error", "completed"]


def test_the_working_directory_moves_within_the_first(t):
    (t.ws / "a/b").mkdir(parents=True)
    script = [bash("touch one"), DONE, bash("touch two ../../up"), DONE, bash("touch three"), DONE]
    with pointed_at(t, script) as sent, harness(t) as dsh:
        session = dsh.start_session()
        assert session.get_working_directory() == str(t.ws)
        assert session.set_working_directory("a") == str(t.ws / "a")
        session.run("first")
        assert session.set_working_directory("b") == str(t.ws / "a/b")
        for path in (str(t.home), "../../..", "absent"):
            with pytest.raises(JsonRpcError, match="where it began"):
                session.set_working_directory(path)
        assert session.get_working_directory() == str(t.ws / "a/b")
        session.run("second")
        assert session.set_working_directory(str(t.ws)) == str(t.ws)
        session.run("third")
    assert all((t.ws / name).exists() for name in ("a/one", "a/b/two", "up", "three"))
    assert {"first", "second", "third"} <= set(sent.prompts)


def test_a_folder_that_is_gone_gives_way_to_the_first(t):
    (t.ws / "a").mkdir()
    with pointed_at(t, [DONE, bash("touch here"), DONE]), harness(t) as dsh:
        session = dsh.start_session()
        session.run("first")
        session.set_working_directory("a")
        (t.ws / "a").rmdir()
        assert session.get_working_directory() == str(t.ws)
        session.run("second")
    assert (t.ws / "here").exists()


def test_a_session_that_has_moved_can_go_back_after_a_resume(t):
    (t.ws / "a").mkdir()
    with pointed_at(t, [DONE, DONE, bash("touch ../up"), DONE]):
        with harness(t) as dsh:
            session = dsh.start_session()
            session.run("first")
            session.set_working_directory("a")
            session.run("second")
        with harness(t) as dsh:
            session = dsh.resume_session(session.id)
            assert session.get_working_directory() == str(t.ws / "a")
            session.run("third")
            assert (t.ws / "up").exists()
            assert session.set_working_directory("..") == str(t.ws)


def test_the_manual(t, capsys):
    assert f"SDK {version('deepseek-harness-sdk')}" in (ROOT / "docs/sdk.md").read_text()
    with pointed_at(t, [DONE]):
        os.environ["PATH"] += os.pathsep + os.path.dirname(REIN)
        exec(example("DeepSeek's SDK"), {})
    assert capsys.readouterr().out == "completed Done.\n"


def test_a_move_ends_background_processes(t):
    (t.ws / "a").mkdir()
    with pointed_at(t, [bash(f"{holds_lock()} >/dev/null 2>&1 &"), DONE]), harness(t) as dsh:
        session = dsh.start_session()
        session.run("Go.")
        until(lambda: is_locked(t.ws / "lock"))
        session.set_working_directory("a")
        until(lambda: not is_locked(t.ws / "lock"))


def test_a_resume_from_the_inner_folder_gets_no_more_than_that(t):
    (t.ws / "a").mkdir()
    with pointed_at(t, [DONE, DONE, bash("touch here ../up"), DONE]):
        with harness(t) as dsh:
            session = dsh.start_session()
            session.run("first")
            session.set_working_directory("a")
            session.run("second")
        with harness(t, cwd=str(t.ws / "a")) as dsh:
            dsh.resume_session(session.id).run("third")
    assert (t.ws / "a/here").exists() and not (t.ws / "up").exists()
