"""The TypeScript examples keep the same contract as the Python adapters."""

import asyncio
import json
import subprocess

import test_claude_agent
from contract import Contract
from desk import ROOT
from test_claude_agent import converse, scratch_cli  # noqa: F401

EXAMPLES = ROOT / "clients/typescript/examples"


def node(script, gate, *more):
    options = {name: value for name in ["campaign", "timeout"] if (value := getattr(gate, name))}
    command = [EXAMPLES / "node_modules/.bin/node", EXAMPLES / "test" / script, *map(json.dumps, [options, *more])]
    return subprocess.check_output(command, text=True, timeout=55)


class TestVercelAi(Contract):
    can_edit = False

    def run(self, turns, gate):
        *printed, heard = node("vercel-ai.ts", gate, turns).splitlines()
        print(*printed, sep="\n")
        return heard


class TestClaudeAgent(test_claude_agent.TestClaudeAgent):
    def main(self, gate):
        return asyncio.to_thread(node, "claude-agent.ts", gate)
