"""How long a file takes to reach the desk and to come back, against writing it to the same disk."""

import os
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

from load import Line, request
from servers import BINARY, Ours, b64, megabytes

SAMPLES = 9
SIZES = {"100 KB": 100_000, "10 MB": 10_000_000}
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + (1280).to_bytes(4) + (800).to_bytes(4)


def milliseconds(work: Callable[..., Any], *args: Any) -> float:
    began = time.perf_counter()
    work(*args)
    return (time.perf_counter() - began) * 1000


def write_and_sync(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


async def one_round(desk: Ours, path: Path, images: Iterator[bytes]) -> dict[str, float]:
    line = await Line.to(desk.port)

    async def over_http(operation: str, **fields: Any) -> float:
        message = request(f"/v1/{operation}", fields, desk.agent.token)
        began = time.perf_counter()
        await line.send(message)
        return (time.perf_counter() - began) * 1000

    def command(*args: Any) -> None:
        subprocess.run([BINARY, *args], env=desk.agent.env, cwd=path.parent, check=True, capture_output=True)

    file = {"name": "shot.png", "data": b64(next(images))}
    taken = {"Writing it to the disk": milliseconds(write_and_sync, path, next(images))}
    taken["`fork.raise`"] = await over_http("fork.raise", title="Like this?", attachments=[file])
    taken["`forkdesk ask --attach`"] = milliseconds(command, "ask", "Or like this?", "--attach", path)
    named = desk.human("fork.list", status="open")["forks"][0]
    sent = named["attachments"][0]["hash"]
    taken["`attachment.get`"] = await over_http("attachment.get", hash=sent)
    taken["`forkdesk attachment`"] = milliseconds(command, "attachment", sent)
    for fork in desk.human("fork.list", status="open")["forks"]:
        desk.human.rule(fork, words="Yes.")
    line.close()
    return taken


async def measure(desk: Ours, folder: Path) -> list[tuple[str, ...]]:
    seeded = random.Random(1)
    columns = []
    for size in SIZES.values():
        images = iter(lambda size=size: PNG + seeded.randbytes(size), None)
        rounds = [await one_round(desk, folder / "shot.png", images) for _ in range(SAMPLES)]
        medians = {name: median(each[name] for each in rounds) for name in rounds[0]}
        floor = medians["Writing it to the disk"]
        columns.append({name: f"{taken:.1f} ms, {taken / floor:.1f} times" for name, taken in medians.items()})
    rows = [(name, *(column[name] for column in columns)) for name in columns[0]]
    return [*rows, ("The desk's peak memory", "", f"{megabytes(desk.pid, 'VmHWM'):.0f} MB")]
