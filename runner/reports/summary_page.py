"""The summary as a page: how each variant did, what it used, and why trials failed."""

import shlex
from collections import Counter
from collections.abc import Callable, Sequence

from rules.stats import wording
from rules.stats.effect import grouped
from runner.reports.variants import Variant
from store.queries.scores import JobKind
from store.queries.summary import OtherTrials, Ranked, Total, Totals
from store.records import Arm, Outcome, Role
from store.text import one_line
from tui.compare.pages.blocks import (
    Bar,
    Block,
    Cell,
    Column,
    Heading,
    Paragraph,
    Plot,
    Range,
    Table,
    Tone,
    Words,
    count,
)
from tui.compare.sides import job_names, variant_of

_CAUSES_LISTED = 5
type _Rows = list[Sequence[Cell] | Heading]


def summary_page(found: Totals, variants: Sequence[Variant], jobs: Sequence[JobKind]) -> list[Block]:
    names = job_names((job.job_id, job.name) for job in jobs)
    arms = Counter(variant.totals.arm.job_id for variant in variants)

    def name(arm: Arm) -> str:
        own = names[arm.job_id] + (f":{variant_of(arm)}" if arms[arm.job_id] > 1 else "")
        return own if wording.uses_model(arm.agent, arm.model) else _with_actor(own, arm)

    named = [(name(variant.totals.arm), variant) for variant in variants]
    return [
        *_outcomes(variants, found.others, jobs, names),
        *_repeats(named),
        *_use(named),
        *_leading_tags(named),
        *_ranking("Tags", "a trial can have several", found.tags, wording.tag_name),
        *_ranking("Likely owner", "of each failed or errored trial", found.owners, str),
        *_causes("Errored", found.errors),
        *_causes("Untagged", found.untagged),
        *_causes("Not judged", [_titled(cause) for cause in found.not_judged]),
        *_causes("Unreadable, wholly or in part", found.unreadable),
    ]


def _outcomes(
    variants: Sequence[Variant], others: Sequence[OtherTrials], jobs: Sequence[JobKind], names: dict[int, str]
) -> list[Block]:
    by_job = grouped(variants, lambda variant: variant.totals.arm.job_id)
    others_by_job = grouped(others, lambda other: other.job_id)
    rows: _Rows = []
    for job in sorted(jobs, key=lambda job: (job.name, job.job_id)):
        own = by_job.get(job.job_id, [])
        rows.append(Heading(names[job.job_id], _about(job, own, others_by_job.get(job.job_id, []))))
        rows += [_outcome_row(variant, alone=len(own) == 1) for variant in own]
    titles = ("pass", "fail", "error", "?", "scored", "rate", "95% interval")
    attempts = sum(variant.totals.attempts for variant in variants)
    size = f"{wording.counted(attempts, 'attempt')} in {wording.counted(len(jobs), 'job')}"
    blocks: list[Block] = [
        Heading("Pass rates", size),
        Table([Column("", "<"), *map(Column, titles), Plot("0", "100%")], rows),
    ]
    if any(variant.coverage < 1 for variant in variants):
        blocks.append(
            Paragraph("Errored and unknown (?) attempts have no score, and count in no rate.", Tone.DIM)
        )
    return blocks


def _about(job: JobKind, variants: Sequence[Variant], others: Sequence[OtherTrials]) -> str:
    said = []
    if tasks := {variant.totals.tasks for variant in variants} - {0}:
        each = " each" if len(variants) > 1 else ""
        said.append(("up to " if len(tasks) > 1 else "") + wording.counted(max(tasks), "task") + each)
    if running := sum(variant.totals.running for variant in variants):
        said.append(f"{running:,} unfinished")
    if oracles := [other for other in others if other.role == Role.ORACLE]:
        passed = sum(other.trials for other in oracles if other.outcome == Outcome.PASSED)
        said.append(f"oracle passed {passed:,} of {sum(other.trials for other in oracles):,}")
    if job.branches:
        said.append(f"an experiment: runner compare {shlex.quote(job.name)}")
    return " · ".join(said)


def _with_actor(name: str, arm: Arm) -> str:
    """The name, and who acted unless the name says so."""
    actor = wording.actor(arm.agent, arm.model)
    if wording.uses_model(arm.agent, arm.model):
        told = (arm.model or arm.agent or "").rpartition("/")[2] in name
    else:
        told = "scripted" in name or "rule-based" in name
    return name if told else f"{name} · {actor}"


def _outcome_row(variant: Variant, *, alone: bool) -> list[Cell]:
    t, rate = variant.totals, variant.rate
    name = wording.actor(t.arm.agent, t.arm.model)
    if t.arm.variant and not alone and t.arm.variant != t.arm.agent:
        name = _with_actor(t.arm.variant, t.arm)
    return [
        f"  {name}",
        *(
            count(t.passed, Tone.GOOD),
            count(t.failed, Tone.BAD),
            count(t.errored, Tone.WARN),
            count(t.unknown),
        ),
        Words(wording.percent(variant.coverage), Tone.DIM if variant.coverage == 1 else Tone.WARN),
        Words(wording.percent(rate.share if rate else None), Tone.STRONG),
        Words(wording.rate_interval(rate), Tone.DIM),
        Range(rate.low, rate.share, rate.high, (0, 1), Tone.ACCENT) if rate else "",
    ]


def _repeats(named: Sequence[tuple[str, Variant]]) -> list[Block]:
    rows: _Rows = [
        [name, count(r.k), count(r.tasks), wording.percent(r.any_passes), wording.percent(r.all_pass)]
        for name, variant in named
        if (r := variant.repeats) and r.k > 1
    ]
    table = Table([Column("", "<"), *map(Column, ("k", "tasks", "pass@k", "pass^k"))], rows)
    return [Heading("Repeats", "pass@k: one of k attempts passes · pass^k: all k do"), table] if rows else []


def _use(named: Sequence[tuple[str, Variant]]) -> list[Block]:
    def written(total: Total, attempts: int, write: Callable[[float | None], str]) -> str:
        return ("≥" if 0 < total.known < attempts else "") + write(total.value)

    writers = (wording.amount, wording.amount, wording.dollars, wording.duration)
    rows: _Rows = []
    for name, variant in named:
        t = variant.totals
        used = (t.input_tokens, t.output_tokens, t.cost_usd, t.duration_s)
        cells = [written(total, t.attempts, write) for total, write in zip(used, writers, strict=True)]
        if any(total.known for total in used):
            rows.append([name, *cells, wording.duration(t.median_s)])
    titles = ("tokens in", "out", "cost", "time", "median")
    table = Table([Column("", "<"), *map(Column, titles)], rows)
    return (
        [Heading("Use", "totals where recorded; ≥ where only some attempts recorded theirs"), table]
        if rows
        else []
    )


def _leading_tags(named: Sequence[tuple[str, Variant]]) -> list[Block]:
    rows: _Rows = [
        [
            name,
            " · ".join(f"{wording.tag_name(tag)} {n:,}" for tag, n in list(variant.totals.tags.items())[:2]),
        ]
        for name, variant in named
        if variant.totals.tags
    ]
    table = Table([Column("", "<"), Column("", "<")], rows)
    return [Heading("Commonest tags of each"), table] if rows and len(named) > 1 else []


def _example(ranked: Ranked) -> Words:
    step = "" if ranked.step is None else f" --step {ranked.step}"
    return Words(f"runner show {ranked.example}{step}", Tone.DIM)


def _ranking(title: str, note: str, ranking: Sequence[Ranked], name: Callable[[str], str]) -> list[Block]:
    fill = Words("█", Tone.ACCENT)
    rows: _Rows = [
        [name(r.name), count(r.trials), Bar([(r.trials, fill)], ranking[0].trials), _example(r)]
        for r in ranking
    ]
    table = Table([Column("", "<"), Column("trials"), Plot(), Column("example", "<")], rows)
    return [Heading(title, note), table] if rows else []


def _titled(cause: Ranked) -> Ranked:
    tag, _, why = cause.name.partition(": ")
    return cause._replace(name=f"{wording.tag_name(tag)}: {why}")


def _causes(title: str, causes: Sequence[Ranked]) -> list[Block]:
    rows: _Rows = [[count(c.trials), one_line(c.name), _example(c)] for c in causes[:_CAUSES_LISTED]]
    if rest := causes[_CAUSES_LISTED:]:
        said = f"with {wording.counted(len(rest), 'other cause')}, listed by --format json"
        rows.append([count(sum(cause.trials for cause in rest)), Words(said, Tone.DIM), ""])
    return [Heading(title), Table([Column(""), Column("", "<"), Column("", "<")], rows)] if rows else []
