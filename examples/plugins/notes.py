"""A plugin in Python: notes that last as long as the session, across resumes too.

It speaks rein's protocol itself: JSON-RPC 2.0, one message on each line of its standard streams.
"""

import json
import sys
from collections import deque
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

postponed: deque[Json] = deque()


def send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive() -> Json:
    line = sys.stdin.readline()
    if not line:
        sys.exit()
    message: Json = json.loads(line)
    return message


def ask(method: str, **params: object) -> Any:
    """Calls rein. What it asks meanwhile has to wait."""
    send(id=1, method=method, params=params)
    while "method" in (message := receive()):
        postponed.append(message)
    if "error" in message:
        raise RuntimeError(message["error"]["message"])
    return message["result"]


def initialize(_: Json) -> Json:
    text = {"type": "string"}
    tool = {
        "name": "notes",
        "description": "Keep a text under a title, or give neither to read all that is kept.",
        "parameters": {"type": "object", "properties": {"title": text, "text": text}},
    }
    return {"protocolVersion": 1, "tools": [tool], "events": [{"type": "kept", "schema": text}]}


def run_tool(call: Json) -> Json:
    where = {"sessionId": call["sessionId"], "type": "kept"}
    if title := call["arguments"].get("title"):
        ask("session/append", **where, key=title, data=call["arguments"].get("text", ""))
        return {"content": "Kept."}
    kept = ask("session/facts", **where)
    return {"content": "\n".join(f"{k}: {v}" for k, v in kept.items()) or "None."}


METHODS: dict[str, Callable[[Json], Json]] = {"initialize": initialize, "tool/run": run_tool}

while True:
    request = postponed.popleft() if postponed else receive()
    if "id" not in request:
        continue
    try:
        send(id=request["id"], result=METHODS[request["method"]](request["params"]))
    except Exception as error:
        send(id=request["id"], error={"code": -32603, "message": repr(error)})
