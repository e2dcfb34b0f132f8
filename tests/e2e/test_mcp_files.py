"""The files that name MCP servers, and the commands that change them."""

import json

import pytest

from kit import ROOT
from mcp_kit import configure, program, use
from scripted_model import say

BY_HAND = """// Ours.
{
\t"note": "} \\" //", /* "mcpServers": {} */
\t"mcpServers": {
\t\t"café": {"command": "a", "args": [8080], "autoApprove": []} // Stays.
\t}
}
"""
SAVED = {
    "plain": BY_HAND.encode(),
    "windows": BY_HAND.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": BY_HAND.replace("\n", "\r\n").encode("utf-16"),
    "comma": BY_HAND.replace("[]}", "[]},").encode(),
}


def listed(t):
    return {each["name"]: each for each in t.cli("mcp list", "--json").exits(0).lines}


def test_a_server_that_is_added_works_and_can_be_removed(t):
    assert "no MCP servers" in t.cli("mcp list").exits(0).stdout
    t.write("server.py", (ROOT / "tests/e2e/mcp_server.py").read_text())
    added = t.cli("mcp add", "s", "-e", "A=b=c", "--", "python3", "-u", "server.py", "{}").exits(0)
    assert "outside the sandbox" in added.stdout
    assert t.results(use("sh", command="echo $A")) == ["b=c"]
    t.cli("mcp add", "web", "http://127.0.0.1:9/mcp?key=1", "-H", "X-A: b").exits(0)
    file = t.home / ".rein/mcp.json"
    web = {"type": "http", "url": "http://127.0.0.1:9/mcp?key=1", "headers": {"X-A": "b"}}
    assert json.loads(file.read_text())["mcpServers"]["web"] == web
    assert file.stat().st_mode & 0o777 == 0o600
    assert [(each["target"], each.get("tools")) for each in listed(t).values()] == [
        ("python3 -u server.py {}", 8),
        ("http://127.0.0.1:9/mcp", None),
    ]
    for name in ("s", "web"):
        t.cli("mcp remove", name).exits(0)
    assert json.loads(file.read_text()) == {"mcpServers": {}}


@pytest.mark.parametrize("form", SAVED)
def test_a_change_keeps_the_rest_of_the_file(t, form):
    real = t.write("dotfiles/mcp.json", SAVED[form], t.home)
    real.chmod(0o640)
    (t.home / ".rein").mkdir()
    (t.home / ".rein/mcp.json").symlink_to(real)
    t.cli("mcp add", "new", "b").exits(0)
    assert {name: each["target"] for name, each in listed(t).items()} == {
        "café": "a 8080",
        "new": "b",
    }
    t.cli("mcp remove", "new").exits(0)
    assert real.read_bytes() == SAVED["plain" if form == "comma" else form]
    assert real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("text", ["", "{}", '{"a":1}', '{"mcpServers":{"x":{"url":"http://h"}}}'])
def test_any_small_file_takes_a_server(t, text):
    file = t.write(".rein/mcp.json", text, t.home)
    t.cli("mcp add", "new", "b").exits(0)
    expected = json.loads(text or "{}")
    expected.setdefault("mcpServers", {})["new"] = {"command": "b"}
    assert json.loads(file.read_text()) == expected


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["add", "S", "b"], 'has a server "s" already'),
        (["add", "n", "ftp://h"], "https://"),
        (["add", "n", "b", "-e", "novalue"], "NAME=VALUE"),
        (["add", "n", "http://h", "-H", "a b: c"], "header's name"),
        (["add", "n", "http://h", "-t", "ws"], "stdio"),
        (["remove", "z"], "Choose from: s."),
        (["login", "s"], "is a program"),
        (["logout", "z"], "no MCP server"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(t, words, complaint):
    file = configure(t, s={"command": "a"})
    before = file.read_bytes()
    assert complaint in t.cli("mcp", *words).exits(2).stderr
    assert file.read_bytes() == before


def test_a_broken_file_or_entry_is_named_and_the_rest_works(t):
    configure(t, s=program(t), bad={"command": "x", "args": "y"}, unset={"command": "${NOPE}"})
    broken = t.write(".mcp.json", '{\n"mcpServers": {oops}}')
    out = t.run([use("peek"), say("Done.")]).exits(0)
    assert out.results == ["Did peek."]
    assert all(each in out.stderr for each in (".mcp.json:2", '"args"', "NOPE is not set"))
    assert ".mcp.json:2" in t.cli("mcp add", "--project", "n", "b").exits(2).stderr
    assert broken.read_text() == '{\n"mcpServers": {oops}}'
    t.cli("mcp list").exits(2)


def test_adding_to_a_project_trusts_only_what_was_trusted(t):
    for name in ("a", "b"):
        t.cli("mcp add", "--project", name, "x").exits(0)
    assert {each["state"] for each in listed(t).values()} == {"not started"}
    t.write(".mcp.json", (t.ws / ".mcp.json").read_text().replace('"x"', '"y"'))
    t.cli("mcp add", "--project", "c", "x").exits(0)
    assert {each["state"] for each in listed(t).values()} == {"not trusted"}


def test_servers_may_be_settings_of_the_row(t):
    out = t.run([use("peek"), say("Done.")], t.row("mcp", servers={"s": program(t)})).exits(0)
    assert out.results == ["Did peek."]
