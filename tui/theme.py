"""Themes, and the inks by which everything is drawn.

An ink names roles, not colours: "bold write on write_tint". Text is styled once, in any thread, and takes
its colours from whichever theme is on when it is drawn.
"""

from dataclasses import replace
from functools import cache

from rich.style import Style
from textual.color import Color
from textual.theme import BUILTIN_THEMES, Theme

from store.records import Kind, UserError
from tui.reports.palette import BASICS, COLOURS

CLASSES = (Kind.DISCOVER, Kind.READ, Kind.WRITE, Kind.EXECUTE)
_ATTRIBUTES = {"bold", "dim", "italic", "underline", "strike", "reverse"}
# Without colour, these are all that is left of a role.
_PLAIN = {"muted": "dim", "faint": "dim", "bad": "bold", "tag": "bold", "accent": "bold"}
_PLAIN_GROUNDS = {
    "text": "reverse underline",
    "pointer": "reverse underline",
    "bar": "reverse",
    "accent": "reverse",
    "match": "reverse",
    "warn": "reverse",
    "tagged": "underline",
}


def _theme(name: str) -> Theme:
    dark = name == "dark"
    ground, text, panel, accent = (pair[not dark] for pair in BASICS.values())
    good, bad, warn = (COLOURS[role][not dark] for role in ("good", "bad", "warn"))
    return Theme(
        name, accent, accent=accent, success=good, error=bad, warning=warn,
        foreground=text, background=ground, surface=ground, panel=panel, dark=dark,
    )  # fmt: skip


THEMES = [_theme("dark"), _theme("light"), replace(BUILTIN_THEMES["ansi-dark"], name="plain")]


def check_theme(name: str) -> None:
    if name not in (names := [*(theme.name for theme in THEMES), *BUILTIN_THEMES]):
        raise UserError(f"There is no theme called {name!r}. Choose from {', '.join(names)}.")


class Palette:
    """Turns inks into the styles of one theme."""

    def __init__(self, theme: Theme) -> None:
        self._roles = None if theme.ansi else _roles(theme)
        self.style = cache(self._style)

    def _style(self, ink: str, ground: str = "") -> Style:
        """The ink's style, on `ground` unless it names a ground of its own. "clear" is no ground at all."""
        front, _, back = f" {ink}".partition(" on ")
        words, back = front.split(), back or ground or "base"
        attributes = [word for word in words if word in _ATTRIBUTES]
        role = next((word for word in reversed(words) if word not in _ATTRIBUTES), "text")
        if self._roles is None:
            return Style.parse(
                " ".join([*attributes, _PLAIN.get(role, ""), _PLAIN_GROUNDS.get(back, ""), "default"])
            )
        behind = [] if back == "clear" else ["on", self._roles[back].hex]
        return Style.parse(" ".join([*attributes, self._roles[role].hex, *behind]))


def _roles(theme: Theme) -> dict[str, Color]:
    variables = theme.to_color_system().generate()
    base, text, accent = (Color.parse(variables[name]) for name in ("background", "foreground", "primary"))
    roles = {role: Color.parse(pair[not theme.dark]) for role, pair in COLOURS.items()}
    # The four classes of action carry the grid's colour. The other kinds of step keep quiet.
    tints = {f"{kind}_tint": base.blend(roles[kind], 0.3 if kind in CLASSES else 0.07) for kind in Kind}
    return {
        **roles,
        **tints,
        **{f"{kind}_failed": base.blend(roles[kind], 0.75 if theme.dark else 1) for kind in Kind},
        **{f"heat_{n}": base.blend(accent, 0.08 + 0.092 * n) for n in range(11)},
        "base": base,
        "text": text,
        "accent": accent,
        "pointer": accent,
        "bar": base.blend(accent, 0.16),
        "white": Color(255, 255, 255),
        "tagged": Color.parse("#8f4fd6"),
        "muted": base.blend(text, 0.62),
        "faint": base.blend(text, 0.3),
        "panel": base.blend(text, 0.07),
        "cursor": base.blend(text, 0.14),
        "added": base.blend(roles["good"], 0.14),
        "removed": base.blend(roles["bad"], 0.14),
    }
