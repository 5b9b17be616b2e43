"""What became of a trial, in a few rows: who ran it, what it claimed, what it checked, and what failed."""

from collections.abc import Callable, Sequence
from functools import partial

from rules.analysis.formats import short_amount, short_duration
from store.records import Claim, EndedBy, Outcome, Role, StoredTrial, Trial
from store.text import one_line
from tui.drawing.checks import last_check
from tui.drawing.spans import Line, Span, Spans, fit_name, join, join_within, width_of, wrap
from tui.drawing.suspects import suspect_row
from tui.drawing.words import spoken, step_list, tag_title, trial_mark
from tui.reports.verdict import failing, outcome_of, reward_dispute, reward_text, step_count, untagged

type Jump = Callable[[int], object]

_LABEL = 6
_SHORTEST_NAME = 16
_CLAIM_INKS = {Claim.CLAIMED: "bold", Claim.HEDGED: "warn", Claim.NOT_CLAIMED: "muted"}


def title(stored: StoredTrial, width: int) -> list[Span]:
    """The facts that do not fit are left out whole."""
    trial = stored.trial
    outcome, mark = outcome_of(stored), trial_mark(stored)
    facts = [
        f"owner: {stored.owner}" if stored.owner else None,
        trial.role if trial.role is not Role.ATTEMPT else None,
        trial.agent,
        trial.model,
        trial.variant,
        step_count(trial.steps),
        None if trial.duration_s is None else short_duration(trial.duration_s),
        None if trial.input_tokens is None else f"{short_amount(trial.input_tokens)} in",
        None if trial.output_tokens is None else f"{short_amount(trial.output_tokens)} out",
        None if trial.cost_usd is None else f"${trial.cost_usd:.2f}",
        trial.job.name,
        f"trial {stored.trial_id}",
    ]
    spans = join([[Span(" "), mark, Span(f" {trial.name}", "bold")], [Span(outcome, mark.ink)]])
    for fact in filter(None, dict.fromkeys(facts)):
        if width_of(longer := join([spans, [Span(fact, "muted")]])) < width:
            spans = longer
    return spans


def summary(stored: StoredTrial, jump: Jump, width: int, *, unfold: bool = False) -> list[Spans]:
    """Clicking a step's number calls `jump` with it. `unfold` gives a long assertion rows of its own."""
    room = width - _LABEL - 1
    test, *assertion = (
        _unfolded(verifier_row(stored), room) if unfold and failing(stored.trial) else [verifier_row(stored)]
    )
    rows = [
        ("claim", _claim(stored, jump)),
        ("check", _check(stored, jump, room)),
        ("test", test),
        *(("", row) for row in assertion),
        ("found", _tags(stored, jump, room)),
        ("why", suspect_row(stored, jump)),
        ("files", [Span(f"⚠ {one_line(stored.trial.problem, 400)}", "warn")] if stored.trial.problem else []),
    ]
    return [[Span(f" {name:<{_LABEL}}", "muted"), *spans] for name, spans in rows if spans]


def _unfolded(row: Spans, width: int) -> list[Spans]:
    """The message on two rows below the test's name. Its end says what came, so its middle gives way."""
    if width_of(row) <= width or not row[-1].text.strip():
        return [row]
    message, size = row[-1].text.strip(), 2 * width
    while (
        len(rows := wrap(Line([Span(fit_name(message, size).rstrip())]), width)) > 2 and size > _SHORTEST_NAME
    ):
        size -= 4
    return [row[:-1], *rows]


def _at(number: int | None, jump: Jump) -> Span:
    return Span("") if number is None else Span(f"step {number} ", "accent", partial(jump, number))


def step_link(steps: Sequence[int], jump: Jump) -> Span:
    """A tag's steps. A click goes to the first."""
    return Span(f" {step_list(steps)}", "accent", partial(jump, steps[0])) if steps else Span("")


def _none(trial: Trial, otherwise: str) -> str:
    """Only a finished record can show that the agent did not do something."""
    return "none yet" if trial.running else otherwise if trial.steps else "unknown"


def _claim(stored: StoredTrial, jump: Jump) -> Spans:
    review = stored.review
    limit = (
        [Span(f"limit: {spoken(review.limit)}", "warn")]
        if review.ended_by is EndedBy.LIMIT and review.limit
        else []
    )
    if stored.claim is None:
        return join([limit, [Span(_none(stored.trial, "the agent never spoke"), "muted")]])
    word = Span(spoken(stored.claim) + "✓" * (stored.claim != review.claim), _CLAIM_INKS[stored.claim])
    quote = f" “{one_line(review.claim_quote, 400)}”" if review.claim_quote else ""
    return join([limit, [_at(review.claim_step, jump), word, Span(quote, "italic")]])


def _check(stored: StoredTrial, jump: Jump, width: int) -> Spans:
    if (check := last_check(stored)) is None:
        return [Span(_none(stored.trial, "none"), "muted")]
    at, answer = _at(check.step, jump), Span(check.answer and f" → {one_line(check.answer)}", "muted")
    # A long command gives way to its answer, down to half of the row.
    return [at, Span(one_line(check.asked, max(width - width_of([at, answer]), width // 2, 8))), answer]


def verifier_row(stored: StoredTrial, width: int | None = None) -> Spans:
    """Within a width, a test's name gives way to its message."""
    trial = stored.trial
    verifier, failed = trial.verifier, failing(trial)
    dispute = [Span(f"⚠ {text}", "warn")] if (text := reward_dispute(trial)) else []
    if trial.running:
        found = [Span("not run yet", "muted")]
    elif failed:
        name = one_line(failed[0].name.rpartition("::")[2])
        tally = Span(f"✗ {len(failed)} of {len(verifier.tests)} ", "bad")
        gist = one_line(_gist(failed[0].message, 0), 400).removeprefix("AssertionError: ")
        message = Span(f" {gist}")
        if width:
            name = fit_name(name, max(width - width_of([tally, message]), _SHORTEST_NAME)).rstrip()
        found = [tally, Span(name, "bold"), message]
    elif trial.crash and stored.review.outcome is not Outcome.PASSED and not verifier.output:
        found = [Span(f"⚠ {one_line(trial.crash.type)} ", "warn"), Span(one_line(trial.crash.message, 400))]
    elif verifier.tests:
        passed = sum(test.status == "passed" for test in verifier.tests)
        found = [Span(f"✓ {passed} of {len(verifier.tests)} passed", "good")]
    else:
        found = join(
            [
                [Span(reward_text(trial))],
                [Span(one_line(_gist(verifier.output, -1), 400) or "no verifier output", "muted")],
            ]
        )
    return join([dispute, found])


def _gist(report: str, otherwise: int) -> str:
    """The line that says most: the first that pytest marked with an E, or else the one at `otherwise`."""
    texts = report[-20_000:].strip().splitlines() or [""]
    return next((text[1:] for text in texts if text.startswith("E  ")), texts[otherwise])


def _tags(stored: StoredTrial, jump: Jump, width: int) -> Spans:
    parts: list[Spans] = [
        [Span(tag_title(tag.tag) + "✓" * (tag.origin == "human"), "bold tag"), step_link(tag.steps, jump)]
        for tag in stored.tags
    ]
    if cause := untagged(stored):
        parts.append([Span(f"untagged: {cause}", "italic muted")])
    if stored.trial.failure_label:
        parts.append([Span(spoken(stored.trial.failure_label), "execute")])
    return join_within(parts, width)
