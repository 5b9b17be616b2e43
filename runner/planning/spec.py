"""What the user asked for, from a TOML file and from flags."""

import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, PositiveInt, ValidationError

from runner.files import utf8_text
from runner.planning.controls import Controls
from runner.variables import URL_PASSWORD
from store.records import UserError

type Settings = dict[str, Any]

_SECRET_NAME = re.compile(
    r"((api|access|secret|private)[_-]?key|(api|client|token)[_-]?secret|password|authorization"
    r"|(?<![a-z])token|(access|api|auth|session)token)$",
    re.IGNORECASE,
)
_TABLE_OF_VARIABLES = re.compile(r"(?<![a-z])env(_vars|ironment_variables)?$", re.IGNORECASE)


class Spec(BaseModel, extra="forbid"):
    tasks: list[str] = []
    datasets: list[str] = []
    registry: str | None = None
    include: list[str] = []
    exclude: list[str] = []
    failed_in: str | None = None
    n_tasks: PositiveInt | None = None

    settings: Settings = {}
    """For every variant."""
    matrix: dict[str, list[Any]] = {}
    """Settings that vary: each combination is a variant."""
    variants: dict[str, Settings] = {}
    """Named sets of settings, each crossed with the matrix."""
    attempts: PositiveInt = 1
    scripts: Path | None = None
    agent_env: dict[str, str] = {}
    verifier_env: dict[str, str] = {}
    allow_env: list[str] = []
    controls: Controls = Controls()

    backend: str | None = None
    backend_options: Settings = {}
    oracle: bool = True
    skip_broken: bool = False
    serve: bool = False
    serve_args: list[str] = []
    concurrency: int = Field(default=4, ge=1, le=1024)
    max_cost: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    shard: str | None = None
    job_name: str | None = None
    jobs_dir: Path = Path("jobs")

    @property
    def names_a_harness(self) -> bool:
        return any(
            "harness" in settings for settings in (self.settings, self.matrix, *self.variants.values())
        )


def make_spec(file: Path | None, flags: Settings) -> Spec:
    """Flags win over the file, setting by setting."""
    spec = _read(file) if file else Spec()
    fields = spec.model_dump()
    for name in (*flags.get("settings", ()), *flags.get("matrix", ())):
        for settings in (fields["settings"], fields["matrix"], *fields["variants"].values()):
            settings.pop(name, None)
    for name, value in flags.items():
        fields[name] = fields[name] | value if isinstance(value, dict) else value
    spec = validated(Spec, fields, "The options")
    spec.controls = spec.controls.starting_from(Path())
    for name in _secret_names([spec.settings, spec.matrix, spec.variants, spec.backend_options]):
        raise UserError(f"Options are recorded, so {name} cannot be one. Use the environment, or --ae.")
    _refuse_secrets(spec)
    return spec


def _refuse_secrets(spec: Spec) -> None:
    """Whatever the option is called."""
    tables = (spec.settings, *spec.variants.values())
    recorded = repr(
        [tables, spec.matrix, spec.backend_options, spec.controls, spec.registry, spec.serve_args]
    )
    if URL_PASSWORD.search(recorded):
        raise UserError(
            "Options are recorded, and one holds an address with a password. --ae is not recorded."
        )
    names = [
        *(name for name in os.environ if name.endswith("_API_KEY")),
        *spec.matrix.get("api_key_name", ()),
        *(table.get("api_key_name") for table in tables),
    ]
    # A local server's stand-in, such as EMPTY, is an ordinary word.
    keys = {name: key for name in map(str, names) if len(key := os.environ.get(name, "").strip()) >= 12}
    for name in (name for name, key in keys.items() if key in recorded):
        raise UserError(f"Options are recorded, and one holds the key in {name}. Leave that option out.")


def validated[T: BaseModel](model: type[T], fields: Settings, source: str) -> T:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            keys = Controls.model_fields if first["loc"][0] == "controls" else model.model_fields
            raise UserError(
                f"{source}: unknown key {name}. Settings go under [settings]; the other keys are "
                f"{', '.join(keys)}."
            ) from None
        cause = re.sub(
            r"^: (Input|String) should", " should", f": {first['msg'].removeprefix('Value error, ')}"
        )
        raise UserError(f"{source}: {name}{cause}.") from None


def _read(file: Path) -> Spec:
    """The file's paths start from its own folder."""
    try:
        spec = validated(Spec, tomllib.loads(utf8_text(file.read_bytes(), file)), str(file))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{file} is not valid TOML: {error}") from None

    for table in (spec.settings, spec.matrix, *spec.variants.values()):
        # In TOML, a line added at the end belongs to the last table.
        for name in sorted(table.keys() & Spec.model_fields.keys()):
            raise UserError(f"{file}: {name} stands inside a table. Move it above the first [table].")

    def beside(word: object) -> object:
        """Some words, such as `harness` and `strict`, are names unless there is such a path."""
        path = file.parent / Path(str(word)).expanduser()
        return str(path) if path.exists() else word

    spec.tasks = [str(beside(word)) for word in spec.tasks]
    spec.registry = spec.registry and str(beside(spec.registry))
    spec.scripts = spec.scripts and file.parent / spec.scripts.expanduser()
    if "jobs_dir" in spec.model_fields_set:
        spec.jobs_dir = file.parent / spec.jobs_dir.expanduser()
    spec.controls = spec.controls.starting_from(file.parent)
    for name in ("harness", "router"):
        if name in spec.matrix:
            spec.matrix[name] = [beside(word) for word in spec.matrix[name]]
        for settings in (spec.settings, *spec.variants.values()):
            if name in settings:
                settings[name] = beside(settings[name])
    return spec


def _secret_names(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            variables = isinstance(item, dict) and _TABLE_OF_VARIABLES.search(name)
            if item and (variables or _SECRET_NAME.search(name)):
                yield name
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _secret_names(item)
