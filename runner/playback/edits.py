"""Other agents' write, edit and patch tools, carried out on a sandbox's files."""

import posixpath
import shlex
from dataclasses import dataclass
from itertools import chain

from rules.calls.operations import ApplyPatch, DeleteFile, EditFile, EditLines, FileOperation, WriteFile
from rules.calls.patches import FilePatch, Replacement, read_patch
from rules.workspace.diffs import split_lines
from runner.agent.shell import SandboxShell
from store.records import Change
from store.text import one_line


class EditError(Exception):
    """What worked in the record does not work now."""


@dataclass(frozen=True, slots=True)
class Editor:
    shell: SandboxShell
    folder: str
    home: str

    async def apply(self, operation: FileOperation | ApplyPatch) -> None:
        match operation:
            case WriteFile(path, content, append):
                await self._write(path, (await self._read(path, "") if append else "") + (content or ""))
            case EditFile(path, replacements):
                text = await self._read(path, None if replacements[0].old else "")
                for replacement in replacements:
                    text = replaced(text, replacement)
                await self._write(path, text)
            case EditLines(path, where, inserted):
                lines = split_lines(await self._read(path))
                if lines and where.start >= len(lines):
                    lines[-1] = lines[-1].removesuffix("\n") + "\n"
                lines[where] = [inserted]
                await self._write(path, "".join(lines))
            case DeleteFile(path):
                await self._delete(path)
            case ApplyPatch(text):
                if not (files := read_patch(text)):
                    raise EditError("the patch is in no known form")
                for file in files:
                    await self._patch(file)

    async def _patch(self, file: FilePatch) -> None:
        if file.change is not Change.DELETED:
            before = "" if file.change is Change.CREATED else await self._read(file.path)
            await self._write(file.moved_to or file.path, patched(before, file.replacements()))
        if file.change is Change.DELETED or file.moved_to not in (None, file.path):
            await self._delete(file.path)

    async def _read(self, path: str, if_absent: str | None = None) -> str:
        name = shlex.quote(self.absolute(path))
        absent = "" if if_absent is None else f"test ! -e {name} || "
        if (content := await self.shell.fetch(f"{absent}{{ test -f {name} && cat {name}; }}", "/")) is None:
            raise EditError(f"{one_line(path)} cannot be read")
        return content.decode(errors="surrogateescape")

    async def _write(self, path: str, text: str) -> None:
        ran = await self.shell.write(self.absolute(path), text.encode(errors="surrogateescape"))
        if ran.exit_code:
            raise EditError(f"{one_line(path)} cannot be written: {one_line(ran.output)}")

    async def _delete(self, path: str) -> None:
        if (await self.shell.run(f"rm -r -- {shlex.quote(self.absolute(path))}")).exit_code:
            raise EditError(f"{one_line(path)} cannot be deleted")

    def absolute(self, path: str) -> str:
        if "\0" in path or len(path) > 4096:
            raise EditError(f"{one_line(path)} is no path")
        return self.home + path[1:] if path.startswith("~/") else posixpath.join(self.folder, path)


def replaced(text: str, edit: Replacement) -> str:
    """Editors forgive line ends and blanks at the ends of lines, and this one worked in the record."""
    if not edit.old:
        return text + edit.new
    for end in "\n", "\r\n":
        if (old := edit.old.replace("\n", end)) in text:
            return text.replace(old, edit.new.replace("\n", end), -1 if edit.everywhere else 1)
    old, new = (side.removesuffix("\n") + "\n" for side in (edit.old, edit.new))
    return patched(text, [Replacement(old, new)])


def patched(text: str, hunks: list[Replacement]) -> str:
    """Each hunk goes to the first lines that fit it, after the hunk before."""
    lines, start = split_lines(text), 0
    for hunk in hunks:
        old, new = split_lines(hunk.old), split_lines(hunk.new)
        if not old and lines:
            lines[-1] = lines[-1].removesuffix("\n") + "\n"
        start = _find(lines, old, start) if old else len(lines)
        lines[start : start + len(old)] = new
        start += len(new)
    return "".join(lines)


def _find(lines: list[str], wanted: list[str], start: int) -> int:
    for trim in str, str.rstrip, str.strip:
        have, want = list(map(trim, lines)), list(map(trim, wanted))
        for at in chain(range(start, len(have)), range(start)):
            if have[at] == want[0] and have[at : at + len(want)] == want:
                return at
    raise EditError(f"the text to replace is not in the file: {one_line(''.join(wanted), 80)}")
