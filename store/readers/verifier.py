"""What a trial's verifier left in its folder."""

import re
from collections import defaultdict, deque

from store.readers import swe_bench
from store.readers.compression import MAX_BYTES
from store.readers.files import LEFT_OUT, Files
from store.readers.layout import VERIFIER_OUTPUT
from store.readers.values import Json, at, mapping, mappings, number, text
from store.records import TestResult, Verifier
from store.text import COLOUR_CODE

OUTPUT_BYTES = 500_000
"""Kept from each end of the verifier's output."""

_STATUSES = {"passed": "passed", "xpass": "passed", "failed": "failed", "error": "error"}
_WORDS = "PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS"
_SUMMARY_LINE = re.compile(rf"({_WORDS}) ([^\s:]+\.py(?:::.*?)?)(?: - (.*))?")
_MARKED = re.compile(r"\nE  (.*)")
_HEADING = re.compile(r"\n_+ (?:ERROR at \w+ of |ERROR collecting )?(?!_ )([^\n]+) _+(?=\r?\n)")
_AFTER_TRACE = re.compile(r"\n(?:-+ Captured |={3,} )")
_MARKED_BLOCK = re.compile(r"\nE  .*(?:\nE(?: .*|\r?$))*", re.MULTILINE)
_PROGRESS_LINE = re.compile(rf"([^\s:]+\.py::.*?) ({_WORDS})\b")


def add_verifier(files: Files, folder: str, verifier: Verifier) -> None:
    """Add to `verifier`, since each stage of a task has its own folder."""
    output = "\n".join(
        filter(None, (files.optional_text(folder + name, OUTPUT_BYTES) for name in VERIFIER_OUTPUT))
    )
    verifier.started |= any(name.startswith(folder) for name in files.entries)
    verifier.output = "\n".join(filter(None, (verifier.output, output)))
    verifier.tests += (
        _ctrf(files.optional_json(folder + "ctrf.json"))
        or _swe_bench(files, folder + swe_bench.REPORT)
        or pytest_results(_all_output(files, folder) if LEFT_OUT in output else output)
    )
    # The result holds the mean or the last of the stages' rewards, so a stage's own cannot contradict it.
    if folder == "verifier/" and folder + "reward.txt" in files:
        verifier.reward_file = number(files.optional_text(folder + "reward.txt"))


def _all_output(files: Files, folder: str) -> str:
    """A test may be named only in the middle, which is not kept."""
    return "\n".join(files.optional_text(folder + name, MAX_BYTES // 2) for name in VERIFIER_OUTPUT)


def _swe_bench(files: Files, name: str) -> list[TestResult]:
    reports = [report := files.optional_json(name), *report.values()]
    return [test for report in reports for test in swe_bench.tests_in(mapping(report))]


def _ctrf(report: Json) -> list[TestResult]:
    return [
        TestResult(
            text(test.get("name")),
            _STATUSES.get(text(test.get("status")), "error" if test.get("status") == "other" else "skipped"),
            _cause(text(test.get("trace"))) or text(test.get("message")),
        )
        for test in mappings(at(report, "results", "tests"))
    ]


def _cause(trace: str) -> str:
    """The lines that pytest marks with E. Its CTRF message says only that the test failed."""
    return "\n".join(map(str.strip, _MARKED.findall("\n" + trace)))


def pytest_results(output: str) -> list[TestResult]:
    """From the lines of `-v` and of the short summary, which has the last word on each test."""
    if ".py" not in output:
        return []
    tests, output = {}, COLOUR_CODE.sub("", output)
    for line in output.splitlines():
        if ".py" not in line:
            continue
        if match := _SUMMARY_LINE.fullmatch(line.rstrip()):
            word, name, message = match.groups("")
        elif match := _PROGRESS_LINE.match(line):
            (name, word), message = match.groups(), ""
        else:
            continue
        tests[name] = TestResult(name, _STATUSES.get(word.lower(), "skipped"), message)
    _complete([test for test in tests.values() if test.status in ("failed", "error")], output)
    return list(tests.values())


def _complete(failed: list[TestResult], output: str) -> None:
    """pytest cuts a summary line to the terminal's width. The whole error is under the test's heading."""
    cut = {test.name for test in failed if test.message.endswith("...") or not test.message}
    if not cut:
        return
    parts = _HEADING.split(output)
    # Tests of one name in several files share a heading, and are reported in the summary's order.
    traces: dict[str, deque[str]] = defaultdict(deque)
    for heading, trace in zip(parts[1::2], parts[2::2], strict=True):
        traces[heading.replace("::", ".")].append(trace)
    for test in failed:
        if waiting := traces.get(test.name.split("::", 1)[-1].replace("::", ".")):
            errors = _MARKED_BLOCK.findall(_AFTER_TRACE.split(waiting.popleft(), maxsplit=1)[0])
            if errors and test.name in cut:
                test.message = _cause(errors[-1])  # Of chained errors, the last one failed the test.
