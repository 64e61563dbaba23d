"""What a raise costs on a desk that has the model."""

import json
import os
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from load import Line, percentile, rate
from servers import BINARY, Ours, eventually, megabytes

MODEL = Path(__file__).parents[2] / "target/model"
WIDTH = 384
RAISES = 100
SECONDS = 3.0


def is_indexed(desk: Ours) -> bool:
    # A search with words in it waits for the model to load.
    found = desk.agent("precedent.search", query="Is it ready?")
    return bool(found["method"] == "hybrid" and found["pending"] == 0)


async def give_the_model(desk: Ours, rulings: int) -> None:
    """Indexing so many would take hours, so they get random vectors, which take as long to compare."""
    subprocess.run(
        [BINARY, "model", "fetch"],
        env={**os.environ, "FORKDESK_MODEL_DIR": str(MODEL)},
        check=True,
        capture_output=True,
    )
    link = desk.desk.data / "model"
    link.symlink_to(MODEL)
    eventually(lambda: is_indexed(desk))
    link.unlink()
    desk.restart()
    await desk.grow_to(rulings)
    desk.stop()
    with closing(sqlite3.connect(desk.desk.data / "desk.sqlite3")) as db, db:
        db.execute(
            "INSERT INTO embeddings SELECT doc, 1, randomblob(?), randomblob(?) FROM documents", [3 * WIDTH, 20 * WIDTH]
        )
        db.execute("INSERT INTO settings (name, value) VALUES ('embedded_batch', '1')")
    link.symlink_to(MODEL)
    desk.restart()
    eventually(lambda: is_indexed(desk), seconds=120)


async def measure(desk: Ours) -> dict[str, str]:
    line = await Line.to(desk.port)

    async def timed_raise() -> tuple[float, dict[str, object]]:
        began, raised = time.perf_counter(), json.loads(await line.send(desk.ask()))
        assert "could not be searched" not in raised["advice"]
        return (time.perf_counter() - began) * 1000, raised["fork"]

    async def withdraw(fork: dict[str, object]) -> None:
        await line.call("/v1/fork.withdraw", {"id": fork["id"], "reason": "Measured"}, desk.agent.token)

    alone, after_a_ruling = [], []
    for _ in range(RAISES):
        taken, fork = await timed_raise()
        alone.append(taken)
        await withdraw(fork)
    for _ in range(RAISES // 5):
        taken, fork = await timed_raise()
        after_a_ruling.append(taken)
        await line.send(desk.ruling(fork))
    line.close()
    memory = megabytes(desk.pid)
    return {
        "A raise": f"{median(alone):.0f} ms, p99 {percentile(alone, 0.99):.0f} ms",
        "The same, straight after a ruling": f"{median(after_a_ruling):.0f} ms",
        "Raises a second, 10 clients": f"{await rate([desk.port], 10, desk.asks(2000), SECONDS):.0f}",
        "Memory": f"{memory:.0f} MB",
    }
