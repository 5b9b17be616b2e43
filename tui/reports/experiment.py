"""The report on a recovery experiment, or on a file of pairs."""

from collections.abc import Mapping, Sequence

from rules.analysis import formats
from rules.analysis.effect import Effect, Pair, Shift, grouped
from rules.analysis.experiment import Cohort, Experiment, Setting
from tui.reports import effects
from tui.reports.blocks import Block, Cell, Column, Heading, Paragraph, Table, Tone, Words, count, some
from tui.reports.study import Study

_FEASIBLE, _SUCCESS = "all feasible tasks", "tasks that pass undisturbed"


def experiment_page(study: Study) -> list[Block]:
    return [
        title(study),
        *overview(study.found),
        *coverage(study.found, study.excluded),
        *details(study.found),
    ]


def title(study: Study) -> Heading:
    overall = study.found.overall
    size = f"{formats.counted(overall.pairs, 'pair')} on {formats.counted(overall.tasks, 'task')}"
    return Heading(study.name, " · ".join([*study.actors, size]))


def cohorts(found: Experiment) -> list[tuple[str, Cohort]]:
    subset = found.factual_success
    if subset and len(subset.pairs) == len(found.feasible.pairs):
        return [(f"{_FEASIBLE}, each of which passes undisturbed", subset)]
    return [(_FEASIBLE, found.feasible), *([(_SUCCESS, subset)] if subset else [])]


def verdict(operation: str, effect: Effect, setting: Setting | None = None) -> list[Block]:
    treated = "a plain rerun" if operation == "rerun" else _name(operation)
    return effects.verdict(effect, f"{treated} at {place(setting)}" if setting else treated, "doing nothing")


def place(setting: Setting | Pair) -> str:
    return f"{setting.condition} d={setting.delay}"


def overview(found: Experiment) -> list[Block]:
    blocks: list[Block] = []
    operations = found.feasible.operations
    for name, effect in operations.items():
        blocks += verdict(name, effect)
    if len(operations) == 1:
        blocks.append(effects.counts_table(found.overall))
    if len(operations) > 1 or len(cohorts(found)) > 1:
        rows: list[tuple[str, Effect] | Heading] = []
        for label, cohort in cohorts(found):
            rows.append(Heading(label.capitalize()))
            rows += [(f"  {_name(name)}", effect) for name, effect in cohort.operations.items()]
        blocks.append(effects.effects_table("", rows))
    return blocks


def coverage(found: Experiment, excluded: Mapping[str, Sequence[str]]) -> list[Block]:
    flags = (
        (found.missing, "missing, for want of a verdict; never counted as a harm"),
        (found.not_executed, "kept where the run ended before the operation was due"),
        (found.fault_invisible, "kept where the stale text equalled the true text"),
    )
    rows: list[list[Cell]] = [[Words(formats.counted(n, "pair"), Tone.WARN), what] for n, what in flags if n]
    rows += [
        [Words(formats.counted(len(tasks), "task"), Tone.WARN), f"excluded, {cause}: {some(tasks, 2)}"]
        for cause, tasks in excluded.items()
    ]
    return Table([Column(""), Column("", "<")], rows).titled("Missing, flagged and excluded")


def details(found: Experiment) -> list[Block]:
    blocks: list[Block] = []
    for label, cohort in cohorts(found):
        note = label if found.factual_success else ""
        blocks += [*_settings(cohort, note), *_contrasts(cohort, note), *_overlaps(cohort, note)]
    return blocks


def _name(operation: str) -> str:
    return operation or "recovery"


def _settings(cohort: Cohort, note: str) -> list[Block]:
    if len(cohort.settings) == len(cohort.operations):
        return []
    rows: list[tuple[str, Effect] | Heading] = []
    for operation, settings in grouped(cohort.settings, lambda setting: setting.operation).items():
        if len(cohort.operations) > 1:
            rows.append(Heading(_name(operation), "" if _moved(cohort, operation) else "no pair changed"))
        if len(cohort.operations) == 1 or _moved(cohort, operation):
            rows += [
                ("  " * (len(cohort.operations) > 1) + place(setting), cohort.settings[setting])
                for setting in settings
            ]
    harmless = [effect for effect in cohort.settings.values() if effect.harm_bound is not None]
    said = "Each p is for its own row; among many rows, a few fall below 0.05 by chance."
    if harmless:
        fewest = min(harmless, key=lambda effect: effect.estimate.tasks)
        said += f" No harm in {fewest.estimate.tasks:,} still allows {formats.percent(fewest.harm_bound)}."
    return [Heading("Condition × delay", note), effects.effects_table("", rows), Paragraph(said, Tone.DIM)]


def _moved(cohort: Cohort, operation: str) -> bool:
    counts = cohort.operations[operation].counts
    return bool(counts[Shift.RESCUED] or counts[Shift.HARMED])


def _contrasts(cohort: Cohort, note: str) -> list[Block]:
    half, indent = effects.reach(cohort.contrasts.values()), "  " * (len(cohort.operations) > 1)
    rows: list[Sequence[Cell] | Heading] = []
    for operation, settings in grouped(cohort.contrasts, lambda setting: setting.operation).items():
        if not _moved(cohort, operation):
            continue
        if len(cohort.operations) > 1:
            rows.append(Heading(_name(operation)))
        for setting in settings:
            found = cohort.contrasts[setting]
            name = f"{setting.condition} − clean d={setting.delay}"
            rows.append([indent + name, count(found.tasks), *effects.estimate_cells(found, half)])
    return Table([*Column.named("n"), *effects.estimate_columns(half)], rows).titled("Fault − clean", note)


def _overlaps(cohort: Cohort, note: str) -> list[Block]:
    rows: list[Sequence[Cell] | Heading] = []
    for shift, name in ((Shift.RESCUED, "Rescues of failed runs"), (Shift.HARMED, "Harms to passed runs")):
        found: list[list[Cell]] = [
            [
                f"  {_name(o.first)}, {_name(o.second)}",
                *map(count, (o.both, o.only_first, o.only_second, o.neither)),
            ]
            for o in cohort.overlaps
            if o.shift is shift and _moved(cohort, o.first) and _moved(cohort, o.second)
        ]
        rows += [Heading(name), *found] if found else []
    return Table(Column.named("both", "only first", "only second", "neither"), rows).titled(
        "Overlap of operations", note
    )
