"""The official MCP conformance suite, for the scenarios that apply to a server with tools of its own."""

import http.client
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from machine import MODULES
from terminal import SECONDS

SHARED = ["tools-list", "dns-rebinding-protection", "server-sse-multiple-streams"]
SUITES = {
    "stable": ([], ["server-initialize", "ping", *SHARED]),
    "next": (["--spec-version", "2026-07-28"], [*SHARED, "http-header-validation", "server-stateless", "caching"]),
}
# The checks that call the suite's own fixture tools, or list prompts or resources, which the desk does not offer.
INAPPLICABLE = {
    "server-stateless": {
        "sep-2575-http-server-no-independent-requests-on-stream",
        "sep-2575-missing-capability-http-400",
        "sep-2575-server-no-log-without-loglevel",
        "sep-2575-server-rejects-undeclared-capability",
    },
    "caching": {f"sep-2549-{what}-list-caching-hints" for what in ("prompts", "resources", "resources-templates")},
}


@pytest.fixture
def url(desk):
    """A proxy that adds a token, which the suite has no option for."""
    token = desk.agent("conformance").token

    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            ours, theirs = f":{self.server.server_port}", f":{desk.port}"
            headers = {name: value.replace(ours, theirs) for name, value in self.headers.items()}
            upstream = http.client.HTTPConnection("127.0.0.1", desk.port, timeout=SECONDS)
            upstream.request(self.command, self.path, body, {**headers, "Authorization": f"Bearer {token}"})
            reply = upstream.getresponse()
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            while chunk := reply.read1():
                self.wfile.write(chunk)

        do_GET = do_POST = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://localhost:{proxy.server_port}/mcp"
        proxy.shutdown()


@pytest.mark.parametrize(("suite", "scenario"), [(suite, name) for suite in SUITES for name in SUITES[suite][1]])
def test_scenario(machine, url, suite, scenario):
    command = ["node", MODULES / f"conformance-{suite}/dist/index.js", "server", *SUITES[suite][0]]
    printed = machine.start(*command, "--url", url, "--scenario", scenario, "-o", ".").communicate(timeout=SECONDS)[0]
    checks = [check for path in machine.project.rglob("checks.json") for check in json.loads(path.read_text())]
    assert checks, printed
    assert {check["id"] for check in checks if check["status"] == "FAILURE"} == INAPPLICABLE.get(scenario, set())
