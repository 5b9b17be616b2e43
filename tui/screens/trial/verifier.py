"""The verifier pane: failed tests first."""

import re
from dataclasses import dataclass

from rules.analysis.formats import counted
from store.records import StoredTrial
from tui.drawing.sections import Fixed, Section, folded
from tui.drawing.spans import INDENT, Line, Span, Spans, join, line, lines, text_in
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


def _output_lines(texts: list[str]) -> list[Line]:
    return [
        Line((Span(_RULE.sub(r"\1", text), "bad" if text.startswith(_ALARMS) else ""),), INDENT)
        for text in texts
    ]


def verifier_sections(stored: StoredTrial) -> list[Section]:
    trial = stored.trial
    verifier, failed = trial.verifier, failing(trial)
    sections: list[Section] = [Fixed([*_score(stored), Line()])]
    sections += [
        OutputSection([Span("✗ ", "bold bad"), Span(test.name, "bold")], test.message) for test in failed
    ]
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
