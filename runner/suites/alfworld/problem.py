"""A PDDL problem, as far as the built-in engine reads one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, takewhile

type Fact = tuple[str, ...]
type Tree = str | list[Tree]

CHANGING = frozenset(
    {"atlocation", "objectatlocation", "inreceptacle", "opened", "holds"}
    | {"isclean", "ishot", "iscool", "issliced", "istoggled"}
)
_QUALITIES = (
    *("pickupable", "cleanable", "heatable", "coolable", "sliceable", "toggleable", "isreceptacleobject"),
    *("isclean", "ishot", "iscool", "issliced", "istoggled"),
)
_SIGNATURES = {
    "atlocation": ("agent", "location"),
    "holds": ("agent", "object"),
    "receptacleatlocation": ("receptacle", "location"),
    "receptacletype": ("receptacle", "rtype"),
    "openable": ("receptacle",),
    "opened": ("receptacle",),
    "cancontain": ("rtype", "otype"),
    "objectatlocation": ("object", "location"),
    "objecttype": ("object", "otype"),
    "inreceptacle": ("object", "receptacle"),
    "inreceptacleobject": ("object", "object"),
    **dict.fromkeys(_QUALITIES, ("object",)),
}
_DIFFER = "not ="
_MOST_BINDINGS = 50_000


class Unsupported(Exception):
    """The game is one for the official engine."""


@dataclass(frozen=True, slots=True)
class PddlProblem:
    types: dict[str, str]
    names: dict[str, str]
    """What a player calls each receptacle and object, in the order in which the game lists them."""
    fixed: frozenset[Fact]
    start: frozenset[Fact]
    goals: list[frozenset[Fact]]
    """The game is won once all the facts of any one of these hold."""


def parse_problem(text: str) -> PddlProblem:
    match _tree(text):
        case [["define", _, _, [":objects", *objects], [":init", *init], [":goal", goal]]]:
            types = dict(_typed(objects))
        case _:
            raise Unsupported("its problem has an unusual layout")
    facts = {_fact(fact) for fact in init if fact[:1] != ["="]}
    mentioned = {word for fact in facts for word in fact[1:]}
    if any(fact[0] == "holds" or not _known(fact, types) for fact in facts):
        raise Unsupported("its problem starts from unusual facts")
    fixed = frozenset(fact for fact in facts if fact[0] not in CHANGING)
    names = _names(sorted(word for word in mentioned if types[word] in ("receptacle", "object")))
    return PddlProblem(types, names, fixed, frozenset(facts - fixed), _goals(goal, fixed, types))


def _tree(text: str) -> list[Tree]:
    stack: list[list[Tree]] = [[]]
    for token in re.sub(";.*", "", text.lower()).replace("(", " ( ").replace(")", " ) ").split():
        if token == "(":
            stack.append([])
        elif token != ")":
            stack[-1].append(token)
        elif len(stack) > 1:
            stack[-2].append(stack.pop())
        else:
            raise Unsupported("its problem has a stray bracket")
    return stack[0]


def _fact(tree: Tree) -> Fact:
    words = tuple(word for word in tree if isinstance(word, str))
    if isinstance(tree, str) or not words or len(words) != len(tree):
        raise Unsupported("its problem holds more than plain facts")
    return words


def _known(fact: Fact, types: dict[str, str]) -> bool:
    return _SIGNATURES.get(fact[0]) == tuple(map(types.get, fact[1:]))


def _typed(tree: Tree) -> Iterator[tuple[str, str]]:
    """`a b - kind c - other` as pairs."""
    words = iter(_fact(tree))
    while names := list(takewhile(lambda word: word != "-", words)):
        kind = next(words, "object")
        yield from ((name, kind) for name in names)


def _names(ids: list[str]) -> dict[str, str]:
    if not all("_bar_" in id_ for id_ in ids):
        raise Unsupported("its objects have unusual ids")
    kinds = [id_.split("_bar_")[0] + ("basin" if "basin" in id_ else "") for id_ in ids]
    numbers = {kind: count(total, -1) for kind, total in Counter(kinds).items()}
    return {id_: f"{kind} {next(numbers[kind])}" for id_, kind in zip(ids, kinds, strict=True)}


def _atoms(goal: Tree, scope: dict[str, str], variables: dict[str, str]) -> Iterator[Fact]:
    """The goal as one conjunction. Its variables are renamed apart and entered in `variables`."""
    match goal:
        case ["and", *parts]:
            for part in parts:
                yield from _atoms(part, scope, variables)
        case ["exists", declared, body]:
            for name, kind in _typed(declared):
                scope = scope | {name: f"?{len(variables)}"}
                variables[scope[name]] = kind
            yield from _atoms(body, scope, variables)
        case ["not", ["=", str(left), str(right)]]:
            yield _DIFFER, scope.get(left, left), scope.get(right, right)
        case _:
            yield tuple(scope.get(word, word) for word in _fact(goal))


def _goals(goal: Tree, fixed: frozenset[Fact], types: dict[str, str]) -> list[frozenset[Fact]]:
    """Every way to bind the goal's variables that the fixed facts allow."""
    variables: dict[str, str] = {}
    atoms = list(_atoms(goal, {}, variables))
    if not all(atom[0] == _DIFFER or _known(atom, types | variables) for atom in atoms):
        raise Unsupported("its goal is unusual")
    of_type = defaultdict(list)
    for name, kind in types.items():
        of_type[kind].append(name)

    def ground(atom: Fact, binding: dict[str, str]) -> Fact:
        return tuple(binding.get(word, word) for word in atom)

    def holds(fact: Fact) -> bool:
        return fact[1] != fact[2] if fact[0] == _DIFFER else fact in fixed

    waiting = [atom for atom in atoms if atom[0] not in CHANGING]
    bindings: list[dict[str, str]] = [{}]
    unbound = set(variables)
    for variable, kind in variables.items():
        if len(bindings) * len(of_type[kind]) > _MOST_BINDINGS:
            raise Unsupported("its goal is too wide")
        unbound.remove(variable)
        ready = [atom for atom in waiting if unbound.isdisjoint(atom)]
        waiting = [atom for atom in waiting if atom not in ready]
        widened = (binding | {variable: name} for binding in bindings for name in of_type[kind])
        bindings = [binding for binding in widened if all(holds(ground(atom, binding)) for atom in ready)]
    bindings = [binding for binding in bindings if all(holds(atom) for atom in waiting)]
    changing = [atom for atom in atoms if atom[0] in CHANGING]
    return list({frozenset(ground(atom, binding) for atom in changing) for binding in bindings})
