"""How the grid's width is shared out, and what each column says."""

from dataclasses import dataclass

from rich.cells import cell_len

from rules.analysis.formats import short_amount, short_duration
from store.queries.grid import Row
from store.records import Role
from store.text import one_line
from tui.drawing.cells import Scale
from tui.drawing.spans import Span, Spans, clip, fit, fit_name, join, join_within, width_of
from tui.drawing.words import outcome_mark, spoken, tag_short, tag_title
from tui.screens.grid.facets import Grouping
from tui.screens.grid.listing import GridListing, GroupHeading

_ROLES: dict[str, str] = {Role.ORACLE: "ref", Role.BRANCH: "br"}
_FIGURES = f"{'tokens':>7}{'time':>6}{'cost':>8}  "
_BY_FIGURE = ("most tokens", "longest time", "highest cost")
# The outcome, the try and the number of steps, with their spaces.
_FIXED = 2 + 5 + 7
_NARROWEST_STRIP = 24
_NARROWEST_TAGS = len("halluc +1")
# Room for the longest title is enough to prefer titles to the short names.
_TITLE = 32


@dataclass(frozen=True, slots=True)
class Columns:
    listing: GridListing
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
        """A run that is too long for the usual cells gets narrower ones, before it loses any step."""
        fitting = max(self.strip // max(len(row.cells), 1), 1)
        size = min(self.cell, fitting) if first is None else self.cell
        return Scale(len(row.cells), self.strip, size, first)

    def titles(self, first: int | None) -> Spans:
        name = "job" if self.listing.view.grouping is Grouping.TASK else "task"
        run = "actions" if first is None else f"from step {first + 1}, full size"
        who = "  agent or branch" if self.who > 16 and self.listing.outcomes[Role.BRANCH] else "  agent"
        text = f"   {fit(name, self.name)}{fit(who, self.who)} try {fit(run, self.strip)}steps  "
        return [Span(f"{text}{_FIGURES * self.figures}finding", "muted")]

    def heading(self, heading: GroupHeading, width: int) -> Spans:
        score = f"{heading.passed:,}/{heading.scored:,} passed" if heading.scored else ""
        doubts = f"{heading.passed - heading.doubted:,} without doubted" if heading.doubted else ""
        size = f"{heading.shown:,} shown" if heading.shown else ""
        unscored = f"{heading.unscored:,} unscored" if heading.scored and heading.unscored else ""
        missing = f"{heading.missing:,} missing" if heading.missing else ""
        texts = (score, doubts, unscored, missing, size, heading.remark)
        remarks = ([Span(text, "warn" if text in (doubts, missing) else "muted")] for text in texts if text)
        spans = join([[Span(heading.title, "bold accent")], *remarks])
        rest = width - width_of(spans) - 1
        return [*spans, Span(" " + "─" * rest, "faint")] if rest > 0 else clip(spans, width)

    def row(self, row: Row, strip: Spans, first: int | None) -> Spans:
        attempt = _ROLES.get(row.role) or self.listing.catalog.tries[row.trial_id]
        who = (fit_name if row.variant or row.branch else fit)(f"  {_who(row)}", self.who)
        more = "»" if len(row.cells) - (first or 0) > self.strip // self.scale(row, first).size else " "
        return [
            outcome_mark("doubted" if row.doubted else row.outcome),
            Span(f" {fit_name(_name(self.listing, row), self.name)}"),
            Span(f"{who}{attempt:>4} ", "muted"),
            *(strip if row.cells else [Span(fit(_no_steps(row), self.strip), "italic faint")]),
            Span(
                f"{more}{short_amount(len(row.cells)):>4}  {_figures(row) if self.figures else ''}", "muted"
            ),
            *clip(join_within(_tags(row, self.titled), self.tags, _gap(self.titled)), self.tags),
        ]


def share_out(listing: GridListing, width: int) -> Columns:
    """Each column gets what most rows need. The strip takes what is left, up to its longest run."""
    rows = listing.sample
    name = min(max(_most([cell_len(_name(listing, row)[:200]) for row in rows], 0.95), 4), width // 4, 40)
    who = _who_width(listing, width)
    figures = width >= 150 or listing.view.sort in _BY_FIGURE
    room = max(width - name - who - _FIXED - len(_FIGURES) * figures, 12)
    lengths = [len(row.cells) for row in rows]
    marked = [row for row in rows if row.failed or row.tags or row.has_problem]
    some = marked[:: len(marked) // 200 + 1]
    short, titled = (
        max(_most([width_of(join(_tags(row, full), _gap(full))) for row in some], 0.98), _NARROWEST_TAGS)
        for full in (False, True)
    )
    least = min(max(_most(lengths, 0.9) * 2, min(_most(lengths, 1), 32)), 48)
    full = room - min(titled, _TITLE) >= least
    strip = max(room - titled, least) if full else room - min(short, room * 2 // 5)
    cell = 3 if full and _most(lengths, 1) * 3 <= strip else 2 if _most(lengths, 0.75) * 2 <= strip else 1
    strip = max(min(strip, max(_most(lengths, 1) * cell, _NARROWEST_STRIP)), 6) // cell * cell
    return Columns(listing, name, who, strip, cell, figures, room - strip, full)


def _who_width(listing: GridListing, width: int) -> int:
    """No column is spent on what the headings say. A narrow grid spends one only on variants."""
    narrow = width < 108
    rows = [row for row in listing.sample if row.role != Role.ORACLE and not (narrow and row.branch)]
    attempts = {(row.job_id, _who(row)) for row in rows}
    mixed = len(attempts) > len(dict(attempts))
    agents = {who[:200] for _, who in attempts}
    named = len(agents) > 1 and (mixed or listing.view.grouping is not Grouping.JOB)
    if not named or (narrow and not any(row.variant for row in rows)):
        return 0
    return min(max(map(cell_len, agents)) + 2, max(width // 7, 16 if narrow else 20))


def _most(sizes: list[int], share: float) -> int:
    """The size that is enough for that share of the rows."""
    return sorted(sizes)[min(int(len(sizes) * share), len(sizes) - 1)] if sizes else 0


def _name(listing: GridListing, row: Row) -> str:
    return listing.jobs[row.job_id] if listing.view.grouping is Grouping.TASK else row.task


def _who(row: Row) -> str:
    return row.branch or row.variant or f"{row.agent} {row.model.rpartition('/')[2]}".strip()


def _no_steps(row: Row) -> str:
    return "reference solution" if row.role == Role.ORACLE else "starting" * (row.outcome == "running")


def _figures(row: Row) -> str:
    tokens = "-" if row.tokens is None else short_amount(row.tokens)
    time = "-" if row.duration_s is None else short_duration(row.duration_s)
    cost = "-" if row.cost_usd is None else f"${row.cost_usd:.2f}".replace("$0.00", "<$0.01")
    return f"{tokens[:7]:>7}{time[:6]:>6}{cost[:8]:>8}  "


def _gap(titled: bool) -> str:
    return "  " if titled else " "


def _tags(row: Row, titled: bool) -> list[Spans]:
    """The most telling finding, and how many more there are."""
    parts: list[Spans] = [
        [
            Span((tag_title if titled else tag_short)(tag.tag) + "✓" * tag.by_person, "tag"),
            Span(f" +{len(row.tags) - 1}" * (len(row.tags) > 1), "muted"),
        ]
        for tag in row.tags[:1]
    ]
    if row.failed and not row.tags:
        cause = row.untagged or "its tags were rejected"
        parts.append([Span(f"untagged: {one_line(cause, 40)}" if titled else "untagged", "italic muted")])
    if row.failure_label:
        parts.append([Span(spoken(row.failure_label), "execute")])
    if row.has_problem:
        parts.append([Span("⚠ unreadable files" if titled else "⚠ files", "warn")])
    return parts
