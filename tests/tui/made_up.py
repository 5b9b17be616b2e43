"""Made-up jobs with something for every pane."""

import json

from runner.importing import import_paths
from store.db.database import Store


def call(tool, output="", **arguments):
    return {"tool": tool, "arguments": arguments, "output": output}


def bash(command, output="", code=0):
    return call("bash", f"<returncode>{code}</returncode>\n{output}", command=command)


def step(*calls, message="", **more):
    return {
        "source": "agent",
        "message": message,
        "tool_calls": [
            {"tool_call_id": f"c{n}", "function_name": made["tool"], "arguments": made["arguments"]}
            for n, made in enumerate(calls)
        ],
        "observation": {
            "results": [
                {"source_call_id": f"c{n}", "content": made["output"]} for n, made in enumerate(calls)
            ]
        },
        **more,
    }


def write_trial(job, task, steps, reward=0, *, name=None, agent="demo", model="small", verifier="", **result):
    """With `reward=None` the trial is still running."""
    folder = job / (name or f"{task}__1")
    (folder / "agent").mkdir(parents=True, exist_ok=True)
    (folder / "verifier").mkdir(exist_ok=True)
    numbered = [
        {"step_id": number, "metrics": {"prompt_tokens": 1000 * number}, **made}
        for number, made in enumerate(
            [{"source": "user", "message": f"Please do {task}.", "metrics": None}, *steps], 1
        )
    ]
    trajectory = {
        "schema_version": "ATIF-v1.7",
        "agent": {"name": agent, "model_name": model},
        "steps": numbered,
    }
    (folder / "config.json").write_text(json.dumps({"trial_name": folder.name, "task": {"path": task}}))
    (folder / "agent/draft").write_text(json.dumps(trajectory))
    (folder / "agent/draft").replace(folder / "agent/trajectory.json")
    if reward is not None:
        result = {
            "trial_name": folder.name,
            "task_name": task,
            "verifier_result": {"rewards": {"reward": reward}},
        } | result
        (folder / "verifier/test-stdout.txt").write_text(verifier)
        (folder / "result.json").write_text(json.dumps(result | {"agent_info": {"name": agent}}))
    return folder


def imported(db, *paths):
    store = Store(db, create=True)
    import_paths(store, paths)
    return store


PYTEST = """\
=================================== FAILURES ===================================
___________________________________ test_sum ___________________________________
>       assert add(2, 2) == 4
E       assert 0 == 4
=========================== short test summary info ============================
PASSED test_add.py::test_exists
FAILED test_add.py::test_sum - assert 0 == 4
========================= 1 failed, 1 passed in 0.01s ==========================
"""


def write_nightly(folder):
    """Five tasks, in this order in the grid: adder, backup, cleanup, digest, endless."""
    job = folder / "nightly"
    adder = [
        step(bash("ls /app", "test_add.py")),
        step(call("write", "Wrote it", path="/app/add.py", content="def add(a, b):\n    return a * b\n")),
        step(bash("cat /app/add.py", "def add(a, b):\n    return a * b")),
        step(call("edit", "Edited it", path="/app/add.py", old="a * b", new="a - b")),
        step(message="The task is complete."),
    ]
    write_trial(job, "adder", adder, verifier=PYTEST)
    log = "\n".join(f"copied file {n}" if n != 150 else "a needle in the log" for n in range(300))
    write_trial(
        job, "backup", [step(bash("./backup", log), bash("ls /backup", "ok")), step(message="Done.")], 1
    )
    cleanup = [
        step(bash("tidyup --all", "bash: tidyup: command not found", 127), message="One NEEDLE here too."),
        step(message="I could not finish this."),
    ]
    write_trial(job, "cleanup", cleanup, agent="other", model="large")
    digest = write_trial(job, "digest", [])
    (digest / "agent/trajectory.json").write_text('{"steps": [')
    (digest / "verifier/reward.txt").write_text("1")
    endless = [step(bash(f"cat /app/part{n}", f"text {n}")) for n in range(2, 501)]
    write_trial(job, "endless", endless, 1)
    return job
