"""What was said and done in a run, which tells a run that has grown from another run."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from store.records import Source
from store.writing.rows import Parts


@dataclass(frozen=True, slots=True)
class Transcript:
    """Of the main line alone, since subagents' steps are numbered anew as it grows."""

    began: datetime | None
    ended: datetime | None
    has_prompt: bool
    messages: str
    calls: list[tuple[str, str]]
    commands: list[str]
    outputs: list[str]

    @classmethod
    def of(cls, parts: Parts) -> Self:
        steps: list[Any] = [row for row in parts["steps"] if row[12] is None]
        numbers = {row[0] for row in steps}
        calls: list[Any] = [row for row in parts["calls"] if row[0] in numbers]
        return cls(
            began=steps[0][9] if steps else None,
            ended=max((row[9] for row in steps if row[9]), default=None),
            has_prompt=bool(steps) and steps[0][1] != Source.AGENT,
            messages="".join(f"\0{row[1]}\0{row[3]}" for row in steps),
            calls=[(row[2], row[3]) for row in calls],
            commands=[row[4] for row in calls if row[4]],
            outputs=[row[8] or "" for row in calls],
        )

    def covers(self, earlier: Self) -> bool:
        """It holds all of `earlier`, and perhaps goes on."""
        return (
            (self.began == earlier.began or not (self.began and earlier.began))
            and self.messages.startswith(earlier.messages)
            and self.calls[: len(earlier.calls)] == earlier.calls
            and all(map(str.startswith, self.outputs, earlier.outputs))
        )

    def runs_like(self, other: Self) -> bool:
        """Nothing shows them to be two runs.

        A live log and the trajectory that is made from it at the end may share only their commands. A
        console's log, which lacks the prompt, can differ even in those.
        """
        return self.has_prompt != other.has_prompt or all(map(str.__eq__, self.commands, other.commands))
