"""The rows of a file, from one pass over it.

A row is known by what it says and never by its place, so a file may grow or be sorted. Its member, the last
part of its path, is a hash of the run alone, which stays the same when the run is scored again.
"""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

import msgspec
from xxhash import xxh3_128_hexdigest, xxh32_intdigest

from store.readers import terminal_bench, tree
from store.readers.compression import plain_name
from store.readers.files import Files, Unreadable, parse_json
from store.readers.native.chat import messages_in, role_of
from store.readers.rows import inspect, streams
from store.readers.rows.fields import WHOLE, conversation_in, flattened, has_reply, named, reward_in, task_in
from store.readers.rows.fields import values as field_values
from store.readers.rows.splitting import TOO_LARGE, Piece, pieces
from store.readers.swe_bench import is_instance
from store.readers.values import Json, at, mapping, name, text
from store.records import Job
from store.records.row_fields import USUAL_FIELDS, RowFields

_STOCK_NAMES = re.compile(
    r"results?|outputs?|rollouts?|traces|trajectories|data|(?:train|test)(?:-\d+-of-\d+)?"
)
_TAU_MODEL = re.compile(r"(?:tool-calling|act|react|few-shot)-(.+)-\d\.\d+_range.*|(.+)-(?:airline|retail)")
_NEIGHBOURS = ("metadata.json", terminal_bench.METADATA)
_COULD_BE = {"reward": re.compile(""), "task": re.compile(r"(?i)(?:id|key|name|index|task|problem|case)\Z")}
_GIVE_UP = 1000
_NAMED = 3
_FIELDS_SHOWN = 30


@dataclass(slots=True)
class RowFile:
    """What its rows share. Of a header only these names are kept, since the rest may hold keys."""

    path: str
    fields: RowFields
    job: Job
    agent: str | None = None
    model: str | None = None
    backend: str | None = None
    run_id: str | None = None


class Row(NamedTuple):
    file: RowFile
    member: str
    digest: str
    """Of all that it says. Rows that are alike in one file are told apart by their number."""
    start: int | str
    """Its place in the stream, or its entry in a zip."""
    length: int
    checksum: int = 0
    instance: str | None = None
    """The SWE-bench instance whose report may give the verdict that the row lacks."""
    trial_folder: str | None = None
    """Where Terminal-Bench keeps more of this trial, from the file's folder."""


@dataclass(slots=True)
class Listing:
    rows: list[Row] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    is_one_run: bool = False
    """The whole file is one conversation, and so a log like any other."""
    fields_seen: str = ""
    """Of something that was no row."""


_listings: dict[str, tuple[object, Listing]] = {}


def list_rows(path: str, fields: RowFields) -> Listing:
    """Kept for the reviewer, which searches again and again."""
    beside = Files.of(path.rpartition("/")[0], *_NEIGHBOURS)
    state = tree.version(path), fields, beside.stamp()
    if path not in _listings or _listings[path][0] != state:
        _listings[path] = state, _Lister(path, fields, beside).run()
    return _listings[path][1]


def describe(file: RowFile, header: Json) -> None:
    """From the object around the rows, or a file beside them."""
    log, tau = mapping(header.get("eval")), mapping(at(header, "info", "agent_info"))
    settings = [header, mapping(header.get("config")), mapping(header.get("metadata"))]
    models = [
        log.get("model"),
        tau.get("llm"),
        *(each.get("model") or each.get("model_name") for each in settings),
    ]
    agents = [tau.get("implementation"), header.get("agent_name"), header.get("agent"), log.get("solver")]
    file.model = next(filter(None, map(name, models)), file.model)
    file.agent = next(filter(None, map(name, agents)), file.agent)
    if environment := name(header.get("env_id")):
        # verifiers names a run's folder with a hash alone.
        file.agent, file.job.name = "verifiers", f"{environment}-{file.job.name}"
    elif log:
        file.agent, file.backend = file.agent or "inspect", name(at(log, "sandbox", "type"))
        file.run_id = name(log.get("task_id")) or name(log.get("run_id"))
        # A retry writes a new log under the same id, with the samples that had finished.
        file.job.key = file.run_id and f"inspect:{file.run_id}"
    elif "agent_name" in header and "uuid" in header:
        file.job.key, file.job.path = name(header["uuid"]), file.job.path.rpartition("/")[0]


def is_run(row: Json, messages: list[Json], fields: RowFields) -> bool:
    """A row of prompts alone is an input. One that broke before any reply is still an attempt."""
    if has_reply(messages):
        return True
    ended = reward_in(row, fields) is not None or any(field_values(row, "error", fields))
    if not ended or any(has_reply(messages_in(value)) for value in row.values()):
        return False  # The replies, if any, are under a name that the user must give.
    return bool(messages or (task_in(row, fields) and any(not row.get(key, True) for key in WHOLE)))


def fields_of(row: Json) -> str:
    names = [
        f"{key}.{inner}" if inner else key
        for key, value in row.items()
        for inner in ([*value] if isinstance(value, dict) and 0 < len(value) <= _NAMED * 2 else [""])
    ]
    return text(", ".join(each[:60] for each in names[:_FIELDS_SHOWN])) + ", …" * (len(names) > _FIELDS_SHOWN)


def hashed(value: object) -> str:
    """The same however the JSON was spaced or its keys were ordered."""
    try:
        return xxh3_128_hexdigest(msgspec.json.encode(value, order="sorted"))
    except (ValueError, OverflowError):
        return xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())


class _Lister:
    def __init__(self, path: str, fields: RowFields, beside: Files) -> None:
        place = PurePosixPath(plain_name(path))
        title = place.parent.name if _STOCK_NAMES.fullmatch(place.stem) else place.stem
        self._file = RowFile(path, fields, Job(text(title), text(path)))
        self._stem, self._listing = place.stem, Listing()
        self._passed: dict[str | None, list[str]] = {}
        """Why each piece is no row, by the key of its list."""
        self._keys: set[str | None] = set()
        self._lacking = {"reward": "", "task": ""}
        """What no row has had so far, with the fields of the first."""
        for neighbour in _NEIGHBOURS:
            describe(self._file, beside.optional_json(neighbour))

    def run(self) -> Listing:
        listing = self._listing
        try:
            self._read_zip() if self._file.path.endswith(inspect.SUFFIX) else self._read_stream()
        except Unreadable as error:
            listing.problems.append(text(str(error)))
        passed = [cause for key in self._keys for cause in self._passed.get(key, ())]
        if passed:
            more = f"; and {len(passed) - _NAMED} more" * (len(passed) > _NAMED)
            listing.problems.append(f"skipped {'; '.join(passed[:_NAMED])}{more}")
        for what, seen in self._lacking.items():
            if seen:
                listing.problems.append(f"read, but no {what} was found: {how_to_name(what, seen)}")
        return listing

    def _read_zip(self) -> None:
        header = inspect.header_of(self._file.path)
        describe(self._file, header)
        chunked = 0
        for sample, entry, size, checksum in inspect.entries(self._file.path):
            if entry.endswith("/sample.json"):
                chunked += 1
            else:
                row = Row(self._file, sample.replace("/", "%2F"), f"{checksum:x}", entry, size)
                self._listing.rows.append(row)
        if chunked:
            raise Unreadable(f"{chunked} samples are in Inspect's chunked layout, which is not read")
        if not self._listing.rows:
            raise Unreadable(f"an Inspect log with no samples; its status is {name(header.get('status'))}")

    def _read_stream(self) -> None:
        file, listing = self._file, self._listing
        as_lines = plain_name(file.path).endswith((".jsonl", ".ndjson", ".parquet"))
        whole = WHOLE | {file.fields.messages, file.fields.prompt}
        try:
            for number, piece in enumerate(
                pieces(streams.chunks(file.path), named_as_lines=as_lines, whole=whole)
            ):
                self._add(piece)
                if listing.is_one_run or (number > _GIVE_UP and not listing.rows and not piece.key):
                    break
        finally:
            listing.is_one_run |= len(listing.rows) == 1 and self._keys == {None}
            self._number_rows()

    def _add(self, piece: Piece) -> None:
        listing, passed = self._listing, self._passed.setdefault(piece.key, [])
        try:
            if not piece.data:
                raise Unreadable(f"{piece.place}: {TOO_LARGE}")
            value = parse_json(piece.place, piece.data)
            row = flattened(value)
            known = self._identify(row)
        except Unreadable as error:
            passed.append(text(str(error)).partition(" at line ")[0])
            return
        except Exception as error:  # A shape that no reader foresaw must cost only this row.
            passed.append(f"{piece.place}: could not be read ({type(error).__name__})")
            return
        if known:
            self._keys.add(piece.key)
            checksum = xxh32_intdigest(piece.data) if piece.key is not None else 0
            listing.rows.append(
                Row(self._file, known[0], hashed(row), piece.start, piece.length, checksum, *known[1:])
            )
        elif piece.key in ("", "items", "conversations") and role_of(value) and not listing.rows:
            listing.is_one_run |= role_of(value) == "assistant"
        else:
            if piece.key is None:
                describe(self._file, row)
            else:
                passed.append(f"{piece.place}: no messages")
            if isinstance(value, dict) and (not listing.fields_seen or any(map(messages_in, row.values()))):
                listing.fields_seen = fields_of(row)

    def _identify(self, row: Json) -> tuple[str, str | None, str | None] | None:
        """Its member, instance and trial folder. None if it is no run."""
        fields = self._file.fields
        if inspect.is_sample(row):
            return f"{name(row['id'])}_epoch_{name(row['epoch'])}".replace("/", "%2F"), None, None
        if terminal_bench.is_result(row):
            trial = (name(row.get("trial_name")) or hashed(row)[:12]).replace("/", "%2F")
            folder = f"{name(row['task_id'])}/{trial}"
            return trial, None, None if ".." in folder.split("/") else folder
        messages = conversation_in(row, fields)
        if not is_run(row, messages, fields):
            return None
        if "traj" in row and not self._file.model and (match := _TAU_MODEL.fullmatch(self._stem)):
            self._file.model = text(match[1] or match[2])
        task, reward = task_in(row, fields), reward_in(row, fields)
        instance = task if reward is None and task and is_instance(task) else None
        for what, found in (
            ("reward", reward is not None or instance or "test_result" in row),
            ("task", task),
        ):
            if found:
                self._lacking.pop(what, None)
            elif self._lacking.get(what) == "" and any(map(_COULD_BE[what].search, row.keys() - WHOLE)):
                self._lacking[what] = fields_of(row)
        # With the usual names, so that a change to the setting moves no trial.
        run = [task_in(row, USUAL_FIELDS), named(row, "attempt", USUAL_FIELDS), messages]
        return hashed(run)[:12], instance, None

    def _number_rows(self) -> None:
        """Two attempts can be alike to the letter, and so can two models' answers."""
        rows, members, digests = self._listing.rows, Counter[str](), Counter[str]()
        for place in sorted(range(len(rows)), key=lambda place: rows[place].digest):
            row = rows[place]
            members[row.member] += 1
            digests[row.digest] += 1
            member = row.member if members[row.member] == 1 else f"{row.member}-{members[row.member]}"
            digest = hashed([row.digest, digests[row.digest], self._file.model])
            rows[place] = row._replace(member=member, digest=digest)


def how_to_name(what: str, seen: str) -> str:
    return (
        f'its fields are {seen}. In stepgrid.toml beside the store, name one under [rows]: {what} = "FIELD"'
    )
