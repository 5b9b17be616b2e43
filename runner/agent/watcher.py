"""Sees which files really changed, whatever changed them. It leaves nothing in the sandbox."""

import codecs
import re
import shlex
from base64 import b64decode
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from runner.agent.shell import SandboxShell, printed
from store.records import Change, Fidelity, FileChange

MOST_FILES = 20_000
FILE_BYTES = 64 * 1024
STEP_BYTES = 512 * 1024
STEP_FILES = 200
HASHED_BYTES = 64 * 2**20

SYSTEM_FOLDERS = (
    "/proc", "/sys", "/dev", "/run", "/logs", "/boot", "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64",
    "/var/lib", "/var/cache", "/opt/conda",
)  # fmt: skip
TOOL_FOLDERS = (".git", "node_modules", "site-packages", "__pycache__", ".cache", ".pytest_cache")

_NAME = re.compile(rb"[\w.+@\x80-\xff-]+")

# BusyBox's find has no -printf. Its stat prints no NUL, but no path holds "//". It may know only whole
# seconds, so the next change must wait for another. Either find fails at any unreadable folder.
_LIST = r"""
if find / -maxdepth 0 -printf ''; then {find} -printf '%p\0%s\0%C@\0%l\0\n' || true
else stat / >/dev/null && {{
  {find} -exec stat -c '%n//%s//%z//%N//' {{}} +
  [[ $(stat -c %z /proc/self) != *.000000000* ]] || sleep 1
}}; fi | head -n {lines}"""
_GNU_ENTRY = re.compile(rb"([^\0]+)\0(\d+)\0([^\0]*)\0([^\0]*)\0\n")
_BUSYBOX_ENTRY = re.compile(rb"(/.*?)//(\d+)//([^/]*)//(?:'\1' -> '(.*?)'|.*?)//\n", re.S)


class _Entry(NamedTuple):
    size: int
    changed_at: bytes
    link: bytes


class _Content(NamedTuple):
    start: bytes
    sha256: str


type _Listing = dict[bytes, _Entry]


@dataclass(slots=True)
class Watcher:
    shell: SandboxShell
    roots: list[str]
    listing: _Listing | None
    _originals: dict[bytes, str | None] = field(default_factory=dict)
    """The text of each file that was named before its first change. None once a change is on record."""

    @classmethod
    async def start(cls, shell: SandboxShell, workdir: str) -> Self:
        """Watch all but the system's folders or, where that is too much, the working folder alone."""
        hidden = any(f"{workdir}/".startswith(f"{folder}/") for folder in SYSTEM_FOLDERS)
        watcher = cls(shell, ["/", workdir] if hidden else ["/"], None)
        watcher.listing = await watcher._list()
        if watcher.listing is None or len(watcher.listing) > MOST_FILES // 2:
            watcher.roots = [workdir]
            watcher.listing = await watcher._list()
        return watcher

    async def expect(self, words: str) -> None:
        """Read the files that these words name, so that the first change to one has an old side."""
        names = set(_NAME.findall(words.encode(errors="replace")))
        named = {
            path: entry
            for path, entry in (self.listing or {}).items()
            if path.rpartition(b"/")[2] in names and path not in self._originals and entry.size <= FILE_BYTES
        }
        contents = await self._contents(named)
        self._originals |= {path: _described(entry, contents.get(path))[0] for path, entry in named.items()}

    async def changes(self, step: int) -> list[FileChange] | None:
        """What changed since the last look. None where that cannot be known."""
        before, now = self.listing, await self._list()
        self.listing = now
        if before is None or now is None:
            return None
        changed = {path: entry for path, entry in now.items() if before.get(path) != entry}
        contents = await self._contents(changed)
        deleted, old = before.keys() - now.keys(), self._originals.get
        changes = [
            FileChange(step, _text(path), Change.DELETED, None, Fidelity.EXACT, True, before=old(path))
            for path in deleted
        ]
        for path, entry in changed.items():
            change = Change.MODIFIED if path in before else Change.CREATED
            content, fidelity, note = _described(entry, contents.get(path))
            changes.append(FileChange(step, _text(path), change, content, fidelity, True, note, old(path)))
        self._originals |= dict.fromkeys([*deleted, *changed])
        return sorted(changes, key=lambda change: change.path)

    async def _list(self) -> _Listing | None:
        skipped = [f"-path {path}" for path in SYSTEM_FOLDERS] + [f"-name {name}" for name in TOOL_FOLDERS]
        find = (
            f"find {shlex.join(self.roots)} -mindepth 1 \\( {' -o '.join(skipped)} \\) -prune -o"
            r" \( -type f -o -type l \)"
        )
        listed = await self.shell.fetch(_LIST.format(find=find, lines=MOST_FILES + 1), cwd="/")
        if listed is None or listed.count(b"\n") > MOST_FILES:
            return None
        entry = _GNU_ENTRY if b"\0" in listed else _BUSYBOX_ENTRY
        return {path: _Entry(int(size), time, link) for path, size, time, link in entry.findall(listed)}

    async def _contents(self, changed: _Listing) -> dict[bytes, _Content]:
        """The start of as many files as one step may record, the smallest first."""
        chosen: list[bytes] = []
        room = STEP_BYTES
        for size, path in sorted((entry.size, path) for path, entry in changed.items() if not entry.link):
            # Names count extra: they must fit one command line.
            room -= min(size, FILE_BYTES) + 8 * len(path)
            if room < 0 or len(chosen) == STEP_FILES:
                break
            chosen.append(path)
        if not chosen:
            return {}
        lines = await self.shell.fetch(
            f"{printed(b'\0'.join(chosen) + b'\0')} | while IFS= read -rd '' path; do"
            f' head -c {FILE_BYTES} "$path" | base64 -w0 && printf ,'
            f' && head -c {HASHED_BYTES} "$path" | sha256sum || echo; done',
            cwd="/",
        )
        parts = (line.partition(b",") for line in (lines or b"").split(b"\n"))
        return {
            path: _Content(b64decode(start), sha256[:12].decode())
            for path, (start, _, sha256) in zip(chosen, parts, strict=False)
            if sha256
        }


def _text(name: bytes) -> str:
    return name.decode(errors="backslashreplace")


def _described(entry: _Entry, content: _Content | None) -> tuple[str | None, Fidelity, str]:
    if entry.link:
        return None, Fidelity.UNKNOWN, f"a link to {_text(entry.link)}"
    if content is None:
        return None, Fidelity.UNKNOWN, f"{entry.size:,} bytes, unreadable or past what one step records"
    whole = entry.size <= FILE_BYTES
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(content.start, final=whole)
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        return None, Fidelity.UNKNOWN, f"binary, {entry.size:,} bytes, sha256 {content.sha256}"
    if whole:
        return text, Fidelity.EXACT, ""
    return (
        text,
        Fidelity.PARTIAL,
        f"the first {FILE_BYTES:,} of {entry.size:,} bytes, sha256 {content.sha256}",
    )
