"""The Claude Agent SDK: permission requests, questions and plans go to the desk."""

import json
import uuid
from collections import deque
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import anyio
from claude_agent_sdk import (
    ClaudeAgentOptions,
    HookContext,
    HookInput,
    HookJSONOutput,
    HookMatcher,
    PermissionResult,
    PermissionResultAllow,
    PermissionResultDeny,
    PermissionUpdate,
    ToolPermissionContext,
)

from .client import AsyncDesk
from .errors import ForkdeskError
from .gate import Call, Gate, failed
from .model import Action, Json
from .steps import Steps

#: This many characters fit the desk's limit on an explanation, even at four bytes each.
EXPLANATION_CHARS = 8000


def with_desk(desk: AsyncDesk, options: ClaudeAgentOptions, *, gate: Gate | None = None) -> ClaudeAgentOptions:
    """A copy of `options` whose permission requests go to the desk. Its own hooks stay."""
    if options.can_use_tool:
        raise ValueError("These options already have a `can_use_tool`, which the desk would replace.")
    bridge = _Bridge(desk, gate or Gate())
    hooks = dict(options.hooks or {})
    hooks["PreToolUse"] = [*hooks.get("PreToolUse", []), HookMatcher(hooks=[bridge.before])]
    hooks["PostToolUse"] = [*hooks.get("PostToolUse", []), HookMatcher(hooks=[bridge.after])]
    hooks["PostToolUseFailure"] = [*hooks.get("PostToolUseFailure", []), HookMatcher(hooks=[bridge.after])]
    return replace(options, can_use_tool=bridge.can_use_tool, hooks=hooks)


class _Bridge:
    """`can_use_tool` is not told the session and cannot pass words on with an allow, so hooks do both."""

    def __init__(self, desk: AsyncDesk, gate: Gate) -> None:
        self._desk, self._gate = desk, gate
        self._origins: dict[str | None, tuple[str, str]] = {}
        self._notes: dict[str | None, str] = {}

    async def before(self, event: HookInput, call_id: str | None, _: HookContext) -> HookJSONOutput:
        self._origins[call_id] = event["session_id"], event["transcript_path"]
        return {}

    async def after(self, event: HookInput, call_id: str | None, _: HookContext) -> HookJSONOutput:
        self._origins.pop(call_id, None)
        if not (note := self._notes.pop(call_id, None)):
            return {}
        output = {"hookEventName": event["hook_event_name"], "additionalContext": note}
        return cast(HookJSONOutput, {"hookSpecificOutput": output})

    async def can_use_tool(self, tool: str, input: dict[str, Any], context: ToolPermissionContext) -> PermissionResult:
        call_id = context.tool_use_id or uuid.uuid4().hex
        session, transcript = self._origins.pop(call_id, (call_id, ""))
        explanation = await _explanation(transcript, call_id)
        if tool == "ExitPlanMode":
            # Only the human's edit may switch the mode, never the model's own input.
            input = {name: value for name, value in input.items() if name != "mode"}
        call = Call(call_id, session, Action(tool, input), context=_reason(context), explanation=explanation)
        if tool != "AskUserQuestion":
            return await self._desk.run(self._approve(call))
        try:
            return await self._desk.run(self._answer(call))
        except anyio.get_cancelled_exc_class():
            # An interrupted call never comes back, so its card must not stay.
            with anyio.move_on_after(3, shield=True):
                await self._desk.run(self._gate.abandon(call_id, session))
            raise

    def _approve(self, call: Call) -> Steps[PermissionResult]:
        [verdict] = yield from self._gate.approve([call], resumable=False)
        if verdict.action is None:
            return PermissionResultDeny(message=verdict.message)
        self._notes[call.id] = verdict.message
        input, updates = dict(verdict.action.input), None
        if call.action.tool == "ExitPlanMode" and input.pop("mode", None) == "acceptEdits":
            updates = [PermissionUpdate(type="setMode", mode="acceptEdits", destination="session")]
        return PermissionResultAllow(updated_input=input, updated_permissions=updates)

    def _answer(self, call: Call) -> Steps[PermissionResult]:
        questions = call.action.input["questions"]
        answers: dict[str, str] = {}
        annotations: Json = {}
        try:
            forks = yield from self._gate.post(call.id, call.session, [_question(each, call) for each in questions])
            for question, fork in zip(questions, forks, strict=True):
                fork, message = yield from self._gate.answer(fork)
                if fork.ruling is None:
                    yield from self._gate.abandon(call.id, call.session)
                    so_far = f"\nAlready answered: {json.dumps(answers, ensure_ascii=False)}" if answers else ""
                    return PermissionResultDeny(message=f"{fork.title}\n{message}{so_far}")
                ruling = fork.ruling
                answer = ", ".join(ruling.choices) or ruling.citation or ruling.cites or ruling.words
                answers[question["question"]] = answer or ""
                if message:
                    annotations[question["question"]] = {"notes": message}
        except ForkdeskError as error:
            yield from self._gate.abandon(call.id, call.session)
            return PermissionResultDeny(message=failed(error))
        return PermissionResultAllow(
            updated_input={"questions": questions, "answers": answers, "annotations": annotations}
        )


def _question(question: Json, call: Call) -> Json:
    options = {
        option["label"]: "\n\n".join(filter(None, [option.get("description"), option.get("preview")]))
        for option in question["options"]
    }
    return {
        "title": question["question"],
        "options": options,
        "multi": bool(question.get("multiSelect")),
        "background": {"explanation": call.explanation[-EXPLANATION_CHARS:]} if call.explanation else None,
    }


def _reason(context: ToolPermissionContext) -> str | None:
    unchecked = "Auto mode's safety check did not run for this call." if context.auto_mode_unchecked else None
    return "\n\n".join(filter(None, [context.decision_reason, unchecked])) or None


async def _explanation(transcript: str, call_id: str) -> str | None:
    # The CLI asks before it has written the call to its transcript.
    with anyio.move_on_after(2):
        while transcript:
            if (said := await anyio.to_thread.run_sync(_said_before, transcript, call_id)) is not None:
                return said
            await anyio.sleep(0.05)
    return None


def _said_before(transcript: str, call_id: str) -> str | None:
    """The text of the message that makes the call, or None while it is missing. The format may change."""
    said: dict[str, list[str]] = {}
    with suppress(OSError, ValueError, KeyError, TypeError), open(transcript, encoding="utf-8") as lines:
        for entry in map(json.loads, deque(lines, 100)):
            for part in entry["message"]["content"] if entry["type"] == "assistant" else ():
                texts = said.setdefault(entry["message"]["id"], [])
                if part["type"] == "text":
                    texts.append(part["text"])
                elif part.get("id") == call_id:
                    return "\n".join(texts)
    return None
