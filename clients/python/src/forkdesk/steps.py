"""The client's logic is written once, as generators that yield requests. `Desk` and `AsyncDesk` send them."""

import math
import time
import uuid
from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

from .model import Json

T = TypeVar("T")


@dataclass(frozen=True)
class Request:
    operation: str
    input: Json
    #: When to stop trying while the desk is away, in place of the client's own patience.
    until: float | None = None


#: Gets each reply sent in, or its error thrown in, and ends with a `T`.
Steps = Generator[Request, Json, T]


def deadline(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


def left(until: float) -> float:
    return max(0.0, until - time.monotonic())


def call(operation: str, /, **fields: object) -> Steps[Json]:
    """Calls any operation of the desk, and returns its reply as it came."""
    fields = {name: value for name, value in fields.items() if value is not None}
    if operation in ("fork.raise", "fork.redeem"):
        # With a key, a retry after a lost reply takes effect once.
        fields.setdefault("key", uuid.uuid4().hex)
    return (yield Request(operation, fields))
