"""The practice question of `forkdesk up`, from each harness that it can start. tests/packages has Claude Code's."""

import pytest
from desk import BINARY
from first_question import answer_the_first_question
from machine import MODULES, bare_path
from others import Copilot, OpenCode, QwenCode


@pytest.mark.parametrize(
    ("kind", "title", "command"),
    [(OpenCode, "OpenCode", "opencode"), (Copilot, "Copilot CLI", "copilot"), (QwenCode, "Qwen Code", "qwen")],
)
def test_the_only_harness_here_asks_it(machine, model, kind, title, command):
    machine.env["PATH"] = bare_path(
        machine.home, "sh", "bash", "git", MODULES / ".bin/node", MODULES / ".bin" / command
    )
    answer_the_first_question(machine, model, [BINARY], title, kind(machine, model).ours)
