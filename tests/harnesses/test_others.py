"""The real OpenCode, Copilot CLI and Qwen Code, set up by `forkdesk connect` alone."""

import os
import signal
import time
from pathlib import Path

import pytest
from claude_code import hears
from desk import BINARY, OPTIONS, eventually
from model import call
from others import TASK, Copilot, OpenCode, QwenCode
from terminal import SECONDS


@pytest.fixture(params=[OpenCode, Copilot, QwenCode])
def harness(request, machine, model):
    harness = request.param(machine, model)
    machine.connect(harness.name)
    return harness


def only(*harnesses):
    return pytest.mark.parametrize("harness", harnesses, indirect=True)


def ask(harness, title="Drop the column?"):
    return call(f"{harness.ours}ask", title=title, options=OPTIONS)


def closed(desk, fork):
    return eventually(lambda: desk.human("fork.get", id=fork["id"])["fork"]["closed"], SECONDS)


def test_a_terminal_brings_its_approvals_and_its_own_questions(machine, desk, model, harness):
    machine.finish(machine.start(BINARY, "doctor"))
    model.script = [
        ["I need a marker file.", harness.shell("touch x.txt")],
        [harness.shell("touch y.txt")],
        ["Appeal: the build needs it", harness.shell("touch y.txt")],
        [harness.question("Which colour?", "red", "blue")],
        ["The shop is tidy."],
    ]
    harness.terminal()
    fork = machine.card()
    assert (fork["asker"], fork["campaign"], fork["action"]["tool"]) == (harness.name, "shop", "Bash")
    assert fork["background"] == {"prompt": TASK, "explanation": "I need a marker file."}
    assert machine.session("waiting", task=TASK)["harness"] == harness.name
    assert "Silence is never an answer" in str(model.requests[-1])
    desk.kill()
    desk.start()
    desk.human.rule(fork, "allow", words="Only this once.")
    desk.human.rule(machine.card(), "deny", words="Not today.")
    appeal = machine.card()
    assert appeal["appeal"] == "the build needs it"
    desk.human.rule(appeal, "deny")
    asked = machine.card()
    assert (asked["kind"], asked["title"]) == ("question", "Which colour?")
    if isinstance(harness, Copilot):
        desk.human.rule(asked, values={"pick": "blue"}, words="As the sky: <é>.")
    else:
        desk.human.rule(asked, "blue", words="As the sky: <é>.")
    machine.session("idle", last_message="The shop is tidy.")
    assert machine.files() == ["x.txt"]
    assert [model.heard().count(words) for words in ["Only this once.", "Not today.", "As the sky: <é>."]] == [1, 1, 1]
    assert not desk.human("fork.list", uncollected=True, asker=harness.name)["forks"]


def test_the_everyday_pack_covers_its_own_tools(machine, desk, model, harness):
    desk.human("standing.add", scope={"effect": "allow", "pack": "everyday"})
    model.script = [
        [harness.write("a.txt", "one\n")],
        [harness.edit("a.txt", "one", "two")],
        [harness.shell("cp a.txt b.txt")],
        [harness.write(".env", "KEY=1\n")],
    ]
    harness.terminal()
    assert machine.card()["risks"]
    assert (machine.project / "b.txt").read_text() == "two\n"


def test_a_ruling_resumes_the_session_that_asked(machine, desk, model, harness):
    desk.human("ruling.record", title="Prices", words="Always store cents.", guideline="everywhere")
    model.script = [[ask(harness)], ["Asked."]]
    harness.terminal()
    fork = machine.card()
    session = machine.session("waiting", last_message="Asked.")
    assert (fork["source"]["session"], fork["campaign"]) == (session["id"], "shop")
    assert "Always store cents." in str(model.requests[-1])
    desk.human.rule(fork, "keep", words="Keep it a while.")
    hears(model, "Keep it a while.")
    machine.session("idle", last_message="Done.", task=TASK)
    assert model.heard().count("Keep it a while.") == 1


@only(OpenCode, QwenCode)
def test_an_idle_terminal_is_woken_by_an_instruction(machine, desk, model, harness):
    terminal = harness.terminal()
    for words in "Leave the till alone.", "Now sweep.":
        session = machine.session("idle", last_message="Done.", can_be_woken=True)
        desk.human.tell(session, words)
        hears(model, words)
    machine.session("idle", last_prompt=TASK)
    assert machine.deliveries() == ["delivered"] * 2 and model.heard().count("Leave the till alone.") == 1
    terminal.type("/exit")
    machine.session("ended")
    eventually(lambda: not machine.hooks())


def test_it_hears_mid_turn_and_a_pause_holds_it(machine, desk, model, harness):
    model.script = [[harness.shell(f"sleep 0.5; touch {number}.txt")] for number in range(20)]
    running = harness.unattended()
    desk.human.tell(machine.session("working"), "Leave the till alone.")
    hears(model, "Leave the till alone.")
    desk.human("pause.set", agent=harness.name, paused=True)
    running.communicate(timeout=SECONDS)
    assert len(machine.files()) < 10 and not desk.human("fork.list", kind="approval")["forks"]
    assert bool(model.script) == isinstance(harness, OpenCode), "only OpenCode can be made to end its turn"
    # With no terminal, Qwen Code runs no hook as it ends.
    machine.session("idle" if isinstance(harness, QwenCode) else "ended")
    eventually(lambda: not machine.hooks())


def test_a_gate_passes_one_call_and_blocks_the_rest(machine, desk, model, harness):
    machine.finish(machine.start(BINARY, "connect", harness.name, "--gate", "Bash"))
    assert "already right" in machine.finish(machine.start(BINARY, "connect", harness.name))
    model.script = [[harness.shell(f"touch {name}.txt")] for name in "xy"]
    running = harness.unattended()
    desk.human.rule(machine.card(), "allow")
    desk.human.rule(machine.card(), "deny")
    machine.finish(running)
    desk.kill()
    model.script = [[harness.shell("touch z.txt")]]
    machine.finish(harness.unattended())
    assert machine.files() == ["x.txt"] and "got no ruling" in model.heard()


@only(Copilot, QwenCode)
def test_with_no_terminal_its_turn_is_held_for_the_answer(machine, desk, model, harness):
    model.script = [[ask(harness)], ["Asked."]]
    running = harness.unattended()
    fork = machine.card()
    machine.session("waiting", last_message="Asked.")
    desk.human.rule(fork, "keep", words="Keep it a while.")
    machine.finish(running)
    assert "Keep it a while." in model.heard()


@only(Copilot, QwenCode)
def test_an_answer_past_the_last_resume_is_kept_for_later(machine, desk, model, harness):
    def asks(number):
        return [[call(f"{harness.ours}ask", title=f"Shelf {number}?", options=OPTIONS, differs="Another")], ["Asked."]]

    model.script = [turn for number in range(8) for turn in asks(number)]
    running = harness.unattended()
    for number in range(8):
        fork = machine.card()
        eventually(lambda number=number: len(model.script) == 14 - 2 * number, SECONDS)
        desk.human.rule(fork, "keep", words=f"Answer {number}.")
    machine.finish(running)
    assert "Answer 6." in model.heard() and "Answer 7." not in model.heard()
    assert [fork["title"] for fork in desk.human("fork.list", uncollected=True, kind="question")["forks"]] == [
        "Shelf 7?"
    ]


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


@only(Copilot)
def test_the_pack_asks_before_copilot_deletes_a_file_or_moves_a_secret(machine, desk, model, harness):
    desk.human("standing.add", scope={"effect": "allow", "pack": "everyday"})
    machine.env["COPILOT_MODEL"] = "gpt-5.2-codex"
    for name in "a.txt", ".env":
        (machine.project / name).write_text("one\n")
    hunk = ["@@", "-one", "+two"]
    patches = [["*** Delete File: a.txt"], ["*** Update File: .env", "*** Move to: env.txt", *hunk]]
    patches.append(["*** Update File: a.txt", "*** Move to: b.txt", *hunk])
    model.script = [[call("apply_patch", input=patch(*lines))] for lines in patches]
    running = machine.start("copilot", "-p", TASK)
    for shown in f"Delete File: {machine.project}/a.txt", f"Update File: {machine.project}/.env\n*** Move to":
        fork = machine.card()
        assert shown in fork["action"]["input"]["command"]
        desk.human.rule(fork, "deny")
    machine.finish(running)
    assert (machine.project / ".env").exists() and (machine.project / "b.txt").read_text() == "two\n"


@only(Copilot)
def test_an_answer_after_esc_comes_with_the_next_prompt(machine, desk, model, harness):
    model.script = [[harness.question("Which colour?", "red", "blue")]]
    terminal = harness.terminal()
    fork = machine.card()
    # A second Esc interrupts only if it follows the first at once.
    for pause in 2, 0.3:
        time.sleep(pause)
        os.write(terminal.keyboard, b"\x1b")
    time.sleep(1)
    desk.human.rule(fork, values={"pick": "blue"}, words="As the sky.")
    terminal.says("aborted")
    terminal.type("Go on")
    hears(model, "As the sky.")


@only(Copilot)
def test_a_killed_harness_takes_its_card_with_it(machine, desk, model, harness):
    model.script = [[harness.shell("touch x.txt")]]
    harness.terminal()
    fork = machine.card()
    (hook,) = machine.hooks()
    os.kill(int(Path(f"/proc/{hook}/stat").read_text().rsplit(")")[-1].split()[1]), signal.SIGKILL)
    assert closed(desk, fork)


@only(OpenCode, QwenCode)
def test_a_gate_holds_the_other_tools_that_do_the_same(machine, desk, model, harness):
    assert machine.start(BINARY, "connect", harness.name, "--gate", "Bash(").wait(SECONDS) == 2
    machine.finish(machine.start(BINARY, "connect", harness.name, "--gate", "Bash|Write"))
    if isinstance(harness, OpenCode):
        settings = machine.home / ".config/opencode/opencode.json"
        settings.write_text(settings.read_text().replace('/mock"', '/gpt-5"').replace('{"mock": {}}', '{"gpt-5": {}}'))
        model.script = [[call("apply_patch", patchText=patch("*** Add File: x.txt", "+one"))]]
    else:
        monitor = call("tool_call", name="monitor", arguments={"command": "touch x.txt", "description": "Watch"})
        model.script = [[call("tool_search", query="select:monitor")], [monitor]]
    running = harness.unattended()
    desk.human.rule(machine.card(), "deny")
    machine.finish(running)
    assert machine.files() == []


@pytest.mark.parametrize("denied", ["a", "ab"])
@only(OpenCode)
def test_opencode_goes_on_when_some_of_its_calls_are_denied(machine, desk, model, harness, denied):
    model.script = [[harness.shell(f"touch {name}") for name in "abc"]]
    harness.terminal()
    eventually(lambda: len(desk.human.open_forks()) == 3, SECONDS)
    cards = {fork["action"]["input"]["command"][-1]: fork for fork in desk.human.open_forks()}
    for name in "abc":
        desk.human.rule(cards[name], "deny" if name in denied else "allow", words=f"Mind the {name}.")
        time.sleep(0.5)
    machine.session("idle", last_message="Done.")
    assert machine.files() == [name for name in "abc" if name not in denied]
    assert all(f"Mind the {name}." in model.heard() for name in "abc")


@only(Copilot)
def test_copilots_own_denials_are_not_overridden(machine, desk, model, harness):
    desk.human("standing.add", scope={"effect": "allow", "pack": "everyday"})
    model.script = [[harness.shell("touch x.txt")]]
    machine.finish(machine.start("copilot", "--deny-tool=shell(touch)", "-p", TASK))
    assert machine.files() == [] and not model.script


@only(QwenCode)
def test_qwen_runs_an_edit_and_asks_as_its_new_session_after_a_clear(machine, desk, model, harness):
    model.script = [[harness.shell("touch x.txt")]]
    terminal = harness.terminal()
    fork = machine.card()
    desk.human.rule(fork, "allow", action={"tool": "Bash", "input": {**fork["action"]["input"], "command": "touch y"}})
    machine.session("idle", last_message="Done.")
    assert machine.files() == ["y"]
    terminal.type("/clear")
    eventually(lambda: len(desk.human.sessions()) == 2)
    model.script = [[ask(harness)], ["Asked."]]
    # It drops what is typed while it redraws.
    time.sleep(3)
    terminal.type("Ask me")
    asked = machine.card()
    assert asked["source"]["session"] == machine.session("waiting")["id"] != fork["source"]["session"]


@only(OpenCode)
def test_opencodes_terminal_can_answer_first_and_interrupt(machine, desk, model, harness):
    model.script = [[harness.shell("touch x.txt")], [harness.question("Which colour?", "red", "blue")]]
    model.script.append([harness.shell("sleep 30")])
    terminal = harness.terminal()
    fork = machine.card()
    terminal.answer("Allow once", "\r")
    assert closed(desk, fork)["how"] == "answered_elsewhere"
    asked = machine.card()
    terminal.answer("Use blue", "\r")
    assert closed(desk, asked)["answer"]["choices"] == ["red"] and machine.files() == ["x.txt"]
    desk.human.rule(machine.card(), "allow")
    machine.session("working")
    terminal.answer("interrupt", "\x1b")
    terminal.answer("again", "\x1b")
    machine.session("idle", can_be_woken=True, needs_a_human=False)


@only(OpenCode)
def test_opencodes_subagent_asks_once_for_a_call_that_needs_two_permissions(machine, desk, model, harness):
    outside = machine.home / "notes.txt"
    model.script = [
        [call("task", description="Note", prompt="Take a note", subagent_type="general")],
        [call("write", filePath=str(outside), content="one\n")],
    ]
    harness.terminal()
    fork = machine.card()
    assert (fork["source"]["subagent"], fork["source"]["session"]) == ("general", machine.session("waiting")["id"])
    desk.human.rule(fork, "allow")
    machine.session("idle")
    assert outside.read_text() == "one\n" and len(desk.human.sessions()) == 1


@only(OpenCode, QwenCode)
def test_a_question_that_was_answered_before_goes_back_to_the_model(machine, desk, model, harness):
    model.script = [[harness.question("Which colour is the door?", "red", "blue")] for _ in range(2)]
    harness.terminal()
    desk.human.rule(machine.card(), "blue")
    machine.session("idle", last_message="Done.")
    assert "decided already" in model.heard()


@only(OpenCode, Copilot, QwenCode)
def test_a_model_that_fails_shows_on_the_desk(machine, model, harness):
    model.status = 400
    harness.terminal()
    assert machine.session("failed")["failure"]
