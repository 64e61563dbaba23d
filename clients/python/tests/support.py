"""Runs an agent in the background, so that a test can play the human."""

import contextlib
import http.server
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

from desk import eventually


def background(work, *args, **kwargs):
    """Returns a function that waits for the result."""
    future = Future()

    def run():
        try:
            future.set_result(work(*args, **kwargs))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return lambda: future.result(60)


def example(name):
    command = [sys.executable, Path(__file__).parents[1] / "examples" / name]
    return background(subprocess.check_output, command, text=True, timeout=50)


def cards(human, count):
    return eventually(lambda: len(forks := human.open_forks()) == count and forks, 40)


def card(human, other_than=None):
    seen = other_than and other_than["id"]
    return eventually(lambda: [fork for fork in human.open_forks() if fork["id"] != seen], 40)[0]


def every_fork(human):
    return human("fork.list")["forks"]


@contextlib.contextmanager
def serving(answer):
    """A loopback server. `answer(path, body)` returns a status, a content type and a body, or None to hang up."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            if reply := answer(self.path, self.rfile.read(int(self.headers["Content-Length"]))):
                self.send_response(reply[0])
                self.send_header("Content-Type", reply[1])
                self.end_headers()
                self.wfile.write(reply[2].encode())

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
