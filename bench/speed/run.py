"""Prints the tables of docs/performance.md, which has the method. Linux only."""

import argparse
import asyncio
import gzip
import hashlib
import json
import os
import posixpath
import re
import resource
import signal
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

import attachments
import landings
import meaning
import sessions
import uvloop
from load import Line, percentile, rate, request
from servers import BINARY, LIMITS, Desk, Ours, Peer, b64, cpu_seconds, floor, megabytes, new_database

ROOT = Path(__file__).parents[2]
ROUNDS = 5
SECONDS = 2.0
RULINGS = 1000
WAKES = 100
WAITERS = 10_000


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def table(*headings: str) -> None:
    print()
    row(*headings)
    print("|" + "---|" * len(headings))


def timed(work: Callable[[], Any]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


async def ours(folder: Path, stack: ExitStack, rulings: int, database_url: str | None = None) -> Ours:
    desk = Ours(folder, database_url)
    stack.callback(desk.stop)
    await desk.grow_to(rulings)
    return desk


async def against_the_peer(folder: Path, stack: ExitStack) -> None:
    desk, peer = await ours(folder / "desk", stack, RULINGS), Peer(folder / "peer")
    stack.callback(peer.stop)
    peer.make_tokens()
    await peer.grow_to(RULINGS)
    servers: dict[str, Ours | Peer] = {"desk": desk, "peer": peer}
    taken: dict[tuple[str, str], list[float]] = defaultdict(list)
    for _ in range(ROUNDS):
        for name, server in servers.items():
            taken["start", name].append(server.restart() * 1000)
            await asyncio.sleep(1)
            taken["memory", name].append(megabytes(server.pid))
    for _ in range(ROUNDS):
        for name, server in servers.items():
            taken["wake", name] += [seconds * 1000 for seconds in await server.wakes(WAKES)]
    for clients in [1, 32]:
        for _ in range(ROUNDS):
            taken["floor", "disk"].append(floor(folder, SECONDS / 2))
            for name, server in servers.items():
                asks = server.asks(16_000 if server is desk else 2000)
                taken[f"raise {clients}", name].append(await rate([server.port], clients, asks, SECONDS))

    def compare(
        label: str, measure: str, form: str, target: str, pick: Callable[[list[float]], float] = median
    ) -> None:
        here, there = pick(taken[measure, "desk"]), pick(taken[measure, "peer"])
        row(label, form.format(here), form.format(there), f"{here / there:.3g}", target)

    disk, alone = median(taken["floor", "disk"]), median(taken["raise 1", "desk"])
    table("Measure", "forkdesk", "Hold My Agent", "Ratio", "Target")
    compare("Raises a second, 32 clients", "raise 32", "{:,.0f}", "20 or more")
    compare("Raises a second, 1 client", "raise 1", "{:,.0f}", "5 or more, or half the floor")
    compare("Ruling sent to waiter answered, median", "wake", "{:.1f} ms", "")
    compare("The same, p99", "wake", "{:.1f} ms", "0.1 or less", lambda samples: percentile(samples, 0.99))
    compare("Idle memory", "memory", "{:.0f} MB", "0.33 or less")
    compare("Start-up", "start", "{:,.0f} ms", "0.1 or less")
    print(f"\nThe disk's floor was {disk:,.0f} commits a second, and one client reached {alone / disk:.2f} of it.")


async def parked(folder: Path, stack: ExitStack) -> None:
    desk = await ours(folder / "parked", stack, RULINGS)
    line = await Line.to(desk.port)
    forks = [json.loads(await line.send(ask))["fork"] for ask in desk.asks(WAITERS)]

    async def idle_share() -> float:
        await asyncio.sleep(3)
        before = cpu_seconds(desk.pid)
        await asyncio.sleep(10)
        return (cpu_seconds(desk.pid) - before) / 10

    def gauge() -> int:
        return int(desk.fetch("/metrics", secret=desk.agent.token).split(b"\nforkdesk_blocked_forks ")[1].split()[0])

    without = await idle_share()
    lines = [await Line.to(desk.port) for _ in forks]
    waits = [asyncio.create_task(line.send(desk.wait(fork))) for line, fork in zip(lines, forks, strict=True)]
    while gauge() < WAITERS:
        await asyncio.sleep(0.2)
    share, memory = await idle_share(), megabytes(desk.pid)
    await line.send(desk.ruling(forks[WAITERS // 2]))
    await asyncio.sleep(1)
    assert waits[WAITERS // 2].done()
    table(f"{WAITERS:,} parked waiters", "Measured", "Target")
    row("Memory", f"{memory:.0f} MB", "under 300 MB")
    row("Use of one core", f"{share:.1%}, and {without:.1%} with none parked", "no polling")
    row("Answered after one ruling", str(sum(wait.done() for wait in waits)), "1")
    for wait, line in zip(waits, lines, strict=True):
        wait.cancel()
        line.close()


def sign_in(desk: Ours) -> str:
    secret = b64(os.urandom(32))
    desk.human("browser.sign_in", secret_hash=b64(hashlib.sha256(secret.encode()).digest()))
    return secret


def peak(desk: Ours, *arguments: Any) -> tuple[float, float]:
    """The seconds and the peak megabytes of a command."""
    command, most, began = [BINARY, *arguments, "--data", desk.desk.data], 0.0, time.perf_counter()
    with subprocess.Popen(command, env=desk.desk.env, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                most = megabytes(process.pid, "VmHWM")
            except (OSError, IndexError):
                break
            time.sleep(0.01)
    assert process.returncode == 0
    return time.perf_counter() - began, most


async def scale(folder: Path, stack: ExitStack) -> None:
    desks = [await ours(folder / str(size), stack, size) for size in [10_000, 100_000]]
    taken: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))

    async def sample(label: str, side: int, line: Line, message: bytes) -> Any:
        began, answer = time.perf_counter(), await line.send(message)
        taken[label][side].append((time.perf_counter() - began) * 1000)
        return json.loads(answer)

    for desk in desks:
        for _ in range(20):
            desk.agent("fork.raise", **desk.corpus.fork())
    for _ in range(ROUNDS):
        for side, desk in enumerate(desks):
            line, token, secret = await Line.to(desk.port), desk.agent.token, sign_in(desk)
            for _ in range(20):
                # A ruling between raises empties the memory of earlier searches, which is the slow case.
                fork = (await sample("Raise, ms", side, line, desk.ask()))["fork"]
                await line.send(desk.ruling(fork))
                await sample("List, ms", side, line, request("/v1/fork.list", {"status": "ruled"}, token))
                await sample("The page, ms", side, line, request("/ui/view", {"path": "/"}, secret))
                query = {"query": desk.corpus.title()}
                await sample("Search, ms", side, line, request("/v1/precedent.search", query, token))
                await line.send(desk.ruling((await line.call("/v1/fork.raise", desk.corpus.fork(), token))["fork"]))
            line.close()
            taken["Start-up, ms"][side].append(desk.restart() * 1000)
    for side, desk in enumerate(desks):
        seconds, memory = peak(desk, "verify")
        taken["Verify, s"][side].append(seconds)
        taken["Verify's peak memory, MB"][side].append(memory)
        taken["Backup, s"][side].append(peak(desk, "backup", desk.desk.folder)[0])
        taken["The store, MB"][side].append((desk.desk.data / "desk.sqlite3").stat().st_size / 1e6)
    targets = dict.fromkeys(["Raise, ms", "List, ms", "The page, ms", "Start-up, ms"], "2 or less")
    targets |= dict.fromkeys(["Search, ms", "Verify, s", "Backup, s"], "10 or less")
    table("Rulings", "10,000", "100,000", "Ratio", "Target")
    for label, (small, large) in taken.items():
        figures = (f"{median(small):.1f}", f"{median(large):.1f}", f"{median(large) / median(small):.1f}")
        row(label, *figures, targets.get(label, "bounded" if "memory" in label else ""))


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
    return total


async def everyday(folder: Path, stack: ExitStack) -> None:
    desk = await ours(folder / "everyday", stack, RULINGS)
    desk.human("standing.add", scope={"effect": "allow", "agent": "bench", "tool": "Bash", "command": "make"})

    def hook(line: str) -> None:
        event = {"hook_event_name": "PermissionRequest", "session_id": "s", "cwd": "/srv/shop", "tool_name": "Bash"}
        event["tool_input"] = {"command": line}
        command, sent = [BINARY, "hook", "claude-code", "--timeout", "5"], json.dumps(event).encode()
        reply = subprocess.run(command, input=sent, env=desk.agent.env, capture_output=True, check=True).stdout
        assert json.loads(reply)["hookSpecificOutput"]["decision"]["behavior"] == "allow"

    def hooks_of(line: str) -> list[float]:
        return [timed(lambda: hook(line)) * 1000 for _ in range(100)]

    hooks = hooks_of("make part")
    desk.human("standing.add", scope={"effect": "allow", "pack": "everyday"})
    compound = "cargo test --lib 2>&1 | tail -20 && git add -A && git commit -m \"$(cat <<'EOF'\nFix\nEOF\n)\""
    by_the_pack = hooks_of(compound)
    large = hooks_of("cat > notes.txt <<'EOF'\n" + "a line of some text\n" * 10_000 + "EOF")
    for number in range(200):
        scope = {"effect": "deny" if number % 10 == 0 else "allow", "tool": "Bash", "command": f"tool{number} run"}
        desk.human("standing.add", scope=scope)
    among_many = hooks_of(compound)
    forks = [desk.agent("fork.raise", **desk.corpus.fork())["fork"] for _ in range(200)]
    secret, shell = sign_in(desk), shell_bytes(desk)
    await asyncio.sleep(1)
    usual, every = {"path": "/"}, {"path": "/", "query": {"show": "200"}}
    first, whole = desk.fetch("/ui/view", usual, secret), desk.fetch("/ui/view", every, secret)
    stamps = re.findall(r'data-stamp="([^"]+)"', json.loads(gzip.decompress(whole))["html"])
    desk.agent("fork.revise", id=forks[0]["id"], context=desk.corpus.text())
    change = desk.fetch("/ui/view", {**every, "have": stamps}, secret)
    resent = json.loads(gzip.decompress(change))["html"].count("data-stamp")
    table("Measure", "Measured", "Target")
    row(
        "A hook call that a standing rule answers",
        f"{median(hooks):.0f} ms, p99 {percentile(hooks, 0.99):.0f} ms",
        "under 25 ms",
    )
    for what, times in [
        ("A compound command that the pack allows", by_the_pack),
        ("The same, among 200 rules", among_many),
        ("A command of 200 KB", large),
    ]:
        row(what, f"{median(times):.0f} ms, {median(times) / median(hooks):.1f} times that", "none")
    row("The desk with 200 open forks, as it opens", f"{(shell + len(first)) / 1000:.0f} KB", "under 150 KB")
    row("The same, with all 200 drawn", f"{(shell + len(whole)) / 1000:.0f} KB", "under 150 KB")
    row("After one is revised", f"{len(change) / 1000:.1f} KB, with {resent} card", "only what changed")


async def steering(folder: Path, stack: ExitStack) -> None:
    measured = await sessions.measure(await ours(folder / "sessions", stack, RULINGS), folder, stack)
    table("Sessions", "Measured")
    for cells in measured:
        row(*cells)


async def with_the_model(folder: Path, stack: ExitStack) -> None:
    measured = []
    for size in [RULINGS, 100_000]:
        desk = await ours(folder / str(size), stack, 0)
        await meaning.give_the_model(desk, size)
        measured.append(await meaning.measure(desk))
        desk.stop()
    table("Rulings", f"{RULINGS:,}", "100,000")
    for label in measured[0]:
        row(label, *(figures[label] for figures in measured))


async def postgres(folder: Path, stack: ExitStack) -> None:
    script = ROOT / "scripts/postgres"
    cluster = Path(subprocess.check_output([script, "start"], text=True).strip())
    stack.callback(subprocess.run, [script, "remove", cluster], check=True)
    url = new_database((cluster / "url").read_text().strip())
    beside, desk = await ours(folder / "beside", stack, RULINGS), await ours(folder / "first", stack, RULINGS, url)
    taken: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    async def measure(label: str, desk: Ours, ports: list[int]) -> None:
        taken[label]["wake"] += [seconds * 1000 for seconds in await desk.wakes(WAKES, ports[-1])]
        for clients in [1, 32]:
            taken[label][str(clients)].append(await rate(ports, clients, desk.asks(16_000), SECONDS))

    (folder / "second").mkdir()
    for _ in range(3):
        await measure("SQLite", beside, [beside.port])
        await measure("PostgreSQL, one server", desk, [desk.port])
        second = Desk(folder / "second", LIMITS, url)
        try:
            await measure("PostgreSQL, two servers", desk, [desk.port, second.port])
        finally:
            second.kill()
    table("Store", "Raises a second, 1 client", "32 clients", "Of SQLite's", "Ruling to waiter, median", "p99")
    for label, samples in taken.items():
        rates = [f"{median(samples[clients]):,.0f}" for clients in ["1", "32"]]
        wakes = [f"{percentile(samples['wake'], share):.1f} ms" for share in [0.5, 0.99]]
        row(label, *rates, f"{median(samples['32']) / median(taken['SQLite']['32']):.2f}", *wakes)


async def with_attachments(folder: Path, stack: ExitStack) -> None:
    table("An image of", *attachments.SIZES)
    for cells in await attachments.measure(await ours(folder / "desk", stack, RULINGS), folder):
        row(*cells)


async def with_landings(folder: Path, stack: ExitStack) -> None:
    table("A repository of", *landings.SIZES)
    for cells in landings.measure(await ours(folder / "desk", stack, RULINGS), folder):
        row(*cells)


PARTS = {
    "peer": against_the_peer,
    "everyday": everyday,
    "sessions": steering,
    "attachments": with_attachments,
    "landings": with_landings,
    "parked": parked,
    "scale": scale,
    "model": with_the_model,
    "postgres": postgres,
}


async def main(parts: list[str]) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    for part in parts:
        # Under target, since the system's temporary folder may be in memory.
        with tempfile.TemporaryDirectory(dir=ROOT / "target") as folder, ExitStack() as stack:
            await PARTS[part](Path(folder), stack)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    # So that the servers are stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    uvloop.run(main(parser.parse_args().only))
