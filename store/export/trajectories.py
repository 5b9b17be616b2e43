"""Trials as ATIF files, which `runner import` reads back with their verdicts."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from store.atif import to_atif
from store.export.masking import mask, mask_all
from store.export.target import draft_of
from store.records import StoredTrial, UserError


def atif_text(stored: StoredTrial, *, masked: bool) -> str:
    """In ASCII, which is safe to print."""
    trial = stored.trial
    document = to_atif(trial)
    document["extra"]["original"] = {"key": trial.exported_from or trial.key, "digest": trial.digest}
    document["extra"]["review"] = {
        "outcome": stored.review.outcome,
        "ended_by": stored.review.ended_by,
        "claim": stored.claim,
        "owner": stored.owner,
        "tags": [asdict(tag) for tag in stored.tags],
    }
    return json.dumps(mask_all(document) if masked else document, indent=1) + "\n"


def write_folder(trials: Iterable[StoredTrial], folder: Path, *, masked: bool) -> int:
    """One folder a job and one file a trial. Returns how many were written."""
    jobs: dict[int, str] = {}
    taken: set[str] = set()
    written = 0
    for stored in trials:
        if stored.job_id not in jobs:
            jobs[stored.job_id] = _free_name("", stored.trial.job.name, stored.job_id, taken)
        job = folder / jobs[stored.job_id]
        if job.is_symlink():
            raise UserError(f"{job} is a link, which may lead out of {folder}. Export to a new folder.")
        name = _free_name(job.name, stored.trial.name, stored.trial_id, taken)
        with draft_of(job / f"{name}.atif.json") as draft:
            draft.write_text(atif_text(stored, masked=masked))
        written += 1
    return written


def _free_name(parent: str, wanted: str, number: int, taken: set[str]) -> str:
    """Names are a stranger's: they may hold slashes, repeat, or differ only in case."""
    safe = re.sub(r"[^\w.+=@-]", "_", mask(wanted)).lstrip(".-")
    name = safe.encode()[:160].decode(errors="ignore") or str(number)
    while f"{parent}/{name}".casefold() in taken:
        name += f"-{number}"
    taken.add(f"{parent}/{name}".casefold())
    return name
