"""Desks that have the model, as one does by default."""

import functools
import os
import sqlite3
import subprocess
import time
from contextlib import closing

from rig import ROOT, Bench
from servers import BINARY, Ours, eventually, wait_until_quiet

MODEL = ROOT / "target/model"


@functools.cache
def fetch_the_model() -> None:
    env = {**os.environ, "FORKDESK_MODEL_DIR": str(MODEL)}
    subprocess.run([BINARY, "model", "fetch"], env=env, check=True, capture_output=True)


def start_with_the_model(desk: Ours, has_it: bool = True) -> None:
    fetch_the_model()
    desk.stop()
    link = desk.desk.data / "model"
    link.unlink(missing_ok=True)
    if has_it:
        link.symlink_to(MODEL)
    desk.restart()


def is_indexed(desk: Ours) -> bool:
    # A search with words in it waits for the model to load.
    found = desk.agent("precedent.search", query="Is it ready?")
    return bool(found["method"] == "hybrid" and found["pending"] == 0)


def wait_until_indexed(desk: Ours) -> None:
    """Asks only a desk that is at rest, since each search runs the model too."""
    eventually(lambda: wait_until_quiet(desk.pid) or is_indexed(desk), seconds=300)


def let_it_read_the_card() -> None:
    """The model reads each new question in the background, which must not be charged to the next call."""
    time.sleep(0.1)


def fake_the_vectors(desk: Ours) -> None:
    """Gives each ruling that has no vectors those of one that has. They are as large, and as slow to compare."""
    with closing(sqlite3.connect(desk.desk.data / "desk.sqlite3")) as db, db:
        db.execute("CREATE TEMP TABLE real AS SELECT * FROM embeddings")
        columns = ", ".join(name for _, name, *_ in db.execute("PRAGMA table_info(real)") if name != "doc")
        db.execute(
            f"""INSERT OR IGNORE INTO embeddings (doc, {columns})
                SELECT every.doc, {columns} FROM (SELECT doc FROM documents) AS every
                JOIN real ON real.rowid = 1 + every.doc % (SELECT count(*) FROM real)"""
        )


async def desk_with_the_model(bench: Bench, name: str, rulings: int) -> Ours:
    """The model reads only the first few rulings, since it would take hours over the most."""
    desk = await bench.desk(name, min(rulings, bench.size(100, 2)))
    start_with_the_model(desk)
    wait_until_indexed(desk)
    start_with_the_model(desk, has_it=False)
    await desk.grow_to(rulings)
    desk.stop()
    fake_the_vectors(desk)
    start_with_the_model(desk)
    wait_until_indexed(desk)
    return desk
