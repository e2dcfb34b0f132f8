"""Commands never hang the agent, flood it or outlive it."""

import re

from harnesses import KEY
from kit import bash, is_alive
from scripted_model import say


def test_a_command_gets_no_input_no_terminal_and_a_fresh_shell(t):
    t.write("sub/f", "")
    asked = [bash("cat; read -r x < /dev/tty; cd sub; y=1"), bash("pwd; echo $y")]
    asked += [bash("ls", workdir="sub"), bash("true", workdir="absent"), bash("true")]
    tty, fresh, inside, absent, silent = t.results(*asked)
    assert "/dev/tty" in tty and (fresh, inside, silent) == (f"{t.ws}\n\n", "f\n", "(no output)")
    assert absent.startswith("Error: ") and "absent" in absent


def test_a_closed_pipe_ends_its_writer_as_usual(t):
    assert t.results(bash("yes | head -1")) == ["y\n"]


def test_a_background_child_holds_no_call_and_ends_with_the_run(t):
    results = t.results(bash("setsid sleep 100 & echo $! > pid"), bash("kill -0 $(cat pid)"))
    assert results == ["(no output)"] * 2 and not is_alive(t.ws / "pid")


def test_a_timeout_gives_the_output_so_far_and_time_to_clean_up(t):
    command = "trap 'sleep 0.1; echo tidy; exit' TERM; echo early; sleep 100 & wait"
    [result] = t.results(bash(command, timeoutMs=1000))
    assert result.startswith("early\ntidy\n[timed out after 1s")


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
    patch += "- {id: subprocess, merge: {passEnv: [NPM_TOKEN]}}"
    [seen] = t.run([bash("env"), say("Ok.")], t.patch(patch)).exits(0).results
    assert not any(secret in seen for secret in (KEY, "=s1", "=s2"))
    assert "=wanted" in seen and "=needed" in seen


def test_output_that_comes_through_tee_is_not_lost(t):
    [result] = t.results(bash("exec > >(tee log) 2>&1; echo boom; exit 1"))
    assert result == "boom\n[exit code: 1]"


def test_a_background_child_with_an_empty_environment_ends_too(t):
    t.results(bash("env -i sleep 100 >/dev/null 2>&1 & echo $! > pid; sleep 0.1"))
    assert not is_alive(t.ws / "pid")


def test_the_key_is_not_in_what_the_kernel_shows_of_rein(t):
    [seen] = t.results(bash("tr -d '\\0' < /proc/$PPID/environ; cat /proc/$PPID/comm"))
    assert seen == "rein\n"


def test_long_output_is_saved_even_after_the_temporary_folder_was_cleaned(t):
    assert "All of it is in" in t.results(bash("seq 99999"), bash("rm -r $TMPDIR/*; seq 99999"))[1]
