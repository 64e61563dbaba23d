"""What the hooks add to a tool call, how soon an instruction rings, and what many waiting sessions cost."""

import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from load import percentile, rate
from servers import BINARY, Ours, megabytes

SAMPLES = 100
WATCHERS = 100


class Session:
    """Claude Code's side of one session: its hooks' environment, and its inbox."""

    def __init__(self, desk: Ours, folder: Path, name: str, stack: ExitStack) -> None:
        self.name, self.stack = name, stack
        self.inbox = stack.enter_context(socket.socket(socket.AF_UNIX))
        self.inbox.bind(str(folder / f"{name}.sock"))
        self.inbox.listen()
        self.inbox.settimeout(10)
        self.env = {
            **desk.agent.env,
            "CLAUDE_CODE_ENTRYPOINT": "cli",
            "CLAUDE_CODE_MESSAGING_SOCKET": self.inbox.getsockname(),
            "CLAUDE_CODE_MESSAGING_TOKEN": "token",
        }

    def event(self, name: str, **more: str) -> bytes:
        call = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
        return json.dumps(
            {"hook_event_name": name, "session_id": self.name, "cwd": "/srv/shop", **call, **more}
        ).encode()

    def fire(self, name: str, *flags: str, **more: str) -> bytes:
        command = [BINARY, "hook", "claude-code", *flags]
        return subprocess.run(command, input=self.event(name, **more), env=self.env, capture_output=True).stdout

    def watch(self) -> subprocess.Popen[bytes]:
        command = [BINARY, "hook", "claude-code", "--watch"]
        watcher = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=self.env)
        self.stack.callback(watcher.kill)
        assert watcher.stdin
        with watcher.stdin as stream:
            stream.write(self.event("SessionStart"))
        return watcher

    def around_a_call(self) -> float:
        """The median time of the three hooks, in milliseconds."""
        times = []
        for _ in range(SAMPLES):
            began = time.perf_counter()
            self.fire("PreToolUse", "--step")
            self.fire("PostToolUse")
            self.fire("PostToolBatch")
            times.append((time.perf_counter() - began) * 1000)
        return median(times)


async def measure(desk: Ours, folder: Path, stack: ExitStack) -> list[tuple[str, str]]:
    session = Session(desk, folder, "timed", stack)
    session.fire("UserPromptSubmit", prompt="Tidy the shop")
    unwatched = session.around_a_call()
    watcher = session.watch()
    time.sleep(1)
    watched = session.around_a_call()
    os.kill(desk.pid, signal.SIGSTOP)
    hung = session.around_a_call()
    os.kill(desk.pid, signal.SIGCONT)
    rings, deliveries = zip(*wakes(desk, session), strict=True)
    memory = megabytes(watcher.pid)

    alone = median([await rate([desk.port], 32, desk.asks(16_000), 2) for _ in range(3)])
    for number in range(WATCHERS):
        other = Session(desk, folder, str(number), stack)
        other.fire("SessionStart")
        other.watch()
    time.sleep(2)
    beside = median([await rate([desk.port], 32, desk.asks(16_000), 2) for _ in range(3)])
    return [
        ("The three hooks around a tool call", f"{watched:.1f} ms"),
        ("The same, while the desk hangs", f"{hung / watched:.1f} times that"),
        ("The same, with no watcher", f"{unwatched / watched:.1f} times that"),
        ("An instruction sent, to its bell", f"{median(rings):.0f} ms, p99 {percentile(list(rings), 0.99):.0f} ms"),
        ("The same, to the words in the prompt's hook", f"{median(deliveries):.0f} ms"),
        ("A watcher's memory", f"{memory:.0f} MB"),
        (f"Raises a second beside {WATCHERS} watchers", f"{beside / alone:.2f} of those with one"),
    ]


def wakes(desk: Ours, session: Session) -> Iterator[tuple[float, float]]:
    for number in range(SAMPLES):
        session.fire("StopFailure", error="overloaded")
        time.sleep(0.02)
        began = time.perf_counter()
        desk.human("session.tell", agent="bench", session=session.name, words=f"Count shelf {number}.")
        connection, _ = session.inbox.accept()
        with connection, connection.makefile() as lines:
            bell = json.loads(lines.readlines()[1])["message"]["content"]
        rang = time.perf_counter()
        assert f"Count shelf {number}.".encode() in session.fire("UserPromptSubmit", prompt=bell)
        yield (rang - began) * 1000, (time.perf_counter() - began) * 1000
