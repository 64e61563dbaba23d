import asyncio
import json
import uuid

import with_openhands
from contract import Contract
from forkdesk import AsyncDesk, Desk, Gate
from forkdesk.openhands import arun, run
from openhands.sdk import Message, TextContent
from openhands.sdk.llm import MessageToolCall
from openhands.sdk.testing import TestLLM as ScriptedLLM
from support import background, card, every_fork

heard = []


class Model(ScriptedLLM):
    def completion(self, messages, *args, **kwargs):
        heard[:] = messages[1:]
        return super().completion(messages, *args, **kwargs)


def scripted(turns):
    def call(env):
        arguments = json.dumps({"env": env})
        return MessageToolCall(id=uuid.uuid4().hex, name="deploy", arguments=arguments, origin="completion")

    return Model.from_messages(
        [
            Message(role="assistant", content=[TextContent(text=text)], tool_calls=[call(env) for env in envs] or None)
            for text, *envs in [*turns, ("Finished",)]
        ]
    )


class TestOpenHands(Contract):
    can_edit = takes_words = False

    def run(self, turns, gate):
        with_openhands.main(scripted(turns), gate)
        return repr(heard)

    def test_parallel_calls_get_a_ruling_each(self, human):
        told = self.start(("", "prod", "dev"), ("", "dev"))
        self.deny_prod_and_allow_dev(human)
        assert "Make it again unchanged" in told()
        assert self.deployed() == ["dev"] and len(every_fork(human)) == 2

    def test_a_conversation_that_already_waits_is_not_approved_by_resuming(self, human):
        conversation = with_openhands.start(scripted([("", "prod")]))

        async def crash():
            async with AsyncDesk() as desk:
                running = asyncio.create_task(arun(desk, conversation))
                fork = await asyncio.to_thread(card, human)
                running.cancel()
                return fork

        fork = asyncio.run(crash())
        assert fork["source"]["session"] == str(conversation.id)
        conversation.send_message("Carry on")
        done = background(run, Desk(), conversation, gate=Gate())
        human.rule(fork, "deny")
        done()
        assert self.deployed() == [] and len(every_fork(human)) == 1
