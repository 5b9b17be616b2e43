"""What write, edit, patch and read tools show of the files."""

import re

from rules.calls.tools import CONTENT_KEYS, NEW_KEYS, OLD_KEYS, PATCH_KEYS, Tool, path_of, text_of
from rules.workspace import programs, python_code
from rules.workspace.diffs import split_lines
from rules.workspace.disk import Is
from rules.workspace.file_commands import append
from rules.workspace.patches import FRAGMENT, FilePatch, Replacement, read_patch, replace
from rules.workspace.path_context import PathContext
from rules.workspace.text import Place, Text
from store.records import Call, Change, Status

_EVERYWHERE_KEYS = ("replace_all", "replaceAll", "allow_multiple")
_RANGE_KEYS = ("offset", "limit", "view_range", "start_line", "end_line", "line_number", "pages")
_REFUSED = re.compile(
    r"\s*(?:<tool_use_error>|error\b|failed\b|no replacement|permission denied)", re.IGNORECASE
)
_OVERWROTE = re.compile(r"overwr[io]t|has been updated|updated successfully", re.IGNORECASE)
_NUMBERED = re.compile(r"^ *+\d++(?:\t|→|\| ?|$)(.*)", re.MULTILINE)
_FIRST_NUMBERED = re.compile(r"^ *+0*1(?:\t|→|\|)", re.MULTILINE)
_SHOWN = "it builds on what a read showed, which may have been cut or reformatted"


def apply(here: PathContext, call: Call, tool: Tool) -> None:
    """A call that is not shell. One that the tool refused changes nothing."""
    if tool in (Tool.EXECUTE, Tool.INPUT, Tool.DELEGATE, Tool.UNKNOWN):
        code = text_of(call, ("code", "script")) if tool is Tool.EXECUTE else None
        # In a notebook, `!` and `%` run shell commands.
        if code is None or "!" in code or "%" in code or not python_code.writes_nothing(code):
            here.disk.doubt_all(f"{call.tool} ran later and may have changed it")
            programs.note_python(here, code or "")
    elif call.status is Status.FAILED or (
        call.status is Status.UNKNOWN and _REFUSED.match(call.output or "")
    ):
        return
    elif tool is Tool.READ:
        _read(here, call)
    elif tool is Tool.PATCH:
        patch(here, Text(text_of(call, PATCH_KEYS) or call.command))
    elif tool is Tool.WRITE or tool is Tool.EDIT:
        if path := path_of(call):
            (_write if tool is Tool.WRITE else _edit)(here, call, here.at(path))
        else:
            here.disk.doubt_all(f"{call.tool} may have changed it")


def _write(here: PathContext, call: Call, place: Place) -> None:
    content = text_of(call, CONTENT_KEYS)
    text = Text(content, "" if content is not None else f"written by {call.tool}")
    if call.arguments.get("append") is True or call.arguments.get("mode") in ("append", "a"):
        append(here, place, text)
    else:
        here.disk.write(place, text, existed=bool(_OVERWROTE.search((call.output or "")[:300])))


def _edit(here: PathContext, call: Call, place: Place) -> None:
    disk, listed = here.disk, call.arguments.get("edits") or call.arguments.get("edit")
    listed = [listed] if isinstance(listed, dict) else listed
    parts = (
        [Call(call.tool, part) for part in listed if isinstance(part, dict)]
        if isinstance(listed, list)
        else [call]
    )
    edits = [found for part in parts if (found := _replacement(part))]
    text, span, tool = disk.read(place), _line_span(call), call.tool.lower()
    inserted = text_of(call, (*NEW_KEYS, *CONTENT_KEYS, "insert_text"))
    if inserted is not None and (call.output or "").startswith("File created successfully"):
        disk.write(place, Text(inserted))
    elif len(edits) == 1 and not edits[0].old and not text.value:
        disk.write(place, Text(edits[0].new, "an edit with no old side is taken to create the file"))
    elif edits and len(edits) == len(parts):
        after, before = replace(text, edits)
        disk.write(place, after.doubted(_quirk(call, before, edits)), existed=True, before=before)
    elif span and inserted is not None:
        inserted = inserted.removesuffix("\n") + "\n"
        if text.value is None or text.doubt == FRAGMENT:
            after, before = replace(text, [Replacement("", inserted)])
        else:
            lines, before = split_lines(text.value), text.value
            if lines and span.start >= len(lines):
                lines[-1] = lines[-1].removesuffix("\n") + "\n"
            lines[span] = [inserted]
            after = Text("".join(lines), text.doubt or "editors differ on how an edit by line number ends")
        disk.write(place, after, existed=True, before=before)
    elif "append" in tool and (content := text_of(call, CONTENT_KEYS)) is not None:
        append(here, place, Text(content))
    elif re.search("(?:delete|remove)_?(?:file|toolcall|$)", tool):
        disk.remove(place, maybe_folder=True, unseen=place.path)
    else:
        disk.doubt_all(f"{call.tool} may have changed it")
        disk.write(place, Text(None, f"changed by {call.tool} in a way that is not rebuilt"), existed=True)


def patch(here: PathContext, text: Text) -> None:
    files = read_patch(text.value or "")
    own_form = "*** Begin Patch" in (text.value or "")
    if not files or not own_form:
        here.disk.doubt_all("a patch may have changed it")
    doubt = text.doubt or ("" if own_form else "a diff may have been applied with other options")
    for file in files:
        _patch_file(PathContext(here.disk, here.folder, here.doubt or doubt), file)


def _read(here: PathContext, call: Call) -> None:
    """A whole file that a tool showed is the base for later edits."""
    path, output = path_of(call), call.output
    if not path or not output or "\n" not in output or any(call.arguments.get(key) for key in _RANGE_KEYS):
        return
    if _FIRST_NUMBERED.search(output, 0, 300):
        output = "\n".join(_NUMBERED.findall(output))
    see(here, here.at(path), output)


def see(here: PathContext, place: Place, shown: str) -> None:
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


def _line_span(call: Call) -> slice | None:
    """The lines that an edit by number replaces."""
    after, first, last = map(call.arguments.get, ("insert_line", "start_line", "end_line"))
    if isinstance(after, int):
        # Cline, with its `new_text`, inserts before the line that it names.
        after = max(after - ("new_text" in call.arguments), 0)
        return slice(after, after)
    return slice(max(first - 1, 0), last) if isinstance(first, int) and isinstance(last, int) else None


def _quirk(call: Call, before: str, edits: list[Replacement]) -> str:
    """Where editors are known to do more than replace the text."""
    if "\r" in before:
        return "editors differ on carriage returns"
    if "old_str" in call.arguments and any("\t" in text for text in (before, edits[0].new)):
        return "this editor may have turned tabs into spaces"
    if any(not edit.new and not edit.old.endswith("\n") and edit.old + "\n" in before for edit in edits):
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
        disk.write(place, text, existed=not file.moved_to or disk.kind(place) is Is.FILE, before=before)
