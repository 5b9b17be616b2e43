"""Whether a score can be trusted: the doubted passes with their evidence, and what else could move it."""

from collections.abc import Sequence

from rules.analysis import formats, wording
from rules.analysis.effect import grouped
from store.queries.audit import Flagged, Passes
from store.queries.names import job_names
from tui.reports.blocks import (
    Answer,
    Block,
    Card,
    Cell,
    Code,
    Column,
    Heading,
    Paragraph,
    Table,
    Tone,
    TrialLink,
    Words,
    count,
)

_LISTED, _JOBS_LISTED = 30, 10
_BOUNDS = (
    "Failures are counted by their likely owner, and a missing trial has no score. The lowest rate takes all "
    "these attempts and the doubted passes for failures, and the highest takes them for passes."
)
_HOW = "A finding is a reason to look: runner show ID. Rejecting it in the reviewer clears the doubt."


def audit_page(jobs: Sequence[Passes], found: Sequence[Flagged]) -> list[Block]:
    doubted = list(grouped((each for each in found if each.doubted), lambda each: each.trial_id).values())
    blocks: list[Block] = [Heading("Audit", "can the score be trusted?"), _answer(jobs), *_rates(jobs)]
    for own in doubted[:_LISTED]:
        first = own[0]
        link = TrialLink(first.trial_id, next(iter(first.steps), None))
        title = Words(f"{first.trial} · trial {first.trial_id} in {first.job}", Tone.WARN, True, link)
        blocks.append(Card(title, [block for each in own for block in _finding(each)]))
    if len(doubted) > _LISTED:
        blocks.append(
            Paragraph(f"And {len(doubted) - _LISTED:,} more: --format json has them all.", Tone.DIM)
        )
    return (
        blocks
        + _others([each for each in found if not each.doubted])
        + [Paragraph(_HOW, Tone.DIM)] * bool(found)
        + _unsettled(jobs)
    )


def _answer(jobs: Sequence[Passes]) -> Answer:
    passed, doubted = sum(job.passed for job in jobs), sum(job.doubted for job in jobs)
    if not passed:
        return Answer("No attempt passed, so there is no pass to doubt.", Tone.PLAIN)
    if not doubted:
        return Answer(f"The rules doubt no pass, of {passed:,}. They see only what was recorded.", Tone.GOOD)
    return Answer(f"Doubted passes: {doubted:,} of {passed:,}.", Tone.WARN)


def _rates(jobs: Sequence[Passes]) -> list[Block]:
    names = _names(jobs)
    rows: list[list[Cell]] = [
        [
            names[job],
            *(count(job.scored), count(job.passed), count(job.doubted, Tone.WARN)),
            formats.percent(job.passed / job.scored),
            Words(formats.percent((job.passed - job.doubted) / job.scored), Tone.STRONG),
        ]
        for job in jobs
        if job.doubted
    ]
    return [Table(Column.named("scored", "passed", "doubted", "rate", "without them"), rows)] if rows else []


def _unsettled(jobs: Sequence[Passes]) -> list[Block]:
    """The attempts that say little about the model, and how far they could move each rate."""
    names = _names(jobs)
    affected = sorted((job for job in jobs if job.unsettled), key=lambda job: -job.unsettled)
    if not affected:
        return []
    rows: list[Sequence[Cell] | Heading] = [
        [
            names[job],
            *(count(n, Tone.WARN) for n in (job.unscored, job.environment, job.harness)),
            formats.percent(job.passed / job.scored if job.scored else None),
            formats.percent((job.passed - job.doubted) / (job.scored + job.unscored)),
            formats.percent((job.passed + job.unsettled) / (job.scored + job.unscored)),
        ]
        for job in affected[:_JOBS_LISTED]
    ]
    if rest := affected[_JOBS_LISTED:]:
        rows.append(Heading("", f"and {formats.counted(sum(job.unsettled for job in rest), 'more attempt')}"))
    titles = ("no score", "environment", "harness", "rate", "lowest", "highest")
    unsettled, attempts = sum(job.unsettled for job in jobs), sum(job.scored + job.unscored for job in jobs)
    return [
        Heading(
            "Unscored, or not the model's failure",
            f"{unsettled:,} of {formats.counted(attempts, 'attempt')}",
        ),
        Table([Column("", "<", clip=True), *map(Column, titles)], rows),
        Paragraph(_BOUNDS, Tone.DIM),
    ]


def _names(jobs: Sequence[Passes]) -> dict[Passes, str]:
    names = job_names((job.job_id, job.job) for job in jobs)
    return {job: ":".join(filter(None, (names[job.job_id], job.variant))) for job in jobs}


def _finding(found: Flagged) -> list[Block]:
    return [
        Paragraph(f"{wording.tag_name(found.rule).capitalize()}. {found.reason}"),
        Code(found.evidence, ""),
    ]


def _others(found: Sequence[Flagged]) -> list[Block]:
    rows: list[list[Cell]] = [
        [
            f"{wording.tag_name(own[0].rule)}, and {outcome}",
            count(len(own)),
            Words(f"{own[0].trial} · trial {own[0].trial_id}", Tone.DIM, link=TrialLink(own[0].trial_id)),
        ]
        for (_, outcome), own in grouped(found, lambda each: (each.rule, each.outcome)).items()
    ]
    return Table([*Column.named("trials"), Column("example", "<")], rows).titled(
        "Also found", "no pass is in doubt for these"
    )
