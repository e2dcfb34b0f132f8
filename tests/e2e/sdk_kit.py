"""For programs that start rein themselves, and pass their own environment on to it."""

import os
import re
from contextlib import chdir, contextmanager
from unittest import mock

from kit import PROVIDERS, REIN, ROOT, Outcome
from scripted_model import ScriptedModel
from strict_providers import assert_sendable


@contextmanager
def pointed_at(t, script):
    """This process stands in the workspace, with the trial's environment. Yields what was sent."""
    with ScriptedModel(script) as model:
        env = {f"{name}_BASE_URL": model.url for name in PROVIDERS} | t.env
        with mock.patch.dict(os.environ, env, clear=True, REIN_EXECUTABLE=REIN), chdir(t.ws):
            yield Outcome(0, "", "", model.exchanges)
        for exchange in model.exchanges:
            assert_sendable(exchange)


def example(heading):
    """The first program under that heading of the manual."""
    section = (ROOT / "docs/sdk.md").read_text().partition(f"# {heading}\n")[2]
    return re.search(r"```(?:python|ts)\n(.*?)```", section, re.DOTALL)[1]
