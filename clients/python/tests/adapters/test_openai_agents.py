import asyncio
import itertools

import with_openai_agents
from agents import Agent, Runner, RunState
from agents.testing import ScriptedModel, assistant_message, function_call
from contract import Contract
from forkdesk import AsyncDesk, Desk, Gate
from forkdesk.openai_agents import run, run_sync
from support import background, card, every_fork


def scripted(turns):
    ids = (f"call_{number}" for number in itertools.count())
    steps = [
        [assistant_message(text), *(function_call("deploy", {"env": env}, call_id=next(ids)) for env in envs)]
        for text, *envs in turns
    ]
    return ScriptedModel([*steps, [assistant_message("Finished")]])


def agent():
    return Agent(name="Releaser", model=scripted([("Ready.", "prod")]), tools=[with_openai_agents.deploy])


class TestOpenAIAgents(Contract):
    can_edit = False

    def run(self, turns, gate):
        asyncio.run(with_openai_agents.main(model := scripted(turns), gate))
        return repr(model.last_call.input)

    def test_a_parked_run_finds_its_fork(self, human):
        async def crash_and_resume(agent):
            parked = (await Runner.run(agent, "Go")).to_state().to_string()
            async with AsyncDesk() as desk:
                running = asyncio.create_task(run(desk, agent, await RunState.from_string(agent, parked), run_id="r1"))
                fork = await asyncio.to_thread(card, human)
                running.cancel()
                human.rule(fork, "allow")
                await run(desk, agent, await RunState.from_string(agent, parked), run_id="r1", gate=Gate(timeout=1))

        asyncio.run(crash_and_resume(agent()))
        assert self.deployed() == ["prod"] and len(every_fork(human)) == 1

    def test_another_run_with_the_same_call_id_asks_again(self, human):
        for choice in ["allow", "deny"]:
            done = background(run_sync, Desk(), agent(), "Go")
            human.rule(card(human), choice)
            done()
        assert self.deployed() == ["prod"]
