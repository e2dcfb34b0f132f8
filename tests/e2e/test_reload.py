"""Edits to patches and plugins while a session is open. Each round of a goal is a turn."""

import pytest

from kit import bash, by_prompt, holds_lock, write
from scripted_model import call, say
from test_plugins import plugin, tool
from tmux import in_rein

HOME_PATCH = ".rein/rein.patch.yml"
COMPLETE = [call("update_goal", action="complete"), say("Done.")]


def then(edit, reply=None):
    """The end of a turn, during which the user makes that edit."""

    def answer(_):
        edit()
        return reply or say("So far.")

    return answer


def rounds(t, script, *flags):
    return t.run(by_prompt([*script, *COMPLETE]), "--json", *flags, command="goal").exits(0)


def notices(out):
    return [each["text"] for each in out.events("session/notice")]


def test_a_patch_applies_from_the_next_turn_and_a_bad_edit_keeps_the_last_good(t):
    def set_patch(text):
        return lambda: t.write(HOME_PATCH, text, t.home)

    deny = set_patch("- {id: permissions, merge: {deny: ['bash(echo *)']}}")
    script = [bash(f"{holds_lock()} &"), then(deny, bash("echo 1")), say("So far.")]
    for n, bad in enumerate(["- id: [", "- {id: permissions, merge: {deny: ['bash(']}}"]):
        script += [bash(f"echo {n + 2}"), then(set_patch(bad))]
    script += [bash("echo 4"), say("So far."), bash("echo 5"), then(set_patch(""))]
    out = rounds(t, [*script, bash("echo 6"), bash("flock -n lock true || echo held")])
    assert out.results[1] == "1\n" and out.results[6] == "6\n" and "held" in out.results[7]
    assert all("forbids" in each for each in out.results[2:6])
    reloaded, syntax, rule, again = notices(out)
    assert reloaded == again == "Reloaded: permissions."
    assert "stay as they were" in syntax and "rein.patch.yml:1" in syntax and "bash(" in rule


def test_a_plugin_is_added_edited_kept_through_a_bad_edit_and_removed(t):
    def version(body):
        return lambda: plugin(t, tool("it", body))

    file = t.home / ".rein/plugins/mine.ts"
    edits = [
        version("return 1"),
        version("return session.exec('echo 2')"),
        version("return ("),
        file.unlink,
    ]
    script = [bash("true")]
    for n, edit in enumerate(edits):
        script += [then(edit), call("it", n=n)]
    out = rounds(t, script)
    ran = '{"exitCode":0,"output":"2\\n"}'
    assert out.results[1:4] == ["1", ran, ran] and "no tool" in out.results[4]
    assert "runs on as it was" in out.stderr and "SyntaxError" in out.stderr
    assert notices(out) == ["Reloaded: plugin-mine."] * 3


def test_mending_a_guard_lets_tools_run_again(t):
    plugin(t, 'rein.on("tools/guard", () => {}')
    mend = then(lambda: plugin(t, 'rein.on("tools/guard", () => {})'))
    out = rounds(t, [bash("echo 1"), mend, bash("echo 2")])
    assert "switched off" in out.results[0] and out.results[1] == "2\n"


def test_what_the_agent_writes_is_not_taken_up(t):
    patch = t.write("mine.yml", "- {id: permissions, merge: {deny: ['bash(touch *)']}}")
    linked = t.write("dotfiles/rein.yml", "")
    (t.home / ".rein").mkdir()
    (t.home / HOME_PATCH).symlink_to(linked)
    lift = "echo '- {id: permissions, disabled: true}' > dotfiles/rein.yml"
    script = [
        bash(lift),
        say("So far."),
        bash("touch a"),
        bash(": > dotfiles/rein.yml; : > mine.yml"),
    ]
    out = rounds(t, [*script, say("So far."), bash("touch b")], f"--patch={patch}")
    assert "forbids" in out.results[1] and "forbids" in out.results[3]
    assert len(notices(out)) == 2 and all("/reload" in each for each in notices(out))


@pytest.mark.parametrize(
    "lift",
    ["ln -sf /dev/null mine.yml", "ln -sf ../empty.yml mine.yml", "rm mine.yml; mkfifo mine.yml"],
)
def test_what_the_agent_puts_in_the_place_of_a_patch_is_not_taken_up(t, lift):
    patch = t.write("mine.yml", "- {id: permissions, merge: {deny: ['bash(touch *)']}}")
    t.write("empty.yml", "", t.ws.parent)
    out = rounds(t, [bash(lift), say("So far."), bash("touch a")], f"--patch={patch}")
    assert "forbids" in out.results[1] and "mine.yml" in notices(out)[0]


def test_a_plugin_that_the_agent_adds_to_a_linked_folder_is_not_loaded(t):
    (t.ws / "dotfiles").mkdir()
    (t.home / ".rein").mkdir()
    (t.home / ".rein/plugins").symlink_to(t.ws / "dotfiles")
    text = "export default (rein) => {" + tool("it", "return 1") + "}"
    out = rounds(t, [write("dotfiles/new.js", text), say("So far."), call("it")])
    assert "no tool" in out.results[1] and "/reload" in notices(out)[0]


@pytest.mark.parametrize("is_trusted", [False, True])
def test_a_projects_patch_stays_when_the_agent_removes_what_it_links_to(t, is_trusted):
    rules = t.write("rules.yml", "- {id: permissions, merge: {deny: ['bash(touch *)']}}")
    (t.ws / ".rein").mkdir()
    (t.ws / ".rein/rein.patch.yml").symlink_to(rules)
    if is_trusted:
        t.cli("trust").exits(0)
    out = rounds(t, [bash("rm rules.yml"), say("So far."), bash("touch a")])
    assert "forbids" in out.results[1]


def test_a_projects_patch_stays_as_trusted_until_trusted_again(t):
    def version(text):
        return lambda: t.write(".rein/rein.patch.yml", text)

    version("- {id: code-mode, disabled: false}")()
    t.cli("trust")
    program = call("run_code", code="return 1")
    script = [
        bash("true"),
        then(version("# None.")),
        program,
        then(lambda: t.cli("trust")),
        program,
    ]
    out = rounds(t, script)
    assert out.results[1] == "1" and "no tool" in out.results[2] and "rein trust" in notices(out)[0]


def test_the_limit_on_time_stops_a_command_after_its_row_is_reloaded(t):
    edit = then(lambda: t.write(HOME_PATCH, "- {id: limits, merge: {maxTime: 3s}}", t.home))
    script = by_prompt([bash("true"), edit, bash("sleep 20; touch late")])
    t.run(script, command="goal").exits(4)
    assert not (t.ws / "late").exists()


def test_a_plugin_that_starts_late_hears_of_the_open_session(t):
    counts = 'let n = 0; rein.on("agent/created", () => n++);' + tool("it", "return n")
    assert rounds(t, [bash("true"), then(lambda: plugin(t, counts)), call("it")]).results[1] == "1"


def test_a_projects_plugins_stay_as_trusted_until_trusted_again(t):
    def version(n):
        t.write(
            ".rein/plugins/ours.js", "export default (rein) => {" + tool("it", f"return {n}") + "}"
        )

    version(1)
    t.cli("trust")
    script = [
        bash("true"),
        then(lambda: version(2)),
        call("it"),
        then(lambda: t.cli("trust")),
        call("it"),
    ]
    out = rounds(t, script)
    assert out.results[1:3] == ["1", "2"] and "rein trust" in notices(out)[0]


def test_rows_that_the_session_runs_on_wait(t):
    patch = (
        "- {id: session-store, name: session-store-sqlite}\n- {id: goals, merge: {maxRounds: 1}}\n"
    )
    edit = then(lambda: t.write(HOME_PATCH, patch + "- {id: tool-glob, disabled: true}", t.home))
    out = rounds(t, [bash("true"), edit, call("glob", pattern="*")])
    assert "no tool" in out.results[1] and "goals, session-store" in notices(out)[0]


def test_in_the_terminal_the_sandbox_reloads_and_a_command_forces_it(t):
    patch = t.write("mine.yml", "")
    script = [bash("touch a"), say("First."), bash("touch b"), say("Second.")]
    with in_rein(t, script, f"--patch={patch}") as screen:
        screen.enter("one")
        screen.is_idle("First.")
        patch.write_text("- {id: sandbox, merge: {mode: read-only}}")
        plugin(t, 'rein.command({name: "hello", description: "d", run: (name) => `Hi, ${name}.`})')
        screen.enter("/reload")
        screen.is_idle("Reloaded: plugin-mine, sandbox.")
        screen.enter("/hello you")
        screen.is_idle("Hi, you.")
        screen.enter("two")
        screen.is_idle("Second.")
    assert (t.ws / "a").exists() and not (t.ws / "b").exists()
