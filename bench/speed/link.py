"""A slow mobile link, as a proxy on loopback. Chromium's own throttling would spare a service worker."""

import asyncio
import time
from contextlib import closing, suppress

ROUND_TRIP = 0.15
DOWN_BITS_A_SECOND, UP_BITS_A_SECOND = 1_600_000, 750_000
# One for TCP and one for TLS 1.3, without which a phone cannot use a desk.
HANDSHAKES = 2
PACKET_BYTES = 1460


class Direction:
    """One way along the link, which all connections share."""

    def __init__(self, bits_a_second: int) -> None:
        self.bits_a_second, self.free_at, self.carried = bits_a_second, 0.0, 0

    def arrival(self, size: int) -> float:
        self.carried += size
        self.free_at = max(self.free_at, time.monotonic()) + size * 8 / self.bits_a_second
        return self.free_at + ROUND_TRIP / 2

    async def carry(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        on_the_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

        async def send() -> None:
            with suppress(ConnectionError):
                while packet := await reader.read(PACKET_BYTES):
                    on_the_way.put_nowait((self.arrival(len(packet)), packet))
                    # Waiting for the link to clear lets the connections take turns, so a font holds up no answer.
                    await asyncio.sleep(self.free_at - time.monotonic() - 0.005)
            on_the_way.put_nowait((self.arrival(0), b""))

        async def deliver() -> None:
            while True:
                at, packet = await on_the_way.get()
                await asyncio.sleep(at - time.monotonic())
                if not packet or writer.is_closing():
                    return writer.close()
                writer.write(packet)

        await asyncio.gather(send(), deliver())


class Link:
    def __init__(self, desk_port: int) -> None:
        self.desk_port = desk_port
        self.down, self.up = Direction(DOWN_BITS_A_SECOND), Direction(UP_BITS_A_SECOND)
        self.connections: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> "Link":
        self.server = await asyncio.start_server(self.accept, "127.0.0.1", 0)
        self.url = f"http://localhost:{self.server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self.server.close()
        await self.hang_up()

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.connections.add(asyncio.create_task(self.relay(reader, writer)))

    async def relay(self, from_phone: asyncio.StreamReader, to_phone: asyncio.StreamWriter) -> None:
        with closing(to_phone):
            await asyncio.sleep(HANDSHAKES * ROUND_TRIP)
            from_desk, to_desk = await asyncio.open_connection("127.0.0.1", self.desk_port)
            with closing(to_desk):
                await asyncio.gather(self.up.carry(from_phone, to_desk), self.down.carry(from_desk, to_phone))

    async def hang_up(self) -> None:
        """Ends every connection, as a phone's have ended by the time that a notice comes."""
        ended, self.connections = self.connections, set()
        for connection in ended:
            connection.cancel()
        await asyncio.gather(*ended, return_exceptions=True)
