"""Adding a tag to the user's settings file."""

from pathlib import Path

import msgspec
import tomlkit

from rules.settings import Settings, parse_settings
from runner.files import utf8_text
from runner.importing.settings import SETTINGS_NAME, load_settings, tables_beside
from runner.importing.tag_tables import check_name, read_tables, table_of, tag_of
from store.db.database import Store
from store.queries.own_tags import kept_tags
from store.records import OwnTag, UserError


def add_tag(store: Store, name: str, tag: OwnTag) -> Path:
    """At the end of the settings file, of which no byte is changed."""
    check_name(name)
    file, added = store.path.with_name(SETTINGS_NAME), {name: tag_of(table_of(tag))}
    if tables := tables_beside(store.path):
        kept, before = tables.tags, utf8_text(file.read_bytes(), file)
        start = "\n" if before.endswith("\n") else "\n\n" * bool(before)
    else:
        # A new file takes the place of the settings that the store has kept, so it must repeat them.
        kept, before, start = kept_tags(store), "", _changed(load_settings(store.path))
        added = kept | added
    if name in kept:
        raise UserError(f"There is a tag {name} already. Choose another title, or edit {file}.")
    text = start + "\n".join(_table(*each) for each in added.items())
    after = read_tables(before + text)
    try:
        parse_settings(after.text)
    except UserError as error:
        raise UserError(f"The tag cannot be added to {file}: {error}") from None
    if after.tags.get(name) != tag:
        raise UserError(f"{file} has a tag {name} already, with a mistake. Mend it, or choose another title.")
    crlf = tables and b"\r\n" in file.read_bytes()
    with file.open("a", encoding="utf-8", newline="\r\n" if crlf else "\n") as stream:
        stream.write(text)
    return file


def _changed(settings: Settings) -> str:
    usual = msgspec.to_builtins(Settings())
    changed = {key: value for key, value in msgspec.to_builtins(settings).items() if value != usual[key]}
    return tomlkit.dumps(changed) + "\n" * bool(changed)


def _table(name: str, tag: OwnTag) -> str:
    return tomlkit.dumps({"tags": {name: {key: _readable(value) for key, value in table_of(tag).items()}}})


def _readable(value: object) -> object:
    """In single quotes, a pattern's backslashes need no doubling."""
    if isinstance(value, str) and "\\" in value and "'" not in value and value.isprintable():
        return tomlkit.string(value, literal=True)
    return tomlkit.string(value, multiline=True) if isinstance(value, str) and "\n" in value else value
