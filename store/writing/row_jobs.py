"""Which job a file of rows is.

Rows have no ids, and two models can give the same answer to the letter. So equal rows are one trial only in
two versions of one file: a copy, or one that has grown or been sorted. The versions share a job's key.
"""

from collections import defaultdict
from collections.abc import Iterable

from xxhash import xxh3_128_hexdigest

from store.db.database import Store
from store.readers import Found
from store.readers.values import text

ROWS = "rows:"
"""How the keys of such jobs begin."""


def job_keys(store: Store, found: Iterable[Found]) -> dict[str, str]:
    """By the file's path. `found` holds all of a file's rows, changed or not."""
    files: dict[str, list[Found]] = defaultdict(list)
    for each in found:
        if each.row and not each.row.file.job.key:
            files[each.row.file.path].append(each)
    if not files:
        return {}
    digests = {path: {each.row.digest for each in rows if each.row} for path, rows in files.items()}
    held: dict[str, set[str]] = defaultdict(set)
    members: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for key, path, digest in store.query(
        f"""
        with known as (
            select j.key, s.path, split_part(digest, '-', 1) as digest
            from stored.jobs j join stored.trials using (job_id) left join stored.sources s using (trial_id)
            where starts_with(j.key, '{ROWS}')
        )
        from known where key in (
            select key from known where digest in (select unnest(string_split(?, ' ')))
                or regexp_replace(path, '/[^/]*$', '') in (select unnest(?::text[]))
        )
        """,
        [" ".join(map(" ".join, digests.values())), list(map(text, files))],
    ):
        held[key].add(digest)
        members[(path or "").rpartition("/")[0]][key].add(path)
    keys = {}
    for path, rows in files.items():
        own = digests[path]
        versions = (key for key, theirs in held.items() if own <= theirs or theirs <= own)
        keys[path] = (
            _written_over({text(each.path) for each in rows}, members[text(path)])
            or next(versions, None)
            or ROWS + xxh3_128_hexdigest("".join(sorted(own)).encode())
        )
        held[keys[path]] |= own
    return keys


def _written_over(paths: set[str], before: dict[str, set[str]]) -> str | None:
    """In its old place a file may also be edited, or scored again. With few runs left, it is another."""
    shared = [(len(paths & theirs), min(len(paths), len(theirs)), key) for key, theirs in before.items()]
    common, fewer, key = max(shared, default=(0, 1, None))
    return key if 2 * common >= fewer else None
