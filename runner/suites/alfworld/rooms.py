"""Small games written in TOML, compiled to the texts that both engines run."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOM_SUFFIX = ".room.toml"
DOMAIN = Path(__file__).with_name("room.pddl").read_text()
GRAMMAR = Path(__file__).with_name("room.twl2").read_text()

_DOORS = {"cabinet", "drawer", "fridge", "microwave", "safe"}
_LAMPS = {"desklamp", "floorlamp"}
_STATES = {"clean": "isClean", "hot": "isHot", "cool": "isCool"}
_NAME = re.compile(r"([a-z]+) ([1-9]\d?)")
_TASK = re.compile(r"put (?:a (?:(clean|hot|cool) )?|(two) )([a-z]+) in ([a-z]+)\.")
_LAMP_TASK = re.compile(r"look at ([a-z]+) under the ([a-z]+)\.")


def compile_room(text: str) -> tuple[str, str, str]:
    """The domain, grammar and problem of a room file. Raises ValueError for a faulty one."""
    match tomllib.loads(text):
        case {"task": str(task), "places": dict(places)} if all(type(p) is list for p in places.values()):
            things = [thing for contents in places.values() for thing in contents]
        case _:
            raise ValueError('it needs task = "…" and a table [places] of lists')
    ids = _ids([*places, *things])
    place_types = sorted({kind_of(place) for place in places})
    thing_types = sorted({kind_of(thing) for thing in things})
    if both := set(place_types) & set(thing_types):
        raise ValueError(f"{min(both)} is both a place and a thing")
    declared = [
        "me - agent door - location",
        *(f"{ids[place]} - receptacle spot{n} - location" for n, place in enumerate(places)),
        *(f"{ids[thing]} - object" for thing in things),
        *(f"{kind}type - rtype" for kind in sorted({*place_types, "sinkbasin", "microwave", "fridge"})),
        *(f"{kind}type - otype" for kind in thing_types),
    ]
    facts = [
        "(atLocation me door)",
        *(f"(canContain {place}type {thing}type)" for place in place_types for thing in thing_types),
        *_facts(places, ids),
    ]
    goal = _goal(task, place_types, thing_types)
    problem = (
        f"(define (problem room) (:domain room)\n(:objects {' '.join(declared)})\n"
        f"(:init {' '.join(facts)})\n(:goal {goal}))"
    )
    return DOMAIN, GRAMMAR.replace("TASK", task), problem


def kind_of(name: str) -> str:
    return name.split()[0]


def _ids(names: list[str]) -> dict[str, str]:
    """ALFWorld numbers the ids of one kind downwards, in sorted order."""
    counts = Counter(map(str, names))
    for name, count in counts.items():
        if not (match := _NAME.fullmatch(name)) or count > 1:
            raise ValueError(f'"{name}" must appear once, as a lower-case word and a number: "mug 1"')
        if match[2] != "1" and f"{match[1]} {int(match[2]) - 1}" not in counts:
            raise ValueError(f'there is a "{name}" but no "{match[1]} {int(match[2]) - 1}"')
    # ALFWorld adds "basin" to the name of every id that holds the word.
    return {
        name: f"{kind_of(name).removesuffix('basin')}_bar_{200 - int(name.split()[1])}_{kind_of(name)}"
        for name in names
    }


def _facts(places: dict[str, list[str]], ids: dict[str, str]) -> Iterator[str]:
    for n, (place, things) in enumerate(places.items()):
        r = ids[place]
        yield f"(receptacleType {r} {kind_of(place)}type) (receptacleAtLocation {r} spot{n})"
        if kind_of(place) in _DOORS:
            yield f"(openable {r})"
        for thing in things:
            o = ids[thing]
            yield f"(objectType {o} {kind_of(thing)}type) (inReceptacle {o} {r})"
            if kind_of(thing) in _LAMPS:
                yield f"(toggleable {o})"
            else:
                yield f"(pickupable {o}) (cleanable {o}) (heatable {o}) (coolable {o})"


def _goal(task: str, places: list[str], things: list[str]) -> str:
    if match := _LAMP_TASK.fullmatch(task):
        thing, lamp = match.groups()
        absent = {thing, lamp} - set(things)
        goal = (
            "(exists (?o ?lamp - object ?r - receptacle ?l - location) (and"
            f" (objectType ?o {thing}type) (holds me ?o) (objectType ?lamp {lamp}type) (isToggled ?lamp)"
            " (inReceptacle ?lamp ?r) (receptacleAtLocation ?r ?l) (atLocation me ?l)))"
        )
    elif match := _TASK.fullmatch(task):
        state, two, thing, place = match.groups()
        absent = ({thing} - set(things)) | ({place} - set(places))
        needs = f"(receptacleType ?r {place}type) (objectType ?o {thing}type) (inReceptacle ?o ?r)"
        if state:
            needs += f" ({_STATES[state]} ?o)"
        if two:
            needs += f" (objectType ?p {thing}type) (inReceptacle ?p ?r) (not (= ?o ?p))"
        goal = f"(exists (?o {'?p ' if two else ''}- object ?r - receptacle) (and {needs}))"
    else:
        raise ValueError(
            'its task must read like "put a mug in desk.", "put a hot mug in desk.", '
            '"put two mug in desk." or "look at mug under the desklamp."'
        )
    if absent:
        raise ValueError(f"its task names a {min(absent)}, and the room has none")
    return goal
