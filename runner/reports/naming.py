"""From the two names that a person types to the two sides of a comparison."""

import shlex
from pathlib import Path

from store.db.database import Store
from store.queries import scores
from store.queries.names import Ambiguous, find_job
from store.records import UserError
from store.text import one_line
from tui.reports.blocks import some
from tui.reports.sides import Side, jobs, variant_of, variants


def find_sides(store: Store, first: str, second: str) -> tuple[Side, Side]:
    whole = jobs(scores.arms(store))
    ours, theirs = (_candidates(store, whole, text) for text in (first, second))
    # Variants' names recur from job to job, so one job that has both is the one meant.
    together = [(a, b) for a in ours for b in theirs if a.arms[0].job_id == b.arms[0].job_id]
    a, b = together[0] if len(together) == 1 else (_only(first, ours), _only(second, theirs))
    if set(a.arms) & set(b.arms):
        raise UserError(
            f"{one_line(a.name)} and {one_line(b.name)} hold the same trials. Name two that differ."
        )
    return a, b


def find_experiment(store: Store, text: str) -> int:
    """A job of several variants is no experiment, and the message says how to compare those."""
    job_id = find_job(store, text)
    if store.query("select 1 from pairs where job_id = ? limit 1", [job_id]):
        return job_id
    job = jobs(scores.arms(store)).get(job_id)
    if job and len(sides := variants(job)) > 1:
        two = [f"{text}:{variant_of(side.arms[0])}" for side in sides[:2]]
        raise UserError(f"{text} has {len(sides)} variants. Name two: runner compare {shlex.join(two)}")
    return job_id


def _candidates(store: Store, whole: dict[int, Side], text: str) -> list[Side]:
    """A job; else a variant in any job; else JOB:VARIANT, where either part may hold colons of its own."""
    try:
        job_id = find_job(store, text)
    except Ambiguous:
        raise
    except UserError:
        if found := [side for job in whole.values() for side in _named(job, text)]:
            return found
        for at in (at for at, character in enumerate(text) if at and character == ":"):
            start = text[:at]
            if Path(start).is_dir() or any(
                start in (job.arms[0].job, str(n), f"id:{n}") for n, job in whole.items()
            ):
                return [_variant(_job(whole, find_job(store, start), start), text[at + 1 :])]
        names = [one_line(side.name) for job in whole.values() for side in _choices(job)]
        known = some(sorted(names, key=lambda name: text not in name), 8)
        raise UserError(
            f"No job or variant is named {text!r}. The store has: {known or 'no attempts'}."
        ) from None
    return [_job(whole, job_id, text)]


def _choices(job: Side) -> list[Side]:
    return variants(job) if len(variants(job)) > 1 else [job]


def _named(job: Side, variant: str) -> list[Side]:
    return [side for side in variants(job) if variant_of(side.arms[0]) == variant]


def _job(whole: dict[int, Side], job_id: int, text: str) -> Side:
    if job_id not in whole:
        raise UserError(f"The job {text!r} holds no attempts, only oracle checks or branches.")
    return whole[job_id]


def _variant(job: Side, variant: str) -> Side:
    if found := _named(job, variant):
        return found[0]
    known = some([one_line(variant_of(side.arms[0])) for side in variants(job)], 8)
    raise UserError(f"{one_line(job.name)} has no variant {variant!r}. It has: {known}.")


def _only(text: str, found: list[Side]) -> Side:
    if len(found) > 1:
        choices = some([f"{side.arms[0].job_id}:{text} in {one_line(side.arms[0].job)}" for side in found], 8)
        raise UserError(f"{len(found)} jobs have a variant {text!r}. Write it as JOB:VARIANT: {choices}.")
    return found[0]
