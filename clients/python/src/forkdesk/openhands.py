"""OpenHands: run a conversation, and take the actions that wait for confirmation to the desk.

Calling `run()` again is itself the approval, of every pending action. So nothing here catches an error, and pending
actions are settled before each `run()`, the first included.
"""

from openhands.sdk import BaseConversation
from openhands.sdk.conversation.state import ConversationExecutionStatus, ConversationState
from openhands.sdk.event import ActionEvent

from .client import AsyncDesk, Desk
from .gate import Call, Gate
from .model import Action
from .steps import Steps


def run(desk: Desk, conversation: BaseConversation, *, gate: Gate | None = None) -> None:
    """`conversation.run`, until nothing waits. Its confirmation policy says which actions need the human."""
    gate = gate or Gate()
    while True:
        desk.run(_settle(gate, conversation))
        conversation.run()
        if not _is_waiting(conversation):
            return


async def arun(desk: AsyncDesk, conversation: BaseConversation, *, gate: Gate | None = None) -> None:
    """`run`, through `conversation.arun`."""
    gate = gate or Gate()
    while True:
        await desk.run(_settle(gate, conversation))
        await conversation.arun()
        if not _is_waiting(conversation):
            return


def _is_waiting(conversation: BaseConversation) -> bool:
    return conversation.state.execution_status == ConversationExecutionStatus.WAITING_FOR_CONFIRMATION


def _pending(conversation: BaseConversation) -> list[ActionEvent]:
    state = conversation.state
    events = state.active_branch() if isinstance(state, ConversationState) else list(state.events)
    return ConversationState.get_unmatched_actions(events)


def _settle(gate: Gate, conversation: BaseConversation) -> Steps[None]:
    pending = _pending(conversation)
    # Only the first action of a batch carries the model's thought.
    thought = "\n".join(part.text for event in pending for part in event.thought)
    calls = [
        Call(
            event.id,
            str(conversation.id),
            _action(event),
            editable=False,
            # A message sent now would land between the call and its result, which providers refuse.
            takes_words=False,
            context=_risk(event),
            explanation=thought,
        )
        for event in pending
    ]
    verdicts = yield from gate.approve(calls, all_or_none=True)
    if not all(verdicts):
        told = zip(pending, verdicts, strict=True)
        reasons = [f"{event.tool_name} ({event.tool_call_id}): {verdict.message}" for event, verdict in told]
        conversation.reject_pending_actions("\n\n".join(reasons))


def _action(event: ActionEvent) -> Action:
    assert event.action is not None
    return Action(event.tool_name, event.action.model_dump(mode="json", exclude={"kind"}))


def _risk(event: ActionEvent) -> str | None:
    risk = event.security_risk.value
    return None if risk == "UNKNOWN" else f"The model rates the risk as {risk.lower()}."
