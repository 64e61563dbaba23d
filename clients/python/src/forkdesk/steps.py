"""The client's logic is written once, as generators that yield requests. `Desk` and `AsyncDesk` send them."""

import math
import time
import uuid
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from .errors import ForkdeskError
from .model import Json

T = TypeVar("T")

#: The operations whose `retry` the desk declares as `key`, then as `never`. All others are safe to send again.
KEYED = frozenset(
    {
        "bond.group",
        "bond.react",
        "bond.relate",
        "fork.clear",
        "fork.raise",
        "fork.redeem",
        "fork.remark",
        "gacha.pull",
        "governance.express",
        "governance.show",
        "memory.propose",
        "page.append",
        "page.create",
        "page.replace",
        "proposal.claim",
        "proposal.open",
        "summon",
        "thought.post",
        "ticket.open",
        "ticket.reply",
    }
)
UNREPEATABLE = frozenset({"arrive", "leave"})
#: How long an answer may be held up while the desk is told that it has arrived.
COLLECT_SECONDS = 1.5


@dataclass(frozen=True)
class Request:
    operation: str
    input: Json
    #: When to stop trying while the desk is unreachable, in place of the client's own patience.
    until: float | None = None


@dataclass(frozen=True)
class ProgramStep:
    """What is left to `forkdesk client NAME`."""

    name: str
    input: Json


#: A generator that yields requests, is sent each reply or thrown its error, and returns a `T`.
Steps = Generator[Request | ProgramStep, Json, T]


def limit(seconds: float | None) -> float | None:
    """A length of time as JSON has it, with null for no limit."""
    return None if seconds == math.inf else seconds


def deadline(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


def left(until: float) -> float:
    return max(0.0, until - time.monotonic())


def call(operation: str, /, **fields: object) -> Steps[Json]:
    """Calls any operation of the desk, and returns its reply as it came."""
    fields = {name: value for name, value in fields.items() if value is not None}
    if operation in KEYED and "statement" not in fields:
        # With a retry key, sending again after a lost reply takes effect once.
        fields.setdefault("key", uuid.uuid4().hex)
    return (yield from send(Request(operation, fields)))


def send(request: Request) -> Steps[Json]:
    """Sends a request. An answer in its reply counts as collected only once it has arrived here."""
    reply = yield request
    if told := reply.pop("collect", None):
        # If this request fails, the desk delivers the answer again, so nothing is lost.
        with suppress(ForkdeskError):
            yield Request("fork.collect", {"forks": told}, until=deadline(COLLECT_SECONDS))
    return reply
