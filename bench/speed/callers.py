"""The everyday jobs, through each interface. Every caller gives the same plain results, for one check."""

import http.client
import json
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Any, Protocol

from rig import ROOT, Bench
from servers import BINARY, Ours

Json = dict[str, Any]
ACTION = {"tool": "Bash", "input": {"command": "make part"}}
TYPESCRIPT = """
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";

const { Desk } = await import(process.argv[1]);
const desk = await Desk.connect();
const gate = desk.gate();
const jobs = {
  ask: async (fork) => (await desk.ask(fork)).fork.id,
  approve: async (action) => (await gate.approve([{ id: randomUUID(), session: "s", action }]))[0].action !== null,
  search: async (query) => (await desk.call("precedent.search", { query })).precedents.length,
  list: async () => (await desk.call("fork.list", { status: "open" })).forks.length,
};
for await (const line of createInterface({ input: process.stdin })) {
  const [job, ...given] = JSON.parse(line);
  console.log(JSON.stringify(await jobs[job](...given)));
}
"""


class Caller(Protocol):
    def ask(self, fork: Json) -> str:
        """The new fork's id."""

    def approve(self) -> bool:
        """Whether the call was allowed, and its grant used."""

    def search(self, query: str) -> int:
        """How many decisions were found."""

    def list(self) -> int:
        """How many forks are open."""


class Child:
    """A process that stays, and answers a line of JSON with another. Its home is the desk's scratch one."""

    def __init__(self, bench: Bench, desk: Ours, *command: Any) -> None:
        env = {**desk.agent.env, "FORKDESK_BINARY": BINARY, "PYTHONPATH": str(ROOT / "clients/python/src")}
        process = subprocess.Popen(command, env=env, cwd=bench.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        bench.stack.enter_context(process)
        bench.stack.callback(process.kill)
        assert process.stdin and process.stdout
        self.input, self.output = process.stdin, process.stdout

    def tell(self, message: Any) -> None:
        self.input.write(json.dumps(message).encode() + b"\n")
        self.input.flush()

    def exchange(self, message: Any) -> Any:
        self.tell(message)
        return json.loads(self.output.readline())


class Operations:
    """The jobs as the API's operations, which HTTP and MCP both carry."""

    def call(self, operation: str, fields: Json) -> Any:
        raise NotImplementedError

    def ask(self, fork: Json) -> str:
        return str(self.call("fork.raise", fork)["fork"]["id"])

    def approve(self) -> bool:
        key = uuid.uuid4().hex
        fork = self.call("fork.raise", {"title": "Run a command", "action": ACTION, "key": key})["fork"]
        redeemed = self.call("fork.redeem", {"id": fork["id"], "action": ACTION, "key": key})["fork"]
        return bool(redeemed["ruling"]["choices"] == ["allow"])

    def search(self, query: str) -> int:
        return len(self.call("precedent.search", {"query": query})["precedents"])

    def list(self) -> int:
        return len(self.call("fork.list", {"status": "open"})["forks"])


class Http(Operations):
    def __init__(self, bench: Bench, desk: Ours) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", desk.port, timeout=60)
        self.headers = {"authorization": f"Bearer {desk.agent.token}", "content-type": "application/json"}
        bench.stack.callback(self.connection.close)

    def call(self, operation: str, fields: Json) -> Any:
        self.connection.request("POST", f"/v1/{operation}", json.dumps(fields).encode(), self.headers)
        reply = self.connection.getresponse()
        answer = json.load(reply)
        assert reply.status == 200, answer
        return answer


class Mcp(Operations):
    TOOLS = {"fork.raise": "ask", "fork.redeem": "redeem", "precedent.search": "precedents", "fork.list": "list"}

    def __init__(self, bench: Bench, desk: Ours) -> None:
        self.child = Child(bench, desk, BINARY, "mcp", "--toolsets", "forks")
        client = {"name": "bench", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.child.tell({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def request(self, method: str, params: Json) -> Any:
        return self.child.exchange({"jsonrpc": "2.0", "id": uuid.uuid4().hex, "method": method, "params": params})

    def call(self, operation: str, fields: Json) -> Any:
        result = self.request("tools/call", {"name": self.TOOLS[operation], "arguments": fields})["result"]
        assert not result.get("isError"), result
        return result["structuredContent"]


class CommandLine:
    def __init__(self, bench: Bench, desk: Ours) -> None:
        self.env, self.folder = desk.agent.env, bench.folder

    def run(self, *arguments: str) -> str:
        command = [BINARY, *arguments]
        return subprocess.run(command, env=self.env, cwd=self.folder, check=True, capture_output=True, text=True).stdout

    def ask(self, fork: Json) -> str:
        options = [f"--option={option['label']}={option['text']}" for option in fork["options"]]
        return self.run("ask", fork["title"], f"--context={fork['context']}", *options).strip()

    def approve(self) -> bool:
        return self.run("run", "--timeout", "30", "--", "echo", "ran") == "ran\n"

    def search(self, query: str) -> int:
        return len(json.loads(self.run("search", "--json", query))["precedents"])

    def list(self) -> int:
        return len(json.loads(self.run("list", "--json"))["forks"])


class Client:
    """A library, in a process of its own that has connected already."""

    def __init__(self, bench: Bench, desk: Ours, *command: Any) -> None:
        self.child = Child(bench, desk, *command)

    def ask(self, fork: Json) -> str:
        return str(self.child.exchange(["ask", fork]))

    def approve(self) -> bool:
        return self.child.exchange(["approve", ACTION]) is True

    def search(self, query: str) -> int:
        return int(self.child.exchange(["search", query]))

    def list(self) -> int:
        return int(self.child.exchange(["list"]))


def callers_of(bench: Bench, desk: Ours) -> dict[str, Caller]:
    package = (ROOT / "clients/typescript/dist/index.js").as_uri()
    return {
        "HTTP": Http(bench, desk),
        "Command line": CommandLine(bench, desk),
        "MCP": Mcp(bench, desk),
        "Python": Client(bench, desk, sys.executable, Path(__file__).with_name("python_caller.py")),
        "TypeScript": Client(bench, desk, "node", "--input-type=module", "--eval", TYPESCRIPT, package),
    }
