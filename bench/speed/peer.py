"""The desk against the fastest peer, by turns, with search by full text."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from statistics import median

from corpus import Corpus
from rig import Bench
from servers import Ours, Peer, floor, megabytes
from tables import row, table
from targets import Target
from timing import percentile


def share_with_precedents(desk: Ours, samples: int) -> float:
    return sum(bool(desk.agent("fork.preview", **desk.corpus.fork())["precedents"]) for _ in range(samples)) / samples


def p99(samples: list[float]) -> float:
    return percentile(samples, 0.99)


async def measure(bench: Bench) -> None:
    desk, peer = await bench.desk("desk", bench.rulings), Peer(bench.folder / "peer", Corpus(bench.prose))
    bench.stack.callback(peer.stop)
    peer.make_tokens()
    await peer.grow_to(bench.rulings)
    offered = share_with_precedents(desk, bench.size(400, 20))
    servers: dict[str, Ours | Peer] = {"desk": desk, "peer": peer}
    rounds = range(bench.size(5, 1))
    taken: dict[tuple[str, str], list[float]] = defaultdict(list)
    for _ in rounds:
        for name, server in servers.items():
            taken["start", name].append(server.restart() * 1000)
            await asyncio.sleep(1)
            taken["memory", name].append(megabytes(server.pid))
    for _ in rounds:
        for name, server in servers.items():
            taken["wake", name] += [seconds * 1000 for seconds in await server.wakes(bench.samples)]
    for clients in [1, 32]:
        for _ in rounds:
            taken["floor", "disk"].append(floor(bench.folder, bench.seconds / 2))
            for name, server in servers.items():
                taken[f"raise {clients}", name].append(await bench.raises_a_second(server, clients))

    def compare(label: str, measure: str, form: str, pick: Callable[[list[float]], float] = median) -> float:
        here, there = pick(taken[measure, "desk"]), pick(taken[measure, "peer"])
        row(label, form.format(here), form.format(there), f"{here / there:.3g}")
        return here / there

    disk, alone = median(taken["floor", "disk"]), median(taken["raise 1", "desk"])
    table("Measure", "forkdesk", "Hold My Agent", "Ratio")
    bench.figures[Target.MANY_CLIENTS] = compare("Raises a second, 32 clients", "raise 32", "{:,.0f}")
    bench.figures[Target.ONE_CLIENT] = compare("Raises a second, 1 client", "raise 1", "{:,.0f}")
    compare("Ruling sent to waiter answered, median", "wake", "{:.1f} ms")
    bench.figures[Target.WAKE] = compare("The same, p99", "wake", "{:.1f} ms", p99)
    compare("Idle memory", "memory", "{:.0f} MB")
    compare("Start-up", "start", "{:,.0f} ms")
    print(f"\nThe disk's floor was {disk:,.0f} commits a second, and one client reached {alone / disk:.2f} of it.")
    print(f"One question in four rewords a ruled one, and the desk offered something for {offered:.0%} of them all.")
