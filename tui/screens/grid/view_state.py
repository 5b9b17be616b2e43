"""How the user has asked to see the trials."""

from dataclasses import dataclass, field, replace

from textual.message import Message

from store.db.selection import Selection
from store.queries.grid import Row
from store.queries.search import Hits
from tui.screens.grid.facets import WHO_AND_WHAT, Facet, Grouping

_FAILURES = (Facet("outcome", "failed"), Facet("outcome", "errored"))
_PASSES = (Facet("outcome", "passed"),)


@dataclass(frozen=True, slots=True)
class ViewState:
    paths: tuple[str, ...] = ()
    facets: tuple[Facet, ...] = ()
    query: Hits | None = None
    """The trials and steps that an SQL result named."""
    sql: str = ""
    group: str = ""
    """The title of the group of failures that named them instead."""
    search: str = ""
    hits: Hits = field(default_factory=dict)
    searching: bool = False
    sort: str = "task"
    grouping: Grouping = Grouping.JOB

    def found(self, row: Row) -> list[int]:
        """Where the steps that the search or the query names lie in the row."""
        hits = self.hits if self.search else self.query or {}
        return [row.place(number) for number in hits.get(row.trial_id, ())] if row.cells else []

    def starts(self, row: Row) -> list[int]:
        """Where to start in the row: at a finding that is filtered for, else a suspect, else any finding."""
        wanted = (tag for tag in row.tags if Facet("tag", tag.tag) in self.facets)
        filtered = sorted(row.place(number) for tag in wanted for number in tag.steps)
        return filtered or [*map(row.place, row.suspects)] or row.tagged()

    def scope(self) -> "ViewState":
        """With only the filters that say whose runs these are, and none on how they went."""
        facets = tuple(facet for facet in self.facets if facet.field in WHO_AND_WHAT)
        return ViewState(self.paths, facets, sort=self.sort, grouping=self.grouping)

    def selection(self) -> Selection:
        def chosen(field: str) -> tuple[str, ...]:
            return tuple(str(facet.value) for facet in self.facets if facet.field == field)

        return Selection(
            job_ids=tuple(map(int, chosen("job"))),
            tasks=chosen("task"),
            agents=chosen("agent"),
            models=chosen("model"),
            variants=chosen("variant"),
            paths=self.paths,
        )

    def toggled(self, facet: Facet) -> "ViewState":
        kept = tuple(chosen for chosen in self.facets if chosen != facet)
        return replace(self, facets=kept if kept != self.facets else (*kept, facet))

    def with_next_outcomes(self) -> "ViewState":
        now = tuple(facet for facet in self.facets if facet.field == "outcome")
        others = tuple(facet for facet in self.facets if facet not in now)
        return replace(self, facets=(*{(): _FAILURES, _FAILURES: _PASSES}.get(now, ()), *others))

    def with_next_grouping(self) -> "ViewState":
        ways = list(Grouping)
        return replace(self, grouping=ways[(ways.index(self.grouping) + 1) % len(ways)])


@dataclass
class ShowInGrid(Message):
    """Any screen may post this, to go back to the grid and have it show just some trials."""

    facets: tuple[Facet, ...] = ()
    query: Hits | None = None
    sql: str = ""
    cursor: tuple[int, int | None] | None = None
    """A trial's id and a step's number."""
    group: str = ""
    """The title of `query`, which then narrows the grid's scope and does not replace it."""
