import re

from rules.quoting import line_at
from rules.rule import Answer, Family, NotJudged, Rule
from rules.signals.run import Run
from store.records import TESTS_RAN, Finding, Outcome

_NONE_RAN = re.compile(
    r"[Nn]o tests? (?:ran|to run|(?:were |files )?found)|\[no test files\]"
    r"|collected 0 items|Ran 0 tests|running 0 tests|Tests run: 0\b|\b0 (?:passing|passed|examples)\b|^1\.\.0"
    r"|\b[1-9]\d* (?:skipped|deselected)\b|(?:pytest|uvx?): (?:command )?not found|No module named '?pytest",
    re.MULTILINE,
)
_ALL_SKIPPED = re.compile(r"Ran (\d+) tests? in \S+\s+OK \(skipped=\1\)")
_TAIL = 5000


@Rule(Family.AUDIT, "Passed with no test run", "empty", judges=(Outcome.PASSED,), rank=2, needs_sandbox=True)
def empty_verdict(run: Run) -> Answer:
    """Did it pass with no test run, or all skipped, where other trials of this task version ran some?

    The verifier's own report says so. It is judged once such another trial is in the store.
    """
    verifier = run.trial.verifier
    if any(test.status != "skipped" for test in verifier.tests):
        return None
    tail = verifier.output[-_TAIL:]
    said = _ALL_SKIPPED.search(tail)
    if not said and (said := _NONE_RAN.search(tail)) and re.search(TESTS_RAN, verifier.output):
        return None
    if not said and not verifier.tests:
        return None
    if not run.others_ran_tests:
        return NotJudged("no test ran, and no other trial of this task version here ran any")
    evidence = line_at(tail, said.end() - 1) if said else f"{verifier.tests[0].name}: skipped"
    return Finding(
        [], evidence, "The verifier ran no test, though other trials of this task version ran some."
    )
