"""SWE-bench's verdict on a log: from the instance's report.json, else from the report of the whole run."""

import posixpath
import re
from contextlib import suppress
from functools import lru_cache

from store.readers import tree
from store.readers.compression import plain_name
from store.readers.files import Files, Unreadable
from store.readers.values import Json, at, mapping, text
from store.records import Crash, TestResult, Trial, Verifier

REPORT = "report.json"
_INSTANCE = re.compile(r"[\w.-]+__[\w.-]+")
_OF_ONE_INSTANCE = re.compile(r"__.*-\d+\.|\.traj|preds")
_RUN_REPORT = re.compile(r'"(?:total_instances|(?:un)?resolved_ids|empty_patch_ids)"\s*:')
_MOST_CANDIDATES = 50
_NO_PATCH = "No patch was submitted."
# An empty patch and an evaluation that broke leave no report.json. The most exact list comes first.
_LISTS = ("resolved_ids", "empty_patch_ids", "error_ids", "unresolved_ids")


def is_instance(name: str) -> bool:
    return bool(_INSTANCE.fullmatch(name[:200]))


def add_report(files: Files, instance: str, job: str) -> None:
    """Beside a log that has its own folder, or where the evaluation left it, up to three folders higher."""
    names = [REPORT] if files.folder.rpartition("/")[2] == instance else []
    if is_instance(instance) and tree.holds(files.folder, "eval_outputs"):
        names.append(f"eval_outputs/{instance}/{REPORT}")  # Where OpenHands puts it.
    homes = []
    for up in ("", "../", "../../") if is_instance(instance) else ():
        evaluated = tree.holds(files.folder, f"{up}logs")
        if evaluated:
            names.append(f"{up}logs/{instance}/{REPORT}")
            runs = _evaluations(files.folder, f"{up}logs/run_evaluation", instance)
            # Of several evaluations, nothing says which one judged this log.
            names += runs if len(runs) == 1 else []
        if evaluated or posixpath.normpath(f"{files.folder}/{up}").startswith(job):
            homes.append(up)
    for name in names:
        files.add(name)
        if name in files:
            return
    for up in homes:
        folder = posixpath.normpath(f"{files.folder}/{up}")
        for name in _run_reports(folder):
            files.add(up + name)


def _evaluations(folder: str, root: str, instance: str) -> list[str]:
    return [
        f"{root}/{run}/{model}/{instance}/{REPORT}"
        for run in tree.names(f"{folder}/{root}")
        for model in tree.names(f"{folder}/{root}/{run}")
        if tree.holds(folder, f"{root}/{run}/{model}/{instance}/{REPORT}")
    ]


def _run_reports(folder: str) -> list[str]:
    """They are named after the model and the run."""
    found = []
    with suppress(OSError):
        for name in _candidates(folder, tree.version(folder)):
            with suppress(Unreadable):
                found += [name] if _RUN_REPORT.search(Files.of(folder, name).head(name, 2000)) else []
    return found


@lru_cache(maxsize=8)
def _candidates(folder: str, version: tuple[int, ...]) -> list[str]:
    """Kept, or the whole folder would be listed for each of its logs."""
    names = map(plain_name, tree.names(folder))
    return [name for name in names if name.endswith(".json") and not _OF_ONE_INSTANCE.search(name)][
        :_MOST_CANDIDATES
    ]


def read_report(files: Files, instance: str, trial: Trial) -> None:
    name = next((name for name in files.names() if name.rpartition("/")[2] == REPORT), None)
    document = files.optional_json(name, identifies=True) if name and instance != "report" else {}
    report = mapping(document.get(instance, document))
    if isinstance(resolved := report.get("resolved"), bool):
        _give_verdict(trial, instance, resolved, _remark(report), tests_in(report))
    elif document and not document.keys() & set(_LISTS):
        files.note(f"{name}: holds no verdict on {instance}")
    elif is_instance(instance):
        _read_run_reports(files, instance, trial, document)


def _read_run_reports(files: Files, instance: str, trial: Trial, known: Json) -> None:
    names = [name for name in files.names() if name.endswith(".json") and not _OF_ONE_INSTANCE.search(name)]
    reports = (
        known,
        *(files.optional_json(name) for name in names if not name.endswith(REPORT) or not known),
    )
    verdicts = {
        next((key for key in _LISTS if isinstance(ids := report.get(key), list) and instance in ids), None)
        for report in reports
    } - {None}
    if len(verdicts) > 1:
        files.note(f"the reports of several evaluations disagree on {instance}")
    elif verdicts == {"error_ids"}:
        trial.task = trial.task or text(instance)
        trial.crash = Crash("EvaluationError", "The run's report lists this instance under error_ids.")
    elif verdicts:
        _give_verdict(
            trial, instance, "resolved_ids" in verdicts, _NO_PATCH * ("empty_patch_ids" in verdicts), []
        )


def _give_verdict(trial: Trial, instance: str, resolved: bool, remark: str, tests: list[TestResult]) -> None:
    trial.task = trial.task or text(instance)
    trial.reward = float(resolved)
    trial.verifier = Verifier(True, remark, tests, {"resolved": trial.reward})


def _remark(report: Json) -> str:
    if report.get("patch_is_None") or report.get("patch_exists") is False:
        return _NO_PATCH
    return "The patch did not apply." if report.get("patch_successfully_applied") is False else ""


def tests_in(report: Json) -> list[TestResult]:
    """The two groups that decide the verdict."""
    return [
        TestResult(text(name), status, group if status == "failed" else "")
        for group in ("FAIL_TO_PASS", "PASS_TO_PASS")
        for key, status in (("failure", "failed"), ("success", "passed"))
        if isinstance(names := at(report, "tests_status", group, key), list)
        for name in names
    ]
