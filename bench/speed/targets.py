"""What the desk is meant to reach, and one run's figures beside that."""

import operator
from collections.abc import Callable
from enum import Enum

from tables import row, table

Bound = tuple[str, Callable[[float, float], bool]]
AT_MOST: Bound = ("{} or less", operator.le)
AT_LEAST: Bound = ("{} or more", operator.ge)
UNDER: Bound = ("under {}", operator.lt)


class Target(Enum):
    ALLOWING_HOOK = "A hook call that a rule allows, in starts of `true`", AT_MOST, 8
    LATER_HOOK = "The hook after each tool call, in starts of `true`", AT_MOST, 5
    MANY_CLIENTS = "Raises a second against the peer, 32 clients", AT_LEAST, 25, " times"
    ONE_CLIENT = "Raises a second against the peer, 1 client", AT_LEAST, 6, " times"
    WAKE = "Ruling to waiter, p99, of the peer's", AT_MOST, 0.05
    MODEL_RAISE = "A raise with the model, at ten times the rulings", AT_MOST, 2, " times"
    INDEXING_RATE = "Indexing short rulings, against the baseline", AT_LEAST, 5, " times"
    INDEXING_SPACE = "The space that they take, of the baseline's", AT_MOST, 0.25
    MODEL_MEMORY = "Idle memory with the model, of the baseline's", AT_MOST, 0.5
    APPENDS = "The cost of ten times the appends to a page", AT_MOST, 12, " times"
    LETTERS = "The cost of ten times the letters of a mission", AT_MOST, 12, " times"
    VERIFY = "`verify` at ten times the rulings", AT_MOST, 10, " times"
    BACKUP = "`backup` at ten times the rulings", AT_MOST, 10, " times"
    VERIFY_SPEED = "The speed of `verify`, against the baseline", AT_LEAST, 3, " times"
    BACKUP_SPEED = "The speed of `backup`, against the baseline", AT_LEAST, 3, " times"
    ONE_SERVER = "Raises a second on PostgreSQL, one server, of SQLite's", AT_LEAST, 0.4
    TWO_SERVERS = "Raises a second on PostgreSQL, two servers, of one's", AT_LEAST, 1
    NOTICE = "From a notice to an answerable card, on a slow phone", UNDER, 1, " s"

    def __init__(self, measure: str, bound: Bound, limit: float, unit: str = "") -> None:
        self.measure, self.limit, self.unit = measure, limit, unit
        self.wording, self.is_met = bound


def print_targets(figures: dict[Target, float]) -> None:
    """Leaves out those whose parts did not run."""
    if not figures:
        return
    table("Measure", "Measured", "Target", "Result")
    for target in filter(figures.__contains__, Target):
        figure = figures[target]
        shown = f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
        wanted = target.wording.format(f"{target.limit}{target.unit}")
        row(target.measure, shown + target.unit, wanted, "met" if target.is_met(figure, target.limit) else "missed")
