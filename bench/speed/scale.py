"""What ten times the rulings cost a desk without the model."""

import subprocess
import time
from collections import defaultdict
from statistics import median
from typing import Any

from load import Line, request
from rig import Bench
from servers import Ours, megabytes
from tables import row, table
from targets import Target


def peak(desk: Ours, *arguments: Any) -> tuple[float, float]:
    """The seconds and the peak megabytes of a command."""
    command, most, began = [desk.desk.binary, *arguments, "--data", desk.desk.data], 0.0, time.perf_counter()
    with subprocess.Popen(command, env=desk.desk.env, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                most = megabytes(process.pid, "VmHWM")
            except (OSError, IndexError):
                break
            time.sleep(0.01)
    assert process.returncode == 0
    return time.perf_counter() - began, most


async def measure(bench: Bench) -> None:
    sizes = bench.size([10_000, 100_000], [20, 200])
    desks = [await bench.desk(str(size), size) for size in sizes]
    taken: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))

    async def sample(label: str, side: int, line: Line, message: bytes) -> Any:
        milliseconds, answer = await line.timed(message)
        taken[label][side].append(milliseconds)
        return answer

    for desk in desks:
        for _ in range(20):
            desk.agent("fork.raise", **desk.corpus.fork())
    for _ in range(bench.size(5, 1)):
        for side, desk in enumerate(desks):
            line, token, secret = await Line.to(desk.port), desk.agent.token, desk.sign_in()
            listing = request("/v1/fork.list", {"status": "ruled"}, token)
            view = request("/ui/view", {"path": "/"}, secret)
            for _ in range(bench.size(20, 2)):
                # A ruling between raises empties the memory of earlier searches, which is the slow case.
                fork = (await sample("Raise, ms", side, line, desk.ask()))["fork"]
                await line.send(desk.ruling(fork))
                assert (await sample("List, ms", side, line, listing))["forks"]
                assert "data-stamp" in (await sample("The page, ms", side, line, view))["html"]
                search = request("/v1/precedent.search", {"query": desk.corpus.reworded()}, token)
                assert (await sample("Search, ms", side, line, search))["precedents"]
                await line.send(desk.ruling(desk.raised(await line.send(desk.ask()))))
            line.close()
            taken["Start-up, ms"][side].append(desk.restart() * 1000)
    backups = bench.folder / "backups"
    backups.mkdir()
    for _ in range(bench.size(3, 1)):
        for side, desk in enumerate(desks):
            seconds, memory = peak(desk, "verify")
            taken["Verify, s"][side].append(seconds)
            taken["Verify's peak memory, MB"][side].append(memory)
            taken["Backup, s"][side].append(peak(desk, "backup", backups)[0])
            [backup] = backups.iterdir()
            backup.unlink()
            taken["The store, MB"][side].append((desk.desk.data / "desk.sqlite3").stat().st_size / 1e6)
    ratios = {label: median(large) / median(small) for label, (small, large) in taken.items()}
    targets = dict.fromkeys(["Raise, ms", "List, ms", "The page, ms", "Start-up, ms"], "2 or less")
    targets |= dict.fromkeys(["Search, ms", "Verify, s", "Backup, s"], "10 or less")
    table("Rulings", *(f"{size:,}" for size in sizes), "Ratio", "Target")
    for label, (small, large) in taken.items():
        figures = (f"{median(small):.1f}", f"{median(large):.1f}", f"{ratios[label]:.1f}")
        row(label, *figures, targets.get(label, "bounded" if "memory" in label else ""))
    bench.figures[Target.VERIFY], bench.figures[Target.BACKUP] = ratios["Verify, s"], ratios["Backup, s"]
