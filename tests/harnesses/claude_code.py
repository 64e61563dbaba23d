"""Setting up and starting the real Claude Code."""

import json

from desk import eventually
from terminal import SECONDS, Terminal


def put_settings(machine, **settings):
    seen = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
        "projects": {str(machine.project): {"hasTrustDialogAccepted": True}},
    }
    (machine.home / ".claude.json").write_text(json.dumps(seen))
    (machine.home / ".claude").mkdir()
    (machine.home / ".claude/settings.json").write_text(f"\ufeff{json.dumps(settings)}\r\n")


def connect(machine, **settings):
    put_settings(machine, **settings)
    machine.connect("claude-code")


def headless(machine, *more):
    return machine.start("claude", "-p", "Tidy the shop", "--permission-mode", "default", *more)


def terminal(machine, mode="default"):
    return Terminal(machine, "claude", "--permission-mode", mode, "Tidy the shop")


def hears(model, text):
    eventually(lambda: text in model.heard(), SECONDS)
