"""A trajectory or a native log that lies outside any trial folder."""

from contextlib import suppress
from pathlib import Path

from store.readers import swe_bench
from store.readers.files import Files, Unreadable
from store.readers.format import Format
from store.readers.known_formats import format_of, named_by_a_format
from store.readers.values import text
from store.records import Trial

_SUFFIXES = (".traj.json", ".atif.json", ".trajectory.json", ".traj", ".jsonl", ".json")
NO_TRAJECTORY = "not a trajectory (ATIF, Claude Code, Codex, mini-swe-agent or SWE-agent)"


def could_be_log(name: str) -> bool:
    return not name.startswith("._") and (name.endswith(_SUFFIXES) or named_by_a_format(name))


def named_as_log(path: str) -> bool:
    """Such a file keeps its row even when nothing in it can be recognised."""
    return path.endswith((".traj", ".traj.json", ".atif.json", ".trajectory.json", "/trajectory.json"))


def job_folder(file: Path) -> Path:
    """SWE-bench runs keep each log in a folder of its own, sometimes under `trajs`."""
    folder = file.parent.parent if file.parent.name == _stem(file) else file.parent
    return folder.parent if folder.name == "trajs" else folder


def _stem(file: Path) -> str:
    suffix = next((suffix for suffix in _SUFFIXES if file.name.endswith(suffix)), "")
    return file.name.removesuffix(suffix) or file.name


def log_files(path: str) -> tuple[Files, Format | None]:
    file = Path(path)
    files, format = Files(str(file.parent)), None
    files.add(file.name)
    with suppress(Unreadable):
        if format := format_of(files.edges(file.name)):
            format.add_parts(files, file.name)
            swe_bench.add_report(files, _stem(file))
    return files, format


def read_log(path: str, trial: Trial) -> Files:
    file = Path(path)
    files, format = log_files(path)
    # Many files are called just this, so the folder says more.
    trial.name = text(file.parent.name if file.name == "trajectory.json" else _stem(file)) or trial.name
    try:
        if not format:
            if file.suffix in (".json", ".traj") or not files.size(file.name):
                files.json(file.name)
            raise Unreadable(f"{file.name}: {NO_TRAJECTORY}")
        format.read(files, file.name, trial)
    except Unreadable as error:
        files.note(error)
    swe_bench.read_report(files, _stem(file), trial)
    return files
