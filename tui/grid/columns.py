"""How the grid's width is shared out, and what each column says."""

from dataclasses import dataclass

from rich.cells import cell_len

from store.queries.grid import Row
from store.records import Role
from tui.drawing.cells import Scale
from tui.drawing.spans import Span, Spans, clip, fit, join, width_of
from tui.drawing.words import amount, count, duration, outcome_mark, spoken, step_list, tag_short, tag_title
from tui.grid.facets import Grouping
from tui.grid.listing import Heading, Listing

_ROLES: dict[str, str] = {Role.ORACLE: "ref", Role.BRANCH: "br"}
_FIGURES = f"{'tokens':>7}{'time':>6}{'cost':>8}  "
# The outcome, the try and the number of steps, with their spaces.
_FIXED = 2 + 5 + 6


@dataclass(frozen=True, slots=True)
class Columns:
    listing: Listing
    name: int
    who: int
    strip: int
    cell: int
    figures: bool
    tags: int
    titled: bool
    """There is room for the tags' full titles."""

    @property
    def strip_starts(self) -> int:
        return 2 + self.name + self.who + 5

    def scale(self, row: Row, first: int | None) -> Scale:
        return Scale(len(row.cells), self.strip, self.cell, first)

    def titles(self, first: int | None) -> Spans:
        name = "job" if self.listing.lens.grouping is Grouping.TASK else "task"
        steps = "steps" if first is None else f"steps from {first + 1}, full size"
        text = f"   {fit(name, self.name)}{fit('  agent', self.who)} try {fit(steps, self.strip)}      "
        return [Span(f"{text}{_FIGURES * self.figures}tags", "muted")]

    def heading(self, heading: Heading, width: int) -> Spans:
        score = f"{heading.passed:,}/{heading.scored:,} passed" if heading.scored else ""
        size = count(heading.trials, "trial") if heading.trials != heading.scored else ""
        remarks = ([Span(text, "muted")] for text in (score, size, heading.remark) if text)
        spans = join([[Span(heading.title, "bold accent")], *remarks])
        rest = width - width_of(spans) - 1
        return [*spans, Span(" " + "─" * rest, "faint")] if rest > 0 else clip(spans, width)

    def row(self, row: Row, strip: Spans, first: int | None) -> Spans:
        attempt = _ROLES.get(row.role) or self.listing.catalog.tries[row.trial_id]
        more = "»" if len(row.cells) - (first or 0) > self.strip // self.cell else " "
        return [
            outcome_mark(row.outcome),
            Span(f" {fit(_name(self.listing, row), self.name)}"),
            Span(f"{fit(f'  {_who(row)}', self.who)}{attempt:>4} ", "muted"),
            *strip,
            Span(f"{more}{amount(len(row.cells)):>4} {_figures(row) if self.figures else ''}", "muted"),
            *clip(_tags(row, self.titled), self.tags),
        ]


def share_out(listing: Listing, width: int) -> Columns:
    rows = listing.sample
    name = min(
        max([4, *(cell_len(text) for text in {_name(listing, row)[:200] for row in rows})]), width // 4
    )
    agents = {_who(row)[:200] for row in rows}
    mixed = len({(row.job_id, _who(row)) for row in rows}) > len({row.job_id for row in rows})
    named = len(agents) > 1 and (mixed or listing.lens.grouping is not Grouping.JOB)
    who = min(max(map(cell_len, agents)) + 2, width // 7) if named and width >= 110 else 0
    figures = width >= 150
    room = max(width - name - who - _FIXED - len(_FIGURES) * figures, 12)
    lengths = sorted(len(row.cells) for row in rows) or [0]
    usual = lengths[len(lengths) * 3 // 4]
    short, titled = (max([4, *(width_of(_tags(row, full)) for row in rows[:300])]) for full in (False, True))
    full = room - titled >= min(lengths[-1] * 2, 60)
    strip = room - (titled if full else min(short, room * 2 // 5))
    cell = 2 if usual * 2 <= strip else 1
    strip = max(min(strip, lengths[-1] * cell), 6) // cell * cell
    return Columns(listing, name, who, strip, cell, figures, room - strip, full)


def _name(listing: Listing, row: Row) -> str:
    name = listing.jobs[row.job_id] if listing.lens.grouping is Grouping.TASK else row.task
    return f"{name} · {row.variant}" if row.variant else name


def _who(row: Row) -> str:
    return f"{row.agent} {row.model.rpartition('/')[2]}".strip()


def _figures(row: Row) -> str:
    tokens = "-" if row.tokens is None else amount(row.tokens)
    time = "-" if row.duration_s is None else duration(row.duration_s)
    cost = "-" if row.cost_usd is None else f"${row.cost_usd:.2f}"
    return f"{tokens[:7]:>7}{time[:6]:>6}{cost[:8]:>8}  "


def _tags(row: Row, titled: bool) -> Spans:
    parts: list[Spans] = [
        [
            Span((tag_title if titled else tag_short)(tag.tag) + "✓" * tag.by_person, "tag"),
            Span(f" {step_list(tag.steps, 2 if titled else 1)}" if tag.steps else "", "muted"),
        ]
        for tag in row.tags
    ]
    if row.failed and not row.tags:
        cause = row.untagged or "its tags were rejected"
        parts.append([Span(f"untagged: {cause[:30]}" if titled else "untagged", "italic muted")])
    if row.failure_label:
        parts.append([Span(spoken(row.failure_label), "execute")])
    if row.has_problem:
        parts.append([Span("⚠ unreadable files" if titled else "⚠ files", "warn")])
    return join(parts, "  " if titled else " ")
