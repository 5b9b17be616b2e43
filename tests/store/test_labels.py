import json
import shutil
from pathlib import Path

import pytest

from runner.importing import import_paths
from runner.labelling import checked, read_labels
from store import inbox
from store.labels import drain_inbox, judgements, save_label, save_labels, withdraw_label
from store.records import Claim, Label, Tag, UserError, Verdict
from tests.jobs import write_trial


@pytest.fixture(autouse=True)
def trial(store, tmp_path):
    import_paths(store, [write_trial(tmp_path / "job/a")])


def give(store, verdict, **fields):
    label = checked(store, Label("a", None, Verdict(verdict), **fields))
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
    assert (judgement.found, judgement.claim) == ([Tag.FALSE_CLAIM], Claim.CLAIMED)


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
    assert inbox.waiting(store, "labels")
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
