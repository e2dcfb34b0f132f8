"""Commands never hang the agent, flood it or outlive it."""

import re

import pytest

from harnesses import KEY
from kit import bash, holds_lock, is_locked
from scripted_model import call, say


def test_a_command_gets_no_input_no_terminal_and_a_fresh_shell(t):
    t.write("sub/f", "")
    asked = [bash("cat; read -r x < /dev/tty; cd sub; y=1"), bash("pwd; echo $y")]
    asked += [bash("ls", workdir="sub"), bash("true", workdir="absent"), bash("true")]
    tty, fresh, inside, absent, silent = t.results(*asked)
    assert "/dev/tty" in tty and (fresh, inside, silent) == (f"{t.ws}\n\n", "f\n", "(no output)")
    assert absent.startswith("Error: ") and "absent" in absent


def test_a_closed_pipe_ends_its_writer_as_usual(t):
    assert t.results(bash("yes | head -1")) == ["y\n"]


@pytest.mark.parametrize("confined", [True, False])
@pytest.mark.parametrize("how", ["setsid", "env -i"])
def test_a_background_child_holds_no_call_and_ends_with_the_run(t, confined, how):
    script = [bash(f"{how} {holds_lock()} &"), bash("while flock -n lock true; do :; done")]
    t.run([*script, say("Ok.")], *([] if confined else [t.unconfined()])).exits(0)
    assert not is_locked(t.ws / "lock")


def test_at_its_timeout_a_command_becomes_a_job(t):
    slow = bash(
        "echo early; until [ -e go ]; do sleep 0.01; done; echo late; exit 3", timeoutMs=1000
    )
    go = bash("(sleep 0.2; touch go) >&- 2>&- &")
    asked = [slow, call("job_list"), go, call("job_output", job_id="bash-1", wait=True)]
    first, listed, _, rest = t.results(*asked)
    assert first.startswith("early\n[Still running after 1s, now as job bash-1.")
    assert (
        listed.startswith("bash-1 [running] echo early") and rest == "late\n[bash-1: exit code 3]"
    )


def test_a_killed_job_has_time_to_clean_up(t):
    job = "trap 'sleep 0.1; echo tidy; exit' TERM; touch began; sleep 100 & wait"
    asked = [bash(job, run_in_background=True), bash("until [ -e began ]; do sleep 0.01; done")]
    asked += [call("job_kill", job_id="bash-1"), call("job_output", job_id="bash-9")]
    started, _, killed, unknown = t.results(*asked)
    assert "bash-1" in started and killed == "tidy\n[bash-1: killed]" and "no job" in unknown


def test_the_model_is_told_when_a_job_ends(t):
    script = [bash("exit 7", run_in_background=True), bash("sleep 0.5"), say("Ok.")]
    assert "has ended: exit code 7" in str(t.run(script).exits(0).messages)


def test_an_editor_or_a_pager_never_waits(t):
    commit = "git -c user.name=T -c user.email=t@example.org commit --allow-empty"
    [result] = t.results(bash(f"git init -q; {commit}; {commit} -qm one; git -p log --format=%s"))
    assert "empty commit message" in result and result.endswith("one\n")


def test_huge_output_keeps_both_ends_and_names_a_file(t):
    flood = "echo FIRST; yes 好好好 | head -n 8000000; echo LAST"

    def script(step, request):
        if step == 1:
            path = re.search(r"are in (\S+): use", request.json()["messages"][-1]["content"])[1]
            return bash(f"head -1 {path}; wc -c < {path}")
        return say("Ok.") if step else bash(flood)

    result, saved = t.run(script).exits(0).results
    assert result.startswith("FIRST") and result.endswith("LAST\n") and "\ufffd" not in result
    assert len(result.encode()) < 33_000 and saved == f"FIRST\n{64 << 20}\n"


def test_output_that_is_not_text_is_sendable(t):
    assert t.results(bash(r"printf 'a\xff\x00b'")) == ["a\ufffd\ufffdb"]


def test_secrets_are_left_out_of_the_environment(t):
    t.env |= {"ODD": KEY, "GH_TOKEN": "s1", "db_password": "s2", "NPM_TOKEN": "wanted"}
    t.env |= {"GIT_CONFIG_KEY_0": "needed"}
    patch = "- {id: llm-deepseek, merge: {apiKeyEnv: ODD}}\n"
    patch += "- {id: credentials, merge: {passEnv: [NPM_TOKEN]}}"
    [seen] = t.run([bash("env"), say("Ok.")], t.patch(patch)).exits(0).results
    assert not any(secret in seen for secret in (KEY, "=s1", "=s2"))
    assert "=wanted" in seen and "=needed" in seen


def test_output_that_comes_through_tee_is_not_lost(t):
    [result] = t.results(bash("exec > >(tee log) 2>&1; echo boom; exit 1"))
    assert result == "boom\n[exit code: 1]"


def test_the_key_is_not_in_what_the_kernel_shows_of_rein(t):
    look = bash("tr -d '\\0' < /proc/$PPID/environ; cat /proc/$PPID/comm")
    [seen] = t.run([look, say("Ok.")], t.unconfined()).results
    assert seen == "rein\n"


def test_long_output_is_saved_even_after_the_temporary_folder_was_cleaned(t):
    assert "All of it is in" in t.results(bash("seq 99999"), bash("rm -r $TMPDIR/*; seq 99999"))[1]
