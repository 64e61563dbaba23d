"""Runs the `forkdesk` program, which finds saved connections, and holds the protocol for approvals."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata

import anyio

from .errors import ForkdeskError, Garbled, NotConnected, Refused, Unproved, Unreachable
from .model import Json

#: Any other code is a refusal's.
ERRORS: dict[str, type[ForkdeskError]] = {
    "failed": ForkdeskError,
    "garbled": Garbled,
    "not_connected": NotConnected,
    "unproved": Unproved,
    "unreachable": Unreachable,
}
#: How long a caller that is stopped waits for its cards to be dealt with. The program finishes that without it.
STOP_SECONDS = 3

if sys.platform == "win32":
    OWN_GROUP = subprocess.CREATE_NEW_PROCESS_GROUP
else:
    OWN_GROUP = 0


@cache
def _carried() -> str | None:
    """The program that came in this package's wheel. An install from source has none."""
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("forkdesk") or []:
            if file.name in ("forkdesk", "forkdesk.exe") and os.path.isfile(path := str(file.locate())):
                return path
    return None


def find() -> str:
    if found := os.environ.get("FORKDESK_BINARY") or _carried() or shutil.which("forkdesk"):
        return found
    raise NotConnected("Cannot find the `forkdesk` program. Put it on the PATH, or set FORKDESK_BINARY to its path.")


class Child:
    """One run of `forkdesk client STEP`. It ends when its standard input does, so it never outlives this process."""

    def __init__(self, step: str, input: Json, settings: Mapping[str, str | None]) -> None:
        line = json.dumps(input, allow_nan=False).encode() + b"\n"
        # Other users can read a process's arguments, so the token goes in its environment.
        environment = {name: value for name, value in os.environ.items() if name not in settings}
        environment |= {name: value for name, value in settings.items() if value}
        self._program = find()
        try:
            self._process = subprocess.Popen(
                [self._program, "client", step],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
                # A signal to this process's group must leave it time to deal with its cards.
                start_new_session=True,
                creationflags=OWN_GROUP,
            )
        except (OSError, ValueError) as error:
            raise NotConnected(f"Cannot run {self._program}: {error}") from error
        self._write(line)

    def reply(self) -> Json:
        try:
            return self._read()
        finally:
            self._stop()
            self._wait()

    async def reply_async(self) -> Json:
        # A step may wait for hours, so it takes none of the threads that the caller's own work shares.
        try:
            return await anyio.to_thread.run_sync(self.reply, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))
        except anyio.get_cancelled_exc_class():
            self._stop()
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(self._wait, limiter=anyio.CapacityLimiter(1))
            raise

    def _read(self) -> Json:
        assert self._process.stdout and self._process.stderr
        with self._process.stdout as stdout, self._process.stderr as stderr:
            printed, complaint = stdout.read(), stderr.read().decode(errors="replace").strip()
        try:
            reply: Json = {**json.loads(printed)}
        except (ValueError, TypeError):
            why = f"{self._program} gave no answer. It may be older than this package."
            raise NotConnected(f"{why} {complaint}".strip()) from None
        if not (error := reply.get("error")):
            return reply
        code, message = error["code"], error["message"]
        raise ERRORS[code](message) if code in ERRORS else Refused(code, message)

    def _write(self, data: bytes) -> None:
        assert self._process.stdin
        # If the program has ended, what it printed says why.
        with suppress(OSError, ValueError):
            self._process.stdin.write(data)
            self._process.stdin.flush()

    def _stop(self) -> None:
        assert self._process.stdin
        # Closing is not enough, since a forked process may hold the pipe too.
        self._write(b"\n")
        with suppress(OSError):
            self._process.stdin.close()

    def _wait(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(STOP_SECONDS)
