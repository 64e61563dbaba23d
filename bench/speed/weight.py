"""How many bytes the page takes to open, and to keep up with a change."""

import asyncio
import gzip
import json
import posixpath
import re

from rig import Bench
from servers import Ours
from tables import row, table


def shell_bytes(desk: Ours) -> int:
    """The page, its styles and its scripts."""
    total, queued, seen = 0, ["/"], {"/"}
    while queued:
        path = queued.pop()
        raw = desk.fetch(path)
        total += len(raw)
        text = (gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw).decode()
        named = re.findall(r'(?:href=|src=|^import [^;]*?from )"([^"]+\.(?:css|js))"', text, re.MULTILINE)
        linked = {posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in named}
        queued += linked - seen
        seen |= linked
    assert any(path.endswith(".js") for path in seen) and any(path.endswith(".css") for path in seen)
    return total


async def measure(bench: Bench) -> None:
    desk, count = await bench.desk("desk", bench.rulings), bench.size(200, 10)
    forks = [desk.agent("fork.raise", **desk.corpus.fork())["fork"] for _ in range(count)]
    secret, shell = desk.sign_in(), shell_bytes(desk)
    await asyncio.sleep(1)
    usual, every = {"path": "/"}, {"path": "/", "query": {"show": str(count)}}
    first, whole = desk.fetch("/ui/view", usual, secret), desk.fetch("/ui/view", every, secret)
    stamps = re.findall(r'data-stamp="([^"]+)"', json.loads(gzip.decompress(whole))["html"])
    assert len(stamps) >= count
    desk.agent("fork.revise", id=forks[0]["id"], context=desk.corpus.text())
    change = desk.fetch("/ui/view", {**every, "have": stamps}, secret)
    resent = json.loads(gzip.decompress(change))["html"].count("data-stamp")
    table("Measure", "Measured", "Target")
    row(f"The desk with {count} open forks, as it opens", f"{(shell + len(first)) / 1000:.0f} KB", "under 150 KB")
    row(f"The same, with all {count} drawn", f"{(shell + len(whole)) / 1000:.0f} KB", "under 150 KB")
    row("After one is revised", f"{len(change) / 1000:.1f} KB, with {resent} card", "only what changed")
