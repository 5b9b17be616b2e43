"""The settings that a store keeps, so that its verdicts stay the same wherever it is copied."""

from store.db.database import Store


def kept_settings(store: Store) -> str:
    """As JSON."""
    return next((json for (json,) in store.query("select json from stored.settings")), "{}")


def keep_settings(store: Store, json: str) -> None:
    with store.writing() as cursor:
        cursor.execute("delete from stored.settings")
        cursor.execute("insert into stored.settings values (?)", [json])
