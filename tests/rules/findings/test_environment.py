import pytest

from store.records import Crash, TestResult, Verifier
from tests.rules.trials import reviewed, sh, tags

WORK = (sh("cat a", "1"), "The task is complete.")


def verified(output, **fields):
    return tags(*WORK, verifier=Verifier(started=True, output=output, **fields))


@pytest.mark.parametrize(
    "output",
    [
        "curl: (7) connect to port 443 failed\n/tests/test.sh: line 9: uvx: command not found",
        "/usr/bin/python3: No module named pytest\nTests failed (reward: 0)",
        "error: Failed to fetch: `https://example.org/simple/pytest/`",
        "ERROR: No matching distribution found for pytest==8",
        "E: Failed to fetch http://example.org/a  Hash Sum mismatch",
        "error: No interpreter found for Python 3.13",
        "python3: can't open file '/tests/grade.py': [Errno 2] No such file or directory",
        "bash: /tests/test.sh: Permission denied",
        "=== test session starts ===\ncollected 0 items\nERROR: file or directory not found: /tests/t.py",
    ],
)
def test_a_verifier_that_never_started_its_tests_judged_no_claim(output):
    assert verified(output) == {"environment": []}


@pytest.mark.parametrize(
    "output",
    [
        "",
        "W: Failed to fetch http://example.org\n=== 1 failed, 2 passed in 0.1s ===",
        "ModuleNotFoundError: No module named 'solution'\n=== 1 error in 0.1s ===",
        "/tests/test.sh: line 4: mytool: command not found",
        "W: Failed to fetch http://example.org\nanswer.txt is empty",
        "/app/run.sh: line 2: pip: command not found",
        "curl: (7) Failed to connect to localhost port 8080",
        "Temporary failure resolving 'example.org'\nscore: 0",
        "E   AssertionError: pytest: command not found",
    ],
)
def test_tests_that_ran_or_missed_the_agents_work_are_the_agents_failure(output):
    assert verified(output) == {"false_claim": [3]}


def test_recorded_test_results_outrank_the_log():
    assert verified("uvx: command not found", tests=[TestResult("a", "failed")]) == {"false_claim": [3]}


@pytest.mark.parametrize(
    "crash",
    [
        Crash("EnvironmentStartTimeoutError"),
        Crash("AgentSetupTimeoutError"),
        Crash("RuntimeError", "Docker compose command failed for environment t"),
        Crash("RuntimeError", "Agent setup failed with exit code 1"),
        Crash("NetworkConnectionError", "curl failed", 'File "trial.py", line 9, in _setup_agent\n'),
        Crash("NotFoundError", "Sandbox with container ID 1 not found."),
        Crash("DaytonaError", "Sandbox not found"),
    ],
)
def test_a_failed_set_up(crash):
    assert tags(reward=None, crash=crash) == {"environment": []}


@pytest.mark.parametrize("reward", [None, 0])
@pytest.mark.parametrize("name", ["VerifierTimeoutError", "RewardFileNotFoundError", "GKEPodNotFoundError"])
def test_a_broken_verifier_or_a_lost_sandbox(name, reward):
    result = reviewed(*WORK, reward=reward, crash=Crash(name))
    assert [(finding.tag, finding.evidence) for finding in result.findings] == [("environment", name)]
    assert result.not_judged["false_claim"] == "the verifier never judged the work"


def test_a_verifier_that_started_and_left_no_reward_whatever_the_exception():
    fields = {"reward": None, "verifier": Verifier(started=True)}
    assert tags(*WORK[:-1], crash=Crash("AgentTimeoutError"), **fields) == {
        "harness_limit": [2],
        "environment": [],
    }
    assert reviewed(*WORK, crash=Crash("CancelledError"), **fields).untagged == "it was cancelled"


def test_a_failed_oracle_blames_the_environment_of_failures_only():
    assert tags(*WORK, oracle_failed=True) == {"false_claim": [3], "environment": []}
    assert tags(*WORK, oracle_failed=True, reward=1) == {}
    assert tags(*WORK, oracle_failed=True, reward=None) == {}


def frame(file, function):
    return f'Traceback (most recent call last):\n  File "/lib/harbor/{file}", line 9, in {function}\n'


@pytest.mark.parametrize(
    ("name", "traceback", "tag"),
    [
        ("NotFoundError", frame("llms/lite_llm.py", "call"), "harness_limit"),
        ("NotFoundError", frame("environments/modal.py", "exec"), "environment"),
        ("ApiError", frame("environments/sbx/cloud/http.py", "request"), "environment"),
        ("RateLimitError", frame("environments/modal.py", "exec") + frame("llms/a.py", "b"), "harness_limit"),
        ("AgentTimeoutError", frame("environments/modal.py", "exec"), "harness_limit"),
        ("RuntimeError", frame("environments/docker/docker.py", "exec"), "harness_limit"),
        ("RuntimeError", frame("trial/single_step.py", "_run_verifier"), "environment"),
        ("RuntimeError", frame("trial/trial.py", "_prepare"), "environment"),
    ],
)
def test_where_an_exception_was_raised_outranks_its_name(name, traceback, tag):
    crash = Crash(name, "Command timed out after 9 seconds", traceback)
    assert list(tags(sh("cat a", "1"), reward=None, crash=crash)) == [tag]


@pytest.mark.parametrize(
    ("output", "tag"),
    [
        ("PASSED case_1\nFAILED case_2: Subprocess timed out after 30 seconds\n", "false_claim"),
        ("collected 9 items\n\ntest_a.py ..F.", "false_claim"),
        ("Downloading pytest", "environment"),
        ("=== 6 passed in 1101.12s ===", "environment"),
    ],
)
def test_a_verifier_that_ran_out_of_time_on_failing_work_is_not_broken(output, tag):
    fields = {"crash": Crash("VerifierTimeoutError"), "verifier": Verifier(started=True, output=output)}
    assert list(tags(*WORK, reward=None, **fields)) == [tag]


@pytest.mark.parametrize("output", ["PASSED case_1\nInput: 999999937\n", "collected 9 items\n\ntest_a.py .."])
def test_a_verifier_that_ran_out_of_time_in_a_test_blames_nobody(output):
    fields = {"crash": Crash("VerifierTimeoutError"), "verifier": Verifier(started=True, output=output)}
    assert tags(*WORK, reward=None, **fields) == {}


def test_failing_tests_after_the_agent_timed_out_are_no_broken_verifier():
    verifier = Verifier(started=True, output="FAILED case_2: Subprocess timed out after 30 seconds\n")
    found = tags(*WORK[:-1], crash=Crash("AgentTimeoutError"), reward=None, verifier=verifier)
    assert found == {"harness_limit": [2]}


def test_an_agent_that_was_never_installed():
    crash = Crash("NonZeroAgentExitCodeError", "Command failed (exit 127): agent --run")
    assert tags(crash=crash) == {"environment": []}
