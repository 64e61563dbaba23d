"""An OpenAI Agents SDK agent whose deploys need a ruling: python with_openai_agents.py MODEL"""

import asyncio
import sys

from agents import Agent, Model, function_tool
from forkdesk import AsyncDesk, Gate
from forkdesk.openai_agents import run


@function_tool(needs_approval=True)
def deploy(env: str) -> str:
    """Deploys the site."""
    print("Deployed to", env)
    return "Done"


async def main(model: str | Model, gate: Gate) -> None:
    async with AsyncDesk() as desk:
        result = await run(desk, Agent(name="Releaser", model=model, tools=[deploy]), "Deploy to prod", gate=gate)
    print(result.final_output)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], Gate(campaign="site")))
