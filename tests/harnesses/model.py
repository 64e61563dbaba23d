"""A scripted model on loopback that speaks the Anthropic Messages API, and OpenAI's Responses and Chat Completions."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ERROR = {"type": "error", "error": {"type": "invalid_request_error", "message": "The scripted model is out"}}


def call(name, /, **arguments):
    return {"name": name, "arguments": arguments}


class Model:
    """Each request that offers tools takes the next turn of `script`, and gets "Done." once that is used up.

    A turn is a list of texts and calls, or a function from the request's text to one.
    """

    def __init__(self):
        self.script, self.requests, self.status = [], [], 200
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if model.status != 200:
                    return self.reply(model.status, "application/json", json.dumps(ERROR))
                if self.path.endswith("/chat/completions"):
                    return self.reply(200, *completion(model.next_turn(request), len(model.requests), request))
                if not request.get("tools") and not request.get("stream"):
                    return self.reply(200, "application/json", json.dumps(model.verdict()))
                stream = responses if self.path.endswith("/responses") else messages
                events = stream(model.next_turn(request), len(model.requests))
                body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
                self.reply(200, "text/event-stream", body)

            def reply(self, status, media_type, body):
                self.send_response(status)
                self.send_header("Content-Type", media_type)
                self.send_header("Content-Length", str(len(body.encode())))
                # A harness hangs up when its turn is interrupted.
                with contextlib.suppress(ConnectionError):
                    self.end_headers()
                    self.wfile.write(body.encode())

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def next_turn(self, request):
        if not request.get("tools"):
            return ["Aside."]
        self.requests.append(request)
        turn = self.script.pop(0) if self.script else ["Done."]
        return turn(json.dumps(request)) if callable(turn) else turn

    def verdict(self):
        """Auto mode's classifier refuses every call that it is asked about."""
        text = "<severity>90</severity><category>Data Exfiltration</category>"
        message = {"id": "msg_verdict", "type": "message", "role": "assistant", "model": "mock"}
        usage = {"input_tokens": 1, "output_tokens": 1}
        return {**message, "content": [{"type": "text", "text": text}], "stop_reason": "end_turn", "usage": usage}

    def heard(self):
        """The conversation in the latest request, as text."""
        latest = self.requests[-1] if self.requests else {}
        return json.dumps(latest.get("messages") or latest.get("input"), ensure_ascii=False).replace('\\"', '"')

    def close(self):
        self.server.shutdown()
        self.server.server_close()


def messages(turn, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    for index, part in enumerate(turn):
        if isinstance(part, str):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        else:
            block = {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": part["name"], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part["arguments"])}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "end_turn" if isinstance(turn[-1], str) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def responses(turn, number):
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    for index, part in enumerate(turn):
        if isinstance(part, str):
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": part}]}
        else:
            namespace, _, name = part["name"].rpartition("__")
            item = {"type": "function_call", "call_id": f"call_{number}_{index}", "name": name}
            item |= {"arguments": json.dumps(part["arguments"])} | ({"namespace": namespace} if namespace else {})
        yield {"type": "response.output_item.done", "item": {"id": f"item_{number}_{index}", **item}}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}"}}


def completion(turn, number, request):
    """Returns a media type and a body."""
    message = {"role": "assistant", "content": "".join(part for part in turn if isinstance(part, str))}
    for index, part in enumerate(part for part in turn if not isinstance(part, str)):
        function = {"name": part["name"], "arguments": json.dumps(part["arguments"])}
        made = {"index": index, "id": f"call_{number}_{index}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(made)
    ending = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    whole = {"id": f"chat_{number}", "created": 1, "model": "mock", "usage": usage}
    if not request.get("stream"):
        return "application/json", json.dumps({**whole, "choices": [{**ending, "message": message}]})
    chunks = [{**whole, "choices": [choice]} for choice in ({"index": 0, "delta": message}, {**ending, "delta": {}})]
    return "text/event-stream", "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"])
