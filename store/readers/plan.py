"""What a job set out to run: from our own plan, or else Harbor's result, lock or config."""

import glob
import re
from collections import Counter

from store.readers import layout
from store.readers.files import Files
from store.readers.result import agent_and_model
from store.readers.values import Json, at, count, mapping, mappings, name, number, text
from store.records.scores import Share
from store.sidecar import PLAN_FILE

_LOCK = "lock.json"
_SHARD = re.compile(r"shard-\d+-of-\d+")
_MOST_TRIALS = 2**31


def read_plan(folder: str) -> list[Share]:
    """Empty where the folder records no plan."""
    files = Files.of(folder, layout.RESULT, layout.CONFIG, _LOCK, PLAN_FILE)
    result, config = files.optional_json(layout.RESULT), files.optional_json(layout.CONFIG)
    if own := _of_batch(files.optional_json(PLAN_FILE)):
        return own
    total, agents = _size(result.get("n_total_trials")), mappings(config.get("agents"))
    if not (total and agents) and (locked := mappings(files.optional_json(_LOCK).get("trials"))):
        total, agents = total or len(locked), [mapping(trial.get("agent")) for trial in locked]
    total = total or _size(_tasks(config) * (count(config.get("n_attempts")) or 1) * (len(agents) or 1))
    # Harbor gives every agent the same tasks and attempts.
    actors = Counter(map(agent_and_model, agents or [{}]))
    scores = mapping(at(result, "stats", "evals"))
    shard = next(reversed(_SHARD.findall(folder)), "")
    return [
        Share(total * n // actors.total(), None, *actor, shard, _mean(scores, actor, len(actors) == 1))
        for actor, n in actors.items()
        if total
    ]


def _size(value: object) -> int:
    return size if (size := count(value) or 0) < _MOST_TRIALS else 0


def _of_batch(plan: Json) -> list[Share]:
    shard, shares = name(plan.get("shard")) or "1/1", []
    for variant in mappings(plan.get("variants")):
        names = name(variant.get("name")), name(variant.get("agent")), name(variant.get("model"))
        shares += [
            Share(_size(variant.get("trials")), *names),
            Share(-_size(variant.get("skipped")), *names, shard),
        ]
    return shares


def _tasks(config: Json) -> int:
    """0 unless the config names every task."""
    size = len(mappings(config.get("tasks")))
    for dataset in mappings(config.get("datasets")):
        names = dataset.get("task_names")
        if not isinstance(names, list) or not names or dataset.get("exclude_task_names"):
            return 0
        if any(glob.has_magic(text(each)) for each in names):
            return 0
        size += min(len(names), count(dataset.get("n_tasks")) or len(names))
    return size


def _mean(scores: Json, actor: tuple[str | None, str | None], alone: bool) -> float | None:
    """None where the agent has several scores, one for each dataset."""
    start = "__".join(filter(None, actor)) + "__"
    own = [score for key, score in scores.items() if alone or key.startswith(start)]
    metrics = mappings(at(own[0], "metrics")) if len(own) == 1 else []
    return next((number(metric["mean"]) for metric in metrics if "mean" in metric), None)
