"""Rules are added and changed in a copy of the source, as a contributor would."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from runner.importing import import_paths
from store.db.database import Store
from store.queries.trials import load_trial
from store.records import Label, Verdict
from store.writing.labels import save_label
from store.writing.typed_labels import checked
from tests.jobs import write_trial

NEW_RULE = '''
from rules.rule import Family, Rule
from store.records import Finding, Outcome, Owner

@Rule({declaration})
def {name}(run):
    """Is it so?

    It is.
    """
    return {answer}
'''
# Prints the rules that an opening of the store asks, and whether it rebuilds a workspace.
OPEN = """
import json, sys
from pathlib import Path
from rules import review
from runner.importing import open_store, versions

asked, ask, reconstruct = set(), review._ask, review.reconstruct
review._ask = lambda rule, *rest: asked.add(rule.id) or ask(rule, *rest)
review.reconstruct = lambda *given: asked.add("workspace") or reconstruct(*given)
open_store(Path(sys.argv[1]))
print(json.dumps([sorted(asked), versions.readers_version()]))
"""


@pytest.fixture
def store(db):
    return Store(db, create=True)


@pytest.fixture
def source(tmp_path, store):
    for package in ("store", "rules", "runner"):
        shutil.copytree(Path(__file__).parents[2] / package, tmp_path / "source" / package)
    import_paths(
        store, [write_trial(tmp_path / "job/failed"), write_trial(tmp_path / "job/passed", reward=1)]
    )
    return tmp_path / "source"


def python(code, *arguments, cwd=None):
    return json.loads(subprocess.check_output([sys.executable, "-c", code, *arguments], cwd=cwd))


def add_rule(source, name, declaration, answer):
    text = NEW_RULE.format(name=name, declaration=declaration, answer=answer)
    (source / f"rules/findings/{name}.py").write_text(text)


def test_a_new_finding_is_one_file(source, store):
    add_rule(
        source, "lucky", 'Family.AUDIT, "Lucky", "luck", judges=(Outcome.PASSED,)', 'Finding([2], "e", "r")'
    )
    stall = 'Finding([], "e", "r", Owner.HARNESS)'
    add_rule(source, "stall", 'Family.CAUSE, "Stall", "stall", blames=Owner.MODEL, rank=20', stall)
    add_rule(source, "faulty", 'Family.CAUSE, "Faulty", "fault"', "1 / 0")
    assert python(OPEN, store.path, cwd=source)[0] == ["faulty", "lucky", "stall"]

    assert store.query(
        "select name, rule, family from findings join trials using (trial_id) order by all"
    ) == [
        ("failed", "false_claim", "tag"),
        ("failed", "stall", "cause"),
        ("passed", "lucky", "audit"),
    ]
    assert store.query("select tag from tags") == [("false_claim",)]
    assert store.query("select title, question, explanation from rules where rule = 'lucky'") == [
        ("Lucky", "Is it so?", "It is.")
    ]
    failed = load_trial(store, 1)
    assert failed.owner == "harness"
    assert "ZeroDivisionError" in failed.review.not_judged["faulty"]

    save_label(store, checked(store, Label("1", None, Verdict.REJECT, "stall")))
    save_label(store, checked(store, Label("2", None, Verdict.CONFIRM, "lucky")))
    assert load_trial(store, 1).owner == "model"
    assert store.query("select origin from findings where trial_id = 2") == [("human",)]


def test_a_change_renews_only_what_it_touches(source, store):
    def after(addition, *files):
        for file in files:
            (source / file).write_text((source / file).read_text() + addition)
        return python(OPEN, store.path, cwd=source)

    files = ("rules/findings/one_shot.py", "rules/review.py", "store/readers/harbor.py")
    _, readers = after("")
    assert after('# A comment.\n"""A docstring."""\n', *files) == [[], readers]
    assert after("X = 1\n", "rules/findings/environment.py") == [["environment"], readers]
    assert after("X = 1\n", "rules/signals/work.py") == [["ignored_failure", "untested_change"], readers]
    asked, changed = after("X = 1\n", "rules/calls/vocabulary.py", "store/readers/dialects/codex.py")
    assert {"workspace", "one_shot"} <= set(asked)
    assert changed != readers
    assert store.query("select tag from tags") == [("false_claim",)]


def test_a_store_that_is_up_to_date_opens_without_the_review(store):
    code = "open_store(Path(sys.argv[1])); print(json.dumps(list(sys.modules)))"
    imports = "import json, sys; from pathlib import Path; from runner.importing import open_store"
    assert "rules.review" not in python(f"{imports}; {code}", store.path)


def test_listing_the_rules_loads_nothing_heavy():
    loaded = python("import json, sys, rules.registry; print(json.dumps(list(sys.modules)))")
    assert "rules.registry" in loaded
    assert not {"tree_sitter", "rules.signals", "rules.calls", "rules.workspace", "duckdb", "numpy"} & set(
        loaded
    )
