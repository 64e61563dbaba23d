"""The desk's operations, typed. Each is a method of `Desk` and of `AsyncDesk`."""

import uuid
from collections.abc import Iterable, Mapping
from dataclasses import replace

from .attachments import File, read_all
from .model import Action, Fork, Json, News, Precedent
from .steps import ProgramStep, Request, Steps, call, deadline, left, send

#: A wait is split into requests of this length, so that a proxy does not close it as idle.
POLL_SECONDS = 30


def _id(fork: Fork | str) -> str:
    return fork if isinstance(fork, str) else fork.id


def _sent_key(fork: Fork | str) -> str | None:
    return None if isinstance(fork, str) else fork.sent_key


def _on_fork(operation: str, fork: Fork | str, /, **fields: object) -> Steps[Fork]:
    reply = yield from call(operation, id=_id(fork), **fields)
    return Fork.read(reply["fork"], _sent_key(fork))


def _choices(
    options: Mapping[str, str] | None, files: Mapping[str, Iterable[File]] | None, taken: set[str]
) -> Steps[list[Json] | None]:
    if unknown := set(files or {}) - set(options or {}):
        raise ValueError(f"`option_attachments` names {sorted(unknown)}, which `options` does not have.")
    if options is None:
        return None
    choices: list[Json] = []
    for label, text in options.items():
        attached = yield from read_all((files or {}).get(label), taken)
        choices.append({"label": label, "text": text})
        if attached:
            choices[-1]["attachments"] = attached
    return choices


def ask(
    title: str,
    options: Mapping[str, str] | None = None,
    *,
    action: Action | None = None,
    form: Json | None = None,
    attachments: Iterable[File] | None = None,
    option_attachments: Mapping[str, Iterable[File]] | None = None,
    context: str | None = None,
    recommended: str | None = None,
    campaign: str | None = None,
    session: str | None = None,
    key: str | None = None,
    **fields: object,
) -> Steps[Fork]:
    """Raises a question (`options` maps labels to texts) or an approval (`action`), and returns at once.

    With no options, the answer is the `values` of a `form`, or else words. `attachments` are paths, and
    `option_attachments` maps labels to them. `fields` are the other inputs of `fork.raise`, such as `stakes`.
    """
    if session is not None:
        source = fields.get("source")
        fields["source"] = {**(source if isinstance(source, Mapping) else {}), "session": session}
    key = uuid.uuid4().hex if key is None else key
    taken: set[str] = set()
    reply = yield from call(
        "fork.raise",
        title=title,
        options=(yield from _choices(options, option_attachments, taken)),
        form=form,
        attachments=(yield from read_all(attachments, taken)),
        action=action and action.to_json(),
        context=context,
        recommended=recommended,
        campaign=campaign,
        key=key,
        **fields,
    )
    precedents = [Precedent.read(each) for each in reply["precedents"]]
    return replace(Fork.read(reply["fork"], key), precedents=precedents)


def get(fork: Fork | str) -> Steps[Fork]:
    """Reads a fork as it stands."""
    return _on_fork("fork.get", fork)


def wait(fork: Fork | str, timeout: float | None = None) -> Steps[Fork]:
    """Waits until the fork ends or the human remarks, through any restart of the desk.

    After `timeout` seconds it returns the fork still open, or raises `Unreachable` if the desk is down.
    """
    until = deadline(timeout)
    if isinstance(fork, str) or not fork.is_open:
        fork = yield from get(fork)
        if fork.remark or not fork.is_open:
            return fork
    while True:
        # With `after`, a remark whose reply was lost is delivered again.
        poll = {"id": fork.id, "after": fork.seq, "timeout": min(left(until), POLL_SECONDS)}
        now = Fork.read((yield from send(Request("fork.wait", poll, until)))["fork"], fork.sent_key)
        if not now.is_open or not left(until) or any(each.human and each.seq > fork.seq for each in now.remarks):
            return now


def revise(
    fork: Fork | str,
    *,
    options: Mapping[str, str] | None = None,
    action: Action | None = None,
    attachments: Iterable[File] | None = None,
    option_attachments: Mapping[str, Iterable[File]] | None = None,
    **fields: object,
) -> Steps[Fork]:
    """Changes an open fork. `fields` are the inputs of `fork.revise`, such as `context`."""
    taken: set[str] = set()
    fields["options"] = yield from _choices(options, option_attachments, taken)
    fields["attachments"] = yield from read_all(attachments, taken)
    return (yield from _on_fork("fork.revise", fork, action=action and action.to_json(), **fields))


def remark(fork: Fork | str, words: str, *, attachments: Iterable[File] | None = None) -> Steps[Fork]:
    """Says something on an open fork, such as a reply to the human's remark."""
    attached = yield from read_all(attachments, set())
    return (yield from _on_fork("fork.remark", fork, words=words, attachments=attached))


def withdraw(fork: Fork | str, reason: str) -> Steps[Fork]:
    """Takes back an open fork."""
    return _on_fork("fork.withdraw", fork, reason=reason)


def redeem(fork: Fork | str, action: Action, *, key: str | None = None) -> Steps[Fork]:
    """Checks an approval's receipt, and uses up its grant. Make the call only if this returns."""
    redeeming = {"id": _id(fork), "action": action.to_json(), "key": key}
    reply = yield ProgramStep("redeem", {"redeem": redeeming, "sent_key": _sent_key(fork)})
    return Fork.read(reply["fork"], _sent_key(fork))


def forks(*, status: str | None = None, session: str | None = None, **filters: object) -> Steps[list[Fork]]:
    """Lists every matching fork that you may read, oldest first."""
    found: list[Fork] = []
    cursor = None
    while True:
        page = yield from call("fork.list", status=status, session=session, cursor=cursor, **filters)
        found += map(Fork.read, page["forks"])
        if not (cursor := page["next"]):
            return found


def precedents(query: str, *, limit: int | None = None, campaign: str | None = None) -> Steps[list[Precedent]]:
    """Searches earlier rulings, best first."""
    reply = yield from call("precedent.search", query=query, limit=limit, campaign=campaign)
    return [Precedent.read(each) for each in reply["precedents"]]


def news(since: int = 0, *, session: str | None = None) -> Steps[News]:
    """What others did to your forks after the cursor `since`."""
    return News.read((yield from call("news", since=since, session=session)))
