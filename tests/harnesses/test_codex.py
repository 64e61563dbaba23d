"""The real Codex, set up by `forkdesk connect` and then trusting its hooks as a user would."""

import pytest
from codex_cli import connect, terminal
from desk import BINARY, OPTIONS, eventually
from model import call
from terminal import SECONDS


def touch(why="Needs to write"):
    return call("exec_command", cmd="touch x.txt", sandbox_permissions="require_escalated", justification=why)


@pytest.fixture(autouse=True)
def connected(machine, model):
    connect(machine, model)


def run(machine, *more):
    return machine.start("codex", "exec", *more, "Tidy the shop")


def test_a_command_is_allowed(machine, desk, model):
    machine.finish(machine.start(BINARY, "doctor"))
    model.script = [["I need a marker file.", touch()]]
    codex = run(machine)
    fork = machine.card()
    assert (fork["asker"], fork["campaign"], fork["source"]["branch"]) == ("codex", "shop", "trunk")
    assert fork["background"] == {"prompt": "Tidy the shop", "explanation": "I need a marker file."}
    desk.human.rule(fork, "allow", words="Only this once.")
    machine.finish(codex)
    assert machine.files() == ["x.txt"]
    assert "Only this once." in model.heard()


def test_a_command_is_denied_and_an_edit_on_appeal_runs_nothing(machine, desk, model):
    model.script = [[touch()], [touch("Appeal: the build needs it")]]
    codex = run(machine)
    desk.human.rule(machine.card(), "deny", words="Not today.")
    appeal = machine.card()
    assert appeal["appeal"] == "the build needs it"
    desk.human.rule(appeal, "allow", action={"tool": "Bash", "input": {"command": "touch y.txt"}})
    machine.finish(codex)
    assert machine.files() == []
    assert "Not today." in model.heard() and "touch y.txt" in model.heard()


def test_a_gate_passes_one_call_and_blocks_the_next(machine, desk, model):
    machine.finish(machine.start(BINARY, "connect", "codex", "--gate", "Bash"))
    model.script = [[call("exec_command", cmd="touch x.txt")], [call("exec_command", cmd="touch y.txt")]]
    codex = run(machine, "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access")
    desk.human.rule(machine.card(), "allow")
    desk.human.rule(machine.card(), "deny")
    machine.finish(codex)
    assert machine.files() == ["x.txt"]


def test_a_question_resumes_the_turn_and_a_change_of_mind_the_session(machine, desk, model):
    model.script = [[call("mcp__forkdesk__ask", title="Drop the column?", options=OPTIONS)], ["Asked."]]
    codex = run(machine)
    fork = machine.card()
    assert (fork["kind"], fork["campaign"]) == ("question", "shop")
    eventually(lambda: not model.script)
    ruled = desk.human.rule(fork, "keep", words="Keep it a while.")
    machine.finish(codex)
    assert "Keep it a while." in model.heard()

    desk.human.rule(fork, "drop", words="Drop it after all.", supersedes=ruled["ruling"]["id"])
    machine.finish(run(machine, "resume", fork["source"]["session"]))
    assert model.heard().count("Drop it after all.") == 1


def test_exec_hears_mid_turn_and_a_pause_refuses_its_calls(machine, desk, model):
    model.script = [[call("exec_command", cmd=f"sleep 0.5; touch {number}.txt")] for number in range(20)]
    codex = run(machine, "--sandbox", "danger-full-access")
    session = machine.session("working", task="Tidy the shop")
    desk.human.tell(session, "Leave the till alone.")
    eventually(lambda: "Leave the till alone." in model.heard())
    desk.human("pause.set", agent="codex", paused=True)
    machine.finish(codex)
    assert len(machine.files()) < 10 and "paused this session" in model.heard()
    machine.session("ended", can_be_woken=False)
    eventually(lambda: not machine.hooks())


def test_a_terminal_is_woken_by_an_instruction_and_by_a_ruling(machine, desk, model):
    codex = terminal(machine)
    session = machine.session("idle", last_message="Done.", can_be_woken=True)
    model.script = [[call("mcp__forkdesk__ask", title="Drop the column?", options=OPTIONS)], ["Asked."]]
    desk.human.tell(session, "Ask me about the column.")
    fork = machine.card()
    machine.session("waiting", last_message="Asked.")
    assert model.heard().count("Ask me about the column.") == 1 and machine.deliveries() == ["delivered"]
    desk.human.rule(fork, "keep", words="Keep it a while.")
    machine.session("idle", last_message="Done.")
    assert "Keep it a while." in model.heard()

    model.script = [[call("exec_command", cmd="sleep 20", yield_time_ms=20_000)]]
    desk.human.tell(session, "Wait a while.")
    eventually(lambda: not model.script, SECONDS)
    codex.answer("Working", "\x1b")
    machine.session("idle", can_be_woken=False)
    assert "cannot be woken" in desk.human.tell(session, "After the interruption.")["obstacle"]
    codex.type("Go on")
    eventually(lambda: "After the interruption." in model.heard(), SECONDS)
