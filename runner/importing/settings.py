"""The user's settings file."""

from pathlib import Path

from rules.settings import Settings, parse_settings
from store.records import UserError

SETTINGS_NAME = "stepgrid.toml"


def load_settings(store_file: Path) -> Settings:
    """The settings lie beside the store, so that its findings do not depend on the current folder."""
    file = store_file.with_name(SETTINGS_NAME)
    try:
        return parse_settings(file.read_text(encoding="utf-8")) if file.exists() else Settings()
    except UnicodeDecodeError as error:
        raise UserError(f"{file} is not UTF-8, as TOML must be. Save it as UTF-8.") from error
    except UserError as error:
        raise UserError(f"{file}: {error}") from error
