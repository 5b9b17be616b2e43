"""What write, edit, patch and read tools show of the files."""

import re

from rules.tools import CONTENT_KEYS, NEW_KEYS, OLD_KEYS, PATCH_KEYS, path_of, text_of
from rules.workspace.diffs import split_lines
from rules.workspace.disk import Is
from rules.workspace.file_commands import append
from rules.workspace.patches import FilePatch, Replacement, read_patch, replace
from rules.workspace.standpoint import Standpoint
from rules.workspace.text import Place, Text
from store.records import Call, Change

_EVERYWHERE_KEYS = ("replace_all", "replaceAll", "allow_multiple")
_RANGE_KEYS = ("offset", "limit", "view_range", "start_line", "end_line", "line_number", "pages")
_OVERWROTE = re.compile(r"overwr[io]t|has been updated|updated successfully", re.IGNORECASE)
_NUMBERED = re.compile(r"^ *+\d++(?:\t|→|\| ?|$)(.*)", re.MULTILINE)
_SHOWN = "it builds on what a read showed, which may have been cut or reformatted"


def write(here: Standpoint, call: Call, place: Place) -> None:
    content = text_of(call, CONTENT_KEYS)
    text = Text(content, "" if content is not None else f"written by {call.tool}")
    if call.arguments.get("append") is True or call.arguments.get("mode") in ("append", "a"):
        append(here, place, text)
    else:
        here.disk.write(place, text, existed=bool(_OVERWROTE.search((call.output or "")[:300])))


def edit(here: Standpoint, call: Call, place: Place) -> None:
    disk, listed = here.disk, call.arguments.get("edits")
    parts = (
        [Call(call.tool, part) for part in listed if isinstance(part, dict)]
        if isinstance(listed, list)
        else [call]
    )
    edits = [found for part in parts if (found := _replacement(part))]
    text, line = disk.read(place), call.arguments.get("insert_line")
    inserted, tool = text_of(call, (*NEW_KEYS, "insert_text")), call.tool.lower()
    if len(edits) == 1 and not edits[0].old and not text.value:
        disk.write(place, Text(edits[0].new, "an edit with no old side is taken to create the file"))
    elif edits and len(edits) == len(parts):
        after, before = replace(text, edits)
        disk.write(place, after.doubted(_quirk(call, before, edits)), existed=True, before=before)
    elif isinstance(line, int) and inserted is not None:
        lines = split_lines(text.value or "")
        lines.insert(max(0, min(line, len(lines))), inserted.removesuffix("\n") + "\n")
        doubt = text.doubt or "editors differ on how an insertion ends"
        disk.write(place, Text("".join(lines), doubt), existed=True)
    elif "append" in tool and (content := text_of(call, CONTENT_KEYS)) is not None:
        append(here, place, Text(content))
    elif re.search("(?:delete|remove)_?(?:file|toolcall|$)", tool):
        disk.remove(place, maybe_folder=True, unseen=place.path)
    else:
        disk.doubt_all(f"{call.tool} may have changed it")
        disk.write(place, Text(None, f"changed by {call.tool} in a way that is not rebuilt"), existed=True)


def patch_text(call: Call) -> str | None:
    return text_of(call, PATCH_KEYS) or call.command


def patch(here: Standpoint, text: Text) -> None:
    files = read_patch(text.value or "")
    own_form = "*** Begin Patch" in (text.value or "")
    if not files or not own_form:
        here.disk.doubt_all("a patch may have changed it")
    doubt = text.doubt or ("" if own_form else "a diff may have been applied with other options")
    for file in files:
        _patch_file(Standpoint(here.disk, here.folder, here.doubt or doubt), file)


def read(here: Standpoint, call: Call) -> None:
    """A whole file that a tool showed is the base for later edits."""
    path, output = path_of(call), call.output
    if not path or not output or any(call.arguments.get(key) for key in _RANGE_KEYS):
        return
    if _NUMBERED.search(output, 0, 300):
        output = "\n".join(_NUMBERED.findall(output))
    see(here, here.at(path), output)


def see(here: Standpoint, place: Place, shown: str) -> None:
    """What was shown confirms what we hold, or else replaces it."""
    known = here.disk.read(place)
    if known.value == shown and known.doubt != _SHOWN:
        here.disk.see(place, Text(shown))
    elif known.doubt and (known.value or "").rstrip("\n") != shown.rstrip("\n"):
        # Tools wrap and cut what they show, so only a text that was already in doubt gives way.
        here.disk.see(place, Text(shown, _SHOWN))


def _replacement(call: Call) -> Replacement | None:
    old, new = text_of(call, OLD_KEYS), text_of(call, NEW_KEYS)
    if old is None:
        return None
    everywhere = any(call.arguments.get(key) is True for key in _EVERYWHERE_KEYS)
    return Replacement(old, new or "", everywhere or call.arguments.get("expected_replacements", 1) != 1)


def _quirk(call: Call, before: str, edits: list[Replacement]) -> str:
    """Where editors are known to do more than replace the text."""
    if "\r" in before:
        return "editors differ on carriage returns"
    if "old_str" in call.arguments and any("\t" in text for text in (before, edits[0].new)):
        return "this editor may have turned tabs into spaces"
    if any(not edit.new and not edit.old.endswith("\n") and edit.old + "\n" in before for edit in edits):
        return "editors differ on whether a deletion takes its line end along"
    return ""


def _patch_file(here: Standpoint, file: FilePatch) -> None:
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
        disk.write(place, text, existed=not file.moved_to or disk.kind(place) is Is.FILE, before=before)
