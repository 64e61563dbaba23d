"""What a raise costs on a desk that has the model, as the desk grows."""

from statistics import median
from typing import Any

from load import Line
from meaning import desk_with_the_model, let_it_read_the_card, wait_until_indexed
from rig import Bench
from servers import Ours, megabytes, wait_until_quiet
from tables import row, table
from targets import Target
from timing import with_p99


async def timed_raise(desk: Ours, line: Line) -> tuple[float, dict[str, Any]]:
    taken, raised = await line.timed(desk.ask())
    assert raised["fork"]["status"] == "open" and "could not be searched" not in raised["advice"]
    return taken, raised["fork"]


async def by_turns(desks: list[Ours], samples: int) -> list[list[float]]:
    lines = [await Line.to(desk.port) for desk in desks]
    times: list[list[float]] = [[] for _ in desks]
    for _ in range(samples):
        for desk, line, own in zip(desks, lines, times, strict=True):
            taken, fork = await timed_raise(desk, line)
            own.append(taken)
            desk.withdraw(fork["id"])
            let_it_read_the_card()
    for line in lines:
        line.close()
    return times


async def after_a_ruling(desk: Ours, samples: int) -> float:
    line, times = await Line.to(desk.port), []
    _, fork = await timed_raise(desk, line)
    for _ in range(samples):
        await line.send(desk.ruling(fork))
        taken, fork = await timed_raise(desk, line)
        times.append(taken)
    line.close()
    wait_until_indexed(desk)
    return median(times)


async def measure(bench: Bench) -> None:
    sizes = bench.size([1000, 10_000, 100_000], [5, 20, 200])
    desks = [await desk_with_the_model(bench, str(size), size) for size in sizes]
    wait_until_quiet(desks[-1].pid)
    idle = [megabytes(desk.pid) for desk in desks]
    alone = await by_turns(desks, bench.samples)
    after = [await after_a_ruling(desk, bench.size(20, 1)) for desk in desks]
    rates, used = [], []
    for desk in desks:
        rates.append(await bench.raises_a_second(desk, 10))
        used.append(megabytes(desk.pid))
        # Or it would go on reading those questions while the next desk is timed.
        desk.stop()
    table("Rulings", *(f"{size:,}" for size in sizes))
    row("A raise", *map(with_p99, alone))
    row("The same, straight after a ruling", *(f"{taken:.0f} ms" for taken in after))
    row("Raises a second, 10 clients", *(f"{rate:.0f}" for rate in rates))
    row("Idle memory", *(f"{memory:.0f} MB" for memory in idle))
    row("Memory after those raises", *(f"{memory:.0f} MB" for memory in used))
    bench.figures[Target.MODEL_RAISE] = median(alone[2]) / median(alone[1])
