"""Read the file changes that a reply states. As a program, apply them to the current folder."""

from __future__ import annotations

import posixpath
import re
from pathlib import Path

REPLY = Path("/harness/reply.txt")

_MARKER = re.compile(r"<<(WRITE|DELETE) ([^<>]+)>>")


class FormatError(Exception):
    """The reply cannot be parsed as the task requires."""


def read_reply() -> str:
    """The reply, without the thoughts that a server with no reasoning parser leaves before it."""
    text = REPLY.read_text(encoding="utf-8-sig", errors="replace").strip() if REPLY.exists() else ""
    return text.partition("</think>")[2].strip() if "</think>" in text else text


def unfenced(lines: list[str]) -> list[str]:
    """The lines, without a code fence that holds them all."""
    fenced = len(lines) > 1 and lines[0].startswith("```") and lines[-1].strip() == "```"
    return lines[1:-1] if fenced else lines


def stated_changes(reply: str) -> dict[str, str | None]:
    """Each path's new content, or None to delete it. Words outside the markers are passed over."""
    changes: dict[str, str | None] = {}
    path: str | None = None
    body: list[str] = []
    for line in reply.split("\n"):
        marker = _MARKER.fullmatch(line.strip())
        if path is None:
            if marker and marker[1] == "DELETE":
                changes[marker[2].strip()] = None
            elif marker:
                path, body = marker[2].strip(), []
        elif marker:
            break
        elif line.strip() == "<<END>>":
            changes[path], path = "".join(f"{kept}\n" for kept in unfenced(body)), None
        else:
            body.append(line)
    if path is not None:
        raise FormatError(f"<<WRITE {path}>> has no <<END>>")
    if reply and not changes:
        raise FormatError("the reply holds no marker")
    return changes


def is_refused(path: str) -> bool:
    """Whether the path leaves the workspace, or reaches into its history."""
    parts = posixpath.normpath(path).split("/")
    return parts[0] in ("", ".", "..") or ".git" in parts or "\0" in path


def apply(changes: dict[str, str | None]) -> None:
    for name, content in changes.items():
        path = Path(posixpath.normpath(name))
        try:
            if is_refused(name):
                print(f"Refused {name}: it is not in the workspace.")
            elif content is None:
                path.unlink()
                print(f"Deleted {name}.")
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(content, encoding="utf-8")
                print(f"Wrote {name}.")
        except OSError as error:
            print(f"Could not change {name}: {error.strerror}.")


if __name__ == "__main__":
    try:
        apply(stated_changes(read_reply()))
    except FormatError as error:
        print(f"Nothing was applied: {error}.")
