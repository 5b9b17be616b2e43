"""What a user may tell the rules, and how its TOML is read."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Any

from rules.tool_roles import Tool
from store.records import USUAL_FIELDS, Action, Outcome, RowFields, Trial, UserError

TOOL_ROLES = tuple(tool.value for tool in Tool if tool not in (Tool.ACT, Tool.UNKNOWN))
_KEYS = ("pass_threshold", "context_windows", "tools", "programs", "rows", "tags")


@dataclass(frozen=True, slots=True)
class Settings:
    pass_threshold: float = 1.0
    """The lowest reward that passes."""
    context_windows: Mapping[str, int] = field(default_factory=dict)
    """Tokens, by model name or by a pattern with `*`."""
    tools: Mapping[str, str] = field(default_factory=dict)
    """One of TOOL_ROLES, by tool name."""
    programs: Mapping[str, Action] = field(default_factory=dict)
    """The action class of a program in shell commands, by its name."""
    rows: RowFields = USUAL_FIELDS


def outcome_of(trial: Trial, settings: Settings) -> Outcome:
    if trial.reward is not None:
        return Outcome.PASSED if trial.reward >= settings.pass_threshold else Outcome.FAILED
    return Outcome.ERRORED if trial.crash else Outcome.UNKNOWN


def parse_settings(text: str) -> Settings:
    """Read a settings file's text. A UserError names the first mistake. Tags are read apart."""
    try:
        document = tomllib.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"the settings are not valid TOML: {error}") from None
    for key in document:
        one_of(key, _KEYS, "unknown setting")
    return Settings(
        pass_threshold=_threshold(document.get("pass_threshold", 1.0)),
        context_windows={
            model: _window(model, tokens) for model, tokens in _table(document, "context_windows").items()
        },
        tools={
            tool: one_of(role, TOOL_ROLES, f"[tools] {tool!r} has the unknown role")
            for tool, role in _table(document, "tools").items()
        },
        programs={
            name: Action(one_of(action, list(map(str, Action)), f"[programs] {name!r} has the unknown class"))
            for name, action in _table(document, "programs").items()
        },
        rows=_row_fields(_table(document, "rows")),
    )


def _row_fields(table: dict[str, Any]) -> RowFields:
    for key, value in table.items():
        one_of(key, [known.name for known in fields(RowFields)], "[rows] has the unknown setting")
        if not isinstance(value, str):
            raise UserError(f'[rows] {key} must be a field\'s name such as "info.score", not {value!r}')
    return RowFields(**table)


def _table(document: dict[str, Any], name: str) -> dict[str, Any]:
    table = document.get(name, {})
    if not isinstance(table, dict):
        raise UserError(f"{name} must be a table: write [{name}] on a line, and its entries below it")
    for key, value in table.items():
        if key in _KEYS[:1]:
            raise UserError(f"{key} stands inside [{name}]; move it to the top of the file")
        if isinstance(value, dict):
            raise UserError(f'[{name}] {key!r} holds a table; quote a name that has a dot, as in "a.b" = …')
    return table


def one_of(word: object, choices: Collection[str], mistake: str) -> str:
    if isinstance(word, str) and word in choices:
        return word
    close = get_close_matches(str(word).lower(), choices, n=1)
    cure = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"
    raise UserError(f"{mistake} {word!r}; {cure}")


def _threshold(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e300:
        raise UserError(f"pass_threshold must be a number such as 0.8, not {value!r}")
    return float(value)


def _window(model: str, tokens: object) -> int:
    if isinstance(tokens, bool) or not isinstance(tokens, int) or not 0 < tokens < 2**31:
        raise UserError(
            f"[context_windows] {model!r} must be a number of tokens such as 32768, not {tokens!r}"
        )
    return tokens
