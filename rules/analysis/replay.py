"""What a replay's grades say about its trial."""

from collections.abc import Sequence
from dataclasses import replace

from store.records import Faithfulness, Finding, Grade, Replay, Source, TestResult, Trial

_NAMED_TESTS = 5


def statuses(tests: Sequence[TestResult]) -> dict[str, str]:
    """By the test's name without its folder, which depends on where the verifier was started."""
    named = ((test.name.partition("::"), test.status) for test in tests)
    return {
        (file.rpartition("/")[2] if mark else file) + mark + rest: status
        for (file, mark, rest), status in named
    }


def same_verdict(one: Grade, other: Grade) -> bool:
    return one.reward == other.reward and statuses(one.tests) == statuses(other.tests)


def faithfulness(trial: Trial, last: Grade) -> Faithfulness:
    if not trial.verifier.tests:
        return Faithfulness.UNCONFIRMED
    same = statuses(trial.verifier.tests) == statuses(last.tests) and trial.reward in (None, last.reward)
    return Faithfulness.FAITHFUL if same else Faithfulness.DIVERGED


def concluded(replay: Replay, trial: Trial) -> Replay:
    """With all that follows from its grades. Of a run that did not come back, nothing follows."""
    grades, last = replay.grades, replay.grades[-1]
    if replay.status is Faithfulness.FAITHFUL:
        trusted = True
    else:
        # A call that went another way can explain a failure, but hardly a pass.
        same_run = last.passed or not (replay.difference or replay.skipped)
        mended = replay.other_task and bool(last.tests)
        trusted = same_run and (replay.status is Faithfulness.UNCONFIRMED or mended)
    replay = replace(replay, regraded=last.reward if trusted and last.steady else None)
    if replay.status is Faithfulness.DIVERGED or not trusted or replay.last_only or last.reward is None:
        return replay
    if last.passed:
        return _with_waste(replay, trial, _last_run([grade.passed for grade in grades], grades).step)
    failing = _last_run([not grade.passed for grade in grades], grades)
    before = grades[grades.index(failing) - 1]
    really_failed = trial.reward is None or trial.reward <= last.reward
    if failing.step and failing.reward is not None and failing.steady and before.steady and really_failed:
        replay.broke_at = failing.step
    if last.solvable is False and grades[0].solvable and really_failed:
        replay.no_return_at = _last_run([grade.solvable is False for grade in grades], grades).step
    return replay


def _last_run(holds: list[bool], grades: list[Grade]) -> Grade:
    """The grade from which something holds to the end."""
    return grades[max((n + 1 for n, held in enumerate(holds) if not held), default=0)]


def _with_waste(replay: Replay, trial: Trial, passed_from: int) -> Replay:
    parents = {step.number: step.parent or step.number for step in trial.steps}
    later = [s for s in trial.steps if parents[s.number] > passed_from and s.source is Source.AGENT]
    tokens = [n for step in later for n in (step.input_tokens, step.output_tokens) if n is not None]
    times = [s.timestamp for s in trial.steps if parents[s.number] >= passed_from and s.timestamp]
    return replace(
        replay,
        passed_from=passed_from,
        wasted_steps=len(later),
        wasted_tokens=sum(tokens) if tokens or not later else None,
        wasted_s=(max(times) - min(times)).total_seconds() if times else None,
    )


def breakage(replay: Replay) -> Finding | None:
    """The finding of the rule `broke_it`."""
    if replay.broke_at is None:
        return None
    index = [grade.step for grade in replay.grades].index(replay.broke_at)
    broken, earlier = replay.grades[index], replay.grades[:index]
    since = _last_run([grade.passed for grade in earlier], earlier).step
    failed = [test for test in broken.tests if test.status in ("failed", "error")][:_NAMED_TESTS]
    lines = [": ".join(filter(None, [test.name, test.message.partition("\n")[0]])) for test in failed]
    when = f"after step {since}" if since else "as it began"
    return Finding(
        [broken.step],
        "\n".join(lines) or f"reward {broken.reward:g}",
        f"In a replay the task passed {when}, failed after step {broken.step}, and never passed again.",
    )
