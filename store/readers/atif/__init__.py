"""ATIF of any version, read leniently. Native logs are turned into ATIF and come through here too."""

import re

from store.readers.atif.document import read_document
from store.readers.atif.references import add_referenced
from store.readers.files import Files
from store.readers.format import LogFormat
from store.records import Trial


def _read(files: Files, name: str, trial: Trial) -> None:
    read_document(files.json(name), files, name, trial)


FORMAT = LogFormat(
    mark=re.compile(r'"s(?:chema_version"\s*:\s*"ATIF|tep_id"\s*:\s*\d+\s*,\s*"(?:source|timestamp)")'),
    names=re.compile(r"trajectory\.json"),
    read=_read,
    add_parts=add_referenced,
)
