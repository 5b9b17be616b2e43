"""Token counts, with each reply counted once and its cache included."""

from typing import NamedTuple, Self

from store.readers.atif.steps import Steps
from store.readers.values import Json, at, count, number, total
from store.records import Source, Step, Stop


class Usage(NamedTuple):
    input: int | None
    output: int | None
    cost: float | None

    @classmethod
    def of(cls, steps: list[Step], cost: float | None = None) -> Self:
        return cls(total([s.input_tokens for s in steps]), total([s.output_tokens for s in steps]), cost)

    @classmethod
    def sum(cls, parts: list[Self]) -> Self:
        return cls(
            total([p.input for p in parts]), total([p.output for p in parts]), total([p.cost for p in parts])
        )


def read_usage(read: Steps, final: Json, earlier: list[Usage]) -> Usage:
    """Set each step's tokens, and return what this file adds to the `earlier` files of its run."""
    cache_left_out = _count(read.metrics)
    as_written = Usage.of(read.steps)
    repeats = _drop_repeats(read.steps)
    costs = [(step, number(m.get("cost_usd"))) for step, m in read.metrics if id(step) not in repeats]
    for step, own in costs:
        step.cost_usd = own if own and own > 0 else None
    cost = total([own for _, own in costs])
    counted = Usage.of(read.steps, cost)

    stated = Usage(
        count(final.get("total_prompt_tokens")),
        count(final.get("total_completion_tokens")),
        number(final.get("total_cost_usd")),
    )
    cached = count(final.get("total_cached_tokens")) or 0
    if (
        stated.input is not None
        and (cache_left_out or cached > stated.input)
        and stated.input != as_written.input
    ):
        stated = stated._replace(input=stated.input + cached)
    if repeats and stated.output == as_written.output:
        stated = Usage(None, None, stated.cost if cost is None else None)
    if whole := _drop_run_total(read.steps, stated):
        counted = whole._replace(cost=cost)

    before = Usage.sum(earlier)
    return Usage(
        _added(stated.input, counted.input, before.input),
        _added(stated.output, counted.output, before.output),
        _added(stated.cost, counted.cost, before.cost),
    )


def _added[N: (int, float)](stated: N | None, counted: N | None, before: N | None) -> N | None:
    """A continuation's stated total may run on from the files before it."""
    if not stated:
        return counted
    if before and stated >= before + (counted or 0):
        return stated - before
    return (counted or stated) if before else stated


def _count(metrics: list[tuple[Step, Json]]) -> bool:
    """One prompt smaller than its cache shows that this producer leaves the cache out of all of them."""
    rows = [
        (step, count(m.get("prompt_tokens")), count(m.get("cached_tokens")) or 0, m) for step, m in metrics
    ]
    left_out = any(prompt is not None and cached > prompt for _, prompt, cached, _ in rows)
    for step, prompt, cached, written in rows:
        if left_out:
            prompt = (
                (prompt or 0) + cached + (count(at(written, "extra", "cache_creation_input_tokens")) or 0)
            )
        output = count(written.get("completion_tokens"))
        # No prompt is empty: a zero is a server that did not say.
        step.input_tokens = prompt or None
        step.output_tokens = output if prompt or output else None
    return left_out


def _drop_repeats(steps: list[Step]) -> set[int]:
    """A reply that was split into several steps has its usage on each. The first keeps it."""
    repeats, first = set(), None
    for previous, step in zip([None, *steps], steps, strict=False):
        if step.source is not Source.AGENT:
            first = None
        elif (
            first
            and previous
            and step.input_tokens == first.input_tokens
            and _same_reply(first, previous, step)
        ):
            first.output_tokens = max(first.output_tokens or 0, step.output_tokens or 0)
            step.input_tokens = step.output_tokens = None
            repeats.add(id(step))
        elif step.input_tokens:
            first = step
    return repeats


def _same_reply(first: Step, previous: Step, step: Step) -> bool:
    if previous.stop is Stop.OUTPUT_LENGTH or previous.feedback:
        return False
    if not previous.calls or (step.timestamp and step.timestamp == previous.timestamp):
        return True
    return (
        bool(step.calls)
        and not step.message
        and not step.reasoning
        and step.output_tokens == first.output_tokens
    )


def _drop_run_total(steps: list[Step], stated: Usage) -> Usage | None:
    """The whole run's figures on its last reply would pass for one huge prompt."""
    replies = [step for step in steps if step.source is Source.AGENT]
    measured = [step for step in replies if step.input_tokens]
    if not measured or not any(step.calls for step in replies if step.number < measured[-1].number):
        return None
    *others, last = measured
    rest = Usage.of(others)
    alone = not others and (last.input_tokens == stated.input or (not stated.input and last is replies[-1]))
    summed = len(others) > 2 and (last.input_tokens, last.output_tokens) == (rest.input, rest.output)
    if not (alone or summed or (others and last.input_tokens == stated.input)):
        return None
    whole = Usage(last.input_tokens, last.output_tokens, None)
    last.input_tokens = last.output_tokens = last.cost_usd = None
    return whole
