"""Follows one shell call through its lists, pipelines and blocks: what surely ran, and what only may have."""

from msgspec.structs import replace

from rules.shell import Block, Command, Join, Nest
from rules.shell.flattening import fates
from rules.workspace.path_context import PathContext
from rules.workspace.redirects import deliver, open_streams, silences
from rules.workspace.simple_commands import (
    PIPED,
    UNCONFIRMED,
    Completion,
    Inherited,
    ShellState,
    cannot_fail,
    expand,
    perform,
    speaks_only,
)
from rules.workspace.text import EMPTY, joined

type Item = Command | Block

_CONDITIONAL = "it depends on a command whose result was not recorded"
_BY_NEST = {
    Nest.BRANCH: "it was in a branch that may not have been taken",
    Nest.LOOP: "it was in a loop, which is followed once",
}


def run_list(shell: ShellState, items: list[Item], context: Inherited) -> Completion:
    pipelines: list[list[Item]] = []
    for item in items:
        if item.before is Join.PIPE and pipelines:
            pipelines[-1].append(item)
        else:
            pipelines.append([item])
    proven = _proven(pipelines, context.hint)
    detached = [background for _, background in fates([stages[-1] for stages in pipelines])]
    status: bool | None = True
    output = EMPTY
    for n, stages in enumerate(pipelines):
        join, doubt = stages[0].before, context.doubt
        needed = {Join.AND: True, Join.OR: False}.get(join)
        if n < proven:
            if needed is not None and status is (not needed):
                continue
            doubt = (
                doubt
                or shell.halted
                or shell.evidence.stalled
                or (_CONDITIONAL if needed is not None and status is None else "")
            )
        last_failed = context.hint is False and stages is pipelines[-1] and len(stages) == 1
        hint = None
        if not stages[0].negated and not detached[n] and (n >= proven or last_failed):
            hint = n >= proven
        inner = Inherited(doubt, context.stdin if len(pipelines) == 1 else PIPED, context.quiet, hint)
        if detached[n]:
            shell.evidence.detached = True
            result = _pipeline(shell.fork(), stages, replace(inner, doubt="it ran in the background"))
        else:
            result = _pipeline(shell, stages, inner)
        printed = result.output.doubted(doubt)
        output = printed if output is EMPTY else joined([output, printed])
        ok = None if stages[0].negated or detached[n] else result.ok
        status = ok if needed is None or status is needed or n >= proven or ok is (not needed) else None
        if shell.stops_on_error and status is not True and shell.evidence.status is not True:
            shell.halted = shell.halted or "`set -e` may have ended the script before it"
    return Completion(status, output)


def _proven(pipelines: list[list[Item]], hint: bool | None) -> int:
    """From which pipeline on a zero exit code shows that each one ran and succeeded."""
    start = len(pipelines)
    if hint and pipelines and pipelines[-1][-1].after is not Join.BACKGROUND:
        while start and pipelines[start - 1][0].before is not Join.OR:
            start -= 1
            if pipelines[start][0].before is not Join.AND:
                break
    return start


def _pipeline(shell: ShellState, stages: list[Item], context: Inherited) -> Completion:
    if len(stages) == 1:
        return _item(shell, stages[0], context)
    # The stages run at once. Their order is certain only if none but the last can touch a file.
    racing = not all(speaks_only(stage) for stage in stages[:-1])
    doubt = context.doubt or ("it ran alongside the rest of a pipeline" if racing else "")
    result = Completion(None, context.stdin)
    for stage in stages:
        last = stage is stages[-1]
        quiet = context.quiet or silences(stage.redirects, not last)
        if last and not doubt and _reads_its_target(stages):
            doubt = "the pipeline read the file that it wrote"
        result = _item(
            shell.fork(), stage, Inherited(doubt, result.output, quiet, context.hint if last else None)
        )
    return Completion(None if shell.stops_on_error and not context.hint else result.ok, result.output)


def _reads_its_target(stages: list[Item]) -> bool:
    def names(stage: Item) -> set[str]:
        words = [r.target for r in stage.redirects if r.body is None]
        words += stage.words[1:] if isinstance(stage, Command) and stage.name in ("cat", "tee") else []
        return {word.text.rpartition("/")[2] if word.literal else "$" for word in words}

    read, written = set[str]().union(*map(names, stages[:-1])), names(stages[-1])
    return not read.isdisjoint(written) or bool(read and "$" in read | written)


def _item(shell: ShellState, item: Item, context: Inherited) -> Completion:
    if isinstance(item, Block) and item.nest is Nest.FUNCTION:
        shell.functions.add(item.name)
        return Completion(True)
    if isinstance(item, Command):
        for block in item.substitutions:
            run_list(
                shell.fork(), block.body, Inherited(context.doubt or "it ran in a substitution", quiet=True)
            )
        item = expand(item, shell.variables)
    if not item.redirects:
        return _body(shell, item, context)
    if any(
        r.body and r.target.raw == r.target.text and ("$(" in r.body or "`" in r.body) for r in item.redirects
    ):
        shell.disk.doubt_all("a command inside a heredoc may have changed it")
    quiet = context.quiet or silences(item.redirects, piped=False)
    targets = [
        r.target for r in item.redirects if r.body is None and not r.duplicates and r.operator != "<<<"
    ]
    opened = {shell.opened(target, context.hint, quiet) for target in targets}
    if False in opened or (context.hint is False and cannot_fail(item)):
        if len(targets) > 1:
            shell.disk.doubt_all("a redirect that failed halfway may have emptied it")
        return Completion(False)
    doubt = context.doubt or (UNCONFIRMED if None in opened else "")
    here = PathContext(shell.disk, shell.folder, doubt)
    streams = open_streams(here, item.redirects, context.stdin, shell.variables)
    result = _body(shell, item, Inherited(doubt, streams.stdin, quiet, context.hint))
    ok = None if None in opened and result.ok else result.ok
    return Completion(ok, deliver(here, streams, item.redirects, result.output))


def _body(shell: ShellState, item: Item, context: Inherited) -> Completion:
    if isinstance(item, Command):
        return perform(shell, item, context)
    if opener := item.opener:
        inner = shell.fork()
        inner.variables = {}
        plain = all(word.literal for word in opener.words) and set(opener.wrappers) <= {"sudo"}
        bash_only = opener.name != "bash" and any(
            sign in opener.text for sign in ("\\", "echo -", "$'", "&>", "<<<")
        )
        doubt = "" if plain and not bash_only and opener.args[0] in ("-c", "-lc") else "another shell ran it"
        if not plain:
            shell.disk.doubt_all("a command that another shell ran may have changed it")
        return run_list(inner, item.body, replace(context, doubt=context.doubt or doubt))
    if item.nest is Nest.SUBSHELL:
        return run_list(shell.fork(), item.body, context)
    if item.nest is Nest.GROUP and item.body:
        return run_list(shell, item.body, context)
    shell.variables.clear()
    doubt = context.doubt or _BY_NEST.get(item.nest, "")
    output = run_list(shell, item.body, Inherited(doubt, quiet=context.quiet)).output
    return Completion(context.hint, output)
