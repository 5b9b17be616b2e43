"""`runner router`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from runner.cli.app import App
from runner.cli.options import DEFAULT_DB, DbOption, Format, FormatOption
from runner.cli.output import print_report, say
from runner.files import write_json
from store.records import UserError

app = App(help="Learn from an experiment when a refresh is worth its risk.", no_args_is_help=True)

_Experiment = Annotated[
    str, Argument(metavar="EXPERIMENT", help="A job of `runner paired`: its name, id or folder.")
]


@app.command()
def fit(
    experiment: _Experiment,
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE", help="Where to write the router.")
    ] = Path("router.json"),
    force: Annotated[bool, Option("--force", help="Replace that file if it exists.")] = False,
    harm_weight: Annotated[
        float, Option(metavar="X", help="λ: what a harm costs, where a rescue gains 1.")
    ] = 2,
    clean_harm_limit: Annotated[
        float, Option(metavar="X", help="ε: the share of clean training runs that may be harmed.")
    ] = 0.02,
    format: FormatOption = Format.TABLE,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Fit a router on an experiment's refresh pairs."""
    # The regressions are tiny: further threads only spin, and on a busy machine they triple the wait.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    from rules.analysis.router import fitting
    from runner.importing import open_store
    from runner.router.reports import fit_report
    from store.export.target import check_target, draft_of
    from store.queries.names import find_job
    from tui.router.reading import read_material

    if not 0 < harm_weight <= 1000:
        raise UserError("--harm-weight must be above 0, and 1000 at most.")
    if not 0 <= clean_harm_limit <= 1:
        raise UserError("--clean-harm-limit is a share from 0 to 1, such as 0.02.")
    store = open_store(db)
    # A router is the only key to the live runs that were made with it, so none is replaced unasked.
    check_target(store, output := output.expanduser(), folder=False, force=force)
    material = read_material(store, find_job(store, experiment))
    fitted = fitting.fit(material.episodes, material.about, harm_weight, clean_harm_limit)
    with draft_of(output.resolve()) as draft:
        write_json(draft, fitted.router.model_dump())
    print_report(fit_report(output.name, fitted, material), format, recap=False)
    for note in material.notes if format is not Format.TABLE else ():
        say(note)
    say(f"Wrote {output}.")


@app.command("eval")
def evaluate(
    router: Annotated[Path, Argument(metavar="FILE", help="A router from `runner router fit`.")],
    experiment: _Experiment,
    format: FormatOption = Format.TABLE,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Judge a router against its baselines, on tasks that it was not trained on.

    Runs of `runner batch --router` on the same tasks are shown beside them. Afterwards the reviewer lists
    the result under Compare.
    """
    from rules.analysis.router.model import load_router
    from runner.importing import open_store
    from runner.router.reports import evaluation_report
    from store.queries.names import find_job
    from store.queries.routers import routers_folder
    from tui.router.reading import study_router

    loaded, store = load_router(router), open_store(db)
    study = study_router(store, job_id := find_job(store, experiment), loaded, router.name)
    print_report(evaluation_report(study), format)
    for note in study.material.notes if format is Format.CSV else ():
        say(note)
    copy = routers_folder(store, job_id) / router.name
    try:
        copy.parents[1].mkdir(mode=0o700, exist_ok=True)  # As private as the store, whose tasks it names.
        write_json(copy, loaded.model_dump())
    except OSError as error:
        say(f"The reviewer will not list this evaluation: {copy.parent}: {error.strerror}.")
