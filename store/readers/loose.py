"""A trajectory or a native log that lies outside any trial folder."""

import re
from pathlib import Path

from store.readers import swe_bench
from store.readers.compression import plain_name
from store.readers.files import Files, Unreadable
from store.readers.format import LogFormat
from store.readers.known_formats import format_of, named_by_a_format
from store.readers.values import text
from store.records import Trial

_SUFFIXES = (".traj.json", ".atif.json", ".trajectory.json", ".traj", ".jsonl", ".json")
NO_TRAJECTORY = "not a trajectory (ATIF, Claude Code, Codex, mini-swe-agent or SWE-agent)"
_LOG_NAME = re.compile(
    r"(?:\.traj|\.(?:traj|atif)\.json|[./]trajectory\.json|/rollout-\d[^/]*\.jsonl|/[0-9a-f-]{36}\.jsonl)\Z"
)
_CONVERSATION = re.compile(r'"role":\s*"(?:assistant|tool)"|"tool_?[cC]alls?(?:_metadata)?":')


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
    if format := format_of(edges):
        format.add_parts(files, name)
        swe_bench.add_report(files, _stem(file), str(job_folder(file)))
    elif not edges.strip():
        files.note(f"{name}: the file is empty")
    elif _CONVERSATION.search(edges):
        files.note(f"{name}: {NO_TRAJECTORY}")
    return files, format


def read_log(path: str, trial: Trial) -> Files:
    file = Path(path)
    files, format = log_files(path)
    name = plain_name(file.name)
    # Many files are called just this, so the folder says more.
    trial.name = text(file.parent.name if name == "trajectory.json" else _stem(file)) or trial.name
    try:
        if format:
            format.read(files, name, trial)
        elif not files.problems:
            if name.endswith((".json", ".traj")):
                files.json(name)
            raise Unreadable(f"{name}: {NO_TRAJECTORY}")
    except Unreadable as error:
        files.note(error)
    swe_bench.read_report(files, _stem(file), trial)
    return files
