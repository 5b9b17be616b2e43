"""A trajectory or a native log that lies outside any trial folder."""

import re
from pathlib import Path

from store.readers import swe_bench, tree
from store.readers.compression import LFS_CAUSE, LFS_POINTER, plain_name
from store.readers.files import Files, Unreadable
from store.readers.format import LogFormat
from store.readers.known_formats import format_of, named_by_a_format
from store.readers.native import mini_swe_agent, swe_agent
from store.readers.rows import streams
from store.readers.rows.listing import Listing, how_to_name, list_rows
from store.readers.rows.reading import read_run
from store.readers.values import text
from store.records import Trial
from store.records.row_fields import RowFields

_SUFFIXES = (
    ".traj.json",
    ".atif.json",
    ".trajectory.json",
    ".traj",
    ".jsonl",
    ".json",
    ".ndjson",
    ".eval",
    ".parquet",
)
NO_TRAJECTORY = (
    "not a trajectory (ATIF, rows of messages, Inspect, OpenHands, Terminal-Bench 1, Claude Code, Codex, "
    "Gemini CLI, pi, mini-swe-agent or SWE-agent)"
)
_LOG_NAME = re.compile(
    r"(?:\.traj|\.(?:traj|atif)\.json|[./]trajectory\.json|/rollout-\d[^/]*\.jsonl|/[0-9a-f-]{36}\.jsonl)\Z"
)
_CONVERSATION = re.compile(r'"(?:role\\?":\s*\\?"(?:assistant|tool)\\?"|tool_?[cC]alls?(?:_metadata)?":)')
_ROWS = re.compile(r'"(?:role|from|reward|score|eval|is_resolved|simulations|history|call_id)\\?"\s*:')
_ONE_OBJECT = (mini_swe_agent.FORMAT, swe_agent.FORMAT)


def could_be_log(name: str) -> bool:
    name = plain_name(name)
    return not name.startswith("._") and (name.endswith(_SUFFIXES) or named_by_a_format(name))


def named_as_log(path: str) -> bool:
    """Such a file keeps its row even when nothing in it can be recognised."""
    return bool(_LOG_NAME.search(plain_name(path)))


def job_folder(file: Path) -> Path:
    """SWE-bench runs keep each log in a folder of its own, sometimes under `trajs`."""
    folder = file.parent.parent if file.parent.name == _stem(file) else file.parent
    return folder.parent if folder.name == "trajs" else folder


def _stem(file: Path) -> str:
    name = plain_name(file.name)
    return name.removesuffix(next(filter(name.endswith, _SUFFIXES), "")) or name


def log_files(path: str) -> tuple[Files, LogFormat | None]:
    """With no format, the files' problem is why the file may be a log all the same."""
    file = Path(path)
    files, name = Files.of(str(file.parent), file.name), plain_name(file.name)
    try:
        edges = files.edges(name)
    except Unreadable as error:
        files.note(error)
        return files, None
    format = format_of(edges)
    if format in _ONE_OBJECT and (name.endswith(".jsonl") or edges.startswith("[")):
        format = None  # Many such logs, as rows.
    if format:
        format.add_parts(files, name)
    elif not edges.strip():
        files.note(f"{name}: the file is empty")
    if format or swe_bench.is_instance(_stem(file)):
        swe_bench.add_report(files, _stem(file), str(job_folder(file)))
    return files, format


def rows_in(files: Files, name: str, fields: RowFields, *, named: bool) -> Listing:
    """Of a file that is no agent's own log. Settings and the like give no rows and no problem."""
    path = files.path(name)
    try:
        edges = _edges(files, name)
        if not edges.strip() and not name.endswith(".parquet"):
            raise Unreadable("the file is empty")
    except (Unreadable, OSError) as error:
        return Listing(problems=[getattr(error, "strerror", None) or str(error).removeprefix(f"{name}: ")])
    expected = named or name.endswith(".eval") or bool(_CONVERSATION.search(edges))
    listing = list_rows(path, fields) if expected or _ROWS.search(edges) else Listing()
    if listing.rows or listing.is_one_run or (expected and listing.problems):
        return listing
    cure = f"; {how_to_name('messages', listing.fields_seen)}" if listing.fields_seen else ""
    return Listing(problems=[NO_TRAJECTORY + cure] * expected)


def _edges(files: Files, name: str) -> str:
    """A compressed file of rows may be too large to unpack whole."""
    if name in files.entries and (name in files.compressed or name.endswith(".parquet")):
        if tree.read(files.path(name), 0, len(LFS_POINTER)) == LFS_POINTER:
            raise Unreadable(LFS_CAUSE)
        return next(streams.chunks(files.path(name)), b"").decode(errors="replace")
    return files.edges(name)


def read_log(path: str, trial: Trial, fields: RowFields | None) -> Files:
    """With `fields`, the file is known to be one conversation."""
    file = Path(path)
    files, format = log_files(path)
    name = plain_name(file.name)
    # Many files are called just this, so the folder says more.
    trial.name = text(file.parent.name if name == "trajectory.json" else _stem(file)) or trial.name
    try:
        if format:
            format.read(files, name, trial)
        elif fields:
            read_run(files, name, fields, trial)
        elif not files.problems:
            if name.endswith((".json", ".traj")):
                files.json(name)
            raise Unreadable(f"{name}: {NO_TRAJECTORY}")
    except Unreadable as error:
        files.note(error)
    swe_bench.read_report(files, _stem(file), trial)
    return files
