"""The servers under measure, behind the few calls that both answer."""

import asyncio
import hashlib
import json
import os
import re
import sqlite3
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpus import TEXT_BYTES, Corpus
from load import Line, read_message, request, together

sys.path.insert(0, str(Path(__file__).parents[2] / "tests/e2e"))
from desk import BINARY, DIRECT, Desk, b64, eventually, free_port, new_database  # noqa: E402, F401

# Out of the way, and still checked on every raise.
LIMITS = "[limits]\nrequests_per_second = 1000000\nopen_forks_per_agent = 10000000\ndaily_megabytes_per_agent = 0\n"
# Long enough for a waiter to be parked before the ruling is sent.
PARKING_SECONDS = 0.01


def megabytes(pid: int, field: str = "VmRSS") -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1000


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def wait_until_quiet(pid: int) -> None:
    """Returns once a process has used next to no CPU for a second."""
    before, deadline = cpu_seconds(pid), time.monotonic() + 600
    time.sleep(1)
    while (now := cpu_seconds(pid)) - before > 0.035:
        assert time.monotonic() < deadline, "it never came to rest"
        before = now
        time.sleep(1)


def start(command: list[Any], env: dict[str, str], health: str) -> tuple[subprocess.Popen[bytes], float]:
    """Returns the process, and the seconds until it first answered."""
    began = time.perf_counter()
    process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while True:
        try:
            DIRECT.open(health, timeout=30).read()
            return process, time.perf_counter() - began
        except OSError:
            assert process.poll() is None and time.perf_counter() < began + 60, f"{command[0]} did not start"
            time.sleep(0.002)


def floor(folder: Path, seconds: float) -> float:
    """Durable commits a second that this disk gives SQLite."""
    db = sqlite3.connect(folder / "floor.sqlite3", isolation_level=None)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE IF NOT EXISTS rows (text)")
    commits, began = 0, time.perf_counter()
    while time.perf_counter() < began + seconds:
        db.execute("INSERT INTO rows VALUES (?)", ["x" * TEXT_BYTES])
        commits += 1
    took = time.perf_counter() - began
    db.close()
    return commits / took


async def send_all(port: int, messages: Iterator[bytes]) -> list[bytes]:
    answers = []

    async def work(line: Line) -> None:
        for message in messages:
            answers.append(await line.send(message))

    await together([port], 32, work)
    return answers


class Ours:
    MOST_A_SECOND = 10_000

    def __init__(self, folder: Path, corpus: Corpus, binary: str, database_url: str | None = None) -> None:
        folder.mkdir()
        self.desk, self.corpus = Desk(folder, LIMITS, database_url, binary), corpus
        self.human = self.desk.claim()
        self.agent = self.desk.agent("bench")
        self.port, self.rulings, self.cursor = self.desk.port, 0, 0

    @property
    def pid(self) -> int:
        return self.desk.process.pid

    def stop(self) -> None:
        self.desk.process.terminate()
        self.desk.process.wait()

    def restart(self) -> float:
        self.stop()
        command = [self.desk.binary, "serve", "--data", self.desk.data, "--config", self.desk.folder / "config.toml"]
        command += ["--listen", f"127.0.0.1:{self.port}"]
        self.desk.process, seconds = start(command, self.desk.env, f"http://127.0.0.1:{self.port}/healthz")
        return seconds

    def ask(self, is_to_be_ruled: bool = False) -> bytes:
        return request("/v1/fork.raise", self.corpus.fork(is_to_be_ruled), self.agent.token)

    def asks(self, count: int, are_to_be_ruled: bool = False) -> Iterator[bytes]:
        return iter([self.ask(are_to_be_ruled) for _ in range(count)])

    @staticmethod
    def raised(answer: bytes) -> dict[str, Any]:
        fork = json.loads(answer)["fork"]
        assert fork["status"] == "open"
        return fork

    def withdraw(self, fork_id: str) -> None:
        assert self.agent("fork.withdraw", id=fork_id, reason="Measured")["fork"]["status"] == "withdrawn"

    def sign_in(self) -> str:
        """A browser's secret."""
        secret = b64(os.urandom(32))
        self.human("browser.sign_in", secret_hash=b64(hashlib.sha256(secret.encode()).digest()))
        return secret

    def ruling(self, fork: dict[str, Any]) -> bytes:
        fields = {"id": fork["id"], "shown": fork["shown"], "choices": ["keep"], "words": self.corpus.line()}
        return request("/v1/fork.rule", self.human.sign("fork.rule", **fields))

    def wait(self, fork: dict[str, Any]) -> bytes:
        return request("/v1/fork.wait", {"id": fork["id"], "timeout": 600}, self.agent.token)

    async def grow_to(self, rulings: int) -> None:
        while (count := min(5000, rulings - self.rulings)) > 0:
            answers = await send_all(self.port, self.asks(count, are_to_be_ruled=True))
            await send_all(self.port, (self.ruling(self.raised(answer)) for answer in answers))
            self.rulings += count
        while (news := self.agent("news", since=self.cursor))["more"]:
            self.cursor = news["cursor"]

    async def wakes(self, count: int, waiter_port: int | None = None) -> list[float]:
        line, waiter, samples = await Line.to(self.port), await Line.to(waiter_port or self.port), []
        for _ in range(count):
            fork = self.raised(await line.send(self.ask()))
            answer, ruling = asyncio.create_task(waiter.send(self.wait(fork))), self.ruling(fork)
            await asyncio.sleep(PARKING_SECONDS)
            began, ruled = time.perf_counter(), asyncio.create_task(line.send(ruling))
            answered = await answer
            samples.append(time.perf_counter() - began)
            assert json.loads(answered)["fork"]["ruling"]["choices"] == ["keep"]
            await ruled
        line.close()
        waiter.close()
        return samples

    def fetch(self, path: str, body: Any = None, secret: str = "") -> bytes:
        """As it crosses the wire to a browser."""
        headers = {"accept-encoding": "gzip", "authorization": f"Bearer {secret}"}
        raw = None if body is None else json.dumps(body).encode()
        return DIRECT.open(urllib.request.Request(self.desk.url + path, raw, headers), timeout=60).read()


class Peer:
    """Hold My Agent, with a home of its own. It notifies nothing but the loopback webhook that an ask names."""

    MOST_A_SECOND = 1000

    def __init__(self, folder: Path, corpus: Corpus) -> None:
        folder.mkdir()
        self.port, self.corpus, config = free_port(), corpus, folder / "config.toml"
        self.hma = Path(sys.executable).with_name("hma")
        self.env = {"HOME": str(folder), "HMA_CONFIG": str(config), "HMA_DB_PATH": str(folder / "store.sqlite3")}
        self.env["HMA_PORT"] = str(self.port)
        self.command("init")
        config.write_text(
            re.sub(r"rate_limit_per_minute = \d+", "rate_limit_per_minute = 60000000", config.read_text())
        )
        self.start()

    def make_tokens(self) -> None:
        self.agent, self.human = (
            self.command("token", "create", f"bench-{role}", "--role", role).split("token: ")[1].split()[0]
            for role in ["agent", "app"]
        )

    @property
    def pid(self) -> int:
        return self.process.pid

    def command(self, *arguments: str) -> str:
        return subprocess.run([self.hma, *arguments], env=self.env, check=True, capture_output=True, text=True).stdout

    def start(self) -> float:
        self.process, seconds = start([self.hma, "serve"], self.env, f"http://127.0.0.1:{self.port}/health")
        return seconds

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def restart(self) -> float:
        self.stop()
        return self.start()

    def ask(self, is_to_be_ruled: bool = False, **more: str) -> bytes:
        fork = self.corpus.fork(is_to_be_ruled)
        ask = {"title": fork["title"], "description": fork["context"], "idempotency_key": fork["key"]}
        return request("/v1/requests", {**ask, "ttl_seconds": 3600, **more}, self.agent)

    def asks(self, count: int) -> Iterator[bytes]:
        return iter([self.ask() for _ in range(count)])

    @staticmethod
    def raised(answer: bytes) -> dict[str, Any]:
        asked = json.loads(answer)
        assert asked["status"] == "pending"
        return asked

    def ruling(self, asked: dict[str, Any]) -> bytes:
        return request(f"/v1/requests/{asked['id']}/decision", {"decision": "approve"}, self.human)

    async def grow_to(self, rulings: int) -> None:
        line = await Line.to(self.port)
        for _ in range(rulings):
            await line.send(self.ruling(self.raised(await line.send(self.ask(is_to_be_ruled=True)))))
        line.close()

    async def wakes(self, count: int) -> list[float]:
        called: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

        async def webhook(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            _, body = await read_message(reader)
            called.put_nowait((time.perf_counter(), body))
            writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\nconnection: close\r\n\r\n")
            writer.close()

        line, samples = await Line.to(self.port), []
        async with await asyncio.start_server(webhook, "127.0.0.1", 0) as server:
            url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
            for _ in range(count):
                asked = self.raised(await line.send(self.ask(callback_url=url)))
                await asyncio.sleep(PARKING_SECONDS)
                began = time.perf_counter()
                await line.send(self.ruling(asked))
                at, body = await asyncio.wait_for(called.get(), 30)
                assert asked["id"].encode() in body and b"approved" in body
                samples.append(at - began)
        line.close()
        return samples
