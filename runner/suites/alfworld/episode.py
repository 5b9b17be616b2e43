"""One episode: a player, a game and what the harness does to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from runner.agent.conversation import step_of, turns
from runner.agent.model import ContextOverflowError
from runner.experiment.intervention import Director, Intervention, RestoreError
from runner.experiment.transcript import answered, query_of, true_calls
from runner.suites.alfworld.builtin import REJECTED
from runner.suites.alfworld.engines import Act, Engine
from runner.suites.alfworld.players import Player, command_of
from store.records import Source, Status, Step, Stop, utc_now
from store.text import one_line

QUERY = "look"


@dataclass(frozen=True, slots=True)
class Limits:
    turns: int = 49
    actions: int = 64


def exchanges(steps: Sequence[Step]) -> Iterator[tuple[Step, str, str]]:
    """Every command that the game was sent, with its true answer."""
    for step in steps:
        if query := query_of(step):
            yield step, *query
        for call in true_calls(step):
            yield step, command_of(call), call.output or ""


@dataclass(slots=True)
class Playthrough:
    limits: Limits = field(default_factory=Limits)
    context_window: int | None = None
    steps: list[Step] = field(default_factory=list)
    won: bool = False
    actions: int = 0
    stop: Stop | None = None
    stop_detail: str = ""
    _act: Act = field(init=False)

    async def play(self, engine: Engine, player: Player, intervention: Intervention) -> None:
        director = Director(intervention, QUERY, self._send)
        async with engine.episode() as self._act:
            if intervention.prefix:
                await self._restore(intervention.prefix, engine.opening)
                await director.resume(self.steps)
                self.stop = Stop.FINISHED if answered(self.steps) else None
            else:
                for source, text in (Source.SYSTEM, player.prompt), (Source.USER, engine.opening):
                    if text:
                        self.steps.append(Step(len(self.steps) + 1, source, text, timestamp=utc_now()))
            turn = turns(self.steps)
            while not self._over(turn):
                turn += 1
                await self._turn(player)
                if not self._over(turn):
                    await director.after_step(self.steps)

    async def replay(self, engine: Engine, steps: Sequence[Step]) -> None:
        """Send the recorded commands again. Raises RestoreError unless the game answers as it did."""
        async with engine.episode() as self._act:
            await self._restore(steps, engine.opening)

    async def _restore(self, prefix: Sequence[Step], opening: str) -> None:
        if next((step.message for step in prefix if step.source is Source.USER), None) != opening:
            raise RestoreError("the game opens differently from the record")
        for step, command, recorded in exchanges(prefix):
            if (text := await self._send(command)) != recorded:
                raise RestoreError(
                    f'at step {step.number} the game answers "{one_line(command)}" with "{one_line(text)}"; '
                    f'the record has "{one_line(recorded)}"'
                )
        self.steps = list(prefix)

    def _over(self, turn: int) -> bool:
        if self.won:
            self.stop, self.stop_detail = Stop.FINISHED, "the game was won"
        elif not self.stop and turn >= self.limits.turns:
            self.stop, self.stop_detail = Stop.ROUNDS, f"reached the limit of {self.limits.turns} turns"
        elif not self.stop and self.actions >= self.limits.actions:
            self.stop, self.stop_detail = Stop.ROUNDS, f"reached the limit of {self.limits.actions} actions"
        return self.stop is not None

    async def _turn(self, player: Player) -> None:
        try:
            reply = await player.reply(self.steps)
        except ContextOverflowError as error:
            self.stop, self.stop_detail = Stop.CONTEXT_OVERFLOW, str(error)
            return
        step = step_of(reply, len(self.steps) + 1, self.context_window)
        self.steps.append(step)
        if step.calls:
            step.stop = None  # A player gives only whole commands, even from a reply that was cut off.
            for call in step.calls:
                call.output = await self._send(command_of(call))
                call.status = Status.FAILED if call.output == REJECTED else Status.OK
        elif step.stop:
            self.stop = step.stop
            self.stop_detail = f"the reply was cut off (finish_reason {reply.finish_reason})"
        elif objection := player.objection(reply):
            step.feedback = objection
        else:
            self.stop = Stop.FINISHED

    async def _send(self, command: str) -> str:
        self.actions += 1
        text, self.won = await self._act(command)
        return text
