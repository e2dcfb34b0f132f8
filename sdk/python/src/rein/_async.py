import asyncio
import contextlib
import os
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from typing import Any, Literal, NotRequired, Self, TypedDict, Unpack, cast

from . import types
from ._connection import Connection, Json, ReinError
from ._tools import Tool, invoke


class Question(TypedDict):
    """The data of an approval/asked event."""

    id: str
    right: str
    target: str
    reason: NotRequired[str]
    detail: NotRequired[str]
    options: NotRequired[list[str]]


class SessionArguments(types.OptionArguments, total=False):
    cwd: str | os.PathLike[str]
    tools: Sequence[Tool[..., Any]]
    # Returns True to allow it once, False, a `types.Decision` without its id, or words: the answer
    # to a question, and to anything else the reason for a no. It may be async.
    on_approval: Callable[[Question], Any]
    output_schema: dict[str, Any]
    # False lets jobs and subagents outlast a turn.
    headless: bool


OnEvent = Callable[[types.Event], object] | None


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


def _decision(question: Question, answer: object) -> Json:
    if isinstance(answer, dict):
        return answer
    if isinstance(answer, str):
        return {"verdict": "once" if question["right"] == "answer" else "refused", "reason": answer}
    return {"verdict": "once" if answer is True else "refused"}


class AsyncSession:
    """An open session. `AsyncRein` makes them."""

    def __init__(self, api: Connection, info: types.SessionInfo, given: SessionArguments) -> None:
        self.id = info["sessionId"]
        self.notes = info.get("notes", [])
        self.tools = {each.entry["name"]: each for each in given.get("tools", ())}
        self._api = api
        self._is_closed = False
        self._approvals: asyncio.Task[None] | None = None
        if ask := given.get("on_approval"):
            self._approvals = asyncio.create_task(self._approve(ask, info["nextSeq"]))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def run(self, task: str, on_event: OnEvent = None) -> types.RunResult:
        """Has it do the task. If this is cancelled, so is the agent."""
        return await self._work("session/prompt", {"text": task}, on_event)

    async def goal(
        self, objective: str, kind: Literal["goal", "ralph"] = "goal", on_event: OnEvent = None
    ) -> types.RunResult:
        """The same in rounds, until the objective is met."""
        return await self._work("goal/start", {"objective": objective, "kind": kind}, on_event)

    async def send(
        self, text: str, delivery: Literal["followup", "steer", "inject"] = "followup"
    ) -> None:
        """Queues a message, and does not wait."""
        await self._api.session_prompt({"sessionId": self.id, "text": text, "delivery": delivery})

    async def steer(self, text: str) -> None:
        await self.send(text, "steer")

    async def wait(self) -> types.RunResult:
        return await self._api.session_wait({"sessionId": self.id})

    async def cancel(self) -> None:
        await self._api.session_cancel({"sessionId": self.id})

    async def verify(self) -> types.Verdict:
        """Runs the session's checks now."""
        return await self._api.checks_run({"sessionId": self.id})

    async def command(self, name: str, arguments: str = "") -> types.CommandsRunResult:
        """Runs a slash command, such as "compact"."""
        params = {"sessionId": self.id, "name": name.removeprefix("/"), "arguments": arguments}
        return await self._api.commands_run(cast("types.CommandsRunParams", params))

    async def status(self) -> types.SessionStatus:
        return await self._api.session_status({"sessionId": self.id})

    async def events(self, start: int = 0, chunks: bool = True) -> AsyncGenerator[types.Event]:
        """Its log from the event `start` on, and then each new event until it is closed."""
        params = {"sessionId": self.id, "from": start, "chunks": chunks, "subagents": False}
        subscription = (await self._api.call("session/subscribe", params))["subscription"]
        feed = self._api.feed(subscription)
        try:
            while (notice := await feed.get())["method"] != "session.closed":
                if notice["method"] == "session.event":
                    yield notice["params"]["event"]
            if error := notice["params"].get("error"):
                raise ReinError(error, "CLOSED")
        finally:
            self._api.leave(subscription)

    async def close(self) -> None:
        if self._approvals:
            self._approvals.cancel()
        # By now its id may be that of a session that was resumed.
        if self._is_closed:
            return
        self._is_closed = True
        try:
            await self._api.session_close({"sessionId": self.id})
        except ReinError as error:
            if error.code not in ("UNKNOWN_SESSION", "CLOSED"):
                raise
        finally:
            self.tools.clear()

    async def _work(self, method: str, params: Json, on_event: OnEvent) -> types.RunResult:
        start = (await self.status())["nextSeq"] if on_event else 0
        has_begun = False
        try:
            await self._api.call(method, {"sessionId": self.id, **params})
            has_begun = True
            return await (self._watch(start, on_event) if on_event else self.wait())
        except BaseException as error:
            # A refusal leaves alone what was running before.
            if has_begun or not isinstance(error, Exception):
                with contextlib.suppress(ReinError):
                    await self.cancel()
            raise

    async def _watch(self, start: int, on_event: Callable[..., object]) -> types.RunResult:
        seen, end = start, None

        async def pass_on() -> None:
            nonlocal seen
            async with contextlib.aclosing(self.events(start)) as events:
                async for event in events:
                    await invoke(on_event, event)
                    seen = event["seq"] + 1
                    if end is not None and seen >= end:
                        return

        passing, waiting = asyncio.create_task(pass_on()), asyncio.create_task(self.wait())
        try:
            await asyncio.wait([passing, waiting], return_when=asyncio.FIRST_COMPLETED)
            if not passing.done():
                end = (await self.status())["nextSeq"]
            if end is None or seen < end:
                await passing
            return await waiting
        finally:
            passing.cancel()
            waiting.cancel()
            await asyncio.gather(passing, waiting, return_exceptions=True)

    async def _approve(self, ask: Callable[[Question], Any], start: int) -> None:
        with contextlib.suppress(ReinError):
            async for event in self.events(start, chunks=False):
                if event["type"] == "approval/asked":
                    await self._decide(ask, cast("Question", event["data"]))

    async def _decide(self, ask: Callable[[Question], Any], question: Question) -> None:
        async def answer(decision: Json) -> None:
            params = {"sessionId": self.id, "decision": decision | {"id": question["id"]}}
            await self._api.call("approval/answer", params)

        try:
            await answer(_decision(question, await invoke(ask, question)))
        except Exception as error:
            # By now the question may have been withdrawn.
            with contextlib.suppress(ReinError):
                await answer({"verdict": "refused", "reason": f"on_approval failed: {error!r}"})


class AsyncRein:
    """One process of rein, which can hold many sessions. Use it in `async with`.

    `args` are flags for all of them, and `env` is added to this process's environment.
    """

    api: Connection
    """Each method of the protocol."""

    def __init__(
        self,
        executable: str | os.PathLike[str] | None = None,
        args: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._launch = (executable, args, env or {})
        self._tools: dict[str, dict[str, Tool[..., Any]]] = {}

    async def __aenter__(self) -> Self:
        self.api = await Connection.start(*self._launch, self._run_tool)
        try:
            await self.api.initialize({"protocolVersion": types.PROTOCOL_VERSION})
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Cancels what is running, and waits until each log is closed."""
        await self.api.close()

    async def session(self, **given: Unpack[SessionArguments]) -> AsyncSession:
        return await self._open("session/create", {"cwd": os.getcwd()}, given)

    async def resume(self, session_id: str, **given: Unpack[SessionArguments]) -> AsyncSession:
        return await self._open("session/resume", {"sessionId": session_id}, given)

    async def fork(
        self, session_id: str, turns: int | None = None, **given: Unpack[SessionArguments]
    ) -> AsyncSession:
        params = {"sessionId": session_id, "fork": True, "turns": turns}
        return await self._open("session/resume", params, given)

    async def run(
        self, task: str, on_event: OnEvent = None, **given: Unpack[SessionArguments]
    ) -> types.RunResult:
        """One task in a session of its own."""
        async with await self.session(**given) as session:
            return await session.run(task, on_event)

    async def sessions(
        self, cwd: str | os.PathLike[str] = "", words: str = "", limit: int = 100
    ) -> list[types.StoredSession]:
        """Stored ones, newest first: of that folder, and with those words, if you give them."""
        folder = os.path.abspath(cwd) if cwd else ""
        found = await self.api.sessions_list({"cwd": folder, "words": words, "limit": limit})
        return found["sessions"]

    async def _open(self, method: str, params: Json, given: SessionArguments) -> AsyncSession:
        own = SessionArguments.__optional_keys__ - types.OptionArguments.__optional_keys__
        params |= {
            "options": {_camel(key): _plain(each) for key, each in given.items() if key not in own},
            "interactive": given.get("on_approval") is not None,
            "headless": given.get("headless", True),
            "outputSchema": given.get("output_schema"),
        }
        if "cwd" in given:
            params["cwd"] = os.path.abspath(given["cwd"])
        session = AsyncSession(self.api, await self.api.call(method, params), given)
        self._tools[session.id] = session.tools
        try:
            if entries := [each.entry for each in session.tools.values()]:
                await self.api.tools_add({"sessionId": session.id, "tools": entries})
        except ReinError:
            await session.close()
            raise
        return session

    async def _run_tool(self, call: Json) -> Json:
        return await self._tools[call["sessionId"]][call["name"]].answer(call["arguments"])
