"""What points at the steps of a failed trial, strongest first."""

from rules.registry import RULES
from rules.rule import Family
from rules.signals.run import Run
from store.records import Clue, Finding


def clues_of(run: Run, findings: list[Finding]) -> list[Clue]:
    causes = [found for found in findings if RULES[found.tag].family is Family.CAUSE and found.steps]
    clues = [Clue(found.steps[-1], found.reason, rule=found.tag) for found in causes]
    clues += [Clue(file.step, f"{file.path} was written here", guess=True) for file in run.files[:-4:-1]]
    return clues + [Clue(step.number, "the run ended here", guess=True) for step in run.trial.steps[-1:]]
