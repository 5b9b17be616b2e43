"""Games, and episodes played in memory."""

import tarfile
from importlib.util import find_spec

import pytest

from runner.bundled import SAMPLES
from runner.experiment.intervention import Intervention
from runner.suites.alfworld.engines import BuiltinEngine
from runner.suites.alfworld.episode import Limits, Playthrough
from runner.suites.alfworld.games import Game
from runner.suites.alfworld.rule_agents import Credulous

GAMES = SAMPLES / "games"

needs_official = pytest.mark.skipif(not find_spec("alfworld"), reason="the extra `alfworld` is not installed")


def sample(name):
    return Game(GAMES / f"{name}.room.toml")


def official_games(shared, tmp_path_factory):
    """The folder that holds valid_seen and valid_unseen, unpacked once."""
    folder = tmp_path_factory.getbasetemp() / "alfworld"
    if not folder.exists():
        with tarfile.open(shared / "alfworld" / "games.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    return folder / "json_2.1.1"


async def play(game, intervention=None, player=Credulous, limits=None, engine=None):
    engine, episode = engine or BuiltinEngine(game.read()), Playthrough(limits or Limits())
    await episode.play(engine, player(engine.put_command), intervention or Intervention())
    return episode
