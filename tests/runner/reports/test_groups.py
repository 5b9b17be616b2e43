import duckdb
import pytest

from rules.analysis.similar import merge_similar
from rules.signals.messages import pattern_of
from runner.reports.compare import comparison_report
from runner.reports.sections import Section
from runner.reports.summary import summary_report
from store.db.selection import Selection
from store.queries.tasks import task_matrix
from store.records import Call, Role, Status, TestResult, Verifier
from tests.scored import job_of, steps_of, stored, trial
from tui.reports.blocks import Heading
from tui.reports.groups import read_groups, title_of, top_groups
from tui.reports.terminal import draw

REFUSED = steps_of(Call("bash", {}, "ls", "policy 17 refuses this command", status=Status.FAILED), "ls")


def graded(**messages):
    tests = [
        TestResult(f"t.py::{name}", "failed" if said else "passed", said) for name, said in messages.items()
    ]
    return Verifier(True, tests=tests)


def lines(report):
    return ["".join(run.text for run in row) for row in draw(list(report.page()), 80)]


@pytest.mark.parametrize(
    ("line", "pattern"),
    [
        ("AssertionError: File /app/a b.txt is 3.5% off.", "File <path> <path> is N off."),
        ("/bin/sh: 12: python3: not found", "python3: not found"),
        ("\x1b[31mjob 9f3a-77c1 at 0x7f3a failed\x1b[0m\r", "job N at N failed"),
        ("cannot reach https://a.example/x?q=1", "cannot reach <path>"),
    ],
)
def test_a_pattern_has_no_paths_numbers_or_ids(line, pattern):
    assert pattern_of(line) == pattern


def test_near_identical_messages_merge_and_do_not_chain():
    first, near, far = "aa bb cc dd ee ff", "aa bb cc dd ee xx", "aa bb cc dd yy xx"
    modules = ["ModuleNotFoundError: No module named numpy", "ModuleNotFoundError: No module named yaml"]
    assert merge_similar([first, near, far, *modules, ""]) == [first, first, far, *modules, ""]


def test_a_command_that_is_a_mere_mark_stands_for_no_other():
    missing = [",: command not found", "file: command not found"]
    assert merge_similar(missing) == missing


def test_the_largest_group_is_first_even_if_it_has_no_cause(db):
    slow = graded(test="the answer came after 30 seconds")
    trials = [*job_of("a", "F F", verifier=slow), *job_of("a", "- - F F F P")]
    found = read_groups(stored(db, trials), Selection())
    assert [(title_of(group), group.explains) for group in found.groups] == [
        ("False claim, no cause found", 3),
        ("Verifier: the answer came after N seconds", 2),
    ]


def test_frequent_errors_leave_room_for_the_top_five(db):
    words = [[a * 3 + b for b in "abcd"] for a in "abcdefgh"]
    trials = [trial("a", w[0], "F", steps=REFUSED, verifier=graded(test=" ".join(w))) for w in words * 2]
    found = read_groups(stored(db, [*trials, *job_of("a", "P " * 8, steps=REFUSED)]), Selection())
    _, table = top_groups(found, 6)
    assert found.common and sum(not isinstance(row, Heading) for row in table.rows) == 5
    assert all(row[0].text.startswith("Verifier") for row in table.rows[:5])


def test_each_failure_is_counted_once_and_noise_sinks(db):
    said = ["the server on port 80 never gave an answer"] * 2 + ["the server on port 9 never gave any answer"]
    trials = [trial("a", f"t{n}", "F", steps=REFUSED, verifier=graded(test=s)) for n, s in enumerate(said)]
    trials += [
        *job_of("a", "P P P P", steps=REFUSED),
        *job_of("a", "E F"),
        trial("a", "t", "F", role=Role.ORACLE),
    ]
    found = read_groups(stored(db, trials), Selection())
    top, [noise] = found.groups[0], found.common
    assert (top.title, top.explains, top.passes) == ("the server on port N never gave an answer", 3, 0)
    assert (top.tasks, top.trial_ids) == (["t0", "t1", "t2"], [1, 2, 3])
    assert (noise.title, noise.failures, noise.passes) == ("policy N refuses this command", 3, 4)
    assert sorted(n for group in found.groups for n in group.trial_ids) == [1, 2, 3, 8, 9]
    with duckdb.connect(db, read_only=True) as client:
        query = "select title, explains from failure_groups where place = 1"
        assert client.execute(query).fetchall() == [(top.title, 3)]
        client.execute("set variable selected = [1, 2]")
        assert client.execute(query).fetchall() == [(top.title, 2)]


@pytest.mark.parametrize("jobs", [1, 4, 30])
def test_the_summary_keeps_to_one_screen(db, jobs):
    def failure(n, word):
        verifier = graded(test=" ".join([word * 9 + letter for letter in "abcdefg"]))
        return trial(f"job-{n % jobs}", word, "F", model=f"{'m' * 40}{n % 3}", verifier=verifier)

    words = [a + b for a in "abcde" for b in "abcdef"] * 2
    page = lines(summary_report(stored(db, [failure(*each) for each in enumerate(words)])))
    assert 20 <= len(page) <= 23 and max(map(len, page)) <= 80
    assert page[0].startswith("Pass rates") and any(" more failures: Verifier" in line for line in page)


def test_a_comparison_names_what_grew_and_what_shrank(db):
    slow = graded(test="the answer came after 30 seconds")
    trials = [*job_of("old", "P P P E"), *job_of("new", "F F F", verifier=slow), *job_of("new", "- - - P E")]
    report = comparison_report(stored(db, trials), "old", "new")
    grew, shrank = report.json()["causes"]
    assert (grew["group"]["title"], grew["a"], grew["b"]) == ("the answer came after N seconds", 0, 0.75)
    assert (shrank["a"], shrank["b"], shrank["example"]) == (0.25, 0, 4)
    assert any("the answer came" in line and "+75" in line for line in lines(report))


def test_tasks_are_marked_and_the_tests_that_all_fail_are_listed(db):
    no_runner = Verifier(True, "/tests/test.sh: line 9: uvx: command not found")
    trials = [*job_of("a", "P PF P"), *job_of("b", "P - F", model="other")]
    trials += [trial(job, "lost", "F", verifier=no_runner) for job in "ab"]
    trials += [
        trial("a", "hard", "F", verifier=graded(x="no", y="no")),
        trial("b", "hard", "F", verifier=graded(x="no", y="")),
    ]
    store = stored(db, trials)
    matrix = task_matrix(store, Selection())
    assert [(row.task, row.status) for row in matrix.tasks] == [
        ("lost", "broken"),
        ("task-01", "flaky"),
        ("hard", "never solved"),
        ("task-02", "solved by some"),
        ("task-00", "always solved"),
    ]
    assert [test[:4] for test in matrix.tests] == [("hard", "t.py::x", 2, 1)]
    page = lines(summary_report(store, sections=[Section.TASKS]))
    assert next(line for line in page if "task-02" in line).split()[-2:] == ["1/1", "0/1"]
    assert matrix.tasks[0].breakage == (8, f"The verifier broke before it judged. {no_runner.output}")
    assert next(line for line in page if "The verifier broke" in line).split()[:2] == ["1", "8"]
    assert "1 always solved: --format json lists them." in page and not any(
        "task-00" in line for line in page
    )
    assert not any("none can be seen to be flaky" in line for line in page)
    once = lines(summary_report(store, [2], sections=[Section.TASKS]))
    assert any("none can be seen to be flaky" in line for line in once)
