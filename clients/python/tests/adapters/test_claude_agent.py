"""Drives the CLI that the SDK bundles, against a model scripted on loopback."""

import asyncio
import json
import os
import re
import uuid
from pathlib import Path

import pytest
import with_claude_agent
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient
from contract import Contract
from desk import eventually
from forkdesk import AsyncDesk, Gate
from forkdesk.claude_agent import with_desk
from support import background, card, cards, every_fork, serving


def stream(text, calls):
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": text})] if text else []
    for name, input in calls:
        start = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(input)}))
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    events = [{"type": "message_start", "message": {**message, "usage": usage}}]
    for index, (start, delta) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    stop = {"stop_reason": "tool_use" if calls else "end_turn"}
    events += [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


@pytest.fixture(autouse=True)
def scratch_cli(server, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)


def converse(turns, main):
    """A turn is a text and calls, or a function from the request's text to those."""
    turns, heard = list(turns), []

    def model(path, body):
        request = json.loads(body)
        if not path.startswith("/v1/messages?") or not request.get("tools"):
            return 200, "text/event-stream", stream("Fine", [])
        heard.append(json.dumps(request["messages"]))
        turn = turns.pop(0) if turns else ("Finished", [])
        return 200, "text/event-stream", stream(*(turn(body.decode()) if callable(turn) else turn))

    with serving(model) as url:
        os.environ["ANTHROPIC_BASE_URL"] = url
        asyncio.run(main)
    return heard[-1]


class TestClaudeAgent(Contract):
    tool = "Bash"

    def input(self, env):
        return {"command": f"touch {env}"}

    def deployed(self):
        return sorted(path.name for path in Path().iterdir())

    def run(self, turns, gate):
        turns = [(text, [("Bash", self.input(env)) for env in envs]) for text, *envs in turns]
        return converse(turns, self.main(gate))

    def main(self, gate):
        return with_claude_agent.main("Go", gate)

    def deny_prod_and_allow_dev(self, human):
        # The CLI asks about one command at a time.
        human.rule(card(human), "deny")
        human.rule(card(human), "allow")


def question(text, multi=False):
    options = [{"label": label, "description": f"Take {label}"} for label in ["Red", "Blue"]]
    return {"question": text, "header": "Pick", "options": options, "multiSelect": multi}


def ask(*questions):
    turn = ("", [("AskUserQuestion", {"questions": questions})])
    return background(converse, [turn], with_claude_agent.main("Go", Gate()))


def test_questions_are_seen_together_and_answered(human):
    heard = ask(question("One?"), question("Many?", multi=True), question("Other?"))
    one, many, other = cards(human, 3)
    human.rule(one, "Red", words="A dark one")
    human.rule(many, "Red", "Blue")
    human.rule(other, words="Green")
    for answer in [r"One\?.{1,8}Red", "A dark one", r"Many\?.{1,8}Red, Blue", r"Other\?.{1,8}Green"]:
        assert re.search(answer, heard())


def test_a_remark_on_a_question_asks_for_an_explanation(human):
    heard = ask(question("One?"), question("Two?"))
    human("fork.remark", id=cards(human, 2)[0]["id"], words="For what?")
    assert "For what?" in heard() and "not a denial" in heard()
    assert not human.open_forks()


@pytest.mark.parametrize("accept_edits", [True, False])
def test_a_plan_can_switch_to_accepting_edits(human, accept_edits):
    def write_plan(request):
        return "", [("Write", {"file_path": re.search(r"/[\w/.-]+/plans/[\w-]+\.md", request)[0], "content": "# Plan"})]

    edit = ("Write", {"file_path": str(Path("made").absolute()), "content": "x"})
    turns = [write_plan, ("", [("ExitPlanMode", {})]), ("", [edit])]
    heard = background(converse, turns, with_claude_agent.main("Go", Gate(), "plan"))
    action = (plan := card(human))["action"]
    assert (action["tool"], action["input"]["plan"]) == ("ExitPlanMode", "# Plan")
    if accept_edits:
        human.rule(plan, "allow", action={**action, "input": {**action["input"], "mode": "acceptEdits"}})
    else:
        human.rule(plan, "allow")
        human.rule(card(human), "deny")
    heard()
    assert Path("made").exists() == accept_edits


def test_an_interrupt_clears_the_card(human):
    async def main():
        async with AsyncDesk() as desk:
            options = with_desk(desk, ClaudeAgentOptions(permission_mode="default"))
            async with ClaudeSDKClient(options) as claude:
                await claude.query("Go")
                await asyncio.to_thread(card, human)
                await claude.interrupt()
                await asyncio.to_thread(eventually, lambda: not human.open_forks())

    converse([("", [("Bash", {"command": "touch prod"})])], main())
    assert [fork["status"] for fork in every_fork(human)] == ["withdrawn"]
    assert not Path("prod").exists()
