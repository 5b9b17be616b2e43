"""The user's settings: the file beside the store, else those that the store has kept."""

from contextlib import suppress
from pathlib import Path

import msgspec

from rules.settings import Settings, parse_settings
from runner.files import utf8_text
from runner.importing.tag_tables import TagTables, read_tables
from store.db.database import Store
from store.db.settings import keep_settings, kept_settings
from store.records import UserError

SETTINGS_NAME = "stepgrid.toml"


def load_settings(store_file: Path) -> Settings:
    """For display, also where the store is held or not yet made."""
    if settings := _beside(store_file):
        return settings
    with suppress(UserError):
        return _kept(Store(store_file))
    return Settings()


def adopt_settings(store: Store) -> Settings:
    """Those to review with. The store keeps their values, and none of the file's comments."""
    settings, kept = _beside(store.path), _kept(store)
    if settings and repr(settings) != repr(kept):
        keep_settings(store, msgspec.json.encode(settings).decode())
    return settings or kept


def _kept(store: Store) -> Settings:
    try:
        return msgspec.json.decode(kept_settings(store), type=Settings)
    except msgspec.DecodeError as error:
        raise UserError(f"The settings in {store.path} cannot be read: {error}.") from error


def tables_beside(store_file: Path) -> TagTables | None:
    """Beside the store, so that its findings do not depend on the current folder."""
    file = store_file.with_name(SETTINGS_NAME)
    return read_tables(utf8_text(file.read_bytes(), file)) if file.is_file() else None


def _beside(store_file: Path) -> Settings | None:
    if not (tables := tables_beside(store_file)):
        return None
    try:
        return parse_settings(tables.text)
    except UserError as error:
        raise UserError(f"{store_file.with_name(SETTINGS_NAME)}: {error}") from error
