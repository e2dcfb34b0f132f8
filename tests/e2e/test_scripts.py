"""The scripts around the build."""

import functools
import hashlib
import shutil
import subprocess
import sys
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from kit import ROOT


@pytest.mark.parametrize(
    ("source", "included", "allowed"),
    [
        ("loop/a.cpp", "seams/b.hpp", True),
        ("plugins/tools/x/a.cpp", "plugins/tools/x/b.hpp", True),
        ("kernel/a.cpp", "session/b.hpp", False),
        ("io/a.cpp", "kernel/b.hpp", False),
        ("plugins/tools/x/a.cpp", "loop/b.hpp", False),
        ("plugins/tools/x/a.cpp", "plugins/tools/y/b.hpp", False),
        ("frontends/x/a.cpp", "seams/agents.hpp", False),
        ("base/a.cpp", "boost/asio/post.hpp", False),
    ],
)
def test_the_include_check(t, source, included, allowed):
    t.write(source, f'#include "{included}"\n')
    check = [sys.executable, ROOT / "scripts/check_includes.py", t.ws]
    assert (subprocess.run(check, capture_output=True).returncode == 0) == allowed


@pytest.mark.parametrize("is_intact", [True, False])
def test_with_no_conda_client_a_checked_micromamba_is_fetched(t, is_intact):
    if not shutil.which("curl"):
        pytest.skip("curl is not installed")
    program = b"#!/bin/sh\necho stand-in\n"
    t.write("2.9.0-0/micromamba-linux-64", program + (b"" if is_intact else b"#"), t.home)
    t.write("2.9.0-0/micromamba-linux-64.sha256", hashlib.sha256(program).hexdigest(), t.home)
    for name in ("curl", "mkdir", "sha256sum", "chmod", "mv"):
        (t.tmp / name).symlink_to(shutil.which(name))
    handler = functools.partial(SimpleHTTPRequestHandler, directory=t.home)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        env = {"PATH": str(t.tmp), "root": str(t.ws)}
        env["REIN_MICROMAMBA_URL"] = f"http://127.0.0.1:{server.server_port}"
        script = '. "$0"; client=$(conda_client) && "$client"'
        command = [shutil.which("bash"), "-c", script, ROOT / "scripts/toolchain.sh"]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        server.shutdown()
    assert done.stdout == ("stand-in\n" if is_intact else "")
    assert is_intact or "checksum" in done.stderr
