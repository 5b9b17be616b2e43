import json

import pytest
from markdown_it import MarkdownIt

from runner.cli.output import print_report
from runner.reports.compare import comparison_report, experiment_report, pairs_file_report
from store.records import Job, UserError
from tests.scored import forked, job_of, stored, trial


@pytest.fixture
def compare(db, capsys):
    def run(trials, a="a", b="b", format="json"):
        print_report(comparison_report(stored(db, trials), a, b), format)
        printed = capsys.readouterr().out
        return json.loads(printed) if format == "json" else printed

    return run


@pytest.fixture
def experiment(db, capsys):
    def run(trials, format="json", **options):
        print_report(experiment_report(stored(db, trials), 1, **options), format)
        printed = capsys.readouterr().out
        return json.loads(printed) if format == "json" else printed

    return run


def counts(effect):
    return [effect[name] for name in ("rescued", "harmed", "both_passed", "both_failed", "tied")]


def test_errored_trials_are_left_out_and_also_counted_as_failures(compare):
    found = compare(job_of("a", "F F P P F P P ? P") + job_of("b", "P P F P F E - P EP"))
    assert counts(found["overall"]) == [2, 1, 2, 1, 0]
    assert counts(found["errored_as_failed"]) == [2, 3, 1, 1, 0]
    assert [found["coverage"][name] for name in ("planned", "scored", "excluded")] == [9, 6, 3]
    causes = {"errored in B": ["task-05"], "not run in B": ["task-06"], "no verdict in A": ["task-07"]}
    assert found["coverage"]["causes"] == causes


def test_several_attempts_count_by_each_tasks_pass_rate(compare):
    found = compare(job_of("a", "PFFF PF PPPPPPPP") + job_of("b", "PPPF FFPP P"))
    assert counts(found["overall"]) == [1, 0, 1, 0, 1]
    assert found["overall"]["effect_pp"] == pytest.approx(50 / 3)


def test_what_else_differs_is_named_and_what_is_unknown_is_not(compare):
    a = job_of(
        "a", "P F", model="small", task_checksum="1", backend="docker", time_limit_s=60, agent_version="1"
    )
    b = job_of("b", "P F", model="large", task_checksum="1", backend="modal", time_limit_s=90)
    b[1].task_checksum = "2"
    found = {each["what"]: each for each in compare(a + b)["differences"]}
    assert list(found) == ["model", "environment", "time limit (s)", "task version"]
    assert found["task version"]["tasks"] == ["task-01"]


def test_our_own_settings_are_compared_but_not_what_differs_for_every_job(compare):
    def setup(temperature, seed):
        sampling = {"temperature": temperature, "seed": seed}
        endpoint = {"base_url": f"http://127.0.0.1:{seed}", "sampling": sampling}
        return {"sampling": sampling, "endpoint": endpoint, "seed": seed, "options": {"max_rounds": 9}}

    found = compare(job_of("a", "P", setup=setup(0.0, 1)) + job_of("b", "P", setup=setup(0.7, 2)))
    assert found["differences"] == [{"what": "temperature", "tasks": ["task-00"], "a": ["0"], "b": ["0.7"]}]


def test_a_task_is_paired_with_its_full_name_where_only_one_fits(compare):
    a = [trial("a", task, "F") for task in ("t0", "bench/t1", "t2", "x/t3")]
    b = [trial("b", task, "P") for task in ("bench/t0", "t1", "x/t2", "y/t2", "y/t3")]
    assert [task["task"] for task in compare(a + b)["tasks"]] == ["bench/t0", "bench/t1"]


def test_an_experiment_that_lacks_many_pairs_does_not_pass_the_gate(db):
    outcomes = ["PP", "PE", "P?"]
    trials = [
        run for n, o in enumerate(outcomes) for run in forked("x", f"t{n}", "P", {("clean", 1, "replan"): o})
    ]
    assert experiment_report(stored(db, trials), 1).objections == [
        "incomplete: 2 of 3 pairs have no verdict."
    ]


def test_shifts_use_only_the_tasks_that_both_sides_ran(compare):
    trials = [*job_of("a", "F F", cost_usd=1.0), *job_of("b", "P F", cost_usd=3.0)]
    found = compare([*trials, trial("a", "extra", "F", cost_usd=99.0)])
    assert {"name": "cost_usd", "a": 1, "b": 3, "tasks": 2} in found["measures"]
    assert found["tags"] == [{"name": "false_claim", "a": 1, "b": 0.5, "tasks": 2}]


@pytest.mark.parametrize(("a", "b"), [("m:1", "m:2"), ("x:m:1", "x:m:2"), ("1:m:1", "1:m:2")])
def test_ways_to_name_variants(compare, a, b):
    trials = (
        job_of("x", "F", variant="m:1") + job_of("x", "P", variant="m:2") + job_of("y", "P", variant="m:1")
    )
    assert compare(trials, a, b)["overall"]["rescued"] == 1


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ("x", ":tw", "No job or variant is named ':tw'. The store has: x:two, x:one"),
        ("x", "nope", "No job or variant is named 'nope'. The store has: x:one, x:two"),
        ("x:three", "y", "has no variant 'three'. It has: one, two"),
        ("one", "z", "2 jobs have a variant 'one'"),
        ("x", "x:one", "hold the same trials"),
        ("twin", "x", "matches 2 jobs"),
        ("y", "z", "No task was scored on both sides: 1 not run in A"),
    ],
)
def test_names_that_settle_nothing(compare, a, b, message):
    trials = (
        job_of("x", "F", variant="one") + job_of("x", "P", variant="two") + job_of("y", "P", variant="one")
    )
    twins = job_of(Job("twin", "/1"), "P") + job_of(Job("twin", "/2"), "P")
    with pytest.raises(UserError, match=message):
        compare([*trials, *twins, trial("z", "another", "P")], a, b)


@pytest.mark.parametrize(("after", "status"), [("F" * 8, 3), ("E" * 8, 3), ("FFFPPPPP", 0)])
def test_only_a_drop_beyond_chance_fails_the_command(runner, db, after, status):
    stored(db, job_of("a", "P " * 8) + job_of("b", " ".join(after)))
    assert runner("compare", "a", "b", "--fail-on-regression", ok=not status).returncode == status


def test_pooled_variants_are_named(db, capsys):
    trials = job_of("a", "F", variant="one") + job_of("a", "P", variant="two") + job_of("b", "P")
    print_report(comparison_report(stored(db, trials), "a", "b"), "table")
    [note] = capsys.readouterr().err.splitlines()
    assert note.startswith("note: a pools the variants one") and note.endswith("write a:one")


def test_the_table_gives_the_verdict_in_words(compare):
    text = compare(job_of("a", "F " * 7) + job_of("b", "P " * 7), format="table")
    assert "B is better than A.\n0.0% → 100.0%: +100.0 points" in text
    assert "Paired by task, not forked" in text
    assert max(map(len, text.splitlines())) <= 80


NAMES = [
    "![x](http://example.com/x.png)", "<img src=x>", "@team", "#12", "a|b", "a\\|b", "`a`", "``", "**a**",
    "www.example.com", ":smile:", "a\n# b", "&amp;", "$x$",
]  # fmt: skip


@pytest.mark.parametrize("name", NAMES)
def test_a_strangers_names_stay_text_in_markdown(compare, name):
    trials = [trial("a", name, "P", model=name), trial("b", name, "F"), trial("a", f"{name} 2", "P")]
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(compare(trials, format="markdown"))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {"text", "code_inline", "strong_open", "strong_close"}
    prose = "".join(child.content for child in inline if child.type == "text")
    assert not any(word in prose for word in name.split() if len(word) > 1)
    last_row = [token.content for token in tokens if token.type == "inline"][-4:]
    assert last_row[1:] == ["harmed", "1/1", "0/1"]


def test_pairs_go_out_and_come_back_with_the_same_result(db, capsys, tmp_path):
    store = stored(db, job_of("a", "PFF F PP FFF") + job_of("b", "PPF P PF PFF"))
    print_report(comparison_report(store, "a", "b"), "csv")
    (tmp_path / "pairs.csv").write_text(capsys.readouterr().out)
    print_report(comparison_report(store, "a", "b"), "json")
    direct = json.loads(capsys.readouterr().out)
    print_report(pairs_file_report(tmp_path / "pairs.csv"), "json")
    assert json.loads(capsys.readouterr().out)["overall"] == direct["overall"]


def recovery():
    """Refresh rescues six tasks after a fault and harms one without; replan shares two of the rescues."""
    trials = []
    for n in range(8):
        outcomes = {
            ("clean", 1, "refresh"): "FF" if n == 7 else "PF" if n == 0 else "PP",
            ("clean", 1, "replan"): "FF" if n == 7 else "PP",
            ("stale-1", 1, "refresh"): "FP" if n < 6 else "FF",
            ("stale-1", 1, "replan"): "FP" if n in (0, 1, 6) else "FE" if n == 7 else "FF",
        }
        trials += forked(
            "study", f"game-{n}", "PF"[n == 7], outcomes, fault_invisible=n == 3, executed=n != 4
        )
    plan = {
        "tasks": 10,
        "conditions": ["clean", "stale-1"],
        "delays": [1],
        "operations": ["refresh", "replan"],
    }
    short = trial(
        "study", "tiny", "P", agent="credulous", setup={"experiment": plan, "excluded": "too short"}
    )
    return [*trials, short]


def test_an_experiment(experiment):
    found = experiment(recovery())
    groups = {(group["operation"], group["condition"]): group for group in found["groups"]}
    assert counts(groups["refresh", "stale-1"]) == [6, 0, 0, 2, 0]
    assert groups["refresh", "stale-1"]["harm_bound_pp"] == pytest.approx(36.94, abs=0.01)
    assert groups["refresh", "clean"]["harm_bound_pp"] is None
    assert found["minus_clean"][0]["effect_pp"] == 87.5
    assert found["factual_success"]["operations"][0]["tasks"] == 7
    assert list(found["overlaps"][0].values()) == ["refresh", "replan", "rescued", 2, 4, 1, 1]
    # One branch errored, and one planned task never ran.
    assert (found["missing"], found["not_executed"], found["fault_invisible"]) == (1 + 4, 4, 4)
    assert found["excluded"] == {"too short": ["tiny"]}


def test_an_experiment_as_a_table(experiment):
    text = experiment(recovery(), "table")
    for shown in ("credulous (rule-based)", "stale-1 − clean d=1", "Tasks that pass undisturbed", "Overlap"):
        assert shown in text
    assert max(map(len, text.splitlines())) <= 80


def test_one_operation_goes_out_in_the_five_columns(experiment):
    header, first, *rest = experiment(recovery(), "csv", operation="refresh").splitlines()
    assert header == "source_id,condition,delay,no_recovery_success,recovery_success"
    assert (first, len(rest)) == ("game-0,clean,1,1,0", 15)


def test_the_forks_of_one_task_count_as_repeats(experiment):
    trials = [
        run for _ in range(6) for run in forked("what-if", "task", "F", {("clean", 0, "message"): "FP"})
    ]
    assert experiment(trials)["overall"]["p"] == 2**-5


def test_an_ordinary_job_is_no_experiment(experiment):
    with pytest.raises(UserError, match="name both"):
        experiment(job_of("a", "P"))
