"""An MCP server on standard input and output, whose one tool asks for a number."""

import json
import sys

FORM = {"type": "object", "properties": {"seconds": {"type": "integer", "minimum": 1}}, "required": ["seconds"]}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


calling = None
for message in map(json.loads, sys.stdin):
    match message.get("method"):
        case "initialize":
            about = {"serverInfo": {"name": "deploy", "version": "1"}, "capabilities": {"tools": {}}}
            send(id=message["id"], result={"protocolVersion": "2025-06-18", **about})
        case "tools/list":
            send(id=message["id"], result={"tools": [{"name": "drain", "inputSchema": {"type": "object"}}]})
        case "tools/call":
            calling = message["id"]
            send(id="form", method="elicitation/create", params={"message": "How long?", "requestedSchema": FORM})
        case None:
            said = f"The server got {json.dumps(message.get('result'), sort_keys=True)}"
            send(id=calling, result={"content": [{"type": "text", "text": said}]})
        case _ if "id" in message:
            send(id=message["id"], error={"code": -32601, "message": "No such method"})
