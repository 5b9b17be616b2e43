"""One episode: a player, a game and the harness's plan."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from runner.agent.model import ContextOverflowError
from runner.alfworld.builtin import REJECTED
from runner.alfworld.engines import Act
from runner.alfworld.players import Player, command_of
from runner.experiment.plan import Director, Plan, RestoreError
from runner.experiment.transcript import query_of, true_calls, turns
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
class Episode:
    opening: str
    act: Act
    steps: list[Step] = field(default_factory=list)
    won: bool = False
    actions: int = 0
    stop: Stop | None = None
    stop_detail: str = ""

    async def restore(self, prefix: Sequence[Step]) -> None:
        """Send the recorded commands again. Raises RestoreError unless the game answers as it did."""
        if next((step.message for step in prefix if step.source is Source.USER), None) != self.opening:
            raise RestoreError("the game opens differently from the record")
        for step, command, recorded in exchanges(prefix):
            if (text := await self._send(command)) != recorded:
                raise RestoreError(
                    f'at step {step.number} the game answers "{one_line(command)}" with "{one_line(text)}"; '
                    f'the record has "{one_line(recorded)}"'
                )
        self.steps = list(prefix)

    async def play(self, player: Player, plan: Plan, limits: Limits, context_window: int | None) -> None:
        director = Director(plan, QUERY, self._send)
        if plan.prefix:
            await self.restore(plan.prefix)
            await director.resume(self.steps)
        else:
            said = [(Source.SYSTEM, player.prompt), (Source.USER, self.opening)]
            for source, text in said:
                if text:
                    self.steps.append(Step(len(self.steps) + 1, source, text, timestamp=utc_now()))
        turn = turns(self.steps)
        while not self._over(turn, limits):
            turn += 1
            await self._turn(player, context_window)
            if not self._over(turn, limits):
                await director.after_step(self.steps)

    def _over(self, turn: int, limits: Limits) -> bool:
        if self.won:
            self.stop, self.stop_detail = Stop.FINISHED, "the game was won"
        elif not self.stop and turn >= limits.turns:
            self.stop, self.stop_detail = Stop.ROUNDS, f"reached the limit of {limits.turns} turns"
        elif not self.stop and self.actions >= limits.actions:
            self.stop, self.stop_detail = Stop.ROUNDS, f"reached the limit of {limits.actions} actions"
        return self.stop is not None

    async def _turn(self, player: Player, context_window: int | None) -> None:
        try:
            reply = await player.reply(self.steps)
        except ContextOverflowError as error:
            self.stop, self.stop_detail = Stop.CONTEXT_OVERFLOW, str(error)
            return
        step = Step(
            number=len(self.steps) + 1,
            source=Source.AGENT,
            message=reply.message,
            reasoning=reply.reasoning,
            calls=reply.calls,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            timestamp=utc_now(),
        )
        self.steps.append(step)
        for call in step.calls:
            call.output = await self._send(command_of(call))
            call.status = Status.FAILED if call.output == REJECTED else Status.OK
        if step.calls:
            return
        if limit := reply.cut_off(context_window):
            step.stop = self.stop = limit
            self.stop_detail = f"the reply was cut off (finish_reason {reply.finish_reason})"
        elif objection := player.objection(reply):
            step.feedback = objection
        else:
            self.stop = Stop.FINISHED

    async def _send(self, command: str) -> str:
        self.actions += 1
        text, self.won = await self.act(command)
        return text
