"""An OpenHands agent whose every action needs a ruling: python with_openhands.py PROVIDER/MODEL"""

import sys
from collections.abc import Sequence
from typing import Any, Self

from forkdesk import Desk, Gate
from forkdesk.openhands import run
from openhands.sdk import (
    LLM,
    Action,
    Agent,
    BaseConversation,
    LocalConversation,
    Observation,
    Tool,
    ToolDefinition,
    register_tool,
)
from openhands.sdk.security.confirmation_policy import AlwaysConfirm
from openhands.sdk.tool import ToolExecutor


class DeployAction(Action):
    env: str


class DeployObservation(Observation):
    pass


class Deployer(ToolExecutor[DeployAction, DeployObservation]):
    def __call__(self, action: DeployAction, conversation: LocalConversation | None = None) -> DeployObservation:
        print("Deployed to", action.env)
        return DeployObservation.from_text("Done")


class DeployTool(ToolDefinition[DeployAction, DeployObservation]):
    @classmethod
    def create(cls, *_: Any, **__: Any) -> Sequence[Self]:
        return [cls(description="Deploys the site.", action_type=DeployAction, executor=Deployer())]


register_tool("deploy", DeployTool)


def start(llm: LLM) -> BaseConversation:
    agent = Agent(llm=llm, tools=[Tool(name="deploy")])
    conversation: BaseConversation = LocalConversation(agent, workspace=".", visualizer=None)
    conversation.set_confirmation_policy(AlwaysConfirm())
    conversation.send_message("Deploy to prod")
    return conversation


def main(llm: LLM, gate: Gate) -> None:
    with Desk() as desk:
        run(desk, start(llm), gate=gate)


if __name__ == "__main__":
    main(LLM(model=sys.argv[1]), Gate(campaign="site"))
