"""LangChain: an agent's middleware. Run the agent with `invoke` or `ainvoke`."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.agents.middleware.types import ToolCallRequest
from langchain_core.messages import ToolMessage
from langgraph.types import Command

from .gate import digest
from .langgraph import NOTES, ainvoke, invoke
from .model import Action

__all__ = ["DeskMiddleware", "ainvoke", "invoke"]

Result = ToolMessage | Command[Any]


class DeskMiddleware(HumanInTheLoopMiddleware[Any, Any, Any]):
    """`HumanInTheLoopMiddleware` that adds the human's words to the tool's result, as `approve` cannot carry them."""

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]) -> Result:
        return super().wrap_tool_call(request, lambda call: _with_note(call, handler(call)))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        async def noted(call: ToolCallRequest) -> Result:
            return _with_note(call, await handler(call))

        return await super().awrap_tool_call(request, noted)


def _with_note(request: ToolCallRequest, result: Result) -> Result:
    call = request.tool_call
    notes = request.runtime.config.get("configurable", {}).get(NOTES)
    note = notes and notes.pop(digest(Action(call["name"], call["args"]).to_json()), None)
    if not note:
        return result
    update = result.update if isinstance(result, Command) else {"messages": [result]}
    for message in update.get("messages", ()) if isinstance(update, dict) else ():
        if isinstance(message, ToolMessage) and message.tool_call_id == call["id"]:
            said = message.content
            message.content = f"{said}\n\n{note}" if isinstance(said, str) else [*said, {"type": "text", "text": note}]
    return result
