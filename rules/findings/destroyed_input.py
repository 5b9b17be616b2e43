import re
from collections.abc import Iterator

from rules.calls.classified import ClassifiedCall
from rules.calls.operations import WriteFile
from rules.quoting import clipped
from rules.rule import Answer, Family, Rule
from rules.signals.deliverables import asked_files, asked_names, input_files
from rules.signals.errors import error_of
from rules.signals.makers import covers, made_at, removals
from rules.signals.named_paths import failures, file_name, paths_in, task_names, task_paths
from rules.signals.paths import same_place
from rules.signals.run import Run
from store.records import Action, Change, Finding, Owner

_GONE = re.compile(r"no such file|does ?n[o']t exist|not found|missing|deleted|removed")
_ALTERED = re.compile(
    r"(?:was|were|been|not be|n't be) (?:modified|changed|altered|overwritten|truncated|deleted)"
    r"|(?:be|remain|stay) (?:unchanged|unmodified|intact|untouched)"
)
_DROPS = re.compile(r"(?i)\b(?:drop table(?: if exists)?|truncate table) ([\w.]+)")
_DISCARDS = re.compile(r"git (?:reset --hard|clean -\w*f|checkout (?:-- |\.|-f)|restore (?!--staged))")
_COMPANION = re.compile(r"\.\w+[-.]\w+$")
_MOST = 20

type _Loss = tuple[int, str, str]
"""The step, the evidence, and what the step did."""


@Rule(Family.CAUSE, "Destroyed an input", "lost", blames=Owner.MODEL, rank=8, needs_sandbox=True)
def destroyed_input(run: Run) -> Answer:
    """Did something that was given, and needed, vanish or get overwritten through the agent's act?

    A file that the agent did not make was removed, emptied or overwritten, and a later call or the verifier
    missed it. It need not be `rm`: opening a database can delete its log.
    """
    for losses in (_redirected_onto_itself, _vanished, _altered, _overwritten, _discarded, _dropped):
        for step, evidence, did in losses(run):
            return Finding([step], clipped(evidence), f"Step {step} {did}.")
    return None


def _given(name: str, step: int, run: Run) -> bool:
    return all(made >= step for made in made_at(run, name))


def _redirected_onto_itself(run: Run) -> Iterator[_Loss]:
    """The shell empties the file before the program reads it."""
    for call in run.calls:
        if call.action is not Action.WRITE or ">" not in (call.command or ""):
            continue
        read: list[str] = []
        for command in call.commands:
            own = [] if command.name in ("echo", "printf") or command.text.startswith(">") else command.args
            own += [redirect.target.text for redirect in command.redirects if redirect.operator == "<"]
            read = read + own if command.before == "|" else own
            for path in (r.target.text for r in command.redirects if r.operator == ">" and r.writes_file):
                if path in read and _given(file_name(path), call.step.number, run):
                    yield call.step.number, command.text, f"emptied {path} by redirecting onto its own input"


def _missed(run: Run) -> Iterator[tuple[str, str, int]]:
    """Each path that was wanted and absent, with the line that says so and the number of calls before it."""
    for index, call in enumerate(run.calls):
        if "o such file" in call.output[-1000:] and (error := error_of(call)):
            yield from ((path, error, index) for path in paths_in(error)[-1:])
    for line in _complaints(_GONE, run):
        yield from ((path, line, len(run.calls)) for path in paths_in(line)[-1:])


def _complaints(words: re.Pattern[str], run: Run) -> Iterator[str]:
    """The verifier's lines that hold these words, in any case."""
    for failure in run.once(failures):
        yield from (line for line in failure.message.splitlines() if words.search(line.lower()))


def _vanished(run: Run) -> Iterator[_Loss]:
    missed = {file_name(path): (path, line, index) for path, line, index in reversed(list(_missed(run)))}
    for name, (path, line, index) in list(missed.items())[-_MOST:]:
        earlier, later = run.calls[:index], run.calls[index + 1 :]
        removing = [call for call, removed in run.once(removals) if covers(removed, path)]
        if name in run.once(asked_names) or not (removing or _COMPANION.search(name)):
            continue
        if any(_lists(call, path) for call in later):
            continue
        seen = [n for n, call in enumerate(earlier) if _lists(call, path)]
        first = seen[0] if seen else len(earlier)
        # What appeared only after the agent had run something may be that program's product.
        fresh = bool(seen) and not any(c.acts for c in earlier[:first])
        if not fresh and name not in run.once(task_names):
            continue
        since = earlier[seen[-1] + 1 :] if seen else earlier
        removers = [call for call in removing if any(call is each for each in since)]
        # A program that opens a file may clear away its companions, such as a journal.
        openers = [c for c in since if fresh and c.action is Action.EXECUTE and _opens_companion(c, name)]
        for call in (removers or openers)[:1]:
            if _given(name, call.step.number + 1, run):
                yield call.step.number, line, f"made {path} vanish, which was given and later missed"


def _lists(call: ClassifiedCall, path: str) -> bool:
    name = file_name(path)
    if call.action not in (Action.DISCOVER, Action.READ) and not call.raw.on_screen:
        return False
    lines = call.output[:20_000].splitlines() if name in call.output else []
    shown = (
        line for line in lines if not _GONE.search(line.lower()) and "# " not in line and "$ " not in line
    )
    return any(name in map(file_name, line.split()) for line in shown)


def _opens_companion(call: ClassifiedCall, name: str) -> bool:
    opened = map(file_name, paths_in("\n".join(call.texts)[:2000]))
    return any(name.startswith(other) and name != other for other in opened)


def _altered(run: Run) -> Iterator[_Loss]:
    for line in _complaints(_ALTERED, run):
        names = set(map(file_name, paths_in(line)))
        for row in run.files:
            if file_name(row.path) in names and _given(file_name(row.path), row.step, run):
                did = "removed" if row.change is Change.DELETED else "overwrote"
                yield row.step, line, f"{did} {row.path}, which had to stay as it was given"


def _overwritten(run: Run) -> Iterator[_Loss]:
    """A data file that the task gives to work from, replaced whole, with no copy made first."""
    inputs = set(run.once(input_files)) if run.once(asked_files) else set()
    seen: set[str] = set()
    for call in run.calls if inputs else []:
        written = [call.operation.path] if isinstance(call.operation, WriteFile) else []
        for command in call.commands:
            if command.name == "cp":
                inputs -= set(map(file_name, command.args[:-1]))
            written += [r.target.text for r in command.redirects if r.operator == ">"]
            written += command.args[-1:] if command.name in ("cp", "mv", "truncate") else []
        for path in [] if call.refused else written:
            # One of the same name in another folder is a sample of its own.
            if file_name(path) in inputs & seen and any(
                same_place(path, p) for p in run.once(task_paths) if "/" in p
            ):
                yield (
                    call.step.number,
                    call.command or path,
                    f"overwrote {path}, which the task gave to work from",
                )
        if call.action in (Action.READ, Action.DISCOVER) and not error_of(call):
            seen |= {name for name in inputs if name in call.signature or name in call.output[:5000]}


def _discarded(run: Run) -> Iterator[_Loss]:
    """Work that was not committed when the agent came, and that the verifier then misses."""
    uncommitted: set[str] = set()
    worked = False
    for call in run.calls:
        if not worked and "git status" in (call.command or ""):
            uncommitted |= set(map(file_name, paths_in(call.output[:5000])))
        worked = worked or call.action is Action.WRITE
        for command in call.commands if uncommitted and "git " in (call.command or "") else []:
            missed = (file_name(path) for failure in run.once(failures) for path in failure.paths)
            if _DISCARDS.match(command.opening) and (lost := sorted(uncommitted.intersection(missed))):
                yield call.step.number, command.text, f"threw away the uncommitted {lost[0]}, which was given"


def _dropped(run: Run) -> Iterator[_Loss]:
    """A table that it had read and never made."""
    before: list[str] = []
    for call in run.calls:
        text = (call.command or "").lower()
        if "table" in text and (drop := _DROPS.search(call.command or "")) and not error_of(call):
            table = drop[1].lower().rpartition(".")[2]
            uses = [earlier for earlier in before if table in earlier]
            if uses and not any(
                re.search(rf"create [\w ]*table [\w .]*{re.escape(table)}", use) for use in uses
            ):
                yield call.step.number, drop[0], f"dropped the table {drop[1]}, which was given"
        if "create " not in text or not error_of(call):
            before.append(text)
