"""Installing the build that is being tested."""

import subprocess
from pathlib import Path

import pytest

from kit import REIN, ROOT

TOOLCHAIN = ROOT / ".toolchain"
BUILD = Path(REIN).parent
needs_release = pytest.mark.skipif(BUILD.name != "release", reason="only that build is packaged")


def cmake(*arguments, succeeds=True):
    """Returns what it printed."""
    command = [TOOLCHAIN / "bin/cmake", *arguments]
    env = {"PATH": f"{TOOLCHAIN}/bin:/usr/bin:/bin"}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout + done.stderr
