"""One trial as a page: its facts, its findings, its steps and what the verifier said."""

from collections import Counter
from collections.abc import Iterator

from rules.analysis.formats import counted
from rules.analysis.wording import tag_name
from rules.signals.ending.verdict import LIMITS
from store.records import Call, EndedBy, Kind, StandingTag, Status, Step, StoredTrial, Trial
from store.text import one_line
from tui.reports.blocks import Block, Card, Code, Fact, Fold, Link, Tone, TrialLink, Words
from tui.reports.decisions import figure, ruling
from tui.reports.replay import replay_card
from tui.reports.usage import time_line
from tui.reports.verdict import failing, outcome_of, plain, reward_dispute, reward_text, step_count, untagged

_FAILED_TESTS = 10
_ENDINGS = {
    EndedBy.CHOICE: "by the agent's choice",
    EndedBy.LIMIT: "by a limit",
    EndedBy.OTHER: "neither by choice nor by a known limit",
}


def trial_page(stored: StoredTrial) -> list[Block]:
    trial, trial_id = stored.trial, stored.trial_id
    return [
        Card(_title(f"{trial.name} (trial {trial_id})"), list(_head(stored)), TrialLink(trial_id)),
        *_suspects(stored),
        *replay_card(stored),
        *(_finding(tag, trial_id) for tag in stored.tags),
        *(step_card(stored, step, kind) for step, kind in zip(trial.steps, stored.review.kinds, strict=True)),
        *_verifier(trial),
    ]


def _joined(*parts: object) -> str:
    return " · ".join(str(part) for part in parts if part)


def _title(text: str, tone: Tone = Tone.PLAIN, link: Link | None = None) -> Words:
    return Words(one_line(text, 400), tone, bold=True, link=link)


def _head(stored: StoredTrial) -> Iterator[Block]:
    for label, value in _facts(stored):
        if value:
            yield Fact(value, label)
        if label == "Exception" and stored.trial.crash:
            yield Fold("Traceback", [Code(stored.trial.crash.traceback, "traceback", whole=True)])


def _facts(stored: StoredTrial) -> Iterator[tuple[str, str | None]]:
    trial, review = stored.trial, stored.review
    reward = trial.reward is not None and reward_text(trial)
    yield "Outcome", _joined(outcome_of(stored), reward, stored.owner and f"owner: {stored.owner}")
    yield "", reward_dispute(trial)
    if len(rewards := trial.verifier.rewards) > 1:
        yield (
            "Rewards",
            _joined(*(f"{key} {'unknown' if n is None else f'{n:g}'}" for key, n in rewards.items())),
        )
    yield "Exception", _joined(trial.crash.type, trial.crash.message) if trial.crash else None
    yield "Problem", trial.problem
    yield "Task", trial.task
    yield "Job", _joined(trial.job.name, trial.variant, trial.role != "attempt" and trial.role)
    yield "Agent", _joined(trial.agent, trial.agent_version, trial.model)
    if not trial.running:
        yield "Ended", f"by {LIMITS[review.limit]}" if review.limit in LIMITS else _ENDINGS[review.ended_by]
    yield (
        "Claim",
        _joined(stored.claim, review.claim_step and f"step {review.claim_step}", review.claim_quote),
    )
    used = (
        trial.input_tokens is not None and f"{trial.input_tokens:,} tokens in",
        trial.output_tokens is not None and f"{trial.output_tokens:,} out",
        trial.cost_usd is not None and f"${trial.cost_usd:,.4f}",
        trial.duration_s is not None and f"{trial.duration_s:,.1f} s",
    )
    yield "Used", _joined(step_count(trial.steps), *used)
    yield "Time", time_line(review) if trial.steps else None
    yield "Untagged", untagged(stored)
    for cause in dict.fromkeys(review.not_judged.values()):
        rules = (rule for rule, its_cause in review.not_judged.items() if its_cause == cause)
        yield "Not judged", f"{', '.join(rules)}: {cause}"
    yield "Path", trial.path


def _suspects(stored: StoredTrial) -> Iterator[Card]:
    if stored.suspects:
        facts: list[Block] = [Fact(one_line(s.reason, 400), f"Step {s.step}") for s in stored.suspects]
        yield Card(
            _title("Suspect steps", Tone.WARN, TrialLink(stored.trial_id, stored.suspects[0].step)), facts
        )


def _finding(tag: StandingTag, trial_id: int) -> Card:
    name = tag_name(tag.tag)
    title = _joined(
        tag.tag if name in (tag.tag, tag.tag.replace("_", " ")) else f"{tag.tag} ({name})",
        tag.steps and f"step{'s' * (len(tag.steps) > 1)} {', '.join(map(str, tag.steps))}",
        tag.origin == "human" and "set by a person",
    )
    link = TrialLink(trial_id, tag.steps[0]) if tag.steps else None
    return Card(_title(title, Tone.WARN, link), [Fact(f"  {tag.reason}"), Code(tag.evidence, "", whole=True)])


def step_card(stored: StoredTrial, step: Step, kind: Kind) -> Card:
    marks = [f"suspect {n}" for n, suspect in enumerate(stored.suspects, 1) if suspect.step == step.number]
    tags = ", ".join(marks + [tag.tag for tag in stored.tags if step.number in tag.steps])
    segment = step.segment + (f" (started at step {step.parent})" if step.parent is not None else "")
    title = _joined(f"Step {step.number}", step.source, kind is not Kind.HARNESS and kind, segment)
    parts = [Code(step.reasoning, "thinks"), Code(step.message, "says")]
    parts += [*(part for call in step.calls for part in _call(call)), Code(step.feedback, "harness")]
    if isinstance(fault := step.notes.get("fault"), dict):
        shown = f"The agent was shown a false result ({fault.get('condition')}). The true one was:"
        parts.append(Code(f"{shown}\n{fault.get('true_output')}", "fault"))
    if isinstance(decision := step.notes.get("router"), dict):
        parts.append(Code(f"{ruling(decision)}, utility {figure('utility', decision)}", "router"))
    if not (step.calls or step.feedback or step.message.strip() or step.reasoning.strip()):
        parts.append(Code("(empty)", ""))
    tone = Tone.__members__.get(kind.name, Tone.PLAIN)
    return Card(_title(title + (tags and f" ◀ {tags}"), tone), parts, TrialLink(stored.trial_id, step.number))


def _call(call: Call) -> Iterator[Code]:
    if call.command is not None:
        yield Code(call.command.strip() or "(nothing typed)", "$", "bash")
    else:
        yield Code(call.tool, "calls")
        for key, value in call.arguments.items():
            yield Code(f"{key}:\n{shown}" if "\n" in (shown := plain(value)) else f"{key}: {shown}", "")
    if call.exit_code is not None:
        label = f"exit {call.exit_code}"
    else:
        label = call.status if call.status is not Status.UNKNOWN else "screen" if call.on_screen else "result"
    if call.output is not None:
        yield Code(call.output if call.output.strip() else "(no output)", label)
    elif not call.on_screen:
        yield Code("(none recorded)", label)


def _verifier(trial: Trial) -> Iterator[Card]:
    verifier = trial.verifier
    failed = [Code(f"{test.name}\n{test.message}", test.status) for test in failing(trial)]
    blocks: list[Block] = [*failed[:_FAILED_TESTS]]
    if rest := failed[_FAILED_TESTS:]:
        instead = Code(f"… and {len(rest)} more; --full lists them", "")
        blocks.append(Fold(counted(len(rest), "more failed test"), rest, [instead]))
    output = Code(verifier.output, "output", whole=bool(verifier.tests))
    blocks.append(Fold("The verifier's output", [output]) if verifier.tests else output)
    if verifier.tests or verifier.output:
        counts = Counter(test.status for test in verifier.tests)
        yield Card(_title(_joined("Verifier", *(f"{n} {status}" for status, n in counts.items()))), blocks)
