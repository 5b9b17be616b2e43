"""Harnesses: templates that put more or less structure around the same task."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from runner.files import utf8_text
from runner.harness.table import SOURCE, Brief
from store.records import UserError

HARNESSES = ("light", "balanced", "strict")

_FIELDS = ("task", "files", "allowed", "criteria", "verification")
_FIELD = re.compile(r"\{([a-z_]+)\}")


@dataclass(frozen=True, slots=True)
class Harness:
    name: str
    template: str


def load_harness(text: str) -> Harness:
    """One of ours by its name, or the user's by the path of its template."""
    path = SOURCE / "templates" / f"{text}.txt" if text in HARNESSES else Path(text).expanduser()
    if not path.is_file():
        raise UserError(f"there is no harness {text!r}. Give {', '.join(HARNESSES)} or a template file.")
    template = utf8_text(path.read_bytes(), path)
    fields = _FIELD.findall(template)
    if unknown := [name for name in fields if name not in _FIELDS]:
        raise UserError(f"{path} has the unknown field {{{unknown[0]}}}. Use: {', '.join(_FIELDS)}.")
    if "task" not in fields:
        raise UserError(f"{path} never states the task. Put {{task}} in it.")
    # A user's strict.txt must not be counted as our strict.
    return Harness(
        path.stem if text in HARNESSES or path.stem not in HARNESSES else f"own-{path.stem}", template
    )


def render(template: str, task: str, files: Mapping[str, str], brief: Brief) -> str:
    """The files come first unless the template places them, so that a server's prefix cache holds them."""
    values = {
        "task": task.strip(),
        "files": "\n".join(f"=== {name} ===\n{text}" for name, text in files.items())
        + "=== end of files ===",
        "allowed": ", ".join(brief.allowed) or "none",
        "criteria": brief.criteria,
        "verification": brief.verification,
    }
    whole = template if "{files}" in template else "{files}\n\n" + template
    return _FIELD.sub(lambda field: values.get(field[1], field[0]), whole).strip()
