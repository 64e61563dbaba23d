"""The real Claude Code, set up by `forkdesk connect` alone."""

import json
import re

import pytest
from claude_code import connect, headless, hears, terminal
from desk import BINARY, OPTIONS, eventually
from model import call
from terminal import SECONDS

TOUCH = call("Bash", command="touch x.txt", description="Make a file")
ASK = call("mcp__forkdesk__ask", title="Drop the column?", options=OPTIONS)


def question(text, *labels, multi=False):
    options = [{"label": label, "description": f"Use {label}"} for label in labels]
    return {"question": text, "header": "Pick", "options": options, "multiSelect": multi}


@pytest.fixture(autouse=True)
def connected(machine):
    connect(machine)


def closed(desk, fork):
    return eventually(lambda: desk.human("fork.get", id=fork["id"])["fork"]["closed"], SECONDS)


def test_a_command_is_allowed_across_a_restart(machine, desk, model):
    model.script = [["I need a marker file.", TOUCH]]
    claude = headless(machine)
    fork = machine.card()
    assert (fork["asker"], fork["campaign"], fork["source"]["branch"]) == ("claude-code", "shop", "trunk")
    assert fork["background"] == {"prompt": "Tidy the shop", "explanation": "I need a marker file."}
    desk.kill()
    desk.start()
    assert machine.files() == []
    desk.human.rule(fork, "allow")
    machine.finish(claude)
    assert machine.files() == ["x.txt"]
    machine.finish(machine.start(BINARY, "doctor"))


def test_a_command_is_edited_and_the_model_knows(machine, desk, model):
    model.script = [[TOUCH]]
    claude = headless(machine)
    desk.human.rule(machine.card(), "allow", action={"tool": "Bash", "input": {"command": "touch y.txt"}})
    machine.finish(claude)
    assert machine.files() == ["y.txt"]
    assert "touch y.txt" in model.heard()


def test_a_write_is_denied_remembered_appealed_and_explained(machine, desk, model):
    write = call("Write", file_path=str(machine.project / "x.txt"), content="x")
    model.script = [[write], [write], ["Appeal: the build needs it.", write], ["Appeal: the linker.", write]]
    claude = headless(machine)
    desk.human.rule(machine.card(), "deny", words="Not today.")
    appeal = machine.card()
    assert appeal["appeal"] == "the build needs it."
    assert model.heard().count("Not today.") == 2
    desk.human("fork.remark", id=appeal["id"], words="Which part?")
    hears(model, "Which part?")
    assert "not a denial" in model.heard() and "Start it with" in model.heard()
    assert machine.files() == []
    explained = machine.card()
    assert explained["background"]["explanation"] == "Appeal: the linker."
    desk.human.rule(explained, "allow")
    machine.finish(claude)
    assert machine.files() == ["x.txt"]


def test_a_gate_holds_a_tool_that_is_allowed_and_blocks_it_while_the_desk_is_down(machine, desk, model):
    machine.finish(machine.start(BINARY, "connect", "claude-code", "--gate", "Bash"))
    model.script = [[TOUCH]]
    claude = headless(machine, "--allowedTools", "Bash")
    desk.human.rule(machine.card(), "allow")
    machine.finish(claude)
    desk.kill()
    model.script = [[call("Bash", command="touch y.txt")]]
    machine.finish(headless(machine, "--allowedTools", "Bash"))
    assert machine.files() == ["x.txt"]
    assert "Cannot reach the desk" in model.heard()


def test_questions_are_answered(machine, desk, model):
    questions = [
        question("Which database?", "SQLite", "Postgres"),
        question("Which checks?", "Lint", "Test", "Fuzz", multi=True),
        question("Which name?", "Shop", "Store"),
    ]
    model.script = [[call("AskUserQuestion", questions=questions)]]
    terminal(machine)
    database, checks, name = machine.cards(3)
    desk.human.rule(database, "Postgres", words="Version 17.")
    desk.human.rule(checks, "Lint", "Fuzz")
    desk.human.rule(name, words="Call it Bazaar.")
    for answer in '"Which database?"="Postgres"', "Version 17.", "Lint, Fuzz", "Call it Bazaar.":
        hears(model, answer)


def test_a_plan_is_sent_back_then_approved_with_edits_accepted(machine, desk, model):
    def write_plan(request):
        return [call("Write", file_path=re.search(r"/[^\s\"]+/plans/[\w-]+\.md", request)[0], content="# Plan\n1. Do")]

    edit = call("Write", file_path=str(machine.project / "x.txt"), content="x")
    model.script = [write_plan, [call("ExitPlanMode")], ["Appeal: tests are in.", call("ExitPlanMode")], [edit]]
    terminal(machine, "plan")
    desk.human.rule(machine.card(), "deny", words="Add tests.")
    hears(model, "Add tests.")
    fork = machine.card()
    assert (fork["title"], fork["action"]["input"]["plan"]) == ("Approve a plan", "# Plan\n1. Do")
    accepting = {**fork["action"]["input"], "mode": "acceptEdits"}
    desk.human.rule(fork, "allow", action={"tool": "ExitPlanMode", "input": accepting})
    eventually(lambda: machine.files() == ["x.txt"], SECONDS)


def test_what_the_terminal_answers_leaves_the_desk(machine, desk, model):
    asking = call("AskUserQuestion", questions=[question("Which database?", "SQLite", "Postgres")])
    model.script = [[TOUCH], [asking], [call("Bash", command="touch y.txt")]]
    claude = terminal(machine)
    ends = []
    for prompt, keys in ("Do you want to proceed?", "\r"), ("Use Postgres", "2"), ("Do you want to proceed?", "\x1b"):
        fork = machine.card()
        claude.answer(prompt, keys)
        ends.append(closed(desk, fork))
    assert [end["how"] for end in ends] == ["answered_elsewhere"] * 3
    assert [end["reason"].split(" in ")[0] for end in ends] == ["Allowed", "Answered", "Answered or dismissed"]
    assert ends[1]["answer"]["choices"] == ["Postgres"]
    assert machine.files() == ["x.txt"]


def test_the_terminal_works_while_the_desk_is_down(machine, desk, model):
    desk.kill()
    model.script = [[TOUCH]]
    terminal(machine).answer("Do you want to proceed?", "\r")
    eventually(lambda: machine.files() == ["x.txt"], SECONDS)


def test_a_ruling_wakes_a_terminal_that_stayed_free_even_after_clear(machine, desk, model):
    model.script = [["Ready."], [ASK], ["Asked."], ["Chatting."]]
    claude = terminal(machine)
    claude.answer("Ready.", "/clear\r")
    claude.answer("/clear", "Ask me\r")
    fork = machine.card()
    claude.answer("Asked.", "Meanwhile\r")
    eventually(lambda: claude.shows("Chatting."), SECONDS)
    desk.human.rule(fork, "keep", words="Keep it a while.")
    hears(model, "Keep it a while.")


def test_a_terminal_is_woken_again_and_again_with_no_prompt_between(machine, desk, model):
    rounds = 12
    model.script = [[ASK], ["Asked."]] * rounds
    terminal(machine)
    for number in range(rounds):
        fork = machine.card()
        eventually(lambda: len(model.script) % 2 == 0, SECONDS)
        desk.human.rule(fork, "keep", words=f"Round {number}.")
        hears(model, f"Round {number}.")


def test_a_headless_run_waits_for_its_answer_and_hears_a_change_of_mind_on_resuming(machine, desk, model):
    model.script = [[ASK], ["Asked."]]
    claude = headless(machine)
    fork = machine.card()
    assert (fork["kind"], fork["campaign"], fork["background"]["prompt"]) == ("question", "shop", "Tidy the shop")
    assert "Search `precedents` first" in json.dumps(model.requests[0])
    eventually(lambda: not model.script)
    ruled = desk.human.rule(fork, "keep", words="Keep it a while.")
    machine.finish(claude)
    assert "Keep it a while." in model.heard()

    desk.human.rule(fork, "drop", words="Drop it after all.", supersedes=ruled["ruling"]["id"])
    machine.finish(headless(machine, "--resume", fork["source"]["session"]))
    assert model.heard().count("Drop it after all.") == 1
