"""`runner router fit` and `runner router eval`."""

from pathlib import Path

from rules.analysis.effect import Shift
from rules.analysis.router.evaluation import ALL, Result
from rules.analysis.router.fitting import Fit, fit
from rules.analysis.router.model import Router, Thresholds
from runner.cli.options import Format
from runner.cli.output import print_json, print_page, print_rows, say
from runner.files import write_json
from store.db.database import Store
from store.export.target import draft_of
from store.queries.routers import routers_folder
from tui.router.page import POLICY_NAMES, evaluation_page, fit_page
from tui.router.reading import RouterStudy, read_material, study_router


def fit_router(
    store: Store, job_id: int, output: Path, harm_weight: float, clean_harm_limit: float, format: Format
) -> None:
    material = read_material(store, job_id)
    fitted = fit(material.episodes, material.about, harm_weight, clean_harm_limit)
    with draft_of(output.resolve()) as draft:
        write_json(draft, fitted.router.model_dump())
    if format is Format.TABLE:
        print_page(fit_page(output.name, fitted, material))
    else:
        _print_records(_fit_rows(fitted), material.notes, format)
    say(f"Wrote {output}.")


def evaluate_router(store: Store, job_id: int, router: Router, name: str, format: Format) -> None:
    study = study_router(store, job_id, router, name)
    if format is Format.TABLE:
        print_page(evaluation_page(study), recap=True)
    elif format is Format.JSON:
        print_json(_report(study))
    else:
        _print_records(_rows(study), study.material.notes, format)
    _shelve(router, routers_folder(store, job_id) / name)


def _print_records(rows: list[dict[str, object]], notes: list[str], format: Format) -> None:
    print_rows(list(rows[0]), [list(row.values()) for row in rows], format)
    for note in notes:
        say(note)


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


def _shelve(router: Router, copy: Path) -> None:
    try:
        # As private as the store, whose tasks it names.
        copy.parents[1].mkdir(mode=0o700, exist_ok=True)
        write_json(copy, router.model_dump())
    except OSError as error:
        say(f"The reviewer will not list this evaluation: {copy.parent}: {error.strerror}.")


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
