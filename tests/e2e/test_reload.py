"""Edits to patches and plugins while a session is open. Each round of a goal is a turn."""

import pytest

from kit import bash, by_prompt, holds_lock
from scripted_model import call, say
from test_plugins import plugin, tool
from tmux import at_a_shell, in_rein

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
    out = rounds(t, [bash(": > mine.yml"), say("So far."), bash("touch b")], f"--patch={patch}")
    [notice] = notices(out)
    assert "forbids" in out.results[1] and "/reload" in notice


@pytest.mark.parametrize(
    "lift",
    ["ln -sf /dev/null mine.yml", "ln -sf ../empty.yml mine.yml", "rm mine.yml; mkfifo mine.yml"],
)
def test_what_the_agent_puts_in_the_place_of_a_patch_is_not_taken_up(t, lift):
    patch = t.write("mine.yml", "- {id: permissions, merge: {deny: ['bash(touch *)']}}")
    t.write("empty.yml", "", t.ws.parent)
    out = rounds(t, [bash(lift), say("So far."), bash("touch a")], f"--patch={patch}")
    assert "forbids" in out.results[1] and "mine.yml" in notices(out)[0]


def link_from_home(t, name, target):
    link = t.home / ".rein" / name
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(t.ws / target)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rein.patch.yml", "[]"),
        ("model.patch.yml", "[]"),
        ("hooks.json", "{}"),
        ("mcp.json", '{"mcpServers": {}}'),
        ("plugins/mine.js", "export default () => {}"),
        ("plugins/mine/rein.patch.yml", "[]"),
        ("profiles/other/profile.yml", "{}"),
        ("presets/other.yml", "[]"),
        ("bundles/other.yml", "[]"),
    ],
)
def test_the_agent_cannot_change_a_file_that_the_home_links_to(t, name, text):
    file = t.write("dotfiles/rein/it.js", text)
    link_from_home(t, name, file)
    change = "echo '#' >> dotfiles/rein/it.js; rm dotfiles/rein/it.js; mv dotfiles moved"
    t.run([bash(f"{change}; touch dotfiles/other"), say("Done.")], "--safe-mode").exits(0)
    assert file.read_text() == text and (t.ws / "dotfiles/other").exists()


@pytest.mark.parametrize("way", ["straight", "to what is absent", "through a link"])
def test_the_agent_cannot_add_to_a_folder_that_the_home_links_to(t, way):
    (t.ws / "dotfiles").mkdir()
    if way == "through a link":
        (t.ws / "real").mkdir()
        (t.ws / "dotfiles/plugins").symlink_to("../real")
    elif way == "straight":
        (t.ws / "dotfiles/plugins").mkdir()
    link_from_home(t, "plugins", "dotfiles/plugins")
    add = "rm dotfiles/plugins; mkdir dotfiles/plugins; touch dotfiles/plugins/new.js other"
    t.results(bash(add))
    assert (t.ws / "other").exists() and not list(t.home.glob(".rein/plugins/*"))


def test_keys_that_the_home_links_to_are_hidden(t):
    t.write("dotfiles/keys.json", '{"version": 1, "values": {"A": "pear"}}').chmod(0o600)
    link_from_home(t, "credentials.json", "dotfiles/keys.json")
    assert "pear" not in t.results(bash("cat dotfiles/keys.json"))[0]


def test_a_workspace_inside_a_linked_folder_is_read_only(t):
    t.ws = t.write("dotfiles/other/profile.yml", "{}").parent
    link_from_home(t, "profiles", t.ws.parent)
    assert "Read-only" in t.results(bash("touch rein.patch.yml"))[0]


def test_no_tool_runs_while_a_link_from_the_home_cannot_be_guarded(t):
    link_from_home(t, "plugins", "absent")
    out = t.run([bash("mkdir absent"), say("Done.")])
    assert out.code != 0 and "could make or replace" in out.stderr
    assert not (t.ws / "absent").exists()


@pytest.mark.parametrize("flaw", ["is a link", "more than 200 files", "over 1 MiB"])
def test_plugins_that_cannot_be_trusted_only_give_a_warning(t, flaw):
    file = t.write(".rein/plugins/ours.js", " " * (1 << 21 if "MiB" in flaw else 1))
    if "link" in flaw:
        file.with_name("link.js").symlink_to(file)
    for n in range(250 if "200" in flaw else 0):
        file.with_name(f"{n}.txt").touch()
    t.write(".rein/rein.patch.yml", "- {id: code-mode, disabled: false}")
    assert flaw in t.cli("trust").exits(2).stderr
    out = t.run([call("run_code", code="return 1"), say("Done.")]).exits(0)
    assert out.results == ["1"] and "do not run" in out.stderr and flaw in out.stderr


def test_the_terminal_ui_opens_beside_plugins_that_cannot_be_trusted(t):
    t.cli("trust").exits(0)
    t.write(".rein/plugins/ours.js", "").with_name("link.js").symlink_to("ours.js")
    with at_a_shell(t, []) as window:
        window.start()
        window.is_idle("do not run")


def test_a_new_default_model_is_no_news_but_another_change_of_its_row_is(t):
    with in_rein(t, [say("First."), say("Second."), say("Third.")]) as screen:
        screen.enter("/model deepseek/saved")
        screen.is_idle("goes on with")
        screen.enter("/model default")
        screen.is_idle("New sessions")
        screen.enter("one")
        screen.is_idle("First.")
        assert "The session runs on" not in screen.text
        t.write(HOME_PATCH, "- {id: llm, merge: {model: deepseek/mine}}", t.home)
        screen.enter("two")
        screen.is_idle("Second.", "The session runs on llm")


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
