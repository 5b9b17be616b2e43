"""Confirming recorded episodes on the official engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from runner.concurrency import for_each
from runner.experiment.intervention import RestoreError
from runner.suites.alfworld.engines import Engine, EngineChoice, open_engine
from runner.suites.alfworld.episode import Playthrough
from runner.suites.alfworld.games import Game, find_games
from store.db.database import Store
from store.queries.trials import load_trials
from store.records import Trial, UserError


@dataclass(slots=True)
class Replay:
    store: Store
    games_folder: Path | None
    """Where the games are, if not where they were played."""
    games: int = 0
    episodes: int = 0
    commands: int = 0
    differences: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    async def run(
        self, by_game: Sequence[list[int]], concurrency: int, progress: Callable[[int, int], None]
    ) -> None:
        moved = {game.name: game for game in find_games([self.games_folder] if self.games_folder else [])}

        async def check(ids: list[int]) -> None:
            trials = [stored.trial for stored in load_trials(self.store, ids)]
            game = moved.get(str(trials[0].task)) or Game(Path(trials[0].setup["task_path"]))
            try:
                await self._game(game, trials)
            except UserError as error:
                self.unchecked.append(f"{trials[0].task}: {error}")
            progress(self.games + len(self.unchecked), len(by_game))

        await for_each(by_game, check, concurrency)

    async def _game(self, game: Game, trials: list[Trial]) -> None:
        if not game.path.exists():
            raise UserError(f"{game.path} is gone; say where the games are with --games")
        text = game.read()
        if text.checksum != trials[0].task_checksum:
            raise UserError(f"{game.path} has changed since it was played")
        async with open_engine(text, EngineChoice.OFFICIAL) as engine:
            for trial in trials:
                if difference := await self._difference(engine, trial):
                    self.differences.append(f"{trial.name}: {difference}")
        self.games += 1

    async def _difference(self, engine: Engine, trial: Trial) -> str | None:
        episode = Playthrough()
        self.episodes += 1
        try:
            await episode.replay(engine, trial.steps)
        except RestoreError as error:
            return str(error)
        finally:
            self.commands += episode.actions
        if float(episode.won) != trial.reward:
            return f"the game gives a reward of {float(episode.won)}, and the record has {trial.reward}"
        return None
