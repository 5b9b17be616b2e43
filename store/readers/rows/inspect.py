"""Inspect's samples. An `.eval` log is a zip of them, and a `.json` log lists them."""

import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from store.readers import tree
from store.readers.atif import read_document
from store.readers.compression import MAX_BYTES, damage
from store.readers.files import Files, Unreadable, parse_json
from store.readers.native.chat import messages_in, steps_of, tokens_in
from store.readers.rows.fields import score
from store.readers.rows.plain import crash_of
from store.readers.rows.splitting import TOO_LARGE
from store.readers.rows.streams import opened
from store.readers.values import Json, at, content, mapping, mappings, moment, name, number, text, total
from store.records import Stop, Trial, Verifier

if TYPE_CHECKING:
    from zipfile import ZipFile

SUFFIX = ".eval"
_SAMPLE = re.compile(r"samples/(.*_epoch_\d+)(?:/sample)?\.json", re.DOTALL)
_ATTACHMENT = "attachment://"
_LIMITS = {
    "context": Stop.CONTEXT_OVERFLOW,
    "time": Stop.WALL_CLOCK,
    "working": Stop.WALL_CLOCK,
    "token": Stop.COST,
    "cost": Stop.COST,
    "operator": Stop.CANCELLED,
}


def is_sample(row: Json) -> bool:
    return row.keys() >= {"id", "epoch", "input", "target"}


def header_of(path: str) -> Json:
    """A log that is still being written has only its journal."""
    names = _zip(path, tree.version(path)).namelist()
    for entry in ("header.json", "_journal/start.json"):
        if entry in names:
            return mapping(parse_json(entry, read_entry(path, entry)))
    raise Unreadable("not an Inspect log: it has no header")


def entries(path: str) -> Iterator[tuple[str, str, int, int]]:
    """Each sample's name, entry, size and checksum. Of a sample that was logged again, the last."""
    for info in {info.filename: info for info in _zip(path, tree.version(path)).infolist()}.values():
        if sample := _SAMPLE.fullmatch(info.filename):
            yield sample[1], info.filename, info.file_size, info.CRC


def read_entry(path: str, entry: str) -> bytes:
    archive = _zip(path, tree.version(path))
    try:
        if archive.getinfo(entry).file_size <= MAX_BYTES:
            with archive.open(entry) as file:
                return file.read(MAX_BYTES)
    except Exception as error:
        raise Unreadable(f"{entry}: {damage(error)}") from error
    raise Unreadable(f"{entry}: {TOO_LARGE}")


@lru_cache(maxsize=1)
def _zip(path: str, version: tuple[int, ...]) -> "ZipFile":
    if TYPE_CHECKING or sys.version_info >= (3, 14):
        from zipfile import ZipFile
    else:
        from backports.zstd.zipfile import ZipFile
    try:
        return ZipFile(opened(path) if tree.source_of(path) else path)
    except Exception as error:
        raise Unreadable(damage(error)) from error


def read_sample(sample: Json, files: Files, source: str, trial: Trial) -> None:
    # What a scorer's model said is among the events too, but answers none of the sample's messages.
    calls = [event for event in mappings(sample.get("events")) if event.get("event") == "model"]
    facts = {text(at(choice, "message", "id")): _facts(call, choice) for call, choice in _choices(calls)}
    facts.pop("", None)
    attachments = mapping(sample.get("attachments"))
    messages = messages_in(_resolved(sample.get("messages") or sample.get("input"), attachments))
    own = [known for message in messages if (known := facts.get(text(message.get("id"))))]
    steps = steps_of([message | facts.get(text(message.get("id")), {}) for message in messages])
    agent = {"tool_definitions": [tool for known in own[-1:] for tool in mappings(known["tools"])]}
    read_document({"agent": agent, "steps": steps}, files, source, trial)

    trial.task, trial.harbor_id = name(sample.get("id")), name(sample.get("uuid"))
    sandbox = sample.get("sandbox")
    trial.backend = name(sandbox[0] if isinstance(sandbox, list) and sandbox else at(sandbox, "type"))
    used = list(mapping(sample.get("model_usage")).values())
    trial.input_tokens = total([tokens_in(usage)[0] for usage in used]) or trial.input_tokens
    trial.output_tokens = total([tokens_in(usage)[1] for usage in used]) or trial.output_tokens
    trial.cost_usd = total([number(at(usage, "total_cost")) for usage in used])
    trial.started_at = moment(sample.get("started_at")) or trial.started_at
    trial.duration_s = number(sample.get("total_time")) or trial.duration_s
    _read_scores(mapping(sample.get("scores")), attachments, trial)
    if limit := mapping(sample.get("limit")):
        kind = text(limit.get("type"))
        trial.stop = _LIMITS.get(kind, Stop.ROUNDS)
        trial.stop_detail = text(limit.get("reason")) or f"{kind} limit: {name(limit.get('limit'))}"
    elif not sample.get("error") and trial.stop is None:
        # Its solver came to an end, though `react` takes the closing `submit` call out of the messages.
        trial.stop = Stop.FINISHED
    if error := sample.get("error"):
        trial.crash = crash_of(error)


def _choices(calls: list[Json]) -> Iterator[tuple[Json, Json]]:
    return ((call, choice) for call in calls for choice in mappings(at(call, "output", "choices")))


def _facts(call: Json, choice: Json) -> Json:
    reason = choice.get("stop_reason")
    return {
        "usage": at(call, "output", "usage"),
        "timestamp": call.get("completed") or call.get("timestamp"),
        "stop_reason": Stop.CONTEXT_OVERFLOW.value if reason == "model_length" else reason,
        "tools": call.get("tools"),
    }


def _resolved(value: Any, attachments: Json) -> Any:
    """Long texts are kept once, under their hashes. An image's data stays out."""
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    return value


def _read_scores(scores: Json, attachments: Json, trial: Trial) -> None:
    """The first scorer gives the reward, as it gives Inspect's own headline."""
    rewards, notes = {}, []
    for scorer, given in scores.items():
        value = at(given, "value")
        rewards[text(scorer)] = score(value)
        rewards |= {text(f"{scorer}.{key}"): score(part) for key, part in mapping(value).items()}
        why = content(_resolved(at(given, "explanation"), attachments))
        notes.append(f"{text(scorer)}: {content(value)}\n{why}".strip())
    trial.reward = next(iter(rewards.values()), None)
    trial.verifier = Verifier(bool(scores), "\n\n".join(notes), [], rewards)
