"""A trial's workspace, written into a folder."""

from pathlib import Path

from rules.analysis.formats import counted
from rules.workspace import blind_spot, files_at
from store.records import Change, Fidelity, FileChange, StoredTrial, UserError
from store.text import one_line, visible_name

# Names that would lead out of the folder, or that a shell or git would act on.
_SAFE_NAMES = {"..": "_up", "~": "_home", "…": "_unknown", ".git": "_git"}


def write_workspace(stored: StoredTrial, step: int | None, folder: Path) -> list[str]:
    """Returns notes. Only plain files are made, in a folder that held nothing, so none lies outside it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        occupied = any(folder.iterdir())
    except OSError as error:
        raise UserError(f"Could not use {folder} as a folder: {error.strerror}. Name a new one.") from None
    if occupied:
        raise UserError(f"{folder} is not empty. Name a new folder, so that nothing is written over.")
    written, notes = 0, []
    for file in files_at(stored.review.files, step).values():
        if file.change is Change.DELETED:
            continue
        if problem := _write(file, folder):
            notes.append(f"not written: {visible_name(file.path)} ({one_line(problem)})")
        elif file.content is not None:
            written += 1
            if file.fidelity is not Fidelity.EXACT:
                notes.append(f"{file.fidelity}: {visible_name(file.path)} ({one_line(file.note)})")
    return [*notes, f"Wrote {counted(written, 'file')} into {folder}. {blind_spot(stored.trial)}"]


def _write(file: FileChange, folder: Path) -> str | None:
    """Returns why the file could not be written."""
    names = [visible_name(name) for name in file.path.split("/") if name not in ("", ".")]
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
