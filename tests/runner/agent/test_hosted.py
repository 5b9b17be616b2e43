"""The model client against stand-ins for the hosted providers. No real provider is contacted."""

import json
import subprocess
import sys
import traceback
from dataclasses import replace

import pytest

from runner.agent import client
from runner.agent.connect import open_client
from runner.agent.conversation import conversation, step_of
from runner.agent.discovery import discover
from runner.agent.endpoint import Endpoint, Sampling
from runner.agent.model import (
    AccessError,
    ContentFilterError,
    ContextOverflowError,
    Message,
    ModelError,
    ServerDownError,
)
from runner.agent.preflight import preflight
from runner.agent.tools import TOOLS
from store.records import Source, Step, UserError
from tests.runner.model_server import ModelServer, replies, say
from tests.runner.providers import CACHED, COMMAND, PROMPT, SIGNATURE, Provider

HELLO = [Message("user", "hello")]
CLAUDE, GEMINI = "anthropic/claude-opus-4-7", "gemini/gemini-3-flash-preview"


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE_S", 0.001)


def stand_in(name, monkeypatch):
    return Provider(name.partition("/")[0], monkeypatch)


async def ask(name, base_url=None, **fields):
    async with open_client(await discover(Endpoint.named(name, base_url, **fields))) as model:
        return await model.reply(HELLO)


async def two_turns(endpoint, output="ok", then=None):
    """The second turn is built from the saved form of the first, as a fork's is."""
    steps = [Step(1, Source.SYSTEM, "Work."), Step(2, Source.USER, "Do it. " * 50)]
    async with open_client(endpoint) as model:
        first = await model.reply(conversation(steps), TOOLS)
    assert [(call.tool, call.arguments) for call in first.calls] == [("bash", COMMAND)]
    first.calls[0].output = output
    step = step_of(first, 3, None)
    step.notes = json.loads(json.dumps(step.notes))
    async with open_client(then or endpoint) as model:
        return await model.reply(conversation([*steps, step]), TOOLS)


@pytest.mark.parametrize(
    ("name", "window", "cost"),
    [
        ("openai/gpt-5", 272_000, 400 * 1.25e-6 + 600 * 1.25e-7 + 100 * 1e-5),
        ("openai/gpt-5-codex", 272_000, 400 * 1.25e-6 + 600 * 1.25e-7 + 100 * 1e-5),
        (CLAUDE, 1_000_000, 400 * 5e-6 + 600 * 5e-7 + 100 * 2.5e-5),
        (GEMINI, 1_048_576, 400 * 5e-7 + 600 * 5e-8 + 100 * 3e-6),
        ("openrouter/acme/new-model", 65_536, 0.25),
        ("deepseek/deepseek-v4-pro", 1_000_000, ...),
        ("groq/openai/gpt-oss-120b", 131_072, ...),
        ("together/acme/new-model", 4096, None),
    ],
)
async def test_a_provider_works_by_its_name_alone(monkeypatch, name, window, cost):
    with stand_in(name, monkeypatch) as provider:
        endpoint = await discover(Endpoint.named(name))
        reply = await two_turns(endpoint)
    assert (reply.message, reply.input_tokens, reply.receipt.cached_tokens) == ("Done.", PROMPT, CACHED)
    assert endpoint.context_window == window
    assert reply.receipt.cost_usd > 0 if cost is ... else reply.receipt.cost_usd == pytest.approx(cost)
    assert reply.receipt.sent and reply.receipt.sent.items() <= provider.requests[-1].items()
    assert not provider.foreign_keys()


@pytest.mark.parametrize(
    ("name", "model"),
    [("openrouter", "acme/new-model"), ("deepseek", "deepseek-v4-pro"), ("groq", "openai/gpt-oss-120b"),
     ("together", "acme/new-model")],
)  # fmt: skip
async def test_a_gateway_that_is_asked_directly_gets_its_reasoning_back(monkeypatch, name, model):
    with Provider(name, monkeypatch) as provider:
        endpoint = await discover(Endpoint.named(model, provider.url, key_variable=f"{name.upper()}_API_KEY"))
        assert endpoint.provider is None
        assert (await two_turns(endpoint)).message == "Done."


async def test_one_models_signature_is_not_shown_to_another(monkeypatch):
    with stand_in(CLAUDE, monkeypatch), ModelServer(replies(say("Done."))) as server:
        local = await discover(Endpoint("tiny", server.url))
        await two_turns(await discover(Endpoint.named(CLAUDE)), then=local)
    assert SIGNATURE not in json.dumps(server.requests)


async def test_anthropic_is_asked_to_cache(monkeypatch):
    with stand_in(CLAUDE, monkeypatch) as provider:
        await two_turns(await discover(Endpoint.named(CLAUDE)))
    assert "cache_control" in json.dumps(provider.requests[-1]["messages"][-1])


@pytest.mark.parametrize("name", ["openai/gpt-5", CLAUDE])
async def test_a_value_that_the_model_does_not_take_is_named_and_not_recorded_as_sent(monkeypatch, name):
    notes = []
    with stand_in(name, monkeypatch):
        endpoint = await discover(Endpoint.named(name, sampling=Sampling(temperature=0)))
        endpoint = await preflight(endpoint, TOOLS, notes.append)
    assert "temperature" in notes[0] and "temperature" not in endpoint.request_fields()


async def test_a_requests_fields_cannot_choose_the_server(monkeypatch):
    with stand_in(CLAUDE, monkeypatch) as provider, ModelServer(None) as other:
        await ask(CLAUDE, sampling=Sampling(extra={"base_url": other.url}))
    assert provider.requests[0]["base_url"] == other.url


@pytest.mark.parametrize("name", ["openai/gpt-5", "gpt-5"])
async def test_openai_behind_a_base_url_gets_no_prefix(monkeypatch, name):
    with Provider("openai", monkeypatch) as provider:
        assert (await ask(name, provider.url)).receipt.sent["model"] == "gpt-5"


@pytest.mark.parametrize(
    ("name", "served"), [("openai/gpt-oss-20b",) * 2, ("openai/a/b", "a/b"), ("hosted_vllm/b", "b")]
)
async def test_a_local_server_decides_whether_a_prefix_is_part_of_the_name(name, served):
    with ModelServer(None, models=[served]) as server:
        endpoint = await discover(Endpoint.named(name, server.url))
    assert (endpoint.provider, endpoint.model, endpoint.context_window) == (None, served, 32768)


async def test_a_base_url_that_could_be_either_gets_neither_key(monkeypatch):
    with stand_in(CLAUDE, monkeypatch) as provider:
        with pytest.raises(AccessError, match="--api-key-name"):
            await ask(CLAUDE, provider.url + "/v1")
        assert "made-up" not in "".join(provider.heard)
        assert (await ask(CLAUDE, provider.url + "/v1", key_variable="ANTHROPIC_API_KEY")).message == "Done."


def test_where_a_name_leads(monkeypatch):
    """Nothing is contacted."""
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    assert Endpoint.named(CLAUDE).provider is None
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    assert Endpoint.named(CLAUDE).key_name == "ANTHROPIC_API_KEY"
    groq = Endpoint.named("openai/gpt-oss-120b", "https://api.groq.com/openai/v1")
    assert (groq.name, groq.key_name) == ("groq/openai/gpt-oss-120b", "GROQ_API_KEY")
    monkeypatch.delenv("GROQ_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_BASE_URL", groq.base_url)
    assert Endpoint.named("any").key_name == "OPENAI_API_KEY"
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(UserError, match="-m anthropic/claude-opus-4-7"):
        Endpoint.named("claude-opus-4-7")


async def test_a_provider_without_its_key_is_not_given_openais(monkeypatch):
    with stand_in("groq", monkeypatch) as provider:
        monkeypatch.delenv("GROQ_API_KEY")
        with pytest.raises(AccessError, match="GROQ_API_KEY is not set"):
            await ask("groq/openai/gpt-oss-120b")
    assert not provider.foreign_keys()


@pytest.mark.parametrize("name", ["openai/gpt-5", CLAUDE, GEMINI])
async def test_a_bad_key_is_refused_in_the_servers_words_and_never_quoted(monkeypatch, name):
    with stand_in(name, monkeypatch) as provider:
        monkeypatch.setenv(f"{provider.name.upper()}_API_KEY", "sk-wrong-0123456789-wxyz")
        with pytest.raises(AccessError, match="Incorrect API key") as caught:
            await ask(name)
    told = "".join(traceback.format_exception(caught.value)[-1:])
    assert "sk-wrong" not in told and "wxyz" not in told and len(provider.requests) == 1


def error(status, message, /, **more):
    return status, {"error": {"message": message, **more}}


@pytest.mark.parametrize(
    ("name", "answer", "kind", "tries"),
    [
        (
            "openai/gpt-5",
            error(429, "You exceeded your current quota", code="insufficient_quota"),
            AccessError,
            1,
        ),
        ("openai/gpt-5", error(429, "Rate limit reached for tokens per min"), ServerDownError, 3),
        (
            "openai/gpt-5",
            error(400, "Invalid prompt: it was flagged", code="invalid_prompt"),
            ContentFilterError,
            1,
        ),
        ("openai/gpt-5", error(400, "Unknown parameter: 'x'."), ModelError, 1),
        (CLAUDE, error(400, "Your credit balance is too low"), AccessError, 1),
        (CLAUDE, error(404, "model: claude-opus-4-7", type="not_found_error"), AccessError, 1),
        (CLAUDE, error(529, "Overloaded", type="overloaded_error"), ServerDownError, 3),
        (CLAUDE, error(400, "prompt is too long: 1000001 tokens > 1000000 maximum"), ContextOverflowError, 8),
        (GEMINI, error(400, "API key not valid. Please pass a valid API key."), AccessError, 1),
        (
            GEMINI,
            error(429, "You exceeded your current quota", status="RESOURCE_EXHAUSTED"),
            ServerDownError,
            3,
        ),
        (
            GEMINI,
            (200, {"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": {}}),
            ContentFilterError,
            1,
        ),
        ("openrouter/acme/new-model", error(200, "Provider returned error", code=502), ServerDownError, 3),
        ("openrouter/acme/new-model", error(200, "Insufficient credits", code=402), AccessError, 1),
        (
            "ollama/tiny:1b",
            (400, {"error": "the input length exceeds the context length"}),
            ContextOverflowError,
            6,
        ),
        ("ollama/tiny:1b", (404, {"error": "model 'tiny:1b' not found"}), AccessError, 1),
    ],
)
async def test_what_each_error_means(monkeypatch, name, answer, kind, tries):
    with stand_in(name, monkeypatch) as provider, pytest.raises(kind) as caught:
        provider.instead = lambda _: answer
        await ask(name, retries=2)
    assert (caught.type, len(provider.requests)) == (kind, tries)


async def test_an_error_inside_a_200_from_a_gateway(monkeypatch):
    with (
        Provider("openrouter", monkeypatch) as provider,
        pytest.raises(AccessError, match="Insufficient credits"),
    ):
        provider.instead = lambda _: error(200, "Insufficient credits", code=402)
        await ask("acme/new-model", provider.url, key_variable="OPENROUTER_API_KEY")


async def test_a_reply_that_a_provider_stopped_is_no_answer(monkeypatch):
    with stand_in(CLAUDE, monkeypatch) as provider, pytest.raises(ContentFilterError):
        provider.finish_reason = "refusal"
        await ask(CLAUDE)
    with stand_in(GEMINI, monkeypatch) as provider:
        provider.finish_reason = "SAFETY"
        with pytest.raises(ContentFilterError):
            await ask(GEMINI)
        provider.finish_reason = "MALFORMED_FUNCTION_CALL"
        with pytest.raises(ServerDownError):
            await ask(GEMINI, retries=1)


@pytest.mark.parametrize("by_url", [False, True])
async def test_ollama_is_given_a_window_and_is_caught_cutting_the_prompt(monkeypatch, by_url):
    with Provider("ollama", monkeypatch) as provider:
        named = (
            Endpoint.named("tiny:1b", provider.url + "/v1") if by_url else Endpoint.named("ollama/tiny:1b")
        )
        endpoint = await discover(named)
        assert (await two_turns(endpoint, "word " * 8000)).input_tokens > 4096
        sent = provider.requests[-1]
        assert (sent["options"]["num_ctx"], sent["truncate"]) == (32_768, False)
        with pytest.raises(ContextOverflowError, match="Ollama cut"):
            await two_turns(replace(endpoint, context_window=100))
    assert by_url or not provider.foreign_keys()


ALONE = """
import asyncio, sys

def watch(event, facts):
    if event in ("socket.getaddrinfo", "socket.connect") and "127.0.0.1" not in str(facts):
        print("tried to reach", facts)
        raise OSError("only loopback is allowed")

sys.addaudithook(watch)
from runner.agent.connect import open_client
from runner.agent.discovery import discover
from runner.agent.endpoint import Endpoint
from runner.agent.model import Message

async def ask(*where):
    async with open_client(await discover(Endpoint.named(*where))) as model:
        print((await model.reply([Message("user", "hello")])).message, "litellm" in sys.modules)

asyncio.run(ask("openai/gpt-oss-20b", sys.argv[1]))
asyncio.run(ask(sys.argv[2]))
"""


def test_litellm_loads_only_for_a_provider_and_reaches_nothing_else(monkeypatch):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "False")
    with (
        stand_in(CLAUDE, monkeypatch),
        ModelServer(replies(say("Hi.")), models=["openai/gpt-oss-20b"]) as server,
    ):
        done = subprocess.run(
            [sys.executable, "-c", ALONE, server.url, CLAUDE], capture_output=True, text=True
        )
    assert (done.stdout, done.stderr) == ("Hi. False\nDone. True\n", "")
