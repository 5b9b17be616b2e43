"""Below the grid: the step under the cursor, and why its trial failed."""

from bisect import bisect_left
from functools import partial
from threading import Lock

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from store.db.database import Store
from store.queries.grid import Row
from store.queries.trials import load_trials
from store.records import StoredTrial
from store.text import one_line
from tui.drawing.calls import learn_languages
from tui.drawing.sections import Fixed
from tui.drawing.spans import Line, Span, Spans, clip, line, pattern_of, spread, width_of, wrap
from tui.drawing.steps import StepSection
from tui.drawing.suspects import suspect_line
from tui.drawing.verdict import step_link, summary, title, verifier_row
from tui.drawing.words import tag_title
from tui.reports.verdict import untagged
from tui.screens.base import ReviewScreen
from tui.screens.grid.table import GridTable
from tui.widgets.base import Panel
from tui.widgets.pager import Pager

_STALE_S = 0.3


class TrialLoader:
    """One read, shared with the trial screen. Any write to a trial gives the grid a new row to read."""

    def __init__(self, store: Store, row: Row) -> None:
        self.row = row
        self._store = store
        self._lock = Lock()
        self._stored: StoredTrial | None = None

    def result(self) -> StoredTrial | None:
        """For workers. The first reads, and a second waits for it. None if the trial has been removed."""
        with self._lock:
            if self._stored is None:
                for stored in load_trials(self._store, [self.row.trial_id]):
                    learn_languages(stored.trial)
                    self._stored = stored
            return self._stored


class _StepPreview(StepSection):
    """Only a few rows show, so what the step did comes first. Of a claim, it is what it said."""

    def lines(self, unfolded: bool) -> list[Line]:
        thought, said, did = self.parts(unfolded)
        claims = self.step.number == self.stored.review.claim_step
        body = [*(said + did if claims else did + said), *thought]
        return [Line(self.heading()), *(shown for shown in body if any(span.text for span in shown.spans))]


def _two_rows(text: Line, width: int) -> list[list[Span]]:
    rows = wrap(text, width)
    return rows if len(rows) <= 2 else [rows[0], clip([*rows[1], Span("…")], width)]


class Preview(Vertical):
    screen: ReviewScreen  # type: ignore[assignment]
    SCOPED_CSS = False
    DEFAULT_CSS = """
    Preview { height: 6; }
    .-tall Preview { height: 28%; }
    Preview #beside { display: none; width: 45%; height: 100%; }
    .-wide Preview #beside { display: block; }
    .-wide Preview #above { display: none; }
    """

    def __init__(self, table: GridTable) -> None:
        super().__init__()
        self.stored: StoredTrial | None = None
        self.behind = False
        self._table = table
        self._number = 0
        self._loader: TrialLoader | None = None
        self._jump = table.go_to_number
        self._panels = [
            Panel(self._title, ground="bar"),
            Panel(self._reason, id="above"),
            Panel(self._reasons, id="beside"),
        ]
        self.pager = Pager(marks=False)
        self.pager.can_focus = False

    def compose(self) -> ComposeResult:
        yield from self._panels[:2]
        yield Horizontal(self.pager, self._panels[2])

    def follow(self) -> None:
        """Go to the cursor. Trials load one at a time, so that a held key leaves no queue of stale work."""
        row = self._table.trial
        if row is None or (self.stored and self.stored.trial_id == row.trial_id):
            self._show(row and self.stored)
            return
        self.set_timer(_STALE_S, partial(self._give_way, row.trial_id))
        self.screen.call_after_refresh(self.fetch)

    def _give_way(self, trial_id: int) -> None:
        """While the store is slow or held, another trial's step must not pass for this one's."""
        row = self._table.trial
        if row and row.trial_id == trial_id and not (self.stored and self.stored.trial_id == trial_id):
            self._show(None)

    def loader(self, row: Row) -> TrialLoader:
        if self._loader is None or self._loader.row is not row:
            self._loader = TrialLoader(self.screen.store, row)
        return self._loader

    def fetch(self) -> None:
        """Hidden, it still reads ahead for Enter. Under another screen, it only notes that it is behind."""
        self.behind = not self.screen.is_active
        if (row := self._table.trial) and not self.behind:
            self.screen.reload(self.loader(row).result, self._fetched, "preview")

    def _fetched(self, stored: StoredTrial | None) -> None:
        if stored and self._table.trial and stored.trial_id == self._table.trial.trial_id:
            self._show(stored)

    def _show(self, stored: StoredTrial | None) -> None:
        number, pattern = self._table.step_number or 0, pattern_of(self._table.listing.view.search)
        if stored and stored is self.stored and (number, pattern) == (self._number, self.pager.pattern):
            return
        self.stored, self._number = stored, number
        steps = stored.trial.steps if stored else []
        index = min(bisect_left(steps, number, key=lambda step: step.number), len(steps) - 1)
        stepless = [line("No steps are recorded.", "muted"), Line(verifier_row(stored))] if stored else []
        nothing = Fixed(stepless, "")
        self.pager.show([_StepPreview(stored, index) if stored and steps else nothing])
        self.pager.light(pattern)
        self.pager.find(1, onward=False)
        for panel in self._panels:
            panel.redraw()

    def _title(self, width: int) -> list[Spans]:
        if self.stored:
            # Scrolling to a match takes the step's heading out of view.
            at = [Span(f" step {self._number} ", "bold")] if self.pager.pattern and self._number else []
            return [spread(title(self.stored, width - width_of(at)), at, width)]
        return [[Span(" loading…", "muted")]] if self._table.trial else []

    def _reason(self, width: int) -> list[Spans]:
        """One row: what points at this step, else the most telling finding, else what the verifier said."""
        if self.stored is None:
            return [[]]
        lines = self._tag_lines()
        return [[Span(" "), *(lines[0].spans if lines else verifier_row(self.stored, width - 1))]]

    def _tag_lines(self) -> list[Line]:
        if (stored := self.stored) is None:
            return []
        here = [(n, s) for n, s in enumerate(stored.suspects, 1) if s.step == self._number]
        lines = [suspect_line(*each) for each in here]
        lines += [
            Line(
                [
                    Span(f"⚑ {tag_title(tag.tag)}", "bold tag"),
                    step_link(tag.steps, self._jump),
                    Span(f"  {one_line(tag.reason, 400)}"),
                ],
                hang=2,
            )
            for tag in sorted(stored.tags, key=lambda tag: self._number not in tag.steps)
            if not any(suspect.reason.endswith(tag.reason) for _, suspect in here)
        ]
        if stored.trial.problem:
            lines.append(line(f"⚠ {one_line(stored.trial.problem, 400)}", "warn"))
        if cause := untagged(stored):
            lines.append(line(f"untagged: {cause}", "italic muted"))
        return lines

    def _reasons(self, width: int) -> list[Spans]:
        if self.stored is None:
            return []
        facts = [Line(row, hang=7) for row in summary(self.stored, self._jump, width)[:3]]
        tags = [tag._replace(lead=[Span(" ")]) for tag in self._tag_lines()]
        roomy = [row for shown in (*facts, Line(), *tags) for row in _two_rows(shown, width - 1)]
        if len(roomy) < self.size.height:
            return list(roomy)
        return [[*shown.lead, *shown.spans] for shown in (*facts, *tags)]

    def on_resize(self) -> None:
        self._panels[2].redraw()
