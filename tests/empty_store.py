"""Making an empty store costs more than most tests do, so it is done once and the file is copied."""

from pathlib import Path
from tempfile import TemporaryDirectory

from store.db import schema

_made = {}


def copy_empty_store(path):
    """In place of `create_file`, with what that really made from today's scripts."""
    version = schema.FORMAT_VERSION, schema.script("schema.sql"), schema.script("views.sql")
    if version not in _made:
        with TemporaryDirectory() as folder:
            schema.create_file(file := Path(folder, "empty"))
            _made[version] = file.read_bytes(), file.stat().st_mode
    content, mode = _made[version]
    path.write_bytes(content)
    path.chmod(mode)
