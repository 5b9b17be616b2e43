"""The user's environment variables reach a sandbox, and their values stay out of every record."""

import hashlib
import json
import mmap
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from runner.files import write_whole
from store.records import UserError

FINGERPRINT = "scrypt:"
URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_REFERENCE = re.compile(r"\$\{([^}:]+)\}")
_SHORTEST = 8
"""A shorter value, such as `1` or `debug`, turns up in ordinary text by chance."""
_SEAM = re.compile(r"[a-z][A-Z]|\d[A-Za-z]")


def by_reference(variables: Mapping[str, str], owner: str) -> dict[str, str]:
    """Move each value into this process's environment, and give a `${NAME}` that Harbor reads it from.

    Harbor writes its configs into many files, and resolves such references only as it runs a command.
    """
    from harbor.utils.env import resolve_env_vars

    try:
        values = resolve_env_vars(dict(variables))
    except ValueError as error:
        raise UserError(f"{error}.") from None
    references = {}
    for name, text in variables.items():
        if not re.fullmatch(r"[\w.-]+", name) or "\0" in text:
            raise UserError("A variable's name has only letters, digits and _, and its value has no NUL.")
        if not _REFERENCE.fullmatch(text):
            os.environ[f"STEPGRID_{owner}_{name}"] = values[name]
            text = f"${{STEPGRID_{owner}_{name}}}"
        references[name] = text
    return references


def fingerprint(name: str, value: str) -> str:
    """Tells whether a value has changed. It is slow to compute, so that guessing the value is slow too."""
    hashed = hashlib.scrypt(os.fsencode(value), salt=os.fsencode(name), n=2**14, r=8, p=1, dklen=4)
    return FINGERPRINT + hashed.hex()


@dataclass(frozen=True, slots=True)
class Mask:
    """Stands `[value of NAME]` in for a value that a command printed."""

    markers: dict[str, str] = field(default_factory=dict)
    """By the text that each replaces, the longest first."""

    @classmethod
    def of(cls, variables: Iterable[tuple[str, str]], public: str = "") -> Self:
        """A path, and what `public` says anyway, is no secret, and the rules need it as it is."""
        markers: dict[str, str] = {}
        for name, value in variables:
            if len(value) >= _SHORTEST and not _is_path(value):
                markers.setdefault(value, f"[value of {name}]")
            found = URL_PASSWORD.search(value)
            if found and len(found[1]) >= _SHORTEST and value.count(found[1]) == 1:
                markers.setdefault(found[1], f"[password in {name}]")
                markers.setdefault(unquote(found[1]), f"[decoded password in {name}]")
        return cls({text: markers[text] for text in sorted(markers, key=len)[::-1] if text not in public})

    def hide[T](self, record: T) -> T:
        return _replaced(record, self.markers)

    def restore[T](self, record: T) -> T:
        return _replaced(record, {marker: text for text, marker in self.markers.items()})

    def scrub(self, folder: Path) -> None:
        """Hide the values in each text file of a finished trial."""
        forms = {
            os.fsencode(form): marker.encode()
            for text, marker in self.markers.items()
            for form in (text, *(json.dumps(text, ensure_ascii=plain)[1:-1] for plain in (True, False)))
        }
        for parent, _, names in folder.walk() if forms else ():
            for path in (parent / name for name in names):
                if path.is_file() and not path.is_symlink() and _holds(path, forms):
                    # A container's user may own the file, though not its folder.
                    with suppress(PermissionError):
                        write_whole(path, self._scrubbed(path, forms))

    def _scrubbed(self, path: Path, forms: Mapping[bytes, bytes]) -> bytes:
        content = path.read_bytes()
        if path.suffix == ".json":
            with suppress(ValueError, RecursionError):  # Its keys and numbers must stay as they are.
                return json.dumps(self.hide(json.loads(content)), indent=1).encode()
        for form, marker in forms.items():
            content = content.replace(form, marker)
        return content


def _is_path(value: str) -> bool:
    """A key in Base64 can start with a slash too, and a webhook's path holds one. They are not words."""
    return bool(re.fullmatch(r"/[\w./:-]*", value)) and len(_SEAM.findall(value)) < 3


def _holds(path: Path, texts: Iterable[bytes]) -> bool:
    """False for a binary file, which a replacement would break."""
    with (
        suppress(OSError, ValueError),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return b"\0" not in content[:8192] and any(content.find(text) >= 0 for text in texts)
    return False


def _replaced[T](record: T, table: Mapping[str, str]) -> T:
    """A copy, with the replacements made in each text that it holds."""
    if not table:
        return record
    pattern = re.compile("|".join(map(re.escape, table)))

    def copy(value: Any) -> Any:
        if type(value) is str:
            return pattern.sub(lambda found: table[found[0]], value)
        if type(value) in (list, tuple):
            return type(value)(map(copy, value))
        if isinstance(value, dict):
            return {key: copy(item) for key, item in value.items()}
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{f.name: copy(getattr(value, f.name)) for f in fields(value) if f.init})
        return value

    copied: T = copy(record)
    return copied
