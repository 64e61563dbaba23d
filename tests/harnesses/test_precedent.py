"""Precedent and guidelines with the real harnesses, and the real model for search."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import codex_cli
import pytest
from claude_code import connect, hears, terminal
from desk import ROOT, eventually
from model import call
from terminal import SECONDS

RULED = "Should we operate Postgres ourselves or rent a managed database?"
REWORDED = "Self-host the SQL server, or pay a cloud provider?"
DIFFERENT = "Should we operate the mail server ourselves or rent a managed one?"
GUIDELINE = "Never spend over $20 without asking."


@pytest.fixture
def notices(desk):
    """The bodies of the notices that the desk sends."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield (
            lambda: (
                desk.human("notice.add", service="webhook", url=f"http://127.0.0.1:{server.server_port}") and received
            )
        )
        server.shutdown()


def through_its_own_tool(title):
    options = [{"label": label, "description": label} for label in ("Ours", "Rented")]
    return call(
        "AskUserQuestion", questions=[{"question": title, "header": "Host", "options": options, "multiSelect": False}]
    )


def through_mcp(title):
    return call(
        "mcp__forkdesk__ask", title=title, options=[{"label": label, "text": label} for label in ("Ours", "Rented")]
    )


def held_fork(request, ruled):
    return next(id for id in reversed(re.findall(r"\bf-[0-9a-z]{12}", request)) if id != ruled["id"])


@pytest.mark.parametrize("ask", [through_its_own_tool, through_mcp])
def test_a_reworded_question_is_settled_with_no_notice_and_a_different_one_arrives(machine, desk, model, notices, ask):
    (desk.data / "model").symlink_to(ROOT / "target/model")
    connect(machine)
    other = desk.agent("other")
    ruled = desk.human.rule(other.ask(RULED, campaign="elsewhere"), words="Rent it. We have no one on call.")
    eventually(lambda: other("precedent.search", query=REWORDED)["precedents"], SECONDS)
    received = notices()

    def follow(request):
        assert "We have no one on call." in json.dumps(json.loads(request)["messages"][-3:])
        fork = held_fork(request, ruled)
        return [call("mcp__forkdesk__withdraw", id=fork, settled_by=ruled["ruling"]["id"], reason="Same database.")]

    def insist(request):
        if ask is through_mcp:
            return [call("mcp__forkdesk__revise", id=held_fork(request, ruled), differs="This is mail.")]
        return ["This is mail.", ask(DIFFERENT)]

    model.script = [[ask(REWORDED)], follow, [ask(DIFFERENT)], insist]
    terminal(machine)
    arrived = eventually(lambda: [fork for fork in desk.human.open_forks() if fork.get("differs")], SECONDS)[0]
    assert (arrived["title"], arrived["differs"]) == (DIFFERENT, "This is mail.")
    eventually(lambda: any(arrived["id"] in notice for notice in received), SECONDS)
    settled = next(fork for fork in desk.human("fork.list")["forks"] if fork["title"] == REWORDED)
    assert settled["closed"]["settled_by"] == ruled["ruling"]["id"]
    assert not any(settled["id"] in notice or REWORDED in notice for notice in received)

    desk.human.rule(arrived, "Ours", words="Mail stays here.")
    hears(model, "Mail stays here.")
    machine.session("idle")
    desk.human("fork.reopen", id=settled["id"])
    hears(model, "does not settle this")
    machine.session("waiting")
    desk.human.rule(settled, "Ours", words="This one we host.")
    hears(model, "This one we host.")


def test_claude_code_has_a_guideline_at_its_start_and_after_a_compaction(machine, desk, model):
    connect(machine)
    desk.human("ruling.record", title="Spending", words=GUIDELINE, campaign="shop", guideline="campaign")
    claude = terminal(machine)
    hears(model, GUIDELINE)
    machine.session("idle", last_message="Done.")
    model.script = [["<summary>The shop is tidy.</summary>"]]
    claude.type("/compact")
    eventually(lambda: claude.shows("Compacted"), SECONDS)
    time.sleep(1)
    claude.type("Count the stock")
    hears(model, "Count the stock")
    assert "The shop is tidy." in model.heard() and model.heard().count(GUIDELINE) == 1


def test_codex_has_a_guideline_at_its_start_and_after_a_compaction(machine, desk, model):
    codex_cli.connect(machine, model)
    desk.human("ruling.record", title="Spending", words=GUIDELINE, guideline="everywhere")
    codex = codex_cli.terminal(machine)
    hears(model, GUIDELINE)
    machine.session("idle", last_message="Done.")
    codex.type("/compact")
    eventually(lambda: codex.shows("compacted"), SECONDS)
    codex.type("Count the stock")
    hears(model, "Count the stock")
    assert model.heard().count(GUIDELINE) == 1
