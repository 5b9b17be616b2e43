import json
import shutil

import pytest

from runner.bundled import SAMPLES
from runner.suites.alfworld.games import Game, find_games
from runner.suites.alfworld.rule_agents import Careful, Credulous
from store.records import UserError
from tests.runner.suites.alfworld.support import GAMES, play, sample


def test_official_games_are_known_by_their_last_folders(tmp_path):
    for trial in "trial_2", "trial_1":
        (tmp_path / "valid_seen" / "pick-Mug" / trial).mkdir(parents=True)
        (tmp_path / "valid_seen" / "pick-Mug" / trial / "game.tw-pddl").touch()
    games = find_games([tmp_path, tmp_path / "valid_seen" / "pick-Mug" / "trial_1" / "game.tw-pddl"])
    assert [game.name for game in games] == ["valid_seen/pick-Mug/trial_1", "valid_seen/pick-Mug/trial_2"]


def test_harbor_tasks_are_not_games(tmp_path):
    (tmp_path / "task.toml").touch()
    shutil.copytree(GAMES, tmp_path / "environment")
    assert find_games([SAMPLES / "tasks", tmp_path, tmp_path / "absent"]) == []


def test_two_games_of_one_name_are_refused(tmp_path):
    shutil.copy(sample("hall-keys").path, tmp_path)
    with pytest.raises(UserError, match="two games are named hall-keys"):
        find_games([GAMES, tmp_path])


def test_a_room_saved_on_windows_is_the_same_game(tmp_path):
    copy = tmp_path / "hall.room.toml"
    copy.write_text(sample("hall-keys").path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert Game(copy).read() == sample("hall-keys").read()


ROOM = 'task = "put a mug in desk."\n[places]\n'


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tw-pddl", "{", "Expecting"),
        ("a.tw-pddl", "[]", "lacks pddl_domain"),
        ("a.tw-pddl", json.dumps({"solvable": False}), "unsolvable"),
        ("a.room.toml", "task = 1", "it needs task"),
        ("a.room.toml", ROOM + '"desk 1" = []', "names a mug"),
        ("a.room.toml", ROOM + '"desk 1" = ["mug 2"]', 'no "mug 1"'),
        ("a.room.toml", ROOM + '"desk 1" = ["mug 1", "mug 1"]', "must appear once"),
        ("a.room.toml", ROOM + '"desk 1" = [3]', "lower-case word"),
        ("a.room.toml", ROOM + '"desk 1" = ["mug 1", "desk 2"]', "both a place and a thing"),
        ("a.room.toml", ROOM.replace("put", "throw") + '"desk 1" = ["mug 1"]', "must read like"),
    ],
)
def test_a_faulty_game_is_named_with_its_fault(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=f"{name}: .*{cause}"):
        Game(tmp_path / name).read()


@pytest.mark.parametrize("player", [Careful, Credulous])
async def test_the_rule_agents_win_every_sample_undisturbed(player):
    assert [(await play(game, player=player)).won for game in find_games([GAMES])] == [True] * 8
