"""The least that drives `rein sdk` or `rein acp`: one thread, and a line for each message."""

from __future__ import annotations

import itertools
import json
from collections.abc import Callable
from typing import IO, Any


class RpcClient:
    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self.requests, self.replies = requests, replies
        self.ids = itertools.count(1)
        self.answers: dict[Any, Any] = {}
        self.heard: list[Any] = []  # rein's notifications and requests

    def send(self, **message: Any) -> None:
        self.requests.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.requests.flush()

    def read(self) -> Any:
        message = json.loads(self.replies.readline())
        if "method" in message:
            self.heard.append(message)
        else:
            self.answers[message["id"]] = message
        return message

    def begin(self, method: str, /, **params: Any) -> int:
        number = next(self.ids)
        self.send(id=number, method=method, params=params)
        return number

    def answer(self, number: int | None) -> Any:
        while number not in self.answers:
            self.read()
        return self.answers.pop(number)

    def result(self, number: int) -> Any:
        answer = self.answer(number)
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return answer["result"]

    def call(self, method: str, /, **params: Any) -> Any:
        return self.result(self.begin(method, **params))

    def until(self, is_wanted: Callable[[Any], bool]) -> Any:
        """The parameters and id of the next such message from rein."""
        while not ("method" in (message := self.read()) and is_wanted(message)):
            pass
        return {"requestId": message.get("id"), **message["params"]}
