"""Could any agent have passed here?"""

import re

from rules.ending import quoted
from rules.exceptions import Broken, broken_by, stop_of
from rules.quoting import line_at
from rules.tags.run import Answer, Run
from store.records import Finding, Source, Stop, Tag, Trial

_REASONS = {
    Broken.SET_UP: "The set-up failed before the agent could work.",
    Broken.SANDBOX: "The sandbox was lost.",
    Broken.VERIFIER: "The verifier broke before it judged.",
}
_TESTS_RAN = re.compile(
    r"\b\d+ (?:passed|failed|passing|failing|errors? in)\b|test session starts|collected \d+ item|Ran \d+ tests?"
    r"|test result: |Tests run: \d|AssertionError|--- (?:FAIL|PASS):|(?:PASSED|FAILED|ERROR) \S+::"
)
# The verifier's own tools. A missing program of any other name may be the agent's missing work.
_RUNNER_MISSING = re.compile(
    r"\b(?:uvx?|pytest|py\.test|tox|bats|jest|npx|pip3?|pipx|poetry|conda)(?:: command not found|: not found"
    r"|: No such file or directory)|No module named '?pytest\b|Failed to spawn: `pytest`"
    r"|/tests/test\.sh: (?:No such file|Permission denied|not found|cannot execute|\S+: bad interpreter)"
)
_INSTALL_FAILED = re.compile(
    r"(?i)could not resolve host|temporary failure (?:in name resolution|resolving)|failed to (?:download|fetch)"
    r"|no solution found when resolving|no matching distribution found|unable to locate package|dns error"
    r"|error sending request for url|request failed after \d+ retries|could not get lock|dpkg was interrupted"
    r"|npm (?:err!|error) network|no space left on device|curl: \(\d+\)[^\n]{0,80}https?://(?!localhost|127\.)"
    r"|\b(?:python3?|curl|apt-get): (?:command )?not found"
)
_VERDICT = re.compile(
    r"(?i:\b(?:score|accuracy|expected|mismatch|incorrect|wrong)\b)|\bFAIL(?:ED|URE)?\b|\bPASS"
)
_TAIL = 1500


def environment(run: Run) -> Answer:
    trial = run.trial
    replied = any(step.source is Source.AGENT for step in trial.steps)
    broken = broken_by(trial.crash, replied) if trial.crash else None
    if trial.crash and broken and trial.reward is None:
        return Finding(Tag.ENVIRONMENT, [], quoted(trial.crash), _REASONS[broken])
    if evidence := broken_verifier(trial):
        return Finding(Tag.ENVIRONMENT, [], evidence, _REASONS[Broken.VERIFIER])
    if run.oracle_failed:
        reason = "The reference solution failed on this version of the task, and never passed here."
        return Finding(Tag.ENVIRONMENT, [], f"task_checksum: {trial.task_checksum}", reason)
    return None


def broken_verifier(trial: Trial) -> str | None:
    """The words which show that the verifier started and never judged the work."""
    verifier, crash = trial.verifier, trial.crash
    if trial.reward is None:
        if not crash or not verifier.started or stop_of(crash) is Stop.CANCELLED:
            return None
        return _failed_start(verifier.output) or quoted(crash)
    return None if trial.reward > 0 or verifier.tests else _failed_start(verifier.output)


def _failed_start(output: str) -> str | None:
    tail = output[-_TAIL:]
    fault = _RUNNER_MISSING.search(tail)
    if fault is None and not _VERDICT.search(tail):
        fault = _INSTALL_FAILED.search(tail)
    return line_at(tail, fault.start()) if fault and not _TESTS_RAN.search(output) else None
