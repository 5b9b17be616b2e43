"""Every rule, by id. The rule `x` is the function `x` in `findings/x.py`."""

import ast
import re
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

import rules.rule
from rules.rule import Family, Judge, Rule

_UP_TO_THE_CODE = re.compile(r'^@Rule\(.*?""".*?"""', re.MULTILINE | re.DOTALL)


def _declared(file: Path) -> Rule:
    """Only the `@Rule(...)` line is run. The file and all that it imports are loaded when it first judges."""
    name, [head] = file.stem, _UP_TO_THE_CODE.findall(file.read_text(encoding="utf-8"))
    [function] = (node for node in ast.parse(head).body if isinstance(node, ast.FunctionDef))
    rule: Rule = eval(ast.unparse(function.decorator_list[0]), vars(rules.rule))
    question, _, explanation = (ast.get_docstring(function) or "").partition("\n")
    rule = replace(rule, id=name, question=question, explanation=" ".join(explanation.split()))
    return replace(rule, judge=lambda run: _loaded(name)(run))


@cache
def _loaded(name: str) -> Judge:
    judge: Judge = getattr(import_module(f"rules.findings.{name}"), name)
    return judge


_FOUND = map(_declared, sorted(Path(__file__).with_name("findings").glob("[a-z]*.py")))
RULES = {rule.id: rule for rule in sorted(_FOUND, key=lambda r: (list(Family).index(r.family), r.rank))}


def tag_named(text: str) -> str:
    """The id that a person means. Reports show titles, so `did not check` means one_shot."""
    name = _identifier(text)
    return next((rule.id for rule in RULES.values() if _identifier(rule.title) == name), name)


def _identifier(text: str) -> str:
    return "_".join(text.lower().replace("-", " ").split())
