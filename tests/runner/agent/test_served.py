import json
import socket
import time
import traceback
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.agent import client, outages
from runner.agent.discovery import discover
from runner.agent.endpoint import Endpoint, Sampling
from runner.agent.model import UNPARSED, ContextOverflowError, Message, ModelError, ServerDownError
from runner.agent.preflight import preflight
from runner.agent.served import ServedModel
from runner.agent.tools import TOOLS
from runner.agent.wire import reply_of
from store.records import Call, Stop, UserError
from tests.runner.model_server import HANG_UP, Failure, ModelServer, replies, say

HELLO = [Message("user", "hello")]
KEY = "sk-made-up-for-this-test"


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE_S", 0.001)


async def ask(server, messages=HELLO, seconds=None, **settings):
    async with ServedModel(await discover(Endpoint("tiny", server.url, **settings))) as model:
        return await model.reply(messages, seconds=seconds)


async def test_a_reply_with_null_content_reasoning_and_calls():
    with ModelServer(
        replies(say(reasoning="hm", calls=[("bash", {"command": "ls"}), ("read", '{"pa')]))
    ) as server:
        reply = await ask(server)
    assert (reply.message, reply.reasoning) == ("", "hm")
    assert reply.calls == [Call("bash", {"command": "ls"}), Call("read", {UNPARSED: '{"pa'})]
    assert reply.input_tokens and reply.output_tokens


def test_the_older_name_for_reasoning():
    assert reply_of(b'{"choices": [{"message": {"reasoning_content": "hm"}}]}').reasoning == "hm"


@given(
    st.text() | st.sampled_from(['{"a": 1e999}', '{"a": NaN}', '{"a": "\\ud800"}', "[" * 5000, "[1]", "null"])
)
def test_any_arguments_can_be_saved(text):
    [call] = reply_of(json.dumps({"choices": [say(calls=[("bash", text)])]}).encode()).calls
    assert (
        json.loads(json.dumps(call.arguments, allow_nan=False, ensure_ascii=False).encode()) == call.arguments
    )


async def test_every_sampling_value_is_sent():
    with ModelServer(replies(say("hi"))) as server:
        await ask(server, sampling=Sampling(seed=3, thinking=False, extra={"top_k": 20, "top_p": None}))
    sent = {k: v for k, v in server.requests[0].items() if k not in ("model", "messages")}
    assert sent == {
        "temperature": 0.7, "max_tokens": 8192, "seed": 3, "top_k": 20, "min_p": 0.0,
        "repetition_penalty": 1.0, "chat_template_kwargs": {"enable_thinking": False},
    }  # fmt: skip


async def test_each_output_follows_its_call():
    said = Message(
        "assistant", "", [Call("bash", {"command": "ls"}, output="a"), Call("list", {}, output="b")]
    )
    with ModelServer(replies(say("hi"))) as server:
        await ask(server, [*HELLO, said])
    _, assistant, *results = server.requests[0]["messages"]
    ids = [call["id"] for call in assistant["tool_calls"]]
    assert [(r["tool_call_id"], r["content"]) for r in results] == list(zip(ids, "ab", strict=True))


@pytest.mark.parametrize(
    ("entry", "window"),
    [
        ({"id": "tiny", "owned_by": "vllm", "max_model_len": 4096}, 4096),
        ({"id": "tiny", "owned_by": "vllm", "max_model_len": None}, None),
        ({"id": "a.gguf", "owned_by": "llamacpp", "meta": {"n_ctx": 2048, "n_ctx_train": 9999}}, 2048),
    ],
)
async def test_the_window_is_discovered(entry, window):
    with ModelServer(None) as server:
        server.listing = [entry]
        endpoint = Endpoint("tiny", server.url)
        assert (await discover(endpoint)).context_window == window
        assert (await discover(replace(endpoint, context_window=7))).context_window == 7


async def test_a_wrong_model_name_is_answered_with_the_right_ones():
    with ModelServer(None, models=["big"]) as server, pytest.raises(ServerDownError, match="serves: big"):
        await ask(server)


async def test_length_is_the_output_limit_or_a_full_context():
    with ModelServer(replies(say("word " * 200, calls=[("bash", {})])), window=100) as server:
        assert (await ask(server, sampling=Sampling(max_tokens=10))).cut_off(100) is Stop.OUTPUT_LENGTH
        assert (await ask(server)).cut_off(100) is Stop.CONTEXT_OVERFLOW
        with pytest.raises(ContextOverflowError):
            await ask(server, [Message("user", "word " * 200)])


async def test_llama_server_names_an_overflow_only_in_the_errors_type():
    overflow = Failure(
        400, "request (4213 tokens) exceeds the available size", type="exceed_context_size_error"
    )
    with ModelServer(replies(overflow)) as server, pytest.raises(ContextOverflowError):
        await ask(server)


async def test_passing_failures_are_retried():
    answers = iter(
        [
            Failure(429, headers={"Retry-After": 0}),
            Failure(500),
            HANG_UP,
            say(finish_reason="abort"),
            say("hi"),
        ]
    )
    with ModelServer(lambda _: next(answers)) as server:
        assert (await ask(server)).message == "hi"


async def test_a_server_that_stays_down_and_a_bad_request_differ():
    with ModelServer(replies(Failure(503))) as server, pytest.raises(ServerDownError, match="HTTP 503"):
        await ask(server, retries=2)
    assert len(server.requests) == 3
    with ModelServer(replies(Failure(400))) as server, pytest.raises(ModelError) as caught:
        await ask(server)
    assert (caught.type, len(server.requests)) == (ModelError, 1)


async def test_time_that_runs_out_during_an_outage_is_the_servers_fault():
    busy = Failure(429, headers={"Retry-After": 30})
    with ModelServer(replies(busy)) as server, pytest.raises(ServerDownError):
        await ask(server, seconds=3)
    with ModelServer(lambda _: time.sleep(5)) as server, pytest.raises(TimeoutError):
        await ask(server, seconds=0.05)


async def test_a_slow_reply_after_a_rate_limit_that_passed_is_a_fair_time_out():
    answers = iter([lambda: Failure(429, headers={"Retry-After": 0.1}), lambda: time.sleep(5)])
    with ModelServer(lambda _: next(answers)()) as server, pytest.raises(TimeoutError):
        await ask(server, seconds=2)
    assert len(server.requests) == 2


@pytest.mark.parametrize(("max_tokens", "error"), [(30, ServerDownError), (30_000, TimeoutError)])
async def test_a_wait_that_no_reply_could_explain_is_a_hang(monkeypatch, max_tokens, error):
    monkeypatch.setattr(outages, "SHORTEST_HANG_S", 1)
    answers = iter([lambda: time.sleep(0.02) or say("word " * 20), lambda: time.sleep(10)])
    with ModelServer(lambda _: next(answers)()) as server:
        await ask(server, sampling=Sampling(max_tokens=max_tokens))
        with pytest.raises(error):
            await ask(server, seconds=3, sampling=Sampling(max_tokens=max_tokens))


async def test_a_reply_limit_that_does_not_fit_the_window_is_left_to_the_server():
    with ModelServer(replies(say("hi")), window=8192) as server:
        assert "max_tokens" not in (await ask(server)).receipt.sent
        assert len(server.requests) == 1
        long = [Message("user", "word " * 5000)]
        assert (await ask(server, long, sampling=Sampling(max_tokens=4000))).message == "hi"
        assert (await ask(server, sampling=Sampling(max_tokens=4000))).receipt.sent["max_tokens"] == 4000


def test_content_in_parts_a_refusal_and_arguments_encoded_twice():
    def read(**message):
        return reply_of(json.dumps({"choices": [{"message": message}]}))

    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}
    parted = read(content=[thinking, {"type": "text", "text": "a"}, {"type": "text", "text": "b"}])
    assert (parted.message, parted.reasoning) == ("ab", "hm")
    assert read(content=None, refusal="I cannot help.").cut_off(None) is Stop.REFUSAL
    twice = read(**say(calls=[("bash", json.dumps('{"command": "ls"}'))])["message"])
    assert (twice.calls, twice.encoded_twice) == ([Call("bash", {"command": "ls"})], True)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (say(calls=[("bash", json.dumps('{"command": "echo ready"}'))]), "twice.*--tool-call-parser"),
        (say('<tool_call>{"name": "bash"}</tool_call>'), "as text.*--tool-call-parser"),
        (Failure(400, '"auto" tool choice requires --enable-auto-tool-choice'), "--enable-auto-tool-choice"),
    ],
)
async def test_the_test_request_finds_a_server_that_cannot_pass_on_calls(answer, words):
    with ModelServer(None) as server, pytest.raises(ModelError, match=words):
        server.probe = lambda _: answer
        await preflight(Endpoint("tiny", server.url), TOOLS, print)


async def test_a_weak_model_passes_the_test_request():
    answers, notes = iter([say("<tool_call>{"), say("Sure!")]), []
    with ModelServer(None) as server:
        server.probe = lambda _: next(answers)
        await preflight(Endpoint("tiny", server.url), TOOLS, notes.append)
    assert "called no tool" in notes[0]


async def test_a_frozen_server_is_down_not_slow():
    with socket.create_server(("127.0.0.1", 0)) as deaf, pytest.raises(ServerDownError, match="no answer"):
        async with ServedModel(Endpoint("tiny", f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")) as model:
            await model.reply(HELLO, seconds=6)


async def test_an_unset_key_and_a_missing_v1_are_named(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with ModelServer(None, key=KEY) as server:
        with pytest.raises(ServerDownError, match="OPENAI_API_KEY is not set"):
            await ask(server)
        server.url = server.url.removesuffix("/v1")
        with pytest.raises(ServerDownError, match="end in /v1"):
            await ask(server)


@pytest.mark.parametrize("status", [400, 401, 500])
async def test_no_error_quotes_the_key(monkeypatch, status):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    with (
        ModelServer(replies(Failure(status, f"bad {KEY}")), key=KEY) as server,
        pytest.raises(ModelError) as caught,
    ):
        await ask(server, retries=0)
    assert len(server.requests) == 1
    assert KEY not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "url", ["127.0.0.1:1", "http://me:secret@127.0.0.1/v1", "http://127.0.0.1/v1?key=secret"]
)
def test_a_url_that_is_unusable_or_holds_a_secret_is_refused(url):
    with pytest.raises(UserError) as caught:
        Endpoint("tiny", url)
    assert url not in str(caught.value)
