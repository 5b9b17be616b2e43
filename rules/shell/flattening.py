"""The simple commands of a script in one list, each knowing where it stands."""

from rules.shell.script import Block, Command, Join, Nest


def flatten(
    body: list[Command | Block],
    within: frozenset[Nest] = frozenset(),
    guarded: bool = False,
    background: bool = False,
) -> list[Command]:
    commands: list[Command] = []
    for item, (fallback, detached) in zip(body, fates(body), strict=True):
        fallback, detached = guarded or fallback or item.negated, background or detached
        if isinstance(item, Block):
            inside = within | {item.nest}
            commands += flatten(item.body, inside, fallback or item.nest is Nest.CONDITION, detached)
            if not item.redirects:
                continue
            item = Command(redirects=item.redirects, after=item.after)
        elif item.substitutions:
            commands += flatten(list(item.substitutions), within, fallback, detached)
        item.within, item.guarded, item.background = within, fallback, detached
        commands.append(item)
    return commands


def fates(body: list[Command | Block]) -> list[tuple[bool, bool]]:
    """For each item, whether an `||` follows in its list, and whether that list ends in `&`."""
    found, fallback, detached = [], False, False
    for item in reversed(body):
        if item.after is Join.NEXT or item.after is Join.BACKGROUND:
            fallback, detached = False, item.after is Join.BACKGROUND
        fallback = fallback or item.after is Join.OR
        found.append((fallback, detached))
    return found[::-1]
