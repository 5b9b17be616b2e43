"""The summary as a page: how each variant did, and what it used."""

import shlex
from collections import Counter
from collections.abc import Callable, Sequence

from rules.analysis import formats, wording
from rules.analysis.effect import grouped
from store.queries.names import job_names
from store.queries.scores import JobKind
from store.queries.summary import OtherTrials, Total
from store.records import Arm, Outcome, Role
from tui.reports.blocks import Block, Cell, Column, Heading, Paragraph, Plot, Range, Table, Tone, Words, count
from tui.reports.sides import variant_of
from tui.reports.variants import VariantRates

type _Rows = list[Sequence[Cell] | Heading]
type _Named = Sequence[tuple[str, VariantRates]]


def by_job(
    variants: Sequence[VariantRates], others: Sequence[OtherTrials], jobs: Sequence[JobKind]
) -> list[Block]:
    names = job_names((job.job_id, job.name) for job in jobs)
    own = grouped(variants, lambda variant: variant.arm.job_id)
    harbor = any(map(_harbor, variants))
    rows: _Rows = []
    for job in sorted(jobs, key=lambda job: (job.name, job.job_id)):
        here = own.get(job.job_id, [])
        checks = _oracles([other for other in others if other.job_id == job.job_id])
        notes = [_tasks(here), _unfinished(here), _whole(here), checks]
        if job.branches:
            notes.append(f"an experiment: runner compare {shlex.quote(job.name)}")
        rows.append(Heading(names[job.job_id], " · ".join(filter(None, notes))))
        for variant in here:
            arm = variant.arm
            who = _who(arm if len(here) > 1 else arm._replace(variant=None))
            rows += [_outcomes(who, variant, harbor=harbor), *_undoubted(variant, harbor=harbor)]
    return _rates(rows, variants, jobs, harbor=harbor) + _legend(variants, harbor=harbor)


def rates_page(
    variants: Sequence[VariantRates], others: Sequence[OtherTrials], jobs: Sequence[JobKind]
) -> list[Block]:
    names = job_names((job.job_id, job.name) for job in jobs)
    arms = Counter(variant.arm.job_id for variant in variants)

    def name(arm: Arm) -> str:
        written = names[arm.job_id] + (f":{variant_of(arm)}" if arms[arm.job_id] > 1 else "")
        return written if wording.uses_model(arm.agent, arm.model) else _with_actor(written, arm)

    labelled = [(name(variant.arm), variant) for variant in variants]
    return [*by_job(variants, others, jobs), *_repeats(labelled), *_use(labelled), *_leading_tags(labelled)]


def by_agent(
    variants: Sequence[VariantRates], pooled: Sequence[VariantRates], jobs: Sequence[JobKind], listed: int
) -> list[Block]:
    """For many jobs: a line for each of the agents that ran most."""
    pooled = sorted(pooled, key=lambda variant: -variant.totals.planned)
    rows: _Rows = [
        row for whole in pooled[:listed] for row in (_outcomes(_who(whole.arm), whole), *_undoubted(whole))
    ]
    if rest := pooled[listed:]:
        attempts = formats.counted(sum(variant.totals.attempts for variant in rest), "attempt")
        doubted = sum(variant.totals.doubted for variant in rest)
        rows.append(Heading(f"  and {len(rest):,} more", attempts + f", {doubted:,} doubted" * bool(doubted)))
    blocks = _rates(rows, variants, jobs, harbor=False)
    if short := [variant for variant in variants if variant.totals.missing or variant.totals.running]:
        where = formats.counted(len({variant.arm.job_id for variant in short}), "job")
        blocks.append(Paragraph(f"In {where}: {_unfinished(short)}.", Tone.WARN))
    return blocks


def _who(arm: Arm) -> str:
    named = arm.variant and arm.variant != arm.agent
    return _with_actor(arm.variant or "", arm) if named else wording.actor(arm.agent, arm.model)


def _with_actor(name: str, arm: Arm) -> str:
    """The name, and who acted unless the name says so."""
    if wording.uses_model(arm.agent, arm.model):
        told = (arm.model or arm.agent or "").rpartition("/")[2] in name
    else:
        told = "scripted" in name or "rule-based" in name
    return name if told else f"{name} · {wording.actor(arm.agent, arm.model)}"


def _tasks(variants: Sequence[VariantRates]) -> str:
    sizes = {variant.totals.tasks for variant in variants}
    if not any(sizes):
        return ""
    return "up to " * (len(sizes) > 1) + formats.counted(max(sizes), "task") + " each" * (len(variants) > 1)


def _unfinished(variants: Sequence[VariantRates]) -> str:
    running = sum(variant.totals.running for variant in variants)
    missing = sum(variant.totals.missing for variant in variants)
    planned = sum(variant.totals.planned for variant in variants)
    said = [f"{running:,} unfinished"] * bool(running)
    return " · ".join(said + [f"{missing:,} of {planned:,} planned trials missing"] * bool(missing))


def _whole(variants: Sequence[VariantRates]) -> str:
    """Trials whose model nothing shows belong to one of the other rows, whose rates leave them out."""
    doubted = any(not v.arm.model and wording.uses_model(v.arm.agent, None) for v in variants)
    passed, failed = sum(v.totals.passed for v in variants), sum(v.totals.failed for v in variants)
    if doubted and len(variants) > 1 and passed + failed:
        return f"{formats.percent(passed / (passed + failed))} over all rows"
    return ""


def _harbor(variant: VariantRates) -> str:
    """Harbor's figure, where it is not the rate."""
    mean, rate = variant.totals.harbor_mean, variant.rate
    if mean is None or rate is None:
        return ""
    written = formats.percent(mean) if 0 <= mean <= 1 else f"{mean:.4g}"
    return "" if written == formats.percent(rate.share) else written


def _oracles(others: Sequence[OtherTrials]) -> str:
    runs = Counter[str]()
    for other in others:
        runs[other.outcome] += other.trials * (other.role == Role.ORACLE)
    counts = [f"{runs[outcome]:,} {outcome}" for outcome in Outcome if runs[outcome]]
    return f"oracle checks: {', '.join(counts)}" if counts else ""


def _outcomes(name: str, variant: VariantRates, *, harbor: bool = False) -> list[Cell]:
    t, rate = variant.totals, variant.rate
    return [
        f"  {name}",
        count(t.passed, Tone.GOOD),
        count(t.failed, Tone.BAD),
        count(t.errored, Tone.WARN),
        count(t.unknown),
        Words(formats.percent(variant.coverage), Tone.DIM if variant.coverage == 1 else Tone.WARN),
        Words(formats.percent(rate.share if rate else None), Tone.STRONG),
        Words(wording.rate_interval(rate), Tone.DIM),
        *[_harbor(variant)] * harbor,
        Range(rate.low, rate.share, rate.high, (0, 1), Tone.ACCENT) if rate else "",
    ]


def _undoubted(variant: VariantRates, *, harbor: bool = False) -> list[list[Cell]]:
    t = variant.totals
    if not t.doubted:
        return []
    name, rate = f"    without {t.doubted:,} doubted", formats.percent(variant.undoubted)
    passed = count(t.passed - t.doubted, Tone.WARN)
    return [[Words(name, Tone.WARN), passed, *[""] * 4, Words(rate, Tone.WARN), *[""] * (2 + harbor)]]


def _rates(
    rows: _Rows, variants: Sequence[VariantRates], jobs: Sequence[JobKind], *, harbor: bool
) -> list[Block]:
    titles = ["pass", "fail", "error", "?", "scored", "rate", "95% interval"] if variants else [""] * 7
    attempts = sum(variant.totals.attempts for variant in variants)
    size = f"{formats.counted(attempts, 'attempt')} in {formats.counted(len(jobs), 'job')}"
    plot = Plot("0", "100%") if variants else Plot()
    return [Heading("Pass rates", size), Table([*Column.named(*titles, *["Harbor"] * harbor), plot], rows)]


def _legend(variants: Sequence[VariantRates], *, harbor: bool) -> list[Block]:
    said = []
    if any(variant.totals.missing for variant in variants):
        said.append("Errored, unknown (?) and missing attempts have no score, and count in no rate.")
    elif any(variant.coverage < 1 for variant in variants):
        said.append("Errored and unknown (?) attempts have no score, and count in no rate.")
    if harbor:
        said.append("Harbor's figure is the mean reward, in which an errored attempt counts as 0.")
    return [Paragraph(line, Tone.DIM) for line in said]


def _repeats(labelled: _Named) -> list[Block]:
    rows: _Rows = [
        [name, count(r.k), count(r.tasks), formats.percent(r.any_passes), formats.percent(r.all_pass)]
        for name, variant in labelled
        if (r := variant.repeats) and r.k > 1
    ]
    note = "pass@k: one of k attempts passes · pass^k: all k do"
    note += " · with doubted passes" * any(variant.totals.doubted for _, variant in labelled)
    return Table(Column.named("k", "tasks", "pass@k", "pass^k"), rows).titled("Repeats", note)


def _use(labelled: _Named) -> list[Block]:
    def written(total: Total, attempts: int, write: Callable[[float | None], str]) -> str:
        return ("≥" if 0 < total.known < attempts else "") + write(total.value)

    writers = (formats.amount, formats.amount, formats.dollars, formats.duration)
    rows: _Rows = []
    for name, variant in labelled:
        t = variant.totals
        used = (t.input_tokens, t.output_tokens, t.cost_usd, t.duration_s)
        cells = [written(total, t.attempts, write) for total, write in zip(used, writers, strict=True)]
        if any(total.known for total in used):
            rows.append([name, *cells, formats.duration(t.median_s)])
    note = "totals; - where no attempt recorded it, ≥ where only some did"
    return Table(Column.named("tokens in", "out", "cost", "time", "median"), rows).titled("Use", note)


def _leading_tags(labelled: _Named) -> list[Block]:
    rows = [
        [name, " · ".join(f"{wording.tag_name(tag)} {n:,}" for tag, n in list(tags.items())[:2])]
        for name, variant in labelled
        if (tags := variant.totals.tags)
    ]
    return Table([Column("", "<")] * 2, rows).titled("Commonest tags of each") if len(labelled) > 1 else []
