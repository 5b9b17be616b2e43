"""The verifier pane: failed tests first."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rules.analysis.formats import counted
from store.records import Clue, StoredTrial
from store.text import one_line
from tui.drawing.sections import Fixed, Section, folded
from tui.drawing.spans import INDENT, Line, Span, Spans, join, line, lines, text_in
from tui.reports.replay import facts_of
from tui.reports.verdict import failing, reward_dispute, reward_text

# pytest pads its headings to 80 columns, which would wrap.
_RULE = re.compile(r"^([=_-]{4})[=_-]{5,}|(?<= [=_-]{4})[=_-]{5,}$")
_ALARMS = ("E  ", "FAILED", "ERROR", "Error", "error:", "Traceback", "AssertionError")


@dataclass(slots=True)
class OutputSection:
    """A heading over a program's output."""

    heading: Spans
    body: str
    keep: int = 30

    def lines(self, unfolded: bool) -> list[Line]:
        body = folded(self.body, _output_lines, unfolded, INDENT, self.keep) if self.body.strip() else []
        return [Line(self.heading, ground="panel", hang=2), *body, Line()]

    def text(self) -> str:
        return text_in(self.heading) + "\n" + self.body


@dataclass(slots=True)
class FailedTestSection(OutputSection):
    """`clue` traces what the test names to a step. `above` is drawn first."""

    clue: Clue | None = None
    above: Sequence[Line] = ()

    @property
    def steps(self) -> list[int]:
        return [self.clue.step] if self.clue else []

    def lines(self, unfolded: bool) -> list[Line]:
        heading, *rest = OutputSection.lines(self, unfolded)
        if clue := self.clue:
            said = [Span(f"⏎ step {clue.step}", "accent"), Span(f"  {one_line(clue.reason, 400)}", "muted")]
            rest.insert(0, Line(said, INDENT, hang=2))
        return [*self.above, heading, *rest]


def _output_lines(texts: list[str]) -> list[Line]:
    return [
        Line((Span(_RULE.sub(r"\1", text), "bad" if text.startswith(_ALARMS) else ""),), INDENT)
        for text in texts
    ]


def verifier_sections(stored: StoredTrial) -> list[Section]:
    trial = stored.trial
    verifier, failed = trial.verifier, failing(trial)
    score, clues = [*_score(stored), Line()], {clue.test: clue for clue in reversed(stored.review.clues)}
    # The score goes with the first failing test, so that the cursor starts on that.
    sections: list[Section] = [
        FailedTestSection(
            [Span("✗ ", "bold bad"), Span(test.name, "bold")],
            test.message,
            clue=clues.get(test.name),
            above=score * (n == 0),
        )
        for n, test in enumerate(failed)
    ]
    sections = sections or [Fixed(score)]
    if crash := trial.crash:
        body = f"{crash.message}\n\n{crash.traceback}".strip()
        sections.append(OutputSection([Span("⚠ exception ", "bold warn"), Span(crash.type, "bold")], body))
    if others := [test for test in verifier.tests if test.status not in ("failed", "error")]:
        marks = {"passed": Span("✓ ", "good")}
        listed = [
            Line([marks.get(test.status, Span(f"{test.status} ", "muted")), Span(test.name)])
            for test in others
        ]
        sections.append(Fixed([*listed, Line()]))
    if replay := stored.replay:
        facts = facts_of(replay, trial.reward)
        told = (
            Line([Span(f"{label:9}", "muted"), Span(one_line(text, 400))], hang=9) for label, text in facts
        )
        sections.append(Fixed([*told, Line()]))
    if verifier.output.strip():
        sections.append(OutputSection([Span("The verifier's output", "bold")], verifier.output, keep=300))
    elif not verifier.tests:
        said = f"No verifier {'output' if verifier.started else 'run'} is recorded."
        sections.append(Fixed([line(said, "muted")]))
    return sections


def _score(stored: StoredTrial) -> list[Line]:
    trial = stored.trial
    verifier = trial.verifier
    parts: list[Spans] = [[Span(reward_text(trial), "bold")]]
    if verifier.tests:
        failed = len(failing(trial))
        parts.append(
            [Span(f"{failed} of {counted(len(verifier.tests), 'test')} failed", "bad" if failed else "good")]
        )
    if len(verifier.rewards) > 1:
        parts += [
            [Span(f"{name} {'-' if n is None else n}", "muted")] for name, n in verifier.rewards.items()
        ]
    warnings = [text for text in (reward_dispute(trial), trial.problem) if text]
    return [Line(join(parts)), *(shown for text in warnings for shown in lines(f"⚠ {text}", "warn"))]
