"""A stand-in for vLLM: a loopback server that keeps vLLM's side of the chat completions contract.

    with ModelServer(replies(say(calls=[("bash", {"command": "ls"})]), say("Done."))) as server:
        ...  # Use server.url and the model "tiny"; server.requests holds what was asked.

`answer(request)` runs on the request's own thread and returns `say(...)`, a `Failure` or `HANG_UP`.
The test request before a batch goes to `server.probe` instead, and is kept in `server.probes`.
"""

import json
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = object()


@dataclass
class Failure:
    status: int
    message: str = "it broke"
    headers: dict = field(default_factory=dict)
    type: str | None = None


def say(content=None, *, calls=(), reasoning=None, finish_reason=None):
    """One choice. A call's arguments are a dictionary, or the raw text."""
    tool_calls = [
        {
            "id": f"chatcmpl-tool-{n}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for n, (name, given) in enumerate(calls)
    ]
    message = {"role": "assistant", "content": content, "reasoning": reasoning, "tool_calls": tool_calls}
    return {
        "index": 0,
        "message": message,
        "finish_reason": finish_reason or ("tool_calls" if calls else "stop"),
    }


def turn_of(request):
    return sum(message["role"] == "assistant" for message in request["messages"])


def replies(*choices):
    """Answer each conversation with these in turn, and then with the last for ever."""
    return lambda request: choices[min(turn_of(request), len(choices) - 1)]


def _ready(request):
    return say(calls=[("bash", {"command": "echo ready"})]) if "tools" in request else say("ready")


def _is_probe(request):
    return str(request["messages"][0]["content"]).startswith("This is a test of the connection.")


def _tokens(value):
    return len(json.dumps(value)) // 4


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path != "/v1/models":
            return self._send(Failure(404, "Not Found"))
        self._send(self._refusal() or {"object": "list", "data": self.server.listing})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            return self._send(Failure(404, "Not Found"))
        (self.server.probes if _is_probe(request) else self.server.requests).append(request)
        self._send(self._refusal() or self._complete(request))

    def _refusal(self):
        given = self.headers.get("Authorization")
        if self.server.key and given != f"Bearer {self.server.key}":
            return Failure(401, f"Incorrect API key provided: {given}")

    def _complete(self, request):
        window, prompt = self.server.window, _tokens(request["messages"])
        if request["model"] not in self.server.models:
            return Failure(404, f"The model `{request['model']}` does not exist.")
        if window and prompt + request.get("max_tokens", 1) > window:
            return Failure(400, f"This model's maximum context length is {window} tokens.")
        for message in request["messages"]:
            for call in message.get("tool_calls", ()):
                json.loads(call["function"]["arguments"])  # vLLM parses these for the chat template.
        choice = (self.server.probe if _is_probe(request) else self.server.answer)(request)
        if not isinstance(choice, dict):
            return choice
        written = _tokens(choice["message"])
        room = min(request.get("max_tokens", written), window - prompt if window else written)
        if written > room:
            choice, written = {**choice, "finish_reason": "length"}, room
        usage = {"prompt_tokens": prompt, "completion_tokens": written, "total_tokens": prompt + written}
        return {"id": "chatcmpl-1", "object": "chat.completion", "created": 0, "model": request["model"],
                "choices": [choice], "usage": usage}  # fmt: skip

    def _send(self, answer):
        if answer is HANG_UP or self.server.closed:
            self.close_connection = True
            return
        failure = answer if isinstance(answer, Failure) else None
        if failure:
            answer = {"error": {"message": failure.message, "type": failure.type, "code": failure.status}}
        body = json.dumps(answer).encode()
        self.send_response(failure.status if failure else 200)
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (headers | (failure.headers if failure else {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, answer, *, models=("tiny",), window=32768, key=None, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.answer, self.models, self.window, self.key = answer, models, window, key
        self.listing = [
            {"id": m, "object": "model", "owned_by": "vllm", "max_model_len": window} for m in models
        ]
        self.requests, self.probes, self.probe = [], [], _ready
        self.closed = False
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def handle_error(self, request, client_address):
        """A client that was killed or gave up is no fault of the server's."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed = True
        self.shutdown()
        self.server_close()
