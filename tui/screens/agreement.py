"""The agreement screen: how each rule has fared against people's labels."""

from textual.app import ComposeResult

from rules.analysis.agreement import CAVEAT, Agreement, RuleAgreement, agreement
from rules.analysis.formats import counted
from rules.own_rules import ALL_RULES
from store.queries.labels import judgements
from tui.drawing.spans import Line, Span, Spans, fit, line, text_in, wrap
from tui.drawing.words import tag_title
from tui.screens.base import ReviewScreen, badge
from tui.screens.grid.facets import Facet
from tui.screens.grid.view_state import ShowInGrid
from tui.widgets.base import Panel
from tui.widgets.rows import Rows

_TITLES = f" {'rule':<26}{'right':>6}{'wrong':>6}{'missed':>7}  {'precision':<16}{'recall':<16}"
_MARGIN = (Span(" "),)


def _share(share: float | None) -> list[Span]:
    if share is None:
        return [Span(f"{'-':>4}{'':12}", "muted")]
    filled = round(share * 8)
    ink = "good" if share >= 0.8 else "warn" if share >= 0.5 else "bad"
    return [Span(f"{share:>4.0%} "), Span("━" * filled, ink), Span("─" * (8 - filled) + "   ", "faint")]


class RuleTable(Rows):
    rules: list[RuleAgreement] = []  # noqa: RUF012

    def row(self, index: int, width: int) -> Spans:
        rule = self.rules[index]
        tallies = ((rule.confirmed, 6, "good"), (rule.rejected, 6, "bad"), (rule.missed, 7, "warn"))
        return [
            Span(fit(tag_title(rule.tag), 26), "tag"),
            *(Span(f"{n:>{size},}", ink if n else "muted") for n, size, ink in tallies),
            Span("  "),
            *_share(rule.precision),
            *_share(rule.recall),
        ]


class AgreementScreen(ReviewScreen):
    opened_by = "agreement"

    DEFAULT_CSS = "RuleTable { max-height: 60%; } #notes { height: 1fr; }"

    def __init__(self) -> None:
        super().__init__()
        self._found = Agreement()
        self._table = RuleTable()
        self._title = Panel(self._draw_title, ground="panel")
        self._notes = Panel(self._draw_notes, id="notes")

    def body(self) -> ComposeResult:
        yield from (self._title, Panel(lambda _: [[], [Span(_TITLES, "muted")]]), self._table, self._notes)

    def on_screen_resume(self) -> None:
        self.store_changed()

    def store_changed(self) -> None:
        self.reload(lambda: agreement(judgements(self.store)), self._take)

    def _take(self, found: Agreement) -> None:
        self._found, self._table.rules = found, list(found.rules.values())
        self._table.styles.height = len(found.rules)
        self._table.show(len(found.rules), self._table.cursor)
        self._title.redraw()
        self._notes.redraw()

    def _draw_title(self, width: int) -> list[Spans]:
        about = f"  the rules against the labels on {counted(self._found.trials, 'trial')}"
        return [[badge("Agreement"), Span(about)]]

    def _draw_notes(self, width: int) -> list[Spans]:
        found, about = self._found, ALL_RULES.get(list(self._found.rules)[self._table.cursor])
        notes = [Line()]
        if found.claims_labelled:
            claims = (
                f"Claims that the rules read as labelled: {found.claims_agreed} of {found.claims_labelled}."
            )
            notes += [line(claims, "", _MARGIN), Line()]
        if not found.trials:
            first = "No labels yet. In the grid, r goes to a failure, a confirms its tag and x rejects it."
            notes += [line(first, "warn", _MARGIN), Line()]
        if about:
            notes += [line(about.question, "bold", _MARGIN), line(about.explanation, "", _MARGIN), Line()]
        notes.append(line(CAVEAT, "italic muted", _MARGIN))
        return [row for note in notes for row in wrap(note, min(width - 1, 100))]

    def on_rows_moved(self) -> None:
        self._notes.redraw()

    def on_rows_chosen(self) -> None:
        self.post_message(ShowInGrid((Facet("tag", self._table.rules[self._table.cursor].tag),)))

    def selected_text(self) -> str:
        rows = (self._table.row(n, 80) for n in range(self._table.length))
        return "\n".join([_TITLES[1:], *map(text_in, rows)])
