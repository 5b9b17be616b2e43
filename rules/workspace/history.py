"""The list of changes: one row for each step and path."""

from dataclasses import replace

from rules.workspace.text import Text
from store.records import Change, Fidelity, FileChange

MAX_OLD_VERSIONS = 16_000_000
"""Characters kept of one trial's earlier versions. Past it each file keeps only its latest."""


class History:
    def __init__(self) -> None:
        self.step = 0
        self._rows: dict[tuple[int, str], FileChange] = {}
        self._latest: dict[str, FileChange] = {}
        self._touched: dict[str, FileChange] = {}
        self._old_versions = 0

    def changes(self) -> list[FileChange]:
        return list(self._rows.values())

    def write(self, path: str, text: Text, existed: bool, before: str | None = None) -> None:
        """`before` is the old text, for when no earlier row holds it."""
        first = self._touched.get(path)
        if first and first.change is not Change.DELETED:
            change, before = first.change, first.before
        else:
            change = Change.MODIFIED if existed or first else Change.CREATED
        self._touched[path] = FileChange(
            self.step, path, change, text.value, text.fidelity, note=text.doubt, before=before
        )

    def mark(self, path: str, change: Change, doubt: str) -> None:
        """A change that has no content: a deletion, or a new folder."""
        first = self._touched.pop(path, None)
        if (
            change is Change.DELETED
            and first
            and first.change is Change.CREATED
            and not doubt
            and path not in self._latest
        ):
            return
        fidelity = Fidelity.PARTIAL if doubt else Fidelity.EXACT
        self._touched[path] = FileChange(self.step, path, change, None, fidelity, note=doubt)

    def adopt(self, change: FileChange) -> None:
        self._touched[change.path] = replace(change, step=self.step)

    def lists(self, path: str) -> bool:
        row = self._touched.get(path) or self._latest.get(path)
        return row is not None and row.change is not Change.DELETED

    def buried(self, path: str) -> bool:
        """Its last row says that it was deleted."""
        return (path in self._touched or path in self._latest) and not self.lists(path)

    def give_up(self, path: str, why: str) -> None:
        """Nothing is known from this step on. A last row says so."""
        self._touched = {}
        for known in self._latest:
            self.doubt(known, why)
        self.write(path, Text(None, why), existed=True)
        self.end_step()

    def doubt(self, path: str, doubt: str) -> None:
        if row := self._touched.get(path):
            if row.fidelity is Fidelity.EXACT:
                row.fidelity, row.note = Fidelity.PARTIAL, doubt
        elif (row := self._latest.get(path)) and row.doubted_at is None:
            row.doubted_at = self.step

    def end_step(self) -> None:
        if not self._touched:
            return
        # A new folder needs no row of its own once a file shows it.
        filled = {path.rstrip("/").rpartition("/")[0] + "/" for path in self._touched}
        for path, row in self._touched.items():
            if row.change is Change.CREATED and path in filled and path not in self._latest:
                continue
            old = self._latest.get(path)
            if old and not row.recorded:
                if old.change is not Change.DELETED and row.change is Change.CREATED:
                    row.change = Change.MODIFIED
                if row.before == old.content:
                    row.before = None
                self._retire(old)
            self._rows[row.step, path] = self._latest[path] = row
        self._touched = {}

    def _retire(self, row: FileChange) -> None:
        self._old_versions += len(row.content or "") + len(row.before or "")
        if self._old_versions > MAX_OLD_VERSIONS and row.content:
            row.content = row.before = None
            row.fidelity, row.note = Fidelity.UNKNOWN, "not kept: this trial has too many earlier versions"
