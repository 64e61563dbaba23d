"""The same everyday jobs through each interface, on desks with the model."""

from statistics import median

from callers import Caller, callers_of
from meaning import desk_with_the_model, let_it_read_the_card, wait_until_indexed
from rig import Bench
from servers import Ours
from tables import row, table
from timing import timed


def one_of_each(desk: Ours, caller: Caller, open_forks: int) -> dict[str, float]:
    asking, fork_id = timed(caller.ask, desk.corpus.fork())
    desk.withdraw(fork_id)
    let_it_read_the_card()
    approving, is_allowed = timed(caller.approve)
    searching, found = timed(caller.search, desk.corpus.reworded())
    listing, listed = timed(caller.list)
    assert is_allowed and found and listed == open_forks, (is_allowed, found, listed)
    return {
        "Raise a question": asking,
        "Get an approval that a rule allows": approving,
        "Search precedent": searching,
        f"List {open_forks} open forks": listing,
    }


async def one_size(bench: Bench, rulings: int) -> dict[str, list[dict[str, float]]]:
    desk, open_forks = await desk_with_the_model(bench, str(rulings), rulings), bench.size(20, 2)
    for scope in [{"tool": "Bash", "command": "make"}, {"tool": "run"}]:
        desk.human("standing.add", scope={"effect": "allow", "agent": "bench", **scope})
    for _ in range(open_forks):
        desk.agent("fork.raise", **desk.corpus.fork())
    wait_until_indexed(desk)
    callers = callers_of(bench, desk)
    # The first round loads each client and pins the desk's root, so it is left out.
    _, *rounds = (
        {name: one_of_each(desk, caller, open_forks) for name, caller in callers.items()}
        for _ in range(1 + bench.size(50, 1))
    )
    desk.stop()
    return {name: [each[name] for each in rounds] for name in callers}


async def measure(bench: Bench) -> None:
    measured = {size: await one_size(bench, size) for size in bench.sizes}
    usual = measured[bench.rulings]
    table("Job", "Rulings", *usual)
    for job in usual["HTTP"][0]:
        for size, callers in measured.items():
            row(job, f"{size:,}", *(f"{median(each[job] for each in rounds):.1f} ms" for rounds in callers.values()))
