"""This build against the one that some targets are set from, which `scripts/bench` names."""

import json
import os
import shutil
from dataclasses import replace
from statistics import median

from harness import Session
from indexing import index
from rig import Bench
from scale import peak
from servers import Ours
from tables import row, table
from targets import Target
from timing import timed


def compare(label: str, old: float, new: float, digits: int = 1) -> float:
    row(label, f"{old:,.{digits}f}", f"{new:,.{digits}f}", f"{new / old:.2f}")
    return new / old


def allowing_hook(session: Session) -> float:
    taken, reply = timed(session.run, [*session.hook, "--timeout", "30"], session.event("PermissionRequest", "make"))
    assert json.loads(reply)["hookSpecificOutput"]["decision"]["behavior"] == "allow"
    session.fire("PostToolUse", command="make")
    return taken


async def everyday_work(builds: list[Bench]) -> None:
    desks = [await build.desk("usual", build.rulings) for build in builds]
    sessions = [Session(build, desk, "s") for build, desk in zip(builds, desks, strict=True)]
    for desk in desks:
        desk.human("standing.add", scope={"effect": "allow", "tool": "Bash", "command": "make"})
    bench = builds[0]

    def medians(rounds: list[list[float]]) -> list[float]:
        return [median(own) for own in zip(*rounds, strict=True)]

    hooks = [[allowing_hook(session) for session in sessions] for _ in range(bench.size(30, 1))]
    compare("A hook call that a rule allows, ms", *medians(hooks))
    wakes = [[median(await desk.wakes(bench.samples)) * 1000 for desk in desks] for _ in range(3)]
    compare("Ruling to waiter, ms", *medians(wakes))
    for clients in [1, 32]:
        rates = [[await bench.raises_a_second(desk, clients) for desk in desks] for _ in range(3)]
        compare(f"Raises a second, {clients} at a time", *medians(rates), digits=0)
    for desk in desks:
        desk.stop()


async def large_desks(old: Bench, new: Bench) -> list[Ours]:
    """The second is a copy of the first, brought up to date, so that both hold the same ledger."""
    first, second = await old.desk("large", old.size(100_000, 200)), await new.desk("large", 0)
    first.stop()
    second.stop()
    shutil.rmtree(second.desk.data)
    shutil.copytree(first.desk.data, second.desk.data)
    second.restart()
    second.stop()
    return [first, second]


async def measure(bench: Bench) -> None:
    old = replace(bench, folder=bench.folder / "old", binary=os.environ["FORKDESK_BASELINE"])
    old.folder.mkdir()
    table("Measure", "The baseline", "This build", "Ratio")
    await everyday_work([old, bench])
    before, now = [await index(build, has_context=False) for build in [old, bench]]
    figures = bench.figures
    figures[Target.INDEXING_RATE] = compare("Short rulings indexed in a CPU second", before[0], now[0])
    figures[Target.INDEXING_SPACE] = compare("Stored for each, KB", before[1], now[1])
    figures[Target.MODEL_MEMORY] = compare("Idle memory with the model, MB", before[2], now[2])
    desks = await large_desks(old, bench)
    rulings = f"of {desks[0].rulings:,} rulings, s"
    figures[Target.VERIFY_SPEED] = 1 / compare(f"`verify` {rulings}", *(peak(desk, "verify")[0] for desk in desks))
    backups = (peak(desk, "backup", desk.desk.folder)[0] for desk in desks)
    figures[Target.BACKUP_SPEED] = 1 / compare(f"`backup` {rulings}", *backups)
