"""Small files in each agent's shape, and what must hold for every record that is read."""

import json
import math
from dataclasses import fields, is_dataclass
from datetime import datetime
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from store.readers import discover, read

USER = {"source": "user", "message": "Do the task."}


def save(file, value):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(value if isinstance(value, str) else json.dumps(value))
    return file


def save_lines(file, lines):
    return save(file, "".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines))


def atif(*steps, **more):
    numbered = [{"step_id": number, **step} for number, step in enumerate(steps, 1)]
    return {
        "schema_version": "ATIF-v1.7",
        "agent": {"name": "demo", "version": "1"},
        "steps": numbered,
    } | more


def says(message="", answer=None, **more):
    observation = {} if answer is None else {"observation": {"results": [{"content": answer}]}}
    return {"source": "agent", "message": message} | observation | more


def tool_call(tool, arguments, id="c"):
    return {"tool_call_id": id, "function_name": tool, "arguments": arguments}


def calls(tool="bash", arguments=None, output=None, **more):
    step = says(tool_calls=[tool_call(tool, {"command": "ls"} if arguments is None else arguments)])
    if output is not None:
        step["observation"] = {"results": [{"source_call_id": "c", "content": output}]}
    return step | more


def trial_folder(folder, document=None, **result):
    described = {
        "trial_name": folder.name,
        "task_name": "task",
        "verifier_result": {"rewards": {"reward": 0}},
    }
    save(folder / "result.json", described | result)
    if document is not None:
        save(folder / "agent/trajectory.json", document)
    return folder


def read_all(*paths):
    trials = [read(found) for found in discover(paths)]
    for trial in trials:
        assert_storable(trial)
    return trials


def read_one(path):
    [trial] = read_all(path)
    return trial


def read_steps(tmp_path, *steps, **more):
    trial = read_one(save(tmp_path / "run.json", atif(USER, *steps, **more)))
    assert trial.problem is None
    return trial


def calls_of(trial):
    return [call for step in trial.steps for call in step.calls]


def assert_storable(trial):
    _assert_typed(trial, type(trial))
    numbers = [step.number for step in trial.steps]
    assert numbers == sorted(set(numbers))
    assert "could not be read (" not in (trial.problem or ""), "a reader raised"


def _assert_typed(value, kind):
    if isinstance(kind, UnionType):
        [known] = [option for option in get_args(kind) if option is not NoneType]
        if value is not None:
            _assert_typed(value, known)
    elif kind is Any:
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    elif get_origin(kind) is list:
        assert isinstance(value, list)
        for item in value:
            _assert_typed(item, get_args(kind)[0])
    elif get_origin(kind) is dict:
        for key, item in value.items():
            _assert_typed(key, str)
            _assert_typed(item, get_args(kind)[1])
    else:
        assert type(value) is kind, (value, kind)
        for field in fields(value) if is_dataclass(value) else ():
            _assert_typed(getattr(value, field.name), field.type)
        assert kind is not str or value.encode() is not None
        assert kind is not int or abs(value) < 2**63
        assert kind is not float or math.isfinite(value)
        assert kind is not datetime or value.tzinfo is None
