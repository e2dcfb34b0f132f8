"""The same classes for code that is not async. The work is done on a thread of their own."""

import asyncio
import functools
import os
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from . import types
from ._async import AsyncRein, AsyncSession, OnEvent, SessionArguments
from ._connection import ReinError

P = ParamSpec("P")
T = TypeVar("T")


class _Blocking:
    _inner: Any
    _loop: asyncio.AbstractEventLoop

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        if self._loop.is_closed():
            work.close()
            raise ReinError("This Rein has been closed.", "CLOSED")
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    def __enter__(self) -> Self:
        return self


def _blocking(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[_Blocking, P], T]:
    @functools.wraps(method)
    def call(self: _Blocking, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._wait(method(self._inner, *args, **kwargs))

    return call


class Session(_Blocking):
    """An open session. `Rein` makes them. Any thread may call its methods."""

    def __init__(self, inner: AsyncSession, loop: asyncio.AbstractEventLoop) -> None:
        self._inner, self._loop = inner, loop
        self.id, self.notes = inner.id, inner.notes

    def __exit__(self, *_: object) -> None:
        self.close()

    run = _blocking(AsyncSession.run)
    goal = _blocking(AsyncSession.goal)
    send = _blocking(AsyncSession.send)
    steer = _blocking(AsyncSession.steer)
    wait = _blocking(AsyncSession.wait)
    cancel = _blocking(AsyncSession.cancel)
    verify = _blocking(AsyncSession.verify)
    command = _blocking(AsyncSession.command)
    status = _blocking(AsyncSession.status)

    def close(self) -> None:
        if not self._loop.is_closed():
            self._wait(self._inner.close())

    def events(self, start: int = 0, chunks: bool = True) -> Iterator[types.Event]:
        """Its log from the event `start` on, and then each new event until it is closed."""
        events = self._inner.events(start, chunks)

        async def following() -> types.Event | None:
            return await anext(events, None)

        # If it is left early, the loop closes the generator once that is collected.
        return iter(lambda: self._wait(following()), None)


def _opening(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, AsyncSession]],
) -> Callable[Concatenate[_Blocking, P], Session]:
    @functools.wraps(method)
    def call(self: _Blocking, /, *args: P.args, **kwargs: P.kwargs) -> Session:
        return Session(self._wait(method(self._inner, *args, **kwargs)), self._loop)

    return call


class Rein(_Blocking):
    """One process of rein, which can hold many sessions. Use it in `with`, or close it.

    `args` are flags for all of them, and `env` is added to this process's environment.
    """

    def __init__(
        self,
        executable: str | os.PathLike[str] | None = None,
        args: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._inner = AsyncRein(executable, args, env)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="rein", daemon=True)
        self._thread.start()
        try:
            self._wait(self._inner.__aenter__())
        except BaseException:
            self._stop()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    session = _opening(AsyncRein.session)
    resume = _opening(AsyncRein.resume)
    fork = _opening(AsyncRein.fork)
    run = _blocking(AsyncRein.run)
    sessions = _blocking(AsyncRein.sessions)

    def call(self, method: str, params: object = None) -> Any:
        """Any method of the protocol."""
        return self._wait(self._inner.api.call(method, params))

    def close(self) -> None:
        """Cancels what is running, and waits until each log is closed."""
        if not self._loop.is_closed():
            self._wait(self._inner.close())
            self._stop()

    def _stop(self) -> None:
        async def end_tasks() -> None:
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)
            await self._loop.shutdown_asyncgens()

        self._wait(end_tasks())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


def run(task: str, on_event: OnEvent = None, **given: Unpack[SessionArguments]) -> types.RunResult:
    """One task, in a process and a session of its own."""
    with Rein() as rein:
        return rein.run(task, on_event, **given)
