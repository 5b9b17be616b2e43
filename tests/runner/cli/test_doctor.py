"""`docker` is a stand-in here, and the only server is the test's own."""

import json

import pytest

from tests.jobs import write_trial
from tests.runner.model_server import ModelServer, replies, say
from tests.runner.sandbox.support import needs_sandbox

KEY = "sk-a-key-that-must-not-be-printed"


@pytest.fixture
def doctor(runner, tmp_path):
    (programs := tmp_path / "bin").mkdir()

    def run(*words, **variables):
        env = {"PATH": str(programs), "STEPGRID_SANDBOX": "", "OPENAI_BASE_URL": "", **variables}
        done = runner("doctor", "--format", "json", *words, env=env)
        assert KEY not in done.stdout + done.stderr
        return {row["part"]: f"{row['status']}: {row['detail']}" for row in json.loads(done.stdout)}

    return run


def stand_in(tmp_path, name):
    (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n: > asked-{name}\n")
    (tmp_path / "bin" / name).chmod(0o755)


def test_on_a_bare_machine_it_names_each_cure_and_makes_nothing(doctor, tmp_path):
    found = doctor()
    assert found["docker"].startswith("missing") and found["bubblewrap"].startswith("missing")
    assert "--base-url" in found["model server"]
    assert "runner import" in found["store"]
    assert found["vllm"].startswith("ok") or "runner install-vllm" in found["vllm"]
    assert [path.name for path in tmp_path.iterdir()] == ["bin"]


def test_only_the_sandbox_that_was_chosen_is_tried(doctor, tmp_path):
    stand_in(tmp_path, "docker")
    assert "docker" not in doctor(STEPGRID_SANDBOX="bubblewrap")
    assert doctor("-e", "modal")["modal"].startswith("not tried")
    assert not (tmp_path / "asked-docker").exists()
    assert doctor()["docker"] == "ok: Batches use it."


@needs_sandbox
def test_a_working_bubblewrap(runner):
    lines = runner("doctor", "-e", "bubblewrap", env={"OPENAI_BASE_URL": ""}).stdout.splitlines()
    assert lines[1].split() == ["bubblewrap", "ok", "Batches", "use", "it."]


def test_the_named_server_is_asked_for_its_models_and_nothing_else(doctor):
    with ModelServer(replies(say("Hello.")), key=KEY, window=4096) as server:
        found = doctor(OPENAI_BASE_URL=server.url, OPENAI_API_KEY=KEY)
        assert found["model server"] == f"ok: {server.url} serves tiny (4,096 tokens)."
        refused = doctor("--base-url", server.url, OPENAI_API_KEY=KEY + "x")
        assert refused["model server"].startswith(f"failed: {server.url} refused the key")
        assert "end in /v1" in doctor("--base-url", server.url.removesuffix("/v1"))["model server"]
        assert not server.requests


def test_the_store(doctor, runner, tmp_path, db):
    runner("import", write_trial(tmp_path / "job/a"))
    assert doctor()["store"].startswith(f"ok: {db}: 1 trial in 1 job")
    db.write_text("Not a store.")
    assert doctor()["store"].startswith("failed: Could not open the store")
