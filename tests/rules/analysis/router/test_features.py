import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules.analysis.router.features import RECENT, features
from store.records import Call, Change, Fidelity, FileChange, Source, Status, Step


def run(*exchanges, task="Find the mug.\nPut it on shelf 2."):
    steps = [Step(1, Source.USER, task)]
    for action, output, *failed in exchanges:
        call = Call("act", {"action": action}, output=output, status=Status.FAILED if failed else Status.OK)
        steps.append(Step(len(steps) + 1, Source.AGENT, reasoning="I look for the mug.", calls=[call]))
    return steps


def visit(n):
    return f"go to shelf {n}", f"You arrive at shelf {n}. There is a cup {n + 20}."


def test_a_stale_observation_shows_until_it_leaves_the_window():
    sound = [visit(n) for n in range(1, 4 + RECENT)]
    stale = [*sound[:2], (sound[2][0], sound[0][1]), *sound[3:]]
    clean, faulty = (features(run(*each[:3]), 10) for each in (sound, stale))
    assert (clean.recycled_results, clean.late_results) == (0, 0)
    assert (faulty.recycled_results, faulty.late_results, faulty.novelty) == (1, 1, 0)
    assert faulty.agreement < clean.agreement
    assert features(run(*stale[:-1]), 10).recycled_results == 1
    assert features(run(*stale), 10).recycled_results == 0


def test_repeats_no_ops_and_the_budget_are_counted():
    stuck = ("take mug 1", "Nothing happens.", "failed")
    found = features(run(visit(1), visit(2), stuck, stuck), 16)
    assert (found.action_repeated, found.repeated_actions, found.repeated_thoughts) == (1, 0.25, 0.75)
    assert (found.no_op, found.recent_no_ops, found.no_ops) == (1, 2, 0.5)
    assert (found.recycled_results, found.kinds_of_action, found.turns_used) == (0, 2, 0.25)
    assert found.goal_acted_on > features(run(visit(1)), 16).goal_acted_on


def test_the_order_of_a_tools_arguments_does_not_count():
    def writing(arguments):
        return [*run(), Step(2, Source.AGENT, calls=[Call("write", arguments, output="Wrote a.txt now")])]

    first, second = {"path": "a.txt", "content": "now"}, {"content": "now", "path": "a.txt"}
    assert features(writing(first), 5) == features(writing(second), 5)


@pytest.mark.parametrize("condition", ["clean", "stale-2", "missing"])
def test_what_the_agent_never_saw_changes_nothing(condition):
    steps = run(visit(1), visit(2), visit(3))
    notes = {"fault": {"condition": condition, "action": 2, "true_output": "A mug!"}}
    changes = [FileChange(2, "/app/secret", Change.CREATED, "x", Fidelity.EXACT)]
    labelled = [replace(step, notes=notes, changes=changes) for step in steps]
    assert features(labelled, 10) == features(steps, 10)


calls = st.builds(
    Call, st.text(max_size=4), st.dictionaries(st.text(max_size=3), st.text() | st.integers() | st.none()),
    output=st.none() | st.text(), status=st.sampled_from(Status),
)  # fmt: skip
steps = st.builds(Step, st.just(1), st.sampled_from(Source), st.text(), calls=st.lists(calls, max_size=3))


@given(st.lists(steps, max_size=5))
def test_any_run_gives_finite_numbers(steps):
    assert all(math.isfinite(value) and value >= 0 for value in features(steps, 7))
