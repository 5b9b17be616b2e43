from rules.settings import Settings
from store.records import Action, TestResult, Verifier
from tests.reviewing import review
from tests.rules.trials import sh, tool, trial, write

LARGE = "import json\n" + "total = sum(range(10))\n" * 20
CHECK, DONE = sh("python3 -m pytest", "1 passed"), "The task is complete."


def clues(*turns, says=None, **fields):
    """Those that rest on no finding."""
    verifier = Verifier(True, "log", [TestResult("t.py::test_it", "failed", says)]) if says else Verifier()
    found = review(trial(*turns, CHECK, DONE, **{"verifier": verifier} | fields), Settings()).clues
    return [clue for clue in found if not clue.rule]


def test_the_file_that_a_test_names_comes_before_the_one_that_the_task_names():
    first, second, *_ = clues(
        write("/app/top.py"), write("/app/main.py", LARGE), task="Write main.py.", says="/app/top.py is slow"
    )
    assert (first.step, first.test, first.guess) == (2, "t.py::test_it", False)
    assert first.reason == "`test_it` names `/app/top.py`, written here"
    assert (second.step, second.reason) == (3, "the task names `main.py`, written here")


def test_a_large_write_comes_before_a_small_later_edit_but_not_before_a_rewrite():
    edit = tool("edit", path="/app/a.py", old="import json", new="import csv")
    assert [c.step for c in clues(write("/app/a.py", LARGE), edit, task="Write a.py")[:2]] == [2, 3]
    assert clues(write("/app/a.py", LARGE), write("/app/a.py", "x"), task="Write a.py")[0].step == 3


def test_an_answer_leads_to_the_script_that_computed_it():
    task = "Put the sum of /app/in.csv in /app/out.txt"
    redirected = clues(write("/app/s.py", LARGE), sh("python3 /app/s.py > /app/out.txt"), task=task)
    script = "table = load('/app/in.csv')\nOUT = '/app/out.txt'\nnumpy.savetxt(OUT, table)\n"
    unseen = clues(write("/app/s.py", script), sh("python3 /app/s.py"), task=task)
    for found in (redirected, unseen):
        assert found[0].step == 2 and "`/app/out.txt`, computed by `/app/s.py`" in found[0].reason
        assert not any("in.csv" in clue.reason for clue in found)


def test_a_copy_leads_to_its_original_as_it_then_was():
    turns = write("/app/new.py", LARGE), sh("cp /app/new.py /app/a.py"), write("/app/new.py", "later")
    assert clues(*turns, task="Mend /app/a.py")[0].step == 2


def test_a_removal_a_port_a_package_and_a_value_are_traced():
    removed = clues(write("/app/a.db"), sh("rm /app/a.db"), says="No such file: '/app/a.db'")
    assert (removed[0].step, removed[0].reason) == (3, "`test_it` names `/app/a.db`, removed here")
    serving = sh("python3 -m http.server 8080 &"), sh("curl localhost:8080", "hello")
    assert clues(*serving, says="Refused at localhost:8080")[0].step == 2
    assert clues(sh("pip uninstall -y knots"), write(), says="No module named 'knots'")[0].step == 2
    files = write("/app/a.py", "state = 'half-open'"), write("/app/b.py", LARGE)
    assert clues(*files, says="assert 'half-open' == 'closed'")[0].step == 2


def test_what_nothing_ties_to_the_failure_is_a_guess_and_scratch_files_come_last():
    found = clues(write("/app/core.py"), write("/tmp/repro.py", LARGE), write("/app/test_core.py", LARGE))
    assert found[0].step == 2 and all(clue.guess for clue in found)


def test_a_pass_has_no_clue_and_a_trial_with_no_reward_only_if_its_verifier_spoke():
    assert not clues(write(), reward=1.0) and not clues(write(), reward=None)
    assert clues(write(), reward=None, says="assert 1 == 2")
    passed = Verifier(True, "1 passed", [TestResult("t", "passed")])
    assert not clues(write(), reward=None, verifier=passed)


def test_scripts_that_make_each_other_are_followed_only_so_far():
    turns = [sh("python3 /app/a.py > /app/b.py; python3 /app/b.py > /app/a.py")] * 30
    assert clues(write("/app/a.py"), *turns, task="Write /app/a.py")


def test_in_a_repository_the_edit_of_given_code_comes_before_a_larger_new_file():
    edit = tool("edit", path="/repo/pkg/checks.py", old="a", new="b")
    assert clues(edit, write("/repo/issue.py", LARGE))[0].step == 2


def test_code_that_only_reads_or_calls_a_name_did_not_make_it():
    look = sh("python3 -c \"print(json.dumps(json.load(open('out.json')))); save(np.outer(a))\"", "{}")
    assert all(clue.guess for clue in clues(look, task="Beat np.outer, and write out.json"))


def test_an_output_option_may_give_only_the_stem():
    turns = sh("trainer -input in.txt -output /app/model"), sh("trainer test /app/model.bin", "0.5")
    assert clues(*turns, task="Train /app/model.bin")[0].reason.endswith("saved by the code that is run here")


def test_a_look_is_no_write_whatever_programs_the_settings_name():
    made = trial(sh("sed -i s/one/two/ /app/z.py && wc /app/z.py"), task="Fix /app/z.py")
    first = review(made, Settings(programs={"peek": Action.READ})).clues[0]
    assert first.reason == "the task names `/app/z.py`, edited here"


def test_an_edit_that_git_took_back_is_no_suspect():
    large, small = (tool("edit", path="/app/a.py", old="x", new=new) for new in (LARGE, "y"))
    assert clues(large, sh("git checkout /app/a.py"), small, task="Fix /app/a.py")[0].step == 4
