"""Reading one row, or a file that is one conversation."""

from dataclasses import replace

from xxhash import xxh32_intdigest

from store.readers import swe_bench, terminal_bench
from store.readers.files import Files, Unreadable, parse_json
from store.readers.rows import inspect, plain, streams
from store.readers.rows.fields import flattened, named
from store.readers.rows.listing import Row, RowFile, describe, hashed, list_rows
from store.readers.values import Json, text
from store.records import Role, Trial
from store.records.row_fields import RowFields


def reports_of(row: Row) -> Files:
    """The files in which SWE-bench may have left its verdict on the row."""
    files = Files(row.file.path.rpartition("/")[0])
    if row.instance:
        swe_bench.add_report(files, row.instance, files.folder)
    return files


def read_row(row: Row, trial: Trial) -> Files:
    file, files = row.file, reports_of(row)
    trial.job = replace(file.job)
    written = flattened(parse_json(row.member, _data(row)))
    _read(written, file, files, row.member, trial)
    attempt = named(written, "attempt", file.fields) or row.member[:6]
    if not terminal_bench.is_result(written):
        trial.name = f"{trial.task}__{attempt}" if trial.task else row.member
    trial.digest = row.digest
    if inspect.is_sample(written):
        # Both forms of a log hold the same sample, in different bytes.
        trial.harbor_id = trial.harbor_id or (file.run_id and f"{file.run_id}/{text(row.member)}")
        trial.digest = hashed([trial.harbor_id or row.digest, trial.verifier.rewards, len(trial.steps)])
    elif files.entries and row.instance:
        swe_bench.read_report(files, row.instance, trial)
        # A verdict is part of the result, so that a report which is deleted takes nothing away.
        trial.digest += "" if trial.reward is None else f"-{trial.reward:g}"
    return files


def read_run(files: Files, source: str, fields: RowFields, trial: Trial) -> None:
    """tau2 can keep each run in a file, under `simulations`, with what they share above."""
    file = RowFile(files.path(source), fields, trial.job)
    if files.folder.endswith("/simulations"):
        describe(
            file, Files.of(files.folder.rpartition("/")[0], "results.json").optional_json("results.json")
        )
    is_lines = source.endswith((".jsonl", ".ndjson")) and len(lines := files.lines(source)) > 1
    written = lines if is_lines else parse_json(source, files.whole(source))
    _read(flattened(written), file, files, source, trial)


def _read(row: Json, file: RowFile, files: Files, source: str, trial: Trial) -> None:
    if inspect.is_sample(row):
        inspect.read_sample(row, files, source, trial)
    elif terminal_bench.is_result(row):
        terminal_bench.read_result(row, trial)
    else:
        plain.read_row(row, file.fields, files, source, trial)
    trial.agent, trial.model = trial.agent or file.agent, trial.model or file.model
    trial.backend = trial.backend or file.backend
    if trial.agent == "oracle":
        trial.role = Role.ORACLE


def _data(row: Row, *, again: bool = True) -> bytes:
    if isinstance(row.start, str):
        return inspect.read_entry(row.file.path, row.start)
    data = streams.read_at(row.file.path, row.start, row.length)
    if row.checksum in (0, xxh32_intdigest(data)):
        return data
    # The file was written anew since it was listed.
    for moved in list_rows(row.file.path, row.file.fields).rows if again else ():
        if moved.digest == row.digest:
            return _data(moved, again=False)
    raise Unreadable(f"{row.member}: the file changed while it was read")
