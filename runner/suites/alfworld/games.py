"""Finding games on disk and reading them."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from runner.suites.alfworld.rooms import ROOM_SUFFIX, compile_room
from store.records import UserError

_OFFICIAL_SUFFIX = ".tw-pddl"
_PUT_TEMPLATE = re.compile(r'action PutObject\s*\{\s*template\s*::\s*"([^"]*)"')


@dataclass(frozen=True, slots=True)
class GameText:
    """The three texts from which an engine runs a game."""

    domain: str
    grammar: str
    problem: str

    @property
    def checksum(self) -> str:
        return hashlib.sha256("\0".join((self.domain, self.grammar, self.problem)).encode()).hexdigest()

    @property
    def put_command(self) -> str:
        """`move {o} to {r}`, or `put {o} in/on {r}` in older games. The wrong one does nothing."""
        return str(_PUT_TEMPLATE.findall(self.grammar)[0])


@dataclass(frozen=True, slots=True)
class Game:
    path: Path

    @property
    def name(self) -> str:
        """For an official game its split, task and trial folders: the same on every machine."""
        if self.path.stem == "game":
            return "/".join(self.path.parts[-4:-1])
        return self.path.name.removesuffix(ROOM_SUFFIX).removesuffix(_OFFICIAL_SUFFIX)

    def read(self) -> GameText:
        try:
            text = self.path.read_text(encoding="utf-8-sig")
            if self.path.name.endswith(ROOM_SUFFIX):
                return GameText(*compile_room(text))
            match json.loads(text):
                case {"solvable": False}:
                    raise ValueError("it is marked as unsolvable")
                case {"pddl_domain": str(domain), "grammar": str(grammar), "pddl_problem": str(problem)}:
                    if not _PUT_TEMPLATE.search(grammar):
                        raise ValueError("its grammar has no PutObject action, so it is no ALFWorld game")
                    return GameText(domain, grammar, problem)
            raise ValueError("it lacks pddl_domain, grammar or pddl_problem")
        except (OSError, ValueError, RecursionError) as error:
            raise UserError(f"cannot play {self.path}: {error}") from error


def find_games(paths: Iterable[Path]) -> list[Game]:
    """The games at or below these paths, sorted by name. A Harbor task's own files are never games."""
    found: dict[str, Game] = {}
    for game in (Game(file) for path in paths for file in _files(path)):
        if (other := found.setdefault(game.name, game)) != game:
            raise UserError(f"two games are named {game.name}: {other.path} and {game.path}; pass only one")
    return [found[name] for name in sorted(found)]


def _files(path: Path) -> Iterable[Path]:
    suffixes = (_OFFICIAL_SUFFIX, ROOM_SUFFIX)
    if path.is_file() and path.name.endswith(suffixes):
        yield path.parent.resolve() / path.name
    for folder, subfolders, names in path.resolve().walk():
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        if "task.toml" in names:
            subfolders.clear()
        else:
            yield from (folder / name for name in names if name.endswith(suffixes) and name[0] != ".")
