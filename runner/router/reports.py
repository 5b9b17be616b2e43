"""A fitted router and its evaluation, as pages and as data."""

from rules.analysis.effect import Shift
from rules.analysis.router.evaluation import ALL, Result
from rules.analysis.router.fitting import Fit
from rules.analysis.router.model import Thresholds
from runner.reports.printable import Printable
from tui.router.page import POLICY_NAMES, evaluation_page, fit_page
from tui.router.reading import Material, RouterStudy


def fit_report(name: str, fitted: Fit, material: Material) -> Printable:
    rows = _fit_rows(fitted)
    return Printable(lambda: fit_page(name, fitted, material), lambda: rows, lambda: _table(rows))


def evaluation_report(study: RouterStudy) -> Printable:
    return Printable(lambda: evaluation_page(study), lambda: _report(study), lambda: _table(_rows(study)))


def _table(rows: list[dict[str, object]]) -> tuple[list[str], list[list[object]]]:
    return list(rows[0]), [list(row.values()) for row in rows]


def _fit_rows(fitted: Fit) -> list[dict[str, object]]:
    """A policy without thresholds never refreshes."""
    return [
        {
            "policy": POLICY_NAMES[key],
            **{name: getattr(rule, name, None) for name in Thresholds.model_fields},
            **{f"out_of_fold_{name}": n for name, n in fitted.tallies[key]._asdict().items()},
        }
        for key, rule in fitted.router.policies
    ]


def _report(study: RouterStudy) -> dict[str, object]:
    found = study.found
    return {
        "router": {"file": study.name, "sha256": study.router.digest, **study.router.policies.model_dump()},
        "experiment": study.material.about.experiment,
        "actors": study.material.about.actors,
        "policies": _rows(study),
        "cir_minus": {name: effect.estimate._asdict() for name, effect in found.differences.items()},
        "clean_harm": {
            name: harm._asdict() | {"bound": harm.bound} for name, harm in found.clean_harms.items()
        },
        "notes": study.material.notes,
    }


def _rows(study: RouterStudy) -> list[dict[str, object]]:
    def row(scope: str, policy: str, result: Result) -> dict[str, object]:
        effect, harm = result.effect, study.found.clean_harms.get(policy)
        return {
            "condition": scope,
            "policy": policy,
            "episodes": effect.pairs,
            "success": effect.after,
            "intervention_rate": result.intervention_rate,
            "rescued": effect.counts[Shift.RESCUED],
            "harmed": effect.counts[Shift.HARMED],
            **{name: getattr(effect.estimate, name) for name in ("points", "low", "high", "p")},
            "clean_harm_bound": harm.bound if harm and scope == ALL else None,
        }

    return [row(scope, *each) for scope, own in study.found.results.items() for each in own.items()]
