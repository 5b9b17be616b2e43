import json
import shutil
from pathlib import Path

import pytest

from runner.importing import import_paths, open_store
from runner.labelling import read_labels, tag_name
from store.queries.labels import judgements
from store.records import Claim, Label, UserError, Verdict
from store.writing.labels import (
    ambiguous_labels,
    drain_inbox,
    posted_labels,
    save_label,
    save_labels,
    withdraw_label,
)
from store.writing.typed_labels import checked
from tests.jobs import write_trial


@pytest.fixture(autouse=True)
def trial(store, tmp_path):
    import_paths(store, [write_trial(tmp_path / "job/a")])


def give(store, verdict, tag=None, **fields):
    label = checked(store, Label("a", None, Verdict(verdict), tag and tag_name(tag), **fields))
    assert save_label(store, label)
    return label


def tags(store):
    return store.query("select tag, steps, origin from tags order by tag")


def test_the_latest_label_stands_and_withdrawing_it_restores_the_one_before(store):
    assert tags(store) == [("false_claim", [3], "rule")]
    confirmed = give(store, "confirm", tag="false_claim")
    rejected = give(store, "reject", tag="false_claim")
    assert tags(store) == []
    assert store.query("select owner, untagged from trials") == [("unknown", "its tags were rejected")]
    withdraw_label(store, rejected)
    assert tags(store) == [("false_claim", [3], "human")]
    withdraw_label(store, confirmed)
    assert tags(store) == [("false_claim", [3], "rule")]


def test_an_added_tag_has_its_steps_and_note(store):
    give(store, "add", tag="Wrong arguments", steps=[2], note="'; drop table tags")
    assert store.query("select tag, steps, evidence from tags where origin = 'human'") == [
        ("wrong_arguments", [2], "'; drop table tags")
    ]


def test_a_changed_claim_swaps_the_tag_even_if_that_was_confirmed(store):
    give(store, "confirm", tag="false_claim")
    give(store, "claim", claim=Claim.HEDGED)
    assert tags(store) == [("stopped_halfway", [3], "human")]
    assert store.query("select claim from trials") == [("hedged",)]
    [judgement] = judgements(store)
    assert (judgement.found, judgement.claim) == (["false_claim"], Claim.CLAIMED)


@pytest.mark.parametrize(
    ("verdict", "fields", "cause"),
    [
        ("reject", {"tag": "one_shot"}, "Its tags: false_claim"),
        ("add", {"tag": "false_clam"}, "Did you mean false_claim"),
        ("add", {"tag": "mine", "steps": [9]}, "has no step 9"),
        ("add", {"tag": "mine", "note": "\udcff"}, "not valid UTF-8"),
    ],
)
def test_a_mistaken_label_is_refused_with_its_cause(store, verdict, fields, cause):
    with pytest.raises(UserError, match=cause):
        give(store, verdict, **fields)
    assert store.query("from labels") == []


def test_a_label_drained_twice_is_stored_once(store, monkeypatch):
    with monkeypatch.context() as crash:
        crash.setattr(Path, "unlink", lambda *_, **__: None)
        give(store, "reject", tag="false_claim")
    assert posted_labels(store)
    assert drain_inbox(store)
    assert store.query("select count(*) from labels") == [(1,)]


def test_labels_reach_a_colleague_whose_trials_lie_elsewhere(runner, tmp_path):
    theirs = ["--db", tmp_path / "theirs.duckdb"]
    runner("import", write_trial(tmp_path / "other/b"), *theirs)
    label_id = (
        runner("label", "reject", "a", "false-claim", "--note", "第一 API_KEY=hunter2hunter2")
        .stderr.split()[-1]
        .rstrip(".")
    )
    file = tmp_path / "labels.jsonl"
    file.write_text("\ufeff" + runner("label", "export").stdout + "not json\r\n")

    said = runner("label", "import", file, *theirs).stderr
    assert "line 2" in said
    assert "1 wait for their trials" in said
    runner("import", shutil.copytree(tmp_path / "job", tmp_path / "elsewhere"), *theirs)
    [listed] = json.loads(runner("label", "list", "--format", "json", *theirs).stdout)
    assert (listed["trial"], listed["note"]) == ("a", "第一 API_KEY=[masked]")

    runner("label", "withdraw", label_id)
    file.write_text(runner("label", "export").stdout)
    runner("label", "import", file, *theirs)
    assert json.loads(runner("label", "list", "--format", "json", *theirs).stdout) == []


def test_a_scripts_labels_need_no_ids_and_can_be_imported_twice(store, tmp_path):
    file = tmp_path / "labels.jsonl"
    file.write_text('{"trial_key": "a", "trial_digest": null, "verdict": "reject", "tag": "False claim"}\n')
    for _ in range(2):
        assert save_labels(store, read_labels(file)[0])
    assert (tags(store), store.query("select count(*) from labels")) == ([], [(1,)])


def named(*keys):
    return [Label(key, None, Verdict.ADD, "mine", note=key) for key in keys]


def test_a_name_waits_for_its_trial_but_an_id_or_a_shared_name_is_not_guessed_at(store, tmp_path):
    assert save_labels(store, named("b__x", "c__", str(tmp_path / "later/d"), "2", "twin"))
    for name in ("later/b__x", "later/c__y", "later/d", "later/twin"):
        write_trial(tmp_path / name)
    write_trial(tmp_path / "other/twin", id="another")
    import_paths(store, [tmp_path / "later", tmp_path / "other"])
    assert store.query("select name from labels join trials using (trial_id) order by 1") == [
        ("b__x",),
        ("c__y",),
        ("d",),
    ]
    assert ambiguous_labels(store) == {"twin": 2}


def test_ctrl_c_cancels_an_import_of_labels(store, monkeypatch):
    def interrupt(cursor):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("store.writing.labels.link_labels", interrupt)
        save_labels(store, named("a"))
    assert open_store(store.path).query("from labels") == []


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        '[{"trial_key": 1}]',
        '[{"trial_key": "a", "trial_digest": null, "verdict": "add", "steps": [99999999999999999999]}]',
    ],
)
def test_a_damaged_file_in_the_inbox_costs_only_itself(store, caplog, text):
    (store.inbox / "x.labels").write_text(text)
    (store.inbox / "folder.labels").mkdir()
    give(store, "reject", tag="false_claim")
    assert tags(store) == []
    assert "x.labels.damaged could not be read" in caplog.text
    assert (store.inbox / "x.labels.damaged").read_text() == text


def test_a_strangers_store_cannot_name_folders_to_import(store, tmp_path):
    private = write_trial(tmp_path / "private/secret")
    (store.inbox / "x.import").write_text(json.dumps({"paths": [str(private)], "context_window": None}))
    with store.writing() as cursor:
        cursor.execute("insert into stored.sources (path, stamp, trial_id) values (?, '', 1)", [str(private)])
    import_paths(open_store(store.path), [write_trial(tmp_path / "job/b")])
    assert store.query("select name from trials order by 1") == [("a",), ("b",)]
