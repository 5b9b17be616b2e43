"""The lines of a Code block, whole or shortened."""

from store.text import visible
from tui.reports.blocks import Code

_SHORT_LINES, _SHORT_WIDTH = 7, 200


def code_lines(code: Code, *, full: bool) -> list[str]:
    text = visible(code.text)
    if code.label is None:
        lines = text.removesuffix("\n").split("\n") if text else []
    else:
        lines = text.strip("\n").rstrip().split("\n") if code.text.strip() else []
    if full or code.whole:
        return lines
    if len(lines) > _SHORT_LINES:
        half = _SHORT_LINES // 2
        lines[half:-half] = [f"… {len(lines) - 2 * half:,} more lines …"]
    return [line if len(line) <= _SHORT_WIDTH else line[: _SHORT_WIDTH - 1] + "…" for line in lines]
