"""What to fix first: the groups of failures. Enter shows one in the grid."""

from collections.abc import Sequence

from store.queries.groups import FailureGroup, Grouped
from tui.reports import groups
from tui.reports.blocks import Block, Heading, Table
from tui.screens.grid.view_state import ShowInGrid
from tui.screens.table_screen import TableScreen


def _entries(found: Grouped) -> list[FailureGroup | Heading]:
    return groups.listed(found, groups=500, common=50)


class GroupsScreen(TableScreen[Grouped]):
    opened_by = "groups"
    name_shown = groups.TITLE
    nothing = "There are no failures to group."

    def read(self) -> Grouped:
        return groups.read_groups(self.store, self.selection)

    def table(self, result: Grouped, width: int) -> Table:
        return groups.groups_table(_entries(result))

    def remark(self, result: Grouped) -> str:
        return groups.scope(result) + f"; {result.ungrouped:,} in no group" * bool(result.ungrouped)

    def detail(self, result: Grouped, index: int) -> Sequence[Block]:
        group = _entries(result)[index]
        return [groups.group_card(group, result)] if isinstance(group, FailureGroup) else []

    def on_rows_chosen(self) -> None:
        if self.result and isinstance(group := _entries(self.result)[self.rows.cursor], FailureGroup):
            hits: dict[int, list[int]] = {trial_id: [] for trial_id in group.trial_ids}
            cursor = group.example, group.step
            self.post_message(ShowInGrid(query=hits, cursor=cursor, group=groups.title_of(group)))
