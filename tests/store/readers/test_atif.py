import json
import os
from datetime import datetime

import pytest

from store.readers.atif.document import MAX_SUBAGENT_DEPTH
from store.readers.values import MAX_NESTING
from store.records import Stop
from tests.store.readers.support import (
    USER,
    atif,
    calls,
    calls_of,
    read_one,
    read_steps,
    save,
    says,
    tool_call,
    trial_folder,
)


def used(prompt, output, **more):
    return {"prompt_tokens": prompt, "completion_tokens": output} | more


def delegates(**reference):
    return calls(
        "Task", {}, observation={"results": [{"source_call_id": "c", "subagent_trajectory_ref": [reference]}]}
    )


def places(trial):
    return [(step.number, step.segment, step.own_id, step.parent) for step in trial.steps]


def test_a_later_version_with_new_keys_and_parts(tmp_path):
    parts = [{"type": "text", "text": "See"}, {"type": "image", "source": {"path": "../../secret.png"}}]
    step = says(parts, timestamp="2026-01-02T03:00:00+02:00", novelty=1, extra={"stop_reason": "max_tokens"})
    trial = read_steps(tmp_path, step, schema_version="ATIF-v1.42", novelty={})
    assert trial.steps[1].message == "See\n[image: ../../secret.png]"
    assert trial.steps[1].timestamp == datetime(2026, 1, 2, 1)
    assert (trial.name, trial.agent, trial.reward, trial.stop) == ("run", "demo", None, Stop.OUTPUT_LENGTH)


def test_step_numbers_are_the_files_own_until_they_repeat(tmp_path):
    trial = read_steps(tmp_path, says(step_id=5), says(step_id=5), says(step_id="x"), says(step_id=10**30))
    assert [(step.number, step.own_id) for step in trial.steps] == [
        (1, None),
        (5, None),
        (6, 5),
        (7, None),
        (8, None),
    ]


def test_results_go_by_id_and_else_by_position(tmp_path):
    def step(ids, *results):
        written = [{"source_call_id": id, "content": words} for id, words in results]
        return says(tool_calls=[tool_call("t", {}, id) for id in ids], observation={"results": written})

    trial = read_steps(
        tmp_path,
        step("ab", ("b", "2"), ("a", "1")),
        step("ab", (None, "3"), (None, "4"), (None, "Hurry.")),
        step("cc", ("c", "5"), ("c", "6")),
        step("de", ("d", "7")),
        step("f", ("e", "8"), ("f", "9"), ("f", "more")),
    )
    assert [call.output for call in calls_of(trial)] == [*"12345678", "9\nmore"]
    assert trial.steps[2].feedback == "Hurry."


@pytest.mark.parametrize("stated", [None, 300, 200], ids=["none", "running on", "its own"])
def test_a_continuation_is_numbered_on_and_counts_copies_once(tmp_path, stated):
    first = calls(output="a", metrics=used(100, 1))
    save(tmp_path / "run.json", atif(USER, first, continued_trajectory_ref="more.json"))
    copy = first | {"is_copied_context": True}
    save(
        tmp_path / "more.json",
        atif(copy, says("Done.", metrics=used(200, 2)), final_metrics={"total_prompt_tokens": stated}),
    )
    trial = read_one(tmp_path)
    assert places(trial) == [(1, "", None, None), (2, "", None, None), (3, "more", 2, None)]
    assert (trial.input_tokens, trial.output_tokens, len(calls_of(trial))) == (300, 3, 1)


def test_subagents_in_files_and_embedded(tmp_path):
    inner = atif(says("Deep."), trajectory_id="deep")
    helper = atif(delegates(trajectory_id="deep"), trajectory_id="helper", subagent_trajectories=[inner])
    main = atif(
        delegates(trajectory_id="helper"),
        delegates(trajectory_path="sub/other.json"),
        says("Done.", extra={"stop_reason": "end_turn"}),
        subagent_trajectories=[helper],
    )
    trial_folder(tmp_path, main)
    save(
        tmp_path / "agent/sub/other.json",
        atif(says("Cut", metrics=used(7, 1), extra={"stop_reason": "length"})),
    )
    trial = read_one(tmp_path)
    assert places(trial)[3:] == [(4, "helper", 1, 1), (5, "helper/deep", 1, 4), (6, "other", 1, 2)]
    assert [call.subagent for call in calls_of(trial)] == ["helper", "other", "helper/deep"]
    assert (trial.stop, trial.input_tokens, trial.problem) == (Stop.FINISHED, 7, None)


def test_inline_subagent_steps_find_their_caller(tmp_path):
    aside = {"extra": {"is_sidechain": True}}
    trial = read_steps(
        tmp_path,
        USER | aside | {"message": "Search."},
        says("Found.") | aside,
        calls("Task", {"prompt": "Search."}),
    )
    assert [step.parent for step in trial.steps] == [None, 4, 4, None]
    assert calls_of(trial)[0].subagent == trial.steps[1].segment != ""


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("../../outside.json", "outside the trial's folder"),
        ("{outside}", "outside the trial's folder"),
        ("https://example.invalid/t.json", "outside the trial's folder"),
        ("link.json", "a link out of the trial's folder"),
        ("linked/outside.json", "missing"),
        ("pipe.json", "not a regular file"),
        ("trajectory.json", "loop"),
        ("gone.json", "missing"),
        ("nul\0.json", "missing"),
    ],
)
@pytest.mark.parametrize("bare", [False, True])
def test_references_stay_inside(tmp_path, reference, cause, bare):
    outside = save(tmp_path / "outside.json", atif(says("Private.")))
    document = atif(USER, continued_trajectory_ref=reference.format(outside=outside))
    folder = tmp_path / "trial" / ("logs" if bare else "agent")
    file = save(folder / "trajectory.json", document)
    (folder / "link.json").symlink_to(outside)
    (folder / "linked").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe.json")
    trial = read_one(file)
    assert [step.message for step in trial.steps] == ["Do the task."]
    assert cause in trial.problem


@pytest.mark.parametrize(
    ("extra", "status"),
    [
        ({"status": "ERROR"}, "failed"),
        ({"status": "success"}, "ok"),
        ({"status": "DONE"}, "unknown"),
        ({"success": False}, "failed"),
        ({"success": True}, "unknown"),
    ],
)
def test_a_results_own_word_on_how_it_went(tmp_path, extra, status):
    step = calls(observation={"results": [{"source_call_id": "c", "content": "text", "extra": extra}]})
    assert read_steps(tmp_path, step).steps[1].calls[0].status == status


def test_limits_on_nesting(tmp_path):
    document = atif(says())
    for _ in range(MAX_SUBAGENT_DEPTH + 5):
        document = atif(says(), subagent_trajectories=[document])
    trial = read_one(save(tmp_path / "a.json", document))
    assert len(trial.steps) == MAX_SUBAGENT_DEPTH + 1 and "nested past the limit" in trial.problem

    deep = json.loads("[" * 200 + "]" * 200)
    [call] = calls_of(read_steps(tmp_path, calls("t", {"deep": deep})))
    assert json.dumps(call.arguments).count("[") <= MAX_NESTING + 1

    hopeless = save(tmp_path / "b.json", '{"schema_version": "ATIF-v1.7", "steps": ' + "[" * 200_000)
    assert read_one(hopeless).problem == "b.json: the JSON is nested too deeply"


def tokens(trial):
    return [step.input_tokens for step in trial.steps[1:]], trial.input_tokens, trial.output_tokens


def test_a_cache_left_out_of_the_prompt_is_added(tmp_path):
    steps = calls(metrics=used(50, 1, cached_tokens=20)), says("x", metrics=used(5, 1, cached_tokens=90))
    final = {"total_prompt_tokens": 55, "total_cached_tokens": 110}
    assert tokens(read_steps(tmp_path, *steps, final_metrics=final)) == ([70, 95], 165, 2)


def test_usage_repeated_over_one_reply_counts_once(tmp_path):
    same = used(100, 10)
    steps = says("Two calls.", metrics=same), calls(output="", metrics=same), calls(output="", metrics=same)
    final = {"total_prompt_tokens": 420, "total_completion_tokens": 35}
    trial = read_steps(tmp_path, *steps, says("Done.", metrics=used(120, 5)), final_metrics=final)
    assert tokens(trial) == ([100, None, None, 120], 220, 15)


def test_a_retry_with_the_same_prompt_counts_again(tmp_path):
    cut = says(metrics=used(100, 10), extra={"stop_reason": "length"})
    assert tokens(read_steps(tmp_path, cut, cut)) == ([100, 100], 200, 20)


def test_the_runs_total_on_a_step_is_no_prompt(tmp_path):
    assert tokens(read_steps(tmp_path, calls(), says("x", metrics=used(9000, 50)))) == (
        [None, None],
        9000,
        50,
    )
    steps = calls(metrics=used(10, 1)), calls(metrics=used(20, 2)), says("x", metrics=used(30, 3))
    assert tokens(read_steps(tmp_path, *steps, final_metrics={"total_prompt_tokens": 30})) == (
        [10, 20, None],
        30,
        3,
    )
    assert tokens(read_steps(tmp_path, *steps, final_metrics={"total_prompt_tokens": 60})) == (
        [10, 20, 30],
        60,
        6,
    )
    assert tokens(read_steps(tmp_path, says("x", metrics=used(90, 5)))) == ([90], 90, 5)


def test_unreported_usage_is_unknown(tmp_path):
    assert tokens(read_steps(tmp_path, says(metrics=used(0, 0)))) == ([None], None, None)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_encodings_and_line_ends_change_nothing(tmp_path, encoding):
    written = json.dumps(atif(USER, says("日志")), indent=1, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "run.json").write_bytes(written.encode(encoding))
    assert read_one(tmp_path).steps[1].message == "日志"


def test_odd_text_and_numbers_become_storable(tmp_path):
    step = calls("t", {"a\ud800": float("nan")}, "x\0\x1b[31m\udc00", metrics=used(10**30, float("inf")))
    [call] = calls_of(trial := read_steps(tmp_path, step))
    assert (call.arguments, call.output, trial.input_tokens) == ({"a?": None}, "x\0\x1b[31m?", None)
