import asyncio
import uuid

import pytest
import with_langchain
from contract import Contract
from forkdesk import AsyncDesk, Desk, Gate
from forkdesk.langchain import DeskMiddleware, ainvoke, invoke
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from support import background, card, every_fork

TASK = {"messages": [("user", "Go")]}
THREAD = {"configurable": {"thread_id": "t1"}}


class Model(GenericFakeChatModel):
    heard: str = ""

    def bind_tools(self, *_, **__):
        return self

    def _generate(self, messages, *args, **kwargs):
        self.heard = repr([message.content for message in messages])
        return super()._generate(messages, *args, **kwargs)


def scripted(turns):
    def call(env):
        return {"name": "deploy", "args": {"env": env}, "id": uuid.uuid4().hex}

    said = [AIMessage(text, tool_calls=[call(env) for env in envs]) for text, *envs in turns]
    return Model(messages=iter([*said, AIMessage("Finished")]))


def agent(model, review=True, mode="batched"):
    middleware = DeskMiddleware({"deploy": review}, interrupt_mode=mode)
    return create_agent(model, [with_langchain.deploy], middleware=[middleware], checkpointer=InMemorySaver())


class TestBatched(Contract):
    def run(self, turns, gate):
        with_langchain.main(model := scripted(turns), gate)
        return model.heard

    @pytest.mark.parametrize("mode", ["batched", "per_call"])
    def test_where_edits_are_off_the_model_makes_the_edited_call(self, human, mode):
        graph = agent(scripted([("", "prod"), ("", "dev")]), {"allowed_decisions": ["approve", "reject"]}, mode)
        done = background(invoke, Desk(), graph, TASK, THREAD)
        human.rule(card(human), "allow", action={"tool": "deploy", "input": {"env": "dev"}})
        done()
        assert self.deployed() == ["dev"] and len(every_fork(human)) == 1

    @pytest.mark.parametrize("mode", ["batched", "per_call"])
    def test_a_resumed_thread_finds_its_fork(self, human, mode):
        graph = agent(scripted([("Ready.", "prod")]), mode=mode)

        async def crash():
            async with AsyncDesk() as desk:
                running = asyncio.create_task(ainvoke(desk, graph, TASK, THREAD))
                fork = await asyncio.to_thread(card, human)
                running.cancel()
                return fork

        human.rule(asyncio.run(crash()), "allow")
        invoke(Desk(), graph, None, THREAD, gate=Gate(timeout=1))
        assert self.deployed() == ["prod"]
        assert [fork["source"]["session"] for fork in every_fork(human)] == ["t1"]


class TestPerCallAndAsync(Contract):
    def run(self, turns, gate):
        async def main():
            async with AsyncDesk() as desk:
                await ainvoke(desk, agent(model, mode="per_call"), TASK, THREAD, gate=gate)

        model = scripted(turns)
        asyncio.run(main())
        return model.heard
