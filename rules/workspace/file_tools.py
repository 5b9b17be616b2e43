"""What write, edit, patch and read tools show of the files."""

import re

from rules.calls.classified import ClassifiedCall
from rules.calls.operations import ApplyPatch, DeleteFile, EditFile, EditLines, ReadFile, RunCode, WriteFile
from rules.calls.patches import FilePatch, Replacement, read_patch
from rules.tool_roles import Tool
from rules.workspace import programs, python_code
from rules.workspace.diffs import split_lines
from rules.workspace.disk import PathKind
from rules.workspace.file_commands import append
from rules.workspace.path_context import PathContext
from rules.workspace.text import MAX_TEXT, TOO_LONG, Place, Text
from store.records import Change

GAP = "…\n"
FRAGMENT = "only the edited fragments were seen"
_OVERWROTE = re.compile(r"overwr[io]t|has been updated|updated successfully", re.IGNORECASE)
_NUMBERED = re.compile(r"^ *+\d++(?:\t|→|\| ?|$)(.*)", re.MULTILINE)
_FIRST_NUMBERED = re.compile(r"^ *+0*1(?:\t|→|\|)", re.MULTILINE)
_SHOWN = "it builds on what a read showed, which may have been cut or reformatted"


def apply(here: PathContext, call: ClassifiedCall) -> None:
    """A call that is not shell."""
    disk, name, output = here.disk, call.raw.tool, call.raw.output or ""
    if call.tool in (Tool.EXECUTE, Tool.INPUT, Tool.DELEGATE, Tool.UNKNOWN):
        code = call.operation.text if isinstance(call.operation, RunCode) else None
        # In a notebook, `!` and `%` run shell commands.
        if code is None or "!" in code or "%" in code or not python_code.writes_nothing(code):
            disk.doubt_all(f"{name} ran later and may have changed it")
            programs.note_python(here, code or "")
        return
    if call.refused:
        return
    match call.operation:
        case ReadFile(path, whole=True) if "\n" in output:
            numbered = _FIRST_NUMBERED.search(output, 0, 300)
            see(here, here.at(path), "\n".join(_NUMBERED.findall(output)) if numbered else output)
        case ApplyPatch(text):
            patch(here, Text(text))
        case WriteFile(path, content, appends):
            written = Text(content, "" if content is not None else f"written by {name}")
            if appends:
                append(here, here.at(path), written)
            else:
                disk.write(here.at(path), written, existed=bool(_OVERWROTE.search(output[:300])))
        case EditFile() as edit:
            _edit(here, edit)
        case EditLines() as edit:
            _edit_lines(here, edit)
        case DeleteFile(path):
            disk.remove(place := here.at(path), maybe_folder=True, unseen=place.path)
        case None if call.tool in (Tool.WRITE, Tool.EDIT):
            disk.doubt_all(f"{name} may have changed it")
            if call.path:
                unknown = Text(None, f"changed by {name} in a way that is not rebuilt")
                disk.write(here.at(call.path), unknown, existed=True)


def _edit(here: PathContext, edit: EditFile) -> None:
    place, edits = here.at(edit.path), edit.replacements
    text = here.disk.read(place)
    if len(edits) == 1 and not edits[0].old and not text.value:
        here.disk.write(place, Text(edits[0].new, "an edit with no old side is taken to create the file"))
    else:
        after, before = replace(text, edits)
        here.disk.write(place, after.doubted(_quirk(edit, before)), existed=True, before=before)


def _edit_lines(here: PathContext, edit: EditLines) -> None:
    text = here.disk.read(place := here.at(edit.path))
    if text.value is None or text.doubt == FRAGMENT:
        after, before = replace(text, [Replacement("", edit.text)])
    else:
        lines, before = split_lines(text.value), text.value
        if lines and edit.lines.start >= len(lines):
            lines[-1] = lines[-1].removesuffix("\n") + "\n"
        lines[edit.lines] = [edit.text]
        after = Text("".join(lines), text.doubt or "editors differ on how an edit by line number ends")
    here.disk.write(place, after, existed=True, before=before)


def replace(text: Text, replacements: list[Replacement]) -> tuple[Text, str]:
    """The new text and the old. Where the old side is not in the known text, both become fragments."""
    before = text.value or ""
    for edit in replacements:
        lead = "\n" * edit.whole_lines
        value, old = lead + (text.value or ""), lead + edit.old
        count = value.count(old) if edit.old else 0
        if count * len(edit.new) > MAX_TEXT and edit.everywhere:
            return TOO_LONG, before
        if count:
            changed = value.replace(old, lead + edit.new, -1 if edit.everywhere else 1)[len(lead) :]
            twice = not edit.everywhere and value.find(old, value.find(old) + 1) >= 0
            text = Text(changed, text.doubt).doubted("the edit matches in more than one place" * twice)
        else:
            known = text.value or ""
            gap = ("" if known.endswith("\n") else "\n") + GAP if known else ""
            doubt = "an edit did not match the known text, and is added as a fragment" if known else FRAGMENT
            text = Text(known + gap + edit.new, FRAGMENT if text.doubt == FRAGMENT else doubt)
            before += gap + edit.old
    return text, before


def patch(here: PathContext, text: Text) -> None:
    files = read_patch(text.value or "")
    own_form = "*** Begin Patch" in (text.value or "")
    if not files or not own_form:
        here.disk.doubt_all("a patch may have changed it")
    doubt = text.doubt or ("" if own_form else "a diff may have been applied with other options")
    for file in files:
        _patch_file(PathContext(here.disk, here.folder, here.doubt or doubt), file)


def see(here: PathContext, place: Place, shown: str) -> None:
    """What was shown confirms what we hold, or else replaces it."""
    known = here.disk.read(place)
    if known.value == shown and known.doubt != _SHOWN:
        here.disk.see(place, Text(shown))
    elif known.doubt and (known.value or "").rstrip("\n") != shown.rstrip("\n"):
        # Tools wrap and cut what they show, so only a text that was already in doubt gives way.
        here.disk.see(place, Text(shown, _SHOWN))


def _quirk(edit: EditFile, before: str) -> str:
    """Where editors are known to do more than replace the text."""
    if "\r" in before:
        return "editors differ on carriage returns"
    if edit.expands_tabs and "\t" in before + edit.replacements[0].new:
        return "this editor may have turned tabs into spaces"
    if any(not r.new and not r.old.endswith("\n") and r.old + "\n" in before for r in edit.replacements):
        return "editors differ on whether a deletion takes its line end along"
    return ""


def _patch_file(here: PathContext, file: FilePatch) -> None:
    disk, place, edits = here.disk, here.at(file.path), file.replacements()
    if file.change is Change.DELETED:
        disk.remove(place, maybe_folder=False, unseen=place.path)
    elif file.change is Change.CREATED:
        disk.write(place, Text("".join(edit.new for edit in edits)))
    else:
        text, before = replace(disk.read(place), edits)
        text = text.doubted("patching may have added a last line end" * (not before.endswith("\n")))
        if file.moved_to:
            disk.remove(place, maybe_folder=False, unseen=place.path)
            place = here.at(file.moved_to)
        disk.write(place, text, existed=not file.moved_to or disk.kind(place) is PathKind.FILE, before=before)
