"""What to fix first: a selection's failures, grouped by what they share."""

from collections.abc import Sequence
from typing import NamedTuple

from rules.analysis import formats
from rules.analysis.jobs import Comparison
from rules.analysis.similar import merge_similar
from store.db.database import Store
from store.db.selection import Selection
from store.queries.groups import FailureGroup, Grouped, failure_groups
from store.records import Outcome, Owner
from store.text import one_line
from store.writing.merges import renew_merges
from tui.reports.blocks import (
    Block,
    Card,
    Cell,
    Column,
    GroupLink,
    Heading,
    Paragraph,
    Table,
    Tone,
    TrialLink,
    Words,
    count,
    some,
)

TITLE = "What to fix first"
_PREFIXES = {"verifier": "Verifier: ", "tool": "Tool: ", "exception": "Exception: "}
_COMMON = Heading("Also frequent", "but explaining none of the failures")
_GROUPS_IN_FULL, _COMMON_IN_FULL = 50, 10
_GROUPS_AT_LEAST = 5
_CHANGES_LISTED = 8
_REST_WIDTH = 78


class GroupChange(NamedTuple):
    """A group's share of each side's attempts, taken task by task over the tasks that both ended."""

    group: FailureGroup
    a: float
    b: float
    example: int
    """From the side that has more of it."""


def read_groups(store: Store, selection: Selection) -> Grouped:
    renew_merges(store, merge_similar)
    return failure_groups(store, selection)


def prepare_query(store: Store, sql: str) -> None:
    """Merge the new messages, if a person's query will read them."""
    if "failure_groups" in sql.lower() or "symptoms" in sql.lower():
        renew_merges(store, merge_similar)


def title_of(group: FailureGroup) -> str:
    if group.kind == "tag" and group.owner == Owner.MODEL:
        return f"{group.title}, no cause found"
    return _PREFIXES.get(group.kind, "") + group.title


def scope(found: Grouped) -> str:
    return f"{formats.counted(found.failures, 'failure')}, each counted once"


def listed(found: Grouped, groups: int, common: int) -> list[FailureGroup | Heading]:
    return [*found.groups[:groups], *[_COMMON] * bool(found.common[:common]), *found.common[:common]]


def groups_table(entries: Sequence[FailureGroup | Heading]) -> Table:
    columns = [Column("", "<", clip=True), *map(Column, ("fails", "also", "passes", "tasks", "example"))]
    if not any(isinstance(each, FailureGroup) and _also(each) for each in entries):
        shown = [0, 1, 3, 4, 5]
    else:
        shown = list(range(len(columns)))
    return Table(columns, [each if isinstance(each, Heading) else _row(each) for each in entries]).only(shown)


def top_groups(found: Grouped, lines: int) -> list[Block]:
    """The table takes about so many lines."""
    if not found.failures and not found.common:
        return []
    needed = min(len(found.groups) + bool(found.ungrouped), _GROUPS_AT_LEAST + 1)
    common = min(len(found.common), 2, max(lines - needed - 1, 0))
    groups = max(lines - common - bool(common), 1)
    if len(found.groups) + bool(found.ungrouped) > groups > 1:
        groups -= 1
    entries = listed(found, groups, common)
    if rest := _rest(found, groups):
        entries.insert(min(groups, len(found.groups)), Heading("", rest))
    return [Heading(TITLE, scope(found)), groups_table(entries)]


def groups_page(found: Grouped) -> list[Block]:
    """The table, then a card for each of its rows."""
    if not found.failures and not found.common:
        return []
    entries = listed(found, _GROUPS_IN_FULL, _COMMON_IN_FULL)
    blocks: list[Block] = [Heading(TITLE, scope(found)), groups_table(entries)]
    if rest := _rest(found, _GROUPS_IN_FULL):
        blocks.append(Paragraph(rest, Tone.DIM))
    return blocks + [group_card(each, found) for each in entries if isinstance(each, FailureGroup)]


def group_card(group: FailureGroup, found: Grouped) -> Card:
    seen = f"In {group.failures:,} of {formats.counted(found.failures, 'failure')}"
    if group.passes is not None and found.passes:
        seen += f" and {group.passes:,} of {found.passes:,} passing runs"
    if elsewhere := _also(group):
        seen += f" ({elsewhere:,} counted elsewhere)"
    owner = f" Likely owner: {group.owner}." if group.owner else ""
    command = f"runner show {group.example}" + ("" if group.step is None else f" --step {group.step}")
    example = Words(command, Tone.ACCENT, link=TrialLink(group.example, group.step))
    facts: list[list[Cell]] = [
        [Words("tasks", Tone.DIM), some(group.tasks)],
        [Words("example", Tone.DIM), example],
        [Words("reason", Tone.DIM), group.reason or ""],
        [Words("evidence", Tone.DIM), group.evidence],
    ]
    table = Table([Column("", "<")] * 2, [fact for fact in facts if fact[1]])
    return Card(Words(title_of(group), Tone.STRONG), [Paragraph(f"{seen}.{owner}"), table], _link(group))


def group_changes(store: Store, compared: Comparison) -> list[GroupChange]:
    """The largest change first."""
    tasks = [
        [[each.trial_id for each in side if each.outcome != Outcome.UNKNOWN] for side in (task.a, task.b)]
        for task in compared.tasks
    ]
    tasks = [sides for sides in tasks if all(sides)]
    weights = {
        trial_id: (n, 1 / len(side) / len(tasks))
        for sides in tasks
        for n, side in enumerate(sides)
        for trial_id in side
    }
    if not weights:
        return []
    found = read_groups(store, Selection(trial_ids=tuple(weights)))
    changes = []
    for group in (*found.groups, *found.common):
        shares = [0.0, 0.0]
        for side, weight in map(weights.__getitem__, group.trial_ids):
            shares[side] += weight
        a, b = (round(share, 9) for share in shares)
        if a != b:
            example = next(n for n in (group.example, *group.trial_ids) if weights[n][0] == (b > a))
            changes.append(GroupChange(group, a, b, example))
    return sorted(changes, key=lambda change: -round(abs(change.b - change.a), 9))


def changes_page(changes: Sequence[GroupChange]) -> list[Block]:
    causes = [change for change in changes if change.group.explains][:_CHANGES_LISTED]
    rows: list[Sequence[Cell] | Heading] = [*map(_change, sorted(causes, key=lambda c: c.a - c.b))]
    if common := [change for change in changes if not change.group.explains][:2]:
        rows += [Heading(_COMMON.text, "in any run, passed or failed"), *map(_change, common)]
    columns = [Column("", "<", clip=True), *map(Column, ("A", "B", "points", "example"))]
    return Table(columns, rows).titled("Causes that grew and shrank", "share of attempts; each failure once")


def _change(change: GroupChange) -> list[Cell]:
    points = Words(
        formats.points(100 * (change.b - change.a)), Tone.BAD if change.b > change.a else Tone.GOOD
    )
    example = Words(str(change.example), Tone.DIM, link=TrialLink(change.example))
    return [title_of(change.group), formats.percent(change.a), formats.percent(change.b), points, example]


def _link(group: FailureGroup) -> GroupLink:
    return GroupLink("group", title_of(group))


def _also(group: FailureGroup) -> int:
    return group.failures - group.explains if group.explains else 0


def _row(group: FailureGroup) -> list[Cell]:
    also = _also(group)
    return [
        Words(title_of(group), link=_link(group)),
        count(group.explains, Tone.BAD) if group.explains else count(group.failures),
        Words(f"+{also:,}" if also else "", Tone.DIM),
        Words(formats.UNKNOWN, Tone.DIM) if group.passes is None else count(group.passes),
        count(len(group.tasks)),
        Words(str(group.example), Tone.DIM, link=TrialLink(group.example, group.step)),
    ]


def _rest(found: Grouped, shown: int) -> str:
    """One line on the failures that the first groups leave."""
    others = sorted(found.groups[shown:], key=lambda group: -group.explains)
    left = sum(group.explains for group in others) + found.ungrouped
    named = [f"{title_of(group)} ({group.explains:,})" for group in others[:10]]
    said = f"and {formats.counted(left, 'more failure')}: {', '.join(named) or 'in no group'}"
    return one_line(said, _REST_WIDTH) if left else ""
