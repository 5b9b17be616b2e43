import json
import lzma
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.suites.alfworld.builtin import REJECTED, House
from runner.suites.alfworld.games import Game
from runner.suites.alfworld.problem import Unsupported
from tests.runner.suites.alfworld.support import official_games, sample


def test_every_row_of_the_official_traces(shared, tmp_path_factory):
    root, rows = official_games(shared, tmp_path_factory), 0
    with lzma.open(shared / "alfworld" / "engine_traces.jsonl.xz", "rt") as lines:
        for trace in map(json.loads, lines):
            house = House(Game(root / trace["game"]).read())
            for episode in trace["expert"], trace["fuzz"]:
                state = house.start
                for command, *expected in episode:
                    state, text = (state, house.opening) if command is None else house.step(state, command)
                    assert [text, house.won(state), house.commands(state)] == expected, trace["game"]
                    rows += 1
    assert rows == 17_279


def test_recorded_episodes_of_a_model(shared, tmp_path_factory):
    """They are in the old grammar, which differs in the verb for putting and in the words for arriving."""
    root = official_games(shared, tmp_path_factory)
    records = list(map(json.loads, (shared / "alfworld" / "recorded_adapt.jsonl").read_text().splitlines()))
    compared = 0
    for record in records:
        house = House(Game(root / record["task"] / "game.tw-pddl").read())
        assert house.opening.replace("\n\n", "\n").endswith(record["problem"])
        state, won = house.start, False
        exchanges = re.findall(r"^(?:> | )(?!think)(\S.*)\n(?!OK\.)([A-Z].*)", record["trace"], re.MULTILINE)
        compared += len(exchanges)
        for command, recorded in exchanges:
            state, text = house.step(state, re.sub(r"^put (.*) in/on ", r"move \1 to ", command))
            text = re.sub(r"^You arrive at [^.]*\.", "You arrive at the location.", text)
            assert re.sub(r"^You move (.*) to ", r"You put \1 in/on ", text) == recorded, record["task"]
            won |= house.won(state)
        assert won == record["replay_won"], record["task"]
    assert (len(records), compared) == (23, 243)


def test_a_game_from_start_to_win():
    house = House(sample("kitchen-hot-mug").read())
    state = house.start
    for command, expected in [
        ("take mug 1 from countertop 2", REJECTED),
        (
            "go to countertop 2",
            "You arrive at countertop 2. On the countertop 2, you see a apple 1, and a mug 1.",
        ),
        ("go to countertop 2", REJECTED),
        ("examine mug 1", REJECTED),
        ("take mug 1 from countertop 2", "You pick up the mug 1 from the countertop 2."),
        ("take apple 1 from countertop 2", REJECTED),
        ("go to microwave 1", "You arrive at microwave 1. The microwave 1 is closed."),
        ("move mug 1 to microwave 1", REJECTED),
        ("heat mug 1 with microwave 1", "You heat the mug 1 using the microwave 1."),
        ("look", "You are facing the microwave 1. Next to it, you see nothing."),
        ("go to shelf 1", "You arrive at shelf 1. On the shelf 1, you see a vase 1."),
        ("put mug 1 in/on shelf 1", REJECTED),
    ]:
        state, text = house.step(state, command)
        assert (text, house.won(state)) == (expected, False)
    assert house.won(house.step(state, "move mug 1 to shelf 1")[0])
    assert not house.won(state)


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        ("domain", "(not (holdsAny ?a)))\n", ")\n"),
        ("grammar", "move {o} to {r}", "put {o} in/on {r}"),
        ("grammar", "Your task is to: ", "Your task is to: #place# "),
        ("problem", "(:goal (exists", "(:goal (forall"),
        ("problem", "(isHot ?o)", "(not (isHot ?o))"),
        ("problem", "(isHot ?o)", "(holdsAny me)"),
        ("problem", "(atLocation me door)", ""),
        ("problem", "_bar_", "_"),
        ("problem", "(:init", "))))"),
    ],
)
def test_anything_unknown_is_left_to_the_official_engine(part, old, new):
    text = sample("kitchen-hot-mug").read()
    with pytest.raises(Unsupported):
        House(replace(text, **{part: getattr(text, part).replace(old, new)}))


@given(st.data())
def test_a_damaged_problem_loads_or_is_unsupported(data):
    text = sample("hall-keys").read()
    words = text.problem.replace("(", "( ").replace(")", " )").split()
    at = data.draw(st.integers(0, len(words) - 1))
    words[at] = data.draw(st.sampled_from(["", "(", ")", "()", "-", "?o", "me", "and", "="]))
    try:
        house = House(replace(text, problem=" ".join(words)))
    except Unsupported:
        return
    for command in house.commands(house.start):
        assert house.step(house.start, command)[1] != REJECTED
