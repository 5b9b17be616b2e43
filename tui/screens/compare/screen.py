"""Choosing what to compare: two jobs or variants, an experiment, or the harnesses of a benchmark."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from textual.app import ComposeResult

from rules.analysis import formats
from store.db.database import Store
from store.queries import scores
from store.queries.names import job_names
from store.queries.routers import routers_folder
from tui.drawing.spans import Span, Spans, spread
from tui.keys import KEYS
from tui.reports.blocks import some
from tui.reports.sides import Side, jobs, variants
from tui.screens.base import ReviewScreen, badge
from tui.screens.compare.jobs import JobsScreen
from tui.widgets.base import Panel
from tui.widgets.dialogs import Choice, Picker
from tui.widgets.rows import Rows


class Option(NamedTuple):
    job_id: int
    name: str
    note: str
    figure: str
    opens: Side | tuple[Any, ...]
    """A side to compare, or the name of a screen and its arguments."""


def options(store: Store) -> list[Option]:
    """Newest job first."""
    counts = scores.arms(store)
    whole = jobs(counts)
    kinds = scores.job_kinds(store)
    names = job_names((job.job_id, job.name) for job in kinds)

    def side(job_id: int, side: Side, name: str) -> Option:
        passed, scored, planned = (sum(counts[arm][n] for arm in side.arms) for n in range(3))
        figure = f"{passed:,}/{scored:,} {formats.percent(passed / scored):>6}" if scored else "none scored"
        unscored = f"{planned - scored:,} unscored · " if 0 < scored < planned else ""
        return Option(job_id, name, some(side.actors, 2), unscored + figure, side)

    found = []
    for job_id, _, _, branches, harnesses in reversed(kinds):
        name, job = names[job_id], whole.get(job_id)
        if branches:
            size = formats.counted(branches, "pair")
            found.append(Option(job_id, name, "rescue and harm", size, ("experiment", job_id)))
        for path in sorted(routers_folder(store, job_id).glob("[!.]*")) if branches else ():
            opens = ("router", job_id, path)
            found.append(Option(job_id, f"{path.name} on {name}", "router", "policies", opens))
        if job and harnesses:
            found.append(Option(job_id, name, "model × harness", "heat map", ("harness", job)))
        if job:
            found.append(side(job_id, job, name))
            if len(own := variants(job)) > 1:
                found += [side(job_id, each, f"  {each.name.removeprefix(job.name)}") for each in own]
    return found


class OptionRows(Rows):
    options: Sequence[Option] = ()
    first: Side | None = None
    _widths = (0, 0)

    def take(self, options: Sequence[Option], cursor: int) -> None:
        self.options = options
        self._widths = (
            max((len(option.name) for option in options), default=0),
            max((len(option.note) + len(option.figure) for option in options), default=0),
        )
        self.show(len(options), cursor)

    def row(self, index: int, width: int) -> Spans:
        option = self.options[index]
        is_side = isinstance(option.opens, Side)
        mark = Span("A " if option.opens == self.first else "  " if is_side else "◈ ", "bold accent")
        names, rest = self._widths
        width = min(width, names + rest + 12)
        name = Span(option.name.ljust(min(names, width // 3)), "" if option.name.startswith(" ") else "bold")
        note = Span(f"  {option.note}", "muted" if is_side else "accent")
        return spread([mark, name, note], [Span(f" {option.figure} ", "" if is_side else "accent")], width)


class CompareScreen(ReviewScreen):
    BINDINGS = KEYS["Choosing"]
    opened_by = "compare"

    def __init__(self, job_id: int | None = None) -> None:
        super().__init__()
        self._start = job_id
        self._rows = OptionRows()
        self._loaded = False
        self._question = Panel(self._ask, ground="panel")

    def body(self) -> ComposeResult:
        yield from (self._question, self._rows)

    def on_mount(self) -> None:
        self._rows.focus()
        self.store_changed()

    def store_changed(self) -> None:
        self.reload(partial(options, self.store), self._show)

    def _show(self, found: list[Option]) -> None:
        def key(option: Option) -> object:
            return option.job_id, option.name, isinstance(option.opens, Side)

        rows, keys = self._rows, [*map(key, found)]
        if rows.options and (was := key(rows.options[rows.cursor])) in keys:
            cursor = keys.index(was)
        else:
            cursor = next((n for n, option in enumerate(found) if option.job_id == self._start), 0)
        self._loaded = True
        rows.take(found, cursor)
        self._question.redraw()

    def _ask(self, width: int) -> list[Spans]:
        if first := self._rows.first:
            said = f"Now choose B, to judge against {first.name}."
        elif self._loaded and not self._rows.options:
            said = "There is nothing to compare yet. i imports a job."
        elif all(isinstance(option.opens, Side) for option in self._rows.options):
            said = "Choose the baseline, A."
        else:
            said = "Choose the baseline, A, or open a ◈ report."
        return [[badge("Compare"), Span(f" {said}")]]

    def on_rows_chosen(self) -> None:
        if self.is_active:
            self._take(self._rows.options[self._rows.cursor])

    def action_find(self) -> None:
        def label(option: Option) -> Spans:
            name = option.opens.name if isinstance(option.opens, Side) else option.name
            return [Span(name), Span(f"  {option.note}", "muted")]

        choices = [Choice(option, label(option), option.figure) for option in self._rows.options]
        self.app.ask(Picker("Choose B" if self._rows.first else "Choose A", choices, typed=True), self._take)

    def _take(self, option: Option) -> None:
        if option in self._rows.options:
            self._rows.move_to(self._rows.options.index(option))
        chosen, first = option.opens, self._rows.first
        if not isinstance(chosen, Side):
            self.open(*chosen)
        elif first is None or first == chosen:
            self._mark(None if first else chosen)
        elif set(first.arms) & set(chosen.arms):
            self.say("These two hold the same trials. Choose another.")
        else:
            self._mark(None)
            self.app.push_screen(JobsScreen(first, chosen))

    def _mark(self, side: Side | None) -> None:
        self._rows.first = side
        self._rows.redraw()
        self._question.redraw()

    def action_back(self) -> None:
        if self._rows.first:
            self._mark(None)
        else:
            super().action_back()
