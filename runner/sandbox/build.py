"""Take a Dockerfile's steps inside a sandbox."""

import posixpath
from pathlib import Path

from pathspec import GitIgnoreSpec

from runner.sandbox.core import Sandbox
from runner.sandbox.dockerfile import Copy, Recipe, Run, UnsupportedError, parse_dockerfile
from runner.sandbox.transfer import contents, upload


def read_recipe(context: Path) -> Recipe:
    """The recipe in a task's environment folder."""
    if any(context.glob("docker-compose.y*ml")):
        raise UnsupportedError("it uses Docker Compose")
    if not (context / "Dockerfile").is_file():
        raise UnsupportedError("it has no Dockerfile, and an image cannot be pulled")
    return parse_dockerfile(_text(context / "Dockerfile"))


async def build(sandbox: Sandbox, recipe: Recipe, context: Path) -> None:
    for step in recipe.steps:
        if isinstance(step, Copy):
            await _copy(sandbox, step, context.resolve())
        else:
            await _run(sandbox, step)
    # An image keeps files, not processes.
    await sandbox.script("kill -KILL -1 2>/dev/null || true")


async def _run(sandbox: Sandbox, step: Run) -> None:
    done = await sandbox.run(step.argv, cwd=step.cwd, env=step.env)
    if done.code:
        raise UnsupportedError(
            f"`RUN {step.argv[-1][:80]}` exited with {done.code} (there is no network, and /usr is "
            f"read-only): {done.text.strip()[-300:]}"
        )


async def _copy(sandbox: Sandbox, step: Copy, context: Path) -> None:
    ignored = _ignored(context)
    into_folder = step.target.endswith("/") or (await sandbox.run(["test", "-d", step.target])).code == 0
    for source in (path for pattern in step.sources for path in _matches(context, pattern)):
        real = source.resolve()
        if not real.is_relative_to(context):
            raise UnsupportedError(f"COPY {source.name} leads out of the task's environment folder")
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
            await _run(sandbox, Run(["chmod", step.mode, "--", *(name for _, name in entries)], folder))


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
