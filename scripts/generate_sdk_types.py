"""Writes sdk/schema.json, and the types of both SDKs, from what `rein sdk --schema` prints.

usage: generate_sdk_types.py REIN [--check]
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

type Schema = dict[str, Any]

SDK = Path(__file__).resolve().parents[1] / "sdk"
NOTICE = "Written by scripts/generate_sdk_types.py. Do not edit it."
# For the shapes that users handle most. Others are named after where they first occur.
NAMES = {
    "SessionWaitResult": "RunResult",
    "SessionCreateResult": "SessionInfo",
    "SessionStatusResult": "SessionStatus",
    "GoalControlResult": "Goal",
    "ChecksRunResult": "Verdict",
    "Result": "CheckResult",
    "Chosen": "ModelChoice",
    "Start": "Tally",
    "Session": "StoredSession",
    "Queued": "QueuedPrompt",
}


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Za-z][a-z]*", name)]


def pascal(name: str) -> str:
    return "".join(word.title() for word in words_of(name))


def snake(name: str) -> str:
    return "_".join(words_of(name))


@dataclass
class Member:
    name: str
    type: str
    is_required: bool
    about: str


@dataclass
class Types:
    """The named shapes of a schema, in one language's words."""

    plain: dict[str, str]
    list_of: Callable[[str], str]
    map_of: Callable[[str], str]
    one_of: Callable[[list[str]], str]
    shapes: dict[str, list[Member]] = field(default_factory=dict)

    def of(self, schema: Schema, name: str, owner: str = "") -> str:
        kind = schema.get("type", "any")
        if isinstance(kind, list):
            return " | ".join(self.of(schema | {"type": each}, name, owner) for each in kind)
        if "enum" in schema:
            return self.one_of([json.dumps(each) for each in schema["enum"]])
        if kind == "array":
            return self.list_of(self.of(schema.get("items", {}), name.removesuffix("s"), owner))
        if kind != "object":
            return self.plain[kind]
        # Of a block, the schema has only its tag.
        if list(schema.get("properties", ["type"])) == ["type"]:
            return self.map_of(self.of(schema.get("additionalProperties", {}), name, owner))
        return self.shape(schema, NAMES.get(name, name), owner)

    def shape(self, schema: Schema, name: str, owner: str) -> str:
        members = [
            Member(
                key,
                self.of(each, pascal(key), name),
                key in schema.get("required", []),
                each.get("description", ""),
            )
            for key, each in schema["properties"].items()
        ]
        if not members:
            name = "Empty"
        elif not name.endswith("Params"):
            name = next((known for known, each in self.shapes.items() if each == members), name)
        if self.shapes.get(name, members) != members:
            name = owner + name
        self.shapes[name] = members
        return name

    def table(self, entries: Schema, suffix: str = "") -> dict[str, list[str]]:
        return {
            method: [
                self.of(entry[part], pascal(method) + suffix + part.title())
                for part in ("params", "result")
                if part in entry
            ]
            for method, entry in sorted(entries.items())
        }


def python_lines(schema: Schema) -> Iterator[str]:
    plain = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
    types = Types(
        plain | {"null": "None", "any": "Any"},
        "list[{}]".format,
        "dict[str, {}]".format,
        lambda values: f"Literal[{', '.join(values)}]",
    )
    methods = types.table(schema["methods"])
    types.table(schema["notifications"], "Notice")
    types.table(schema["requests"])
    yield f'"""{NOTICE}"""\n\nfrom typing import Any, Literal, NotRequired, TypedDict, cast\n'
    yield f"PROTOCOL_VERSION = {schema['protocolVersion']}"
    for name, members in types.shapes.items():
        # Some keys, such as "from", cannot be attributes.
        yield f'{name} = TypedDict(\n    "{name}",\n    {{'
        for each in members:
            if each.about:
                yield f"        # {each.about}"
            kind = each.type if each.is_required else f"NotRequired[{each.type}]"
            yield f'        "{each.name}": {kind},'
        yield "    },\n)"
    yield "\n\nclass OptionArguments(TypedDict, total=False):"
    yield '    """Options, as keyword arguments."""\n'
    for each in types.shapes["Options"]:
        kind = "str | list[str]" if each.type == "list[str]" else each.type
        yield f"    {snake(each.name)}: {kind}"
    yield '\n\nclass Methods:\n    """Each method of the protocol."""\n'
    yield "    async def call(self, method: str, params: object = None) -> Any:"
    yield "        raise NotImplementedError"
    for method, (params, result) in methods.items():
        yield f"\n    async def {snake(method)}(self, params: {params}) -> {result}:"
        yield f'        """{schema["methods"][method]["description"]}"""'
        yield f'        return cast("{result}", await self.call("{method}", params))'


def typescript_lines(schema: Schema) -> Iterator[str]:
    plain = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean"}
    types = Types(
        plain | {"null": "null", "any": "unknown"},
        "Array<{}>".format,
        "Record<string, {}>".format,
        " | ".join,
    )
    tables = {
        "Methods": types.table(schema["methods"]),
        "Notifications": types.table(schema["notifications"], "Notice"),
        "Requests": types.table(schema["requests"]),
    }
    yield f"// {NOTICE}\n\nexport const PROTOCOL_VERSION = {schema['protocolVersion']};"
    for name, members in types.shapes.items():
        if not members:
            yield f"\nexport type {name} = Record<string, never>;"
            continue
        yield f"\nexport interface {name} {{"
        for each in members:
            if each.about:
                yield f"  /** {each.about} */"
            yield f"  {each.name}{'' if each.is_required else '?'}: {each.type};"
        yield "}"
    for name, table in tables.items():
        yield f"\nexport interface {name} {{"
        for method, parts in table.items():
            members_text = "; ".join(map("{}: {}".format, ("params", "result"), parts))
            yield f"  /** {schema[name.lower()][method]['description']} */"
            yield f'  "{method}": {{ {members_text} }};'
        yield "}"


def main() -> None:
    with tempfile.TemporaryDirectory() as empty:
        command = [str(Path(sys.argv[1]).resolve()), "sdk", "--schema"]
        schema = json.loads(subprocess.check_output(command, cwd="/", env={"HOME": empty}))
    files = {
        "schema.json": [json.dumps(schema, indent=1)],
        "python/src/rein/types.py": list(python_lines(schema)),
        "typescript/src/types.ts": list(typescript_lines(schema)),
    }
    for name, lines in files.items():
        text = "\n".join(lines) + "\n"
        if "--check" not in sys.argv:
            (SDK / name).write_text(text, encoding="utf-8")
        elif (SDK / name).read_text(encoding="utf-8") != text:
            sys.exit(f"sdk/{name} is stale. Run: ./dev generate")


if __name__ == "__main__":
    main()
