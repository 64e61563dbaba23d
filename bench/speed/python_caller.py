"""Does the everyday jobs with the Python client, one for each line of standard input."""

import json
import sys
import uuid
from collections.abc import Callable
from typing import Any

from forkdesk import Action, Call, Desk, Gate


def serve(desk: Desk) -> None:
    gate = Gate()

    def ask(fork: dict[str, Any]) -> str:
        options = {option["label"]: option["text"] for option in fork["options"]}
        return desk.ask(fork["title"], options, context=fork["context"], key=fork["key"]).id

    def approve(action: dict[str, Any]) -> bool:
        return bool(desk.run(gate.approve([Call(id=uuid.uuid4().hex, session="s", action=Action(**action))]))[0])

    jobs: dict[str, Callable[..., object]] = {
        "ask": ask,
        "approve": approve,
        "search": lambda query: len(desk.precedents(query)),
        "list": lambda: len(desk.forks(status="open")),
    }
    for line in sys.stdin:
        job, *given = json.loads(line)
        print(json.dumps(jobs[job](*given)), flush=True)


if __name__ == "__main__":
    with Desk() as desk:
        serve(desk)
