"""The usual tools work in the sandbox, offline. A test skips if its tool is not installed."""

import os
import shutil
from pathlib import Path

import pytest

from kit import ROOT, bash

MAIN_C = '#include <stdio.h>\nint main(void) { puts("built"); }\n'
WHEEL = """import zipfile
with zipfile.ZipFile("p-1-py3-none-any.whl", "w") as z:
    z.writestr("p.py", "print('built')")
    z.writestr("p-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: p\\nVersion: 1\\n")
    z.writestr("p-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
    z.writestr("p-1.dist-info/RECORD", "")
"""

PROJECTS = {
    "make": ({"m.c": MAIN_C}, "make -s m && ./m"),
    "cmake": (
        {"m.c": MAIN_C, "CMakeLists.txt": "project(m C)\nadd_executable(m m.c)\n"},
        "cmake -Wno-dev -DCMAKE_POLICY_VERSION_MINIMUM=3.5 -B b && cmake --build b && b/m",
    ),
    "pytest": (
        {"test_a.py": "def test_a(tmp_path): (tmp_path / 'f').touch()"},
        "pytest && echo built",
    ),
    "python": (
        {"wheel.py": WHEEL},
        "python wheel.py && python -m venv v && v/bin/pip install --no-index *.whl"
        " && v/bin/python -m p",
    ),
    "npm": (
        {
            "package.json": "{}",
            "p/package.json": '{"name":"p","version":"1.0.0"}',
            "p/index.js": "",
        },
        "npm pack ./p && npm i --offline --no-audit p-1.0.0.tgz"
        " && node -p \"require('p'), 'built'\"",
    ),
    "cargo": (
        {
            "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\n',
            "src/main.rs": 'fn main() { println!("built") }',
        },
        "cargo run -q --offline",
    ),
    "go": (
        {"go.mod": "module m\n", "m.go": 'package main\nfunc main() { println("built") }'},
        "go run .",
    ),
}


@pytest.mark.parametrize("tool", PROJECTS)
def test_a_project_builds_and_runs(t, tool):
    own = f"{ROOT}/.toolchain/bin"
    if tool in ("python", "pytest") and not own.startswith("/tmp/"):
        t.env["PATH"] = f"{own}:{t.env['PATH']}"
    elif (found := shutil.which(tool)) and not found.startswith("/tmp/"):
        t.env["PATH"] = f"{Path(found).parent}:{t.env['PATH']}"
    else:
        pytest.skip(f"{tool} is not installed where the sandbox can see it")
    t.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    t.env |= {"npm_config_update_notifier": "false", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    files, command = PROJECTS[tool]
    for name, text in files.items():
        t.write(name, text)
    [result] = t.results(bash(command))
    assert result.endswith("built\n"), result
