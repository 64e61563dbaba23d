"""A LangChain agent whose deploys need a ruling: python with_langchain.py PROVIDER:MODEL"""

import sys
import uuid

from forkdesk import Desk, Gate
from forkdesk.langchain import DeskMiddleware, invoke
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver


@tool
def deploy(env: str) -> str:
    """Deploys the site."""
    print("Deployed to", env)
    return "Done"


def main(model: str | BaseChatModel, gate: Gate) -> None:
    agent = create_agent(model, [deploy], middleware=[DeskMiddleware({"deploy": True})], checkpointer=InMemorySaver())
    task = {"messages": [("user", "Deploy to prod")]}
    with Desk() as desk:
        result = invoke(desk, agent, task, {"configurable": {"thread_id": uuid.uuid4().hex}}, gate=gate)
    print(result["messages"][-1].text)


if __name__ == "__main__":
    main(sys.argv[1], Gate(campaign="site"))
