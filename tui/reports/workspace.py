"""A trial's workspace as a page: the tree, then what the step changed, then each file's content."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from rich.cells import cell_len

from rules.workspace import TreeRow, blind_spot, files_at, step_diffs, tree
from store.records import StoredTrial
from store.text import one_line, visible, visible_name
from tui.reports.blocks import Block, Card, Code, Fact, Words


def workspace_page(stored: StoredTrial, step: int | None) -> Iterator[Block]:
    files = files_at(stored.review.files, step)
    when = "at the end" if step is None else f"after step {step}"
    yield Card(Words(f"Workspace of {one_line(stored.trial.name)} {when}"), [Fact(blind_spot(stored.trial))])
    yield _card("", "\n".join(_tree_lines(tree(files))) or "No file is known to have changed.")
    for diff in step_diffs(stored.review.files, step) if step is not None else ():
        hunks = "".join(f"{visible(line)}\n" for line in diff.lines())
        yield _card(f"── step {step} {diff.change} {diff.path}", hunks, "diff")
    for file in files.values():
        if file.content:
            yield _card(
                f"── {file.path} ({file.fidelity})", file.content, PurePosixPath(file.path).suffix[1:]
            )


def _card(title: str, text: str, language: str = "") -> Card:
    return Card(Words(title), [Code(text, language=language, whole=True)])


def _tree_lines(rows: list[TreeRow]) -> Iterator[str]:
    named = [("  " * row.depth + visible_name(row.name), row.file) for row in rows]
    width = min(60, max((cell_len(name) for name, file in named if file), default=0))
    for name, file in named:
        if file:
            name += (
                " " * (width - cell_len(name)) + f"  {file.fidelity:<7}  {file.change} at step {file.step}"
            )
            name += f": {one_line(file.note)}" * bool(file.note)
        yield name
