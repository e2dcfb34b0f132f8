"""Functions as tools."""

import asyncio
import contextlib
import contextvars
import dataclasses
import functools
import inspect
import json
import threading
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Generic, Literal, ParamSpec, TypeVar, Union, overload

from .types import Tool as Entry

P = ParamSpec("P")
R = TypeVar("R")

_PLAIN = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


def _object_of(hints: Mapping[str, Any], required: Sequence[str]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {name: _schema_of(hint) for name, hint in hints.items()},
        "required": list(required),
        "additionalProperties": False,
    }


def _schema_of(hint: Any) -> dict[str, Any]:
    origin, args = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is Annotated:
        notes = [{"description": each} for each in args[1:] if isinstance(each, str)]
        return _schema_of(args[0]) | (notes[0] if notes else {})
    if origin in (typing.Required, typing.NotRequired):
        return _schema_of(args[0])
    if origin is Any:
        return {}
    if origin in _PLAIN:
        return {"type": _PLAIN[origin]}
    if origin is Literal:
        return {"enum": list(args)}
    if origin in (Union, types.UnionType):
        return {"anyOf": [_schema_of(each) for each in args]}
    if origin in (list, Sequence):
        return {"type": "array", "items": _schema_of(args[0] if args else Any)}
    if origin in (dict, Mapping):
        return {"type": "object", "additionalProperties": _schema_of(args[1] if args else Any)}
    if typing.is_typeddict(hint):
        hints = typing.get_type_hints(hint, include_extras=True)
        return _object_of(hints, sorted(hint.__required_keys__))
    raise TypeError(
        f"A tool cannot take {hint}. Use str, int, float, bool, Literal, list, dict or a TypedDict."
    )


def _as_json(value: object) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return list(value) if isinstance(value, set | frozenset) else str(value)


async def _on_a_thread(work: Callable[[], Any]) -> Any:
    """Unlike `asyncio.to_thread`, it waits for no free worker and does not hold up an exit."""
    loop, ended = asyncio.get_running_loop(), asyncio.Event()
    result: Any = None
    failure: BaseException | None = None

    def run() -> None:
        nonlocal result, failure
        try:
            result = work()
        except BaseException as error:
            failure = error
        # The loop may be closed by now.
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(ended.set)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    await ended.wait()
    if failure is not None:
        raise failure
    return result


async def invoke(function: Callable[..., Any], /, *args: object, **kwargs: object) -> Any:
    """One that is not async runs on a thread, so that it holds up no other session."""
    work = functools.partial(function, *args, **kwargs)
    try:
        result = work() if inspect.iscoroutinefunction(function) else await _on_a_thread(work)
        return await result if inspect.isawaitable(result) else result
    except SystemExit as error:
        # It would end the loop, and with that each session.
        raise RuntimeError(f"It raised {error!r}.") from error


class Tool(Generic[P, R]):
    """A function that the model can call. You can still call it yourself."""

    def __init__(self, function: Callable[P, R], name: str | None, read_only: bool) -> None:
        self._function = function
        hints = typing.get_type_hints(function, include_extras=True)
        parameters = inspect.signature(function).parameters.values()
        if any(p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) for p in parameters):
            raise TypeError(f"Each parameter of the tool {function.__name__} needs a keyword.")
        self.entry: Entry = {
            "name": name or function.__name__,
            "description": inspect.getdoc(function) or "",
            "parameters": _object_of(
                {each.name: hints.get(each.name, Any) for each in parameters},
                [each.name for each in parameters if each.default is each.empty],
            ),
            "readOnly": read_only,
        }
        try:
            self.entry["returns"] = _schema_of(hints.get("return", Any))
        except TypeError:
            self.entry["returns"] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._function(*args, **kwargs)

    async def answer(self, arguments: Mapping[str, object]) -> dict[str, Any]:
        result = await invoke(self._function, **arguments)
        if result is None or isinstance(result, str):
            return {"content": result or "", "value": result}
        content = json.dumps(result, default=_as_json, ensure_ascii=False)
        return {"content": content, "value": json.loads(content, parse_constant=str)}


@overload
def tool(function: Callable[P, R], /) -> Tool[P, R]: ...
@overload
def tool(
    *, name: str | None = None, read_only: bool = False
) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(
    function: Callable[P, R] | None = None, /, *, name: str | None = None, read_only: bool = False
) -> Tool[P, R] | Callable[[Callable[P, R]], Tool[P, R]]:
    """Makes a tool of a function, from its name, its docstring and its type hints.

    It runs in this process, outside the sandbox. What it raises is an error for the model to read.
    One that is `read_only` may overlap with others, and runs in plan mode too.
    """
    if function:
        return Tool(function, name, read_only)
    return lambda function: Tool(function, name, read_only)
