"""Which trials a command or a screen is about, as pieces of SQL."""

from collections.abc import Sequence
from dataclasses import dataclass


def sql_text(value: object) -> str:
    """A string literal, for the statements that take no parameters."""
    return "'" + str(value).replace("'", "''") + "'"


def among(column: str, ids: Sequence[int]) -> str:
    """A condition on ids. The range lets DuckDB skip the row groups that hold none of them."""
    if not ids:
        return "false"
    first, last = min(ids), max(ids)
    between = f"{column} between {first:d} and {last:d}"
    if len(set(ids)) == last - first + 1:
        return f"({between})"
    return f"({between} and {column} in ({','.join(f'{number:d}' for number in ids)}))"


def under(column: str, paths: Sequence[str]) -> tuple[str, list[object]]:
    """A condition that the column is one of the absolute paths or lies below one."""
    folders: list[object] = [path.rstrip("/") + "/" for path in paths]
    return "(" + " or ".join([f"starts_with({column} || '/', ?)"] * len(folders)) + ")", folders


@dataclass(frozen=True, slots=True)
class Selection:
    """A trial must match one value of every field that has any."""

    job_ids: tuple[int, ...] = ()
    outcomes: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    """Absolute. A trial matches if it, or a copy of it, was found at or below one."""
    trial_ids: tuple[int, ...] = ()

    def where(self) -> tuple[str, list[object]]:
        """A condition on the `trials` view, and its parameters."""
        conditions = [
            among(column, ids)
            for column, ids in (("job_id", self.job_ids), ("trial_id", self.trial_ids))
            if ids
        ]
        params: list[object] = []
        for template, values in (
            ("outcome in ({})", self.outcomes),
            ("task in ({})", self.tasks),
            ("agent in ({})", self.agents),
            ("model in ({})", self.models),
            ("variant in ({})", self.variants),
            ("trial_id in (select trial_id from tags where tag in ({}))", self.tags),
        ):
            if values:
                conditions.append(template.format(",".join("?" * len(values))))
                params += map(str, values)
        if self.paths:
            below, folders = under("path", self.paths)
            conditions.append(f"trial_id in (select trial_id from stored.sources where {below})")
            params += folders
        return " and ".join(conditions) or "true", params
