"""The verifier of every task. The checks run in the labels' order, and the first to fail gives the label."""

from __future__ import annotations

import ast
import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .confined import run_confined
from .content import canonical, fits, meaning
from .markers import FormatError, is_refused, read_reply, stated_changes, unfenced

LOGS = Path("/logs/verifier")
EXPECTED = Path("/tests/expected.json")


@dataclass
class Expected:
    """The contents of a task's expected.json."""

    answer: str | None
    files: dict[str, str | None]
    """The files that may change, as the reference leaves them."""
    test: str | None
    holds: str | None
    """Comparisons joined by `and`, each of the form `expression == literal`."""


class Grader:
    """Each check returns what is wrong, or nothing."""

    def __init__(self, expected: Expected, reply: str) -> None:
        self.expected, self.reply = expected, reply

    def checks(self) -> list[tuple[str, Callable[[], str]]]:
        if self.expected.answer is not None:
            return [("format_violation", self.answer_fits_the_schema), ("wrong_answer", self.answer_is_right)]
        return [
            ("format_violation", self.markers_parse),
            ("wrong_file", self.only_allowed_files_changed),
            ("missing_change", self.a_file_changed),
            *([("tests_still_fail", self.target_test_passes)] if self.expected.test else []),
            ("unrelated_change", self.content_is_right),
        ]

    def answer_fits_the_schema(self) -> str:
        try:
            answer = self._answer()
        except (ValueError, RecursionError) as error:
            return f"the reply is not JSON: {error}"
        return "" if fits(answer, json.loads(self.expected.answer or "")) else "its keys or types differ"

    def answer_is_right(self) -> str:
        given, right = canonical(self._answer()), canonical(json.loads(self.expected.answer or ""))
        return "" if given == right else f"expected {right}, got {given}"

    def markers_parse(self) -> str:
        try:
            stated_changes(self.reply)
        except FormatError as error:
            return str(error)
        return ""

    def only_allowed_files_changed(self) -> str:
        refused = set(filter(is_refused, stated_changes(self.reply)))
        others = (_changed() | refused) - self.expected.files.keys()
        return f"not allowed: {', '.join(sorted(others))}" if others else ""

    def a_file_changed(self) -> str:
        return "" if _changed() else "the workspace is as it was"

    def target_test_passes(self) -> str:
        run = f"unittest.main(None, argv=['', {self.expected.test!r}], exit=False).result.wasSuccessful()"
        return _why_false("import unittest", f"{run} == True")

    def content_is_right(self) -> str:
        if self.expected.holds:
            return _why_false("from shop import pricing, text", self.expected.holds)
        return "; ".join(filter(None, (_difference(*file) for file in self.expected.files.items())))

    def _answer(self) -> object:
        return json.loads("\n".join(unfenced(self.reply.split("\n"))))


def _changed() -> set[str]:
    git = ["git", "--git-dir=/harness/start.git", "--work-tree=."]
    status = ["status", "--porcelain", "-z", "--untracked-files=all", "--ignored", "--no-renames"]
    entries = subprocess.run(git + status, capture_output=True, check=True).stdout.decode(errors="replace")
    return {entry[3:] for entry in entries.split("\0") if entry}


def _difference(name: str, right: str | None) -> str:
    path = Path(name)
    if right is None:
        return f"{name} is still there" if path.exists() else ""
    try:
        same = meaning(name, path.read_text(encoding="utf-8")) == meaning(name, right)
    except Exception as error:  # Whatever a parser makes of the model's text is the model's failure.
        return f"{name} cannot be read: {error}"
    return "" if same else f"{name} does not hold what the task asks for"


def _why_false(imports: str, comparisons: str) -> str:
    """The model's code runs apart and only gives values. They are compared here, where it has no say."""
    pairs = [node for node in ast.walk(ast.parse(comparisons)) if isinstance(node, ast.Compare)]
    asked = ", ".join(ast.unparse(pair.left) for pair in pairs)
    try:
        done = run_confined([sys.executable, "-Bc", f"{imports}\nprint('\\nvalues:', [{asked}])"])
    except subprocess.TimeoutExpired as error:
        return f"still running after {error.timeout:g} s"
    with suppress(Exception):  # Whatever a parser makes of the model's text is the model's failure.
        values = ast.literal_eval(done.stdout.rpartition("\nvalues: ")[2])
        if values == [ast.literal_eval(pair.comparators[0]) for pair in pairs]:
            return ""
    return done.stderr.strip()[-600:] or f"not true: {comparisons}"


def main() -> None:
    start = int(time.time() * 1000)
    grader = Grader(Expected(**json.loads(EXPECTED.read_bytes())), read_reply())
    EXPECTED.unlink()  # The model's code must not find the answers.
    tests, failure = [], None
    for label, check in grader.checks():
        message = "" if failure else check()
        status = "skipped" if failure else "failed" if message else "passed"
        failure = label if message else failure
        tests.append({"name": check.__name__, "status": status, "message": message, "duration": 0})
        print(status.upper(), check.__name__, message.encode(errors="replace").decode())
    summary = {"tests": len(tests), "start": start, "stop": int(time.time() * 1000)}
    for status in ("passed", "failed", "skipped", "pending", "other"):
        summary[status] = sum(test["status"] == status for test in tests)
    results = {"tool": {"name": "stepgrid-harness"}, "summary": summary, "tests": tests}
    report = {"reportFormat": "CTRF", "specVersion": "0.0.0", "results": results}
    (LOGS / "ctrf.json").write_text(json.dumps(report))
    if failure:
        (LOGS / "failure_label.txt").write_text(f"{failure}\n")
    (LOGS / "reward.txt").write_text("0\n" if failure else "1\n")
