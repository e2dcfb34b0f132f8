"""The log as another program reads it."""

import json
import random
import subprocess

import pytest

from harnesses import KEY
from kit import ROOT, bash, http_error, read, write
from scripted_model import Reply, say


def test_the_file_is_private_checksummed_and_packed(t):
    t.run([Reply(text=list("packed"))]).exits(0)
    header, *rows = t.log()
    assert (header["type"], header["version"], header["cwd"]) == ("session", 1, str(t.ws))
    assert [row["data"]["texts"] for row in rows if row["type"] == "text-chunks"] == [
        list("packed")
    ]
    assert KEY not in json.dumps(rows)
    assert t.log_path.stat().st_mode & 0o777 == 0o600
    assert all(folder.stat().st_mode & 0o777 == 0o700 for folder in t.log_path.parents[:4])
    listing = subprocess.check_output([ROOT / ".toolchain/bin/zstd", "-l", t.log_path], text=True)
    assert "XXH64" in listing


def wire_message(message):
    def joined(kind):
        return "".join(block["text"] for block in message["content"] if block["type"] == kind)

    if message["source"]["kind"] == "tool":
        [block] = message["content"]
        text = block["content"][0]["text"]
        return {"role": "tool", "tool_call_id": block["toolCallId"], "content": text}
    wire = {"role": message["role"], "content": joined("text")}
    if message["role"] == "assistant":
        wire["reasoning_content"] = joined("reasoning")
    for block in message["content"]:
        if block["type"] == "tool-call":
            function = {"name": block["name"], "arguments": block["arguments"]}
            wire.setdefault("tool_calls", [])
            wire["tool_calls"].append({"id": block["id"], "type": "function", "function": function})
    return wire


def requests_in(rows):
    """Each request, by docs/format.md and with none of rein's code. An attempt ends in a finish."""
    messages, header = [], None
    for row in rows[1:]:
        data = row["data"]
        if row["type"] == "request/header":
            header = data["header"]
        if "surfaceOp" in row:
            messages.append(wire_message(data.get("message", data)))
        if row["type"] == "assistant/chunk" and data["chunk"]["type"] == "finish":
            yield {
                "model": header["config"]["model"],
                "max_tokens": header["config"]["maxTokens"],
                "reasoning_effort": header["config"]["reasoningEffort"],
                "thinking": {"type": "enabled"},
                "stream": True,
                "stream_options": {"include_usage": True},
                "tools": [{"type": "function", "function": tool} for tool in header["tools"]],
                "messages": [{"role": "system", "content": header["system"]}, *messages],
            }


@pytest.mark.parametrize("seed", range(4))
def test_each_request_on_the_wire_equals_the_one_rebuilt_from_the_file(t, seed):
    rng = random.Random(seed)

    def text():
        return "".join(
            rng.choices(["a", " b", "\n", '"', "\\", "你", "🙂", "\x01"], k=rng.randrange(9))
        )

    def step():
        if rng.random() < 0.15:
            return http_error(503, text(), Retry_After="0")
        options = [read("f"), write("f", text()), bash(rf"printf '\xff{rng.random()}'"), read("no")]
        calls = [each.calls[0] for each in rng.choices(options, k=rng.randint(1, 4))]
        return Reply(text=[text() for _ in range(rng.randrange(6))], calls=calls, reasoning=text())

    out = t.run([*(step() for _ in range(12)), say("Done.")], "--max-tokens=140000").exits(0)
    assert list(requests_in(t.log())) == [exchange.json() for exchange in out.exchanges]
    assert len(out.exchanges) == 13
