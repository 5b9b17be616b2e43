"""Two trajectories drawn in two columns, and the difference between their workspaces."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import NamedTuple

from rules.analysis import wording
from rules.analysis.alignment import Alignment, Likeness
from rules.workspace import FileDiff, blind_spot, difference
from store.records import Change, Fidelity, StoredTrial, cells_of
from tui.drawing.cells import FOUND, TAGGED, Scale, strip
from tui.drawing.code import diff_lines
from tui.drawing.sections import Fixed, Section, folded
from tui.drawing.spans import Line, Span, Spans, clip, join, line, wrap
from tui.drawing.steps import StepSection
from tui.drawing.words import tag_title, trial_mark
from tui.reports.verdict import outcome_of

_BETWEEN = {
    Likeness.OPENING: Span(" │ ", "faint"),
    Likeness.SHARED: Span(" = ", "faint"),
    Likeness.SAME: Span(" = ", "muted"),
    Likeness.OTHER_RESULT: Span(" ≈ ", "bold warn"),
    Likeness.DIFFERENT: Span(" ≠ ", "bold warn"),
}
_RULE = Span(" │ ", "faint")
_MOST_ROWS = 2000


class AlignedTrials(NamedTuple):
    left: StoredTrial
    right: StoredTrial
    alignment: Alignment

    def indices(self, row: int) -> tuple[int | None, int | None]:
        """Each side's latest step at this row."""
        above = self.alignment.rows[: row + 1]
        left, right = (
            max((at for r in above if (at := r.sides[n]) is not None), default=None) for n in (0, 1)
        )
        return left, right

    def numbers(self, row: int) -> list[int | None]:
        sides = zip((self.left, self.right), self.indices(row), strict=True)
        return [None if at is None else side.trial.steps[at].number for side, at in sides]

    def marks(self, row: int) -> list[Span]:
        found = self.alignment
        named = (
            (
                found.fault,
                Span(" ↯ fault: the agent was shown this in place of the truth ", TAGGED),
            ),
            (found.fork, Span(" » fork ", "bold base on accent")),
            (found.first_difference, Span(" ≠ first difference ", FOUND)),
        )
        return [span for at, span in named if at == row]


def half(width: int) -> int:
    return max((width - len(_RULE.text)) // 2, 8)


def beside(left: Spans, right: Spans, width: int, between: Span = _RULE) -> list[Span]:
    return [*clip(left, half(width)), between, *clip(right, half(width))]


def headers(
    both: AlignedTrials, names: Sequence[str], attempts: Sequence[str], row: int, width: int
) -> list[Spans]:
    """Above each column: whose run it is, its steps as a map, and its tags."""
    found = both.alignment
    columns = []
    for n, (side, name) in enumerate(zip((both.left, both.right), names, strict=True)):
        trial, cells = side.trial, cells_of(side.trial, side.review)
        shared = sum(above.sides[n] is not None for above in found.rows[: found.parting])
        fault, first = (
            [] if at is None or (index := found.rows[at].sides[n]) is None else [index]
            for at in (found.fault, found.first_difference)
        )
        scale = Scale.fitted(len(cells), half(width))
        steps = strip(cells, scale, cursor=both.indices(row)[n], tagged=fault, found=first, dimmed=shared)
        tags = join([[Span(tag_title(tag.tag), "tag")] for tag in side.tags])
        columns.append([
            [trial_mark(side), Span(f" {name}", "bold")],
            [Span(attempts[n] + wording.actor(trial.agent, trial.model), "muted")],
            steps if cells else [Span("no steps recorded", "muted")],
            tags or [Span(outcome_of(side), "muted")],
        ])  # fmt: skip
    return [[Span(" "), *beside(left, right, width)] for left, right in zip(*columns, strict=True)]


@dataclass(slots=True)
class RowSection:
    both: AlignedTrials
    row: int
    width: int

    def lines(self, unfolded: bool) -> list[Line]:
        found = self.both.alignment
        likeness = found.rows[self.row].likeness
        dim = self.row < found.parting and self.row != found.fault and likeness is not Likeness.OTHER_RESULT
        steps = self._steps()
        ours, theirs = (
            [] if not step else _dimmed(step.heading()) if dim else step.heading() for step in steps
        )
        sign = _BETWEEN[likeness] if all(steps) or likeness is Likeness.DIFFERENT else _RULE
        bodies = [self._body(step, unfolded, dim) if step else [] for step in steps]
        marks = join([[mark] for mark in self.both.marks(self.row)], " ")
        return [
            *([Line(marks)] if marks else []),
            Line(beside(ours, theirs, self.width, sign), ground="panel"),
            *(Line(beside(left, right, self.width)) for left, right in zip_longest(*bodies, fillvalue=[])),
            Line(beside([], [], self.width)),
        ]

    def text(self) -> str:
        return "\n\n".join(f"step {step.step.number}\n{step.text()}" for step in self._steps() if step)

    def _steps(self) -> list[StepSection | None]:
        left, right, _ = self.both.alignment.rows[self.row]
        sides = ((self.both.left, left), (self.both.right, right))
        return [None if at is None else StepSection(side, at) for side, at in sides]

    def _body(self, step: StepSection, unfolded: bool, dim: bool) -> list[list[Span]]:
        # What each side did goes first: that is what is being compared.
        thought, said, did = step.parts(unfolded)
        source = [*did, *said, *thought, *step.tags()]
        wrapped = (_grounded(row, each.ground) for each in source for row in wrap(each, half(self.width)))
        rows = list(islice(wrapped, _MOST_ROWS + 1))
        if len(rows) > _MOST_ROWS:
            rows[-1] = [Span("  ⋯ the rest is in the trial", "accent")]
        return [_dimmed(row) for row in rows] if dim else rows


def _dimmed(spans: Spans) -> list[Span]:
    return [Span(span.text, "muted") for span in spans]


def _grounded(spans: Spans, ground: str) -> list[Span]:
    return [Span(span.text, f"{span.ink} on {ground}" if ground else span.ink) for span in spans]


@dataclass(slots=True)
class _FileSection:
    diff: FileDiff

    def lines(self, unfolded: bool) -> list[Line]:
        diff = self.diff
        where = {Change.CREATED: "only on the right", Change.DELETED: "only on the left"}.get(
            diff.change, "differs"
        )
        if diff.change is Change.MODIFIED and diff.fidelity is not Fidelity.EXACT:
            where = "may differ"
        title = [
            [Span(diff.path, "bold")],
            [Span(where, "warn")],
            [Span(f"content {diff.fidelity}", "muted")],
        ]
        note = [line(diff.note, "muted")] if diff.note else []
        hunks = self.text()
        body = folded(hunks, lambda texts: diff_lines(texts, diff.path), unfolded, keep=60) if hunks else []
        return [Line(join(title), ground="panel"), *note, *body, Line()]

    def text(self) -> str:
        return "\n".join(text.removesuffix("\n") for text in self.diff.lines())


def workspace_sections(both: AlignedTrials, row: int) -> list[Section]:
    """From the left workspace to the right one, as they stood after this row."""
    left, right = (number or 0 for number in both.numbers(row))
    diffs = difference(both.left.review.files, left, both.right.review.files, right)
    title = [
        Span(f"Workspaces after steps {left} and {right}", "bold"),
        Span("  - left", "bad"),
        Span("  + right", "good"),
        Span("  $ goes to the end" * (row + 1 < len(both.alignment.rows)), "muted"),
    ]
    limits = dict.fromkeys(blind_spot(side.trial) for side in (both.left, both.right))
    nothing = [] if diffs else [line("No known file differs.")]
    head = Fixed([Line(title), *(line(limit, "muted") for limit in limits), Line(), *nothing])
    return [head, *map(_FileSection, diffs)]
