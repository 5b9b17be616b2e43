"""The router's note on a step, in words. It may come from a stranger's file, so nothing in it is assumed."""

from collections.abc import Mapping

from store.text import one_line

type _Note = Mapping[str, object]

PROBABILITIES = ("p_err", "p0", "p1")


def ruling(note: _Note) -> str:
    if note.get("refresh"):
        return "refresh"
    low = note.get("too_low")
    return one_line(f"wait, low {', '.join(map(str, low))}") if low and isinstance(low, list) else "wait"


def figure(name: str, note: _Note) -> str:
    value = note.get(name)
    return format(value, "+.3f" if name == "utility" else ".3f") if isinstance(value, float) else "-"


def drivers(target: str, note: _Note, most: int = 3) -> str:
    """The features that moved this probability most, each with what it added to the log-odds."""
    found = note.get("drivers")
    pulls = found.get(target) if isinstance(found, dict) else None
    if not isinstance(pulls, dict):
        return ""
    named = [f"{name} {pull:+.1f}" for name, pull in pulls.items() if isinstance(pull, float)]
    return one_line(", ".join(named[:most]))
