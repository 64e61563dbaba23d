"""The OpenAI Agents SDK: run an agent, and take the calls that need approval to the desk."""

import json
import uuid
from contextlib import suppress
from typing import Any

from agents import Agent, Runner, RunResult, RunState, ToolApprovalItem, TResponseInputItem, UserError

from .client import AsyncDesk, Desk
from .gate import Call, Gate
from .model import Action
from .steps import Steps

State = RunState[Any, Any]
Input = str | list[TResponseInputItem] | State


async def run(
    desk: AsyncDesk,
    agent: Agent[Any],
    input: Input,
    *,
    run_id: str | None = None,
    gate: Gate | None = None,
    **options: Any,
) -> RunResult:
    """`Runner.run`, resumed until nothing waits. Give a parked state its earlier `run_id` to find its forks again."""
    gate, run_id = gate or Gate(), run_id or uuid.uuid4().hex
    while (result := await Runner.run(agent, input, **options)).interruptions:
        input = await desk.run(_settle(gate, result, run_id, options))
    return result


def run_sync(
    desk: Desk, agent: Agent[Any], input: Input, *, run_id: str | None = None, gate: Gate | None = None, **options: Any
) -> RunResult:
    """`run`, through `Runner.run_sync`."""
    gate, run_id = gate or Gate(), run_id or uuid.uuid4().hex
    while (result := Runner.run_sync(agent, input, **options)).interruptions:
        input = desk.run(_settle(gate, result, run_id, options))
    return result


def _settle(gate: Gate, result: RunResult, run_id: str, options: dict[str, Any]) -> Steps[State]:
    session = options.get("conversation_id") or getattr(options.get("session"), "session_id", None) or run_id
    state = result.to_state()
    items = state.get_interruptions()
    # Some providers number their calls from zero in each run, so a call's id alone could find an old grant.
    calls = [
        Call(f"{run_id}:{item.call_id}", session, _action(item), editable=False, explanation=_explanation(result))
        for item in items
    ]
    verdicts = yield from gate.approve(calls)
    for item, call, verdict in zip(items, calls, verdicts, strict=True):
        if not verdict:
            state.reject(item, rejection_message=verdict.message)
            continue
        state.approve(item)
        if verdict.message:
            # The SDK refuses new input when the tool's result ends the run, since the model gets no further turn.
            with suppress(UserError):
                state.add_input(f"About your call to {call.action.tool} ({item.call_id}): {verdict.message}")
    return state


def _action(item: ToolApprovalItem) -> Action:
    tool = item.qualified_name or item.name or "tool"
    if item.arguments is None:
        # A shell or patch call has no arguments, and the human must still see all that would run.
        raw = item.raw_item if isinstance(item.raw_item, dict) else item.raw_item.model_dump(mode="json")
        return Action(tool, {name: value for name, value in raw.items() if name not in ("id", "call_id", "status")})
    try:
        parsed = json.loads(item.arguments)
        json.dumps(parsed, allow_nan=False)
    except ValueError:
        return Action(tool, item.arguments)
    return Action(tool, parsed)


def _explanation(result: RunResult) -> str:
    said = [item for response in result.raw_responses[-1:] for item in response.output if item.type == "message"]
    return "\n".join(part.text for item in said for part in item.content if part.type == "output_text")
