"""Steps as plain text for a model to read. They are masked first, so that no key is cut in two."""

from store.export.masking import mask, mask_all
from store.records import Status, Step
from tui.reports.verdict import plain

type Parts = list[tuple[str, str]]
"""Labels, each with the trial's own text."""


def step_parts(step: Step) -> Parts:
    parts = [("thinks", mask(step.reasoning)), ("says", mask(step.message))]
    for call in step.calls:
        if call.command is not None:
            parts.append(("runs", mask(call.command)))
        else:
            arguments = "\n".join(f"{key}: {plain(value)}" for key, value in mask_all(call.arguments).items())
            parts.append(("calls", f"{mask(call.tool)}\n{arguments}"))
        parts.append(("fails with" if call.status is Status.FAILED else "gets", mask(call.output or "")))
    parts.append(("is told", mask(step.feedback)))
    return [(label, text.strip()) for label, text in parts if text.strip()] or [("says", "")]


def parts_text(parts: Parts, size: int | None = None) -> str:
    """Within about `size` characters. Short parts stay whole, and long ones share what is left."""
    lines = [f"{label}: {text}" for label, text in parts]
    if size is not None:
        each = fair_share([len(line) for line in lines], size)
        lines = [shortened(line, each) for line in lines]
    return shortened("\n".join(lines), size and size + len(lines))


def fair_share(sizes: list[int], room: int) -> int:
    """The largest size to which all can be cut and still fit."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - done)):
            return share
        room -= size
    return max(sizes, default=0)


def shortened(text: str, size: int | None) -> str:
    if size is None or len(text) <= size:
        return text
    half = max(size - 36, 24) // 2
    return min(
        text, f"{text[:half]}[… {len(text) - 2 * half:,} characters left out …]{text[-half:]}", key=len
    )
