"""rein as an agent of Harbor, the runner of Terminal-Bench: `harbor run -a rein.harbor:Rein`."""

import asyncio
import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, override

from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed import base
from harbor.agents.options import Cli, InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models import trajectories as atif
from harbor.models.agent.context import AgentContext, ModelUsage
from pydantic import Field

Event = dict[str, Any]

_FOLDER = "/installed-agent/rein"
_REIN = f"{_FOLDER}/package/rein"
# These two are the agent user's. The sessions are not under the logs, which move between steps.
_HOME = f"{_FOLDER}/home"
_PID = f"{_HOME}/pid"
_EVENTS = "rein.jsonl"
_PROGRESS = "rein.txt"

# The start of each provider's variables, and whether it has to have a key.
_PROVIDERS = {
    "deepseek": ("DEEPSEEK", True),
    "openai": ("OPENAI", True),
    "anthropic": ("ANTHROPIC", True),
    "openrouter": ("OPENROUTER", True),
    "gemini": ("GEMINI", True),
    "openai-compatible": ("OPENAI", False),
    "ollama": ("OLLAMA", False),
    "llama.cpp": ("LLAMA", False),
    "vllm": ("VLLM", False),
}

# Done, checks failed, a limit, blocked: the agent has had its try, and the verifier is the judge.
_FAIR_EXITS = {0, 3, 4, 5}

# Harbor decides by the class whether to try a trial again.
_ERRORS: dict[str, type[base.NonZeroAgentExitCodeError]] = {
    "AUTH": base.AgentAuthenticationError,
    "CONTEXT_WINDOW_EXCEEDED": base.ContextWindowExceededError,
    "QUOTA": base.ApiUsageLimitError,
    "RATE_LIMIT": base.ApiRateLimitError,
    "SERVER": base.ApiInternalServerError,
    "TIMEOUT": base.ApiResponseStalledError,
    "TRANSPORT": base.NetworkConnectionError,
}


class ReinOptions(InstalledAgentOptions):
    package: str | None = Field(
        default=None, description="The path of rein-VERSION-linux-x86_64.tar.gz on this machine."
    )
    reasoning_effort: Annotated[str | None, Cli("--effort")] = None
    preset: Annotated[str | None, Cli("--preset")] = None
    context_window: Annotated[int | None, Cli("--context-window")] = None
    max_steps: Annotated[int | None, Cli("--max-steps")] = None
    max_tokens: Annotated[int | None, Cli("--max-tokens")] = None
    max_cost: Annotated[float | None, Cli("--max-cost")] = None
    max_time: Annotated[str | None, Cli("--max-time")] = None


class Rein(base.BaseInstalledAgent):
    """Unpacks rein's package in the task's container, and runs it there."""

    capabilities = AgentCapabilities(
        atif=True,
        resume=True,
        native_config=True,
        native_web_tools=True,
        reasoning_effort=True,
        skills=True,
    )
    options_model = ReinOptions
    options: ReinOptions

    @staticmethod
    @override
    def name() -> str:
        return "rein"

    @staticmethod
    @override
    def _parse_model_name_for_connection(
        model_name: str, *, skip_model_parsing: bool = False
    ) -> tuple[str | None, str]:
        """Harbor would ask LiteLLM, whose providers are not rein's."""
        provider, slash, model = model_name.partition("/")
        return (provider, model) if slash else (None, model_name)

    @override
    def get_version_command(self) -> str:
        return f"{_REIN} --version"

    @override
    def parse_version(self, stdout: str) -> str:
        return stdout.split()[-1]

    @classmethod
    @override
    def preflight(
        cls, kwargs: dict[str, Any] | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        options = cls.parse_options(kwargs, env)
        if isinstance(options, ReinOptions) and not options.skip_install:
            _package_of(options)

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        archive, folder = f"{_FOLDER}.tar.gz", f"{_FOLDER}/package"
        await environment.upload_file(_package_of(self.options), archive)
        unpack = f"tar -xzf {archive} -C {folder} --strip-components=1 --no-same-owner"
        await self.exec_as_root(environment, f"mkdir -p {folder} && {unpack} && rm {archive}")
        started = await environment.exec(f"{self.get_version_command()} 2>&1")
        if started.return_code != 0:
            raise RuntimeError(
                f"rein does not start in this image: {(started.stdout or '').strip()}\n"
                "The package needs x86-64 Linux with glibc, which Alpine does not have."
            )
        version = self.parse_version(started.stdout or "unknown")
        if self.options.version not in (None, version):
            raise RuntimeError(f"The package is rein {version}. Give that version, or none.")

    @override
    async def configure(self, environment: BaseEnvironment) -> None:
        owner = shlex.quote(str(environment.default_user or "root"))
        await self.exec_as_root(environment, f"mkdir -p {_HOME} && chown {owner} {_HOME}")
        if self.mcp_servers:
            self.logger.warning("The task's MCP servers are not passed on to rein.")

    @override
    async def run(
        self, instruction: str, environment: BaseEnvironment, context: AgentContext
    ) -> None:
        variables = self._provider_variables() | {"REIN_HOME": _HOME}
        # In a file, the task may be of any length and is no part of a command.
        task = await self._put(environment, "task.txt", self.render_instruction(instruction))
        argv = [_REIN, "run", "--json", f"--model={self.model_name}"]
        # The container is the sandbox, and a verifier may need a server that the agent started.
        argv += ["--sandbox=danger-full-access", "--keep-services"]
        argv += ["--continue"] if self._resume else []
        for number, patch in enumerate(self._patches()):
            argv.append(f"--patch={await self._put(environment, f'patch-{number}.yml', patch)}")
        # With exec, no shell stays behind that shows the key under /proc.
        command = (
            f"echo $$ >{_PID} && exec {shlex.join(argv)} {self.build_cli_flags()} "
            f"<{task} >{self._log(_EVENTS)} 2>{self._log(_PROGRESS)}"
        )
        try:
            ended = await environment.exec(command, env=variables)
        except asyncio.CancelledError:
            await self._stop(environment)
            raise
        if ended.return_code not in _FAIR_EXITS:
            raise await self._failure(environment, ended.return_code)

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        log = self.logs_dir / _EVENTS
        if not log.is_file():
            return
        with log.open("rb") as lines:
            events = [each for each in _events_in(lines) if not _is_delta(each)]
        by_model = _usage_by_model(events)
        if by_model:
            total = _as_harbor_counts(sum(by_model.values(), Counter()))
            context.n_input_tokens = total.n_input_tokens
            context.n_cache_tokens = total.n_cache_tokens
            context.n_output_tokens = total.n_output_tokens
            context.cost_usd = total.cost_usd
            context.model_usage = {name: _as_harbor_counts(each) for name, each in by_model.items()}
        result = next((each for each in reversed(events) if each["type"] == "result"), {})
        kept = ("sessionId", "level", "reason", "detail", "steps")
        context.metadata = {key: result[key] for key in kept if key in result}
        if steps := _steps_of(events):
            self._write_trajectory(steps, result.get("sessionId"), context)

    def _write_trajectory(
        self, steps: list[atif.Step], session_id: str | None, context: AgentContext
    ) -> None:
        version = self.version() or "unknown"
        trajectory = atif.Trajectory(
            session_id=session_id,
            agent=atif.Agent(name=self.name(), version=version, model_name=self.model_name),
            steps=steps,
            final_metrics=atif.FinalMetrics(
                total_prompt_tokens=context.n_input_tokens,
                total_cached_tokens=context.n_cache_tokens,
                total_completion_tokens=context.n_output_tokens,
                total_cost_usd=context.cost_usd,
                total_steps=len(steps),
            ),
        )
        text = json.dumps(trajectory.to_json_dict(), indent=2)
        (self.logs_dir / "trajectory.json").write_text(text)

    def _provider_variables(self) -> dict[str, str]:
        """The key and the address of the model's provider, and no other's."""
        provider, model = self._parse_model_name(self.model_name or "")
        if provider not in _PROVIDERS or not model:
            names = ", ".join(_PROVIDERS)
            raise ValueError(f"Give --model PROVIDER/MODEL, with one of these providers: {names}.")
        prefix, needs_key = _PROVIDERS[provider]
        key, address = f"{prefix}_API_KEY", f"{prefix}_BASE_URL"
        found = {name: value for name in (key, address) if (value := self._get_env(name))}
        if needs_key and key not in found:
            raise base.AgentAuthenticationError(f"{self.model_name} needs a key. Set {key}.")
        return found

    def _patches(self) -> Iterator[str]:
        # Nobody will undo a turn, and a task's folder can be large.
        unwanted = ["snapshots", "commands-undo"]
        if self.options.disable_web_search:
            unwanted += ["tool-web-fetch", "tool-web-search"]
        rows: list[dict[str, Any]] = [{"id": row, "disabled": True} for row in unwanted]
        if self.skills_dir:
            rows.append({"id": "skills", "append": {"folders": [self.skills_dir]}})
        yield json.dumps(rows, ensure_ascii=False)
        match self.config_source:
            case Path() as file:
                yield file.read_text(encoding="utf-8")
            case dict() as settings:
                rows = [{"id": row, "merge": each} for row, each in settings.items()]
                yield json.dumps(rows, ensure_ascii=False)

    async def _put(self, environment: BaseEnvironment, name: str, text: str) -> str:
        path = f"{_FOLDER}/{name}"
        await self._upload_config_text(environment, content=text, remote_path=path, filename=name)
        return path

    def _log(self, name: str) -> str:
        return shlex.quote(str(self.environment_logs_dir / name))

    async def _stop(self, environment: BaseEnvironment) -> None:
        """Harbor's timeout only stops waiting. rein must not work on while it is being judged."""
        # The link is gone as soon as the process ends, even if nothing reaps it.
        wait = "while [ -e /proc/$pid/exe ]; do sleep 0.1; done"
        await environment.exec(f"pid=$(cat {_PID}) && kill $pid && {wait}", timeout_sec=15)

    async def _failure(self, environment: BaseEnvironment, status: int) -> Exception:
        last = await environment.exec(f"grep '\"turn/end\"' {self._log(_EVENTS)} | tail -n 1")
        said = await environment.exec(f"tail -n 20 {self._log(_PROGRESS)}")
        error: dict[str, str] = {}
        for event in _events_in((last.stdout or "").split("\n")):
            error = event.get("data", {}).get("reason", {}).get("error", {})
        kind = _ERRORS.get(error.get("code", ""), base.NonZeroAgentExitCodeError)
        return kind(f"rein exited with {status}: {error.get('message') or said.stdout}")


def _package_of(options: ReinOptions) -> Path:
    path = Path(options.package or "").expanduser()
    if not path.is_file():
        problem = f"{path} is not a file" if options.package else "rein's package is not named"
        raise ValueError(
            f"{problem}. Build it with ./dev package, and give its path as --ak package=PATH."
        )
    return path


def _events_in(lines: Iterable[str | bytes]) -> Iterator[Event]:
    for line in lines:
        try:
            yield json.loads(line)
        except ValueError:
            continue  # The last line of a run that was killed may be torn.


def _is_delta(event: Event) -> bool:
    return bool(event["type"] == "assistant/chunk" and event["data"]["chunk"]["type"] != "usage")


def _usage_by_model(events: list[Event]) -> dict[str, Counter[str]]:
    """From the events and not the result, which a run that was killed does not have."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    model = "unknown"
    for event in events:
        data = event.get("data", {})
        if event["type"] == "request/context":
            model = f"{data['provider']}/{data['model']}"
        elif event["type"] == "assistant/chunk":
            totals[model].update(data["chunk"]["usage"])
        elif event["type"] == "llm/side-usage":
            totals[data["model"]].update(data["usage"])
    return totals


def _as_harbor_counts(usage: Counter[str]) -> ModelUsage:
    """Harbor's input includes what the cache had, and rein's does not."""
    prompt = usage["inputTokens"] + usage["cacheReadTokens"]
    is_priced = usage["pricedTokens"] == prompt + usage["outputTokens"]
    return ModelUsage(
        n_input_tokens=prompt,
        n_cache_tokens=usage["cacheReadTokens"],
        n_output_tokens=usage["outputTokens"],
        cost_usd=usage["costNanoUsd"] / 1e9 if is_priced else None,
    )


def _text_of(blocks: list[dict[str, Any]], kind: str = "text") -> str:
    return "".join(block["text"] for block in blocks if block["type"] == kind)


def _call_of(block: dict[str, Any]) -> atif.ToolCall:
    arguments = next(_events_in([block["arguments"] or "{}"]), None)
    if not isinstance(arguments, dict):
        arguments = {"unparsed": block["arguments"]}
    return atif.ToolCall(tool_call_id=block["id"], function_name=block["name"], arguments=arguments)


def _fields_of_reply(data: dict[str, Any]) -> dict[str, Any]:
    blocks, source = data["message"]["content"], data["message"]["source"]
    fields: dict[str, Any] = {
        "source": "agent",
        "model_name": f"{source['provider']}/{source['model']}",
        "message": _text_of(blocks),
        "reasoning_content": _text_of(blocks, "reasoning") or None,
        "tool_calls": [_call_of(each) for each in blocks if each["type"] == "tool-call"] or None,
    }
    if "usage" in data:
        counts = _as_harbor_counts(Counter(data["usage"]))
        fields["metrics"] = atif.Metrics(
            prompt_tokens=counts.n_input_tokens,
            cached_tokens=counts.n_cache_tokens,
            completion_tokens=counts.n_output_tokens,
            cost_usd=counts.cost_usd,
        )
    return fields


def _steps_of(events: list[Event]) -> list[atif.Step]:
    """What happened, in ATIF. What later stood in for it in the model's view is left out."""
    steps: list[atif.Step] = []
    for event in events:
        if event.get("surfaceOp") != "append":
            continue
        data = event["data"]
        if event["type"] == "tool/result":
            _add_result(steps, data["message"]["content"][0])
            continue
        if event["type"] == "assistant/message":
            fields = _fields_of_reply(data)
        else:
            source = "user" if data["source"]["kind"] == "user" else "system"
            fields = {"source": source, "message": _text_of(data["content"])}
        time = datetime.fromtimestamp(event["time"] / 1000, UTC).isoformat()
        steps.append(atif.Step(step_id=len(steps) + 1, timestamp=time, **fields))
    return steps


def _add_result(steps: list[atif.Step], block: dict[str, Any]) -> None:
    """A resume may begin with results for the calls of an earlier run, which have no step."""
    call_id = block["toolCallId"]
    for step in reversed(steps):
        if any(each.tool_call_id == call_id for each in step.tool_calls or []):
            step.observation = step.observation or atif.Observation(results=[])
            result = atif.ObservationResult(
                source_call_id=call_id, content=_text_of(block["content"])
            )
            step.observation.results.append(result)
            return
