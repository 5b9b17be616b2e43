from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from runner.cli.option_values import given, pairs, value_of
from runner.cli.options import DEFAULT_DB, DbOption, Format, FormatOption
from runner.cli.progress import show_trials
from runner.cli.run_options import MODEL_HELP, OF_A_RUN, with_run_options
from store.records import UserError

_AGENTS = """stepgrid (the default), scripted, oracle, nop or another of Harbor's.
For games: react (the default), careful or credulous."""


@with_run_options(
    model="base_url attempts concurrency job_name jobs_dir",
    dry_run="datasets registry include exclude n_tasks failed_in shard",
    vary=f"scripts oracle skip_broken {OF_A_RUN}",
)
def batch(
    tasks: Annotated[
        list[str] | None,
        typer.Argument(metavar="TASKS", help="Folders of Harbor tasks or ALFWorld games, or `harness`."),
    ] = None,
    paths: Annotated[
        list[str] | None, Option("-p", "--path", metavar="TASKS", help="The same, as Harbor spells it.")
    ] = None,
    config: Annotated[
        Path | None, Option("-c", "--config", metavar="FILE", help="A TOML file. Flags win over it.")
    ] = None,
    agent: Annotated[list[str] | None, Option("-a", "--agent", metavar="NAME", help=_AGENTS)] = None,
    model: Annotated[list[str] | None, Option("-m", "--model", metavar="NAME", help=MODEL_HELP)] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would run, and run nothing.")] = False,
    harness: Annotated[
        list[str] | None,
        Option(metavar="NAME|FILE", help="light, balanced, strict or a template. Default: the three."),
    ] = None,
    router: Annotated[
        list[str] | None, Option(metavar="FILE|none", help="Let this router refresh the agent, at most once.")
    ] = None,
    fault: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Falsify one observation: stale-1, stale-2, missing or clean."),
    ] = None,
    fault_at: Annotated[
        str | None,
        Option(metavar="N|JOB", help="At action N, or a quarter into the task's run in JOB. Default: 2."),
    ] = None,
    vary: Annotated[
        list[str] | None, Option(metavar="KEY=A,B", help="One variant for each value of a setting.")
    ] = None,
    db: DbOption = DEFAULT_DB,
    format: FormatOption = Format.TABLE,
    *,
    flags: dict[str, Any],
) -> None:
    """Run Harbor tasks or ALFWorld games, and record and review each trial.

    -a, -m, --harness, --router, --fault and --vary can be repeated: each combination is a variant. After an
    interruption, the same command runs only what is missing.
    """
    from runner.batch.interrupts import run_to_the_end
    from runner.planning.spec import make_spec

    settings = given(fault_at=fault_at and value_of(fault_at)) | flags.pop("settings", {})
    faults = [word.strip() for text in fault or () for word in text.split(",")]
    axes = given(agent=agent, model=model, harness=harness, router=router, fault=faults)
    for word in vary or ():
        [(key, text)] = pairs([word], "--vary").items()
        name = key.replace("-", "_")
        if name in settings:
            raise UserError(f"{name} is both set and varied. Give all of its values to --vary.")
        axes[name] = [*axes.get(name, ()), *_listed(text)]
    flags |= given(tasks=[*(tasks or ()), *(paths or ())], settings=settings, matrix=axes)
    spec = make_spec(config, flags)

    async def work() -> bool:
        from runner.batch.run import prepare
        from runner.cli.batch_report import print_plan, print_results

        prepared = await prepare(spec, db)
        if dry_run:
            prepared.look()
            print_plan(prepared, format)
            return not prepared.problems
        await prepared.run(show_trials)
        print_results(prepared, format)
        return not (prepared.missing() or prepared.problems)

    if not run_to_the_end(work()):
        raise typer.Exit(1)


def _listed(text: str) -> list[Any]:
    as_json = value_of(f"[{text}]")
    return as_json if isinstance(as_json, list) else [value_of(word.strip()) for word in text.split(",")]
