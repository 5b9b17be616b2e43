from hypothesis import given
from hypothesis import strategies as st

from rules.analysis.alignment import Likeness, align
from rules.settings import Settings
from store.records import Call, Fork, Source, Status, Step, StoredTrial
from tests.reviewing import review
from tests.scored import steps_of, trial


def run(*deeds, ending="Done.", **fields):
    made = trial("job", "task", "P", steps=steps_of(*deeds, ending=ending), workdir="/app", **fields)
    return StoredTrial(1, 1, made, review(made, Settings()), [], None, None, [])


def shell(tool, command, output=""):
    return Call(tool, {"cmd": command}, command, output=output, exit_code=0, status=Status.OK)


def tool(name, **arguments):
    return Call(name, arguments, output="", status=Status.OK)


def parting_steps(left, right, tools=None):
    found = align(left, right, Settings(tools=tools or {}))
    return None if found.first_difference is None else found.rows[found.first_difference].sides


def test_the_same_deeds_in_another_dialect_are_no_difference():
    typed = run("ls -la", "cat /app/a.py", "cat > b.txt <<'EOF'\nhello\nEOF", "cd /app && make", "make test")
    tooled = run(
        tool("list_directory", path="/app"),
        tool("Read", file_path="a.py"),
        tool("TodoWrite", todos=[]),
        tool("write_file", path="/app/b.txt", content="hello\n"),
        shell("exec_command", "make"),
        shell("exec_command", "make install"),
    )
    assert parting_steps(typed, tooled) == (5, 6)


def test_a_tool_has_the_role_that_the_users_settings_gave_it():
    calls = [
        tool("run_in_vm", line="ls"),
        tool("keep", path="a.py"),
        tool("run_in_vm", line="make"),
        tool("run_in_vm", line="make install"),
    ]
    typed = run("ls", "cat a.py", "make", "make test")
    assert parting_steps(typed, run(*calls), {"run_in_vm": "shell", "keep": "read"}) == (4, 4)
    assert parting_steps(typed, run(*calls)) == (1, 1)


def test_other_content_in_the_same_file_is_a_difference():
    assert parting_steps(run("ls", "echo 1 > a"), run("ls", tool("write", path="a", content="2\n"))) == (2, 2)


def test_calls_sent_together_match_calls_sent_one_by_one():
    together = Step(0, Source.AGENT, calls=[shell("terminal", c) for c in ("cd /app", "pwd", "git log")])
    assert parting_steps(run(together, "make"), run("pwd", "git log", "make check")) == (2, 3)


def test_prompts_and_thinking_are_no_difference():
    other = run(Step(0, Source.SYSTEM, "Be brief."), Step(0, Source.AGENT, reasoning="Hm."), "ls")
    assert parting_steps(run("ls"), other) is None


def test_with_the_same_actions_the_first_other_result_is_shown():
    left, right = (run("ls", shell("bash", "make", output)) for output in ("ok", "Segmentation fault"))
    assert parting_steps(left, right) == (2, 2)
    assert parting_steps(run("ls", ending="It is 4."), run("ls", ending="It is 5.")) == (2, 2)


def test_the_runs_fall_into_step_again_after_a_detour():
    rows = align(run("ls", "make", "make test"), run("ls", "pwd", "env", "make test"), Settings()).rows
    assert [(*row.sides, row.likeness) for row in rows[-2:]] == [(3, 4, Likeness.SAME), (4, 5, Likeness.SAME)]


def test_a_fork_marks_its_fault_its_fork_and_what_the_agent_then_did():
    baseline = run("ls", "cat a", "make", "rm a")
    fork = Fork("job", baseline.trial.harbor_id, "stale-1", 1, "refresh", fork_step=3, fault_step=2)
    found = align(
        baseline, run("ls", "cat a", Step(0, Source.USER, "Look."), "make", "cat b", fork=fork), Settings()
    )
    assert [row.likeness for row in found.rows[:3]] == [Likeness.SHARED] * 3
    marked = [found.rows[at].sides for at in (found.fault, found.fork, found.first_difference)]
    assert marked == [(1, 1), (None, 3), (4, 5)]


def test_a_trial_without_steps():
    empty = run()
    empty.trial.steps, empty.review.kinds, empty.review.actions = [], [], []
    assert parting_steps(empty, run("ls")) == (None, 1)
    assert align(empty, empty, Settings()).rows == []


batches = st.lists(st.lists(st.sampled_from(["ls", "make", "sleep 1"]), max_size=3), max_size=8)


@given(batches, batches)
def test_every_step_is_shown_once_and_in_order(ours, theirs):
    sides = [
        run(*(Step(0, Source.AGENT, calls=[shell("bash", c) for c in batch]) for batch in side))
        for side in (ours, theirs)
    ]
    rows = align(*sides, Settings()).rows
    for n, side in enumerate(sides):
        assert [row.sides[n] for row in rows if row.sides[n] is not None] == list(
            range(len(side.trial.steps))
        )
    assert align(sides[0], sides[0], Settings()).first_difference is None
