"""Storing what jobs set out to run."""

from collections import Counter
from collections.abc import Iterable

from store.db.database import Store
from store.db.schema import append
from store.readers.plan import read_plan
from store.records.scores import Share
from store.writing.groups import regroup

_COLUMNS = ", ".join(Share._fields)


def save_plans(store: Store, trial_paths: Iterable[str]) -> None:
    """Those of the folders that these stored trials lie in. A plan whose files are gone stays."""
    samples = {path.rpartition("/")[0]: path for path in trial_paths}
    plans = {path: plan for folder, path in samples.items() if (plan := read_plan(folder))}
    if not plans:
        return
    parts: dict[tuple[int, str], list[Share]] = {}
    stored: dict[tuple[int, str], Counter[Share]] = {}
    with store.burst():
        jobs = store.query(
            "select path, job_id from stored.sources join stored.trials using (trial_id, path) "
            "where path in (select unnest(?::text[])) order by all",
            [list(plans)],
        )
        stored_rows = store.query(f"select job_id, {_COLUMNS} from stored.plans")
    for path, job_id in jobs:
        for part in {share.part for share in plans[path]}:
            parts[job_id, part] = [share for share in plans[path] if share.part == part]
    for job_id, *fields in stored_rows:
        share = Share(*fields)
        stored.setdefault((job_id, share.part), Counter())[share] += 1
    changed = {key: shares for key, shares in parts.items() if Counter(shares) != stored.get(key)}
    if not changed:
        return
    with store.writing() as cursor:
        cursor.execute(
            "delete from stored.plans where (job_id, part) in (select unnest(?::int[]), unnest(?::text[]))",
            [[job_id for job_id, _ in changed], [part for _, part in changed]],
        )
        # A batch that now plans by variant no longer needs the bare totals that its shards wrote.
        by_variant = [job_id for (job_id, _), shares in changed.items() if shares[0].variant]
        cursor.execute(
            "delete from stored.plans where variant is null and job_id in (select unnest(?::int[]))",
            [by_variant],
        )
        rows = ((job_id, *share) for (job_id, _), shares in changed.items() for share in shares)
        append(cursor, "plans", rows, ["job_id", *Share._fields])
        regroup(cursor, [job_id for job_id, _ in changed])
