"""The report on a harness benchmark: a heat map of models and harnesses, then each model in detail."""

from collections import Counter
from collections.abc import Sequence

from rules.analysis import formats, wording
from rules.analysis.harness import ModelResult, harness_order
from rules.analysis.rates import Rate, Score
from tui.reports import effects
from tui.reports.blocks import (
    Answer,
    Block,
    Cell,
    Column,
    Heading,
    Heat,
    Paragraph,
    Plot,
    Range,
    Table,
    Tone,
    Words,
    count,
)


def heat_map(job: str, models: Sequence[ModelResult]) -> list[Block]:
    names = sorted({name for model in models for name in model.harnesses}, key=harness_order)
    rows: list[Sequence[Cell]] = []
    for model in models:
        rates = [model.harnesses[name].verified if name in model.harnesses else None for name in names]
        best = Words(model.best, Tone.GOOD) if model.best else Words("unclear", Tone.DIM)
        rows.append([model_name(model), *map(_heat, rates), best])
    return [
        Heading(f"Model × harness in {job}", "verified pass rate and its 95% interval"),
        Table([*Column.named(*names), Column("best", "<")], rows),
        *(
            Paragraph(
                f"{model_name(model)}, {name}: {wording.without_doubted(rate.passed, rate.total, n)}.",
                Tone.WARN,
            )
            for model in models
            for name, result in model.harnesses.items()
            if (n := result.doubted) and (rate := result.verified)
        ),
    ]


def harness_page(job: str, models: Sequence[ModelResult]) -> list[Block]:
    return [*heat_map(job, models), *details(models)]


def details(models: Sequence[ModelResult]) -> list[Block]:
    blocks: list[Block] = []
    for model in models:
        blocks += [
            Heading(wording.actor(model.agent, model.model)),
            Answer(wording.harness_advice(model), Tone.GOOD if model.best else Tone.PLAIN),
            _rates(model),
            *_duels(model),
            _splits(model),
        ]
    said = (
        "Success counts every finished run; verified, those whose verifier gave a verdict. "
        "Each p is adjusted for the number of comparisons (Holm)."
    )
    return [*blocks, Paragraph(said, Tone.DIM)]


def model_name(model: ModelResult) -> str:
    real = wording.uses_model(model.agent, model.model)
    return model.model if model.model and real else wording.actor(model.agent, model.model)


def _heat(rate: Rate | None) -> Cell:
    if not rate:
        return formats.UNKNOWN
    interval = f"{rate.low * 100:.0f}–{rate.high * 100:.0f}"
    return Heat(f"{formats.percent(rate.share)} ({interval})", rate.share)


def _rates(model: ModelResult) -> Table:
    def cells(rate: Rate | None) -> list[Cell]:
        passed = f"{rate.passed}/{rate.total} {formats.percent(rate.share)}" if rate else formats.UNKNOWN
        return [passed, Words(wording.rate_interval(rate), Tone.DIM)]

    rows = []
    for name, result in model.harnesses.items():
        rate = result.verified
        plot: Cell = Range(rate.low, rate.share, rate.high, (0, 1), Tone.ACCENT) if rate else ""
        rows.append([name, *cells(result.success), *cells(rate), formats.duration(result.latency_s), plot])
    titles = ("success", "95%", "verified", "95%", "latency")
    return Table([*Column.named(*titles), Plot("0", "100%")], rows)


def _duels(model: ModelResult) -> list[Block]:
    rows = [(f"{duel.first} → {duel.second}", duel.effect) for duel in model.duels]
    return [effects.effects_table("", rows)] if rows else []


def _splits(model: ModelResult) -> Table:
    results = model.harnesses.values()

    def heat(score: Score | None) -> Cell:
        return Heat(f"{score.passed}/{score.scored}", score.share) if score else formats.UNKNOWN

    rows: list[Sequence[Cell] | Heading] = [Heading("Passed, by category")]
    for category in sorted({name for result in results for name in result.categories}):
        rows.append([f"  {category}", *(heat(result.categories.get(category)) for result in results)])
    labels = sum((result.labels for result in results), Counter[str]())
    if labels:
        rows.append(Heading("Failed, by label"))
    for label, _ in sorted(labels.items(), key=lambda item: (-item[1], item[0])):
        rows.append([f"  {label}", *(count(result.labels[label]) for result in results)])
    return Table(Column.named(*model.harnesses), rows)
