"""Stand-ins for hosted providers, on loopback. No real provider is ever contacted.

Each is written from its provider's documented behaviour, and refuses what that provider refuses. It plays
one part: call `bash` once if it is offered, and then say `words`.

    with Provider("anthropic", monkeypatch) as provider:
        ...  # Use -m anthropic/claude-opus-4-7; provider.requests holds what was asked.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMAND = {"command": "touch /app/done"}
SIGNATURE = "c2lnbmVkLXRob3VnaHQ="
PROMPT, CACHED, WRITTEN = 1000, 600, 100

VARIABLES = {
    "openai": ("OPENAI_API_KEY", "OPENAI_API_BASE", "/v1"),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", ""),
    "gemini": ("GEMINI_API_KEY", "GEMINI_API_BASE", "/v1beta"),
    "openrouter": ("OPENROUTER_API_KEY", "OPENROUTER_API_BASE", "/api/v1"),
    "deepseek": ("DEEPSEEK_API_KEY", "DEEPSEEK_API_BASE", "/v1"),
    "groq": ("GROQ_API_KEY", "GROQ_API_BASE", "/openai/v1"),
    "together": ("TOGETHER_API_KEY", "TOGETHER_AI_API_BASE", "/v1"),
    "ollama": ("OLLAMA_API_KEY", "OLLAMA_API_BASE", ""),
}


def key_of(name):
    return f"made-up-{name}-key-0123456789"


class Refused(Exception):
    def __init__(self, status, message, **more):
        self.status, self.body = status, {"error": {"message": message, **more}}


def refuse_if(condition, message):
    if condition:
        raise Refused(400, message, type="invalid_request_error")


def _said(request):
    return [message for message in request["messages"] if message["role"] == "assistant"]


def _chat(server, request, finish_reason=None, usage=None, **fields):
    message = {"role": "assistant", "content": server.words, **fields}
    if request.get("tools") and not _said(request):
        function = {"name": "bash", "arguments": json.dumps(COMMAND)}
        message |= {
            "content": None,
            "tool_calls": [{"id": "call_7", "type": "function", "function": function}],
        }
    finish_reason = finish_reason or ("tool_calls" if "tool_calls" in message else "stop")
    counts = {"prompt_tokens": PROMPT, "completion_tokens": WRITTEN, "total_tokens": PROMPT + WRITTEN}
    return {
        "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": counts | {"prompt_tokens_details": {"cached_tokens": CACHED}} | (usage or {}),
    }  # fmt: skip


def openai(server, path, request):
    if path.endswith("/models"):
        return {"data": [{"id": name, "owned_by": "system"} for name in ("gpt-5", "gpt-5-codex")]}
    if request["model"] not in ("gpt-5", "gpt-5-codex"):
        raise Refused(404, f"The model `{request['model']}` does not exist", code="model_not_found")
    refuse_if("max_tokens" in request, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
    refuse_if(request.get("temperature", 1) != 1 or "top_p" in request, "Unsupported value: 'temperature'")
    if path.endswith("/chat/completions"):
        if "codex" in request["model"]:
            raise Refused(404, "This model is only supported in v1/responses.")
        return _chat(server, request)
    items = request["input"] if isinstance(request["input"], list) else []
    kinds = [item.get("type") for item in items]
    refuse_if("function_call" in kinds and SIGNATURE not in json.dumps(items), "A reasoning item is missing.")
    output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}]
    if request.get("tools") and "function_call" not in kinds:
        call = {"name": "bash", "arguments": json.dumps(COMMAND), "call_id": "call_7", "id": "fc_7"}
        output.append({"type": "function_call", "status": "completed", **call})
    else:
        text = [{"type": "output_text", "text": server.words, "annotations": []}]
        output.append(
            {"type": "message", "id": "m_1", "role": "assistant", "status": "completed", "content": text}
        )
    usage = {
        "input_tokens": PROMPT, "output_tokens": WRITTEN, "total_tokens": PROMPT + WRITTEN,
        "input_tokens_details": {"cached_tokens": CACHED}, "output_tokens_details": {"reasoning_tokens": 9},
    }  # fmt: skip
    return {
        "id": "resp_1", "object": "response", "created_at": 1, "status": "completed",
        "model": request["model"], "output": output, "usage": usage,
    }  # fmt: skip


def anthropic(server, path, request):
    if path != "/v1/messages":
        raise Refused(404, "Not found")
    refuse_if(
        request.keys() & {"temperature", "top_p", "seed", "extra_body"}, "Extra inputs are not permitted"
    )
    blocks = [block for message in _said(request) for block in message["content"]]
    used = any(block["type"] == "tool_use" for block in blocks)
    refuse_if(used and blocks[0].get("signature") != SIGNATURE, "Expected `thinking`, but found `tool_use`.")
    content = [{"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE}]
    if calling := request.get("tools") and not used:
        content.append({"type": "tool_use", "id": "toolu_7", "name": "bash", "input": COMMAND})
    else:
        content.append({"type": "text", "text": server.words})
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": content,
        "stop_reason": server.finish_reason or ("tool_use" if calling else "end_turn"),
        "usage": {
            "input_tokens": PROMPT - CACHED,
            "cache_read_input_tokens": CACHED,
            "output_tokens": WRITTEN,
        },
    }


def gemini(server, path, request):
    refuse_if("seed" in request.get("generationConfig", {}), 'Unknown name "seed": Cannot find field.')
    calls = [
        p
        for turn in request["contents"]
        for p in turn["parts"]
        if p.keys() & {"function_call", "functionCall"}
    ]
    refuse_if(any(p.get("thoughtSignature") != SIGNATURE for p in calls), "A thought_signature is missing.")
    part = {"text": server.words}
    if request.get("tools") and not calls:
        part = {"functionCall": {"name": "bash", "args": COMMAND}, "thoughtSignature": SIGNATURE}
    return {
        "candidates": [
            {"content": {"role": "model", "parts": [part]}, "finishReason": server.finish_reason or "STOP"}
        ],
        "usageMetadata": {
            "promptTokenCount": PROMPT,
            "cachedContentTokenCount": CACHED,
            "candidatesTokenCount": WRITTEN,
            "totalTokenCount": PROMPT + WRITTEN,
        },
    }


def openrouter(server, path, request):
    if path.endswith("/models"):
        return {"data": [{"id": "acme/new-model", "context_length": 65_536}]}
    details = [{"type": "reasoning.encrypted", "data": SIGNATURE, "id": "call_7"}]
    for message in _said(request):
        if calls := message.get("tool_calls"):
            refuse_if(message.get("reasoning_details") != details, "Reasoning details must be preserved.")
            refuse_if(calls[0]["id"] != "call_7", "A thought_signature is missing.")
    return _chat(server, request, usage={"cost": 0.25}, reasoning="Hm.", reasoning_details=details)


def deepseek(server, path, request):
    if path.endswith("/models"):
        return {"data": [{"id": "deepseek-v4-pro", "owned_by": "deepseek"}]}
    lacking = any(
        "tool_calls" in message and "reasoning_content" not in message for message in _said(request)
    )
    refuse_if(lacking, "The reasoning_content in the thinking mode must be passed back to the API.")
    return _chat(server, request, reasoning_content="")


def groq(server, path, request):
    if path.endswith("/models"):
        return {"data": [{"id": "openai/gpt-oss-120b", "owned_by": "OpenAI", "context_window": 131_072}]}
    refuse_if(
        any("reasoning_content" in m for m in request["messages"]), "'reasoning_content' is unsupported"
    )
    return _chat(server, request, reasoning="Hm.")


def together(server, path, request):
    if path.endswith("/models"):
        return [{"id": "acme/new-model", "context_length": 4096}]
    too_long = PROMPT + request.get("max_tokens", 0) > 4096
    refuse_if(too_long, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4097.")
    return _chat(server, request)


def ollama(server, path, request):
    """An older one, which ignores `truncate`, and drops what does not fit."""
    if path == "/v1/models":
        return {"data": [{"id": "tiny:1b", "owned_by": "library"}]}
    if path == "/api/show":
        return {
            "template": "{{ .Tools }}",
            "capabilities": ["tools"],
            "model_info": {"x.context_length": 131_072},
        }
    refuse_if(path != "/api/chat", "not found")
    message = {"role": "assistant", "content": server.words}
    if request.get("tools") and not _said(request):
        message |= {"content": "", "tool_calls": [{"function": {"name": "bash", "arguments": COMMAND}}]}
    prompt = min(len(json.dumps(request["messages"])) // 4, request["options"].get("num_ctx", 4096))
    return {"model": request["model"], "message": message, "done": True, "done_reason": "stop",
            "prompt_eval_count": prompt, "eval_count": WRITTEN}  # fmt: skip


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        server, path = self.server, self.path.partition("?")[0]
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        server.heard.append(f"{self.path} {self.headers}")
        asks = self.command == "POST" and path != "/api/show"
        if asks:
            server.requests.append(request)
        try:
            self._check_key(path)
            status, body = (asks and server.instead(request)) or (
                200,
                globals()[server.name](server, path, request),
            )
        except Refused as refusal:
            status, body = refusal.status, refusal.body
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def _check_key(self, path):
        name = self.server.name
        if name == "ollama" or (name == "openrouter" and path.endswith("/models")):
            return
        header = {"anthropic": "x-api-key", "gemini": "x-goog-api-key"}.get(name, "Authorization")
        given = self.headers.get(header, "").removeprefix("Bearer ")
        if given != key_of(name):
            raise Refused(401, f"Incorrect API key provided: {given[:8]}****{given[-4:]}.")


class Provider(ThreadingHTTPServer):
    def __init__(self, name, monkeypatch, words="Done."):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.name, self.words, self.finish_reason = name, words, None
        self.instead = lambda request: None
        """May give a status and a body, in place of the usual answer."""
        self.requests, self.heard = [], []
        self.url = f"http://127.0.0.1:{self.server_port}{VARIABLES[name][2]}"
        # Every provider is moved to loopback, and has a key that must not turn up at this one.
        for other, (key, address, _) in VARIABLES.items():
            monkeypatch.delenv(f"{other.upper()}_BASE_URL", raising=False)
            monkeypatch.setenv(key, key_of(other))
            monkeypatch.setenv(address, self.url)
        for name in ("GOOGLE_API_KEY", "GOOGLE_BASE_URL", "OLLAMA_API_KEY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    def foreign_keys(self):
        return [name for name in VARIABLES if name != self.name and key_of(name) in "".join(self.heard)]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
