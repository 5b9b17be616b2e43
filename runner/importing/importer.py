"""Importing paths into a store."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import batched, chain
from pathlib import Path

from rules.own_rules import ALL_RULES
from runner.importing.own_tags import adopt_tags
from runner.importing.postponed import Request, postpone
from runner.importing.reading import Order, on_all_cores, parcels, read_all
from runner.importing.rulebook import Rulebook
from runner.importing.settings import adopt_settings
from runner.importing.versions import readers_version, rules_version
from store.db.database import Store, StoreBusy
from store.readers import Found, discover, read, tree
from store.readers.discovery import Recall, Skip, refusal
from store.readers.files import located
from store.readers.values import text
from store.writing.groups import regroup_changed
from store.writing.labels import link_named_labels
from store.writing.own_tags import apply_tags
from store.writing.plans import save_plans
from store.writing.row_jobs import job_keys
from store.writing.rows import Reading
from store.writing.saving import Saved, remove_trial_at, save
from store.writing.sources import SourceState, copied_lines, doubted_copies, known_sources
from store.writing.stale import (
    broken_tasks,
    keep_rules,
    review_again,
    save_renewed,
    set_window,
    stale_trials,
    tested_elsewhere,
    text_sizes,
)

_log = logging.getLogger(__name__)

# A transaction of this size holds the store for under a second.
_TRANSACTION_BYTES = 40 * 2**20
_LEAST_TRIAL_BYTES = _TRANSACTION_BYTES // 1000
_RENEWED_AT_ONCE = 200
# What renewing a trial costs beyond its text, in bytes that take as long to import.
_RENEWAL_BYTES = 100_000
_INSIDE = ("/agent/", "/steps/", "/artifacts/trajectory.json")

type _Fates = dict[str, tuple[Saved, str | None]]
"""By path: what became of the trial there, and its problem."""


type Progress = Callable[[int, int], None]
"""Called with the number of trials done, and the number to do."""


@dataclass(slots=True)
class Problem:
    path: str
    cause: str


@dataclass(slots=True)
class ImportResult:
    found: int = 0
    new: int = 0
    updated: int = 0
    unchanged: int = 0
    problems: list[Problem] = field(default_factory=list)


def import_paths(
    store: Store, paths: Sequence[Path], context_window: int | None = None, progress: Progress | None = None
) -> ImportResult:
    """If the store is held, the paths are noted, and the next command imports them."""
    roots = [located(Path(path).expanduser()) for path in paths]
    try:
        return import_now(store, roots, context_window, progress)
    except StoreBusy as busy:
        try:
            postpone(store, Request([str(root) for root in roots], context_window))
        except OSError:
            raise busy from None
        raise StoreBusy(f"{busy} The next command will catch up on this import.") from busy


def import_now(
    store: Store, roots: Sequence[Path], window: int | None, progress: Progress | None
) -> ImportResult:
    skipped = {str(root): cause for root in roots if (cause := refusal(root))}
    # Only what this import casts doubt on is read again: a stranger's store must not name files to read.
    doubted = set(doubted_copies(store))
    fates = _import(
        store, [root for root in roots if str(root) not in skipped], window, progress, skipped.__setitem__
    )
    if copies := [Path(path) for path in doubted_copies(store) if path not in doubted and tree.exists(path)]:
        fates |= _import(store, copies, None, None, skipped.__setitem__)
    if window:
        _give_window(store, fates, window)
    link_named_labels(store)
    renew_findings(store)
    account = ImportResult(
        len(fates), problems=[Problem(text(path), text(cause)) for path, cause in skipped.items()]
    )
    for path, cause in skipped.items():
        _log.debug("skipped %s: %s", path, cause)
    for path, fate in fates.items():
        _count(account, path, *fate)
    return account


def _import(
    store: Store, roots: Sequence[Path], window: int | None, progress: Progress | None, skip: Skip
) -> _Fates:
    with store.burst():
        adopt_tags(store)
        _keep_rules(store)
        rulebook = _rulebook(store)
    finds = discover(roots, skip, _recall(store, roots), rulebook.settings.rows)
    found_at = {text(found.path): found for found in finds}
    known = known_sources(store, list(found_at))
    orders, fates = _changed(found_at, known, window, job_keys(store, found_at.values()))
    if copied := copied_lines(store, (text(order.found.path) for order in orders)):
        orders = [order._replace(copied_lines=copied.get(text(order.found.path))) for order in orders]
    _log.debug("found %d trials, of which %d are to be read", len(found_at), len(orders))
    report = progress or (lambda done, total: None)
    report(done := 0, len(orders))
    rulebook = rulebook.expecting(read(order.found) for order in orders if order.found.seems_oracle)
    for parcel in parcels(read_all(orders, rulebook), _weight, _TRANSACTION_BYTES):
        for reading, saved in zip(parcel, save(store, parcel), strict=True):
            fates[reading.rows.trial["path"]] = saved, reading.rows.trial["problem"]
            _log.debug("read %s: %s", reading.rows.trial["path"], saved.name.lower())
        report(done := done + len(parcel), len(orders))
    # While a trial was half copied, one of its logs or stages may have passed for a trial of its own.
    for path in known.keys() - found_at.keys():
        if any(path.rpartition(part)[0] in found_at for part in _INSIDE) and os.path.lexists(path):
            remove_trial_at(store, Path(path))
    save_plans(store, (path for path, found in found_at.items() if not found.recalled))
    return fates


def _recall(store: Store, roots: Sequence[Path]) -> Recall:
    """One query for all the archives, and none where there is no archive."""

    @cache
    def stamps() -> dict[str | None, dict[str, str]]:
        by_source: dict[str | None, dict[str, str]] = defaultdict(dict)
        places = [text(tree.source_of(str(root)) or str(root)) for root in roots]
        for path, state in known_sources(store, places).items():
            version, _, stamp = state.stamp.partition(" ")
            if version == readers_version():
                by_source[tree.source_of(path)][path] = stamp
        return by_source

    return lambda source: stamps()[source]


def _weight(reading: Reading) -> int:
    """Many short steps take more memory than their rows' bytes show, so the files count too."""
    return max(reading.row_bytes, reading.size // 2, _LEAST_TRIAL_BYTES)


def renew_findings(store: Store, progress: Progress | None = None) -> None:
    """Review again, from the store alone, the trials that new rules, settings or oracles bear on."""
    with store.burst():
        regroup_changed(store)
        tags = adopt_tags(store)
        stale = _stale(store)
    if stale:
        _review(store, stale, progress)
        # A new pass threshold can change the oracles' outcomes, and those other trials' tags.
        with store.burst():
            stale = _stale(store)
        if stale:
            _review(store, stale, progress)
    apply_tags(store, tags)


def _stale(store: Store) -> list[int]:
    stale = stale_trials(store, rules_version(adopt_settings(store)))
    # A write now shows a held store before any work is done for it.
    _keep_rules(store, always=bool(stale))
    return stale


def _review(store: Store, stale: Sequence[int], progress: Progress | None) -> None:
    _log.debug("Renewing the findings of %d trials", len(stale))
    sizes, done = text_sizes(store, stale), 0
    batches = (
        parcels(ids, sizes.__getitem__, _TRANSACTION_BYTES) for ids in batched(sizes, _RENEWED_AT_ONCE)
    )
    work = partial(review_again, store, _rulebook(store).renewed)
    cost = sum(sizes.values()) + _RENEWAL_BYTES * len(sizes)
    for renewed in on_all_cores(work, chain.from_iterable(batches), cost):
        if progress:
            progress(done, len(stale))
        save_renewed(store, renewed)
        done += len(renewed)


def _rulebook(store: Store) -> Rulebook:
    settings = adopt_settings(store)
    return Rulebook(settings, rules_version(settings), broken_tasks(store), tested_elsewhere(store))


def _keep_rules(store: Store, always: bool = False) -> None:
    declared = [
        (r.id, r.family, r.title, r.question, r.explanation, [*r.judges], r.blames, r.rank)
        for r in ALL_RULES.values()
    ]
    keep_rules(store, sorted(declared), always=always)


def _changed(
    found_at: Mapping[str, Found],
    known: Mapping[str, SourceState],
    window: int | None,
    keys: Mapping[str, str],
) -> tuple[list[Order], _Fates]:
    """The trials to read, and the others."""
    orders: list[Order] = []
    fates: _Fates = {}
    for path, found in found_at.items():
        stamp, state = f"{readers_version()} {found.stamp}", known.get(path)
        key = keys.get(found.row.file.path) if found.row else None
        if key and not tree.source_of(path):
            stamp += key[-8:]  # A row that has not changed may now be one of another job.
        if not state or state.stamp != stamp or (state.home != path and not tree.exists(state.home)):
            orders.append(Order(found, stamp, window or (state.given_window if state else None), key))
        else:
            fates[path] = Saved.UNCHANGED, state.problem
    return orders, fates


def _give_window(store: Store, fates: _Fates, window: int) -> None:
    """To the trials that were not stored anew with it."""
    known = known_sources(store, list(fates))
    if lacking := [path for path in fates if path in known and known[path].given_window != window]:
        set_window(store, [known[path].trial_id for path in lacking], window)
        fates |= {
            path: (Saved.UPDATED, fates[path][1]) for path in lacking if fates[path][0] is not Saved.KEPT
        }


def _count(account: ImportResult, path: str, saved: Saved, problem: str | None) -> None:
    account.new += saved is Saved.NEW
    account.updated += saved is Saved.UPDATED
    account.unchanged += saved in (Saved.UNCHANGED, Saved.KEPT)
    if saved is Saved.KEPT:
        cause = problem or "these files lack something that is stored, or add nothing to it"
        problem = f"{cause}; the stored trial was kept"
    if problem:
        account.problems.append(Problem(path, problem))
