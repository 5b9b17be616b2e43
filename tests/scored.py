"""Stores of made-up trials with known verdicts, for the tests of summaries and comparisons."""

from itertools import count

from rules.settings import Settings
from runner.importing import open_store
from store.records import Call, Crash, Fork, Job, Role, Source, Status, Step, Trial, Verifier
from store.writing.rows import Reading, rows_of
from store.writing.saving import save
from tests.reviewing import review

_numbers = count(1)


def steps_of(*deeds, ending="The task is complete."):
    """A prompt, a step for each command, call or ready step, and a closing message."""
    steps = [Step(0, Source.USER, "Do the task.")]
    for deed in deeds:
        if isinstance(deed, str):
            deed = Call("bash", {"command": deed}, deed, output="", exit_code=0, status=Status.OK)
        steps.append(Step(0, Source.AGENT, calls=[deed]) if isinstance(deed, Call) else deed)
    steps.append(Step(0, Source.AGENT, ending))
    for number, step in enumerate(steps, 1):
        step.number = number
    return steps


def trial(job, task, result, **fields):
    """`result` is P (passed), F (failed), E (errored) or ? (unknown)."""
    number = next(_numbers)
    job = job if isinstance(job, Job) else Job(job, f"/jobs/{job}")
    defaults = {
        "harbor_id": f"id-{number}",
        "digest": f"digest-{number}",
        "agent": "demo",
        "model": "small",
        "steps": steps_of("ls"),
        "reward": {"P": 1.0, "F": 0.0}.get(result),
        "verifier": Verifier(started=result in "PF"),
        "crash": Crash("RuntimeError", "The sandbox did not start.") if result == "E" else None,
    }
    return Trial(f"{job.path}/{number}", f"{task}__{number}", job, task=task, **(defaults | fields))


def job_of(job, results, **fields):
    """One word a task, one letter an attempt: "PP PF E" is five attempts on three tasks. - skips a task."""
    return [
        trial(job, f"task-{number:02}", result, **fields)
        for number, word in enumerate(results.split())
        for result in word.strip("-")
    ]


def forked(job, task, factual, outcomes, **fork):
    """A task's runs in an experiment. `outcomes` maps (condition, delay, operation) to two letters."""
    first = trial(job, task, factual, agent="credulous", model=None)
    runs, baselines = [first], {}
    branch = {"role": Role.BRANCH, "agent": "credulous", "model": None}
    for (condition, delay, operation), (before, after) in outcomes.items():
        if condition not in baselines:
            baselines[condition] = trial(job, task, before, steps=steps_of("ls", "cat a", "rm a"), **branch)
        place = {"fault_step": None if condition == "clean" else 2, "factual": first.harbor_id, **fork}
        origin = Fork(job, baselines[condition].harbor_id, condition, delay, operation, 3, **place)
        steps = steps_of("ls", "cat a", Step(0, Source.USER, "Look again."), "echo fixed > a")
        runs.append(trial(job, task, after, fork=origin, steps=steps, **branch))
    return [*runs, *baselines.values()]


def benchmark(job, model, results):
    """`results` maps each harness to one letter a task."""
    return [
        trial(
            job,
            f"task-{number:02}",
            result,
            model=model,
            variant=f"{model}-{harness}",
            setup={"harness": harness, "category": "repair" if number % 2 else "inspect_local"},
            failure_label="format_violation" if result == "F" else None,
            agent_s=2.0 + number % 2,
        )
        for harness, letters in results.items()
        for number, result in enumerate(letters)
    ]


def stored(db, trials):
    store = open_store(db, create=True)
    rows = [rows_of(each, review(each, Settings()), rules_version="", oracle_failed=False) for each in trials]
    if rows:
        save(store, [Reading(row, "", 0) for row in rows])
    return store
