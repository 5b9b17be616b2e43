"""A trial's workspace on the command line: printed, or written into a folder."""

from pathlib import Path

from rules.workspace import TreeRow, blind_spot, files_at, step_diffs, tree
from runner.cli.options import Format
from runner.cli.output import print_rows, say
from store.records import Change, Fidelity, FileChange, StoredTrial, UserError
from store.text import one_line, visible

_COLUMNS = ("path", "step", "change", "fidelity", "note", "content")
# Names that would lead out of the folder, or that a shell or git would act on.
_SAFE_NAMES = {"..": "_up", "~": "_home", "…": "_unknown", ".git": "_git"}


def print_workspace(stored: StoredTrial, step: int | None, format: Format) -> None:
    """The tree, then what the step changed, then each file's content."""
    files = files_at(stored.review.files, step)
    if format is not Format.TABLE:
        say(blind_spot(stored.trial))
        print_rows(_COLUMNS, ([getattr(file, name) for name in _COLUMNS] for file in files.values()), format)
        return
    print(
        f"Workspace of {one_line(stored.trial.name)} {'at the end' if step is None else f'after step {step}'}"
    )
    print(blind_spot(stored.trial), end="\n\n")
    print("\n".join(_tree_lines(tree(files))) or "No file is known to have changed.")
    for diff in step_diffs(stored.review.files, step) if step is not None else ():
        print(f"\n── step {step} {diff.change} {_name(diff.path)}")
        for line in diff.lines():
            print(visible(line))
    for file in files.values():
        if file.content:
            print(f"\n── {_name(file.path)} ({file.fidelity})\n{visible(file.content).removesuffix('\n')}")


def write_workspace(stored: StoredTrial, step: int | None, folder: Path) -> None:
    """Only plain files and folders are made, in a folder that held nothing, so none can lie outside it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        occupied = any(folder.iterdir())
    except OSError as error:
        raise UserError(f"Could not use {folder} as a folder: {error.strerror}. Name a new one.") from None
    if occupied:
        raise UserError(f"{folder} is not empty. Name a new folder, so that nothing is written over.")
    written = 0
    for file in files_at(stored.review.files, step).values():
        if file.change is Change.DELETED:
            continue
        if problem := _write(file, folder):
            say(f"not written: {_name(file.path)} ({one_line(problem)})")
        elif file.content is not None:
            written += 1
            if file.fidelity is not Fidelity.EXACT:
                say(f"{file.fidelity}: {_name(file.path)} ({one_line(file.note)})")
    say(f"Wrote {written} file{'s' * (written != 1)} into {folder}. {blind_spot(stored.trial)}")


def _write(file: FileChange, folder: Path) -> str | None:
    """Returns why the file could not be written."""
    names = [_name(name) for name in file.path.split("/") if name not in ("", ".")]
    target = folder.joinpath(*(_SAFE_NAMES.get(name.lower(), name) for name in names))
    try:
        if file.path.endswith("/"):
            target.mkdir(parents=True, exist_ok=True)
        elif file.content is None:
            return file.note or "its content is unknown"
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as stream:
                stream.write(file.content.encode(errors="replace"))
    except OSError as error:
        return error.strerror or "the system refused its name"
    return None


def _name(path: str) -> str:
    return visible(path).replace("\n", "␊").replace("\t", "␉")


def _tree_lines(rows: list[TreeRow]) -> list[str]:
    from rich.cells import cell_len

    names = ["  " * row.depth + _name(row.name) for row in rows]
    width = min(
        60, max((cell_len(name) for name, row in zip(names, rows, strict=True) if row.file), default=0)
    )
    lines = []
    for name, (_, _, file) in zip(names, rows, strict=True):
        if file:
            facts = f"{file.fidelity:<7}  {file.change} at step {file.step}"
            name += (
                " " * (width - cell_len(name)) + f"  {facts}" + f": {one_line(file.note)}" * bool(file.note)
            )
        lines.append(name)
    return lines
