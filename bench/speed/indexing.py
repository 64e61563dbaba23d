"""What the real model takes to index a ruling, in CPU time and in space."""

import sqlite3
from contextlib import closing
from typing import NamedTuple

from meaning import start_with_the_model, wait_until_indexed
from rig import Bench
from servers import Ours, cpu_seconds, megabytes
from tables import row, table


def stored_bytes(desk: Ours) -> int:
    """Counts the store's pages that are in use, whichever tables have them."""
    with closing(sqlite3.connect(desk.desk.data / "desk.sqlite3")) as db:
        pragmas = ["page_count", "freelist_count", "page_size"]
        pages, free, size = (db.execute(f"PRAGMA {name}").fetchone()[0] for name in pragmas)
    return int((pages - free) * size)


def cpu_to_index(desk: Ours) -> float:
    """Includes starting, and loading the model."""
    start_with_the_model(desk)
    wait_until_indexed(desk)
    return cpu_seconds(desk.pid)


class Indexed(NamedTuple):
    per_cpu_second: float
    kilobytes_each: float
    idle_megabytes: float


async def index(bench: Bench, has_context: bool) -> Indexed:
    count = bench.size(100, 20) if has_context else bench.size(500, 60)
    desk = await bench.desk("long" if has_context else "short", 0)
    for _ in range(count):
        asked = desk.corpus.fork(is_to_be_ruled=True) | ({} if has_context else {"context": None})
        desk.human.rule(desk.agent("fork.raise", **asked)["fork"], "keep", words=desk.corpus.line())
    before = stored_bytes(desk)
    with_work, after = cpu_to_index(desk), stored_bytes(desk)
    spent, idle = with_work - cpu_to_index(desk), megabytes(desk.pid)
    desk.stop()
    assert spent > 0 and after > before
    return Indexed(count / spent, (after - before) / count / 1000, idle)


async def measure(bench: Bench) -> None:
    short, long = await index(bench, has_context=False), await index(bench, has_context=True)
    table("Indexing", "Rulings a CPU second", "Stored for each")
    for label, (rate, kilobytes, _) in [("A question and its ruling, a line each", short), ("With a context", long)]:
        row(label, f"{rate:.1f}", f"{kilobytes:.1f} KB")
