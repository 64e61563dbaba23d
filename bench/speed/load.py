"""An HTTP client light enough to share two cores with the server that it measures."""

import asyncio
import itertools
import json
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any


def request(path: str, body: Any, token: str = "") -> bytes:
    raw = json.dumps(body).encode()
    bearer = f"authorization: Bearer {token}\r\n" if token else ""
    head = f"POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n{bearer}"
    return f"{head}content-length: {len(raw)}\r\n\r\n".encode() + raw


async def read_message(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    head = await reader.readuntil(b"\r\n\r\n")
    return head, await reader.readexactly(int(head.lower().split(b"content-length:")[1].split(b"\r")[0]))


class Line:
    """One kept-alive connection."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer

    @classmethod
    async def to(cls, port: int) -> "Line":
        return cls(*await asyncio.open_connection("127.0.0.1", port))

    async def send(self, message: bytes) -> bytes:
        self.writer.write(message)
        head, body = await read_message(self.reader)
        assert head[9:10] == b"2", (head[:40], body[:300])
        return body

    async def timed(self, message: bytes) -> tuple[float, Any]:
        """The milliseconds until the whole answer had come, and the answer."""
        began, answer = time.perf_counter(), await self.send(message)
        return (time.perf_counter() - began) * 1000, json.loads(answer)

    async def call(self, path: str, body: Any, token: str = "") -> Any:
        return json.loads(await self.send(request(path, body, token)))

    def close(self) -> None:
        self.writer.close()


async def together(ports: list[int], clients: int, work: Callable[[Line], Awaitable[None]]) -> None:
    lines = [await Line.to(port) for port in itertools.islice(itertools.cycle(ports), clients)]
    await asyncio.gather(*map(work, lines))
    for line in lines:
        line.close()


async def rate(ports: list[int], clients: int, messages: Iterator[bytes], seconds: float) -> tuple[float, list[bytes]]:
    """Answers a second, and the answers. Each client sends its next request as soon as it has one."""
    answers, began = [], time.perf_counter()

    async def work(line: Line) -> None:
        while time.perf_counter() < began + seconds and (message := next(messages, None)):
            answers.append(await line.send(message))

    await together(ports, clients, work)
    return len(answers) / (time.perf_counter() - began), answers
