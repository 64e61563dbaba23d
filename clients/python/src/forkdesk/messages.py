"""What a model is told about its call. The human's words are quoted whole, on lines of their own."""

import json

from .model import Action, Fork, Remark, Ruling

#: Reasons for a withdrawal, which the human reads.
TO_EXPLAIN = "Your remark went to the agent, which was asked to explain and ask again."
TIMED_OUT = "The agent stopped waiting."


def enclosed(said: Ruling | Remark) -> list[str]:
    """Each comment under the text that it quotes, and then the files."""
    comments = sorted(said.comments, key=lambda comment: (comment.on, comment.line))
    lines = [f"On line {each.line} of {each.on}, {each.quote!r}\nThe human comments: {each.words}" for each in comments]
    return lines + [
        f"The human attached {file.name!r}, which `forkdesk attachment {file.hash}` saves." for file in said.attachments
    ]


def _in_full(remark: Remark) -> str:
    return "\n".join([remark.words, *enclosed(remark)])


def remarks(fork: Fork) -> list[str]:
    return [f"Before ruling, the human remarked: {_in_full(remark)}" for remark in fork.remarks if remark.human]


def words(fork: Fork) -> str:
    """All that the human said with a ruling and before it, each on a line of its own."""
    ruling = fork.ruling
    if not ruling:
        return ""
    said = remarks(fork)
    if ruling.words:
        whose = "The human's words" if ruling.authority == "operator" else f"Words on this {ruling.authority} ruling"
        said.append(f"{whose}: {ruling.words}")
    return "".join(f"\n{line}" for line in said + enclosed(ruling))


def allowed(fork: Fork, asked: Action, action: Action) -> str:
    if action != asked:
        return f"The human edited this call, and it ran with this input: {_show(action)}{words(fork)}"
    return f"This call was allowed.{words(fork)}" if words(fork) else ""


def edited(fork: Fork, action: Action) -> str:
    return (
        f"This call did not run, because the human edited it. Call {action.tool} again with exactly this input, "
        f"which is allowed: {_show(action)}{words(fork)}"
    )


def held(fork: Fork) -> str:
    return (
        "This call is allowed, but did not run because another in its batch could not. "
        f"Make it again unchanged if you still need it.{words(fork)}"
    )


def worded(fork: Fork) -> str:
    return (
        "This call is allowed, but has not run, so that you read this first. "
        f"Make it again unchanged, and it will run.{words(fork)}"
    )


def failed(error: Exception) -> str:
    return f"This did not go ahead, because the desk gave no permission: {error}"


def refused(fork: Fork) -> str:
    """Why a fork gave no permission, or no answer."""
    closed = fork.closed
    if fork.ruling:
        who = "The human" if fork.ruling.authority == "operator" else "A rule that the human signed"
        return f"{who} denied this call. Do not make it, or reach its effect another way.{words(fork)}"
    if fork.remarks and (closed.reason == TO_EXPLAIN if closed else fork.remarks[-1].human):
        said = "\n".join(_in_full(remark) for remark in fork.remarks if remark.human)
        return (
            "This is not a denial: the human wants to know more before deciding, so nothing has run. "
            "Answer the remark in your next message, and in that same message make the call again.\n"
            f"The human's remark: {said}"
        )
    if not closed or closed.how == "expired" or closed.reason == TIMED_OUT:
        return "Nobody answered in time, so this did not go ahead. Silence is neither permission nor a denial."
    see = f" See fork {closed.see}." if closed.see else ""
    return f"This did not go ahead: it ended with no ruling ({closed.how}).{see}\n{closed.by}'s reason: {closed.reason}"


def _show(action: Action) -> str:
    return json.dumps(action.input, ensure_ascii=False)
