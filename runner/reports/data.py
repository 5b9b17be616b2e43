"""The reports as JSON. These names are read by people's scripts: add to them, and change none."""

from collections.abc import Mapping, Sequence

from rules.analysis import gate, wording
from rules.analysis.effect import Effect, Shift, conclude
from rules.analysis.experiment import Cohort
from rules.analysis.harness import ModelResult
from rules.analysis.jobs import Comparison
from rules.analysis.rates import Rate
from rules.analysis.resampling import Estimate
from store.queries.groups import FailureGroup, Grouped
from store.queries.scores import JobKind
from store.queries.summary import Totals
from store.queries.tasks import FailingTest, TaskMatrix
from tui.reports.groups import GroupChange
from tui.reports.sides import Side
from tui.reports.study import Study
from tui.reports.variants import COLUMNS, VariantRates

type Object = dict[str, object]


def summary(
    found: Totals, variants: Sequence[VariantRates], benchmarks: Mapping[JobKind, Sequence[ModelResult]]
) -> Object:
    rankings = ("tags", "owners", "errors", "untagged", "not_judged", "unreadable")
    return {
        "variants": [dict(zip(COLUMNS, variant.row(), strict=True)) for variant in variants],
        "other_trials": [other._asdict() for other in found.others],
        **{name: [ranked._asdict() for ranked in getattr(found, name)] for name in rankings},
        "harness_reports": [
            {"job_id": job.job_id, "job": job.name, **_model(model)}
            for job, models in benchmarks.items()
            for model in models
        ],
    }


def groups(found: Grouped) -> Object:
    return {
        "groups": [_without_ids(group) for group in (*found.groups, *found.common)],
        "ungrouped": found.ungrouped,
    }


def _without_ids(found: FailureGroup | FailingTest) -> Object:
    return {name: value for name, value in found._asdict().items() if name != "trial_ids"}


def tasks(matrix: TaskMatrix) -> Object:
    return {
        "tasks": [
            {
                "task": row.task,
                "status": row.status,
                "jobs": [{"job_id": n, **tally._asdict()} for n, tally in sorted(row.jobs.items())],
            }
            for row in matrix.tasks
        ],
        "failing_tests": [*map(_without_ids, matrix.tests)],
    }


def comparison(a: Side, b: Side, found: Comparison, changes: Sequence[GroupChange]) -> Object:
    planned, scored = len(found.tasks), len(found.pairs)
    return {
        **{
            letter: {
                "name": side.name,
                "actors": side.actors,
                "errored": found.errored[n],
                "unfinished": found.unfinished[n],
                "missing": found.missing[n],
            }
            for n, (letter, side) in enumerate((("a", a), ("b", b)))
        },
        "paired_by": "task",
        "overall": found.scored and _effect(found.scored),
        "errored_as_failed": found.errors_as_failures and _effect(found.errors_as_failures),
        "regression": found.regressed,
        "incomplete": gate.gaps(found),
        "coverage": {
            "planned": planned,
            "scored": scored,
            "excluded": planned - scored,
            "causes": found.excluded,
            "trials_without_task": found.nameless,
        },
        "differences": [difference._asdict() for difference in found.differences],
        "tags": [move._asdict() for move in found.tags],
        "causes": [{**change._asdict(), "group": _without_ids(change.group)} for change in changes],
        "measures": [move._asdict() for move in found.measures],
        "tasks": [
            {
                "task": pair.task,
                "effect": pair.shift,
                "a": pair.before._asdict(),
                "b": pair.after._asdict(),
                "doubted": dict(zip("ab", pair.doubted, strict=True)),
            }
            for pair in found.pairs
        ],
    }


def experiment(study: Study) -> Object:
    found = study.found
    return {
        "name": study.name,
        "actors": study.actors,
        "overall": _effect(found.overall),
        **_cohort(found.feasible),
        "factual_success": found.factual_success and _cohort(found.factual_success),
        "regression": found.regressed,
        "incomplete": gate.experiment_gaps(found),
        "missing": found.missing,
        "not_executed": found.not_executed,
        "fault_invisible": found.fault_invisible,
        "excluded": study.excluded,
    }


def _cohort(cohort: Cohort) -> Object:
    return {
        "operations": [{"operation": name, **_effect(effect)} for name, effect in cohort.operations.items()],
        "groups": [{**setting._asdict(), **_effect(effect)} for setting, effect in cohort.settings.items()],
        "minus_clean": [
            {**setting._asdict(), "tasks": found.tasks, **_estimate(found)}
            for setting, found in cohort.contrasts.items()
        ],
        "overlaps": [overlap._asdict() for overlap in cohort.overlaps],
    }


def _estimate(found: Estimate) -> Object:
    return {
        "effect_pp": found.points,
        "ci_pp": [found.low, found.high],
        "p": found.p,
        "verdict": conclude(found),
    }


def _effect(effect: Effect) -> Object:
    return {
        "tasks": effect.tasks,
        "pairs": effect.pairs,
        **{shift: effect.counts[shift] for shift in Shift},
        "baseline_rate": effect.before,
        "treated_rate": effect.after,
        **_estimate(effect.estimate),
        "harm_bound_pp": effect.harm_bound and 100 * effect.harm_bound,
        "doubted_rescues": effect.doubted_rescues,
        "without_doubted": effect.undoubted and _effect(effect.undoubted),
    }


def _rate(rate: Rate | None) -> Object | None:
    return rate and {
        "passed": rate.passed,
        "runs": rate.total,
        "rate": rate.share,
        "ci": [rate.low, rate.high],
    }


def _model(model: ModelResult) -> Object:
    return {
        "agent": model.agent,
        "model": model.model,
        "actor": wording.actor(model.agent, model.model),
        "best": model.best,
        "harnesses": [
            {
                "harness": name,
                "success": _rate(result.success),
                "verified": _rate(result.verified),
                "doubted": result.doubted,
                "latency_s": result.latency_s,
                "categories": {name: score._asdict() for name, score in result.categories.items()},
                "labels": result.labels,
            }
            for name, result in model.harnesses.items()
        ],
        "pairs": [{"from": duel.first, "to": duel.second, **_effect(duel.effect)} for duel in model.duels],
    }
