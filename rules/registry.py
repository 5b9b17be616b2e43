"""Every rule, by id. The rule `x` is the function `x` in `findings/x.py`."""

import ast
from importlib import import_module
from pathlib import Path
from typing import Any

import rules.rule
from rules.rule import Family, Rule


def _declared(file: Path) -> Rule:
    """Only the `@rule(...)` line is run. The file and all that it imports are loaded when it first judges."""
    name, module = file.stem, f"rules.findings.{file.stem}"
    functions = {
        node.name: node for node in ast.parse(file.read_bytes()).body if isinstance(node, ast.FunctionDef)
    }

    def judge(run: object) -> Any:
        return getattr(import_module(module), name).judge(run)

    judge.__name__, judge.__module__, judge.__doc__ = name, module, ast.get_docstring(functions[name])
    declared: Rule = eval(ast.unparse(functions[name].decorator_list[0]), vars(rules.rule))(judge)
    return declared


_FOUND = map(_declared, sorted(Path(__file__).with_name("findings").glob("[a-z]*.py")))
RULES = {rule.id: rule for rule in sorted(_FOUND, key=lambda r: (list(Family).index(r.family), r.rank))}


def tag_named(text: str) -> str:
    """The id that a person means. Reports show titles, so `did not check` means one_shot."""
    name = _identifier(text)
    return next((rule.id for rule in RULES.values() if _identifier(rule.title) == name), name)


def _identifier(text: str) -> str:
    return "_".join(text.lower().replace("-", " ").split())
