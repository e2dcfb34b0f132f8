"""The client that the MCP conformance suite runs: a user of rein, with a model that tries tools."""

import json
import os
import re
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from kit import Trial
from mcp_kit import configure, log_in, use
from scripted_model import call, say
from terminal import at_a_terminal

SCENARIO = os.environ["MCP_CONFORMANCE_SCENARIO"]
CONTEXT = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
EXTENSIONS = ("client-credentials", "enterprise-managed", "dpop", "wif-jwt")
MOST_LOGINS = 3
SAMPLES = {"string": "x", "number": 2, "integer": 2, "boolean": True, "object": {}}


def last_result(request):
    return [m["content"] for m in request.json()["messages"] if m["role"] == "tool"][-1]


def conversation():
    """Yields the model's replies, and is sent the result of each."""
    found = yield call("tool_search", query="mcp__s__")
    schemas = {}
    for name in dict.fromkeys(re.findall(r"mcp__s__([\w-]+)", found)):
        line = (yield call("tool_search", query=f"mcp__s__{name}")).partition("\n")[0]
        schemas[name] = json.loads(line)["parameters"]
    for each in CONTEXT.get("toolCalls", []):
        del schemas[each["name"]]
        yield use(each["name"], **each["arguments"])
    for name, schema in schemas.items():
        fields = schema.get("properties", {})
        arguments = {
            key: SAMPLES[fields[key].get("type", "string")] for key in schema.get("required", [])
        }
        if "schema" in fields:
            arguments["schema"] = next(each for each in schemas.values() if each is not schema)
        if name == "read_resource":
            arguments["uri"] = "file:///path/to/file%20name.txt"
        yield use(name, **arguments)
    yield say("Done.")


def answer_questions(terminal):
    with suppress(OSError, AssertionError):  # Most servers ask nothing.
        while True:
            terminal.answer("3" if "defaults" in SCENARIO else "1", "Your answer: ")


def run_once(t):
    replies = conversation()

    def script(step, request):
        return replies.send(last_result(request) if step else None)

    with at_a_terminal(t, script) as (run, terminal):
        threading.Thread(target=answer_questions, args=(terminal,), daemon=True).start()
        return run.wait().exits(0).results


def main(t, url):
    oauth = {"clientId": CONTEXT.get("client_id"), "clientSecret": CONTEXT.get("client_secret")}
    if SCENARIO == "auth/basic-cimd":  # Only a name: nobody fetches it.
        oauth["clientMetadataUrl"] = "https://conformance-test.local/client-metadata.json"
    configure(t, s={"type": "http", "url": url, "oauth": oauth})
    for logins in range(MOST_LOGINS + 1):
        results = "\n".join(run_once(t))
        print(results)
        if "rein mcp login" not in results or logins == MOST_LOGINS:
            break
        outcome = log_in(t)
        print(outcome.stdout, outcome.stderr)
        if outcome.code != 0 and "rein mcp login" not in outcome.stderr:
            return 1
    if SCENARIO == "http-standard-headers":
        t.cli("run", "/mcp s:test_prompt").exits(0)
    return int('The MCP server "s"' in results)


if __name__ == "__main__":
    if any(name in SCENARIO for name in EXTENSIONS):
        sys.exit("rein does not have this extension.")
    with tempfile.TemporaryDirectory(dir=sys.argv[1], ignore_cleanup_errors=True) as root:
        sys.exit(main(Trial(Path(root)), sys.argv[2]))
