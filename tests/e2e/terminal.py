"""Programs on a pseudo-terminal."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import termios
import threading
import time

from desk import eventually

SECONDS = 60


class Terminal:
    """`machine.start` starts the program, given its streams."""

    def __init__(self, machine, *command):
        self.keyboard, far_end = pty.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 160, 0, 0))
        self.process = machine.start(*command, stdin=far_end, stdout=far_end, stderr=far_end)
        os.close(far_end)
        self.printed = b""
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with contextlib.suppress(OSError):
            while chunk := os.read(self.keyboard, 65536):
                self.printed += chunk

    def shows(self, text):
        """Spaces are drawn as cursor moves, so they are left out of both sides."""
        drawn = re.sub(r"\x1b\[[0-9;?<>]*[a-zA-Z]|\s", "", self.printed.decode(errors="replace"))
        return text.replace(" ", "") in drawn

    def type(self, text):
        os.write(self.keyboard, text.encode())
        time.sleep(0.5)
        os.write(self.keyboard, b"\r")

    def answer(self, prompt, keys):
        eventually(lambda: self.shows(prompt), SECONDS)
        # A dialog ignores keys for a moment after it is drawn.
        time.sleep(1)
        self.printed = b""
        os.write(self.keyboard, keys.encode())

    def link(self):
        """Waits for a link to one of the desk's pages."""
        return eventually(lambda: re.search(r"(http\S+/(join|setup)\S+)\s", self.printed.decode()), SECONDS)[1]

    def says(self, text):
        eventually(lambda: self.shows(text) or self.process.poll() is not None, SECONDS)
        eventually(lambda: self.shows(text) or print(self.printed.decode()), 1)
