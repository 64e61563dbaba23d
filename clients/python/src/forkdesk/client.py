"""The two clients. They differ only in how they send and sleep."""

import time
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar

import anyio
import httpx

from . import attachments, connection, operations, steps
from .errors import ForkdeskError
from .model import Json
from .program import Child
from .steps import ProgramStep, Request, Steps, limit
from .wire import Exchange

P = ParamSpec("P")
T = TypeVar("T")

# Every wait holds a connection, so a cap would make a raise queue behind them.
LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=8)


def _settings(found: connection.Connection, transport: Callable[..., object]) -> dict[str, Any]:
    return {
        "base_url": found.url,
        "headers": {"Authorization": f"Bearer {found.token}"},
        "limits": LIMITS,
        # Given a transport, httpx ignores the environment's proxies.
        "transport": transport(limits=LIMITS) if found.is_loopback else None,
    }


def _blocking(operation: Callable[P, Steps[T]]) -> Callable[Concatenate["Desk", P], T]:
    def method(self: "Desk", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.run(operation(*args, **kwargs))

    method.__name__, method.__doc__ = operation.__name__, operation.__doc__
    return method


def _awaitable(operation: Callable[P, Steps[T]]) -> Callable[Concatenate["AsyncDesk", P], Coroutine[Any, Any, T]]:
    async def method(self: "AsyncDesk", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.run(operation(*args, **kwargs))

    method.__name__, method.__doc__ = operation.__name__, operation.__doc__
    return method


def _advance(work: Steps[T], outcome: Json | ForkdeskError) -> Request | ProgramStep:
    return work.throw(outcome) if isinstance(outcome, ForkdeskError) else work.send(outcome)


def _start(step: ProgramStep, found: connection.Connection, patience: float) -> Child:
    return Child(step.name, {**step.input, "patience": limit(patience)}, found.settings)


class Desk:
    """A blocking client, which threads may share.

    What is not given comes from `FORKDESK_URL` and `FORKDESK_TOKEN`, then from what `forkdesk connect` saved.
    `patience` is the seconds for which a request is tried again while the desk is unreachable or busy.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, *, profile: str | None = None, patience: float = 30
    ) -> None:
        self._connection = connection.find(url, token, profile)
        self._http = httpx.Client(**_settings(self._connection, httpx.HTTPTransport))
        self._patience = patience

    ask = _blocking(operations.ask)
    wait = _blocking(operations.wait)
    get = _blocking(operations.get)
    revise = _blocking(operations.revise)
    remark = _blocking(operations.remark)
    withdraw = _blocking(operations.withdraw)
    redeem = _blocking(operations.redeem)
    forks = _blocking(operations.forks)
    precedents = _blocking(operations.precedents)
    news = _blocking(operations.news)
    save = _blocking(attachments.save)
    call = _blocking(steps.call)

    def run(self, work: Steps[T]) -> T:
        """Carries out steps, such as those of `Gate.approve`."""
        try:
            request = next(work)
            while True:
                request = _advance(work, self._send(request))
        except StopIteration as done:
            result: T = done.value
            return result

    def _send(self, request: Request | ProgramStep) -> Json | ForkdeskError:
        if isinstance(request, ProgramStep):
            try:
                return _start(request, self._connection, self._patience).reply()
            except ForkdeskError as error:
                return error
        exchange = Exchange(self._http, request, self._patience)
        while True:
            try:
                outcome = exchange.outcome(self._http.send(exchange.attempt()))
            except httpx.RequestError as error:
                outcome = exchange.outcome(error)
            if not isinstance(outcome, float):
                return outcome
            time.sleep(outcome)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> "Desk":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncDesk:
    """`Desk`, with methods to await."""

    def __init__(
        self, url: str | None = None, token: str | None = None, *, profile: str | None = None, patience: float = 30
    ) -> None:
        self._connection = connection.find(url, token, profile)
        self._http = httpx.AsyncClient(**_settings(self._connection, httpx.AsyncHTTPTransport))
        self._patience = patience

    ask = _awaitable(operations.ask)
    wait = _awaitable(operations.wait)
    get = _awaitable(operations.get)
    revise = _awaitable(operations.revise)
    remark = _awaitable(operations.remark)
    withdraw = _awaitable(operations.withdraw)
    redeem = _awaitable(operations.redeem)
    forks = _awaitable(operations.forks)
    precedents = _awaitable(operations.precedents)
    news = _awaitable(operations.news)
    save = _awaitable(attachments.save)
    call = _awaitable(steps.call)

    async def run(self, work: Steps[T]) -> T:
        """Carries out steps, such as those of `Gate.approve`."""
        try:
            request = next(work)
            while True:
                request = _advance(work, await self._send(request))
        except StopIteration as done:
            result: T = done.value
            return result

    async def _send(self, request: Request | ProgramStep) -> Json | ForkdeskError:
        if isinstance(request, ProgramStep):
            try:
                return await _start(request, self._connection, self._patience).reply_async()
            except ForkdeskError as error:
                return error
        exchange = Exchange(self._http, request, self._patience)
        while True:
            try:
                outcome = exchange.outcome(await self._http.send(exchange.attempt()))
            except httpx.RequestError as error:
                outcome = exchange.outcome(error)
            if not isinstance(outcome, float):
                return outcome
            await anyio.sleep(outcome)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> "AsyncDesk":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
