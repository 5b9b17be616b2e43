"""Finding the trials under some paths. A trial's folder is listed, not read."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from store.readers import layout, loose, terminal_bench, tree
from store.readers.compression import MAX_BYTES, is_archive, plain_name
from store.readers.files import Files, located
from store.readers.rows.listing import Row
from store.readers.rows.reading import reports_of
from store.records import UserError
from store.records.row_fields import USUAL_FIELDS, RowFields

_NEVER_TRIALS = {".git", ".venv", "node_modules", "__pycache__", "__MACOSX"}
# Harnesses log each request to the model, with the messages so far.
_NEVER_TRIALS |= {"llm_completions", "debug.json"}
_OTHER_ARCHIVES = (".7z", ".rar", ".lz4", ".br", ".zip.001", ".z01")
_OTHER_ARCHIVE = "packed in a way that is not read; unpack it and import the folder"
_USUAL_RATIO = 10

type Skip = Callable[[str, str], None]
"""Called with the path and the cause of each thing that could hold trials and gives none."""
type Recall = Callable[[str], dict[str, str]]
"""The stamps of the trials that are already stored from a source, by path."""


@dataclass(frozen=True, slots=True)
class Found:
    path: str
    """The absolute folder or file. In an archive, the archive's path and then the member's."""
    stamp: str
    """Changes whenever anything that `read` uses changes."""
    size: int
    """Roughly the bytes that `read` will take in."""
    seems_oracle: bool = False
    packed: bool = False
    """Its size is a guess."""
    recalled: bool = False
    """Its archive has not changed, and was not opened."""
    row: Row | None = None
    """For one of the many trials in a file."""
    fields: RowFields | None = None
    """For a file that is one conversation."""


def discover(
    paths: Iterable[str | Path],
    skip: Skip = lambda path, cause: None,
    recall: Recall = lambda source: {},
    fields: RowFields = USUAL_FIELDS,
) -> Iterator[Found]:
    """Each trial once, however the paths overlap. A row stands for its whole file."""
    folders, named = [], []
    # A glob names thousands of files in one folder.
    is_trial = cache(_is_trial)
    for given in paths:
        path = located(given)
        if not tree.source_of(str(path)):
            path = Path(tree.row_file_of(str(path)) or path)
        if not (os.path.lexists(path) or tree.source_of(str(path))):
            raise UserError(f"{given}: no such file or folder")
        if trial := _trial_around(path, is_trial):
            folders.append(trial)
        elif path.is_dir() or tree.source_of(str(path)):
            folders.append(str(path))
        elif not _describes_job(path):
            named.append(str(path))
    search = _Search(skip, recall, fields)
    yield from search.logs(named, named=True)
    for folder in folders:
        yield from search.archive(folder) if tree.source_of(folder) else search.walk(folder)


def refusal(path: Path) -> str | None:
    """Why a named path is not searched. `import *` names all sorts, which must not become trials."""
    if tree.source_of(str(path)) or tree.row_file_of(str(path)):
        return None
    try:
        path.stat()
    except OSError as error:
        return "no such file or folder" if isinstance(error, FileNotFoundError) else error.strerror
    if not path.is_file() or loose.could_be_log(path.name):
        return None
    if _describes_job(path) or _trial_around(path, _is_trial):
        return None
    if path.name.endswith(_OTHER_ARCHIVES):
        return _OTHER_ARCHIVE
    return None if loose.log_files(str(path))[1] else loose.NO_TRAJECTORY


def _trial_around(path: Path, is_trial: Callable[[Path], bool]) -> str | None:
    """The trial whose own result, trajectory or log folder was named."""
    for depth, folder in reversed(list(enumerate(path.parents[: layout.MAX_DEPTH + 1], 1))):
        first = path.parts[-depth]
        # Artifacts can be a whole workspace, with jobs of its own.
        own = first in (*layout.PARTS, "panes") and (first != "artifacts" or depth <= 4)
        if (own or (depth == 1 and path.is_file())) and is_trial(folder):
            return str(folder)
    return None


def _is_trial(folder: Path) -> bool:
    try:
        inside = layout.entries(str(folder))
        return layout.is_trial(str(folder), inside) or terminal_bench.is_trial(str(folder), inside)
    except OSError:
        return False


def _describes_job(path: Path) -> bool:
    """`import job/*` names these beside the trials."""
    return plain_name(path.name) in layout.JOB_FILES and layout.job_key(str(path.parent)) is not None


@dataclass(slots=True)
class _Search:
    skip: Skip
    recall: Recall
    fields: RowFields
    seen: set[str] = field(default_factory=set)
    _job_keys: dict[str, str] = field(default_factory=dict)
    _archives: dict[str, list[Found]] = field(default_factory=dict)

    def walk(self, root: str) -> Iterator[Found]:
        waiting, links = [root], {}
        while waiting:
            folder = waiting.pop()
            if folder in self.seen:
                continue
            self.seen.add(folder)
            try:
                inside = layout.entries(folder)
            except FileNotFoundError:
                continue
            except OSError as error:
                yield Found(folder, str(error.strerror), 0)
                continue
            if layout.is_trial(folder, inside):
                yield _found(folder, layout.trial_files(folder, inside), self._job_key(folder))
                continue
            if terminal_bench.is_trial(folder, inside):
                yield _found(folder, terminal_bench.trial_files(folder))
                continue
            logs, folders = [], []
            is_job = layout.RESULT in inside and layout.job_key(folder) is not None
            no_trials = _NEVER_TRIALS | layout.JOB_FILES if is_job else _NEVER_TRIALS
            for entry in (inside[name] for name in sorted(inside) if name not in no_trials):
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                elif entry.name.startswith("._"):
                    continue
                elif is_archive(entry.name):
                    yield from self._listed_archive(entry)
                elif loose.could_be_log(entry.name):
                    logs.append(str(located(entry.path)))
                elif entry.name.endswith(_OTHER_ARCHIVES):
                    self.skip(entry.path, _OTHER_ARCHIVE)
                elif entry.is_symlink() and os.path.isdir(entry.path):  # noqa: PTH112
                    # Only to a trial or a job, so that a stray link cannot bring in a whole disk.
                    if tree.holds(entry.path, layout.RESULT):
                        folders.append(os.path.realpath(entry.path))
                    else:
                        links[entry.path] = os.path.realpath(entry.path)
            yield from self.logs(logs, named=False)
            waiting += reversed(folders)
        for link, target in links.items():
            if not Path(target).is_relative_to(root) and target not in self.seen:
                self.skip(link, "a link to a folder that is no trial or job; name it to import it")

    def _job_key(self, trial: str) -> str:
        job = layout.job_folder(trial)
        if job not in self._job_keys:
            self._job_keys[job] = layout.job_key(job) or ""
        return self._job_keys[job]

    def logs(self, paths: Sequence[str], *, named: bool) -> Iterator[Found]:
        """Files outside trial folders. One that another continues or delegates to is part of that trial."""
        logs, doubts, conversations = {}, {}, set()
        for path in dict.fromkeys(paths):
            if path in self.seen:
                continue
            files, format = loose.log_files(path)
            listing = (
                None
                if format
                else loose.rows_in(files, plain_name(Path(path).name), self.fields, named=named)
            )
            if listing and listing.is_one_run:
                conversations.add(path)
            elif listing and listing.rows:
                self.seen.add(path)
                yield from self._rows(path, listing.rows)
                if listing.problems:
                    self.skip(path, "; ".join(listing.problems))
                continue
            elif listing and not loose.named_as_log(path):
                if listing.problems:
                    doubts[path] = "; ".join(listing.problems)
                continue
            logs[path] = files, {os.path.normpath(files.path(name)) for name in files.entries}
        # A file holds all that its parts hold, so the fullest come first and claim theirs.
        for path, (files, parts) in sorted(logs.items(), key=lambda log: -len(log[1][1])):
            if path not in self.seen:
                self.seen |= {path, *parts}
                found = _found(path, files)
                if path in conversations:
                    found = replace(found, stamp=found.stamp + _stamp_of(self.fields), fields=self.fields)
                yield found
        for path, cause in doubts.items():
            if path not in self.seen:
                self.skip(path, cause)

    def _rows(self, path: str, rows: list[Row]) -> Iterator[Found]:
        """A row's stamp is what it says, so the rows that a file had before it grew are not read again."""
        folder, settings = path.rpartition("/")[0], _stamp_of(self.fields)
        for row in rows:
            stamp = row.digest + settings
            if row.trial_folder and tree.holds(f"{folder}/{row.trial_folder}", terminal_bench.RESULTS):
                yield from self.walk(f"{folder}/{row.trial_folder}")
            else:
                stamp += reports_of(row).stamp() if row.instance else ""
                yield Found(f"{path}/{row.member}", stamp, row.length, row=row)

    def _listed_archive(self, entry: tree.Entry) -> Iterator[Found]:
        path = str(located(entry.path))
        if not isinstance(entry, os.DirEntry):
            # An archive inside another is a folder, unless it was refused.
            self.skip(path, entry.refused or "")
        elif tree.source_of(path):
            yield from self.archive(path)
        else:
            self.skip(entry.path, "not an archive that can be opened")

    def archive(self, path: str) -> Iterator[Found]:
        """The trials of an archive, or of one of its members."""
        source = tree.source_of(path) or path
        if source not in self._archives:
            self._archives[source] = self._trials_of(source)
        inside = [found for found in self._archives[source] if f"{found.path}/".startswith(f"{path}/")]
        if not inside and path != source:
            self.skip(path, "the archive has no trial there")
        for found in inside:
            if found.path not in self.seen:
                self.seen.add(found.path)
                yield found

    def _trials_of(self, source: str) -> list[Found]:
        """A trial's stamp is its archive's, with the number of trials, to show that the store lacks none."""
        state = f"{tree.version(source)} {layout.job_key(os.path.dirname(source))}{_stamp_of(self.fields)}"  # noqa: PTH120
        known = self.recall(source)
        # The store also remembers trials that have left the archive.
        alike = [path for path, stamp in known.items() if stamp.startswith(state)]
        if alike and all(known[path] == f"{state} {len(alike)}" for path in alike):
            return [Found(path, known[path], 0, packed=True, recalled=True) for path in sorted(alike)]
        trials, skipped = _opened(source, state, self.fields)
        for path, cause in skipped:
            self.skip(path, cause)
        return trials


@lru_cache(maxsize=256)
def _opened(source: str, state: str, fields: RowFields) -> tuple[list[Found], list[tuple[str, str]]]:
    """Kept for the reviewer, which searches again and again, and would unpack a damaged archive each time."""
    skipped: list[tuple[str, str]] = []
    trials = list(_Search(lambda *problem: skipped.append(problem), lambda source: {}, fields).walk(source))
    problems = tree.archive(source).problems
    if not (trials or skipped or problems):
        skipped.append((source, "an archive with no trial in it"))
    stamp = f"{state} {'damaged' if problems else len(trials)}"
    return [replace(found, stamp=stamp) for found in trials], skipped + problems


def _stamp_of(fields: RowFields) -> str:
    return "" if fields == USUAL_FIELDS else xxh3_64_hexdigest(repr(fields).encode())


def _found(path: str, files: Files, job_key: str = "") -> Found:
    size = sum(
        min(MAX_BYTES, status.st_size * _USUAL_RATIO) if name in files.compressed else status.st_size
        for name, status in files.entries.items()
    )
    return Found(
        path, files.stamp() + job_key, size, f"agent/{layout.ORACLE_LOG}" in files, bool(files.compressed)
    )
