"""SWE-bench's report.json, as the verdict on a log."""

import os
import re
from glob import glob

from store.readers.files import Files
from store.readers.values import Json, at, mapping, text
from store.records import TestResult, Trial, Verifier

REPORT = "report.json"
_INSTANCE = re.compile(r"[\w.-]+__[\w.-]+")


def add_report(files: Files, instance: str) -> None:
    """Beside a log that has its own folder, or where the evaluation left it, up to three folders higher."""
    names = [REPORT] if files.folder.rpartition("/")[2] == instance else []
    if _INSTANCE.fullmatch(instance[:200]):
        for logs in ("logs", "../logs", "../../logs"):
            if os.path.lexists(f"{files.folder}/{logs}"):
                names.append(f"{logs}/{instance}/{REPORT}")
                # Path.glob would list the whole folder for each of its logs.
                runs = glob(f"{logs}/run_evaluation/*/*/{instance}/{REPORT}", root_dir=files.folder)  # noqa: PTH207
                # Of several evaluations, nothing says which one judged this log.
                names += runs if len(runs) == 1 else []
    for name in names:
        files.add(name)
        if name in files:
            return


def read_report(files: Files, instance: str, trial: Trial) -> None:
    name = next((name for name in files.names() if name.rpartition("/")[2] == REPORT), None)
    if name is None or instance == "report":
        return
    document = files.optional_json(name, identifies=True)
    report = mapping(document.get(instance, document))
    if isinstance(resolved := report.get("resolved"), bool):
        trial.task = trial.task or text(instance)
        trial.reward = float(resolved)
        trial.verifier = Verifier(True, _remark(report), tests_in(report), {"resolved": trial.reward})
    elif document:
        files.note(f"{name}: holds no verdict on {instance}")


def _remark(report: Json) -> str:
    if report.get("patch_is_None") or report.get("patch_exists") is False:
        return "No patch was submitted."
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
