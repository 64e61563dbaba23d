"""Installs what `scripts/package` wrote, outside the checkout and with no Rust on the PATH."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from desk import ROOT
from machine import bare_path

DIST = ROOT / "target/dist"


@dataclass(frozen=True)
class Installed:
    folder: Path
    #: The `forkdesk` command. It is not on the PATH, so a client has to find its own package's.
    command: Path
    #: Runs the source text that follows it, in the package's language.
    interpreter: list[str | Path]
    #: The folders that must each hold every licence.
    licence_folders: list[Path]
    #: The whole PATH.
    path: str

    def start(self, *command: str | Path, env: dict[str, str] | None = None, **options) -> subprocess.Popen[str]:
        env = {"HOME": str(self.folder), **(env or {}), "PATH": self.path}
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.folder, env=env, text=True, **streams | options)


def built(pattern: str) -> list[Path]:
    files = sorted(DIST.glob(pattern))
    assert files, "run scripts/package first"
    return files


def install_wheel(folder: Path) -> Installed:
    path, python = bare_path(folder, "sh"), folder / "venv/bin/python"
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    install = [python, "-m", "pip", "install", "-q", "--only-binary", ":all:", *built("*.whl")]
    subprocess.run(install, cwd=folder, env={**os.environ, "PATH": path}, check=True)
    [licences] = folder.glob("venv/lib/*/site-packages/forkdesk-*.dist-info/licenses")
    return Installed(folder, folder / "venv/bin/forkdesk", [python, "-c"], [licences], path)


def install_npm(folder: Path, tarballs: str = "*.tgz") -> Installed:
    path = bare_path(folder, "sh", "node")
    (folder / "package.json").write_text("{}")
    install = [shutil.which("npm"), "install", "--offline", "--no-audit", "--no-fund", *built(tarballs)]
    subprocess.run(install, cwd=folder, env={"HOME": str(folder), "PATH": path}, check=True)
    packages = list(folder.glob("node_modules/forkdesk*"))
    node = ["node", "--input-type=module", "--eval"]
    return Installed(folder, folder / "node_modules/.bin/forkdesk", node, packages, path)
