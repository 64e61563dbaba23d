"""LangGraph: run a graph, and take its interrupts to the desk.

A node restarts from its top on resume, so forks are raised by `invoke` and never in the node.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langgraph.pregel import Pregel
from langgraph.types import Command, Interrupt, interrupt

from .client import AsyncDesk, Desk
from .gate import Call, Gate, Verdict, digest
from .model import Action, Fork, Json
from .steps import Steps

#: Where in `configurable` `invoke` leaves the human's words on allowed calls, for `forkdesk.langchain`.
NOTES = "forkdesk_notes"

Graph = Pregel[Any, Any, Any, Any]


def ask(title: str, options: Mapping[str, str], **fields: Any) -> Fork:
    """In a node: pauses until the question ends. `ruling` is None if it ended with none."""
    question = {"title": title, "options": dict(options), **fields}
    return Fork.read(interrupt({"type": "forkdesk_question", "question": question}))


def approve(tool: str, input: Json, *, context: str | None = None) -> Verdict:
    """In a node: pauses until the call is decided. Run only `verdict.action`, which the human may have edited."""
    answer = interrupt({"type": "forkdesk_approval", "name": tool, "args": input, "description": context})
    return Verdict.read(answer)


def invoke(desk: Desk, graph: Graph, input: Any, config: RunnableConfig, *, gate: Gate | None = None) -> Any:
    """`graph.invoke`, resumed until no interrupt is left that the desk can answer."""
    gate = gate or Gate()
    while True:
        result = graph.invoke(input, config)
        if not (resumption := desk.run(_resume(gate, result, config))):
            return result
        input, config = resumption


async def ainvoke(
    desk: AsyncDesk, graph: Graph, input: Any, config: RunnableConfig, *, gate: Gate | None = None
) -> Any:
    """`invoke`, for an async graph."""
    gate = gate or Gate()
    while True:
        result = await graph.ainvoke(input, config)
        if not (resumption := await desk.run(_resume(gate, result, config))):
            return result
        input, config = resumption


def _resume(gate: Gate, result: Any, config: RunnableConfig) -> Steps[tuple[Command[Any], RunnableConfig] | None]:
    pauses: Sequence[Interrupt] = result.get("__interrupt__", ()) if isinstance(result, Mapping) else ()
    pauses = [pause for pause in pauses if isinstance(pause.value, Mapping)]
    if not pauses:
        return None
    thread = str(config["configurable"]["thread_id"])
    answers: Json = {}
    notes: dict[str, str] = {}

    questions = [pause for pause in pauses if pause.value.get("type") == "forkdesk_question"]
    asked = [{**pause.value["question"], "key": digest(thread, pause.id, pause.value)} for pause in questions]
    calls = {pause.id: _calls(pause, thread, _explanation(result)) for pause in pauses}
    every_call = [call for batch in calls.values() for call in batch]

    # Every fork is raised before the first wait, so that the human sees them together.
    forks = yield from gate.post(thread, thread, asked)
    verdicts = iter((yield from gate.approve(every_call)))
    for pause, fork in zip(questions, forks, strict=True):
        answers[pause.id] = (yield from gate.outcome(fork)).raw
    for pause in pauses:
        if decided := [(call, next(verdicts)) for call in calls[pause.id]]:
            answers[pause.id] = _answer(pause, decided)
            notes |= {digest(each.action.to_json()): each.message for _, each in decided if each.action}
    if not answers:
        return None
    # A checkpoint id says where to start, and would send every resume back there.
    configurable = {name: value for name, value in config["configurable"].items() if name != "checkpoint_id"}
    return Command(resume=answers), {**config, "configurable": {**configurable, NOTES: notes}}


def _explanation(result: Mapping[str, Any]) -> str | None:
    said = result.get("messages")
    last = next((each for each in reversed(said) if isinstance(each, AIMessage)), None) if said else None
    return str(last.text) if last else None


def _calls(pause: Interrupt, thread: str, explanation: str | None) -> list[Call]:
    value = pause.value
    if "action_requests" in value:
        requests = value["action_requests"]
        editable = {each["action_name"] for each in value["review_configs"] if "edit" in each["allowed_decisions"]}
    elif value.get("type") in ("tool_approval", "forkdesk_approval"):
        requests = [value]
        can_edit = value["type"] == "forkdesk_approval" or _takes_edit(pause.response_schema)
        editable = {value["name"]} if can_edit else set()
    else:
        return []
    return [
        Call(
            f"{pause.id}:{index}",
            thread,
            Action(request["name"], request["args"]),
            editable=request["name"] in editable,
            context=_context(request),
            explanation=explanation,
        )
        for index, request in enumerate(requests)
    ]


def _takes_edit(schema: object) -> bool:
    return isinstance(schema, Mapping) and "edit" in schema.get("discriminator", {}).get("mapping", {})


def _context(request: Json) -> str | None:
    description: str = request.get("description") or ""
    # LangChain's default description only repeats the call.
    return None if f"Tool: {request['name']}\nArgs: " in description else description or None


def _answer(pause: Interrupt, decided: list[tuple[Call, Verdict]]) -> Json:
    if "action_requests" in pause.value:
        return {"decisions": [_decision(*each) for each in decided]}
    [(call, verdict)] = decided
    if pause.value["type"] == "tool_approval":
        return _decision(call, verdict)
    return {"action": verdict.action and verdict.action.to_json(), "message": verdict.message}


def _decision(call: Call, verdict: Verdict) -> Json:
    if verdict.action is None:
        # A refusal is never sent as `respond`, which the model would read as the tool's success.
        return {"type": "reject", "message": verdict.message}
    if verdict.action == call.action:
        return {"type": "approve"}
    return {"type": "edit", "edited_action": {"name": verdict.action.tool, "args": verdict.action.input}}
