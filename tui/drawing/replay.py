"""A replay's verdicts, in rows that line up with a trial's steps."""

from collections.abc import Sequence

from store.records import Replay
from tui.drawing.cells import Scale, under_strip
from tui.drawing.spans import Span, Spans
from tui.reports.replay import TONES, Row, findings_of


def verdict_rows(replay: Replay, rows: Sequence[Row], scale: Scale, most: int) -> list[Spans]:
    """The task's row, then up to `most` tests. A slot of several steps shows the last of them."""

    def marks(title: str, row: Row) -> Spans:
        shown = (row.marks[slot[-1]] for slot in scale.slots())
        return under_strip(title, [Span(mark.text, mark.tone.value) for mark in shown], scale)

    task, *tests = rows
    found = ", ".join(findings_of(replay))
    if replay.difference:
        found += f"; first differs at step {replay.difference.step}"
    status = Span(replay.status.value, TONES[replay.status].value)
    drawn: list[Spans] = [[*marks("task", task), status, Span(f": {found}", "muted")]]
    for n, test in enumerate(tests[:most]):
        title = "tests" if n == 0 else f"+{len(tests) - most}" if n == most - 1 < len(tests) - 1 else ""
        name = test.name.removeprefix("test_")
        drawn.append([*marks(title, test), Span(name), Span(f"  {test.note}", "muted")])
    return drawn
