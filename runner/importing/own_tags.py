"""The user's own tags: those of the settings file, else those that the store has kept."""

from rules.own_rules import ALL_RULES, set_own_tags
from rules.registry import RULES
from runner.importing.settings import SETTINGS_NAME, tables_beside
from store.db.database import Store
from store.queries.own_tags import kept_tags, tag_problems
from store.records import OwnTag
from store.writing.own_tags import keep_tags


def adopt_tags(store: Store) -> dict[str, OwnTag]:
    """The store keeps them, and the registry lists them."""
    tables = tables_beside(store.path)
    tags = tables.tags if tables else {n: tag for n, tag in kept_tags(store).items() if n not in RULES}
    set_own_tags(tags)
    keep_tags(store, tags)
    return tags


def tag_mistakes(store: Store) -> list[str]:
    """One line for each tag that is left out, or that could not run."""
    tables, problems = tables_beside(store.path), tag_problems(store) if ALL_RULES.maps[0] else {}
    if not tables:
        return [f"The tag {name}, kept in {store.path}: {cause}" for name, cause in problems.items()]
    failed = [
        f"{tables.place(name, 'sql' if tables.tags[name].sql else cause.partition(' ')[0])}: {cause}"
        for name, cause in problems.items()
        if name in tables.tags
    ]
    return [f"{store.path.with_name(SETTINGS_NAME)}, {mistake}" for mistake in (*tables.mistakes, *failed)]
