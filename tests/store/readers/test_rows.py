import gzip
import json
import random
import zipfile

import duckdb
import pytest

from store.readers import discover, read
from store.readers.rows.splitting import pieces
from store.records import Stop
from store.records.row_fields import RowFields
from tests.store.readers.rows import chat, row
from tests.store.readers.support import calls_of, read_all, read_one, save, save_lines
from tests.store.readers.test_other_harnesses import EVENTS

ASKED = {"role": "user", "content": "List the files."}
RESPONSES = [
    {"type": "reasoning", "summary": []},
    {"type": "function_call", "call_id": "c1", "name": "bash", "arguments": '{"command": "ls"}'},
    {"type": "function_call_output", "call_id": "c1", "output": "a.txt"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]},
]
BLOCKS = [
    ASKED,
    {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "c", "name": "bash", "input": {"command": "ls"}}],
    },
    {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": "c", "content": [{"text": "a.txt"}]}],
    },
    {"role": "assistant", "content": [{"type": "text", "text": "Done."}]},
]
MARKUP = [
    {"from": "human", "value": "List the files."},
    {"from": "gpt", "value": '<tool_call>{"name": "bash", "arguments": {"command": "ls"}}</tool_call>'},
    {"from": "tool", "value": "a.txt"},
    {"from": "gpt", "value": "Done."},
]
CALLS_AS_TEXT = [each | {"tool_calls": [*map(json.dumps, each.get("tool_calls", []))]} for each in chat()[1:]]
NODES = [{"parent": place - 1 if place else None, "message": each} for place, each in enumerate(chat())]


def skipped_in(path, **options):
    skipped = {}
    return [read(found) for found in discover([path], skipped.__setitem__, **options)], " ".join(
        skipped.values()
    )


@pytest.mark.parametrize(
    "written",
    [
        row(7, 1),
        row(7.0, 1, messages=[each | {"role": each["role"].title()} for each in chat()]),
        {"task_id": 7, "trial": 0, "reward": 1.0, "traj": chat()},
        {"query_index": 7, "success": True, "conversation": json.dumps(BLOCKS)},
        {"id": "7", "score": "pass", "conversations": MARKUP},
        {"example_id": 7, "task": "default", "reward": 1, "prompt": [ASKED], "completion": CALLS_AS_TEXT},
        {"_ng_task_index": 7, "reward": 1, "responses_create_params": {"input": [ASKED]}}
        | {"response": {"output": RESPONSES}},
        {
            "task": {"key": "7"},
            "traces": [{"nodes": NODES, "rewards": {"right": {"score": 2, "weight": 0.5}}}],
        },
    ],
)
@pytest.mark.parametrize("name", ["rows.jsonl", "alone.json"])
def test_every_form_gives_the_same_run(tmp_path, written, name):
    save_lines(tmp_path / name, [written])
    trial = read_one(tmp_path)
    assert (trial.task, trial.reward, trial.problem) == ("7", 1, None)
    assert [step.message for step in trial.steps] == ["List the files.", "", "Done."]
    assert [(call.command, call.output) for call in calls_of(trial)] == [("ls", "a.txt")]


def test_every_packing_gives_the_same_trials(tmp_path):
    rows = [row(f"t{number}", number % 2, note='é"}]\\') for number in range(3)]
    lines = "".join(json.dumps(each) + "\n" for each in rows)
    files = {
        "lines.json": lines.encode(),
        "windows.jsonl": lines.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        "wide.jsonl": lines.encode("utf-16"),
        "packed.jsonl.gz": gzip.compress(lines.encode()),
        "list.json": json.dumps(rows, sort_keys=True).encode(),
        "jq.jsonl": "\n".join(json.dumps(each, indent=2) for each in rows).encode(),
        "inside.json": json.dumps({"tasks": [{"id": 1}], "runs": rows}, indent=1).encode(),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("a/rows.jsonl", lines)
    duckdb.connect().execute(f"copy (from '{tmp_path}/lines.json') to '{tmp_path}/t[1].parquet'")
    for file in tmp_path.iterdir():
        trials, problems = skipped_in(file)
        seen = [(t.task, t.reward, [call.output for call in calls_of(t)], t.problem) for t in trials]
        assert (seen, problems) == ([(f"t{n}", n % 2, ["a.txt"], None) for n in range(3)], ""), file.name


def test_a_list_is_split_alike_wherever_its_chunks_end():
    chance = random.Random(1)

    def value(depth):
        if depth > 3 or chance.random() < 0.3:
            return "".join(chance.choices('"\\[]{},: \né', k=chance.randrange(6)))
        parts = [value(depth + 1) for _ in range(chance.randrange(4))]
        return parts if chance.random() < 0.5 else {value(9): part for part in parts}

    for _ in range(200):
        items = [{"v": value(0)} for _ in range(chance.randrange(1, 5))]
        data = json.dumps({"a": 1, "runs": items}, indent=chance.choice([None, 0, 2, "\t"])).encode()
        size = chance.randrange(1, 40)
        chunks = (data[at : at + size] for at in range(0, len(data), size))
        *found, outer = pieces(chunks, named_as_lines=False, whole=())
        assert [json.loads(data[piece.start : piece.start + piece.length]) for piece in found] == items
        assert json.loads(outer.data) == {"a": 1, "runs": [0] * len(items)}


@pytest.mark.parametrize("damage", [('"b",', '"b,'), ('"b",', '"b", "x": {'), ('"b",', '"b",,')])
def test_a_broken_row_costs_only_itself(tmp_path, damage):
    rows = [row(task) for task in "abc"]
    forms = {
        "lines.jsonl": "\n".join(map(json.dumps, rows)),
        "indented.json": json.dumps(rows, indent=2),
        "listed.json": "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]",
    }
    for name, written in forms.items():
        trials, problems = skipped_in(save(tmp_path / name, written.replace(*damage)))
        assert [trial.task for trial in trials] == ["a", "c"] and " 2: " in problems, name


def test_a_list_that_is_cut_off_keeps_its_whole_rows(tmp_path):
    trials, problems = skipped_in(save(tmp_path / "cut.json", json.dumps([row("a"), row("b")])[:-20]))
    assert [trial.task for trial in trials] == ["a"] and "cut off in row 2" in problems


def test_a_compressed_file_that_is_cut_off_keeps_its_whole_rows(tmp_path):
    lines = "".join(json.dumps(row(task)) + "\n" for task in "ab")
    (tmp_path / "rows.jsonl.gz").write_bytes(gzip.compress(lines.encode())[:-4])
    trials, problems = skipped_in(tmp_path)
    assert [(trial.task, trial.problem) for trial in trials] == [("a", None), ("b", None)]
    assert problems == "cut off"


def test_a_value_of_any_type_anywhere_costs_no_other_row(tmp_path):
    chance = random.Random(2)

    def spoiled(value):
        if chance.random() < 0.08:
            return chance.choice([None, 3, True, "", "x", "[1]", [], [[]], {}, {"type": []}, 1e999, "\ud800"])
        if isinstance(value, dict):
            return {key: spoiled(item) for key, item in value.items()}
        return [*map(spoiled, value)] if isinstance(value, list) else value

    forms = [chat(), BLOCKS, MARKUP, RESPONSES, CALLS_AS_TEXT, EVENTS]
    more = {"error": "E: x", "tools": [{"name": "t"}], "usage": {"input_tokens": 1}, "model": "m"}
    rows = [spoiled(row(number, messages=chance.choice(forms), **more)) for number in range(400)]
    file = save_lines(tmp_path / "rows.jsonl", [row("first"), *map(json.dumps, rows), row("last")])
    assert read_all(file)[-1].task == "last" and "could not be read" not in skipped_in(file)[1]


def test_a_file_sorted_while_it_is_read_gives_the_right_rows(tmp_path):
    rows = [row("a"), row("long name")]
    finds = list(discover([save_lines(tmp_path / "rows.jsonl", rows)]))
    save_lines(tmp_path / "rows.jsonl", rows[::-1])
    assert [read(found).task for found in finds] == ["a", "long name"]


def test_unusual_fields_are_named_with_the_setting_that_maps_them(tmp_path):
    file = save_lines(tmp_path / "rows.jsonl", [{"case": "a", "log": chat(), "grade": {"final": 1}}])
    trials, problem = skipped_in(tmp_path)
    assert not trials and "case, log, grade.final" in problem and "[rows]: messages" in problem
    _, problem = skipped_in(file, fields=RowFields(messages="log"))
    assert "[rows]: reward" in problem and "[rows]: task" in problem
    [trial], problem = skipped_in(file, fields=RowFields(messages="log", reward="grade.final", task="case"))
    assert (trial.task, trial.reward, problem) == ("a", 1, "")


def test_inputs_and_settings_make_no_trial_and_no_noise(tmp_path):
    save_lines(tmp_path / "inputs.jsonl", [{"task_id": 1, "messages": [ASKED]}])
    save(tmp_path / "metrics.json", {"reward": 0.5, "history": [{"score": 1}]})
    save(tmp_path / "llm_completions/a/1.json", {"messages": chat()})
    assert skipped_in(tmp_path) == ([], "")


@pytest.mark.parametrize(
    ("more", "stop", "crash"),
    [
        ({"termination_reason": "max_steps"}, Stop.ROUNDS, None),
        ({"termination_reason": "user_stop"}, Stop.FINISHED, None),
        ({"termination_reason": "infrastructure_error"}, None, "InfrastructureError"),
        ({"error": "RuntimeError: Agent reached maximum iteration in headless mode."}, Stop.ROUNDS, None),
        ({"error": {"error": "SandboxError", "error_chain_str": "gone"}}, None, "SandboxError"),
        ({"messages": [], "info": {"error": "KeyError: 'x'"}}, None, "KeyError"),
        ({"agent_timed_out": True}, None, "AgentTimeoutError"),
    ],
)
def test_limits_and_errors(tmp_path, more, stop, crash):
    trial = read_one(save_lines(tmp_path / "rows.jsonl", [row("a", **more)]))
    assert (trial.stop, trial.crash and trial.crash.type) == (stop, crash)


def test_tau2_names_its_model_and_keeps_the_users_calls_apart(tmp_path):
    call = {"id": "u", "name": "reboot", "arguments": {}, "requestor": "user"}
    messages = [
        {"role": "assistant", "content": "Please reboot."},
        {"role": "user", "content": None, "tool_calls": [call]},
        {"role": "tool", "id": "u", "content": "Rebooted", "requestor": "user", "error": False},
    ]
    graded = {"reward": 0, "db_check": {"db_match": False}, "reward_basis": ["DB"]}
    run = {"id": "x", "task_id": "3", "trial": 1, "reward_info": graded, "messages": messages}
    info = {"agent_info": {"llm": "big", "llm_args": {"api_key": "sk-1"}}}
    save(tmp_path / "one/results.json", {"simulations": [run], "info": info})
    save(tmp_path / "two/results.json", {"info": info})
    save(tmp_path / "two/simulations/x.json", run)
    for trial in (first := read_all(tmp_path)):
        assert (trial.task, trial.model, trial.reward, calls_of(trial)) == ("3", "big", 0, [])
        assert [test.status for test in trial.verifier.tests] == ["failed"] and "sk-1" not in repr(trial)
    assert len(first) == 2
