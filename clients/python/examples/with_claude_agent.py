"""A Claude agent whose permission requests, questions and plans go to the desk: python with_claude_agent.py TASK"""

import asyncio
import sys

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, PermissionMode, ResultMessage
from forkdesk import AsyncDesk, Gate
from forkdesk.claude_agent import with_desk


async def main(task: str, gate: Gate, mode: PermissionMode = "default") -> None:
    async with AsyncDesk() as desk:
        options = with_desk(desk, ClaudeAgentOptions(permission_mode=mode), gate=gate)
        async with ClaudeSDKClient(options) as claude:
            await claude.query(task)
            async for message in claude.receive_response():
                if isinstance(message, ResultMessage):
                    print(message.result)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], Gate(campaign="site")))
