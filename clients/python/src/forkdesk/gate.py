"""What every adapter shares: asking the desk about tool calls, and returning those that may run."""

import hashlib
import json
import logging
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from . import messages, operations
from .errors import ForkdeskError, Refused
from .model import Action, Fork, Json
from .steps import Steps, deadline, left

log = logging.getLogger("forkdesk")

#: This many characters fit the desk's limit on an explanation, even at four bytes each.
EXPLANATION_CHARS = 8000
#: How often one call may be raised. If this clock is fast, each new grant looks lapsed, so the retries need a limit.
ROUNDS = 3


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Call:
    """A tool call that waits for permission."""

    #: The same when a framework presents this call again, and different for every other call in the session.
    id: str
    session: str
    action: Action
    #: Whether the caller can run an edited input in place of this one.
    editable: bool = True
    #: Whether the caller can pass on words with a call that runs. If not, the model gets them first and calls again.
    takes_words: bool = True
    context: str | None = None
    #: What the model said just before.
    explanation: str | None = None

    def background(self) -> Json | None:
        return {"explanation": self.explanation[-EXPLANATION_CHARS:]} if self.explanation else None


@dataclass(frozen=True)
class Verdict:
    #: The call to make, with its grant redeemed. None if nothing may run.
    action: Action | None
    #: What to tell the model. Empty for a plain allow.
    message: str

    def __bool__(self) -> bool:
        # Otherwise `if verdict:` would let a denied call run.
        return self.action is not None


class Gate:
    """How an agent asks for permission. Its methods return steps for `Desk.run` or `AsyncDesk.run`.

    `high_stakes` names the tools for which no standing rule may answer. After `timeout` seconds an unanswered fork is
    withdrawn, and its call refused.
    """

    def __init__(
        self, *, campaign: str | None = None, high_stakes: Collection[str] = (), timeout: float | None = None
    ) -> None:
        self.campaign, self.high_stakes, self.timeout = campaign, high_stakes, timeout
        # A model that is told to repeat an allowed call finds its grant here, so the human is not asked twice.
        self._offered: dict[str, str] = {}

    def approve(self, calls: Sequence[Call], *, all_or_none: bool = False) -> Steps[list[Verdict]]:
        """Raises all the calls, waits for each, and redeems those allowed. Any failure refuses the call."""
        until = deadline(self.timeout)
        cases = [_Case(call) for call in calls]
        # A grant can lapse while other calls await a ruling, or before a resume. The call is then raised again.
        for _ in range(ROUNDS):
            fresh = [case for case in cases if case.needs_raising()]
            for case in fresh:
                yield from case.attempt(self._raise(case))
            for case in fresh:
                if case.fork and case.verdict is None:
                    yield from case.attempt(_outcome(case.fork, until))
        for case in cases:
            if case.verdict is None:
                case.verdict = self._refusal(case)
        for case in cases:
            if case.verdict is None and all_or_none and any(other.is_refused for other in cases):
                case.verdict = Verdict(None, messages.held(self._offer(case)))
            elif case.verdict is None:
                yield from case.attempt(case.redeem())
        verdicts = [case.verdict for case in cases if case.verdict is not None]
        if all_or_none and not all(verdicts):
            spent = Verdict(None, "This call did not run, because another in its batch could not.")
            return [spent if verdict else verdict for verdict in verdicts]
        return verdicts

    def post(self, id: str, session: str, questions: Sequence[Json]) -> Steps[list[Fork]]:
        """Raises questions, each given as the arguments of `Desk.ask`. `id` is as in a `Call`."""
        forks = []
        for question in questions:
            terms: Json = {"campaign": self.campaign, "key": f"{digest(session, id)}:{digest(question)}", **question}
            forks.append((yield from operations.ask(session=session, **terms)))
        return forks

    def outcome(self, fork: Fork) -> Steps[Fork]:
        """Waits for the end of a posted question."""
        return _outcome(fork, deadline(self.timeout))

    def abandon(self, id: str, session: str) -> Steps[None]:
        """Withdraws what is still open for a call that will never be resumed."""
        with suppress(ForkdeskError):
            for fork in (yield from operations.forks(status="open", session=session)):
                if fork.key and fork.key.startswith(digest(session, id)):
                    yield from operations.withdraw(fork, messages.TIMED_OUT)

    def _raise(self, case: "_Case") -> Steps[Fork]:
        call = case.call
        if offered := self._offered.pop(digest(call.session, call.action.to_json()), None):
            case.was_offered = True
            return (yield from operations.get(offered))
        return (
            yield from operations.ask(
                # Notices show the title, so it holds none of the input.
                f"Call {call.action.tool}",
                action=call.action,
                context=call.context,
                campaign=self.campaign,
                session=call.session,
                key=case.key(after=case.fork),
                stakes="high" if call.action.tool in self.high_stakes else None,
                background=call.background(),
            )
        )

    def _refusal(self, case: "_Case") -> Verdict | None:
        assert case.fork
        allowed = case.fork.allowed_action
        if allowed is None:
            return Verdict(None, messages.refused(case.fork))
        if case.has_lapsed():
            return Verdict(None, "This call did not run, because its permission lapsed. Make it again to ask anew.")
        if allowed != case.call.action and not (case.call.editable and isinstance(allowed.input, dict)):
            return Verdict(None, messages.edited(self._offer(case), allowed))
        if messages.words(case.fork) and not (case.call.takes_words or case.was_offered):
            return Verdict(None, messages.worded(self._offer(case)))
        return None

    def _offer(self, case: "_Case") -> Fork:
        assert case.fork and case.fork.allowed_action
        self._offered[digest(case.call.session, case.fork.allowed_action.to_json())] = case.fork.id
        return case.fork


@dataclass
class _Case:
    """One call on its way through the gate."""

    call: Call
    fork: Fork | None = None
    verdict: Verdict | None = None
    was_offered: bool = False

    @property
    def is_refused(self) -> bool:
        return self.verdict is not None and not self.verdict

    def key(self, after: Fork | None = None) -> str:
        call = self.call
        return f"{digest(call.session, call.id)}:{digest(call.action.to_json(), after and after.id)}"

    def has_lapsed(self) -> bool:
        # A used grant also lapses when its time is up, so that replaying an old run cannot use it again.
        return bool(self.fork and self.fork.grant and self.fork.grant.lapses_at <= time.time())

    def needs_raising(self) -> bool:
        return self.verdict is None and (self.fork is None or self.has_lapsed())

    def attempt(self, work: Steps[Fork]) -> Steps[None]:
        try:
            self.fork = yield from work
        except ForkdeskError as error:
            log.warning("Refused a call to %s: %s", self.call.action.tool, error)
            self.verdict = Verdict(None, messages.failed(error))

    def redeem(self) -> Steps[Fork]:
        assert self.fork and self.fork.allowed_action
        action = self.fork.allowed_action
        fork = yield from operations.redeem(self.fork, action, key=self.key())
        self.verdict = Verdict(action, "" if self.was_offered else messages.allowed(fork, self.call.action, action))
        return fork


def _outcome(fork: Fork, until: float) -> Steps[Fork]:
    """Waits for a fork's end. A blocked model cannot reply to a remark, so that ends it too."""
    if fork.is_open and not fork.remark:
        fork = yield from operations.wait(fork, left(until))
    if not fork.is_open:
        return fork
    has_remark = any(remark.human for remark in fork.remarks)
    try:
        return (yield from operations.withdraw(fork, messages.TO_EXPLAIN if has_remark else messages.TIMED_OUT))
    except Refused as refusal:
        if refusal.code != "already_closed":
            raise
    return (yield from operations.get(fork))
