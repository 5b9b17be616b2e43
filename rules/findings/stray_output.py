import re

from rules.quoting import clipped, line_at
from rules.rule import Answer, Family, NotJudged, Rule
from rules.signals.deliverables import asked_names
from rules.signals.makers import made_at
from rules.signals.named_paths import failures, file_name, paths_in
from rules.signals.run import Run
from store.records import Finding, Owner

_EXTRA = re.compile(
    r"\b(?:unexpected|extra|stray|left ?over|left behind|untracked|additional|other) (?:\w+ )?"
    r"(?:files?|entr|director|folder|artifact|item)|\b(?:should|must) not (?:exist|be present|remain|be left)"
    r"|\bnot (?:clean(?:ed up)?|empty)\b|\bleft (?:behind|over|in)\b|\bleftover|\bstray\b"
)
_LISTS = re.compile(r"(?i)\bonly\b|\bexactly\b|\bfound\b|\bgot\b|contains \w+ more item|\] == \[|\} == \{")
_IN_THE_WAY = ("already exists", "File exists", "would be overwritten", "already in use", "not empty")
_LIST = re.compile(r"[\[{]((?:'[^'\n]{1,200}',? ?)+)[\]}]")
_NAME = re.compile(r"[\w.+@/-]{2,200}")


@Rule(Family.CAUSE, "Left something extra", "stray", blames=Owner.MODEL, rank=7, needs_sandbox=True)
def stray_output(run: Run) -> Answer:
    """Did the verifier object to something extra that the agent left, or trip over it?

    A failing test lists a file too many, such as a compiled program or a backup, or the verifier's own set-up
    stopped at something that the agent had put in its way.
    """
    verifier = run.trial.verifier
    if not verifier.output and not verifier.tests:
        return NotJudged("the verifier left no log")
    for failure in run.once(failures):
        for line in failure.message.splitlines():
            if found := _objection(line[:1000], run):
                return found
    for words in _IN_THE_WAY:
        at = verifier.output.rfind(words)
        if at >= 0 and (found := _obstacle(verifier.output, at, run)):
            return found
    return None


def _objection(line: str, run: Run) -> Finding | None:
    lists = [set(re.findall("'([^']+)'", items)) for items in _LIST.findall(line)]
    if _EXTRA.search(line.lower()):
        return _left(_NAME.findall(line), line, run) or _untraced(paths_in(line), line)
    if not lists or not _LISTS.search(line):
        return None
    if len(lists) == 2:
        fewer, more = sorted(lists, key=len)
        extra = sorted(more - fewer) if fewer < more else []
    else:
        fewer = lists[0] & set(_NAME.findall(_LIST.sub("", line)))
        extra = sorted(lists[0] - fewer) if fewer else []
    # Lists of anything are compared, so one of the names must be a file that the task asks for.
    return _left(extra, line, run) or (_untraced(extra, line) if fewer & run.once(asked_names) else None)


def _left(names: list[str], line: str, run: Run) -> Finding | None:
    """The last name, since a folder comes before what it holds."""
    for name in reversed([file_name(name.rstrip(".")) for name in names[:40]]):
        if name and name not in run.once(asked_names) and (steps := made_at(run, name)):
            return Finding(
                steps, clipped(line), f"Step {steps[-1]} made {name}, and the verifier objects to it."
            )
    return None


def _untraced(names: list[str], line: str) -> Finding | None:
    return Finding([], clipped(line), f"The verifier objects to {names[-1]}.") if names else None


def _obstacle(log: str, at: int, run: Run) -> Finding | None:
    """Set-up scripts print such lines in passing runs too, so it counts only as an error."""
    line = line_at(log, at)
    complained = any(line[-60:] in failure.message for failure in run.once(failures))
    if not complained and not re.match(r"(?i)(?:error|fatal)\b", line):
        return None
    if "already in use" in line:
        steps = [each.step.number for each in run.calls if any(c.background for c in each.commands)]
        return (
            Finding(steps[-1:], line, "A program that it left running holds the verifier's port.")
            if steps
            else None
        )
    # git lists the files below its complaint.
    listed = re.findall(r"\n\s+(\S+)(?=\r?\n)", log[at : at + 1000]) if line.endswith(":") else []
    return _left([*listed, *paths_in(line), *re.findall(r"['‘\"]([^'’\"]+)['’\"]", line)], line, run)
