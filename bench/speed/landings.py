"""What a mission's commands add to git's own work, in a small repository and a large one."""

import subprocess
from pathlib import Path
from statistics import median
from typing import Any

from rig import Bench
from servers import BINARY, Ours
from tables import row, table
from timing import milliseconds

# How many files the repository has, and how many of them the branch changes.
SIZES = {"300 files, 3 changed": (300, 3), "30,000 files, 300 changed": (30_000, 300)}
QUICK_SIZES = {"10 files, 1 changed": (10, 1), "100 files, 10 changed": (100, 10)}
FLOOR = "`git status` and `git diff`"


def one_size(desk: Ours, folder: Path, files: int, changed: int, samples: int) -> dict[str, float]:
    def run(*command: Any) -> None:
        subprocess.run(command, env=desk.agent.env, cwd=folder, check=True, capture_output=True)

    def commit(count: int, version: int) -> None:
        for number in range(count):
            path = folder / f"part-{number % 100}" / f"{number}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"line {line} of {number}, version {version}\n" for line in range(40)))
        run("git", "add", ".")
        run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "gc.auto=0", "commit", "-m", "Change")

    def read_with_git() -> None:
        run("git", "status")
        run("git", "diff", "main", "HEAD")

    folder.mkdir()
    run("git", "init", "-b", "main")
    commit(files, 0)
    run("git", "switch", "-c", "work")
    rounds = []
    for version in range(1, samples + 1):
        commit(changed, version)
        taken = {FLOOR: milliseconds(read_with_git)}
        taken["`block sync`"] = milliseconds(run, BINARY, "block", "sync")
        taken["`mission gate -- true`"] = milliseconds(run, BINARY, "mission", "gate", "--", "true")
        rounds.append(taken)
    return {name: median(each[name] for each in rounds) for name in rounds[0]}


async def measure(bench: Bench) -> None:
    desk, sizes = await bench.desk("desk", bench.rulings), bench.size(SIZES, QUICK_SIZES)
    columns = [
        one_size(desk, bench.folder / f"shop-{files}", files, changed, bench.size(9, 2))
        for files, changed in sizes.values()
    ]
    assert len(desk.human.open_forks()) == len(sizes)
    table("A repository of", *sizes)
    for name in columns[0]:
        row(name, *(f"{column[name]:.0f} ms, {column[name] / column[FLOOR]:.1f} times" for column in columns))
