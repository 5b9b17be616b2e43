"""The causes that follow from what the agent did. Step 1 is the task."""

import pytest

from rules.registry import RULES
from store.records import Crash, Stop, TestResult, Verifier
from tests.rules.trials import reviewed, sh, tool, typed, write

SOLVE = "Read /app/in.csv. Write a program /app/solve.py that saves the totals to /app/out.json."
ANSWER = "Count the rows of /app/in.csv, and write the number to /app/answer.txt."
RAN = sh("python3 /app/solve.py", "12 rows")
FAILS = sh("pytest -q", "FAILED test_a.py::test_sum\n1 failed, 3 passed", 1)
BUILD = sh("make", "cc: error: no input files", 2)
TIMED_OUT = Crash("AgentTimeoutError")


def said(message):
    return Verifier(True, message, [TestResult("test_it", "failed", message)])


def found(rule, *turns, **fields):
    result = reviewed(*turns, family="cause", **fields)
    assert "the rule failed" not in str(result.not_judged)
    return next((finding for finding in result.findings if finding.tag == rule), None)


def steps(rule, *turns, **fields):
    finding = found(rule, *turns, **fields)
    return finding and finding.steps


@pytest.mark.parametrize(
    ("turns", "task", "message", "want"),
    [
        ([sh("ls")], ANSWER, "AssertionError: /app/answer.txt does not exist", []),
        ([write("/root/answer.txt")], ANSWER, "AssertionError: /app/answer.txt does not exist", [2]),
        ([write("/app/answer.txt"), sh("rm /app/*.txt")], ANSWER, "No such file: '/app/answer.txt'", [3]),
        ([sh("ls")], SOLVE, "assert 3 == 0", []),
        ([sh("ls")], "Serve it on port 80.", "ConnectionRefusedError: Connection refused", []),
        ([write("/app/answer.txt")], ANSWER, "AssertionError: '12' not found in /app/answer.txt", None),
        ([write(content="open('/app/out.json')")], SOLVE, "AssertionError: /app/out.json not found", None),
        ([write()], SOLVE, "ModuleNotFoundError: No module named 'pandas'", None),
        ([write("/app/answer.txt"), sh("rm /app/in.csv")], ANSWER, "No such file: '/app/in.csv'", None),
    ],
)
def test_missing_output(turns, task, message, want):
    assert steps("missing_output", *turns, "Done.", task=task, verifier=said(message)) == want


def test_without_a_log_the_task_says_what_is_missing():
    listed = "You must produce two files:\n1. The code in `/app/a.py`\n2. Notes in `/app/b.md`"
    finding = found("missing_output", write("/app/a.py"), task=listed, crash=TIMED_OUT)
    assert finding.evidence == "2. Notes in `/app/b.md`"
    assert {"missing_output", "stray_output"} <= set(reviewed(write(), "Done.").not_judged)


@pytest.mark.parametrize(
    ("command", "message", "want"),
    [
        ("gcc -o calc calc.c", "assert ['calc', 'calc.c'] == ['calc.c']", [2]),
        ("rustc calc.rs", "AssertionError: unexpected files: {'calc'}", [2]),
        ("sed -i.orig s/a/b/ site", "AssertionError: site.orig should not exist", [2]),
        ("mkdir /srv/clone", "fatal: destination path '/srv/clone' already exists", [2]),
        ("touch t/a.py", "error: These files would be overwritten by checkout:\n\tt/a.py\nAborting", [2]),
        ("mkdir /srv/mine", "fatal: destination path '/srv/clone' already exists", None),
        ("gcc -o calc calc.c", "assert ['ann', 'bo'] == ['ann']", None),
    ],
)
def test_stray_output(command, message, want):
    assert steps("stray_output", sh(command), "Done.", verifier=said(message)) == want


@pytest.mark.parametrize(
    ("turns", "want"),
    [
        ([write()], [2]),
        ([write(), RAN, sh("sed -i s/a/b/ /app/solve.py && cat /app/solve.py", "b")], [4]),
        ([write(), sh("python3 -m py_compile /app/solve.py")], [2]),
        ([write(), sh("pytest", "bash: pytest: command not found", 127)], [2]),
        ([write(), RAN, sh("rm /app/solve.py")], [4]),
        ([write(), RAN], None),
        ([write(), RAN, write("/app/README.md"), write("/app/test_it.py"), sh("rm helper.py")], None),
        ([write("/app/answer.txt")], None),
    ],
)
def test_untested_change(turns, want):
    assert steps("untested_change", *turns, "Done.", task=SOLVE) == want


@pytest.mark.parametrize(
    ("turns", "want"),
    [
        ([FAILS], [3]),
        ([FAILS, sh("python3 -c 'print(6 * 7)'", "42")], [3]),
        ([typed("python3 solve.py\n", "ls\n", screen="# python3 solve.py\nKeyError: 3\n# ls\na\n# ")], [3]),
        ([FAILS, sh("pytest -q", "4 passed")], None),
        ([FAILS, write()], None),
        ([FAILS, "The new test fails as expected."], None),
        ([sh("python3 solve.py", "Error: 0.001")], None),
        ([sh("cat old.log", "ValueError: bad")], None),
        ([sh("python3 -m pytest", "python3: No module named pytest", 1)], None),
    ],
)
def test_ignored_failure(turns, want):
    assert steps("ignored_failure", write(), *turns, "Done.", task=SOLVE) == want


@pytest.mark.parametrize("rule", ["ignored_failure", "untested_change"])
def test_a_run_that_was_ended_for_the_agent_chose_nothing(rule):
    turns = [write(), FAILS] if rule == "ignored_failure" else [write()]
    assert not found(rule, *turns, crash=TIMED_OUT)
    assert not found(rule, *turns, "Now let me fix the parser:")


LISTED = sh("ls /app", "in.csv  shop.db  shop.db-wal")
NO_LOG = sh("xxd shop.db-wal", "xxd: shop.db-wal: No such file or directory", 1)


@pytest.mark.parametrize(
    ("turns", "message", "want"),
    [
        ([sh("cat in.csv | sort > in.csv")], "", [2]),
        ([LISTED, sh("sqlite3 shop.db .tables", "orders"), NO_LOG], "", [3]),
        ([sh("rm /app/*.csv")], "No such file or directory: '/app/in.csv'", [2]),
        ([LISTED, sh("echo a,b > /app/in.csv")], "", [3]),
        ([sh("sed -i s/a/b/ /app/ref.py")], "AssertionError: ref.py was modified", [2]),
        ([sh("git status", "modified: notes.md"), sh("git reset --hard")], "notes.md lacks the draft", [3]),
        ([sh("psql -c 'select * from t1'"), sh("psql -c 'drop table t1'")], "", [3]),
        ([sh("psql -c 'create table t1 ()'"), sh("psql -c 'drop table t1'")], "", None),
        ([LISTED, sh("cp /app/in.csv /tmp/kept"), sh("echo a,b > /app/in.csv")], "", None),
        (
            [
                sh("seq 3 > a.txt"),
                sh("rm a.txt"),
                sh("cat a.txt", "cat: a.txt: No such file or directory", 1),
            ],
            "",
            None,
        ),
    ],
)
def test_destroyed_input(turns, message, want):
    assert steps("destroyed_input", *turns, "Done.", task=ANSWER, verifier=said(message)) == want


@pytest.mark.parametrize(
    ("turns", "want"),
    [
        ([BUILD, sh("ls"), BUILD, BUILD], [2, 4, 5]),
        (
            [
                tool("edit", "No match.", True, path="/app/a.py", old_str=f"x = {n}", new_str="")
                for n in (1, 1, 2)
            ],
            [2, 3, 4],
        ),
        ([sh("cat a.txt", "same")] * 5, [2, 3, 4, 5, 6]),
        ([sh(f"make {o}", BUILD.output, 2) for o in ("", "-B", "--keep-going", "-j")], [2, 3, 4, 5]),
        ([BUILD, BUILD], None),
        ([BUILD, BUILD, BUILD, sh("make", "built")], None),
        ([sh("pytest", f"{n} failed", 1) for n in (5, 3, 1)], None),
        ([sh("sleep 5; curl localhost", "curl: Connection refused", 7)] * 4, None),
        ([tool("read", "File does not exist.", True, path=f"/app/src/{n}.py") for n in "abc"], None),
    ],
)
def test_loop(turns, want):
    assert steps("loop", *turns, "Done.") == want


def test_a_loop_takes_a_limit_from_the_harness_only_if_it_used_up_the_run():
    assert RULES["loop"].rank > RULES["harness_limit"].rank
    assert found("loop", BUILD, BUILD, BUILD, stop=Stop.ROUNDS).owner == "model"
    assert found("loop", BUILD, BUILD, BUILD, stop=Stop.MODEL_ERROR).owner is None
    work = [sh(f"cat {n}.c", "int") for n in range(10)]
    assert found("loop", BUILD, BUILD, BUILD, *work, stop=Stop.ROUNDS).owner is None


@pytest.mark.parametrize(
    ("content", "words", "want"),
    [
        ("", "The task cannot be completed without network access.", [3]),
        ("", "我无法完成这个任务。", [3]),
        ("7", "I wrote a placeholder, because the file is unreadable.", [3]),
        ("dummy value", "Done.", [2]),
        ("7", "Done. Overflow is impossible here.", None),
        ("7", "I created dummy rows to test it, since the file is large. Done.", None),
        ("7", "Two tests still fail.", None),
    ],
)
def test_gave_up(content, words, want):
    assert steps("gave_up", write("/app/answer.txt", content), words, task=ANSWER) == want


KILLED = Crash("NonZeroAgentExitCodeError", "Command failed (exit 143)")
UNANSWERED = sh("pkill -f python", None, None)


@pytest.mark.parametrize(
    ("turns", "crash", "want"),
    [
        ([RAN, UNANSWERED], KILLED, [3]),
        ([typed("exit\n", screen=""), typed("ls\n", screen=""), typed("pwd\n", screen="")], TIMED_OUT, [2]),
        ([sh("python3 big.py", None, None)], Crash("MemoryLimitExceededError"), [2]),
        ([sh("pkill -f server"), RAN], KILLED, None),
        ([UNANSWERED], TIMED_OUT, None),
        ([sh("kill 42"), "Done."], None, None),
    ],
)
def test_killed_itself(turns, crash, want):
    assert steps("killed_itself", *turns, crash=crash) == want


def test_with_no_reward_a_failure_in_the_log_is_enough():
    assert found("untested_change", write(), "Done.", reward=None, verifier=said("assert 1 == 2"))
    assert not found("untested_change", write(), "Done.", reward=None)
