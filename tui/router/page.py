"""The reports on a router: as it was fitted, and as it did on other tasks."""

from collections.abc import Mapping, Sequence

from rules.analysis import formats
from rules.analysis.effect import Shift
from rules.analysis.router.evaluation import ALL, CIR, LIVE, NEVER, Result
from rules.analysis.router.fitting import FOLDS, Fit
from rules.analysis.router.model import Router, Rule
from tui.reports import effects
from tui.reports.blocks import (
    Answer,
    Block,
    Cell,
    Column,
    Heading,
    Paragraph,
    Table,
    Tone,
    Words,
    count,
)
from tui.router.reading import Material, RouterStudy

KEY = Paragraph("acted: refreshed · ▲ rescued · ▼ harmed · ━●━ effect in points, 95% interval", Tone.DIM)
_LEGEND = (
    "CIR weighs p_err, p0 and p1. always refreshes at the first candidate step. anomaly uses p_err alone, "
    "and so does rate-matched, which refreshed as often as CIR in training. These look only at the "
    "experiment's candidate steps, just after the fault; live is CIR run anew, looking at every step."
)
POLICY_NAMES = {"cir": CIR, "anomaly": "anomaly", "matched": "rate-matched"}

type Line = tuple[str, Result] | Heading


def fit_page(name: str, fit: Fit, material: Material) -> list[Block]:
    router, rows = fit.router, sum(len(episode.candidates) for episode in material.episodes)
    limit = f"harming at most {formats.percent(router.clean_harm_limit)} of the clean runs"
    if router.policies.cir:
        answer = Answer(f"CIR refreshes when {_rule_text(router.policies.cir)}.", Tone.STRONG)
    else:
        weighed = f"At --harm-weight {router.models.harm_weight:g}"
        answer = Answer(f'CIR is "never". {weighed}, no setting gains under faults while {limit}.', Tone.WARN)
    counts: list[list[Cell]] = [[POLICY_NAMES[key], *map(count, tally)] for key, tally in fit.tallies.items()]
    return [
        title(name, material, "fitted on"),
        answer,
        *notes(material),
        *_rules(router),
        Heading("Out of fold", f"{formats.counted(rows, 'candidate step')} in {FOLDS} folds of tasks"),
        Table(Column.named("net gain under faults", "clean harms", "refreshes"), counts),
        Paragraph(
            "The thresholds were chosen on these counts, so they are no evidence of a gain. "
            "`runner router eval` measures it on other tasks.",
            Tone.DIM,
        ),
    ]


def evaluation_page(study: RouterStudy) -> list[Block]:
    answers = [name for name in study.found.results[ALL] if name == CIR or name.startswith(LIVE)]
    return [
        title(study.name, study.material, "on"),
        *(block for name in answers for block in verdict(study, name, ALL)),
        *notes(study.material),
        Heading("Policies", "each against never"),
        policies_table(lines(study.found.results)),
        KEY,
        *details(study),
    ]


def details(study: RouterStudy) -> list[Block]:
    found = study.found
    half = effects.reach(effect.estimate for effect in found.differences.values())
    differences: list[list[Cell]] = [
        [f"{CIR} − {name}", count(effect.pairs), *effects.estimate_cells(effect.estimate, half)]
        for name, effect in found.differences.items()
    ]
    limit = study.router.clean_harm_limit
    harms: list[list[Cell]] = [
        [name, count(harm.harmed, Tone.BAD), count(harm.tasks), _over(harm.harmed / harm.tasks, limit),
         formats.percent(harm.bound)]
        for name, harm in found.clean_harms.items()
        if name != NEVER
    ]  # fmt: skip
    return [
        Heading("Paired differences", "on the same episodes"),
        Table([*Column.named("n"), *effects.estimate_columns(half)], differences),
        Heading("Harm to clean runs", f"the limit in training was {formats.percent(limit)}"),
        Table(Column.named("harmed", "tasks", "share", "95% bound"), harms)
        if harms
        else Paragraph("Unknown: the experiment has no clean pairs.", Tone.WARN),
        *_rules(study.router),
        Paragraph(_LEGEND, Tone.DIM),
    ]


def title(name: str, material: Material, relation: str) -> Heading:
    about, episodes = material.about, formats.counted(len(material.episodes), "episode")
    size = f"{episodes} of {formats.counted(len(about.tasks), 'task')}"
    return Heading(f"{name} {relation} {about.experiment}", " · ".join([*about.actors, size]))


def notes(material: Material) -> list[Block]:
    return [Paragraph(note, Tone.WARN) for note in material.notes]


def verdict(study: RouterStudy, policy: str, scope: str) -> list[Block]:
    result = study.found.results[scope][policy]
    who = f"{CIR} {policy}" if policy.startswith(LIVE) else policy if policy == CIR else f'"{policy}"'
    who += "" if scope == ALL else f" under {scope}"
    if not result.intervention_rate:
        figures = f"{formats.percent(result.effect.after)} of {formats.counted(len(result.plays), 'episode')}"
        return [Answer(f"{who} made no refresh.", Tone.PLAIN), Paragraph(f"{figures} passed.")]
    return effects.verdict(result.effect, who, "never refreshing")


def lines(results: Mapping[str, Mapping[str, Result]]) -> list[Line]:
    found: list[Line] = []
    for scope, own in results.items():
        found += [Heading(scope, formats.counted(len(own[CIR].plays), "episode")), *own.items()]
    return found


def policies_table(rows: Sequence[Line]) -> Table:
    half = effects.reach(row[1].effect.estimate for row in rows if isinstance(row[1], Result))

    def cells(name: str, result: Result) -> list[Cell]:
        effect = result.effect
        if name == NEVER:
            return [f"  {name}", formats.percent(effect.after), *[""] * 7]
        return [
            f"  {name}",
            formats.percent(effect.after),
            Words(formats.percent(result.intervention_rate), Tone.DIM),
            count(effect.counts[Shift.RESCUED], Tone.GOOD),
            count(effect.counts[Shift.HARMED], Tone.BAD),
            *effects.estimate_cells(effect.estimate, half),
        ]

    columns = [*Column.named("passed", "acted", "▲", "▼"), *effects.estimate_columns(half)]
    return Table(columns, [row if isinstance(row, Heading) else cells(*row) for row in rows])


def _rule_text(rule: Rule) -> str:
    if rule is None:
        return NEVER
    parts = (("p_err", rule.p_err), ("1−p0", rule.p_fail), ("u", rule.utility))
    return ", ".join(f"{name} ≥ {least:.4g}" for name, least in parts if least is not None)


def _rules(router: Router) -> list[Block]:
    rows = [[POLICY_NAMES[key], _rule_text(rule)] for key, rule in router.policies]
    about = f"from {router.training.experiment}, with λ = {router.models.harm_weight:g}"
    return [Heading("Rules", about), Table([Column("", "<")] * 2, rows)]


def _over(share: float, limit: float) -> Words:
    return Words(formats.percent(share), Tone.BAD if share > limit else Tone.PLAIN)
