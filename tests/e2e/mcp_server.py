"""An MCP server of either era that notes what it is sent. As a program, it speaks on stdio.

Its one argument is a JSON object of options: `modern`, `journal` (a file), `lock` (a file that it
holds), `gate` (a file that it waits for), and `probe` ("exit" or "ignore" at server/discover).
"""

import fcntl
import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

MODERN = "2026-07-28"
READS = {"readOnlyHint": True}
NEEDS_TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


def tool(name, **more):
    return {"name": name, "description": f"Does {name}.", "inputSchema": {"type": "object"}} | more


def text(words):
    return {"content": [{"type": "text", "text": words}]}


class RefusalError(Exception):
    pass


class Server:
    """`send` takes a message for the client, on the way by which the request came."""

    def __init__(self, modern=False, journal=None, extra=(), instructions="", **_):
        self.is_modern, self.journal, self.instructions = modern, journal, instructions
        self.tools = [tool("shout", inputSchema=NEEDS_TEXT), tool("peek", annotations=READS)]
        self.tools += [
            tool(name) for name in ("sh", "give", "ask", "grow", "crash", "hang", *extra)
        ]
        self.seen, self.answers, self.changed = [], {}, threading.Condition()
        self.broadcast = None

    def take(self, message, send):
        with self.changed:
            self.seen.append(message)
            if self.journal:
                with open(self.journal, "a") as journal:
                    print(json.dumps(message), file=journal)
            if "method" not in message:
                self.answers[message["id"]] = message
                self.changed.notify_all()
        if "method" not in message or "id" not in message:
            return
        reply = {"jsonrpc": "2.0", "id": message["id"]}
        try:
            result = self.result(message["method"], message.get("params", {}), send)
        except RefusalError as refusal:
            return send(
                reply | {"error": dict(zip(("code", "message"), refusal.args, strict=True))}
            )
        if result is not None:
            send(reply | {"result": result})

    def result(self, method, params, send):
        offers = {"tools": {"listChanged": True}, "prompts": {}}
        greeting = {"capabilities": offers, "instructions": self.instructions}
        version = params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion")
        if self.is_modern != (version == MODERN):
            raise RefusalError(-32601, "Not in this era.")
        if method == "server/discover":
            return greeting | {"supportedVersions": [MODERN]}
        if method == "initialize":
            return greeting | {"protocolVersion": "2025-06-18"}
        if method == "subscriptions/listen":
            self.broadcast = send
            return None
        if method == "tools/list":
            # The first cursor is empty, which is not the end.
            at = 0 if "cursor" not in params else int(params["cursor"] or 3)
            cursor = None if at + 3 >= len(self.tools) else str(at + 3) if at else ""
            return {"tools": self.tools[at : at + 3], "nextCursor": cursor}
        if method == "prompts/list":
            arguments = [{"name": "file", "required": True}, {"name": "focus"}]
            return {"prompts": [{"name": "review", "arguments": arguments}]}
        if method == "prompts/get":
            content = {"type": "text", "text": f"Review {json.dumps(params['arguments'])}"}
            return {"messages": [{"role": "user", "content": content}]}
        if method == "tools/call":
            return self.call(params["name"], params["arguments"], params, send)
        raise RefusalError(-32601, "No such method.")

    def call(self, name, arguments, params, send):
        if name == "shout":
            return text(arguments["text"].upper())
        if name == "sh":
            return text(subprocess.getoutput(arguments["command"]))
        if name == "give":
            if "error" in arguments:
                raise RefusalError(*arguments["error"])
            return json.loads(arguments["json"]) if "json" in arguments else arguments
        if name == "ask":
            return self.ask(arguments, params, send)
        if name == "grow":
            self.tools.append(tool("grown"))
            changed = {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}
            (self.broadcast if self.is_modern else send)(changed)
        if name == "crash":
            print("Out of cheese.", file=sys.stderr, flush=True)
            os._exit(7)
        if name == "hang":
            progress = {"progressToken": params["_meta"]["progressToken"], "message": "Halfway"}
            progress |= {"progress": 1, "total": 2}
            send({"jsonrpc": "2.0", "method": "notifications/progress", "params": progress})
            return None
        return text(f"Did {name}.")

    def ask(self, request, params, send):
        if self.is_modern and "inputResponses" not in params:
            return {"resultType": "input_required", "inputRequests": {"q": request}}
        if self.is_modern:
            return text(json.dumps(params["inputResponses"]["q"]))
        send({"jsonrpc": "2.0", "id": "q"} | request)
        with self.changed:
            self.changed.wait_for(lambda: "q" in self.answers)
            answer = self.answers.pop("q")
        return text(json.dumps(answer.get("result", answer.get("error"))))


def main():
    options = json.loads(sys.argv[1])
    if "lock" in options:
        fcntl.flock(os.open(options["lock"], os.O_CREAT), fcntl.LOCK_EX)
    while "gate" in options and not Path(options["gate"]).exists():
        time.sleep(0.01)
    server, writing = Server(**options), threading.Lock()

    def send(message):
        with writing:
            print(json.dumps(message), flush=True)

    print("A banner, which is no message.", flush=True)
    for line in sys.stdin:
        message = json.loads(line)
        if message.get("method") == "server/discover" and "probe" in options:
            if options["probe"] == "exit":
                return
        elif message.get("params", {}).get("name") == "ask":
            threading.Thread(target=server.take, args=(message, send), daemon=True).start()
        else:
            server.take(message, send)
    while "lock" in options:  # Only a signal ends it.
        time.sleep(1)


if __name__ == "__main__":
    main()
