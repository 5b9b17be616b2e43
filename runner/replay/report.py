"""What the command says of many replays."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rules.analysis.formats import counted
from runner.replay.job import Entry
from tui.reports.blocks import some
from tui.reports.replay import findings_of

type Rows = tuple[Sequence[str], list[Sequence[object]]]

_PROBLEMS_SHOWN = 20


def plan_rows(entries: Sequence[Entry]) -> Rows:
    columns = ("trial_id", "name", "steps_to_replay", "calls_left_out", "task", "other_checksum", "done")
    return columns, [
        (e.trial_id, e.name, e.steps, e.skipped, e.task and str(e.task.path), e.other_task, bool(e.replay))
        for e in entries
    ]


def result_rows(entries: Sequence[Entry]) -> Rows:
    columns = ("trial_id", "name", "replay", "recorded", "reward", "differs_at", "left_out", "found")
    return columns, [
        (e.trial_id, e.name, r.status.value, e.reward, r.grades[-1].reward,
         r.difference and r.difference.step, len(r.skipped), ", ".join(findings_of(r)))
        for e in entries
        if (r := e.replay)
    ]  # fmt: skip


def closing_lines(entries: Sequence[Entry]) -> Iterator[str]:
    by_problem = defaultdict(list)
    for entry in entries:
        if entry.problem:
            by_problem[entry.problem].append(entry.name)
    for problem, names in list(by_problem.items())[:_PROBLEMS_SHOWN]:
        yield f"not replayed: {some(names)}: {problem}"
    if len(entries) == 1:
        return
    done = [(entry, entry.replay) for entry in entries if entry.replay]
    counts = Counter(replay.status.value for _, replay in done)
    counts["not replayed"] = sum(map(len, by_problem.values()))
    if +counts:
        parts = (f"{n} {word}" for word, n in (+counts).items())
        yield f"{counted(len(entries), 'trial')}: {', '.join(parts)}."
    if other := [entry.name for entry, _ in done if entry.other_task]:
        yield f"On another version of the task than they ran on (its checksum differs): {some(other)}."
    if any(replay.difference and replay.status != "faithful" and not replay.network for _, replay in done):
        yield "The recorded commands had no network. Where they need it and you trust them, give --network."
    if changed := sum(replay.regraded not in (None, entry.reward) for entry, replay in done):
        yield f"Regraded to another reward: {changed}. summary and compare use these with --regraded."
    if done:
        yield "`runner show TRIAL` has each one's tests, step by step."
