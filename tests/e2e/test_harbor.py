"""The adapter for Harbor, through Harbor's own classes and with rein's package."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys

import pytest

from harnesses import KEY
from kit import DONE as END_OF_STREAM
from kit import ROOT, bash, by_prompt, holds_lock, http_error, is_locked, raw, until
from local_container import LocalContainer
from packages import BUILD, cmake, needs_release
from scripted_model import Reply, ScriptedModel, call, chat_chunk, say

# isort: split
from harbor.agents.factory import AgentFactory
from harbor.agents.installed import base
from harbor.models.agent.context import AgentContext
from harbor.models.task.config import EnvironmentConfig
from harbor.models.trajectories import Trajectory
from harbor.models.trial.paths import TrialPaths

sys.path.append(str(ROOT / "sdk/python/src"))
pytestmark = needs_release
MODEL = "deepseek/deepseek-flash"
DONE = say("Done.")


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    """What ./dev package makes, compressed less."""
    folder = tmp_path_factory.mktemp("package")
    cmake("--install", BUILD, "--prefix", folder / "rein-x")
    subprocess.run(["tar", "-cf", "rein.tar.gz", "-Igzip -1", "rein-x"], cwd=folder, check=True)
    return folder / "rein.tar.gz"


class HarborTrial:
    """Calls the agent in the order that Harbor's trial does."""

    def __init__(self, t, package, monkeypatch):
        self.package, self.monkeypatch = package, monkeypatch
        self.paths = TrialPaths(t.root / "trial")
        self.container = LocalContainer(t.ws, "task", "trial", self.paths, EnvironmentConfig())
        asyncio.run(self.container.start(force_build=False))
        self.app = self.container.outside("/app")
        monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)

    def make(self, model=MODEL, **options):
        options = {"package": str(self.package), "logs_dir": self.paths.agent_dir} | options
        self.agent = AgentFactory.create_agent_from_import_path(
            "rein.harbor:Rein", model_name=model, **options
        )
        return self.agent

    def set_up(self, **options):
        asyncio.run(self.make(**options).setup(self.container))

    def run(self, script, task="Do the task.", method="run", watch=lambda work: work):
        self.context = AgentContext()
        with ScriptedModel(script) as self.model:
            self.monkeypatch.setenv("DEEPSEEK_BASE_URL", self.model.url)
            try:
                asyncio.run(watch(getattr(self.agent, method)(task, self.container, self.context)))
            finally:
                asyncio.run(self.container.download_dir("/logs/agent", self.paths.agent_dir))
                self.agent.populate_context_post_run(self.context)
        return self.model.exchanges[-1].json()

    @property
    def trajectory(self):
        return Trajectory.model_validate_json(
            (self.paths.agent_dir / "trajectory.json").read_text()
        )


@pytest.fixture
def trial(t, package, monkeypatch):
    return HarborTrial(t, package, monkeypatch)


def test_a_task_is_done_and_reported(trial, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-of-another-provider")
    monkeypatch.setenv("ANOTHER", "dummy")
    trial.set_up()
    assert re.fullmatch(r"\d+\.\d+\.\d+", trial.agent.to_agent_info().version)
    task = (
        '/app has no answer. It\'s "$(touch injected)" `touch injected`\n'
        + "long " * 40_000
        + "end"
    )
    usage = {"prompt_tokens": 500, "prompt_cache_hit_tokens": 300, "completion_tokens": 7}
    root = [
        Reply(reasoning="Hm.", calls=[*bash("echo 42 >/tmp/answer; env").calls, ("glob", "{bad")]),
        call("subagent", description="Part", prompt="part"),
        raw(chat_chunk({"content": "Done."}, "stop", usage=usage), END_OF_STREAM),
    ]
    trial.run(by_prompt(root, part=[DONE]), task)

    assert trial.container.outside("/tmp/answer").read_text() == "42\n"
    assert not list(trial.app.iterdir())
    assert trial.model.exchanges[0].headers["authorization"] == f"Bearer {KEY}"
    assert set(trial.agent._provider_variables()) == {"DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL"}
    context, trajectory = trial.context, trial.trajectory
    result = json.loads((trial.paths.agent_dir / "rein.jsonl").read_text().splitlines()[-1])
    assert (context.n_input_tokens, context.n_cache_tokens, context.n_output_tokens) == (
        3500,
        300,
        37,
    )
    assert context.cost_usd == pytest.approx(result["costUsd"]) and list(context.model_usage) == [
        MODEL
    ]
    assert trajectory.final_metrics.total_cost_usd == context.cost_usd
    assert trajectory.session_id == context.metadata["sessionId"] == result["sessionId"]
    assert [step.message for step in trajectory.steps if step.source == "user"] == [task]
    first, _, last = [step for step in trajectory.steps if step.source == "agent"]
    assert (first.reasoning_content, last.message, last.metrics.cached_tokens) == (
        "Hm.",
        "Done.",
        300,
    )
    assert first.tool_calls[1].arguments == {"unparsed": "{bad"}
    variables = first.observation.results[0].content
    assert "HOME=/root" in variables and "API_KEY" not in variables and "ANOTHER" not in variables


def test_a_service_outlives_the_run_and_a_later_step_goes_on(trial):
    trial.set_up()
    service = bash(f"echo $$ >pid; exec {holds_lock()}", run_in_background=True)
    trial.run([service, bash("until [ -e lock ]; do :; done"), DONE], "First.")
    try:
        assert is_locked(trial.app / "lock")
    finally:
        os.killpg(os.getpgid(int((trial.app / "pid").read_text())), signal.SIGKILL)
    assert "First." in str(trial.run([DONE], "Second.", method="resume"))
    assert trial.context.n_input_tokens == 1000 and list(trial.context.model_usage) == [MODEL]


def test_options_reach_rein_and_a_limit_is_no_error(trial):
    skill = trial.container.outside("/my skills/deploy/SKILL.md")
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: deploy\ndescription: Ships the thing.\n---\nShip it.\n")
    options = {"max_steps": 1, "reasoning_effort": "max", "skills_dir": "/my skills"}
    trial.set_up(**options, config={"system-prompt": {"append": "Be brief."}})
    request = trial.run([bash("true")])
    assert request["reasoning_effort"] == "max" and trial.context.metadata["reason"] == "limit"
    assert all(each in str(request) for each in ("Be brief.", "Ships the thing.", "web_fetch"))
    asyncio.run(trial.agent.set_web_tools_disabled(True, trial.container))
    assert not re.search("web_fetch|web_search", str(trial.run([DONE])))


def test_harbors_timeout_ends_rein_and_what_it_used_is_counted(trial):
    async def time_out(work):
        running = asyncio.create_task(work)
        await asyncio.to_thread(until, lambda: is_locked(trial.app / "lock"))
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running

    trial.set_up()
    trial.run([bash(holds_lock())], watch=time_out)
    assert not is_locked(trial.app / "lock") and trial.context.metadata["reason"] == "cancelled"

    log = trial.paths.agent_dir / "rein.jsonl"
    log.write_bytes(log.read_bytes()[:-30])
    trial.agent.populate_context_post_run(killed := AgentContext())
    assert killed.n_input_tokens == 1000 and trial.trajectory.session_id is None


def test_failures_are_harbors_own_errors_and_say_what_to_do(trial, monkeypatch, t):
    trial.set_up()
    with pytest.raises(base.AgentAuthenticationError, match="No such key"):
        trial.run([http_error(401, "No such key")])
    trial.make(preset="a b'; touch injected")
    with pytest.raises(base.NonZeroAgentExitCodeError, match="(?s)exited with 2.*a b'; touch"):
        trial.run([])
    trial.make(model="deepseek-flash")
    with pytest.raises(ValueError, match="PROVIDER/MODEL"):
        trial.run([])
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    trial.make()
    with pytest.raises(base.AgentAuthenticationError, match="Set DEEPSEEK_API_KEY"):
        trial.run([])
    with pytest.raises(ValueError, match="./dev package"):
        trial.agent.preflight({})
    t.write("x/rein", "not a program")
    subprocess.run(["tar", "-czf", "other.tar.gz", "x"], cwd=t.ws, check=True)
    with pytest.raises(RuntimeError, match="does not start in this image"):
        trial.set_up(package=str(t.ws / "other.tar.gz"))
