"""Whether the verifier came to judge the work."""

import re

from rules.quoting import clipped, line_at
from rules.signals.ending.exceptions import Broken, broken_by, quoted, stop_of
from rules.signals.run import Run
from store.records import Source, Stop, Trial

_TESTS_RAN = re.compile(
    r"(?<!port )\b\d+ (?:passed|failed(?! to)|passing|failing|errors? in)\b"
    r"|collected [1-9]\d* item|Ran \d+ tests?"
    r"|test result: |Tests run: \d|AssertionError|--- (?:FAIL|PASS):|(?:PASSED|FAILED) \S+::"
)
# Each starts with plain letters, so that a search can skip through a long log.
_TEST_FAILED = [
    re.compile(verdict)
    for verdict in (
        r"FAIL(?:ED|:)(?! to\b)",
        r" failed(?<=[1-9] failed)(?! to)",
        r"\nnot ok \d",
        r"\.py [.s]{0,200}F",
    )
]
_TEST_PASSED = re.compile(r"PASSED|\nok \d|\.py \.")
_ALL_RAN = re.compile(r"\d passed")
# The verifier's own tools. A missing program of any other name may be the agent's missing work.
_RUNNER_MISSING = re.compile(
    r"\b(?:uvx?|pytest|py\.test|tox|bats|jest|np[mx]|pip3?|pipx|poetry|conda)"
    r"(?:: command not found|: not found"
    r"|: No such file or directory)|No module named '?pytest\b|Failed to spawn: `pytest`"
    r"|/tests/test\.sh: (?:No such file|Permission denied|not found|cannot execute|\S+: bad interpreter)"
    r"|(?:file or directory not found: |can't open file ')/tests/|/tests/test\.sh: line \d+: syntax error"
    r"|pytest: error: unrecognized arguments|No working directory set"
)
_INSTALL_FAILED = re.compile(
    r"(?i)could not resolve host|temporary failure (?:in name resolution|resolving)"
    r"|failed to (?:download|fetch)"
    r"|no solution found when resolving|no matching distribution found|unable to locate package|dns error"
    r"|error sending request for url|request failed after \d+ retries|could not get lock|dpkg was interrupted"
    r"|npm (?:err!|error) network|no space left on device"
    r"|no interpreter found for|could not install packages|failed to build `\S+==|hash sum mismatch"
    r"|curl: \(\d+\)[^\n]{0,80}https?://(?!localhost|127\.)"
    r"|\b(?:python3?|curl|apt-get): (?:command )?not found"
)
_VERDICT = re.compile(
    r"(?i:\b(?:score|accuracy|expected|mismatch|incorrect|wrong)\b)|\bFAIL(?:ED|URE)?\b|\bPASS|^not ok\b"
)
_NO_FAULT = ("W: ", "WARNING", "warning", "/app/")
"""An installer goes on after a warning, and what speaks from /app is the agent's work."""
_TAIL = 3000


def broken_part(run: Run) -> tuple[Broken, str] | None:
    """What kept the verifier from judging the work, and the words that show it."""
    trial, verifier, crash = run.trial, run.trial.verifier, run.trial.crash
    if trial.reward is not None and trial.reward > 0:
        return None
    replied = any(step.source is Source.AGENT for step in trial.steps)
    # Tests may well run and fail after an agent that never started.
    if not replied and crash and broken_by(crash, replied) is Broken.SET_UP:
        return Broken.SET_UP, quoted(crash)
    if not replied and trial.stop is Stop.CRASHED and not (crash and stop_of(crash)):
        return Broken.SET_UP, clipped(trial.stop_detail)
    if trial.reward is not None and verifier.tests:
        return None
    if crash and crash.type.endswith("VerifierTimeoutError") and _was_testing(trial):
        return None
    if crash and (part := broken_by(crash, replied)):
        return part, quoted(crash)
    if crash and stop_of(crash) is Stop.CANCELLED:
        return None
    if fault := _failed_start(verifier.output):
        return Broken.VERIFIER, fault
    if crash and verifier.started and trial.reward is None and not _was_testing(trial):
        return Broken.VERIFIER, quoted(crash)
    return None


def failed_its_tests(trial: Trial) -> bool:
    """A test judged the work and failed it, even if the verifier never came to its end."""
    verifier = trial.verifier
    recorded = any(test.status == "failed" for test in verifier.tests)
    return recorded or any(verdict.search(verifier.output) for verdict in _TEST_FAILED)


def _was_testing(trial: Trial) -> bool:
    """Tests had failed the work, or were under way. One that hangs may be waiting for the agent's program."""
    output = trial.verifier.output
    return failed_its_tests(trial) or bool(_TEST_PASSED.search(output) and not _ALL_RAN.search(output))


def _failed_start(output: str) -> str | None:
    """The line that says why no test ran. A failed download counts only if no verdict follows it."""
    fault, judged = None, False
    for line in reversed(output[-_TAIL:].splitlines()):
        if line.lstrip().startswith(_NO_FAULT):
            continue
        if said := _RUNNER_MISSING.search(line) or (None if judged else _INSTALL_FAILED.search(line)):
            fault = line_at(line, said.start())
            break
        judged = judged or bool(_VERDICT.search(line))
    return fault if fault and not _TESTS_RAN.search(output) else None
