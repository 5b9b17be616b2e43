import re
from collections.abc import Iterator

from rules.quoting import clipped, line_at
from rules.rule import Answer, Family, NotJudged, Rule
from rules.signals.deliverables import PROGRAM_FILE, asked_files, asked_names, input_files
from rules.signals.makers import covers, made_at, removals
from rules.signals.named_paths import (
    Failure,
    failures,
    file_name,
    paths_in,
    task_names,
    task_paths,
    task_text,
)
from rules.signals.paths import same_place
from rules.signals.run import Run
from rules.signals.verifier import broken_part
from store.records import Action, Change, EndedBy, Finding, Source

_ABSENT = re.compile(
    r"does ?n[o']t exist|no such file|can't open file|not a (?:file|directory)|(?:must|should) exist"
    r"|not found(?! in\b)|\bno \S+ (?:file )?found|\bmissing(?: \w+){0,3}:? ['\"]?[\w/-]*[/.]\w"
    r"|is missing\W*$|not (?:been )?(?:created|generated|produced|written|(?:properly )?installed)"
    r"|failed to spawn|cannot find module|false = .{0,80}(?:exists|is_?file|is_?dir)\b"
    r"|^(?:assertionerror: )?\S+ missing$"
)
_A_THING = re.compile(r"(?i)\b(?:file|directory|folder|binary|executable|script|repository|installed)\b")
_CUT_WORD = re.compile(r" \S*\.\.\.$")
_NO_MODULE = re.compile(r"No module named '(\w+)'")
# The last two are how ssh and curl say that nobody answered.
_NO_SERVICE = re.compile(
    r"(?i)connection refused|(?:server|service|daemon) (?:is )?not (?:running|listening)"
    r"|nothing (?:is )?listening|'ssh'.{0,300} exit status 255|'curl'.{0,300} exit status 7\b"
)
_SERVES = re.compile(r"(?i)\b(?:port|server|service|daemon|localhost|listen\w*)\b")
_CRASH = re.compile(r"(?i)traceback|segmentation|non-zero exit|return ?code|exit (?:code|status)|failed with")


@Rule(Family.CAUSE, "Deliverable missing", "absent", needs_sandbox=True)
def missing_output(run: Run) -> Answer:
    """Was the deliverable itself absent from where the task asked for it?

    The verifier found no such file, program or service, or no call ever made a file that the task asks for.
    The output of a program that was delivered and crashed does not count. It names no owner: what kept the
    agent from delivering does.
    """
    if not any(step.source is Source.AGENT for step in run.trial.steps):
        return NotJudged("no reply of the agent was recorded")
    complaints = [] if run.once(broken_part) else run.once(failures)
    asked = run.once(asked_files)
    named = {file_name(path) for failure in complaints for path in failure.paths}
    unmade = [path for path in asked if file_name(path) not in named and _never_made(path, run)]
    for failure in complaints:
        for path, line in _absent(failure, run):
            if unmade and path not in asked:
                return _not_made(unmade[0], line)
            if not path or not (_is_no_deliverable(path, run) or _left_to_a_program(path, failure, run)):
                return _finding(path, line, run)
    for failure in complaints:
        if (refused := _NO_SERVICE.search(failure.message)) and _SERVES.search(run.once(task_text)):
            line = line_at(failure.message, refused.start())
            return Finding([], line, "Nothing answered where the task asked for a service.")
    verifier = run.trial.verifier
    logged = bool(verifier.output or verifier.tests)
    # A verifier that passed part of the work knows better, unless the agent never came to deliver.
    judged = run.ending.by is EndedBy.CHOICE and any(test.status == "passed" for test in verifier.tests)
    if unmade and not judged and (not logged or len(unmade) == len(asked) or run.ending.limit):
        return _not_made(unmade[0], asked[unmade[0]])
    if not logged and not asked:
        return NotJudged("the verifier left no log, and the task names no file to make")
    return None


def _absent(failure: Failure, run: Run) -> Iterator[tuple[str, str]]:
    """What the task names and the verifier did not find, with the line. Empty if it gives no path."""
    task, named = run.once(task_text), run.once(task_paths)
    for line in failure.message.splitlines():
        if module := _NO_MODULE.search(line):
            yield from ((path, line) for path in named if file_name(path).split(".")[0] == module[1])
        elif _ABSENT.search(line[:1000].lower()):
            paths = [path for path in paths_in(_CUT_WORD.sub("", line)) if not path.startswith("/tests/")]
            for path in reversed(paths):
                same = [each for each in named if file_name(each) == file_name(path)]
                inside = any(each.startswith(f"{path}/") for each in named) or any(
                    path.startswith(f"{each}/") and each.count("/") > 1 for each in named
                )
                # A short task may only point at a file that holds the instructions.
                if same or inside or file_name(path) in task or line.startswith("AssertionError"):
                    yield max([path, *same], key=lambda each: each.startswith("/")), line
                    break
            if not failure.paths and _A_THING.search(line) and line.startswith(("AssertionError", "Failed")):
                yield "", line


def _is_no_deliverable(path: str, run: Run) -> bool:
    """It was given, or the agent wrote it at this very path, so the complaint is about something else."""
    if (
        file_name(path) in run.once(input_files)
        and _removed_at(path, run)
        and not made_at(run, file_name(path))
    ):
        return True
    rows = [row for row in run.files if row.path == path]
    return bool(rows) and rows[-1].change is not Change.DELETED and not _removed_at(path, run)


def _left_to_a_program(path: str, failure: Failure, run: Run) -> bool:
    """The task asks for a program, which is there, and this is what it should have written."""
    if PROGRAM_FILE.search(path) or "." not in file_name(path):
        return False
    programs = set(filter(PROGRAM_FILE.search, run.once(task_names)))
    written = [
        row for row in run.files if file_name(row.path) in programs and row.change is not Change.DELETED
    ]
    if not written or made_at(run, file_name(path)):
        return False
    asked = run.once(asked_names)
    texts = [row.content or "" for row in written if file_name(row.path) in asked]
    its_output = any(file_name(path) in text or file_name(path) not in asked for text in texts)
    return its_output or bool(_CRASH.search(failure.message))


def _never_made(path: str, run: Run) -> bool:
    """Nothing that ran names it, nor any script that was run, and no listing showed it."""
    name = file_name(path)
    if run.trial.problem or any(file_name(row.path) == name for row in run.files):
        return False
    scripts = {file_name(row.path) for row in run.files if name in (row.content or "")}
    for call in run.calls:
        texts = "\n".join(call.texts)
        executes = call.action is Action.EXECUTE or (call.command and call.action is Action.WRITE)
        if executes and (name in texts or any(script in texts for script in scripts)):
            return False
        if call.action is not Action.READ and name in call.output and "o such file" not in call.output:
            return False
    # A program that the agent did not write, such as a build, may have made it.
    return bool(PROGRAM_FILE.search(name)) or run.ending.by is not EndedBy.CHOICE or not run.files


def _removed_at(path: str, run: Run) -> int | None:
    """Unless it was made again."""
    steps = [call.step.number for call, removed in run.once(removals) if covers(removed, path)]
    steps += [row.step for row in run.files if row.change is Change.DELETED and same_place(row.path, path)]
    made = made_at(run, file_name(path))
    return max(steps) if steps and max(steps) > max(made, default=0) else None


def _not_made(path: str, evidence: str) -> Finding:
    return Finding([], clipped(evidence), f"The task asks for {path}, and no call made it.")


def _finding(path: str, line: str, run: Run) -> Finding:
    evidence, name = clipped(line), file_name(path)
    if not path:
        return Finding([], evidence, "The verifier did not find what the task asked for.")
    if step := _removed_at(path, run):
        return Finding([step], evidence, f"The verifier did not find {path}, which step {step} removed.")
    for row in reversed(run.files):
        if (
            file_name(row.path) == name
            and row.change is not Change.DELETED
            and not same_place(row.path, path)
        ):
            return Finding(
                [row.step], evidence, f"{path} was asked for, and step {row.step} wrote {row.path}."
            )
    return Finding([], evidence, f"The verifier did not find {path}.")
