"""What ten times the appends to one page cost in all, and ten times the letters of one mission."""

from statistics import median

from load import Line, request
from rig import Bench
from servers import Ours
from tables import row, table
from targets import Target

# The most appends and letters of this size stay within the 1 MiB that a page or a mission holds.
BYTES = 400


async def fill_a_page(desk: Ours, line: Line, name: str, count: int) -> float:
    total, texts = 0.0, [desk.corpus.text(BYTES) for _ in range(count)]
    desk.agent("page.create", name=name, text=desk.corpus.line())
    for number, text in enumerate(texts):
        append = {"name": name, "text": text, "key": f"{name}-{number}"}
        total += (await line.timed(request("/v1/page.append", append, desk.agent.token)))[0]
    whole = desk.agent("page.get", name=name)["page"]["text"]
    assert all(text in whole for text in texts)
    return total


async def fill_a_mission(desk: Ours, line: Line, name: str, count: int) -> float:
    total, previous = 0.0, None
    for seq in range(1, count + 1):
        letter = {"mission": name, "seq": seq, "prev": previous, "phase": "executing", "block": "shop"}
        letter["summary"] = desk.corpus.text(BYTES)
        taken, posted = await line.timed(request("/v1/mission.post", letter, desk.agent.token))
        assert posted["letter"]["seq"] == seq
        total, previous = total + taken, posted["letter"]["id"]
    return total


async def measure(bench: Bench) -> None:
    desk = await bench.desk("desk", bench.rulings)
    desk.agent("block.set", block="shop", boundary="one")
    line = await Line.to(desk.port)
    table("In all", "Few", "Ten times as many", "Ratio")
    for label, fill, few, target in [
        ("Appends to a page", fill_a_page, bench.size(190, 5), Target.APPENDS),
        ("Letters of a mission", fill_a_mission, bench.size(100, 5), Target.LETTERS),
    ]:
        totals: dict[int, list[float]] = {few: [], few * 10: []}
        for number in range(bench.size(3, 1)):
            for count, own in totals.items():
                own.append(await fill(desk, line, f"notes-{count}-{number}", count))
        bench.figures[target] = median(totals[few * 10]) / median(totals[few])
        cells = (f"{count:,} in {median(own):,.0f} ms" for count, own in totals.items())
        row(label, *cells, f"{bench.figures[target]:.1f}")
    line.close()
