"""One export: which trials, in which format, to where."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rules.analysis.formats import counted
from runner.cli.options import Format
from runner.cli.output import print_rows, say
from runner.cli.progress import progress_bar
from store.db.database import Store
from store.db.selection import Selection
from store.export.choices import ExportFormat, View
from store.export.spreadsheet import write_csv
from store.export.tables import ViewExport, write_parquet
from store.export.target import check_target, draft_of
from store.export.trajectories import atif_text, write_folder
from store.queries.trials import load_trial, load_trials
from store.records import StoredTrial, UserError

_SUFFIXES = {".csv": ExportFormat.CSV, ".parquet": ExportFormat.PARQUET, ".json": ExportFormat.ATIF}


@dataclass(slots=True)
class Export:
    store: Store
    selection: Selection
    target: Path | None
    """None for stdout."""
    masked: bool
    force: bool

    def write(self, format: ExportFormat | None, view: View | None) -> None:
        suffix = self.target.suffix.lower() if self.target else ".csv"
        unknown_ending = not format and suffix not in _SUFFIXES and suffix[1:].isalpha()
        format = format or _SUFFIXES.get(suffix, ExportFormat.ATIF)
        if format is ExportFormat.ATIF and view:
            raise UserError(
                "--view is for tables. End the file's name in .csv or .parquet, or give --format."
            )
        one_file = format is not ExportFormat.ATIF or self.target is None or suffix == ".json"
        if self.target:
            check_target(self.store, self.target, folder=not one_file, force=self.force)
            # Whoever asks for out.xlsx does not mean a folder of ATIF files by that name.
            if unknown_ending and not self.target.is_dir():
                raise UserError(
                    f"There is no {suffix} export. End the name in .csv, .parquet or .json, or give --format."
                )
        where, params = self.selection.where()
        ids = [
            row[0]
            for row in self.store.query(f"select trial_id from trials where {where} order by 1", params)
        ]
        if not ids:
            raise UserError("No trial matches. `runner summary` shows what the store holds.")

        if format is not ExportFormat.ATIF:
            done = self._table(ViewExport(self.store, view or View.TRIALS, ids, self.masked), format)
        elif self.target and not one_file:
            with progress_bar("exporting") as progress:
                written = write_folder(self._counted(ids, progress), self.target, masked=self.masked)
            done = counted(written, "trial")
        else:
            done = self._trajectory(ids)
        if self.target:
            say(f"Wrote {done} to {self.target}, with {'keys' if self.masked else 'nothing'} masked.")

    def _table(self, table: ViewExport, format: ExportFormat) -> str:
        if self.target is None:
            if format is ExportFormat.PARQUET:
                raise UserError("Parquet needs a file. Add -o FILE.parquet.")
            print_rows(list(table.columns()), table.rows(), Format.CSV)
        else:
            with draft_of(self.target.resolve()) as draft:
                if format is ExportFormat.PARQUET:
                    write_parquet(table, draft)
                else:
                    with draft.open("w", encoding="utf-8", newline="") as file:
                        write_csv(file, list(table.columns()), table.rows())
        return f"{counted(table.count, 'row')} of {table.view}"

    def _trajectory(self, ids: list[int]) -> str:
        if len(ids) > 1:
            raise UserError(
                f"An ATIF file holds one trial, and {len(ids):,} match. Give -o FOLDER, or --trial."
            )
        text = atif_text(load_trial(self.store, ids[0]), masked=self.masked)
        if self.target is None:
            sys.stdout.write(text)
        else:
            with draft_of(self.target.resolve()) as draft:
                draft.write_text(text)
        return "1 trial"

    def _counted(self, ids: list[int], progress: Callable[[int, int], None]) -> Iterator[StoredTrial]:
        for done, stored in enumerate(load_trials(self.store, ids), 1):
            yield stored
            progress(done, len(ids))
