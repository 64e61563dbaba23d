"""One and two servers on PostgreSQL, by turns with a desk on SQLite."""

import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import median

from rig import ROOT, Bench
from servers import LIMITS, Desk, Ours, new_database
from tables import row, table
from targets import Target
from timing import percentile

SQLITE, ONE, TWO = "SQLite", "PostgreSQL, one server", "PostgreSQL, two servers"


async def measure(bench: Bench) -> None:
    script = ROOT / "scripts/postgres"
    cluster = Path(subprocess.check_output([script, "start"], text=True).strip())
    bench.stack.callback(subprocess.run, [script, "remove", cluster], check=True)
    url = new_database((cluster / "url").read_text().strip())
    beside, desk = await bench.desk("beside", bench.rulings), await bench.desk("first", bench.rulings, url)
    taken: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    async def one_round(label: str, desk: Ours, ports: list[int]) -> None:
        taken[label]["wake"] += [seconds * 1000 for seconds in await desk.wakes(bench.samples, ports[-1])]
        for clients in [1, 32]:
            taken[label][str(clients)].append(await bench.raises_a_second(desk, clients, ports))

    (bench.folder / "second").mkdir()
    for _ in range(bench.size(3, 1)):
        await one_round(SQLITE, beside, [beside.port])
        await one_round(ONE, desk, [desk.port])
        second = Desk(bench.folder / "second", LIMITS, url)
        try:
            # The first server has its connections and its memory of searches by now.
            await bench.raises_a_second(desk, 32, [second.port])
            await one_round(TWO, desk, [desk.port, second.port])
        finally:
            second.kill()
    most = {label: median(samples["32"]) for label, samples in taken.items()}
    table("Store", "Raises a second, 1 client", "32 clients", "Of SQLite's", "Ruling to waiter, median", "p99")
    for label, samples in taken.items():
        wakes = [f"{percentile(samples['wake'], share):.1f} ms" for share in [0.5, 0.99]]
        row(label, f"{median(samples['1']):,.0f}", f"{most[label]:,.0f}", f"{most[label] / most[SQLITE]:.2f}", *wakes)
    bench.figures[Target.ONE_SERVER] = most[ONE] / most[SQLITE]
    bench.figures[Target.TWO_SERVERS] = most[TWO] / most[ONE]
