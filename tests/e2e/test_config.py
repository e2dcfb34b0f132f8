"""Profiles, bundles, patches and `rein config dump`."""

import re

import pytest

from kit import bash
from scripted_model import say


def setting(dump, key):
    """The value and the origin of a setting."""
    return re.search(rf"^ +{key}: (.*?) +# (.*)$", dump, re.MULTILINE).groups()


def test_layers_stack_and_the_later_one_wins(t):
    keys = ["maxRetries", "initialDelay", "maxDelay", "maxRetryAfter"]

    def layer(number):
        return "- id: retry\n  merge:\n" + "".join(f"    {k}: '{number}'\n" for k in keys[number:])

    home = t.home / ".rein"
    t.write("profiles/night/profile.yml", "bundles: [base, mine]\n", home)
    files = [t.write("bundles/mine.yml", layer(0), home)]
    files += [t.write("profiles/night/rein.patch.yml", layer(1), home)]
    files += [t.write("rein.patch.yml", layer(2), home), t.root / "p.yml"]
    flags = ["--profile", "night", t.patch(layer(3)), "--max-steps", "7"]
    dump = t.cli("config dump", *flags).exits(0).stdout
    for number, key in enumerate(keys):
        assert setting(dump, key) == (f'"{number}"', f"{files[number]}:3")
    assert setting(dump, "maxSteps") == ('"7"', "--max-steps")
    assert setting(dump, "defaultModel") == ('"deepseek-flash"', "default")
    assert "tool-bash" not in dump


def test_the_dump_is_itself_a_patch_and_shows_no_variables_value(t):
    t.env["HIDDEN"] = "hidden-value"
    patch = t.patch("- {id: system-prompt, merge: {append: 'Say ${env:HIDDEN}.'}}")
    dump = t.cli("config dump", patch).exits(0).stdout
    assert "hidden-value" not in dump
    out = t.run([say("Ok.")], t.patch(dump, "dump.yml")).exits(0)
    assert out.messages[0]["content"].endswith("Say hidden-value.")


def test_a_patch_removes_a_tool(t):
    patch = t.patch("\ufeff- id: tool-bash\r\n  disabled: True\r\n\r\n")
    out = t.run([bash("touch ran"), say("Done.")], patch).exits(0)
    names = [tool["function"]["name"] for tool in out.exchanges[0].json()["tools"]]
    assert "read" in names and "bash" not in names and not (t.ws / "ran").exists()


def test_a_limit_flag_holds_even_if_a_patch_disabled_limits(t):
    patch = t.patch("- {id: limits, disabled: true}")
    assert len(t.run(lambda *_: bash("true"), patch, "--max-steps=2").exits(4).exchanges) == 2


@pytest.mark.parametrize(
    ("patch", "says"),
    [
        ("- id: tool-bsah\n  disabled: true", ["p.yml:1", "tool-bsah", 'mean "tool-bash"?']),
        ("- id: fs\n  name: fs-locl", ['p.yml:2: row "fs"', 'mean "fs-local"?']),
        ("- id: limits\n  merge:\n    maxStep: 3", ['p.yml:3: row "limits"', 'mean "maxSteps"?']),
        ("- id: limits\n  config:\n\n    maxSteps: x", ['p.yml:4: row "limits"', "an integer"]),
        ("- id: llm\n  merge:\n    model: x", ['p.yml:3: row "llm"', "PROVIDER/MODEL"]),
        ("- id: shell\n  disabled: true", ['p.yml:2: row "shell"', '"tool-bash" needs']),
        ("- insert:\n  - {id: again, name: tool-read}", ['p.yml:2: row "again"', "tool-read"]),
        ("- id: fs\n\tdisabled: true", ["p.yml:2", "tabs"]),
    ],
)
def test_a_mistake_names_file_line_and_row(t, patch, says):
    for command in ("run", "config dump"):
        out = t.cli(command, t.patch(patch)).exits(2)
        assert all(text in out.stderr for text in says), out.stderr


def test_what_is_not_there_is_named(t):
    t.write(".rein/profiles/night/profile.yml", "bundles:\n  - base\n  - codng\n", t.home)
    assert 'mean "night"?' in t.cli("config dump", "--profile=nihgt").exits(2).stderr
    assert re.search('yml:3.*mean "coding"', t.cli("config dump", "--profile=night").stderr)
    assert "absent.yml" in t.cli("config dump", "--patch=absent.yml").exits(2).stderr
