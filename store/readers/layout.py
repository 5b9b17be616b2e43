"""Harbor's folders: which ones are trials or jobs, and which of a trial's files matter."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from store.readers import compression, console_logs, tree
from store.readers.files import Files, Unreadable
from store.readers.known_formats import named_by_a_format
from store.readers.values import name
from store.sidecar import FAILURE_LABEL, PLAN_FILE, SIDECAR

RESULT, CONFIG, EXCEPTION, TRAJECTORY = "result.json", "config.json", "exception.txt", "trajectory.json"
ORACLE_LOG = "oracle.txt"
VERIFIER_OUTPUT = ("test-stdout.txt", "test-stderr.txt")
JOB_FILES = {RESULT, CONFIG, "lock.json", "job.log", "stepgrid-job.json", PLAN_FILE}
PARTS = ("agent", "verifier", "artifacts", "steps")
MAX_DEPTH = 8

_READ_PARTS = ("agent", "verifier", "steps")
_VERIFIER_FILES = {*VERIFIER_OUTPUT, "ctrf.json", "report.json", "reward.txt", "reward.json", FAILURE_LABEL}
_LOG_SUFFIXES = (".json", ".jsonl", ".traj")
_TEXT_FILES = {EXCEPTION, ORACLE_LOG, *console_logs.NAMES}
# Harbor's own bookkeeping, which can run to hundreds of folders a trial.
_NOT_LOGS = ("episode-", "command-", "setup", "user-agent", "node_modules", ".")


def entries(folder: str) -> dict[str, tree.Entry]:
    """A compressed file goes by the name that it had before, unless another has that."""
    inside = dict(tree.entries(folder))
    for packed in [child for child in inside if child.endswith(compression.SUFFIXES)]:
        if (plain := compression.plain_name(packed)) not in inside and not inside[packed].is_dir(
            follow_symlinks=False
        ):
            inside[plain] = inside.pop(packed)
    return inside


def job_folder(trial: str) -> str:
    """An archive that is named after the trial in it holds no job, but lies in one."""
    folder, _, own = trial.rpartition("/")
    above, _, parent = folder.rpartition("/")
    return above if parent != own == compression.archive_stem(parent) else folder


def is_trial(folder: str, inside: dict[str, tree.Entry]) -> bool:
    """Names settle it for most folders. Jobs have a result and a config too, so the rest are read."""
    if "trial.log" in inside and ("agent" in inside or "steps" in inside):
        return True
    if "agent" in inside and tree.holds(folder, f"agent/{TRAJECTORY}"):
        return True
    described = [file for file in (RESULT, CONFIG) if file in inside]
    if described and "agent" in inside and "verifier" in inside:
        return True
    for file in described:
        with suppress(Unreadable):
            document = Files.of(folder, file).json(file, identifies=False)
            return "trial_name" in document or {"task_name", "verifier_result"} <= document.keys()
    if RESULT in described and "job.log" not in inside:
        # With nothing else here that could be a trial, the broken file keeps its row.
        others = {child for child, entry in inside.items() if entry.is_dir() or child.endswith(_LOG_SUFFIXES)}
        return others <= {*PARTS, *JOB_FILES, SIDECAR}
    return SIDECAR in inside and not described and "agent" in inside


def trial_files(folder: str, inside: dict[str, tree.Entry]) -> Files:
    files = Files(folder)
    _list(files, "", inside)
    if any(getattr(entry, "last", False) for entry in inside.values()):
        files.note("its archive breaks off here, so files may be missing")
    return files


def _list(files: Files, prefix: str, inside: dict[str, tree.Entry]) -> None:
    folders = []
    for child, entry in inside.items():
        if prefix.endswith("verifier/"):
            if child in _VERIFIER_FILES:
                files.add(prefix + child)
        elif child.endswith(_LOG_SUFFIXES) or child in _TEXT_FILES or named_by_a_format(child):
            # A Mac's archives put a `._` file of attributes beside each file.
            if not child.startswith(("lock.json", "._")) and (
                not prefix.endswith("artifacts/") or "trajectory" in child
            ):
                files.add(prefix + child)
        elif entry.is_dir(follow_symlinks=False):
            folders.append(child)
        elif not prefix and (part := compression.archive_stem(child)) in _READ_PARTS and part not in inside:
            files.note(f"{entry.name}: an archive inside a trial is not read; pack the whole trial")
        elif child in PARTS:
            files.note(f"{prefix}{child}: not a folder of the trial's own, not followed")
    for child in folders:
        if prefix.endswith("artifacts/"):
            # Artifacts can be a whole workspace. This is where an agent's own land.
            if child == "logs" and not Path(files.folder, prefix, "logs/artifacts").is_symlink():
                files.add(f"{prefix}logs/artifacts/{TRAJECTORY}")
        elif _holds_logs(files, prefix, child):
            try:
                _list(files, f"{prefix}{child}/", entries(f"{files.folder}/{prefix}{child}"))
            except FileNotFoundError:
                continue
            except OSError as error:
                files.note(f"{prefix}{child}: {error.strerror}")


def _holds_logs(files: Files, prefix: str, child: str) -> bool:
    if prefix == "steps/":
        return True
    if child == "sessions" and files.size(prefix + TRAJECTORY):
        return False
    return prefix.count("/") < MAX_DEPTH and not child.startswith(_NOT_LOGS)


def job_key(folder: str) -> str | None:
    """The id in a job's own result."""
    files = Files.of(folder, RESULT)
    return _job_key(folder, files.stamp()) if files.entries else None


@lru_cache(maxsize=64)
def _job_key(folder: str, stamp: str) -> str | None:
    with suppress(Unreadable):
        result = Files.of(folder, RESULT).json(RESULT, identifies=False)
        if "stats" in result or "n_total_trials" in result:
            return name(result.get("id"))
    return None
