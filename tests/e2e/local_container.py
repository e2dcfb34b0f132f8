"""An environment of Harbor's without Docker: a folder as the root, and the host's /usr."""

import asyncio
import shutil
import subprocess
from pathlib import Path

import python_clients  # noqa: F401
from packages import TOOLCHAIN

# isort: split
from harbor.environments.base import BaseEnvironment, ExecResult

SHARED = ["/usr", "/etc", "/bin", "/lib", "/lib64"]


class LocalContainer(BaseEnvironment):
    """As with `docker exec`, a command goes on when its caller stops waiting."""

    @staticmethod
    def type():
        return "local"

    def _validate_definition(self):
        pass

    def outside(self, path):
        return self.trial_paths.trial_dir / "root" / str(path).lstrip("/")

    async def start(self, force_build):
        for folder in ("app", "root", "tmp", "logs/agent", "logs/verifier", "logs/artifacts"):
            self.outside(folder).mkdir(parents=True)

    async def stop(self, delete):
        if delete:
            shutil.rmtree(self.outside("/"))

    async def upload_file(self, source_path, target_path):
        shutil.copy(source_path, self.outside(target_path))

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, self.outside(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        shutil.copy(self.outside(source_path), target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self.outside(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        argv = [TOOLCHAIN / "bin/bwrap", "--unshare-user", "--uid", "0", "--gid", "0"]
        argv += ["--bind", self.outside("/"), "/", "--bind", "/proc", "/proc", "--dev", "/dev"]
        for folder in filter(lambda each: Path(each).exists(), SHARED):
            argv += ["--ro-bind", folder, folder]
        argv += ["--chdir", cwd or "/app", "bash", "-c", command]
        variables = {"PATH": "/usr/bin:/bin", "HOME": "/root"} | (self._merge_env(env) or {})
        options = {"env": variables, "timeout": timeout_sec, "stdin": subprocess.DEVNULL}
        done = await asyncio.to_thread(
            subprocess.run, argv, capture_output=True, text=True, **options
        )
        return ExecResult(stdout=done.stdout, stderr=done.stderr, return_code=done.returncode)
