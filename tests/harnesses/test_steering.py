"""Seeing, instructing and stopping the real Claude Code from the desk."""

import os
import signal
import time

import pytest
from claude_code import connect, headless, hears, terminal
from desk import eventually
from model import call
from terminal import SECONDS, Terminal

ALLOWED = {"permissions": {"allow": ["Bash"]}}


def steps(count):
    return [[call("Bash", command=f"sleep 0.5; touch {number}.txt")] for number in range(1, count + 1)]


@pytest.mark.parametrize("inbox", [{}, {"crossSessionInbound": "refuse"}], ids=["by the inbox", "by the Stop hook"])
def test_an_idle_session_is_woken_and_hears_each_instruction_once(machine, desk, model, inbox):
    connect(machine, **inbox)
    model.script = [["Tidied.\n\nShould I also update the spec?"]]
    claude = terminal(machine)
    session = machine.session("idle", needs_a_human=True, can_be_woken=True)
    assert (session["campaign"], session["branch"], session["task"]) == ("shop", "trunk", "Tidy the shop")
    # The Stop hook's way has a cap on wakes in quick succession.
    count = 3 if inbox else 12
    for number in range(count):
        desk.human.tell(session, f"Update part {number} of the spec.")
        hears(model, f"Update part {number} of the spec.")
        machine.session("idle")
    assert [model.heard().count(f"part {number} of") for number in range(count)] == [1] * count
    assert machine.deliveries() == ["delivered"] * count
    assert len(model.requests) == count + 1
    assert claude.shows("ada, from the desk: Update part 0")

    claude.type("/exit")
    machine.session("ended", lost=False)
    assert desk.human.tell(session, "Too late.")["delivery"] == "undeliverable"
    eventually(lambda: not machine.hooks())


def test_a_pause_ends_the_turn_and_an_instruction_resumes_it(machine, desk, model):
    connect(machine, **ALLOWED)
    model.script = steps(9)
    terminal(machine)
    eventually(lambda: "3.txt" in machine.files(), SECONDS)
    desk.human("pause.set", paused=True)
    session = machine.session("idle", paused=True)
    assert desk.human.tell(session, "Carry on with the steps.")["obstacle"]
    time.sleep(2)
    assert len(machine.files()) in (3, 4)
    desk.human("pause.set", paused=False)
    machine.session("idle", last_message="Done.")
    assert "9.txt" in machine.files() and machine.deliveries() == ["delivered"]


def test_a_headless_run_hears_mid_turn_is_stopped_and_never_waits_idle(machine, desk, model):
    connect(machine, **ALLOWED)
    model.script = steps(20)
    claude = headless(machine)
    session = machine.session("working")
    desk.human.tell(session, "Leave the till alone.")
    hears(model, "Leave the till alone.")
    desk.human("pause.set", agent="claude-code", session=session["id"], paused=True)
    machine.finish(claude)
    assert len(machine.files()) < 10

    model.script = []
    machine.finish(headless(machine))
    machine.session("ended", last_message="Done.", can_be_woken=False)
    eventually(lambda: not machine.hooks())


def test_esc_a_failure_and_a_kill_each_show(machine, desk, model):
    connect(machine, **ALLOWED)
    model.script = [[call("Bash", command="touch begun; sleep 20")]]
    claude = terminal(machine)
    eventually(machine.files, SECONDS)
    os.write(claude.keyboard, b"\x1b")
    session = machine.session("idle")

    model.status = 400
    desk.human.tell(session, "Try once more.")
    assert "The scripted model is out" in machine.session("failed", needs_a_human=True)["failure"]

    model.status, model.script = 200, [[call("Bash", command="touch again; sleep 5")]]
    desk.human.tell(session, "And once more.")
    eventually(lambda: "again" in machine.files(), SECONDS)
    claude.process.send_signal(signal.SIGKILL)
    assert "middle of a turn" in machine.session("ended", lost=False)["failure"]
    eventually(lambda: not machine.hooks())


def test_an_instruction_outlasts_a_restart_and_clear_begins_another_session(machine, desk, model):
    connect(machine)
    claude = terminal(machine)
    first = machine.session("idle", last_message="Done.")
    desk.kill()
    claude.type("Sweep the floor")
    hears(model, "Sweep the floor")
    desk.start()
    machine.session("idle", task="Sweep the floor")
    claude.type("/clear")
    second = machine.session("idle", task=None, can_be_woken=True)
    desk.human.tell(second, "Count the stock.")
    hears(model, "Count the stock.")
    assert desk.human.tell(first, "For the old one.")["delivery"] == "undeliverable"


def test_auto_modes_refusal_is_overruled_for_one_call(machine, desk, model):
    connect(machine)
    machine.env["CLAUDE_CODE_AUTO_MODE_SERVER"] = "0"
    desk.human("standing.add", scope={"effect": "allow", "tool": "Bash", "command": "python3"})

    def send(description):
        return [call("Bash", command="python3 -c \"open('sent', 'a').write('x')\"", description=description)]

    model.script = [send("Send it"), ["I was refused."], send("Send it again"), send("And again"), ["Sent."]]
    terminal(machine, "auto")
    fork = machine.card()
    assert "Data Exfiltration" in fork["source"]["refusal"]
    machine.session("idle", last_message="I was refused.")
    desk.human.rule(fork, "allow")
    machine.session("idle", last_message="Sent.")
    assert (machine.project / "sent").read_text() == "x"
    assert machine.card()["id"] != fork["id"]


def test_esc_before_any_reply_and_an_open_menu_cost_no_wake_and_no_turn(machine, desk, model):
    connect(machine)
    model.script = [lambda _: time.sleep(4) or ["Too late."]]
    claude = terminal(machine)
    eventually(lambda: model.requests, SECONDS)
    os.write(claude.keyboard, b"\x1b")
    session = machine.session("idle")

    # The prompt is back in its box.
    os.write(claude.keyboard, b"\x15")
    claude.type("/model")
    time.sleep(1)
    desk.human.tell(session, "Count the stock.")
    time.sleep(11)
    os.write(claude.keyboard, b"\x1b")
    machine.session("idle", last_message="Done.", can_be_woken=True)
    time.sleep(2)
    assert "Count the stock." in model.heard() and len(model.requests) == 2


def test_an_instruction_arrives_with_a_denial(machine, desk, model):
    connect(machine)
    model.script = [[call("Bash", command="touch x.txt")]]
    terminal(machine)
    fork = machine.card()
    desk.human.tell(machine.session("waiting"), "Use y.txt instead.")
    desk.human.rule(fork, "deny")
    machine.session("idle")
    assert "Use y.txt instead." in model.heard() and len(model.requests) == 2


def test_a_session_lives_while_any_process_has_it_open(machine, desk, model):
    connect(machine)
    first = terminal(machine)
    session = machine.session("idle", last_message="Done.")
    machine.finish(headless(machine, "--resume", session["id"]))
    desk.human.tell(session, "Count the stock.")
    hears(model, "Count the stock.")
    machine.session("idle")

    first.process.kill()
    Terminal(machine, "claude", "--resume", session["id"])
    time.sleep(5)
    desk.human.tell(machine.session("idle", can_be_woken=True), "Sweep the floor.")
    hears(model, "Sweep the floor.")


def test_the_words_on_an_allow_are_heard_once(machine, desk, model):
    connect(machine)
    model.script = [[call("Bash", command="touch x.txt")]]
    terminal(machine)
    desk.human.rule(machine.card(), "allow", words="Only this once.")
    machine.session("idle", last_message="Done.")
    assert model.heard().count("Only this once.") == 1 and "make it again" not in model.heard()


def test_an_instruction_sent_during_a_compaction_starts_a_turn(machine, desk, model):
    connect(machine)
    claude = terminal(machine)
    session = machine.session("idle", last_message="Done.")

    def summarise(_):
        desk.human.tell(session, "Count the stock.")
        time.sleep(2)
        return ["<summary>The shop is tidy.</summary>"]

    model.script = [summarise]
    claude.type("/compact")
    hears(model, "Count the stock.")


def test_an_idle_terminal_does_not_speak_for_a_working_one(machine, desk, model):
    connect(machine, **ALLOWED)
    first = terminal(machine)
    session = machine.session("idle", last_message="Done.")
    hooks_of_the_first = set(machine.hooks())
    second = Terminal(machine, "claude", "--resume", session["id"])
    eventually(lambda: second.shows("Tidy the shop") and set(machine.hooks()) - hooks_of_the_first, SECONDS)
    time.sleep(3)
    model.script = [[call("Bash", command="touch begun; sleep 20")]]
    first.type("Run the long job")
    eventually(machine.files, SECONDS)
    time.sleep(4)
    assert desk.human.sessions()[0]["state"] == "working"
    os.write(first.keyboard, b"\x1b")
    machine.session("idle")
