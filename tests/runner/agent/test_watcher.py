import hashlib

import pytest

from runner.agent import watcher as watcher_module
from runner.agent.watcher import FILE_BYTES, STEP_FILES, Watcher
from store.records import Fidelity


@pytest.fixture
async def after(shell):
    await shell.run("echo old > old; echo kept > kept")
    watcher = await Watcher.start(shell, "/app")

    async def changes(command):
        await watcher.expect(command)
        await shell.run(command)
        return await watcher.changes(1)

    return changes


def brief(changes):
    return [(change.path, change.change, change.content) for change in changes]


async def test_the_first_change_to_a_named_file_has_its_old_text(after):
    assert [change.before for change in await after("sed -i s/old/new/ /app/old; rm k*")] == [None, "old\n"]
    assert [change.before for change in await after("echo more >> old")] == [None]


async def test_what_programs_wrote_is_seen_wherever_it_is(after):
    assert await after("cat old; ls") == []
    assert brief(await after("seq 2 | tee xaa; echo new > old; : > /tmp/empty")) == [
        ("/app/old", "modified", "new\n"),
        ("/app/xaa", "created", "1\n2\n"),
        ("/tmp/empty", "created", ""),
    ]
    assert brief(await after("mv xaa old")) == [
        ("/app/old", "modified", "1\n2\n"),
        ("/app/xaa", "deleted", None),
    ]


async def test_changes_of_the_same_size_in_quick_succession_are_seen(after):
    for text in "abc":
        assert [change.content for change in await after(f"printf {text} > old")] == [text]


async def test_odd_names_survive(after):
    changes = await after(r"echo a > $'two\nlines'; echo b > $'\xff $(x)'")
    assert brief(changes) == [("/app/\\xff $(x)", "created", "b\n"), ("/app/two\nlines", "created", "a\n")]


async def test_what_is_not_whole_says_so(after):
    binary, link, long = await after(
        r"printf '\0' > binary; ln -s kept link; yes é | head -c 90000 > long; mkfifo p"
    )
    assert (binary.content, binary.note) == (
        None,
        f"binary, 1 bytes, sha256 {hashlib.sha256(bytes(1)).hexdigest()[:12]}",
    )
    assert (link.content, link.note) == (None, "a link to kept")
    assert (long.fidelity, long.content) == (Fidelity.PARTIAL, "é\n" * (FILE_BYTES // 3))


async def test_past_a_steps_limit_files_are_named_without_content(after):
    changes = await after(f"touch $(seq {STEP_FILES + 5})")
    assert [change.fidelity for change in changes].count(Fidelity.UNKNOWN) == 5
    assert len(changes) == STEP_FILES + 5


async def test_with_too_many_files_the_changes_are_unknown_not_wrong(shell, monkeypatch):
    monkeypatch.setattr(watcher_module, "MOST_FILES", 4)
    await shell.run("touch old kept")
    watcher = await Watcher.start(shell, "/app")
    await shell.run("touch a")
    assert brief(await watcher.changes(1)) == [("/app/a", "created", "")]
    await shell.run("touch b c d")
    assert await watcher.changes(2) is None
