"""ALFWorld's games as a suite of a batch or an experiment. They need no sandbox, and so no Harbor."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import uuid4

from runner.agent.connect import open_client
from runner.agent.model import ModelError
from runner.experiment.intervention import Intervention, RestoreError
from runner.planning.spec import Settings, Spec
from runner.planning.suite import VERSIONS, Task, TrialPlan
from runner.planning.variants import Variant
from runner.suites.alfworld.engines import Engine, EngineChoice, EngineError, open_engine, require_official
from runner.suites.alfworld.episode import Limits, Playthrough
from runner.suites.alfworld.games import Game, find_games
from runner.suites.alfworld.players import TOOL, Player
from runner.suites.alfworld.react import ReactPlayer
from runner.suites.alfworld.rule_agents import RULE_AGENTS
from runner.suites.alfworld.trial_folder import write_trial
from store.records import Crash, Job, Trial, UserError, utc_now
from store.sidecar import Sidecar

BACKEND = "alfworld"
RULE_BASED = "rule-based"
"""Stands where the model's name would, so that no result passes for a model's."""

_AGENTS = ("react", *RULE_AGENTS)
_OPTIONS = {"max_rounds": Limits().turns, "max_actions": Limits().actions}
_FAULTS = (ModelError, RestoreError, EngineError)


def game_suite(spec: Spec, problems: list[str]) -> "GameSuite | None":
    """None where the paths hold no game."""
    paths = [Path(word).expanduser() for word in spec.tasks]
    if not (games := find_games(paths)):
        return None
    if spec.datasets or any(next(path.rglob("task.toml"), None) for path in paths):
        raise UserError(
            "These are both ALFWorld games and Harbor tasks. Give each kind a command of its own."
        )
    problems += [f"{path}: no game here" for path in paths if not find_games([path])]
    if spec.backend not in (None, *EngineChoice):
        raise UserError("Games need no sandbox. For them -e chooses the engine: builtin or official.")
    if spec.controls.given() or spec.agent_env or spec.verifier_env:
        raise UserError("Games need no sandbox, so Harbor's run controls and variables do not apply to them.")
    tasks = []
    for game in games:
        try:
            tasks.append(Task(game.name, game.read().checksum, game.path))
        except UserError as error:
            problems.append(str(error))
    if not tasks:
        raise UserError("\n".join(problems))
    return GameSuite(tasks, EngineChoice(spec.backend or EngineChoice.AUTO), spec.concurrency)


@dataclass(slots=True)
class _Loaded:
    stack: AsyncExitStack = field(default_factory=AsyncExitStack)
    loading: asyncio.Lock = field(default_factory=asyncio.Lock)
    engine: Engine | None = None
    players: int = 0


@dataclass(slots=True)
class GameSuite:
    tasks: list[Task]
    choice: EngineChoice
    games_kept: int
    """How many games stay loaded, so that the branches of one need not load it again."""
    backend: str = BACKEND
    defaults: Settings = field(default_factory=lambda: {"agent": "react", "temperature": 0})
    _loaded: dict[Path, _Loaded] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.choice is EngineChoice.OFFICIAL:
            require_official()

    def check(self, variant: Variant) -> Variant:
        if variant.agent not in _AGENTS:
            raise UserError(
                f"No agent for games is named {variant.agent!r}. Choose from: {', '.join(_AGENTS)}."
            )
        if variant.time_limit_s:
            raise UserError("Games have no time limit. Limit their turns with --max-rounds.")
        for name, value in variant.options.items():
            if name not in _OPTIONS:
                raise UserError(f"{variant.agent} has no option {name}. Its options: {', '.join(_OPTIONS)}.")
            if type(value) is not int or value < 1:
                raise UserError(f"{name} must be a whole number, 1 or more.")
        return replace(variant, options=_OPTIONS | variant.options)

    async def refusal(self, attempt: TrialPlan) -> str | None:
        return None

    async def play(
        self, attempt: TrialPlan, folder: Path, sidecar: Sidecar, intervention: Intervention | None = None
    ) -> None:
        variant, task = attempt.variant, attempt.task
        trial = Trial(
            path=str(folder),
            name=folder.name,
            job=Job(folder.parent.name, str(folder.parent)),
            harbor_id=str(uuid4()),
            role=attempt.role,
            task=task.name,
            task_checksum=task.checksum,
            agent=variant.agent,
            agent_version=VERSIONS["stepgrid"],
            model=variant.model or RULE_BASED,
            tools=[TOOL],
            context_window=sidecar.context_window,
            started_at=utc_now(),
        )
        limits = Limits(variant.options["max_rounds"], variant.options["max_actions"])
        episode = Playthrough(limits, trial.context_window)
        try:
            async with self._engine(task) as engine, _player(variant, engine.put_command) as player:
                setup = sidecar.setup | {"put_command": engine.put_command}
                sidecar = replace(sidecar, backend=engine.name, setup=setup)
                await episode.play(engine, player, intervention or Intervention())
            trial.reward = float(episode.won)
            trial.stop, trial.stop_detail = episode.stop, episode.stop_detail
        except _FAULTS as error:
            trial.crash = Crash(type(error).__name__, str(error))
            if isinstance(error, ModelError):
                trial.stop, trial.stop_detail = error.stop, str(error)
        trial.steps = episode.steps
        write_trial(trial, sidecar)

    async def close(self) -> None:
        while self._loaded:
            await self._loaded.popitem()[1].stack.aclose()

    @asynccontextmanager
    async def _engine(self, task: Task) -> AsyncIterator[Engine]:
        # Taken out and put back, so that the game used longest ago comes first.
        loaded = self._loaded.pop(task.path, _Loaded())
        self._loaded[task.path] = loaded
        loaded.players += 1
        try:
            async with loaded.loading:
                if not loaded.engine:
                    text = Game(task.path).read()
                    loaded.engine = await loaded.stack.enter_async_context(open_engine(text, self.choice))
            yield loaded.engine
        finally:
            loaded.players -= 1
            idle = next((path for path, game in self._loaded.items() if not game.players), None)
            if idle and len(self._loaded) > self.games_kept:
                await self._loaded.pop(idle).stack.aclose()


@asynccontextmanager
async def _player(variant: Variant, put_command: str) -> AsyncIterator[Player]:
    if variant.endpoint is None:
        yield RULE_AGENTS[variant.agent](put_command)
        return
    async with open_client(variant.endpoint) as model:
        yield ReactPlayer(model, put_command)
