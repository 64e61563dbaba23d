"""Every page and list on a desk that ten agents have used for long, where rules have answered nine forks in ten."""

import json
from statistics import median
from typing import Any

from load import Line, request
from rig import Bench
from servers import Ours, send_all
from tables import row, table

AGENTS = 10
CALLS_A_SESSION = 200
PAGES = "/ /history /precedent /rules /sessions /agents /attention /audit /board /commons /timeline /keys /remote"
NARROWED: list[tuple[str, dict[str, str]]] = [
    ("/history", {"agent": "idle"}),
    ("/history", {"kind": "landing"}),
    ("/history", {"q": "database"}),
]
LISTS: list[tuple[str, dict[str, Any]]] = [
    ("fork.list", {}),
    ("fork.list", {"status": "ruled", "kind": "question"}),
    ("fork.list", {"asker": "idle"}),
    ("precedent.list", {}),
    ("brief", {}),
    ("news", {}),
    ("session.list", {}),
    ("standing.list", {}),
    ("standing.preview", {"scope": {"effect": "allow", "tool": "Bash", "command": "make"}}),
]


async def busy_desk(bench: Bench, forks: int) -> Ours:
    """Its rulings come first, so a page that wants the latest of them has the most to pass over."""
    desk = await bench.desk(str(forks), forks // 10)
    desk.desk.agent("idle")
    desk.human("standing.add", scope={"effect": "allow", "tool": "Bash", "command": "make"})
    tokens = [desk.desk.agent(f"agent-{number}").token for number in range(AGENTS)]

    def call(number: int) -> bytes:
        session = number // CALLS_A_SESSION
        action = {"tool": "Bash", "input": {"command": f"make part{number}"}}
        asked = {"title": "Run a command", "action": action, "source": {"session": f"s{session}"}}
        return request("/v1/fork.raise", asked, tokens[session % AGENTS])

    answers = await send_all(desk.port, map(call, range(forks - desk.rulings)))
    assert all(json.loads(answer)["fork"]["status"] == "ruled" for answer in answers)
    for _ in range(20):
        desk.agent("fork.raise", **desk.corpus.fork())
    return desk


async def time_each(bench: Bench, desk: Ours) -> dict[str, float]:
    line, secret = await Line.to(desk.port), desk.sign_in()
    [approval] = desk.human("fork.list", kind="approval", limit=1)["forks"]
    views = [*((path, {}) for path in [*PAGES.split(), f"/fork/{approval['id']}"]), *NARROWED]
    messages = {
        " ".join([f"`{path.replace(approval['id'], 'ID')}`", *(f"by {name}" for name in query)]): request(
            "/ui/view", {"path": path, "query": query}, secret
        )
        for path, query in views
    }
    for name, asked in LISTS:
        label = " ".join([f"`{name}`", *(f"by {field}" for field in list(asked)[-1:])])
        messages[label] = request(f"/v1/{name}", asked, desk.agent.token if name in ["brief", "news"] else secret)
    medians = {}
    for label, message in messages.items():
        medians[label] = median([(await line.timed(message))[0] for _ in range(bench.size(15, 1))])
    line.close()
    return medians


async def measure(bench: Bench) -> None:
    sizes = bench.size([10_000, 100_000], [20, 200])
    few, many = [await time_each(bench, await busy_desk(bench, size)) for size in sizes]
    table("Forks", *(f"{size:,}" for size in sizes), "Ratio")
    for label in few:
        row(label, f"{few[label]:.1f} ms", f"{many[label]:.1f} ms", f"{many[label] / few[label]:.1f}")
