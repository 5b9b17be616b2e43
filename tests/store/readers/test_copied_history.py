import gzip
import os

import pytest

from runner.importing import import_paths
from store.db.database import Store
from store.readers import discover
from tests.store.readers.support import calls_of, read_all, read_one, save_lines, trial_folder


def claude_turn(command, minute, **more):
    use = {"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}
    messages = (
        ("user", {"content": f"Run {command}."}),
        ("assistant", {"id": command, "content": [use], "usage": {"input_tokens": 100, "output_tokens": 1}}),
        ("user", {"content": [{"type": "tool_result", "tool_use_id": command, "content": "ok"}]}),
    )
    common = {"isSidechain": False, "timestamp": f"2026-05-01T10:{minute:02}:00Z"} | more
    return [
        {"type": kind, "uuid": f"{command}{n}", "message": said} | common
        for n, (kind, said) in enumerate(messages)
    ]


def item(**payload):
    return {"type": "response_item", "payload": payload}


def meta(id, **more):
    return {"type": "session_meta", "payload": {"id": id, **more}}


def codex_turn(command, turns):
    info = {"last_token_usage": {"input_tokens": 100}, "total_token_usage": {"input_tokens": 100 * turns}}
    return [
        item(type="message", role="user", content="Go on."),
        item(type="function_call", name="shell", call_id=command, arguments={"command": command}),
        item(type="function_call_output", call_id=command, output="ok"),
        {"type": "event_msg", "payload": {"type": "token_count", "info": info}},
    ]


def counted(*paths):
    return {t.name: ([call.command for call in calls_of(t)], t.input_tokens) for t in read_all(*paths)}


A, B, C = claude_turn("a", 0), claude_turn("b", 1), claude_turn("c", 2)


def test_continued_and_forked_sessions_keep_only_their_own_lines(tmp_path):
    for name, lines in (("z", A), ("y", A + B), ("x", A + C)):
        save_lines(tmp_path / f"{name}.jsonl", lines)
    assert counted(tmp_path) == {"z": (["a"], 100), "y": (["b"], 100), "x": (["c"], 100)}
    assert counted(tmp_path / "x.jsonl") == {"x": (["c"], 100)}


def test_a_copy_that_begins_at_a_compaction(tmp_path):
    kept = claude_turn("b", 1, parentUuid="a2")
    save_lines(tmp_path / "old.jsonl", A + kept)
    save_lines(tmp_path / "new.jsonl", kept + C)
    assert counted(tmp_path) == {"old": (["a", "b"], 200), "new": (["c"], 100)}


def test_a_copy_without_its_original_is_kept(tmp_path):
    assert counted(save_lines(tmp_path / "s.jsonl", A + B)) == {"s": (["a", "b"], 200)}


def test_the_stamp_follows_the_originals_growth_but_not_its_deletion(tmp_path):
    old, new = save_lines(tmp_path / "old.jsonl", A), save_lines(tmp_path / "new.jsonl", A + B)
    os.utime(old, (1, 1))
    [before] = discover([new])
    os.utime(save_lines(old, A + C), (2**32, 2**32))
    assert list(discover([new])) != [before]
    old.unlink()
    assert list(discover([new])) == [before]


def test_a_forked_subagent_does_not_repeat_its_parent(tmp_path):
    save_lines(tmp_path / "s.jsonl", A)
    save_lines(tmp_path / "s/subagents/agent-x.jsonl", [line | {"isSidechain": True} for line in A + B])
    assert counted(tmp_path) == {"s": (["a", "b"], 200)}


def test_all_of_a_trials_sessions_are_read_in_their_order(tmp_path):
    save_lines(trial_folder(tmp_path / "t") / "agent/sessions/projects/-app/z.jsonl", A)
    save_lines(tmp_path / "t/agent/sessions/projects/-app/y.jsonl", A + B)
    assert counted(tmp_path) == {"t": (["a", "b"], 200)}


PARENT = [meta("p"), *codex_turn("a", 1)]
SPAWNED = {"subagent": {"thread_spawn": {"parent_thread_id": "p"}}}


@pytest.mark.parametrize("start", [{"forked_from_id": "p"}, {"source": SPAWNED}, {}])
@pytest.mark.parametrize("day", ["01", "02"])
def test_a_codex_fork_keeps_only_its_own_lines(tmp_path, start, day):
    parent = save_lines(tmp_path / "2026/05/01/rollout-p.jsonl", PARENT)
    parent.with_suffix(".jsonl.gz").write_bytes(gzip.compress(parent.read_bytes()))
    parent.unlink()
    lines = [meta("f", **start), *PARENT, PARENT[-1], *codex_turn("b", 2)]
    fork = save_lines(tmp_path / f"2026/05/{day}/rollout-f.jsonl", lines)
    assert counted(tmp_path) == {"rollout-p": (["a"], 100), "rollout-f": (["b"], 100)}
    assert read_one(fork).steps[0].message == "Go on."


def test_forks_without_their_parent_hold_its_history_once(tmp_path):
    for name in "bc":
        save_lines(
            tmp_path / f"{name}.jsonl", [meta(name, forked_from_id="p"), *PARENT, *codex_turn(name, 2)]
        )
    assert counted(tmp_path) == {"b": (["a", "b"], 200), "c": (["c"], 100)}


def test_a_codex_subagent_in_a_trial(tmp_path):
    lines = [meta("s", source=SPAWNED, subagent_history_start_ordinal=6), *PARENT, *codex_turn("b", 2)]
    save_lines(trial_folder(tmp_path / "t") / "agent/sessions/rollout-1.jsonl", PARENT)
    save_lines(
        tmp_path / "t/agent/sessions/rollout-2.jsonl", [line | {"ordinal": n} for n, line in enumerate(lines)]
    )
    assert counted(tmp_path) == {"t": (["a", "b"], 200)}
    assert [step.parent for step in read_one(tmp_path).steps] == [None, None, 1, 1]


def test_the_commands_that_a_script_ran_are_its_calls(tmp_path):
    def ran(command, code):
        done = {
            "type": "CommandExecution",
            "command": ["bash", "-lc", command],
            "exit_code": code,
            "stdout": "x",
        }
        return {"type": "event_msg", "payload": {"type": "item_completed", "item": done}}

    source = (
        'await tools.apply_patch("P"); for (const f of all) await tools.exec_command({cmd: "make " + f});'
    )
    script = item(type="custom_tool_call", name="exec", call_id="s", input=source)
    trial = read_one(
        save_lines(tmp_path / "r.jsonl", [meta("p"), script, ran("make a", 0), ran("make b", 2)])
    )
    assert [(call.tool, call.command, call.exit_code) for call in calls_of(trial)] == [
        ("apply_patch", None, None),
        ("exec_command", "make a", 0),
        ("exec_command", "make b", 2),
    ]


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "more"),
    [
        (A, A + B, C),
        (PARENT, [meta("f", forked_from_id="p"), *PARENT, *codex_turn("b", 2)], codex_turn("c", 3)),
    ],
    ids=["Claude Code", "Codex"],
)
def test_history_counts_once_after_its_log_is_deleted(db, tmp_path, first, second, more, moved):
    store, logs = Store(db, create=True), tmp_path / "logs"
    save_lines(logs / "old.jsonl", first)
    save_lines(logs / "new.jsonl", second)
    import_paths(store, [logs])
    (logs / "old.jsonl").unlink()
    logs = logs.rename(tmp_path / "moved") if moved else logs
    for lines in (second, second + more):
        save_lines(logs / "new.jsonl", lines)
        assert import_paths(store, [logs]).problems == []
    assert store.query("select name, input_tokens from trials order by 1") == [("new", 200), ("old", 100)]
    assert store.query("select command from calls order by 1") == [("a",), ("b",), ("c",)]


def test_a_log_that_proves_to_be_the_original_gets_its_history_back(db, tmp_path):
    store = Store(db, create=True)
    for fork in (A, A + C):
        save_lines(tmp_path / "logs/old.jsonl", A + B)
        save_lines(tmp_path / "logs/fork.jsonl", fork)
        import_paths(store, [tmp_path / "logs"])
    assert ("old", 200) in store.query("select name, input_tokens from trials")
