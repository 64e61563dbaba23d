"""The commands that `connect` writes for Windows, run by the real PowerShell."""

import json
import shutil
import subprocess

import pytest
from desk import BINARY, OPTIONS
from model import call
from others import QwenCode
from terminal import SECONDS

WORDS = "Keep it, café — ‘yes’ 🙂"


@pytest.fixture
def program(machine):
    """The program, in a folder whose name PowerShell would read as several things."""
    folder = machine.home / "Ada O'Brien’s $HOME & (x86) `é"
    folder.mkdir()
    machine.env["POWERSHELL_TELEMETRY_OPTOUT"] = "1"
    return shutil.copy(BINARY, folder / "forkdesk")


def connect(machine, desk, program, *args):
    connecting = machine.start(program, "connect", "--url", desk.url, "--shell", "powershell", *args)
    desk.human.rule(machine.card(), "allow")
    machine.finish(connecting)
    assert "already right" in machine.finish(machine.start(program, "connect", args[0]))


def test_codexs_hooks_start_and_its_stop_hook_resumes_it(machine, desk, program):
    connect(machine, desk, program, "codex")
    findings = json.loads(machine.start(BINARY, "doctor", "--json").communicate()[0])["findings"]
    assert [finding["check"] for finding in findings if not finding["ok"]] == ["trust"]
    hooks = json.loads((machine.home / ".codex/hooks.json").read_text())["hooks"]

    def fire(name, **fields):
        """As Codex does on Windows."""
        line = hooks[name][0]["hooks"][0]["command"]
        hook = machine.start("pwsh", "-NoProfile", "-Command", line, stdin=subprocess.PIPE)
        hook.stdin.write(json.dumps({"hook_event_name": name, "session_id": "s1", **fields}, ensure_ascii=False))
        hook.stdin.close()
        return hook

    def reply(hook):
        printed = hook.stdout.read()
        assert hook.wait(SECONDS) == 0 and printed.isascii()
        return json.loads(printed)

    asking = fire("PermissionRequest", tool_name="Bash", tool_input={"command": "touch é"})
    assert desk.human.rule(machine.card(), "allow")["action"]["input"] == {"command": "touch é"}
    assert reply(asking)["hookSpecificOutput"]["decision"] == {"behavior": "allow"}

    token = json.loads((machine.home / ".config/forkdesk/connections/codex.json").read_text())["token"]
    question = {"title": "Drop the column?", "options": OPTIONS, "source": {"session": "s1"}}
    fork = desk.request("/v1/fork.raise", question, token)["fork"]
    stopping = fire("Stop", last_assistant_message="Asked.")
    machine.session("waiting", last_message="Asked.")
    desk.human.rule(fork, "keep", words=WORDS)
    resumed = reply(stopping)
    assert resumed["decision"] == "block" and WORDS in resumed["reason"]
    machine.finish(machine.start(BINARY, "disconnect", "codex"))
    assert json.loads((machine.home / ".codex/hooks.json").read_text()) == {}


def test_qwen_runs_its_gate_in_powershell_and_blocks_if_the_program_is_gone(machine, desk, model, program):
    qwen = QwenCode(machine, model)
    # On Windows it has this name.
    (machine.home / "powershell").write_text('#!/bin/sh\nexec pwsh "$@"')
    (machine.home / "powershell").chmod(0o755)
    machine.env["PATH"] += f":{machine.home}"
    assert "for a variable" in machine.start(program, "connect", "qwen", "--url", desk.url).communicate()[0]
    program = program.parent.rename(str(program.parent).replace("$", "")) / program.name
    connect(machine, desk, program, "qwen", "--gate", "Bash")
    model.script = [[qwen.shell("touch x.txt")], [call(f"{qwen.ours}ask", title="Drop it?", options=OPTIONS)]]
    running = qwen.unattended()
    desk.human.rule(machine.card(), "allow")
    fork = machine.card()
    machine.session("waiting", last_message="Done.")
    desk.human.rule(fork, "keep", words=WORDS)
    machine.finish(running)
    assert WORDS in model.heard()

    program.unlink()
    model.script = [[qwen.shell("touch y.txt")]]
    machine.finish(qwen.unattended())
    assert machine.files() == ["x.txt"] and not model.script
