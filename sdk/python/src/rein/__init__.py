"""Runs rein, the agent harness.

import rein

result = rein.run("Fix the failing test.", verify="make test", max_cost=1)
print(result["level"], result["text"])
"""

from . import types
from ._async import AsyncRein, AsyncSession, Question
from ._connection import ReinError
from ._sync import Rein, Session, run
from ._tools import Tool, tool

__all__ = [
    "AsyncRein",
    "AsyncSession",
    "Question",
    "Rein",
    "ReinError",
    "Session",
    "Tool",
    "run",
    "tool",
    "types",
]
