import asyncio
import random
from dataclasses import replace

import pytest

from runner.suites.alfworld import engines
from runner.suites.alfworld.builtin import House
from runner.suites.alfworld.engines import EngineChoice, open_engine
from runner.suites.alfworld.games import find_games
from store.records import UserError
from tests.runner.suites.alfworld.support import needs_official, official_games, play, sample


def said(episode):
    return [(step.message, step.calls) for step in episode.steps], episode.won


async def wander(engine, house, seed, steps):
    """Mostly possible commands, and some that were possible earlier."""
    dice, state, earlier = random.Random(seed), house.start, ["help"]
    async with engine.episode() as act:
        for _ in range(steps):
            possible = house.commands(state)
            earlier += possible
            near = [command for command in possible if not command.startswith("go to")]
            command = dice.choice(dice.choice([possible, near, near, earlier]))
            state, text = house.step(state, command)
            assert await act(command) == (text, house.won(state)), command


async def agree(game, steps):
    text = game.read()
    async with open_engine(text, EngineChoice.OFFICIAL) as engine:
        assert engine.name == "alfworld-official"
        await asyncio.gather(*(wander(engine, House(text), seed, steps) for seed in (1, 2)))
        episode = await play(game, engine=engine)
    assert episode.won
    assert said(episode) == said(await play(game))


@needs_official
@pytest.mark.parametrize("name", ["kitchen-hot-mug", "bedroom-lamp", "study-two-pens"])
async def test_both_engines_agree_on_our_games(name):
    await agree(sample(name), steps=20)


@needs_official
async def test_both_engines_agree_on_an_official_game(shared, tmp_path_factory):
    await agree(find_games([official_games(shared, tmp_path_factory) / "valid_unseen"])[0], steps=10)


def in_the_old_grammar(text):
    grammar = text.grammar.replace("move {o} to {r}", "put {o} in/on {r}")
    return replace(text, grammar=grammar.replace("You move the {o.name} to", "You put the {o.name} in/on"))


@needs_official
async def test_an_old_grammar_goes_to_the_official_engine_and_is_played_with_its_verb():
    class Old:
        def read(self):
            return in_the_old_grammar(sample("hall-keys").read())

    async with open_engine(Old().read(), EngineChoice.AUTO) as engine:
        episode = await play(Old(), engine=engine)
    assert (engine.name, episode.won) == ("alfworld-official", True)
    assert episode.steps[-1].calls[0].arguments == {"action": "put keychain 1 in/on sofa 1"}


@needs_official
async def test_a_game_that_neither_engine_can_load():
    with pytest.raises(UserError, match="the official engine cannot load it"):
        async with open_engine(replace(sample("hall-keys").read(), problem="(define"), EngineChoice.AUTO):
            pass


async def test_without_the_extra_an_unknown_game_names_the_cure(monkeypatch):
    monkeypatch.setattr(engines, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"does not know its domain and grammar.*runner doctor"):
        async with open_engine(in_the_old_grammar(sample("hall-keys").read()), EngineChoice.AUTO):
            pass
