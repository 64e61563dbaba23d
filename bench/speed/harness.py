"""A stand-in for Claude Code, which runs the hooks as it does."""

import json
import socket
import subprocess
from typing import Any

from rig import Bench
from servers import Ours, eventually


def is_silent(reply: bytes) -> bool:
    return not reply.strip() or json.loads(reply) == {}


class Session:
    """One session's side: its hooks' environment, and its inbox."""

    def __init__(self, bench: Bench, desk: Ours, name: str) -> None:
        self.desk, self.name, self.stack = desk, name, bench.stack
        self.hook = [desk.desk.binary, "hook", "claude-code"]
        self.transcript = bench.folder / f"{name}.jsonl"
        call = {"role": "assistant", "content": [{"type": "tool_use", "id": "call"}]}
        messages = [{"role": "user", "content": desk.corpus.text()}, call]
        self.transcript.write_text("".join(json.dumps({"message": message}) + "\n" for message in messages))
        self.inbox = self.stack.enter_context(socket.socket(socket.AF_UNIX))
        self.inbox.bind(str(bench.folder / f"{name}.sock"))
        self.inbox.listen()
        self.inbox.settimeout(10)
        self.env = {
            **desk.agent.env,
            "CLAUDE_CODE_ENTRYPOINT": "cli",
            "CLAUDE_CODE_MESSAGING_SOCKET": self.inbox.getsockname(),
            "CLAUDE_CODE_MESSAGING_TOKEN": "token",
        }

    def event(self, name: str, command: str = "ls", **more: Any) -> bytes:
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        about = {"session_id": self.name, "cwd": "/srv/shop", "transcript_path": str(self.transcript)}
        return json.dumps({"hook_event_name": name, **about, **call, **more}).encode()

    def run(self, program: list[str], event: bytes) -> bytes:
        return subprocess.run(program, input=event, env=self.env, capture_output=True, check=True).stdout

    def fire(self, name: str, *flags: str, **more: Any) -> bytes:
        return self.run([*self.hook, *flags], self.event(name, **more))

    def watch(self) -> subprocess.Popen[bytes]:
        watcher = subprocess.Popen(
            [*self.hook, "--watch"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=self.env
        )
        self.stack.callback(watcher.wait)
        self.stack.callback(watcher.kill)
        assert watcher.stdin
        with watcher.stdin as stream:
            stream.write(self.event("SessionStart"))
        return watcher

    def tell(self, words: str) -> None:
        self.desk.human("session.tell", agent="bench", session=self.name, words=words)

    def check_that_it_hears(self) -> None:
        """A hook with no news is as silent as one that failed, so this gives it some."""
        self.tell("Sweep the floor.")
        eventually(lambda: b"Sweep the floor." in self.fire("PostToolUse"))
