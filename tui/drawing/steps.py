"""A step as the transcript and the terminal show it."""

from collections.abc import Iterator
from dataclasses import dataclass

from rules.analysis.formats import dollars, short_amount, time_parts
from store.records import Action, Call, Kind, Source, Step, StoredTrial
from store.text import one_line
from tui.drawing.calls import call_lines, call_text, in_terminal, terminal_lines
from tui.drawing.cells import glyph
from tui.drawing.sections import prose
from tui.drawing.spans import INDENT, Line, Span, join, line
from tui.drawing.suspects import suspect_line
from tui.drawing.words import spoken, tag_title
from tui.reports.decisions import PROBABILITIES, drivers, figure, ruling
from tui.reports.verdict import plain


@dataclass(slots=True)
class StepSection:
    """One step of the transcript. `index` counts from 0."""

    stored: StoredTrial
    index: int

    @property
    def step(self) -> Step:
        return self.stored.trial.steps[self.index]

    def lines(self, unfolded: bool) -> list[Line]:
        thought, said, did = self.parts(unfolded)
        return [Line(self.heading(), ground="panel"), *self.tags(), *thought, *said, *did, Line()]

    def heading(self) -> list[Span]:
        step, review = self.step, self.stored.review
        kind, actions = review.kinds[self.index], review.actions[self.index]
        title = [glyph(kind), Span(f" step {step.number}", "bold")]
        what = step.source if step.source is not Source.AGENT else spoken(kind)
        parts = (
            [Span(f"{len(actions)} calls ", "muted"), *map(glyph, actions[:40])] if len(actions) > 1 else []
        )
        remarks = [
            step.segment and (f"subagent of step {step.parent}" if step.parent is not None else step.segment),
            step.input_tokens and f"{short_amount(step.input_tokens)} in",
            step.output_tokens and f"{short_amount(step.output_tokens)} out",
            step.cost_usd and dollars(step.cost_usd),
            (spent := review.times.get(step.number)) and time_parts(spent),
        ]
        return join(
            [title, parts or [Span(what, kind)], *([Span(text, "muted")] for text in remarks if text)]
        )

    def tags(self) -> list[Line]:
        """Why the step is a suspect, and the findings on it which that does not already tell."""
        ranked = [(n, s) for n, s in enumerate(self.stored.suspects, 1) if s.step == self.step.number]
        return [suspect_line(*each)._replace(lead=INDENT) for each in ranked] + [
            Line(
                [
                    Span(f"⚑ {tag_title(tag.tag)}", "bold tag"),
                    Span(f"  {one_line(tag.reason)}" * (self.step.number == tag.steps[0]), "tag"),
                ],
                INDENT,
                hang=2,
            )
            for tag in self.stored.tags
            if self.step.number in tag.steps and not any(s.reason.endswith(tag.reason) for _, s in ranked)
        ]

    def parts(self, unfolded: bool) -> tuple[list[Line], list[Line], list[Line]]:
        """What the step thought, said and did."""
        step = self.step
        keep = 36 if step.source is Source.AGENT else 15
        thought = prose(step.reasoning.strip(), "italic muted", unfolded, (Span("  ┊ ", "faint"),), keep=6)
        said = prose(step.message.strip(), "", unfolded, INDENT, keep)
        did = [shown for call, action in self.calls() for shown in call_lines(call, action, unfolded)]
        if step.feedback.strip():
            did += prose(step.feedback, "warn", unfolded, (Span("  ! ", "warn"),))
        if self.stored.review.kinds[self.index] is Kind.CUT_OFF:
            did.append(line("The output limit cut this reply off.", "warn", INDENT))
        did += [
            shown
            for name, note in step.notes.items()
            if isinstance(note, dict) and name != "request"  # Every reply has one, with its signatures.
            for shown in _note(name, note, unfolded)
        ]
        return thought, said, did if thought or said or did else [line("(empty)", "muted", INDENT)]

    def calls(self) -> Iterator[tuple[Call, Action]]:
        return zip(self.step.calls, self.stored.review.actions[self.index], strict=True)

    def text(self) -> str:
        step = self.step
        parts = [step.reasoning, step.message, *map(call_text, step.calls), step.feedback]
        return "\n\n".join(part for part in parts if part)


class TerminalSection(StepSection):
    """A step's commands and what they printed."""

    def lines(self, unfolded: bool) -> list[Line]:
        shown = [Line([Span(f"# step {self.step.number}", "muted")])]
        for call, action in self.calls():
            if in_terminal(call):
                shown += terminal_lines(call, action, unfolded)
        return [*shown, Line()]

    def text(self) -> str:
        return "\n".join(call_text(call) for call in self.step.calls if in_terminal(call))


def _note(name: str, fields: dict[str, object], unfolded: bool) -> list[Line]:
    """What our own runner recorded beside a step: a fault, an operation, the router's decision."""
    if name == "router":
        return decision_lines(fields)
    if name == "fault" and "true_output" in fields:
        heading = line(
            f"↯ fault, {one_line(plain(fields.get('condition')))}. The true output was:", "warn", INDENT
        )
        return [heading, *prose(plain(fields["true_output"]), "muted", unfolded, (Span("  │ ", "warn"),))]
    facts = [f"{key} {plain(value)}" for key, value in fields.items() if key != "name"]
    return [line(one_line(f"» {name} {fields.get('name') or ', '.join(facts)}", 300), "accent", INDENT)]


def decision_lines(note: dict[str, object]) -> list[Line]:
    ink = "bold accent" if note.get("refresh") else "accent"
    head = [Span(f"» router: {ruling(note)}", ink), Span(f"  utility {figure('utility', note)}", "accent")]
    grounds = (
        [Span(f"  {target:5} {figure(target, note)}", "accent"), Span(f"  {drivers(target, note)}", "muted")]
        for target in PROBABILITIES
    )
    return [Line(spans, INDENT, hang=4) for spans in (head, *grounds)]
