"""How long a file takes to reach the desk and to come back, against writing it to the same disk."""

import os
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from load import Line, request
from rig import Bench
from servers import BINARY, Ours, b64, megabytes
from tables import row, table
from timing import milliseconds

SIZES = {"100 KB": 100_000, "10 MB": 10_000_000}
QUICK_SIZES = {"10 KB": 10_000, "100 KB": 100_000}
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + (1280).to_bytes(4) + (800).to_bytes(4)


def write_and_sync(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


async def one_round(desk: Ours, path: Path, images: Iterator[bytes]) -> dict[str, float]:
    line = await Line.to(desk.port)

    async def over_http(operation: str, **fields: Any) -> tuple[float, Any]:
        return await line.timed(request(f"/v1/{operation}", fields, desk.agent.token))

    def command(*args: Any) -> None:
        subprocess.run([BINARY, *args], env=desk.agent.env, cwd=path.parent, check=True, capture_output=True)

    file = {"name": "shot.png", "data": b64(next(images))}
    taken = {"Writing it to the disk": milliseconds(write_and_sync, path, next(images))}
    taken["`fork.raise`"], raised = await over_http("fork.raise", title="Like this?", attachments=[file])
    taken["`forkdesk ask --attach`"] = milliseconds(command, "ask", "Or like this?", "--attach", path)
    sent = raised["fork"]["attachments"][0]["hash"]
    taken["`attachment.get`"], fetched = await over_http("attachment.get", hash=sent)
    assert fetched["attachment"]["data"] == file["data"]
    taken["`forkdesk attachment`"] = milliseconds(command, "attachment", sent)
    for fork in desk.human("fork.list", status="open")["forks"]:
        assert fork["attachments"]
        desk.human.rule(fork, words="Yes.")
    line.close()
    return taken


async def measure(bench: Bench) -> None:
    desk, sizes = await bench.desk("desk", bench.rulings), bench.size(SIZES, QUICK_SIZES)
    seeded = random.Random(1)
    columns = []
    for size in sizes.values():
        images = iter(lambda size=size: PNG + seeded.randbytes(size), None)
        rounds = [await one_round(desk, bench.folder / "shot.png", images) for _ in range(bench.size(9, 2))]
        medians = {name: median(each[name] for each in rounds) for name in rounds[0]}
        floor = medians["Writing it to the disk"]
        columns.append({name: f"{taken:.1f} ms, {taken / floor:.1f} times" for name, taken in medians.items()})
    table("An image of", *sizes)
    for name in columns[0]:
        row(name, *(column[name] for column in columns))
    row("The desk's peak memory", "", f"{megabytes(desk.pid, 'VmHWM'):.0f} MB")
