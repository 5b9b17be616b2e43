"""The split of a run's time, from each way of stamping steps, and the four causes that rest on it."""

import json
import random
from datetime import datetime, timedelta

import pytest

from rules.settings import Settings
from store.readers import Found, read
from store.records import Crash, Spent, Stop
from tests.reviewing import review
from tests.rules.trials import reply, reviewed, sh, tool, typed

START = datetime(2026, 1, 1)
TIME_OUT = Crash("AgentTimeoutError", "Agent execution timed out after 900.0 seconds")
# Each round: the seconds of its reply, its command, and the command's seconds.
ROUNDS = [(10, "ls", 0), (10, "make", 50), (10, "sleep 30", 30), (10, "cat log", 0)]
OURS = ("cut_reply", "slow_model", "long_waits", "idle_after_finish")


def at(seconds):
    return START + timedelta(seconds=seconds)


def rows(stamps):
    """The same run as each kind of agent writes it. It starts at 5 s, and its last reply ends at 135 s."""
    now = 5
    yield {"source": "user", "message": "Build it.", "timestamp": at(now)}
    for n, (writing, command, running) in enumerate(ROUNDS):
        asked, replied, now = now + 0.01, now + writing, now + writing + running
        keys = {"keystrokes": command + "\n", "duration": running}
        call = {"tool_call_id": str(n), "function_name": "bash", "arguments": {"command": command}}
        step = {"source": "agent", "tool_calls": [call], "metrics": {"completion_tokens": 50}}
        output = f"Wall time: {running} seconds\nOutput:\nok" if stamps == "stated" else "ok"
        result = {"observation": {"results": [{"source_call_id": str(n), "content": output}]}}
        if stamps == "terminal":
            call |= {"function_name": "bash_command", "arguments": keys}
            yield step | result | {"timestamp": at(now)}
        elif stamps in ("request", "results"):
            extra = {"exec_duration_ms": running * 1000} if stamps == "request" else {}
            yield step | {"timestamp": at(asked if stamps == "request" else replied)}
            yield result | {"source": "system", "timestamp": at(now), "extra": extra}
        else:
            yield step | result | {"timestamp": at(replied)}
    last = {"source": "agent", "message": "The build is complete.", "metrics": {"completion_tokens": 50}}
    yield last | {"timestamp": at(now + (0.01 if stamps == "request" else 10))}


def imported(folder, steps, zone=0):
    (folder / "agent").mkdir()
    (folder / "agent/trajectory.json").write_text(json.dumps({"steps": list(steps)}, default=str))
    timing = {"started_at": at(zone), "finished_at": at(zone + 140)}
    (folder / "result.json").write_text(json.dumps({"agent_execution": timing}, default=str))
    return review(read(Found(str(folder), "", 0)), Settings())


@pytest.mark.parametrize("zone", [0, -5.5 * 3600])
@pytest.mark.parametrize("stamps", ["reply", "stated", "results", "request", "terminal"])
def test_every_way_of_stamping_gives_one_split(tmp_path, stamps, zone):
    result = imported(tmp_path, rows(stamps), zone)
    parts = Spent.sum(result.times.values()).parts
    assert parts == pytest.approx(
        {"model": 50, "commands": 50, "waits": 30, "idle": 10, "unknown": 0}, abs=0.1
    )
    assert list(result.programs.values()) == ["ls", "make", "make", "cat"]
    [made] = (own for own in result.times.values() if own.command_s)
    assert made.estimated == (stamps == "reply")


@pytest.mark.parametrize("stamp", [None, at(139)])
def test_steps_with_no_times_or_the_time_of_their_export_are_not_split(tmp_path, stamp):
    assert imported(tmp_path, (row | {"timestamp": stamp} for row in rows("reply"))).times == {}


def run(*turns, **fields):
    """A turn is the second at which a reply ends, and the reply."""
    steps = []
    for seconds, step in turns:
        step.timestamp = at(seconds)
        steps.append(step)
    fields = {"crash": TIME_OUT, "agent_started_at": START, "agent_s": 900} | fields
    return reviewed(*steps, family="cause", **fields)


def causes(result):
    return {found.tag: (found.steps, found.owner) for found in result.findings if found.tag in OURS}


def looks(tokens=100):
    return reply("", sh("ls"), output_tokens=tokens)


def test_steady_writing_is_the_models():
    result = run((10, looks()), (450, looks(9000)), (890, looks(9000)))
    assert causes(result) == {"slow_model": ([3, 4], "model")}


@pytest.mark.parametrize("last", [30, 890])
def test_a_stall_is_not(last):
    result = run((10, looks()), (20, looks()), (last, looks()))
    assert causes(result) == {"slow_model": ([4], "harness")}


def test_polls_count_to_the_command_that_they_wait_for():
    polls = [(n, reply("", tool("poll"), output_tokens=100)) for n in (30, 330, 630)]
    result = run((10, looks()), (20, reply("", sh("cd x && ./train | tail"))), *polls, (890, looks()))
    assert causes(result) == {"long_waits": ([3], "model")}
    assert any("`train` at step 3" in found.reason for found in result.findings)


def test_a_run_that_only_breaks_off_blames_nobody():
    turns = (10, looks()), (450, looks(9000)), (890, looks(9000))
    assert causes(run(*turns, crash=None, agent_s=None)) == {"slow_model": ([3, 4], None)}
    assert causes(run(*turns, crash=None)) == {}


def test_a_time_out_with_no_times_is_not_judged():
    assert {"slow_model", "long_waits"} <= reviewed(sh("make"), crash=TIME_OUT).not_judged.keys()


@pytest.mark.parametrize("reward", [0.0, 1.0])
def test_a_time_out_after_the_finish(reward):
    result = run((10, looks()), (20, reply("The server is set up and works.")), reward=reward)
    assert causes(result) == {"idle_after_finish": ([3], None)}
    assert (result.ended_by, result.limit, result.claim) == ("choice", None, "claimed")
    assert result.times[3].idle_s == 880


def test_an_announcement_or_an_unconfirmed_finish_is_no_finish():
    asks = typed("", screen="Are you sure?")
    asks[0].tool, asks[0].command = "mark_task_complete", None
    for last in reply("Now let me start it:", stop=Stop.FINISHED), reply("Done.", *asks):
        assert run((10, looks()), (20, last)).limit == "wall_clock"


@pytest.mark.parametrize(
    ("words", "tokens", "expected"),
    [
        ("The data is sorted by the second column.", None, ([3], "harness")),
        ("Let me write the script:", 900, ([3], None)),
        ("", 900, ([3], None)),
        ("Here it is:\n```python\nfor row in", 900, ([3], None)),
        ("I cannot do this without the key.", 900, None),
        ("Should I use the first file? Let me know.", 900, None),
        ("I have written the script, and it works.", None, None),
    ],
)
def test_cut_reply(words, tokens, expected):
    result = reviewed(
        reply("", sh("ls"), input_tokens=800), reply(words, input_tokens=tokens), family="cause"
    )
    assert causes(result).get("cut_reply") == expected


def test_the_parts_add_up_to_the_run_whatever_is_recorded():
    rng = random.Random(1)
    for _ in range(60):
        steps = []
        for _ in range(rng.randint(3, 9)):
            step = reply(
                "", *rng.sample([sh("ls"), sh("make"), tool("poll"), tool("task")], rng.randint(0, 2))
            )
            for mark in rng.sample(["timestamp", "asked_at", "replied_at", "answered_at"], rng.randint(0, 3)):
                setattr(step, mark, at(rng.uniform(0, 900)))
            steps.append(step)
        times = reviewed(
            *steps, crash=rng.choice([None, TIME_OUT]), agent_started_at=START, agent_s=900
        ).times
        assert all(part >= 0 for own in times.values() for part in own.parts.values())
        assert not times or Spent.sum(times.values()).seconds == pytest.approx(900)
