import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules.registry import RULES
from rules.settings import Settings
from store.readers import discover, read
from store.records import Crash, Stop
from tests.reviewing import review
from tests.rules.trials import TAGS, reply, reviewed, sh, tags, tool, typed, write

MADE_UP = sh("frob", "bash: frob: command not found", 127)


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"reward": 1.0, "crash": Crash("AgentTimeoutError")}, "passed"),
        ({"reward": 0.8}, "failed"),
        ({"reward": 0.8, "settings": Settings(pass_threshold=0.8)}, "passed"),
        ({"reward": None, "crash": Crash("KeyError")}, "errored"),
        ({"reward": None}, "unknown"),
    ],
)
def test_outcomes(fields, outcome):
    assert reviewed("Done.", **fields).outcome == outcome


def test_each_step_has_a_kind():
    cut_off = reply(reasoning="So", stop=Stop.OUTPUT_LENGTH)
    result = reviewed(reply(reasoning="Hm"), cut_off, [sh("ls"), write()], tool("TodoWrite"), "Done.")
    assert result.kinds == ["harness", "thinking", "cut_off", "write", "other", "final"]
    assert result.actions[3] == ["discover", "write"]
    assert [change.path for change in result.files] == ["/app/solve.py"]


def test_a_passed_trial_gets_no_tag():
    assert tags(MADE_UP, write(), reward=1, crash=Crash("AgentTimeoutError")) == {}


def test_an_unknown_outcome_gets_only_the_tags_that_need_no_verdict():
    result = reviewed(MADE_UP, write(), "Done.", reward=None)
    assert [finding.tag for finding in result.findings] == ["tool_hallucination"]
    assert result.not_judged["one_shot"] == "the outcome is unknown"
    assert result.untagged is None


def test_every_tag_has_a_rule_and_a_description():
    assert all(rule.question.endswith("?") and rule.explanation for rule in RULES.values())
    manual = (Path(__file__).parents[2] / "docs/rules.md").read_text(encoding="utf-8")
    assert [tag for tag in TAGS if RULES[tag].question not in manual] == []


WORDS = st.lists(
    st.text(max_size=4)
    | st.sampled_from(
        ["rm ", "cat a", " | ", "\n", "bash: ", ": command not found", "Done.", "'", "<tool_call>"]
    ),
    max_size=6,
).map("".join)
TURNS = (
    WORDS
    | st.builds(sh, WORDS, WORDS, st.sampled_from([0, 1, 127]))
    | st.builds(typed, WORDS, WORDS, screen=WORDS)
    | st.builds(
        tool,
        st.sampled_from(["finish", "read", "edit", "act"]),
        WORDS,
        st.booleans(),
        path=st.integers() | WORDS,
    )
)


@given(st.lists(TURNS, max_size=6), st.sampled_from([None, "AgentTimeoutError", "KeyError"]))
def test_a_failure_has_a_tag_with_evidence_or_a_cause_for_having_none(turns, exception):
    result = reviewed(*turns, crash=exception and Crash(exception))
    assert bool(result.findings) != bool(result.untagged)
    for finding in result.findings:
        assert finding.evidence and finding.reason
        assert set(finding.steps) <= set(range(1, len(turns) + 2))


def test_agreement_with_the_model_labelled_trials(shared):
    root = shared / "corpus/harbor"
    trials = {found.path: found for found in discover([root])}
    counts = Counter()
    for line in (shared / "labels/tags.jsonl").read_text(encoding="utf-8").splitlines():
        label = json.loads(line)
        found = {f.tag for f in review(read(trials[str(root / label["trial"])]), Settings()).findings}
        for tag in (found | set(label["tags"])) - {*label["unsure"], "context_rot"}:
            counts[tag, tag in found and tag in label["tags"]] += 1
    for tag in TAGS - {"context_rot"}:
        assert 2 * counts[tag, True] / (2 * counts[tag, True] + counts[tag, False]) >= 0.95, tag
