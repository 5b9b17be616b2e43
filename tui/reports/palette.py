"""The colours and glyphs that the reviewer and the HTML report share."""

from store.records import Kind

# Each role's colour on a dark ground, and on a light one.
COLOURS = {
    "discover": ("#5fafff", "#0a5cc2"),
    "read": ("#5fd787", "#13772f"),
    "write": ("#ff6b7a", "#c4202f"),
    "execute": ("#ffaf4f", "#a85400"),
    "other": ("#8b93a3", "#6a7280"),
    "thinking": ("#9aa3c7", "#5d6794"),
    "cut_off": ("#d7c75f", "#7d6c00"),
    "harness": ("#8b93a3", "#6a7280"),
    "final": ("#dfe3ec", "#2b303b"),
    "good": ("#5fd787", "#13772f"),
    "bad": ("#ff6b7a", "#c4202f"),
    "warn": ("#ffd75f", "#8a6100"),
    "tag": ("#d79bff", "#8632c9"),
    "match": ("#ffd75f", "#8a6100"),
    "keyword": ("#c9a0f5", "#8632c9"),
    "string": ("#a5d68f", "#2c6e1f"),
    "number": ("#f5b47d", "#a85400"),
    "name": ("#7fc4ff", "#0a5cc2"),
}
BASICS = {
    "ground": ("#14161b", "#fcfcfa"),
    "text": ("#d9dde6", "#23272f"),
    "panel": ("#22262f", "#e9ebef"),
    "accent": ("#5fd7d7", "#00707d"),
}
GLYPHS = {
    Kind.DISCOVER: "○",
    Kind.READ: "≡",
    Kind.WRITE: "◆",
    Kind.EXECUTE: "▶",
    Kind.OTHER: "·",
    Kind.THINKING: "~",
    Kind.CUT_OFF: "░",
    Kind.HARNESS: "!",
    Kind.FINAL: "■",
}
