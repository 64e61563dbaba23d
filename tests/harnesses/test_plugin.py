"""The real Claude Code, with forkdesk's plugin in place of hooks in its settings."""

import json
from pathlib import Path

from claude_code import headless, hears, put_settings, terminal
from desk import BINARY, OPTIONS, ROOT
from model import call


def test_the_plugin_brings_approvals_and_questions_once(machine, desk, model):
    put_settings(machine)
    for command in ["validate", ROOT], ["marketplace", "add", ROOT], ["install", "forkdesk@forkdesk"]:
        machine.finish(machine.start("claude", "plugin", *command))
    machine.connect("claude-code")
    settings = machine.home / ".claude/settings.json"
    assert "hooks" not in json.loads(settings.read_text(encoding="utf-8-sig"))
    assert "Put it on the PATH" in machine.start(BINARY, "doctor").communicate()[0]
    machine.env["PATH"] += f":{Path(BINARY).parent}"
    machine.finish(machine.start(BINARY, "doctor"))

    ask = call("mcp__plugin_forkdesk_forkdesk__ask", title="Drop the column?", options=OPTIONS)
    model.script = [[call("Bash", command="touch x.txt")], [ask], ["Asked."]]
    claude = terminal(machine)
    desk.human.rule(machine.card(), "allow")
    machine.session("waiting", last_message="Asked.")
    desk.human.rule(machine.card(), "keep", words="Keep it a while.")
    hears(model, "Keep it a while.")
    claude.type("/exit")
    machine.session("ended")

    # A gate puts the hooks in the settings too.
    machine.finish(machine.start(BINARY, "connect", "claude-code", "--gate", "Write"))
    model.script = [[call("Bash", command="touch y.txt")]]
    running = headless(machine)
    desk.human.rule(machine.card(), "allow")
    machine.finish(running)
    assert machine.files() == ["x.txt", "y.txt"] and len(desk.human("fork.list", kind="approval")["forks"]) == 2
