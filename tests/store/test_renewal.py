import logging
import os
import shutil
from dataclasses import replace

import pytest

from rules.registry import RULES
from rules.review import review_all
from runner.importing import import_paths, importer, open_store, reading
from runner.importing import sync as catching_up
from store.queries.trials import load_trial
from store.records import Label, Verdict
from store.writing.labels import save_label
from store.writing.saving import remove_jobs
from store.writing.stale import review_again, save_renewed, set_window
from tests.jobs import write_trial


def tags(store):
    rows = store.query("select tag from tags join trials using (trial_id) where role = 'attempt' order by 1")
    return [tag for (tag,) in rows]


def test_new_settings_renew_findings_from_the_store_alone(store, tmp_path):
    import_paths(store, [write_trial(tmp_path / "job/a", id="1", reward=0.8)])
    save_label(store, Label("1", None, Verdict.ADD, "mine"))
    shutil.rmtree(tmp_path / "job")
    (tmp_path / "stepgrid.toml").write_text("\ufeffpass_threshold = 0.5\r\n")
    assert open_store(store.path).query("select trial_id, outcome from trials") == [(1, "passed")]
    assert tags(store) == ["mine"]


def test_a_renewal_writes_only_the_tables_that_change(store, tmp_path):
    import_paths(store, [write_trial(tmp_path / "job/a", commands=["peek x"])])
    import_paths(store, [write_trial(tmp_path / "job/b", commands=["ls"])])
    (tmp_path / "stepgrid.toml").write_text('[programs]\npeek = "read"')
    oldest_first = open_store(store.path).query("select trial_id, action from stored.calls order by rowid")
    assert oldest_first == [(2, "discover"), (1, "read")]
    assert store.query("select kind from steps where trial_id = 1 and step = 2") == [("read",)]


def test_a_long_renewal_says_what_it_is_doing(store, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(catching_up, "_WORTH_TELLING", 2)
    import_paths(store, [write_trial(tmp_path / "job" / name) for name in "ab"])
    (tmp_path / "stepgrid.toml").write_text("pass_threshold = 0.5")
    open_store(store.path)
    assert capsys.readouterr().err == "bringing the store up to date: 0 of 2 trials\n"


def test_an_oracle_bears_on_earlier_trials_until_it_passes_or_goes(store, tmp_path):
    def oracle(folder, reward):
        import_paths(
            store, [write_trial(tmp_path / folder, agent="oracle", reward=reward, task_checksum="v1")]
        )

    import_paths(store, [write_trial(tmp_path / "job/a", task_checksum="v1")])
    oracle("first/o", 0)
    assert "environment" in tags(store)
    oracle("second/o", 1)
    assert "environment" not in tags(store)
    remove_jobs(store, [3])
    assert "environment" in tags(open_store(store.path))


def test_an_oracle_with_no_checksum_costs_no_second_review(store, tmp_path):
    write_trial(tmp_path / "job/a")
    (write_trial(tmp_path / "job/o", agent="oracle") / "agent/oracle.txt").touch()
    import_paths(store, [tmp_path / "job"])
    assert "environment" not in tags(store)
    assert store.query("select distinct revision from stored.trials") == [(1,)]


def test_a_given_window_reaches_unchanged_trials_and_stays(store, tmp_path):
    folder = write_trial(tmp_path / "job/a", commands=["cat a", "cat a"])
    import_paths(store, [folder])
    assert "context_rot" not in tags(store)
    assert import_paths(store, [folder], context_window=8000).updated == 1
    assert "context_rot" in tags(store)
    import_paths(store, [write_trial(folder, commands=["cat a", "cat a", "ls"])])
    assert "context_rot" in tags(store)


def test_a_fault_in_the_rules_costs_only_that_trials_tags(store, tmp_path, monkeypatch):
    def faulty(cases, *rest):
        if any(case.trial.name == "a" and case.trial.steps for case in cases):
            raise IndexError("odd")
        return review_all(cases, *rest)

    monkeypatch.setattr("rules.review.review_all", faulty)
    import_paths(store, [write_trial(tmp_path / "job" / name) for name in "ab"])
    first, second = load_trial(store, 1), load_trial(store, 2)
    assert (len(first.trial.steps), first.review.outcome) == (3, "failed")
    assert "the rules failed" in first.review.untagged
    assert [tag.tag for tag in second.tags] == ["false_claim"]


def test_a_tag_that_the_rules_no_longer_have_is_renewed_away(store, tmp_path):
    import_paths(store, [write_trial(tmp_path / "job/a")])
    with store.writing() as cursor:
        cursor.execute("update stored.findings set tag = 'retired'")
        cursor.execute("update stored.trials set rules_version = 'x', not_judged = map {'retired': 'why'}")
    assert tags(open_store(store.path)) == ["false_claim"]


def test_large_trials_are_renewed_a_few_at_a_time(store, tmp_path, monkeypatch):
    import_paths(store, [write_trial(tmp_path / "job" / name, ending="word " * 200) for name in "abcd"])
    monkeypatch.setattr(importer, "_TRANSACTION_BYTES", 2000)
    (tmp_path / "stepgrid.toml").write_text("pass_threshold = 0")
    transactions = "select count(*) from stored.trials where outcome = 'passed' group by revision"
    assert open_store(store.path).query(transactions) == [(2,), (2,)]


def test_a_rule_that_throws_is_logged_and_costs_only_itself(store, tmp_path, monkeypatch, caplog):
    monkeypatch.setitem(RULES, "one_shot", replace(RULES["one_shot"], judge=lambda run: 1 / 0))
    with caplog.at_level(logging.INFO, "rules"):
        import_paths(store, [write_trial(tmp_path / "job/a")])
    assert "ZeroDivisionError" in caplog.text
    assert "ZeroDivisionError" in load_trial(store, 1).review.not_judged["one_shot"]
    assert tags(store) == ["false_claim"]


def test_workers_renew_a_large_store(store, tmp_path, monkeypatch):
    import_paths(store, [write_trial(tmp_path / "job" / name) for name in "abc"])
    monkeypatch.setattr(reading, "_PARALLEL_BYTES", 0)
    monkeypatch.setattr(importer, "_RENEWED_AT_ONCE", 1)
    (tmp_path / "stepgrid.toml").write_text("pass_threshold = 0")
    assert open_store(store.path).query("select outcome from trials") == [("passed",)] * 3


@pytest.mark.parametrize(("cores", "megabytes"), [(1, 1000), (2, 30), (8, 10)])
def test_no_worker_starts_unless_it_shortens_the_wait(monkeypatch, cores, megabytes):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)
    assert list(reading.on_all_cores(lambda _: os.getpid(), [1], megabytes * 2**20)) == [os.getpid()]


def test_a_trial_that_was_written_meanwhile_is_not_put_back(store, tmp_path):
    import_paths(store, [write_trial(tmp_path / "job/a")])
    renewed = review_again(store, importer._rulebook(store).renewed, [1])
    set_window(store, [1], 8000)
    save_renewed(store, renewed)
    assert load_trial(store, 1).trial.given_window == 8000
