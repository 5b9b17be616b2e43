"""The two ALFWorld engines' speeds, and the refresh experiment with the credulous rule agent."""

import argparse
import asyncio
import os
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from benchmarks.importing import cost_of
from runner.experiment.intervention import Intervention
from runner.suites.alfworld.engines import Engine, EngineChoice, open_engine
from runner.suites.alfworld.episode import Playthrough, exchanges
from runner.suites.alfworld.games import Game, find_games
from runner.suites.alfworld.rule_agents import Careful
from store.db.database import Store

_BUILTIN_REPEATS = 50

# A turn is where a model would be called. A branch's own turns are those after its prefix.
# Without shared prefixes the factual run is still needed, to place the fault.
_TURNS = """
with turns as (
    select trial_id, count(*) as whole,
        count(*) filter (step > coalesce((setup ->> '$.prefix.steps')::int, 0)) as own
    from steps join trials using (trial_id) where source = 'agent' group by trial_id
)
select (select sum(own) from turns), (select sum(whole) from turns),
    sum(b.whole + t.whole)
    + (select sum(whole) from turns join trials using (trial_id) where role = 'attempt')
from pairs join turns b on b.trial_id = baseline_id join turns t on t.trial_id = treated_id
"""


async def _seconds(engine: Engine, commands: list[str]) -> float:
    async with engine.episode() as act:
        start = time.perf_counter()
        for command in commands:
            await act(command)
        return time.perf_counter() - start


async def compare_engines(games: list[Game]) -> None:
    """The same commands on both, loading aside."""
    steps, builtin_s, official_s = 0, 0.0, 0.0
    for game in games:
        async with open_engine(game.read(), EngineChoice.BUILTIN) as engine:
            episode = Playthrough()
            await episode.play(engine, Careful(engine.put_command), Intervention())
            commands = [command for _, command, _ in exchanges(episode.steps)]
            builtin_s += (
                sum([await _seconds(engine, commands) for _ in range(_BUILTIN_REPEATS)]) / _BUILTIN_REPEATS
            )
        async with open_engine(game.read(), EngineChoice.OFFICIAL) as engine:
            official_s += await _seconds(engine, commands)
        steps += len(commands)
    print(f"built-in engine  {steps / builtin_s:,.0f} steps/s over {steps} steps of {len(games)} games")
    print(f"official engine  {steps / official_s:,.1f} steps/s")
    print(f"ratio            {official_s / builtin_s:,.0f} (goal: 500 or more)")


def run_experiment(folders: list[Path], count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        db = Path(scratch, "store.duckdb")
        cost = cost_of("paired", *folders, "-a", "credulous", "-l", count, "-o", scratch, "--db", db)
        store = Store(db)
        [(runs,)] = store.query("select count(*) from trials")
        effects = dict(store.query("select effect, count(*) from pairs group by all order by all"))
        [(taken, each_run, each_pair)] = store.query(_TURNS)
    print(f"experiment       {count} games, {runs:,} runs, {sum(effects.values()):,} pairs: {effects}")
    print(f"cost             {cost}, stored and reviewed (goal for 274 games: 120 s, 1,024 MB)")
    print(f"turns taken      {taken:,}")
    print(f"  against each branch from the start:       {taken / each_pair:.3f} (goal: 0.5 or less)")
    print(f"  against each distinct run from the start: {taken / each_run:.3f}")


def main() -> None:
    downloaded = Path(os.environ.get("ALFWORLD_DATA", "~/.cache/alfworld"), "json_2.1.1").expanduser()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=downloaded, help="the folder that holds the splits")
    parser.add_argument("--games", type=int, default=274, help="for the experiment")
    parser.add_argument("--engine-games", type=int, default=12, help="for the engines")
    options = parser.parse_args()
    splits = [options.data / "valid_seen", options.data / "valid_unseen"]
    if not (games := find_games(splits)):
        parser.error(f"no games in {splits[0]}: give --data")
    run_experiment(splits, min(options.games, len(games)))
    if find_spec("alfworld"):
        asyncio.run(
            compare_engines(games[:: max(len(games) // options.engine_games, 1)][: options.engine_games])
        )
    else:
        print("engines          not compared: the extra `alfworld` is not installed")


if __name__ == "__main__":
    main()
