"""A user's machine in a scratch folder: an empty environment, a home, a repository, and what runs there."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

from desk import BINARY, ROOT, eventually
from terminal import SECONDS

MODULES = ROOT / "target/harnesses/node_modules"


def bare_path(folder, *programs):
    """A PATH with only these programs on it."""
    (folder / "path").mkdir()
    for program in programs:
        (folder / "path" / Path(program).name).symlink_to(shutil.which(program))
    return str(folder / "path")


class Machine:
    def __init__(self, folder, desk, model):
        self.desk, self.home, self.project, self.processes = desk, folder / "home", folder / "shop", []
        for made in self.home, self.project, folder / "tmp":
            made.mkdir()
        self.env = {
            "PATH": f"{MODULES / '.bin'}:{os.environ['PATH']}",
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "TERM": "xterm-256color",
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        self.finish(self.start("git", "init", "-q", "-b", "trunk"))

    def start(self, *command, **streams):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **streams}
        process = subprocess.Popen(
            command, env=self.env, cwd=self.project, text=True, start_new_session=True, **streams
        )
        self.processes.append(process)
        return process

    def finish(self, process):
        printed = process.communicate(timeout=SECONDS)[0]
        assert process.returncode == 0, printed
        return printed

    def connect(self, *args):
        connecting = self.start(BINARY, "connect", "--url", self.desk.url, *args)
        self.desk.human.rule(self.card(), "allow")
        self.finish(connecting)

    def cards(self, count):
        return eventually(lambda: len(forks := self.desk.human.open_forks()) == count and forks, SECONDS)

    def card(self):
        return self.cards(1)[0]

    def session(self, state, **more):
        """Waits until the latest session is in this state."""

        def found():
            latest = next(iter(self.desk.human.sessions()), {})
            return {"state": state, **more}.items() <= latest.items() and latest

        return eventually(found, SECONDS)

    def deliveries(self):
        return [instruction["delivery"] for instruction in self.desk.human.sessions()[0]["instructions"]]

    def hooks(self):
        """The ids of this machine's hooks that are still running."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                is_a_hook = b"\0hook\0" in (process / "cmdline").read_bytes()
                if is_a_hook and f"HOME={self.home}\0".encode() in (process / "environ").read_bytes():
                    found.append(int(process.name))
        return found

    def files(self):
        return sorted(path.name for path in self.project.iterdir() if not path.name.startswith("."))

    def close(self):
        for process in self.processes:
            if process.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)
                process.wait(SECONDS)
