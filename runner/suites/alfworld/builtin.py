"""The built-in engine: ALFWorld's household rules over an immutable set of facts."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from runner.suites.alfworld import rooms
from runner.suites.alfworld.games import GameText
from runner.suites.alfworld.problem import Fact, Unsupported, parse_problem

type State = frozenset[Fact]
type Move = tuple[str, Callable[[], tuple[State, str]]]

REJECTED = "Nothing happens."

_TASK = re.compile(r'(?<=Your task is to: )[^"\\#{}\[\]]*')
_HELP = re.compile(r'feedback :: "\s*(Available commands:[^"]*)"')
_TREATMENTS = (
    ("clean", "cleanable", ("sinktype", "sinkbasintype"), "isclean", ""),
    ("heat", "heatable", ("microwavetype",), "ishot", "iscool"),
    ("cool", "coolable", ("fridgetype",), "iscool", "ishot"),
)
# The first row whose facts all hold describes an object.
_LOOKS = (
    (("isclean", "ishot", "issliced"), "hot and clean sliced"),
    (("isclean", "iscool", "issliced"), "cool and clean sliced"),
    (("isclean", "issliced"), "clean sliced"),
    (("ishot", "issliced"), "hot sliced"),
    (("iscool", "issliced"), "cool sliced"),
    (("isclean", "ishot"), "hot and clean"),
    (("isclean", "iscool"), "cool and clean"),
    (("ishot",), "hot"),
    (("isclean",), "clean"),
    (("iscool",), "cold"),
    (("issliced",), "sliced"),
)


def _fingerprint(domain: str, grammar: str) -> str:
    return hashlib.sha256(" ".join(f"{domain} {_TASK.sub('', grammar, 1)}".split()).encode()).hexdigest()


_KNOWN = {
    # The games of json_2.1.1, whose grammar says "move X to Y".
    "3a1afb500ecf107bebdea80ae27d1c1b5a464b0ffe4dfedaa34b5788b06703ec",
    _fingerprint(rooms.DOMAIN, rooms.GRAMMAR),
}


def _listed(names: Iterable[str], article: str = "a ") -> str:
    items = [article + name for name in names]
    return ", ".join([*items[:-1], f"and {items[-1]}"]) if len(items) > 1 else "".join(items) or "nothing"


class House:
    """One game. Raises Unsupported unless its domain and grammar are known word for word."""

    def __init__(self, text: GameText) -> None:
        task = _TASK.search(text.grammar)
        if not task or _fingerprint(text.domain, text.grammar) not in _KNOWN:
            raise Unsupported("the built-in engine does not know its domain and grammar")
        problem = parse_problem(text.problem)
        self.start = problem.start
        self._fixed, self._goals, self._names = problem.fixed, problem.goals, problem.names
        self._help = match[1] if (match := _HELP.search(text.grammar)) else None
        self._objects = [id_ for id_ in problem.names if problem.types[id_] == "object"]
        self._kinds = {f[1]: f[2] for f in problem.fixed if f[0] in ("objecttype", "receptacletype")}
        self._spots = dict(sorted((f[1], f[2]) for f in problem.fixed if f[0] == "receptacleatlocation"))
        self._ways = {f"go to {self._names[r]}": r for r in self._spots}
        agents = [fact[1] for fact in self.start if fact[0] == "atlocation"]
        if len(agents) != 1:
            raise Unsupported("it has no single player")
        self._agent = agents[0]
        self._locations = [name for name, kind in problem.types.items() if kind == "location"]
        view = self._look(self.start, _listed(self._names[r] for r in self._spots))
        self.opening = f"-= Welcome to TextWorld, ALFRED! =-\n\n{view}\n\nYour task is to: {task[0]}"

    def step(self, state: State, command: str) -> tuple[State, str]:
        """The next state and what the player reads."""
        command = command.strip()
        here = self._location(state)
        if (r := self._ways.get(command)) and self._spots[r] != here:
            left, reached = (("atlocation", self._agent, spot) for spot in (here, self._spots[r]))
            return state - {left} | {reached}, f"You arrive at {self._names[r]}. {self._describe(state, r)}"
        for text, move in self._moves(state, here):
            if text == command:
                return move()
        return state, REJECTED

    def won(self, state: State) -> bool:
        return any(map(state.issuperset, self._goals))

    def commands(self, state: State) -> list[str]:
        """What the game would accept. Never shown to an agent: it gives the true state away."""
        here = self._location(state)
        ways = (command for command, r in self._ways.items() if self._spots[r] != here)
        return sorted({*ways, *(text for text, _ in self._moves(state, here))})

    def _moves(self, state: State, here: str) -> Iterator[Move]:
        """Every move that needs no walking."""
        held = next((fact[2] for fact in state if fact[0] == "holds"), None)
        carried = f"You are carrying: a {self._names[held]}." if held else "You are not carrying anything."
        yield "look", lambda: (state, self._look(state, "nothing"))
        yield "inventory", lambda: (state, carried)
        if help_ := self._help:
            yield "help", lambda: (state, help_)
        for r in self._places(here):
            yield from self._moves_at(state, here, r, held)
        if held:
            yield f"examine {self._names[held]}", lambda: (state, self._describe_object(state, held))
        if held and self._kinds.get(held) in ("knifetype", "butterknifetype"):
            for o in self._objects:
                if ("sliceable", o) in self._fixed and ("objectatlocation", o, here) in state:
                    thing, knife = self._names[o], self._names[held]
                    said = f"You sliced the {thing} with the {knife}."
                    yield f"slice {thing} with {knife}", partial(_change, state, said, [("issliced", o)])

    def _moves_at(self, state: State, here: str, r: str, held: str | None) -> Iterator[Move]:
        place, change = self._names[r], partial(_change, state)
        shut = ("openable", r) in self._fixed and ("opened", r) not in state
        yield f"examine {place}", lambda: (state, self._describe(state, r))
        if shut:
            said = f"You open the {place}. {self._describe(state | {('opened', r)}, r)}"
            yield f"open {place}", partial(change, said, [("opened", r)])
        elif ("openable", r) in self._fixed:
            yield f"close {place}", partial(change, f"You close the {place}.", [], [("opened", r)])
        for o in self._contents(state, r):
            thing = self._names[o]
            if ("toggleable", o) in self._fixed:
                yield f"use {thing}", partial(change, f"You turn on the {thing}.", [("istoggled", o)])
            if not held and not shut and ("pickupable", o) in self._fixed:
                said = f"You pick up the {thing} from the {place}."
                yield f"take {thing} from {place}", partial(change, said, *self._in_hand_and_put(o, r, here))
        if not held:
            return
        thing = self._names[held]
        if not shut and ("cancontain", self._kinds.get(r), self._kinds.get(held)) in self._fixed:
            in_hand, put = self._in_hand_and_put(held, r, here)
            said = f"You move the {thing} to the {place}."
            yield f"move {thing} to {place}", partial(change, said, put, in_hand)
        for verb, able, appliances, gained, lost in _TREATMENTS:
            if self._kinds.get(r) in appliances and (able, held) in self._fixed:
                said = f"You {verb} the {thing} using the {place}."
                yield f"{verb} {thing} with {place}", partial(change, said, [(gained, held)], [(lost, held)])

    def _in_hand_and_put(self, o: str, r: str, here: str) -> tuple[list[Fact], list[Fact]]:
        in_hand: list[Fact] = [("holds", self._agent, o), ("takenfrom", o, r)]
        return in_hand, [("inreceptacle", o, r), ("objectatlocation", o, here)]

    def _location(self, state: State) -> str:
        return next(spot for spot in self._locations if ("atlocation", self._agent, spot) in state)

    def _places(self, here: str) -> list[str]:
        return [r for r, spot in self._spots.items() if spot == here]

    def _contents(self, state: State, r: str) -> list[str]:
        return [o for o in self._objects if ("inreceptacle", o, r) in state]

    def _look(self, state: State, in_room: str) -> str:
        here = self._location(state)
        if not (places := self._places(here)):
            return f"You are in the middle of a room. Looking quickly around you, you see {in_room}."
        # The official engine's quirk: what was taken from one place and put in another at the same spot.
        beside = (
            self._names[o]
            for o in self._objects
            if ("objectatlocation", o, here) in state
            for r in places
            if ("takenfrom", o, r) in state
        )
        facing = _listed((self._names[r] for r in places), article="")
        return f"You are facing the {facing}. Next to it, you see {_listed(beside)}."

    def _describe(self, state: State, r: str) -> str:
        place, things = self._names[r], _listed(self._names[o] for o in self._contents(state, r))
        if ("openable", r) not in self._fixed:
            return f"On the {place}, you see {things}."
        if ("opened", r) in state:
            return f"The {place} is open. In it, you see {things}."
        return f"The {place} is closed."

    def _describe_object(self, state: State, o: str) -> str:
        thing = self._names[o]
        if ("isreceptacleobject", o) in self._fixed:
            inside = (self._names[i] for i in self._objects if ("inreceptacleobject", i, o) in self._fixed)
            return f"This is a normal {thing}. In it, you see {_listed(inside)}."
        for facts, look in _LOOKS:
            if all((fact, o) in state for fact in facts):
                return f"This is a {look} {thing}."
        return (
            f"This {thing} is on." if ("istoggled", o) in state else f"There's nothing special about {thing}."
        )


def _change(state: State, said: str, gained: list[Fact], lost: Iterable[Fact] = ()) -> tuple[State, str]:
    return state.difference(lost).union(gained), said
