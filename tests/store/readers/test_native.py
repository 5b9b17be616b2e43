import json
import re
from dataclasses import replace

import pytest

from store.records import Stop, TestResult
from tests.store.readers import logs
from tests.store.readers.support import (
    USER,
    atif,
    calls_of,
    read_all,
    read_one,
    save,
    save_lines,
    says,
    trial_folder,
)
from tests.store.readers.test_copied_history import PARENT, A


def save_log(file, log):
    return save_lines(file, log) if isinstance(log, list) else save(file, log)


@pytest.mark.parametrize("name", logs.LOGS)
@pytest.mark.parametrize("in_trial", [False, True])
def test_each_format_alone_and_as_a_trials_only_log(tmp_path, name, in_trial):
    if in_trial:
        trial_folder(tmp_path)
    save_log(tmp_path / ("agent" if in_trial else "logs") / name, logs.LOGS[name]())
    trial = read_one(tmp_path)
    assert [(call.command, call.output, call.status) for call in calls_of(trial)] == [
        ("ls", "file", "ok"),
        ("make", "no rule", "failed"),
    ]
    assert (calls_of(trial)[1].exit_code, trial.input_tokens) == (2, 600)
    assert (trial.stop, trial.problem, trial.reward) == (Stop.FINISHED, None, 0 if in_trial else None)
    assert name == "codex.txt" or (trial.workdir, trial.agent_version) == ("/app", "2.1")


def test_codex_usage_belongs_to_the_reply_before_it(tmp_path):
    trial = read_one(save_lines(tmp_path / "r.jsonl", logs.codex_rollout()))
    assert [step.input_tokens for step in trial.steps] == [None, 100, 200, 300]
    assert trial.context_window == 1000


@pytest.mark.parametrize("name", logs.LOGS)
def test_a_log_that_went_through_jq_reads_the_same(tmp_path, name):
    log = logs.LOGS[name]()
    clean = read_one(save_log(tmp_path / "log.json", log))
    listed = [line for line in log if isinstance(line, dict)] if isinstance(log, list) else log
    again = read_one(save(tmp_path / "log.json", json.dumps(listed, indent=2, sort_keys=True)))
    assert replace(again, digest=clean.digest) == clean


def test_a_long_swe_agent_log_is_recognised_with_its_keys_sorted(tmp_path):
    log = logs.swe_agent()
    log["history"][0]["content"] = log["trajectory"][0]["observation"] = "x" * 200_000
    assert len(calls_of(read_one(save(tmp_path / "a.traj", json.dumps(log, sort_keys=True))))) == 2


@pytest.mark.parametrize("log", [logs.codex_rollout, logs.codex_events, logs.claude_session])
@pytest.mark.parametrize("written", [r'"\2"', '"N/A"'])
def test_a_count_that_is_no_number_costs_no_step(tmp_path, log, written):
    file = save_lines(tmp_path / "r.jsonl", log())
    clean = read_one(file)
    odd = read_one(save(file, re.sub(r'(_tokens": )(\d+)', rf"\1{written}", file.read_text())))
    assert (calls_of(odd), odd.problem) == (calls_of(clean), None)
    assert odd.input_tokens == (None if "N/A" in written else clean.input_tokens)


def test_a_command_that_never_ended_is_kept(tmp_path):
    started = {"type": "item.started", "item": {"id": "x", "type": "command_execution", "command": "sleep 9"}}
    trial = read_one(save_lines(tmp_path / "r.jsonl", [*logs.codex_events()[:2], started]))
    assert [call.command for call in calls_of(trial)] == ["ls", "sleep 9"]


def test_codex_names_the_mcp_tool_that_it_called(tmp_path):
    item = {"type": "mcp_tool_call", "server": "docs", "tool": "read", "arguments": {"page": 1}}
    ends = ({"result": {"content": [{"type": "text", "text": "Hi"}]}}, {"error": {"message": "No page"}})
    lines = [{"type": "item.completed", "item": item | end} for end in ends]
    trial = read_one(save_lines(tmp_path / "r.jsonl", [logs.codex_events()[0], *lines]))
    assert [(call.tool, call.arguments, call.status, call.output) for call in calls_of(trial)] == [
        ("mcp__docs__read", {"page": 1}, "ok", "Hi"),
        ("mcp__docs__read", {"page": 1}, "failed", "No page"),
    ]


def test_a_log_with_a_mark_warnings_and_a_cut_off_line(tmp_path):
    first, *rest = logs.claude_stream()
    file = save_lines(tmp_path / "claude-code.txt", [first, "Warning: slow", *rest, '{"type": "assis'])
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    trial = read_one(file)
    assert (len(calls_of(trial)), trial.tools) == (2, ["Bash"])
    assert trial.problem.startswith("claude-code.txt, line 10: not valid JSON")


def test_a_log_as_one_list_with_a_count_as_text(tmp_path):
    lines = logs.claude_stream()
    lines[-1]["message"]["usage"]["input_tokens"] = "1"
    trial = read_one(save(tmp_path / "out.json", lines))
    assert (len(calls_of(trial)), trial.input_tokens, trial.problem) == (2, 600, None)


def test_claude_subagents_are_part_of_their_session(tmp_path):
    lines = logs.claude_session()
    lines[3]["toolUseResult"] = {"agentId": "x1"}
    save_lines(tmp_path / "s.jsonl", lines)
    save_lines(tmp_path / "s/subagents/agent-x1.jsonl", logs.claude_lines(isSidechain=True))
    stream = logs.claude_stream()
    stream[4:4] = logs.claude_lines(parent_tool_use_id="t")
    for trial, segment in (
        (read_one(tmp_path), "x1"),
        (read_one(save_lines(tmp_path / "o.jsonl", stream)), "t"),
    ):
        assert [(step.segment, step.parent) for step in trial.steps] == [("", None)] * 4 + [(segment, 2)] * 4
        assert (calls_of(trial)[0].subagent, trial.input_tokens) == (segment, 1200)


def claude_result(**fields):
    return [*logs.claude_stream(), {"type": "result", "subtype": "success"} | fields]


@pytest.mark.parametrize(
    ("name", "log", "stop", "detail"),
    [
        ("claude-code.txt", claude_result(is_error=True, result="API Error: 429"), Stop.MODEL_ERROR, "429"),
        (
            "claude-code.txt",
            claude_result(is_error=True, result="Prompt is too long"),
            Stop.CONTEXT_OVERFLOW,
            "long",
        ),
        ("claude-code.txt", claude_result(subtype="error_max_turns"), Stop.ROUNDS, "max_turns"),
        ("claude-code.txt", claude_result(result="The API Error is mended."), Stop.FINISHED, ""),
        (
            "claude-code.txt",
            [{"type": "system", "subtype": "api_retry", "error_status": 503}],
            Stop.MODEL_ERROR,
            "503",
        ),
        ("codex.txt", [{"type": "turn.failed", "error": {"message": "quota"}}], Stop.MODEL_ERROR, "quota"),
        (
            "codex.txt",
            [{"type": "error", "message": "retrying"}, {"type": "turn.completed"}],
            Stop.FINISHED,
            "",
        ),
        ("mini-swe-agent.trajectory.json", logs.mini_swe_agent(2, "LimitsExceeded"), Stop.ROUNDS, "Limits"),
        (
            "mini-swe-agent.trajectory.json",
            logs.mini_swe_agent(2, "RateLimitError"),
            Stop.MODEL_ERROR,
            "Rate",
        ),
        ("run.traj", logs.swe_agent("submitted (exit_cost)"), Stop.COST, "exit_cost"),
    ],
)
def test_the_agents_own_log_says_why_the_run_stopped(tmp_path, name, log, stop, detail):
    save_log(trial_folder(tmp_path, atif(USER, says("From ATIF."))) / "agent" / name, log)
    trial = read_one(tmp_path)
    assert (trial.stop, trial.steps[-1].message) == (stop, "From ATIF.") and detail in trial.stop_detail


def test_the_native_log_stands_in_for_an_empty_trajectory(tmp_path):
    save_lines(trial_folder(tmp_path, "") / "agent/claude-code.txt", logs.claude_stream())
    trial = read_one(tmp_path)
    assert (len(calls_of(trial)), trial.problem) == (2, "agent/trajectory.json: the file is empty")


def test_mini_swe_agent_out_of_money(tmp_path):
    assert (
        read_one(save(tmp_path / "a.json", logs.mini_swe_agent(1, "LimitsExceeded", cost=3.1))).stop
        is Stop.COST
    )


def test_swe_agent(tmp_path):
    trial = read_one(save(tmp_path / "a.traj", logs.swe_agent()))
    assert [step.message for step in trial.steps] == ["Do it.", "Looking.", "Done."]
    assert [(call.tool, call.command) for call in calls_of(trial)] == [("bash", "ls"), ("submit", None)]
    assert (trial.cost_usd, trial.input_tokens, trial.workdir) == (0.5, 600, "/app")


@pytest.mark.parametrize("place", ["logs/a__b-1", "logs/run_evaluation/run/model/a__b-1", "trajs/a__b-1"])
@pytest.mark.parametrize("nested", [False, True])
def test_swe_bench_gives_the_verdict(tmp_path, place, nested):
    save(tmp_path / "run/trajs/a__b-1/a__b-1.traj.json", logs.mini_swe_agent(1))
    report = {"resolved": False, "tests_status": {"FAIL_TO_PASS": {"success": ["x"], "failure": ["y"]}}}
    save(tmp_path / "run" / place / "report.json", {"a__b-1": report} if nested else report)
    trial = read_one(tmp_path)
    assert (trial.name, trial.task, trial.job.name, trial.reward) == ("a__b-1", "a__b-1", "run", 0)
    assert trial.verifier.tests == [TestResult("y", "failed", "FAIL_TO_PASS"), TestResult("x", "passed")]


@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_lines_may_end_in_a_carriage_return(tmp_path, end):
    rows = [
        {"task_id": task, "reward": 1, "messages": [{"role": "assistant", "content": "Hi."}]} for task in "ab"
    ]
    for name, lines in (("rows", rows), ("session", A), ("rollout", PARENT)):
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(line) + end for line in lines), newline="")
    read = [(trial.task or trial.name, len(trial.steps), trial.problem) for trial in read_all(tmp_path)]
    assert sorted(read) == [("a", 1, None), ("b", 1, None), ("rollout", 2, None), ("session", 2, None)]
