"""JSON-RPC with one process of `rein sdk`."""

import asyncio
import contextlib
import itertools
import json
import os
import shutil
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from .types import Methods

Json = dict[str, Any]

# A page of events can be far longer than any one of them.
_LONGEST_LINE = 1 << 31
_SECONDS_TO_EXIT = 15


class ReinError(Exception):
    """A request that failed. `code` is rein's own, such as SESSION_IN_USE."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class Connection(Methods):
    def __init__(
        self,
        process: asyncio.subprocess.Process,
        answer: Callable[[Json], Awaitable[Json]],
    ) -> None:
        self._process = process
        self._answer = answer
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._answering: dict[int, asyncio.Task[None]] = {}
        self._feeds: dict[int, asyncio.Queue[Json]] = {}
        self._left: set[int] = set()
        self._fault = ""
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def start(
        cls,
        executable: str | os.PathLike[str] | None,
        args: Sequence[str],
        env: Mapping[str, str],
        answer: Callable[[Json], Awaitable[Json]],
    ) -> "Connection":
        program = shutil.which(os.fspath(executable or os.environ.get("REIN_EXECUTABLE") or "rein"))
        if not program:
            message = "rein was not found. Put it on PATH, or name it in REIN_EXECUTABLE."
            raise ReinError(message, "NOT_INSTALLED")
        pipe = asyncio.subprocess.PIPE
        # In a session of its own, so that Ctrl-C reaches it only as a cancel from here.
        process = await asyncio.create_subprocess_exec(
            *(program, "sdk", *args),
            stdin=pipe,
            stdout=pipe,
            env={**os.environ, **env},
            limit=_LONGEST_LINE,
            start_new_session=True,
        )
        return cls(process, answer)

    async def call(self, method: str, params: object = None) -> Any:
        if self._reader.done():
            raise self._gone()
        number = next(self._ids)
        self._send({"id": number, "method": method, "params": params})
        self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            return await self._waiting[number]
        finally:
            del self._waiting[number]

    def feed(self, subscription: int) -> asyncio.Queue[Json]:
        """Its notifications, of which the first may have come before the reply that named it."""
        queue = self._feeds.setdefault(subscription, asyncio.Queue())
        if self._reader.done():
            self._end(queue)
        return queue

    def leave(self, subscription: int) -> None:
        self._feeds.pop(subscription, None)
        self._left.add(subscription)
        params = {"subscription": subscription}
        self._send({"id": next(self._ids), "method": "session/unsubscribe", "params": params})

    async def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        try:
            await asyncio.wait_for(self._process.wait(), _SECONDS_TO_EXIT)
        except TimeoutError:
            self._process.kill()
        await self._reader

    def _send(self, message: Json) -> None:
        stdin = self._process.stdin
        assert stdin
        text = json.dumps({"jsonrpc": "2.0", **message}, allow_nan=False, ensure_ascii=False)
        # rein could not tell whose request it had refused, so the caller would wait for ever.
        line = text.encode(errors="replace") + b"\n"
        if len(line) > 64 << 20:
            raise ReinError("A message may have at most 64 MiB.", "TOO_LARGE")
        if not stdin.is_closing():
            stdin.write(line)

    def _gone(self) -> ReinError:
        exited = f"rein has exited with {self._process.returncode}. Any cause is on stderr."
        return ReinError(self._fault or exited, "CLOSED")

    def _end(self, queue: asyncio.Queue[Json]) -> None:
        queue.put_nowait({"method": "session.closed", "params": {"error": str(self._gone())}})

    async def _read(self) -> None:
        try:
            await self._read_lines()
        except Exception as error:
            self._fault = f"What rein sent could not be read: {error!r}"
            with contextlib.suppress(ProcessLookupError):
                self._process.kill()
        await self._process.wait()
        for reply in self._waiting.values():
            if not reply.done():
                reply.set_exception(self._gone())
        for queue in self._feeds.values():
            self._end(queue)
        for task in self._answering.values():
            task.cancel()

    async def _read_lines(self) -> None:
        assert self._process.stdout
        async for line in self._process.stdout:
            # A script that wraps rein may print lines of its own.
            if line.startswith(b"{") and line.endswith(b"\n"):
                self._take(json.loads(line))

    def _take(self, message: Json) -> None:
        number, params = message.get("id", 0), message.get("params", {})
        if "method" not in message:
            reply = self._waiting.get(number)
            if reply is None or reply.done():
                return
            if error := message.get("error"):
                reply.set_exception(ReinError(error["message"], error.get("data", {}).get("code")))
            else:
                reply.set_result(message["result"])
        elif number:
            self._answering[number] = asyncio.create_task(self._reply(number, params))
        elif message["method"] == "$/cancel_request":
            with contextlib.suppress(KeyError):
                self._answering[params["requestId"]].cancel()
        elif params["subscription"] not in self._left:
            self.feed(params["subscription"]).put_nowait(message)

    async def _reply(self, number: int, params: Json) -> None:
        try:
            self._send({"id": number, "result": await self._answer(params)})
        except Exception as error:
            failure = {"code": -32603, "message": f"{type(error).__name__}: {error}"}
            self._send({"id": number, "error": failure})
        finally:
            del self._answering[number]
