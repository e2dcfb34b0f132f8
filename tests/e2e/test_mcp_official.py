"""The protocol's own conformance suite and reference server, against the executable."""

import json
import re
import subprocess
import sys

import pytest

from kit import REIN, ROOT
from mcp_kit import NODE, PACKAGES, configure, everything, use
from scripted_model import call, say
from terminal import at_a_terminal


def required(revision):
    text = (PACKAGES / f"conformance/requirements/{revision}.yaml").read_text()
    return re.findall(r"^  - (\S+)", text.split("\nclient:")[1].split("\nnot_scored:")[0], re.M)


@pytest.mark.parametrize(("revision", "count"), [("2025-11-25", 18), ("2026-07-28", 32)])
def test_the_required_scenarios_pass(t, revision, count):
    driver = f"{sys.executable} {ROOT}/tests/e2e/mcp_conformance_driver.py {t.tmp}"
    command = [*NODE, PACKAGES / "conformance/dist/index.js", "client", "--command", driver]
    command += ["--requirements", revision, "--timeout", "200000", "--output-dir", t.ws]
    env = t.env | {"REIN": REIN, "PYTHONPATH": str(ROOT / "bench/race")}
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
    print(done.stdout)
    faults = {}
    for name in required(revision):
        [folder] = t.ws.glob(f"{name}-2???-*")
        checks = json.loads((folder / "checks.json").read_text())
        wrong = [each for each in checks if each["status"] in ("FAILURE", "WARNING")]
        if wrong or all(each["status"] != "SUCCESS" for each in checks):
            faults[name] = [wrong, *(each.read_text() for each in folder.glob("std*.txt"))]
    assert not faults, json.dumps(faults, indent=1)
    assert (done.returncode, len(required(revision))) == (0, count), done.stderr


@pytest.fixture(params=["stdio", "streamableHttp", "sse"])
def reference(request, t):
    """`t`, with the reference server on each transport."""
    if request.param == "stdio":
        script = str(PACKAGES / "server-everything/dist/index.js")
        configure(t, s={"command": NODE[0], "args": [script, "stdio"]})
        yield t
        return
    with everything(request.param) as url:
        configure(t, s={"type": "sse" if request.param == "sse" else "http", "url": url})
        yield t


def test_the_reference_servers_tools_resources_and_prompts_work(reference):
    t = reference
    expected = [
        (use("echo", message="héllo"), "Echo: héllo"),
        (use("get-sum", a=2, b=3), "is 5"),
        (use("get-sum", a="two", b=3), "Error"),
        (use("get-structured-content", location="Chicago"), '"temperature"'),
        (use("get-resource-links", count=2), "[resource_link: demo://"),
        (use("get-resource-reference"), "[Resource demo://resource/dynamic/text/1]"),
        (use("trigger-long-running-operation", duration=0.2, steps=2), "completed"),
        (use("list_resources"), "[resource_template: demo://resource/dynamic/text/{resourceId}"),
        (use("read_resource", uri="demo://resource/dynamic/text/7"), "Resource 7"),
        (use("get-roots-list"), f"file://{t.ws}"),
        (call("tool_search", query="mcp__s__echo"), "Everything Server"),
        (use("get-tiny-image"), "[Image 1 follows, at 20 by 20 pixels.]"),
    ]
    replies = [reply for reply, _ in expected]
    out = t.run([*replies, say("Done.")]).exits(0)
    for result, (_, part) in zip(out.results, expected, strict=True):
        assert part in result
    assert b"data:image/png;base64,iVBOR" in out.steps[-1].body
    out = t.run([say("Sunny.")], task='/mcp s:args-prompt "New York" state=NY').exits(0)
    assert out.prompts[-1] == "What's weather in New York, NY?"


def test_the_reference_server_can_ask_the_user(reference):
    script = [use("trigger-elicitation-request"), say("Done.")]
    with at_a_terminal(reference, script) as (run, terminal):
        assert 'The MCP server "s" asks' in terminal.answer("1", "Your answer: ")
        terminal.answer("Ada", "Your answer: ")
        for _ in range(12):
            terminal.answer("-", "Your answer: ")
        assert '"name": "Ada"' in run.wait().exits(0).results[0]
