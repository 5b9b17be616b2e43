"""Take a Dockerfile's steps inside a sandbox."""

import posixpath
import re
from pathlib import Path

from pathspec import GitIgnoreSpec

from runner.sandbox.core import Sandbox
from runner.sandbox.dockerfile import (
    Copy,
    Recipe,
    RunInstruction,
    UnsupportedError,
    abridged,
    parse_dockerfile,
)
from runner.sandbox.transfer import contents, upload

_SHOWN_CHARACTERS = 400
# How programs complain of the sandbox's own walls.
_WALLS = {
    "there is no network": re.compile(
        r"not resolve|name resolution|failure resolving|unable to resolve|network is unreachable|EAI_AGAIN",
        re.I,
    ),
    "/usr is the host's, and read-only": re.compile(r"read-only file system", re.I),
    "the only user is root": re.compile(r"invalid (?:user|group)|changing (?:ownership|group)", re.I),
    "only the host's programs are there": re.compile(r"not found$|^cannot start the command", re.M),
}


def read_recipe(context: Path) -> Recipe:
    """The recipe in a task's environment folder."""
    if any(context.glob("docker-compose.y*ml")):
        raise UnsupportedError("it uses Docker Compose")
    if not (context / "Dockerfile").is_file():
        raise UnsupportedError("it has no Dockerfile, and an image cannot be pulled")
    recipe = parse_dockerfile(_text(context / "Dockerfile"))
    for step in recipe.steps:
        if isinstance(step, Copy):
            _sources(step, context.resolve())
    return recipe


async def build(sandbox: Sandbox, recipe: Recipe, context: Path) -> None:
    for step in recipe.steps:
        if isinstance(step, Copy):
            await _copy(sandbox, step, context.resolve())
        else:
            await _run(sandbox, step)
    # An image keeps files, not processes.
    await sandbox.script("kill -KILL -1 2>/dev/null || true")


async def _run(sandbox: Sandbox, step: RunInstruction) -> None:
    done = await sandbox.run(step.argv, cwd=step.cwd, env=step.env)
    if done.code:
        command = step.argv[-1] if step.argv[-2:-1] == ["-c"] else " ".join(step.argv)
        said = _last_words(done.text)
        walls = "".join(f" ({wall})" for wall, sign in _WALLS.items() if sign.search(said))
        raise UnsupportedError(
            f"`RUN {abridged(command)}` exited with {done.code}{walls}: {said or 'it printed nothing'}"
        )


def _last_words(output: str) -> str:
    """The last lines that fit, or the last words of one that does not."""
    output = output.strip()
    if len(output) <= _SHOWN_CHARACTERS:
        return output
    end = output[-_SHOWN_CHARACTERS:]
    return "… " + (end.partition("\n")[2] or end.split(None, 1)[-1])


async def _copy(sandbox: Sandbox, step: Copy, context: Path) -> None:
    ignored = _ignored(context)
    into_folder = step.target.endswith("/") or (await sandbox.run(["test", "-d", step.target])).code == 0
    for source in _sources(step, context):
        real = source.resolve()
        if real.is_dir():
            folder, entries = step.target, contents(real)
        elif into_folder:
            folder, entries = step.target, [(real, source.name)]
        else:
            folder, entries = posixpath.dirname(step.target), [(real, posixpath.basename(step.target))]
        entries = [
            (path, name)
            for path, name in entries
            if not ignored.match_file(path.relative_to(context).as_posix() + "/" * path.is_dir())
        ]
        await upload(sandbox, entries, folder)
        if step.mode and entries:
            await _run(
                sandbox, RunInstruction(["chmod", step.mode, "--", *(name for _, name in entries)], folder)
            )


def _sources(step: Copy, context: Path) -> list[Path]:
    sources = [path for pattern in step.sources for path in _matches(context, pattern)]
    for source in sources:
        if not source.resolve().is_relative_to(context):
            raise UnsupportedError(f"COPY {source.name} leads out of the task's environment folder")
    return sources


def _matches(context: Path, pattern: str) -> list[Path]:
    relative = posixpath.normpath(f"/{pattern}").lstrip("/")
    found = sorted(context.glob(relative)) if relative else [context]
    if not found and not set(pattern) & set("*?["):
        raise UnsupportedError(f"COPY {pattern}: no such file in the task's environment folder")
    return found


def _ignored(context: Path) -> GitIgnoreSpec:
    """Docker's patterns are Git's, but always counted from the top."""
    file = context / ".dockerignore"
    lines = map(str.strip, _text(file).splitlines() if file.is_file() else [])
    return GitIgnoreSpec.from_lines(
        "!" * line.startswith("!") + posixpath.normpath("/" + line.lstrip("!/"))
        for line in lines
        if line and not line.startswith("#")
    )


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace")
