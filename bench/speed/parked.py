"""What many parked waiters cost a desk, and whether a ruling wakes only its own."""

import asyncio

from load import Line
from rig import Bench
from servers import cpu_seconds, megabytes
from tables import row, table


async def measure(bench: Bench) -> None:
    desk, waiters, seconds = await bench.desk("desk", bench.rulings), bench.size(10_000, 50), bench.size(10, 0.5)
    line = await Line.to(desk.port)
    forks = [desk.raised(await line.send(ask)) for ask in desk.asks(waiters)]

    async def idle_share() -> float:
        await asyncio.sleep(seconds * 0.3)
        before = cpu_seconds(desk.pid)
        await asyncio.sleep(seconds)
        return (cpu_seconds(desk.pid) - before) / seconds

    def gauge() -> int:
        return int(desk.fetch("/metrics", secret=desk.agent.token).split(b"\nforkdesk_blocked_forks ")[1].split()[0])

    without = await idle_share()
    lines = [await Line.to(desk.port) for _ in forks]
    waits = [asyncio.create_task(line.send(desk.wait(fork))) for line, fork in zip(lines, forks, strict=True)]
    while gauge() < waiters:
        assert not any(wait.done() for wait in waits)
        await asyncio.sleep(0.2)
    share, memory = await idle_share(), megabytes(desk.pid)
    await line.send(desk.ruling(forks[waiters // 2]))
    await asyncio.sleep(1)
    assert waits[waiters // 2].done()
    table(f"{waiters:,} parked waiters", "Measured", "Target")
    row("Memory", f"{memory:.0f} MB", "under 300 MB")
    row("Use of one core", f"{share:.1%}, and {without:.1%} with none parked", "no polling")
    row("Answered after one ruling", str(sum(wait.done() for wait in waits)), "1")
    for wait, line in zip(waits, lines, strict=True):
        wait.cancel()
        line.close()
