"""Each way of installing, with no Rust on the PATH, gets from `forkdesk up` to the real Claude Code's question."""

import os
import shutil
import subprocess
from contextlib import closing

import pytest
from desk import ROOT
from first_question import answer_the_first_question
from installing import built
from machine import MODULES, Machine, bare_path
from model import Model


@pytest.fixture
def model():
    with closing(Model()) as model:
        yield model


@pytest.fixture
def machine(tmp_path, model):
    with closing(Machine(tmp_path, None, model)) as machine:
        machine.env["PATH"] = bare_path(machine.home, "sh", "node", "npm", MODULES / ".bin/claude")
        yield machine


def get_there(machine, model, *command):
    print(f"{answer_the_first_question(machine, model, command):.1f} s from the command to the agent's reply")


def test_an_installed_package(machine, model, installed):
    get_there(machine, model, installed.command)


@pytest.mark.parametrize("runner", ["npx", "uvx"])
def test_a_package_runner_whose_cache_is_then_emptied(machine, model, runner):
    if runner == "npx":
        packages = [f"--package={tarball}" for tarball in built("*.tgz")]
        get_there(machine, model, "npm", "exec", "--offline", "--yes", *packages, "--", "forkdesk")
    else:
        uv = [ROOT / "target/venv/bin/uv", "--cache-dir", machine.home / ".cache/uv", "tool", "run"]
        uv += ["--python", ROOT / "target/venv/bin/python", "--from", *built("*.whl")]
        # This fetches the wheel's dependencies, which takes the machine's own settings.
        subprocess.run([*uv, "forkdesk", "--version"], check=True)
        machine.env |= {name: value for name, value in os.environ.items() if name.startswith(("UV_", "SSL_"))}
        get_there(machine, model, *uv, "--offline", "forkdesk")
    shutil.rmtree(machine.home / {"npx": ".npm", "uvx": ".cache/uv"}[runner])
    machine.finish(machine.start(machine.home / ".local/share/forkdesk-bin/forkdesk", "doctor"))


def test_cargo_install_from_a_git_url(machine, model, tmp_path):
    """This installs the last commit, unoptimised unless FORKDESK_TEST_PROFILE says `release`."""
    profile = os.environ.get("FORKDESK_TEST_PROFILE", "dev")
    install = ["cargo", "install", "-q", "--locked", "--git", ROOT.as_uri(), "--root", tmp_path / "cargo"]
    setting = "env.AWS_LC_SYS_NO_JITTER_ENTROPY='1'"
    assert f'--config "{setting}"' in (ROOT / "docs/installing.md").read_text()
    subprocess.run([*install, "--config", setting, "--profile", profile, "forkdesk"], cwd=tmp_path, check=True)
    get_there(machine, model, tmp_path / "cargo/bin/forkdesk")
