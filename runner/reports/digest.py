"""One trial in about 1,500 tokens: the verdict, the findings, the suspect steps and the failing tests."""

from collections.abc import Iterator

from rules.analysis.formats import counted
from runner.reports.excerpts import parts_text, shortened, step_parts
from runner.reports.printable import Printable
from store.export.masking import mask
from store.records import Source, StoredTrial
from store.text import one_line
from tui.reports.blocks import Block, Card, Code, Words
from tui.reports.verdict import failing, outcome_of, reward_text, step_count, untagged

_FINDINGS, _TESTS = 6, 4


def digest_report(stored: StoredTrial) -> Printable:
    entries = list(_entries(stored))

    def page() -> list[Block]:
        return [Card(Words(title, bold=True), [Code(text, "", whole=True)]) for title, text in entries]

    rows = [{"title": title, "text": text} for title, text in entries]
    return Printable(page, lambda: rows, lambda: (("title", "text"), entries))


def digest_text(stored: StoredTrial) -> str:
    return titled(list(_entries(stored)))


def titled(entries: list[tuple[str, str]]) -> str:
    """The trial's own text is set behind a bar, so that it cannot pass for a title."""
    return "\n".join(
        "\n".join([title, *(f"| {line}" for line in text.splitlines())]) for title, text in entries
    )


def _line(text: str, size: int = 160) -> str:
    return one_line(mask(text), size)


def _entries(stored: StoredTrial) -> Iterator[tuple[str, str]]:
    trial, review = stored.trial, stored.review
    facts = [
        outcome_of(stored),
        reward_text(trial),
        stored.owner and f"owner: {stored.owner}",
        f"ended by: {review.limit or review.ended_by}",
        stored.claim and f"claim: {stored.claim}",
        step_count(trial.steps),
    ]
    about = [
        " · ".join(filter(None, facts)),
        " · ".join(filter(None, (trial.job.name, trial.task, trial.agent, trial.model, trial.variant))),
        trial.crash and f"{trial.crash.type}: {trial.crash.message}",
        trial.problem,
        (cause := untagged(stored)) and f"untagged: {cause}",
    ]
    yield f"Trial {stored.trial_id}: {_line(trial.name)}", "\n".join(_line(line) for line in about if line)
    if task := next((step for step in trial.steps if step.source is Source.USER), None):
        yield f"Task, step {task.number}", shortened(mask(task.message).strip(), 500)
    for tag in stored.tags[:_FINDINGS]:
        steps = ", ".join(map(str, tag.steps[:5])) + "…" * (len(tag.steps) > 5)
        title = f"Finding {_line(tag.tag)}" + f", step {steps}" * bool(steps)
        yield f"{title}: {_line(tag.reason, 140)}", _line(tag.evidence, 140)
    if rest := stored.tags[_FINDINGS:]:
        yield counted(len(rest), "more finding"), _line(", ".join(tag.tag for tag in rest))
    by_number = {step.number: step for step in trial.steps}
    for suspect in stored.suspects:
        text = parts_text(step_parts(by_number[suspect.step]), 450) if suspect.step in by_number else ""
        yield f"Suspect step {suspect.step}: {_line(suspect.reason)}", text
    failed = failing(trial)
    for test in failed[:_TESTS]:
        yield f"Failing test {_line(test.name, 100)}", _line(test.message)
    if failed[_TESTS:]:
        yield counted(len(failed) - _TESTS, "more failing test"), ""
    elif not failed and stored.owner and trial.verifier.output.strip():
        yield "The end of the verifier's output", mask(trial.verifier.output).strip()[-500:]
