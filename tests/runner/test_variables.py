import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.variables import Mask
from store.records import UserError
from tests.runner.batch.support import make_tasks, model, plan, query, run
from tests.runner.model_server import ModelServer, replies, say
from tests.runner.sandbox.support import needs_sandbox

URL = 'postgres://me:hunter2"é-made-up@db/app'
CHECK = """echo "$JUDGE"; grep -q hunter2 /app/seen && [ "${JUDGE#made}" != "$JUDGE" ]
echo $((1 - $?)) > /logs/verifier/reward.txt"""
PRINTS = replies(say(calls=[("bash", {"command": 'echo "$DB_URL" | tee /app/seen'})]), say("Done."))


def holding(folder, text):
    files = (path for path in folder.rglob("*") if path.is_file() and "tasks" not in path.parts)
    return [path for path in files if text.encode() in path.read_bytes()]


@needs_sandbox
async def test_values_reach_the_sandbox_and_no_record(tmp_path, runner, db):
    make_tasks(tmp_path, 1, test=CHECK)
    flags = {"job_name": "a", "verifier_env": {"JUDGE": "made-up-judge"}}
    with ModelServer(PRINTS) as server:
        flags["settings"] = model(server)
        batch = await run(tmp_path, agent_env={"DB_URL": URL}, **flags)
        assert "hunter2" in server.requests[-1]["messages"][-1]["content"]
        assert query(tmp_path, "select reward from trials") == [(1,)]
        assert "[value of DB_URL]" in query(tmp_path, "select output from calls")[0][0]

        assert not (await run(tmp_path, agent_env={"DB_URL": URL}, **flags)).ran
        with pytest.raises(UserError, match="agent environment DB_URL was"):
            await plan(tmp_path, agent_env={"DB_URL": "another"}, **flags)

        # A fork restores the file that held the value.
        fork = [
            "fork",
            min(batch.plan.attempts),
            "--step",
            3,
            "-o",
            tmp_path / "jobs",
            "--ae",
            f"DB_URL={URL}",
        ]
        assert "again with --ve" in runner(*fork, ok=False).stderr
        runner(*fork, "--ve", "JUDGE=made-up-judge")
    assert query(tmp_path, "select effect from pairs") == [("both_passed",)]
    assert holding(tmp_path, "hunter2") == holding(tmp_path, "made-up-judge") == []


@needs_sandbox
async def test_a_job_that_recorded_a_value_resumes_and_forgets_it(tmp_path):
    make_tasks(tmp_path, 1)
    flags = {"job_name": "a", "settings": {"agent": "nop"}, "agent_env": {"DB_URL": URL}}
    file = (await run(tmp_path, **flags)).plan.job.path / "stepgrid-job.json"
    manifest = json.loads(file.read_text())
    manifest["fixed"]["agent environment"]["DB_URL"] = URL
    manifest["growing"]["version of stepgrid"] = "0.0.1"
    file.write_text(json.dumps(manifest))
    assert (await run(tmp_path, attempts=2, **flags)).ran == 1
    assert not holding(tmp_path, "hunter2")


def test_ordinary_text_and_the_shape_of_json_are_left_alone(tmp_path):
    values = {"N": "1", "DIR": "/app/source", "MODEL": "tiny-model", "KEY": "observation", "PIN": "12345678"}
    mask = Mask.of(values.items(), public="uses tiny-model")
    assert mask.hide("1 /app/source tiny-model") == "1 /app/source tiny-model"
    (file := tmp_path / "a.json").write_text('{"observation": ["pin 12345678", 12345678]}')
    mask.scrub(tmp_path)
    assert json.loads(file.read_text()) == {"observation": ["pin [value of PIN]", 12345678]}


@pytest.mark.parametrize("key", ["/aK3pQ9/xWm2Lr8vTz5nBc1Yd/Hf7Gs4Je6Uo0Ni", "/hooks/3f9a1c7e5b2d4068"])
def test_a_key_that_starts_with_a_slash_is_no_path(key):
    path = "/opt/conda/envs/py3.12/lib/x86_64-linux-gnu:/Users/me/MyData"
    assert Mask.of([("A", key), ("B", path)]).hide(f"{key} {path}") == f"[value of A] {path}"


@needs_sandbox
async def test_a_short_value_is_hidden_if_it_is_named_like_a_secret(tmp_path):
    make_tasks(tmp_path, 1)
    with ModelServer(
        replies(say(calls=[("bash", {"command": "echo $DB_PASSWORD"})]), say("Done."))
    ) as server:
        await run(tmp_path, settings=model(server), agent_env={"DB_PASSWORD": "q-7z!x"})
    assert "q-7z!x" in server.requests[-1]["messages"][-1]["content"]
    assert not holding(tmp_path, "q-7z!x")


@given(st.text('abé"\\\n', min_size=8), st.text(), st.text())
def test_what_is_hidden_can_be_restored(value, before, after):
    mask, text = Mask.of([("NAME", value)]), before + value + after
    assert value not in mask.hide(text)
    assert mask.restore(mask.hide(text)) == text
