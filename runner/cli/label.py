import sys
from pathlib import Path
from typing import Annotated

import typer

from runner.cli.app import App
from runner.cli.options import DEFAULT_DB, DbOption, Format, FormatOption, TrialArgument
from runner.cli.output import print_rows, say
from store.records import Claim, Label, UserError, Verdict

app = App(help="Correct the rules' tags, and see how well the rules agree.", no_args_is_help=True)

_PROBLEMS_SHOWN = 20

TagArgument = Annotated[str, typer.Argument(metavar="TAG", help="Such as false_claim.")]
NoteOption = Annotated[str, typer.Option("--note", metavar="TEXT", help="Why.")]


@app.command()
def confirm(trial: TrialArgument, tag: TagArgument, note: NoteOption = "", db: DbOption = DEFAULT_DB) -> None:
    """Say that a tag is right."""
    _give(db, Label(trial, None, Verdict.CONFIRM, tag, note=note))


@app.command()
def reject(trial: TrialArgument, tag: TagArgument, note: NoteOption = "", db: DbOption = DEFAULT_DB) -> None:
    """Say that a tag is wrong."""
    _give(db, Label(trial, None, Verdict.REJECT, tag, note=note))


@app.command()
def add(
    trial: TrialArgument,
    tag: TagArgument,
    step: Annotated[
        list[int] | None, typer.Option(metavar="N", min=0, max=2**62, help="Repeat for several.")
    ] = None,
    note: NoteOption = "",
    db: DbOption = DEFAULT_DB,
) -> None:
    """Add one of the seven tags, or a tag of your own."""
    _give(db, Label(trial, None, Verdict.ADD, tag, steps=sorted(set(step or ())), note=note))


@app.command()
def claim(
    trial: TrialArgument,
    claim: Annotated[Claim, typer.Argument(metavar="CLAIM", help="claimed, hedged or not_claimed.")],
    note: NoteOption = "",
    db: DbOption = DEFAULT_DB,
) -> None:
    """Change what the agent is taken to have claimed."""
    _give(db, Label(trial, None, Verdict.CLAIM, claim=claim, note=note))


@app.command()
def withdraw(
    label: Annotated[
        str, typer.Argument(metavar="LABEL", help="The start of its id in `runner label list`.")
    ],
    db: DbOption = DEFAULT_DB,
) -> None:
    """Take a label back. The one before it, or the rule, stands again."""
    from runner.importing import open_store
    from runner.labelling import find_label
    from store.writing.labels import withdraw_label

    store = open_store(db)
    _report(withdraw_label(store, find_label(store, label)), "Withdrawn.")


@app.command("list")
def list_(db: DbOption = DEFAULT_DB, format: FormatOption = Format.TABLE) -> None:
    """List the labels that stand, oldest first."""
    from runner.importing import open_store
    from store.queries.labels import standing_labels

    rows = standing_labels(open_store(db))
    print_rows(["label", "trial", "verdict", "on", "steps", "note", "author", "created_at"], rows, format)


@app.command()
def agreement(db: DbOption = DEFAULT_DB, format: FormatOption = Format.TABLE) -> None:
    """Show each rule's precision and recall against the labels."""
    from rules.analysis import agreement as scoring
    from runner.importing import open_store
    from store.queries.labels import judgements

    result = scoring.agreement(judgements(open_store(db)))
    rows = [
        (rule.tag, rule.confirmed, rule.rejected, rule.missed, rule.precision, rule.recall)
        for rule in result.rules.values()
    ]
    print_rows(["tag", "confirmed", "rejected", "missed", "precision", "recall"], rows, format)
    claims = f"{result.claims_agreed} of {result.claims_labelled}"
    say(f"Trials labelled: {result.trials}. Claims that agree: {claims}.")
    say(scoring.CAVEAT)


@app.command()
def export(db: DbOption = DEFAULT_DB) -> None:
    """Print every label as JSON lines, for a colleague's `runner label import`."""
    from runner.importing import open_store
    from runner.labelling import export_labels

    export_labels(open_store(db), sys.stdout)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `runner label export`.")],
    db: DbOption = DEFAULT_DB,
) -> None:
    """Add a colleague's labels. Those whose trials are not here yet wait for them."""
    from runner.importing import open_store
    from runner.labelling import read_labels
    from store.queries.labels import all_labels
    from store.writing.labels import ambiguous_labels, save_labels

    labels, problems = read_labels(file)
    if problems and not labels:
        raise UserError(
            f"{problems[0]}\n{file} holds no labels. `runner label export > FILE` makes such a file."
        )
    for problem in problems[:_PROBLEMS_SHOWN]:
        say(f"problem: {problem}")
    store = open_store(db)
    stored = save_labels(store, labels)
    known = all_labels(store) if stored else []
    for name, count in list(ambiguous_labels(store).items() if stored else ())[:_PROBLEMS_SHOWN]:
        say(f"problem: {name!r} matches {count} trials, so its labels wait. Name the trial by its path.")
    waiting = sum(trial_id is None and not label.withdrawn_at for trial_id, label in known)
    said = f"Labels read: {len(labels)}." + f" Lines left out: {len(problems)}." * bool(problems)
    _report(stored, said + f" {waiting} wait for their trials." * bool(waiting))


def _give(db: Path, label: Label) -> None:
    from runner.importing import open_store
    from runner.labelling import tag_name
    from store.writing.typed_labels import save_typed

    if label.tag is not None:
        label.tag = tag_name(label.tag)
    if save_typed(open_store(db), label):
        say(f"Saved label {label.label_id[:8]}.")
    else:
        say(f"The store is busy, so label {label.label_id[:8]} waits beside it. The next command checks it.")


def _report(stored: bool, message: str) -> None:
    say(
        message if stored else f"{message} The store is busy, so this waits beside it until the next command."
    )
