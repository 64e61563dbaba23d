"""What each part is given to work with."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from corpus import Corpus
from load import rate
from servers import BINARY, Ours, Peer
from targets import Target

ROOT = Path(__file__).parents[2]
T = TypeVar("T")


@dataclass
class Bench:
    folder: Path
    stack: ExitStack
    prose: Path
    is_quick: bool
    figures: dict[Target, float]
    binary: str = BINARY

    def size(self, full: T, quick: T) -> T:
        return quick if self.is_quick else full

    @property
    def rulings(self) -> int:
        """How many a desk of the usual size holds."""
        return self.size(1000, 20)

    @property
    def sizes(self) -> list[int]:
        """The usual size, and ten times that."""
        return [self.rulings, 10 * self.rulings]

    @property
    def samples(self) -> int:
        return self.size(100, 3)

    @property
    def seconds(self) -> float:
        """How long one round of a rate lasts."""
        return self.size(2.0, 0.2)

    async def desk(self, name: str, rulings: int, database_url: str | None = None) -> Ours:
        desk = Ours(self.folder / name, Corpus(self.prose), self.binary, database_url)
        self.stack.callback(desk.stop)
        await desk.grow_to(rulings)
        return desk

    async def raises_a_second(self, server: Ours | Peer, clients: int, ports: list[int] | None = None) -> float:
        # Made beforehand, since the load shares its cores with the server.
        asks = server.asks(int(server.MOST_A_SECOND * self.seconds))
        per_second, answers = await rate(ports or [server.port], clients, asks, self.seconds)
        assert len({server.raised(answer)["id"] for answer in answers}) == len(answers) > 0
        return per_second
