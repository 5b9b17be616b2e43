"""What a new reading of a stored trial lacks. Files deleted or broken since must take nothing away."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from store.writing.identity import KnownTrial

_POINTER = "version https://git-lfs"
_LEFT_OUT = re.compile(r"\n\[… ([\d,]+) bytes left out …\]\n")

# Several files can give these, so one that is lost may change them and not merely leave them unknown.
_NAMES = ("task", "agent", "agent_version", "model", "backend", "time_limit_s", "context_window")
_VERDICT = ("verifier_output", "tests", "failure_label", "reward_file", "verifier_started")
_ENDING = ("stop", "stop_detail", "crash", "exception")
_SIDECAR = ("variant", "forks")
_WITH_STEPS = ("n_steps", "input_tokens", "output_tokens", "cost_usd", "tools", "workdir")


@dataclass(slots=True)
class Losses:
    result: bool = False
    steps: bool = False
    facts: set[str] = field(default_factory=set)
    """Columns, tables and details, by name."""

    def __bool__(self) -> bool:
        return self.result or self.steps or bool(self.facts)


def losses(new: KnownTrial, stored: KnownTrial) -> Losses:
    same = new.digest == stored.digest
    shrunk = bool(new.size is not None and stored.size and new.size < stored.size)
    if same and new.size == stored.size and not new.is_damaged_since(stored):
        return Losses()  # Whatever differs comes from a change in the readers.
    harmed = shrunk or new.is_damaged_since(stored)
    return Losses(
        result=not same and (bool(stored.harbor_id) > bool(new.harbor_id) or stored.scored > new.scored),
        steps=not same and _lost_steps(new, stored, harmed),
        facts=_lost_facts(new, stored, harmed),
    )


def restore_lost(new: KnownTrial, stored: KnownTrial, lost: Losses) -> None:
    """Put what was lost into the new reading, which then needs another review."""
    ours, theirs = new.rows, stored.rows
    details, before = json.loads(ours.trial["details"]), _facts(stored)
    for name in lost.facts | set(_WITH_STEPS if lost.steps else ()):
        if name in details:
            details[name] = before[name]
        elif name in theirs.parts:
            ours.parts[name] = theirs.parts[name]
        else:
            ours.trial[name] = theirs.trial[name]
    if lost.steps:
        ours.parts |= stored.steps_and_calls()
        ours.trial |= {name: theirs.trial[name] for name in ("cells", "step_numbers")}
    if "setup" in lost.facts:
        ours.job.key = stored.job_key
    # The files' size no longer says how much the trial holds.
    ours.trial |= {"details": json.dumps(details), "rules_version": "", "size": None}
    ours.trial["problem"] = theirs.trial["problem"]
    new.size, new.n_steps = None, ours.trial["n_steps"]


def _lost_steps(new: KnownTrial, stored: KnownTrial, harmed: bool) -> bool:
    if not harmed and (new.n_steps >= stored.n_steps or (stored.running and new.n_steps)):
        return False
    if new.n_steps < stored.n_steps:
        # At a run's end, its trajectory takes the place of its live log, and may count steps otherwise.
        return not stored.running or new.is_damaged_since(stored) or stored.transcript.covers(new.transcript)
    return not stored.running and not stored.exported_from and not new.transcript.covers(stored.transcript)


def _lost_facts(new: KnownTrial, stored: KnownTrial, harmed: bool) -> set[str]:
    now, before = _facts(new), _facts(stored)
    watched = [*_VERDICT, *(_SIDECAR if harmed or stored.running or stored.size is None else ())]
    if stored.size is None and not stored.running:
        watched += _ENDING
    settled = [*_VERDICT, *_NAMES, *_ENDING] if harmed and not stored.running else []
    lost = {name for name in (*watched, *settled) if _is_known(before[name]) and not _is_known(now[name])}
    if new.digest == stored.digest:
        # The result stands, so nothing was run or graded again.
        lost |= {name for name in settled if _is_known(before[name]) and now[name] != before[name]}
        if len(now["tests"]) < len(before["tests"]):
            lost.add("tests")
        if not stored.exported_from and _length(now["verifier_output"]) < _length(before["verifier_output"]):
            lost |= {"verifier_output", "tests"}
    for name in ("verifier_output", "failure_label"):
        if before[name] and _POINTER in (now[name] or "") and _POINTER not in before[name]:
            lost.add(name)
    # Our own runs' settings take the place of Harbor's.
    settings, former = json.loads(now["setup"]).keys(), json.loads(before["setup"]).keys()
    if former - settings - {"harbor"} or (harmed and former and not settings):
        lost |= {"setup", "role", *(name for name in (*_SIDECAR, *_NAMES) if _is_known(before[name]))}
    if harmed and now["role"] == "attempt" != before["role"]:
        lost.add("role")
    return {name for name in lost if now[name] != before[name]}


def _facts(known: KnownTrial) -> dict[str, Any]:
    return {**known.rows.trial, **known.rows.parts, **json.loads(known.rows.trial["details"])}


def _is_known(value: object) -> bool:
    return value is not None and value is not False and value not in ("", [])


def _length(output: str) -> int:
    """Of the files, line ends aside."""
    return len(output) - output.count("\r") + sum(int(n.replace(",", "")) for n in _LEFT_OUT.findall(output))
