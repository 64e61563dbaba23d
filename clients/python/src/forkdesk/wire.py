"""One request over HTTP: what to send, what the answer means, and whether to try again."""

import json

import httpx

from .errors import ForkdeskError, Garbled, Refused, Unreachable
from .model import Json
from .steps import COLLECT_SECONDS, KEYED, UNREPEATABLE, Request, deadline, left

#: How long a desk may take over its answer, beyond any wait that was asked for.
ANSWER_SECONDS = 30


class Exchange:
    def __init__(self, http: httpx.Client | httpx.AsyncClient, request: Request, patience: float) -> None:
        self._http, self._request = http, request
        self._until = deadline(patience) if request.until is None else request.until
        self._pause = 0.05

    def attempt(self) -> httpx.Request:
        body = self._request.input
        answer_seconds = body.get("timeout", 30) + ANSWER_SECONDS
        if self._request.operation == "fork.collect":
            answer_seconds = COLLECT_SECONDS
        elif self._request.until is not None:
            # An outage has used up part of the wait.
            body = {**body, "timeout": min(body["timeout"], left(self._until))}
        return self._http.build_request(
            "POST",
            f"/v1/{self._request.operation}",
            content=json.dumps(body, allow_nan=False),
            headers={"Content-Type": "application/json", "Forkdesk-Collect": "manual"},
            timeout=httpx.Timeout(answer_seconds, connect=min(answer_seconds, 5)),
        )

    def outcome(self, response: httpx.Response | httpx.RequestError) -> Json | ForkdeskError | float:
        """The reply, the error to give up with, or the seconds to pause before the next attempt."""
        result = self._read(response)
        is_busy = isinstance(result, Refused) and result.code in ("rate_limited", "unavailable")
        was_not_sent = isinstance(response, httpx.ConnectError | httpx.ConnectTimeout)
        can_repeat = isinstance(result, Unreachable) and (was_not_sent or self._request.operation not in UNREPEATABLE)
        if not (is_busy or can_repeat) or not left(self._until):
            return result
        self._pause = min(self._pause * 2, 1.0)
        asked = response.headers.get("Retry-After", "") if isinstance(response, httpx.Response) else ""
        return min(float(asked) if asked.isdecimal() else self._pause, left(self._until))

    def _read(self, response: httpx.Response | httpx.RequestError) -> Json | ForkdeskError:
        url = self._http.base_url
        why = f"Cannot reach the desk at {url}. `forkdesk up` starts it."
        if self._request.operation in KEYED and (key := self._request.input.get("key")):
            why += f" This may have taken effect. Send it again with key={key!r}, and it happens only once."
        away = Unreachable(why)
        if isinstance(response, httpx.RequestError):
            away.__cause__ = response
            return away
        try:
            body: Json = {**response.json()}
            return body if response.is_success else Refused(body["error"]["code"], body["error"]["message"])
        except (ValueError, KeyError, TypeError):
            # A server error that is not in the desk's format comes from a proxy whose desk is down.
            return away if response.is_server_error else Garbled(f"What answers at {url} is not a desk.")
