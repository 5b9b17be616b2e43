"""Versions worked out from the code that reads and reviews, so that nobody has to remember to raise one."""

import ast
import json
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path
from xxhash import xxh3_64_hexdigest

from rules.registry import RULES
from rules.settings import Settings
from runner.files import write_json
from runner.model_table import table_version

_ROOT = Path(__file__).parents[2]


def rules_version(settings: Settings) -> str:
    """A word for what all rules rest on, then `id:version` for each rule."""
    shared = _hash(_version("rules.review"), repr(settings), table_version())
    return " ".join([shared, *(f"{rule}:{_version(f'rules.findings.{rule}')}" for rule in RULES)])


def unchanged_rules(before: str, now: str) -> set[str] | None:
    """None if what all rules rest on has changed."""
    old, new = before.split(" "), now.split(" ")
    return {word.partition(":")[0] for word in new[1:] if word in old} if old[0] == new[0] else None


def readers_version() -> str:
    return _version("store.readers")


@cache
def _version(module: str) -> str:
    """Of the module, and of all of ours that it imports, however indirectly."""
    modules = [module]
    for each in modules:
        modules += [name for name in _code(each)[1:] if name not in modules]
    return _hash(*(_code(each)[0] for each in sorted(modules)))


@cache
def _code(module: str) -> list[str]:
    """A hash that ignores comments and docstrings, then the imports. Parsing is slow, so these are kept."""
    source = file.read_text(encoding="utf-8") if (file := _file(module)) else ""
    kept = user_cache_path("stepgrid") / "code" / _hash(source)
    with suppress(OSError, ValueError):
        return list(json.loads(kept.read_bytes()))
    tree, names = ast.parse(source), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [
                s for s in node.body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))
            ]
        elif isinstance(node, ast.ImportFrom):
            names |= {str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
    code = [
        _hash(ast.unparse(tree)),
        *(n for n in sorted(names) if n.startswith(("rules.", "store.")) and _file(n)),
    ]
    with suppress(OSError):
        write_json(kept, code)
    return code


def _file(module: str) -> Path | None:
    path = _ROOT / module.replace(".", "/")
    return next((file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()), None)


def _hash(*parts: str) -> str:
    return xxh3_64_hexdigest("\0".join(parts).encode())
