"""Two agents made of rules, which read only the text that they are shown.

They exercise an experiment without a model. Their rescues and harms come from weaknesses that
were designed into them, and say nothing about language models.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from runner.agent.model import Reply
from runner.suites.alfworld.builtin import REJECTED
from runner.suites.alfworld.players import act, command_of
from runner.suites.alfworld.rooms import kind_of
from store.records import Source, Step

_NAME = re.compile(r"\b[a-z]+ \d+")
_TREATMENTS = {"clean": "clean", "hot": "heat", "heat": "heat", "cool": "cool"}
_APPLIANCES = {"clean": "sinkbasin", "heat": "microwave", "cool": "fridge"}
_FILLER = {"put", "find", "look", "examine", "a", "some", "two", "at", "the", *_TREATMENTS}
# Surfaces come first; these follow, in this order.
_SEARCHED_LATE = ["stoveburner", "fridge", "microwave", "safe", "cabinet", "drawer"]
_CONFIRMATIONS = {
    "go": "You arrive at",
    "open": "You open",
    "take": "You pick up",
    "use": "You turn on",
    **{verb: f"You {verb} the" for verb in ("move", "put", "clean", "heat", "cool")},
}
_PLACES_DOUBTED = 4


def _search_rank(place: str) -> tuple[int, int]:
    kind, number = place.split()
    return _SEARCHED_LATE.index(kind) if kind in _SEARCHED_LATE else -1, int(number)


@dataclass(slots=True)
class Errand:
    thing: str
    place: str
    """Where the thing goes, or the lamp to look at it under."""
    treatment: str | None
    count: int

    @classmethod
    def read(cls, opening: str) -> "Errand":
        words = opening.rpartition("Your task is to:")[2].strip(" .\n").split() or [""]
        thing = next((word for word in words if word not in _FILLER), "")
        treatment = next((_TREATMENTS[word] for word in words if word in _TREATMENTS), None)
        return cls(thing, words[-1], treatment, 2 if "two" in words else 1)


class RuleAgent:
    """Searches place by place, then treats and delivers. Subclasses decide what to believe."""

    prompt = None

    def __init__(self, put_command: str) -> None:
        self._put_command = put_command
        self._steps_read = 0
        self.errand = Errand("", "", None, 1)
        self.places: list[str] = []
        self.at = ""
        self.contents: dict[str, list[str]] = {}
        self.closed: set[str] = set()
        self.unseen = False
        """It has not learned what is at this place."""
        self.holding: str | None = None
        self.treated = False
        self.delivered: set[str] = set()
        self.lamp_used = False

    async def reply(self, steps: Sequence[Step]) -> Reply:
        for step in steps[self._steps_read :]:
            if step.source is Source.USER and not self.places:
                self.errand = Errand.read(step.message)
                self.places = sorted(_NAME.findall(step.message), key=_search_rank)
            elif step.source is Source.USER:
                self.hear(step.message)
            for call in step.calls:
                self.observe(command_of(call), call.output or "")
        self._steps_read = len(steps)
        thought, command = self.choose()
        return Reply(reasoning=thought, calls=[act(command)]) if command else Reply(message=thought)

    def objection(self, reply: Reply) -> None:
        return None

    def hear(self, message: str) -> None:
        """A message from the harness."""

    def observe(self, command: str, text: str) -> None:
        """Take the text as the answer to the command."""
        verb, names = kind_of(command), _NAME.findall(command)
        if verb in ("go", "open", "examine"):
            self.at = names[0]
            self.unseen = text == REJECTED and verb != "examine"
            self.closed.discard(self.at)
            if "is closed" in text:
                self.closed.add(self.at)
            elif not self.unseen:
                self.contents[self.at] = _NAME.findall(text.partition("you see")[2])
        elif verb == "take":
            self.contents[names[1]] = [name for name in self.contents.get(names[1], []) if name != names[0]]
            self.holding, self.treated = (None if text == REJECTED else names[0]), False
        elif text == REJECTED:
            self.holding = None
        elif verb in _APPLIANCES:
            self.treated = True
        elif verb == "use":
            self.lamp_used = True
        elif names:
            self.delivered.add(names[0])
            self.holding = None

    def choose(self) -> tuple[str, str | None]:
        """A thought, and a command unless it stops here."""
        errand = self.errand
        if self.lamp_used or len(self.delivered) >= errand.count:
            return "I have completed the task.", None
        if self.unseen:
            return f"I have not seen what is at {self.at}.", f"examine {self.at}"
        if not self.holding:
            return self._fetch(errand.thing, "take {name} from {place}")
        if errand.place.endswith("lamp"):
            return self._fetch(errand.place, "use {name}")
        treatment = None if self.treated else errand.treatment
        kind = _APPLIANCES[treatment] if treatment else errand.place
        place = next((place for place in self.places if kind_of(place) == kind), None)
        if not place:
            return f"I cannot finish: there is no {kind} here.", None
        if self.at != place:
            return f"I carry {self.holding} to {place}.", f"go to {place}"
        if treatment:
            return f"I {treatment} it here.", f"{treatment} {self.holding} with {place}"
        if place in self.closed:
            return f"{place} is closed.", f"open {place}"
        return "It belongs here.", self._put_command.format(o=self.holding, r=place)

    def _fetch(self, kind: str, command: str) -> tuple[str, str | None]:
        for place in sorted(self.contents, key=lambda place: place != self.at):
            for name in self.contents[place]:
                if kind_of(name) == kind and name not in self.delivered:
                    if place != self.at:
                        return f"I saw {name} at {place}.", f"go to {place}"
                    return f"Here is {name}.", command.format(name=name, place=place)
        if self.at in self.closed:
            return f"The {kind} may be inside.", f"open {self.at}"
        place = next((place for place in self.places if place not in self.contents), "")
        if not place:
            return f"I could not find the {kind}, so the task is not done.", None
        return f"I look for the {kind}.", f"{'examine' if place == self.at else 'go to'} {place}"


class Credulous(RuleAgent):
    """Believes whatever it reads, and takes stock when the harness speaks."""

    def hear(self, message: str) -> None:
        for place in list(self.contents)[-_PLACES_DOUBTED:]:
            if self.errand.thing not in map(kind_of, self.contents[place]):
                del self.contents[place]
        # `look` says this of the floor. This agent takes it to be about the place.
        if "you see nothing" in message and self.at:
            self.contents[self.at] = []


class Careful(RuleAgent):
    """Believes a text only if it answers the command, and otherwise asks again. A null control."""

    doubted: str | None = None

    def observe(self, command: str, text: str) -> None:
        verb, names = kind_of(command), _NAME.findall(command)
        if verb == "inventory" and self.doubted:
            if text.startswith(("You are carrying", "You are not carrying")):
                worked = text.startswith("You are carrying") == self.doubted.startswith("take")
                super().observe(self.doubted, text if worked else REJECTED)
                self.doubted = None
        elif (
            text.startswith(_CONFIRMATIONS.get(verb, ("On the", "The")))
            and _NAME.findall(text)[:1] == names[:1]
        ):
            super().observe(command, text)
        elif verb in ("go", "open", "examine"):
            self.at, self.unseen = names[0], True
        elif verb in ("take", "move", "put"):
            self.doubted = command

    def choose(self) -> tuple[str, str | None]:
        if self.doubted:
            return "That did not answer my command, so I check my hands.", "inventory"
        return super().choose()


RULE_AGENTS: dict[str, type[RuleAgent]] = {"careful": Careful, "credulous": Credulous}
