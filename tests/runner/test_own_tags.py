"""Own tags, from the settings file to the views."""

import json
import shutil

import pytest

from runner.importing import import_paths, open_store
from runner.importing.own_tags import tag_mistakes
from runner.importing.tag_tables import read_tables
from runner.importing.tag_writer import add_tag
from store.db.database import Store
from store.queries import timed_sql
from store.queries.own_tags import matches
from store.queries.trials import load_trial
from store.records import OwnTag, UserError
from store.writing import own_tags
from tests.jobs import write_trial

PIP = "pip install x --break-system-packages"
FORCED = "[tags.forced_pip]\ntitle = 'Forced pip'\ncommand = 'pip install .*--break'\n"
OWN = "select name, rule, steps, evidence from findings join trials using (trial_id) where family = 'own'"


@pytest.fixture(scope="module")
def imported_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tags")
    write_trial(folder / "job/a", commands=["ls tools", f"cd /app\n{PIP}\nls", PIP])
    write_trial(folder / "job/b", reward=1, commands=[PIP, "sleep 60"])
    write_trial(folder / "job/c", reward=0.9, commands=["a" * 5000 + "!"])
    import_paths(store := Store(folder / "s.duckdb", create=True), [folder / "job"])
    return store


@pytest.fixture
def store(imported_once, db):
    return Store(shutil.copy(imported_once.path, db))


def settled(store, text):
    store.path.with_name("stepgrid.toml").write_text(text)
    return open_store(store.path).query(f"{OWN} order by all")


def test_past_and_future_trials_are_tagged_and_one_change_applies_one_tag(store, tmp_path, monkeypatch):
    wait = "[tags.wait]\nsql = \"select trial_id, step from calls where command like 'sleep %';\"\n"
    assert settled(store, FORCED + wait) == [
        ("a", "forced_pip", [3, 4], PIP),
        ("b", "forced_pip", [2], PIP),
        ("b", "wait", [3], "sleep 60"),
    ]
    assert store.query("select owner, title from rules where rule = 'forced_pip'") == [(None, "Forced pip")]
    asked = []
    monkeypatch.setattr(own_tags, "matches", lambda *given: asked.append(given[1]) or matches(*given))
    changed = FORCED + "outcome = ['failed']\nowner = 'environment'\n"
    assert [row[:2] for row in settled(store, changed + wait)] == [("a", "forced_pip"), ("b", "wait")]
    assert [tag.title for tag in asked] == ["Forced pip"]
    assert store.query("select owner from trials where name = 'a'") == [("environment",)]
    assert "forced_pip" in [found.tag for found in load_trial(store, 1).review.findings]
    settled(store, FORCED)
    import_paths(store, [write_trial(tmp_path / "next/d", commands=[PIP])])
    assert [row[0] for row in store.query(f"{OWN} order by all")] == ["a", "b", "d"]
    assert settled(store, "") == []


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ({"command": r"^ls$"}, [([3], "ls")]),
        ({"command": "sleep", "output": "some", "source": "agent"}, [([3], "sleep 60")]),
        ({"command": "sleep", "message": "Done"}, []),
        ({"command": "sleep", "verifier": "never"}, []),
        ({"text": "(?i)DO B"}, [([1], "Do b.")]),
        ({"arguments": "^cd /app$"}, [([3], "cd /app")]),
        ({"command": "^(a+)+$"}, []),
    ],
)
def test_patterns_meet_in_one_step_and_quote_their_line(imported_once, patterns, expected):
    assert [
        (hit.steps, hit.evidence) for hit in matches(imported_once, OwnTag(patterns=patterns))
    ] == expected


def test_each_mistake_is_named_with_its_line_and_costs_only_itself(store, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("hidden")
    wrong = [
        '[tags.escape]\ncommand = "a\\d"',
        "[tags.typo]\ncomand = 'a'",
        "[tags.one_shot]\ncommand = 'a'",
        "[tags.look]\ncommand = 'a(?=b)'",
        f"[tags.reads]\nsql = \"select 1 as trial_id, content as evidence from read_text('{secret}')\"",
        "[tags.look]\ncommand = 'a'",
    ]
    assert {row[1] for row in settled(store, "\n".join([*wrong, FORCED]))} == {"forced_pip"}
    assert [mistake.split(", ", 1)[1].split(":")[0] for mistake in tag_mistakes(store)] == [
        "line 2, tag escape", "line 11, tag look", "line 4, tag typo", "line 5, tag one_shot",
        "line 8, tag look", "line 10, tag reads",
    ]  # fmt: skip
    assert "did you mean 'command'" in tag_mistakes(store)[2]


def test_a_query_is_stopped_even_inside_one_function_call(imported_once, monkeypatch):
    monkeypatch.setattr(timed_sql, "SECONDS", 1)
    slow = "select levenshtein(repeat('a', 1000000), repeat('b', 1000000)) as trial_id"
    with pytest.raises(UserError, match="stopped after 1 s"):
        matches(imported_once, OwnTag(sql=slow))


def test_adding_a_tag_keeps_the_file_and_a_copied_stores_settings(store, tmp_path):
    file, tag = tmp_path / "stepgrid.toml", OwnTag("It's", {"text": r"sleep \d+", "output": "'\"\\w"})
    file.write_bytes(
        before := f"\ufeff# mine\npass_threshold = 0.8\n{FORCED}# end".replace("\n", "\r\n").encode()
    )
    add_tag(store, "odd", tag)
    assert file.read_bytes().startswith(before) and b"\n" not in file.read_bytes().replace(b"\r\n", b"")
    with pytest.raises(UserError, match="already"):
        add_tag(store, "odd", tag)
    open_store(store.path)
    file.unlink()
    add_tag(store, "more", tag)
    assert list(read_tables(file.read_text()).tags.items())[1:] == [("odd", tag), ("more", tag)]
    assert open_store(store.path).query("select outcome from trials where name = 'c'") == [("passed",)]


def test_a_draft_is_tried_and_then_kept(store, runner, tmp_path):
    tried = json.loads(runner("tag", "--command", "pip install", "--format", "json").stdout)
    assert (tried["failures"], tried["passes"]) == ({"hit": 1, "of": 2}, {"hit": 1, "of": 1})
    assert not (tmp_path / "stepgrid.toml").exists()
    assert "1 of 2 failures (50%)" in runner("tag", "pip install", "--keep", "Used pip!").stdout
    assert [row[1] for row in store.query(OWN)] == ["used_pip"] * 2
