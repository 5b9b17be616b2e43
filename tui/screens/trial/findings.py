"""The findings pane: each finding with its evidence, the suspect steps, what was not judged, and labels."""

from dataclasses import dataclass

from rules.analysis.effect import grouped
from rules.own_rules import ALL_RULES
from rules.rule import Family
from store.records import Finding, Outcome, StandingTag, StoredTrial
from tui.drawing.sections import Fixed, Section
from tui.drawing.spans import INDENT, Line, Span, join, line, lines
from tui.drawing.suspects import suspect_line
from tui.drawing.words import label_text, spoken, step_list, tag_title
from tui.reports.verdict import untagged


@dataclass(slots=True)
class FindingSection(Fixed):
    tag: str = ""
    steps: tuple[int, ...] = ()


def overruled(stored: StoredTrial) -> list[Finding]:
    """What the rules found, and a person took away."""
    standing = {tag.tag for tag in stored.tags}
    return [finding for finding in stored.review.findings if finding.tag not in standing]


def finding_sections(stored: StoredTrial) -> list[Section]:
    found = {finding.tag for finding in stored.review.findings}
    sections: list[Section] = [
        _tag(
            tag,
            "bold tag",
            "by rule" if tag.origin == "rule" else "confirmed" if tag.tag in found else "by a person",
        )
        for tag in stored.tags
    ]
    sections += [_tag(finding, "strike muted", "rejected") for finding in overruled(stored)]
    sections += [
        FindingSection([suspect_line(rank, suspect, numbered=True), Line()], steps=(suspect.step,))
        for rank, suspect in enumerate(stored.suspects, 1)
    ]
    notes = [_no_tags(stored), _not_judged(stored), _labels(stored), _source(stored)]
    return [*sections, *(Fixed([*note, Line()]) for note in notes if note)]


def _tag(tag: StandingTag | Finding, ink: str, standing: str) -> FindingSection:
    about = ALL_RULES.get(tag.tag)
    steps = [Span(f"step {step_list(tag.steps, 8)}", "accent")] if tag.steps else []
    heading = join(
        [
            [Span(f"⚑ {tag_title(tag.tag)}", ink)],
            steps,
            [Span(standing)],
            [Span(f"{about.family if about else Family.OWN} {tag.tag}", "muted")],
        ]
    )
    drawn = [
        Line(heading, ground="panel", hang=2),
        *lines(tag.reason, "", INDENT),
        *(lines(tag.evidence, "string", (Span("  │ ", "faint"),)) if tag.evidence else []),
        *(
            [Line([Span(about.question, "italic muted"), Span(f" {about.explanation}", "muted")], INDENT)]
            if about
            else []
        ),
        Line(),
    ]
    return FindingSection(drawn, tag=tag.tag, steps=tuple(tag.steps))


def _no_tags(stored: StoredTrial) -> list[Line]:
    shown = []
    if cause := untagged(stored):
        shown.append(Line([Span("Untagged: ", "bold"), Span(cause)]))
    elif not stored.tags:
        passed = stored.review.outcome is Outcome.PASSED
        shown.append(
            line(
                "A trial that passed gets no tags, and the audit found nothing."
                if passed
                else "No rule found anything.",
                "muted",
            )
        )
    if stored.trial.failure_label:
        shown.append(
            Line(
                [Span("The verifier's label: ", "bold"), Span(spoken(stored.trial.failure_label), "execute")]
            )
        )
    return shown


def _not_judged(stored: StoredTrial) -> list[Line]:
    reasons = stored.review.not_judged
    causes = [
        Line([Span(", ".join(map(tag_title, tags))), Span(f": {cause}", "muted")], INDENT)
        for cause, tags in grouped(reasons, reasons.__getitem__).items()
    ]
    return [line("Not judged", "bold"), *causes] if causes else []


def _labels(stored: StoredTrial) -> list[Line]:
    shown = [
        Line(
            [
                Span(label_text(label), "strike muted" if label.withdrawn_at else ""),
                Span(f" “{label.note}”" * bool(label.note), "italic"),
                Span(f" · {label.author} · {label.created_at:%Y-%m-%d %H:%M} UTC", "muted"),
                Span(" · undone" * bool(label.withdrawn_at), "muted"),
            ],
            INDENT,
        )
        for label in stored.labels
    ]
    return [line("Labels", "bold"), *shown] if shown else []


def _source(stored: StoredTrial) -> list[Line]:
    trial = stored.trial
    facts = {
        "trial": str(stored.trial_id),
        "job": trial.job.name,
        "task": trial.task,
        "agent": " ".join(filter(None, (trial.agent, trial.agent_version))),
        "model": trial.model,
        "variant": trial.variant,
        "ended by": " · ".join(filter(None, (stored.review.ended_by, spoken(stored.review.limit or "")))),
        "path": trial.path,
    }
    listed = [
        Line([Span(f"{name:<9}", "muted"), Span(fact)], INDENT, hang=9)
        for name, fact in facts.items()
        if fact
    ]
    return [line("This trial", "bold"), *listed]
