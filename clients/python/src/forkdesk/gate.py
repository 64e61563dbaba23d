"""What every adapter shares: asking the desk about tool calls, and returning those that may run."""

import hashlib
import json
import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from . import operations
from .errors import ForkdeskError
from .model import Action, Fork, Json
from .steps import ProgramStep, Steps, limit

log = logging.getLogger("forkdesk")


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

    def to_json(self) -> Json:
        return {**vars(self), "action": self.action.to_json()}


@dataclass(frozen=True)
class Verdict:
    #: The call to make, with its grant redeemed. None if nothing may run.
    action: Action | None
    #: What to tell the model. Empty for a plain allow.
    message: str

    @classmethod
    def read(cls, raw: Json) -> "Verdict":
        return cls(Action(**raw["action"]) if raw["action"] else None, raw["message"])

    def __bool__(self) -> bool:
        # Otherwise `if verdict:` would let a denied call run.
        return self.action is not None


def failed(error: ForkdeskError) -> str:
    """What a model is told when the program could not be asked."""
    return f"This did not go ahead, because the desk gave no permission: {error}"


class Gate:
    """How an agent asks for permission. Its methods return steps for `Desk.run` or `AsyncDesk.run`.

    `high_stakes` names the tools for which no standing rule may answer. After `timeout` seconds an unanswered fork is
    withdrawn, and its call refused.
    """

    def __init__(
        self, *, campaign: str | None = None, high_stakes: Collection[str] = (), timeout: float | None = None
    ) -> None:
        self.campaign, self.high_stakes, self.timeout = campaign, high_stakes, timeout
        # For each session, the unused grants that the program handed back. Only it reads them.
        self._offers: dict[str, list[Json]] = {}

    def approve(
        self, calls: Sequence[Call], *, all_or_none: bool = False, resumable: bool = True
    ) -> Steps[list[Verdict]]:
        """Raises all the calls, waits for each, and redeems those proved to be allowed. Any failure refuses the call.

        If the caller is stopped, the forks stay open for a resumed run to find, unless they are not `resumable`.
        """
        if not calls:
            return []
        request = {
            "calls": [call.to_json() for call in calls],
            "campaign": self.campaign,
            "high_stakes": [call.action.tool for call in calls if call.action.tool in self.high_stakes],
            "all_or_none": all_or_none,
            "offers": [offer for call in calls for offer in self._offers.pop(call.session, [])],
            "timeout": limit(self.timeout),
            "resumable": resumable,
        }
        try:
            reply = yield ProgramStep("approve", request)
        except ForkdeskError as error:
            refusal = {"action": None, "message": failed(error), "error": error}
            reply = {"verdicts": [refusal] * len(calls), "offers": []}
        for offer in reply["offers"]:
            self._offers.setdefault(offer["session"], []).append(offer)
        for call, verdict in zip(calls, reply["verdicts"], strict=True):
            if "error" in verdict:
                log.warning("Refused a call to %s: %s", call.action.tool, verdict["error"])
        return [Verdict.read(verdict) for verdict in reply["verdicts"]]

    def post(self, id: str, session: str, questions: Sequence[Json]) -> Steps[list[Fork]]:
        """Raises questions, each given as the arguments of `Desk.ask`. `id` is as in a `Call`."""
        forks = []
        for question in questions:
            terms: Json = {"campaign": self.campaign, "key": f"{digest(session, id)}:{digest(question)}", **question}
            forks.append((yield from operations.ask(session=session, **terms)))
        return forks

    def outcome(self, fork: Fork) -> Steps[Fork]:
        """Waits for the end of a posted question. A blocked model cannot reply to a remark, so that ends it too."""
        fork, _ = yield from self.answer(fork)
        return fork

    def answer(self, fork: Fork) -> Steps[tuple[Fork, str]]:
        """`outcome`, with what to tell the model beside any choices."""
        reply = yield ProgramStep("outcome", {"id": fork.id, "timeout": limit(self.timeout)})
        return Fork.read(reply["fork"]), reply["message"]

    def abandon(self, id: str, session: str) -> Steps[None]:
        """Withdraws the questions that are still open for a call that will never be resumed."""
        with suppress(ForkdeskError):
            for fork in (yield from operations.forks(status="open", session=session)):
                if fork.key and fork.key.startswith(digest(session, id)):
                    yield from operations.withdraw(fork, "The asker stopped waiting.")
