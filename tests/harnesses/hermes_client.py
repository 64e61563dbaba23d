"""Runs inside Hermes's own environment. Calls tools through its MCP client, and prints what it listed and got."""

import json
import sys

from tools.mcp_tool import discover_mcp_tools, shutdown_mcp_servers
from tools.registry import registry

listed, results = discover_mcp_tools(), {}
for name, arguments in json.loads(sys.argv[1]).items():
    if name == "proposal_status":
        arguments["id"] = results["propose"]["proposal"]["id"]
    reply = json.loads(registry.dispatch(f"mcp__desk__{name}", arguments))
    assert "error" not in reply, reply
    results[name] = reply.get("structuredContent") or json.loads(reply["result"])
shutdown_mcp_servers()
print(json.dumps({"listed": listed, "results": results}))
