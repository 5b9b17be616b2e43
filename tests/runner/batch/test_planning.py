import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.planning.job import JobFolder
from runner.planning.spec import make_spec
from runner.planning.variants import Variant, expand
from store.records import UserError
from tests.runner.batch.support import make_tasks, plan
from tests.runner.sandbox.support import make_task, needs_sandbox
from tests.runner.suites.alfworld.support import GAMES

URL = "http://127.0.0.1:1/v1"
NOP = {"agent": "nop"}
FILE = f"""
tasks = ["tasks"]
attempts = 2
[settings]
base_url = "{URL}"
temperature = 0.2
[matrix]
model = ["a", "b"]
[variants.short]
max_rounds = 5
[variants.long]
max_rounds = 99
"""


def variants(file=None, **flags):
    return expand(make_spec(file, flags), {"agent": "stepgrid"})


def test_variants_are_named_for_what_varies_and_an_agent_without_a_model_runs_once():
    matrix = {"agent": ["stepgrid", "nop"], "model": ["a", "b"], "max_tokens": [10, 20], "top_p": [0.5]}
    assert [variant.name for variant in variants(matrix=matrix, settings={"base_url": URL})] == [
        "stepgrid+a+max_tokens=10", "stepgrid+a+max_tokens=20", "stepgrid+b+max_tokens=10",
        "stepgrid+b+max_tokens=20", "nop",
    ]  # fmt: skip


def test_flags_win_over_a_file_however_it_was_saved(tmp_path):
    file = tmp_path / "batch.toml"
    file.write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    found = variants(file, settings={"temperature": 0.0}, matrix={"model": ["c"]})
    assert [(v.name, v.model, v.endpoint.sampling.temperature, v.options) for v in found] == [
        ("short", "c", 0, {"max_rounds": 5}),
        ("long", "c", 0, {"max_rounds": 99}),
    ]


def test_a_key_added_below_a_table_is_not_ignored(tmp_path):
    (file := tmp_path / "batch.toml").write_text('[settings]\nagent = "nop"\nexclude = ["slow"]\n')
    with pytest.raises(UserError, match="exclude stands inside a table"):
        make_spec(file, {})


def test_a_variant_can_be_rebuilt_from_what_its_trials_record():
    [variant] = variants(settings={"model": "a", "base_url": URL, "request": {"top_k": 3}, "time_limit": 9})
    assert Variant.of_setup("a", json.loads(json.dumps(variant.setup()))) == variant


@needs_sandbox
@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({}, "Name a model with -m"),
        ({"settings": {"model": "a"}}, "--base-url"),
        ({"settings": {"agent": "orcale"}}, "Choose from: stepgrid"),
        ({"settings": {"agent": "careful"}}, "No agent for Harbor tasks"),
        ({"settings": {"model": "a", "base_url": URL, "max_round": 3}}, "'max_round'.*max_rounds"),
        ({"settings": {"model": "a", "base_url": URL, "top_p": 2}}, "top_p"),
        ({"settings": {"model": "a", "base_url": URL, "harness": "light"}}, "runner batch harness"),
        ({"settings": {"llm_kwargs": {"api_key": "sk-x"}}}, "api_key cannot be one"),
        ({"settings": NOP, "backend_options": {"aws_secret_access_key": "x"}}, "access_key cannot be one"),
        ({"settings": {"llm_kwargs": {"client_secret": "x"}}}, "client_secret cannot be one"),
        ({"settings": {"request": {"accessToken": "x"}}}, "accessToken cannot be one"),
        ({"settings": {"model": "a", "base_url": URL, "request": {"model": "b"}}}, "sets model in each"),
        ({"settings": {"model": "a", "base_url": URL, "api_key_name": "sk-x"}}, "never the key itself"),
        ({"settings": {"model": "a", "base_url": URL, "temp": 1}}, "settings: .*temperature"),
        ({"settings": NOP, "attempts": 0}, "attempts"),
        ({"settings": NOP, "attempts": 10**9}, "Split the batch"),
        ({"settings": NOP, "shard": "0/2"}, "from 1 to n"),
        ({"settings": NOP, "job_name": "../x"}, "not a path"),
        ({"settings": NOP, "exclude": ["*"]}, "leave none"),
        ({"settings": NOP, "tasks": ["nowhere"]}, "nowhere: no such folder"),
        ({"matrix": {"model": []}}, "no value for model"),
        ({"settings": NOP, "backend_options": {"persistent_env": {"A": "b"}}}, "persistent_env cannot be"),
        ({"settings": NOP, "registry": "https://me:pw@127.0.0.1/r.json"}, "address with a password"),
        ({"settings": NOP, "verifier_env": {"A": "${UNSET_HERE}"}}, "UNSET_HERE"),
        ({"settings": NOP, "controls": {"timeout_multiplier": 0}}, "timeout_multiplier should be greater"),
        ({"settings": NOP, "controls": {"override_cpu": 1}}, "unknown key .* override_cpus"),
        ({"settings": NOP, "controls": {"override_tpu": "v6e"}}, "topology"),
        ({"settings": NOP, "controls": {"allow_agent_host": ["http://a/b"]}}, "extra_allowed_hosts"),
        ({"settings": NOP, "controls": {"extra_docker_compose": ["absent.yaml"]}}, "no such file"),
        ({"modle": "a"}, "unknown key modle"),
    ],
)
async def test_a_mistake_is_named_before_anything_is_written(tmp_path, monkeypatch, flags, cause):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    make_tasks(tmp_path, 1)
    with pytest.raises(UserError, match=cause):
        await plan(tmp_path, **flags)
    assert [path.name for path in tmp_path.iterdir()] == ["tasks"]


@needs_sandbox
async def test_a_files_paths_start_from_its_folder(tmp_path):
    make_tasks(tmp_path, 3)
    (tmp_path / "batch.toml").write_text(FILE)
    batch = await plan(tmp_path, tmp_path / "batch.toml", include=["t[01]", "t2"], exclude=["t0"], n_tasks=1)
    assert Counter(a.task.name for a in batch.plan.attempts.values()) == {"t1": 8}
    assert len(batch.plan.oracles) == 1


@needs_sandbox
async def test_an_exclusion_that_matches_nothing_is_named(tmp_path, capsys):
    make_tasks(tmp_path, 2)
    batch = await plan(tmp_path, settings=NOP, exclude=["t0", "t7"])
    assert [attempt.task.name for attempt in batch.plan.attempts.values()] == ["t1"]
    assert capsys.readouterr().err == "note: -x t7 matches no task.\n"


@needs_sandbox
async def test_shards_share_one_id_and_no_trial(tmp_path):
    make_tasks(tmp_path, 4)
    flags = {"matrix": {"model": ["a", "b"]}, "settings": {"base_url": URL}, "attempts": 2, "oracle": True}
    shards = [(await plan(tmp_path, shard=f"{n}/3", **flags)).plan for n in (1, 2, 3)]
    assert len({(shard.job.id, shard.job.path.name) for shard in shards}) == 1
    assert len({folder.name for shard in shards for folder in shard.attempts}) == 16
    assert [len(shard.attempts) for shard in shards] == [6, 6, 4]
    for shard in shards:
        assert [a.task for a in shard.oracles.values()] == [*{a.task: 0 for a in shard.attempts.values()}]
    # Back ends name their sandboxes after the trial.
    assert len({folder.name for shard in shards for folder in shard.oracles}) == 8


@needs_sandbox
async def test_nothing_is_written_inside_a_task(tmp_path):
    task = make_tasks(tmp_path, 1) / "t0"
    with pytest.raises(UserError, match=r"change its version.* with -o"):
        await plan(tmp_path, settings=NOP, jobs_dir=task / "jobs")
    with pytest.raises(UserError, match="with --db"):
        await plan(task, settings=NOP, tasks=[str(task)], jobs_dir=tmp_path / "jobs")


@pytest.mark.parametrize(
    "flags",
    [
        {"controls": {"extra_instruction": ["Use made-up-for-this-test."]}},
        {"settings": {"request": {"headers": ["Bearer made-up-for-this-test"]}}},
        {"backend_options": {"key": "made-up-for-this-test"}},
    ],
)
def test_the_key_is_no_option_under_any_name(monkeypatch, flags):
    monkeypatch.setenv("MY_KEY", "made-up-for-this-test")
    with pytest.raises(UserError, match=r"holds the key in MY_KEY\. Leave that option out\.$"):
        make_spec(None, flags | {"matrix": {"api_key_name": ["MY_KEY"]}})


def test_every_value_of_a_varied_setting_is_run(runner):
    words = ("batch", GAMES, "--base-url", URL, "-m", "a", "--dry-run", "--format", "json")
    done = runner(*words, "--vary", "model=b, c", "--vary", "max-tokens=5", "--vary", "max_tokens=6")
    names = [f"{model}+max_tokens={most}" for model in "abc" for most in (5, 6)]
    assert [row["variant"] for row in json.loads(done.stdout)] == names
    assert "both set and varied" in runner(*words, "--seed", 1, "--vary", "seed=2,3", ok=False).stderr


@needs_sandbox
@pytest.mark.parametrize(
    ("lines", "asks"),
    [
        ("- KEY=${MY_KEY:-none}", True),
        ("KEY: $MY_KEY", True),
        ("- MY_KEY", True),
        ("MY_KEY:", True),
        ('["MY_KEY", OTHER]', True),
        ("- MY_KEY=its-own", False),
        ("MY_KEY: $$MY_KEY", False),
    ],
)
async def test_a_compose_file_gets_the_users_variable_only_with_leave(tmp_path, monkeypatch, lines, asks):
    monkeypatch.setenv("MY_KEY", "sk-x")
    make_tasks(tmp_path, 2)
    compose = f"services:\n  main:\n    environment:\n      {lines}\n"
    (tmp_path / "tasks/t0/environment/docker-compose.yaml").write_text(compose)
    batch = await plan(tmp_path, settings=NOP)
    assert any("--allow-env MY_KEY" in problem for problem in batch.problems) is asks


@needs_sandbox
async def test_a_dataset_by_name_from_a_registry_file(tmp_path):
    tasks = make_tasks(tmp_path, 2)
    entry = {
        "name": "small",
        "version": "1.0",
        "description": "",
        "tasks": [{"name": "t1", "path": str(tasks / "t1")}],
    }
    (registry := tmp_path / "registry.json").write_text(json.dumps([entry]))
    batch = await plan(
        tmp_path, tasks=[], datasets=["small@1.0", "absent"], registry=str(registry), settings=NOP
    )
    assert [(a.task.name, a.task.dataset) for a in batch.plan.attempts.values()] == [("t1", "small")]
    [problem] = batch.problems
    assert "absent" in problem


@given(names=st.lists(st.tuples(st.text(), st.text()), unique=True, max_size=5))
def test_any_names_give_distinct_plain_folders(tmp_path_factory, names):
    job = JobFolder.at(tmp_path_factory.getbasetemp() / "unwritten", {}, {}, "one id")
    folders = {job.trial(task, label) for task, label in names}
    assert len(folders) == len(names)
    assert all(f.parent == job.path and f.name.isascii() and len(f.name) < 58 for f in folders)


@needs_sandbox
@pytest.mark.parametrize("table", ["environment.env", "verifier.env", "solution.env"])
async def test_a_task_gets_the_users_variable_only_with_leave(tmp_path, monkeypatch, table):
    monkeypatch.setenv("MY_KEY", "made-up")
    make_task(
        make_tasks(tmp_path, 1) / "asks", config=f'[{table}]\nA = "${{MY_KEY:-x}}"\nB = "${{UNSET_HERE:-x}}"'
    )
    batch = await plan(tmp_path, settings=NOP)
    assert [attempt.task.name for attempt in batch.plan.attempts.values()] == ["t0"]
    [problem] = batch.problems
    assert "--allow-env MY_KEY" in problem
    assert len((await plan(tmp_path, settings=NOP, allow_env=["MY_KEY"])).plan.attempts) == 2
