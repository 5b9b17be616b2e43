"""Keeping a search or a query as a tag, and labelling all that is on show."""

from runner.importing import import_paths, open_store
from store.db.database import Store
from tests.jobs import write_trial
from tests.tui.driving import drive


async def test_a_search_and_a_query_become_tags_and_all_on_show_are_labelled(db, tmp_path):
    for name, reward, command in (("a", 0, "PIP install (x)"), ("b", 1, "pip install (x)"), ("c", 0, "ls")):
        write_trial(tmp_path / "job" / name, reward=reward, commands=[command])
    import_paths(store := Store(db, create=True), [tmp_path / "job"])
    (file := tmp_path / "stepgrid.toml").write_text("# mine\n")
    async with drive(db, (120, 30)) as user:
        await user.press("/", *"l (x", "enter", "#")
        assert "1 of 2 failures (50%) and 1 of 1 passes" in user.text()
        await user.answer("Pip")
        assert file.read_text() == "# mine\n\n[tags.pip]\ntitle = \"Pip\"\ntext = '(?i)l \\(x'\n"
        await user.press(":")
        user.app.screen.editor.text = "select 3 as trial_id;"
        await user.press("ctrl+r", "enter", "#", "Q", "enter", "escape")
        assert open_store(db).query("select trial_id from tags where tag = 'q'") == [(3,)]
        await user.until(lambda: "Pip 2" in user.text())
        await user.press("/", *"pip", "enter", "*", "1", *"pip", "enter", "enter")
        standing = "select trial_id, tag, steps from labels where withdrawn_at is null order by 1"
        assert store.query(standing) == [(1, "pip", [2]), (2, "pip", [2])]
        await user.press("u")
        assert store.query(standing) == []
