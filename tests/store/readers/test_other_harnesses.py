import json
import sys
from pathlib import Path

from store.records import Status, Stop
from tests.store.readers.support import calls_of, read_all, read_one, save, save_lines

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

# Written by inspect-ai 0.3.299 with its mock model, less the tracebacks' paths.
INSPECT = Path(__file__).with_name("answers.eval")
EVENTS = [
    {"id": 0, "source": "user", "action": "message", "args": {"content": "Fix it."}},
    {"id": 1, "source": "user", "action": "recall", "args": {}},
    {"id": 2, "source": "agent", "action": "run", "args": {"command": "make", "thought": "Build."}},
    {
        "id": 3,
        "cause": 2,
        "observation": "run",
        "content": "no rule",
        "extras": {"metadata": {"exit_code": 2}},
    },
    {"id": 4, "source": "agent", "action": "finish", "args": {"final_thought": "Fixed."}},
]


def results(trial):
    return [(call.command, call.output, call.exit_code) for call in calls_of(trial) if call.command]


def test_inspect_epochs_scorers_limits_and_errors():
    trials = {trial.name: trial for trial in read_all(INSPECT)}
    assert len(trials) == 8 and {trial.model for trial in trials.values()} == {"mockllm/model"}
    right, wrong, looping, broken = (trials[f"{task}__2"] for task in ("right", "wrong", "looping", "broken"))
    assert right.verifier.rewards == {"includes": 1, "match": 1}
    assert (right.reward, right.input_tokens, right.output_tokens) == (1, 46, 10)
    assert [step.input_tokens for step in right.steps] == [None, 13, 33]
    [call] = calls_of(wrong)
    assert (wrong.reward, call.status) == (0, Status.FAILED) and "No such file" in call.output
    assert looping.stop is Stop.ROUNDS
    assert (broken.reward, broken.crash.type) == (None, "RuntimeError")
    assert "sk-made-up" not in repr(trials)


def test_inspect_json_holds_the_same_trials_and_attachments_are_resolved(tmp_path):
    with zipfile.ZipFile(INSPECT) as log:
        header = json.loads(log.read("header.json"))
        samples = [json.loads(log.read(name)) for name in log.namelist() if name.startswith("samples/")]
    for sample in samples:
        sample["attachments"]["0f"], sample["messages"][0]["content"] = sample["input"], "attachment://0f"
    as_json = read_all(save(tmp_path / "log.json", header | {"samples": samples}))
    facts = [
        [(t.harbor_id, t.digest, t.job.key, t.steps) for t in read] for read in (as_json, read_all(INSPECT))
    ]
    assert facts[0] == facts[1]


def test_openhands_rows_take_swe_bench_verdicts(tmp_path):
    about = {"history": EVENTS, "metadata": {"llm_config": {"model": "big", "api_key": "sk-1"}}}
    rows = [{"instance_id": f"a__b-{number}"} | about for number in range(4)]
    save_lines(tmp_path / "run/output.jsonl", [*rows[:3], rows[3] | {"report": {"resolved": True}}])
    save(tmp_path / "run/eval_outputs/a__b-0/report.json", {"a__b-0": {"resolved": True}})
    save(tmp_path / "run/big.run.json", {"total_instances": 4, "unresolved_ids": ["a__b-1"]})
    trials = read_all(tmp_path)
    assert [trial.reward for trial in trials] == [1, 0, None, 1]
    assert (trials[0].agent, trials[0].model, trials[0].job.name) == ("openhands", "big", "run")
    assert results(trials[0]) == [("make", "no rule", 2)] and "sk-1" not in repr(trials)


def test_openhands_events_alone(tmp_path):
    trial = read_one(save(tmp_path / "events.json", EVENTS))
    assert [step.message for step in trial.steps] == ["Fix it.", "Build.", ""]
    assert results(trial) == [("make", "no rule", 2)]


def test_openhands_1_events(tmp_path):
    call = {"id": "c", "name": "terminal", "arguments": '{"command": "make"}'}
    seen = {"content": [{"type": "text", "text": "no rule"}], "exit_code": 2}
    history = [
        {"kind": "MessageEvent", "source": "user", "llm_message": {"role": "user", "content": "Fix it."}},
        {"kind": "ActionEvent", "source": "agent", "thought": [], "action": {}, "tool_call": call},
        {"kind": "ObservationEvent", "source": "environment", "tool_call_id": "c", "observation": seen},
    ]
    trial = read_one(save_lines(tmp_path / "output.jsonl", [{"instance_id": "a", "history": history}]))
    assert results(trial) == [("make", "no rule", 2)]


def test_terminal_bench_1(tmp_path):
    def result(task, resolved, mode="unset"):
        named = {"id": task, "task_id": task, "trial_name": f"{task}.1-of-1.run", "instruction": "Do it."}
        return named | {"is_resolved": resolved, "failure_mode": mode, "parser_results": {"test_a": "failed"}}

    listed = [
        result("typed", False),
        result("streamed", True, "agent_timeout"),
        result("bare", None, "test_timeout"),
    ]
    save(tmp_path / "run/results.json", {"id": "r", "results": listed})
    save(tmp_path / "run/run_metadata.json", {"uuid": "u", "agent_name": "terminus", "model_name": "big"})
    typed, streamed = (tmp_path / "run" / each["task_id"] / each["trial_name"] for each in listed[:2])
    save(typed / "results.json", listed[0])
    save(typed / "panes/post-test.txt", "FAILED ../tests/test_outputs.py::test_a - no file\n")
    for number, prompt, keys in ((0, "Do it.", "ls\n"), (1, "$ ls\na.txt", "true\n")):
        save(typed / f"agent-logs/episode-{number}/prompt.txt", prompt)
        save(typed / f"agent-logs/episode-{number}/response.json", {"commands": [{"keystrokes": keys}]})
    words = "All of these words stay apart. " * 9 + "Done."
    said = {"type": "assistant", "message": {"id": "m", "content": [{"type": "text", "text": words}]}}
    lines = [
        json.dumps(event, separators=(",", ":")) for event in ({"type": "system", "subtype": "init"}, said)
    ]
    rows = [line[at : at + 40].rstrip() for line in lines for at in range(0, len(line), 40)]
    save(streamed / "results.json", listed[1])
    save(streamed / "panes/post-agent.txt", "\n".join(["$ claude", *rows, "$"]))

    trials = {trial.task: trial for trial in read_all(tmp_path)}
    assert len(read_all(tmp_path / "run/results.json")) == len(trials) == 3
    assert {(t.job.name, t.job.key, t.model) for t in trials.values()} == {("run", "u", "big")}
    assert results(trials["typed"])[0] == ("ls\n", "$ ls\na.txt", None)
    assert trials["typed"].verifier.tests[0].message == "no file"
    assert [step.message for step in trials["streamed"].steps] == ["Do it.", words]
    assert (trials["streamed"].reward, trials["streamed"].crash.type) == (1, "AgentTimeoutError")
    assert (trials["bare"].reward, trials["bare"].crash.type) == (None, "VerifierTimeoutError")


def test_pi_follows_the_branch_that_was_kept(tmp_path):
    def entry(id, parent, **message):
        return {"type": "message", "id": id, "parentId": parent, "message": message}

    call = {"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": "make"}}
    usage = {"input": 2, "cacheRead": 8, "output": 1, "cost": {"total": 0.5}}
    lines = [
        {"type": "session", "version": 3, "id": "s", "cwd": "/app"},
        entry("a", None, role="user", content="Build."),
        entry("b", "a", role="assistant", content="Abandoned."),
        entry("c", "a", role="assistant", content=[call], usage=usage, model="big"),
        entry(
            "d",
            "c",
            role="toolResult",
            toolCallId="c",
            content="no\n\nCommand exited with code 2",
            isError=True,
        ),
    ]
    trial = read_one(save_lines(tmp_path / "session.jsonl", lines))
    assert (len(trial.steps), trial.workdir, trial.input_tokens, trial.cost_usd) == (2, "/app", 10, 0.5)
    assert results(trial) == [("make", "no", 2)]


def test_gemini_cli_replays_its_changes(tmp_path):
    result = [{"functionResponse": {"response": {"output": "Output: no\nExit Code: 2"}}}]
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "make"}, "status": "success"}
    lines = [
        {"sessionId": "s", "projectHash": "h"},
        {"id": "1", "type": "user", "content": [{"text": "Build."}]},
        {"id": "2", "type": "gemini", "content": "Abandoned."},
        {"$rewindTo": "2"},
        {"id": "3", "type": "gemini", "content": "Building."},
        {"id": "3", "type": "gemini", "content": "Building.", "toolCalls": [call | {"result": result}]},
    ]
    trial = read_one(save_lines(tmp_path / "session-1.jsonl", lines))
    assert [step.message for step in trial.steps] == ["Build.", "Building."]
    assert results(trial) == [("make", "no", 2)]
