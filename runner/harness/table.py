"""The task table and the workspace, as shipped in samples/harness."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from runner.bundled import SAMPLES

SOURCE = SAMPLES / "harness"

_ANSWER_FORM = "Reply with JSON alone."
_MARKER_FORM = """\
To change a file, reply with its whole new content between two markers, each on a line of its own:
<<WRITE path/of/file>>
content
<<END>>
The line <<DELETE path/of/file>> deletes a file. Change only what the task asks for."""


@dataclass(frozen=True, slots=True)
class Brief:
    """What a harness may tell the model besides the task."""

    files: list[str]
    allowed: list[str]
    criteria: str
    verification: str


@dataclass(frozen=True, slots=True)
class BenchmarkTask:
    name: str
    category: str
    text: str
    answer: str | None = None
    edits: Sequence[Sequence[str]] = ()
    test: str | None = None
    holds: str | None = None

    @property
    def instruction(self) -> str:
        return f"{_MARKER_FORM if self.edits else _ANSWER_FORM}\n\nTask: {self.text}\n"

    def brief(self) -> Brief:
        if not self.edits:
            criteria = "the reply is valid JSON, with exactly the keys and types asked for, and right values."
            verification = "the reply is parsed as JSON and compared with the expected answer."
        elif self.test:
            criteria = "the named test passes, the fix is general, and the rest of the code still works."
            verification = "git shows which files changed; the test and some further cases are run."
        else:
            criteria = "the change is made in full, and nothing else differs."
            verification = "git shows which files changed; each is parsed and compared with the expected one."
        return Brief(list(workspace()), sorted(self.reference_files()), criteria, verification)

    def reference_files(self) -> dict[str, str | None]:
        """The files that the reference changes, as it leaves them; None for one that it deletes."""
        before = workspace()
        after: dict[str, str | None] = {}
        for path, *change in self.edits:
            text = after.get(path) or before.get(path, "")
            after[path] = text.replace(change[0], change[1], 1) if change else None
        return after

    def reference_reply(self) -> str:
        return self.answer or "".join(
            f"<<DELETE {path}>>\n" if content is None else f"<<WRITE {path}>>\n{content}<<END>>\n"
            for path, content in self.reference_files().items()
        )


def benchmark_tasks() -> list[BenchmarkTask]:
    table = tomllib.loads((SOURCE / "tasks.toml").read_text())
    return [
        BenchmarkTask(name, category, **fields)
        for category, tasks in table.items()
        for name, fields in tasks.items()
    ]


def workspace() -> Mapping[str, str]:
    return texts(SOURCE / "workspace")


@cache
def texts(folder: Path) -> Mapping[str, str]:
    """The files below a folder, without the hidden ones and the byte code that tools leave there."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file())
    return {name: (folder / name).read_text() for name in names if "__pycache__" not in name}
