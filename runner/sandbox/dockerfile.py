"""Read a Dockerfile into steps that a sandbox can take, or refuse it."""

import json
import posixpath
import re
import shlex
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from runner.sandbox.core import BASE_ENV
from runner.sandbox.downloads import must_download

# The host's /usr stands in for the image, which is fair only for a general-purpose one.
_PLAIN_IMAGE = re.compile(r"(?:(?:[^/]+/)?library/)?(?:ubuntu|debian|python|buildpack-deps)(?:[:@].*)?")
# These are plain too, and start in /app.
_TERMINAL_BENCH_IMAGE = re.compile(r".*/t-bench/(?:ubuntu|python)-[\d-]+(?:[:@].*)?")
# Harbor replaces CMD, and the others change nothing that a trial can see.
_WITHOUT_EFFECT = {"CMD", "EXPOSE", "HEALTHCHECK", "LABEL", "MAINTAINER", "STOPSIGNAL", "VOLUME"}
_VARIABLE = re.compile(r"""\\.|["']|\$(?:(\w+)|\{(\w+)(?::([-+])([^{}]*))?\}|(\{))""")
_HEREDOC = re.compile(r"(?<!<)<<-?[\"']?[A-Za-z_]")
_ARCHIVE = re.compile(r"://|^git@|\.(?:tar|tgz|tbz2|txz)(?:\.\w+)?$")


class UnsupportedError(Exception):
    """The task needs something that only a real container gives."""


@dataclass(frozen=True, slots=True)
class RunInstruction:
    argv: list[str]
    cwd: str = "/"
    env: Mapping[str, str] = field(default_factory=BASE_ENV.copy)


@dataclass(frozen=True, slots=True)
class Copy:
    sources: list[str]
    target: str
    """Absolute. It ends in a slash where the Dockerfile names a folder."""
    mode: str | None = None


@dataclass(slots=True)
class Recipe:
    steps: list[RunInstruction | Copy] = field(default_factory=list)
    workdir: str = "/"
    env: dict[str, str] = field(default_factory=BASE_ENV.copy)


def parse_dockerfile(text: str) -> Recipe:
    reader = _Reader()
    for line in _instructions(text):
        keyword, *rest = line.split(None, 1)
        try:
            reader.take(keyword.upper(), "".join(rest))
        except (UnsupportedError, ValueError) as error:
            raise UnsupportedError(f"`{abridged(line)}`: {error}") from None
    if reader.image is None:
        raise UnsupportedError("its Dockerfile has no FROM line")
    return reader.recipe


def check_user(user: str | int | None) -> None:
    if user not in (None, "root", "0", 0):
        raise UnsupportedError(f"it runs commands as {user}, and the only user is root")


def abridged(line: str) -> str:
    """Enough of an instruction to find it by."""
    return textwrap.shorten(line, 100, placeholder=" …", break_on_hyphens=False)


def _instructions(text: str) -> Iterator[str]:
    parts: list[str] = []
    for line in map(str.rstrip, text.split("\n")):
        if line and not line.lstrip().startswith("#"):
            parts.append(line.removesuffix("\\"))
            if not line.endswith("\\"):
                yield "".join(parts).strip()
                parts = []
    if last := "".join(parts).strip():
        yield last


class _Reader:
    def __init__(self) -> None:
        self.recipe = Recipe()
        self.image: str | None = None
        self.arguments: dict[str, str] = {}
        self.shell = ["/bin/sh", "-c"]

    def take(self, keyword: str, rest: str) -> None:
        recipe = self.recipe
        if keyword in ("RUN", "COPY", "ADD") and _HEREDOC.search(rest):
            raise UnsupportedError("here-documents are not supported")
        match keyword:
            case "FROM":
                self._start(rest)
            case "ARG":
                for name, _, value in (word.partition("=") for word in self._words(rest)):
                    self.arguments[name] = value or self.arguments.get(name, "")
            case "ENV":
                name, *values = self._words(rest)
                pairs = [name, *values] if "=" in name else [f"{name}={' '.join(values)}"]
                recipe.env |= dict(pair.split("=", 1) for pair in pairs)
            case "WORKDIR":
                recipe.workdir = self._absolute(" ".join(self._words(rest)))
                recipe.steps.append(RunInstruction(["mkdir", "-p", recipe.workdir]))
            case "SHELL" if shell := _json_form(rest):
                self.shell = shell
            case "RUN" if not rest.startswith("--"):
                listed = _json_form(rest)
                if must_download(shlex.join(listed) if listed else rest):
                    raise UnsupportedError("it downloads, and there is no network")
                argv = listed or [*self.shell, rest]
                recipe.steps.append(RunInstruction(argv, recipe.workdir, self.arguments | recipe.env))
            case "COPY" | "ADD":
                recipe.steps.append(self._copy(keyword, rest))
            case "USER":
                check_user(rest.partition(":")[0])
            case _ if keyword not in _WITHOUT_EFFECT:
                raise UnsupportedError("this instruction is not supported")

    def _start(self, rest: str) -> None:
        if self.image is not None:
            raise UnsupportedError("a build in several stages is not supported")
        self.image = next((word for word in self._words(rest) if not word.startswith("--")), "")
        if _TERMINAL_BENCH_IMAGE.fullmatch(self.image):
            self.take("WORKDIR", "/app")
        elif not _PLAIN_IMAGE.fullmatch(self.image):
            raise UnsupportedError("the host's /usr can stand in only for a plain Debian, Ubuntu or Python")
        if "python" in self.image:
            self.recipe.steps.append(
                RunInstruction(["ln", "-s", "/usr/bin/python3", "/usr/local/bin/python"])
            )

    def _copy(self, keyword: str, rest: str) -> Copy:
        mode = None
        while rest.startswith("--"):
            option, rest = rest.split(None, 1)
            if option.startswith("--chmod="):
                mode = option.removeprefix("--chmod=")
            elif option not in ("--link", "--chown=root", "--chown=root:root", "--chown=0:0"):
                raise UnsupportedError(f"{option} is not supported")
        words = self._words(" ".join(map(json.dumps, listed)) if (listed := _json_form(rest)) else rest)
        if len(words) < 2:
            raise UnsupportedError("it needs a source and a destination")
        *sources, target = words
        if keyword == "ADD" and any(map(_ARCHIVE.search, sources)):
            raise UnsupportedError("ADD of an address or an archive is not supported")
        is_folder = target.endswith("/") or posixpath.basename(target) == "."
        return Copy(sources, self._absolute(target).rstrip("/") + "/" * is_folder, mode)

    def _absolute(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.recipe.workdir, path))

    def _words(self, text: str) -> list[str]:
        """Split as a shell would, with variables put in."""
        known, quote = self.arguments | self.recipe.env, ""

        def replace(match: re.Match[str]) -> str:
            nonlocal quote
            bare, braced, operator, other, unread = match.groups()
            if match[0] in ("'", '"') and quote in ("", match[0]):
                quote = "" if quote else match[0]
            if quote == '"' and match[0] == "\\$":
                return "$"
            if quote == "'" or not match[0].startswith("$"):
                return match[0]
            if unread:
                raise UnsupportedError("this form of ${...} is not supported")
            value = known.get(bare or braced, "")
            if operator:
                value = value or other if operator == "-" else value and other
            return quote + shlex.quote(value) + quote

        return shlex.split(_VARIABLE.sub(replace, text))


def _json_form(text: str) -> list[str] | None:
    with suppress(ValueError):
        if text.startswith("[") and all(isinstance(word, str) for word in json.loads(text)):
            return list(json.loads(text))
    return None
