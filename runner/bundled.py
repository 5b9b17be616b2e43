"""The shipped samples: where they are, and a copy of them for the user."""

from pathlib import Path

from store.records import UserError

_IN_WHEEL = Path(__file__).parent / "samples"
SAMPLES = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[1] / "samples"
PYPROJECT = SAMPLES.with_name("pyproject.toml")
"""A wheel's own metadata has no place for dependency groups."""


def copy_samples(target: Path) -> None:
    """The folder appears whole or not at all."""
    import shutil

    from store.export.target import draft_of

    if target.exists():
        raise UserError(f"{target} is there already. Name a new folder for the samples.")
    with draft_of(target) as draft:
        # pip compiles the tasks' Python files as it installs them, which would change the tasks' checksums.
        shutil.copytree(SAMPLES, draft, ignore=shutil.ignore_patterns("__pycache__"))


def absent(path: Path) -> str:
    """Why a folder of tasks or games cannot be used, where it does not exist."""
    bundled = path.parts[:1] == ("samples",) and not Path("samples").exists()
    return f"{path}: no such folder." + " `runner samples` copies the bundled samples here." * bundled
