"""The workspace pane: the files at this step, and what the step did to them."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Container, Vertical

from rules.workspace import TreeRow, blind_spot, files_at, step_diffs, tree
from store.records import Change, Fidelity, FileChange, StoredTrial
from tui.drawing.code import diff_lines, numbered
from tui.drawing.sections import Fixed
from tui.drawing.spans import Line, Span, Spans, fit, join, line, spread, wrap
from tui.keys import KEYS
from tui.screens.base import ReviewScreen
from tui.widgets.base import Panel
from tui.widgets.pager import Pager
from tui.widgets.rows import Rows

_CHANGES = {
    Change.CREATED: Span("+", "bold good"),
    Change.MODIFIED: Span("~", "bold warn"),
    Change.DELETED: Span("-", "bold bad"),
}
_SURE = {Fidelity.EXACT: "good", Fidelity.PARTIAL: "warn", Fidelity.UNKNOWN: "muted"}


class FileTree(Rows):
    entries: list[TreeRow] = []  # noqa: RUF012
    step: int | None = None

    @property
    def file(self) -> FileChange | None:
        return self.entries[self.cursor].file if self.entries else None

    def selectable(self, index: int) -> bool:
        return self.entries[index].file is not None

    def row(self, index: int, width: int) -> Spans:
        depth, name, file = self.entries[index]
        if file is None:
            return [Span(fit(" " * (2 + depth) + name, width), "muted")]
        now = file.step == self.step
        ink = "strike muted" if file.change is Change.DELETED else "bold" if now else ""
        sure = (
            f" {file.fidelity} "
            if width > 40
            else {Fidelity.PARTIAL: " ≈", Fidelity.UNKNOWN: " ?"}.get(file.fidelity, "")
        )
        right = [
            Span(f" step {file.step}" if width > 40 else "", "muted"),
            Span(sure.ljust(9 * (width > 40)), _SURE[file.fidelity]),
        ]
        return spread(
            [_CHANGES[file.change] if now else Span(" "), Span(" " * (1 + depth)), Span(name, ink)],
            right,
            width,
        )


class Workspace(Vertical):
    screen: ReviewScreen  # type: ignore[assignment]
    SCOPED_CSS = False
    BINDINGS = KEYS["Workspace"]
    DEFAULT_CSS = """
    Workspace > Container { layout: horizontal; }
    Workspace FileTree { width: 30%; border-right: solid $foreground 20%; }
    .-tall Workspace > Container { layout: vertical; }
    .-tall Workspace FileTree {
        width: 100%; height: auto; min-height: 2; max-height: 35%;
        border-right: none; border-bottom: solid $foreground 20%;
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.files = FileTree()
        self.pager = Pager(marks=False)
        self._caveat = Panel(
            lambda width: list(wrap(line(self._blind_spot, "italic muted", [Span(" ")]), width))
        )
        self._blind_spot = ""
        self._stored: StoredTrial | None = None
        self._whole = False

    def compose(self) -> ComposeResult:
        yield Container(self.files, self.pager)
        yield self._caveat

    def show(self, stored: StoredTrial, number: int | None) -> None:
        def listed() -> tuple[list[TreeRow], str]:
            return tree(files_at(stored.review.files, number)), blind_spot(stored.trial)

        def take(found: tuple[list[TreeRow], str]) -> None:
            before, moved = self.files.file, number != self.files.step
            self.files.entries, self._blind_spot = found
            self.files.step, self.files.notice = number, [line(" No file yet.", "muted")]
            files = [(n, entry.file) for n, entry in enumerate(self.files.entries) if entry.file]
            changed = [n for n, file in files if file.step == number and not file.path.endswith("/")]
            same = [n for n, file in files if before and file.path == before.path]
            latest = [n for n, _ in sorted(files, key=lambda item: -item[1].step)]
            keep = same if not moved or set(same) & set(changed) else []
            self.files.show(len(self.files.entries), (keep or changed or same or latest or [0])[0])
            self.files.refresh(layout=True)
            self._caveat.redraw()
            self._read()

        if stored is not self._stored or number != self.files.step or self.screen.loading_now("files"):
            self._stored = stored
            self.screen.load(listed, take, "files")

    def _read(self) -> None:
        if self._stored:
            work = partial(_content, self._stored, self.files.file, self.files.step, self._whole)
            self.screen.load(work, self._take_content, "file")

    def _take_content(self, content: Fixed) -> None:
        if [content] != self.pager.sections:
            self.pager.show([content])

    def on_rows_moved(self) -> None:
        self._read()

    def on_rows_chosen(self) -> None:
        self.pager.focus()

    def action_toggle_diff(self) -> None:
        self._whole = not self._whole
        self._read()


def _content(stored: StoredTrial, file: FileChange | None, number: int | None, whole: bool) -> Fixed:
    """The diff if this step changed the file, and else its content; `whole` asks for the other of the two."""
    if file is None:
        later = (
            "A later step changes one: > goes there."
            if stored.review.files
            else "The trial shows no change to any file."
        )
        return Fixed([line(later, "muted")], "")
    as_diff = (file.step == number) != whole
    facts = [Span(f"{file.change} at step {file.step}", "muted"), Span(file.fidelity, _SURE[file.fidelity])]
    facts += [Span(file.note, "muted")] if file.note else []
    head = [
        Line([Span(file.path, "bold")], ground="panel"),
        Line(join([fact] for fact in facts), ground="panel"),
    ]
    if as_diff:
        diffs = step_diffs([change for change in stored.review.files if change.path == file.path], file.step)
        hunks = [text.removesuffix("\r") for diff in diffs for text in diff.lines()]
        if hunks and any(diff.change is Change.MODIFIED and diff.before is None for diff in diffs):
            head.append(line("What it held before is not known, so this is the whole file.", "warn"))
        elif hunks:
            return Fixed([*head, *diff_lines(hunks, file.path)], "\n".join(hunks))
    if file.content:
        return Fixed([*head, *numbered(file.content, file.path)], file.content)
    if file.change is Change.DELETED or file.path.endswith("/"):
        return Fixed(head, "")
    return Fixed(
        [*head, line("Its content is not known." if file.content is None else "It is empty.", "muted")], ""
    )
