"""What the hooks add to a tool call, how soon an instruction rings, and what many waiting sessions cost."""

import json
import os
import signal
import time
from collections.abc import Iterator
from statistics import median

from harness import Session, is_silent
from rig import Bench
from servers import megabytes
from tables import row, table
from timing import milliseconds, with_p99


def around_a_call(session: Session, samples: int) -> float:
    """The median time of the three hooks, in milliseconds."""

    def fire_all() -> None:
        replies = [session.fire("PreToolUse", "--step"), session.fire("PostToolUse"), session.fire("PostToolBatch")]
        assert all(map(is_silent, replies))

    return median(milliseconds(fire_all) for _ in range(samples))


def wakes(session: Session, samples: int) -> Iterator[tuple[float, float]]:
    for number in range(samples):
        session.fire("StopFailure", error="overloaded")
        time.sleep(0.02)
        began = time.perf_counter()
        session.tell(f"Count shelf {number}.")
        connection, _ = session.inbox.accept()
        with connection, connection.makefile() as lines:
            bell = json.loads(lines.readlines()[1])["message"]["content"]
        rang = time.perf_counter()
        assert f"Count shelf {number}.".encode() in session.fire("UserPromptSubmit", prompt=bell)
        yield (rang - began) * 1000, (time.perf_counter() - began) * 1000


async def measure(bench: Bench) -> None:
    desk, watchers, rounds = await bench.desk("desk", bench.rulings), bench.size(100, 3), bench.size(3, 1)
    session = Session(bench, desk, "timed")
    session.fire("UserPromptSubmit", prompt="Tidy the shop")
    unwatched = around_a_call(session, bench.samples)
    session.check_that_it_hears()
    watcher = session.watch()
    time.sleep(1)
    watched = around_a_call(session, bench.samples)
    os.kill(desk.pid, signal.SIGSTOP)
    try:
        hung = around_a_call(session, bench.samples)
    finally:
        os.kill(desk.pid, signal.SIGCONT)
    rings, deliveries = zip(*wakes(session, bench.samples), strict=True)
    memory = megabytes(watcher.pid)

    alone = median([await bench.raises_a_second(desk, 32) for _ in range(rounds)])
    others = []
    for number in range(watchers):
        other = Session(bench, desk, str(number))
        other.fire("SessionStart")
        others.append(other.watch())
    time.sleep(2)
    beside = median([await bench.raises_a_second(desk, 32) for _ in range(rounds)])
    assert all(other.poll() is None for other in others)
    table("Sessions", "Measured")
    row("The three hooks around a tool call", f"{watched:.1f} ms")
    row("The same, while the desk hangs", f"{hung / watched:.1f} times that")
    row("The same, with no watcher", f"{unwatched / watched:.1f} times that")
    row("An instruction sent, to its bell", with_p99(list(rings)))
    row("The same, to the words in the prompt's hook", f"{median(deliveries):.0f} ms")
    row("A watcher's memory", f"{memory:.0f} MB")
    row(f"Raises a second beside {watchers} watchers", f"{beside / alone:.2f} of those with one")
