"""What is available on this machine, and how to get the rest."""

import asyncio
import os
import platform
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from importlib.metadata import PackageNotFoundError, requires, version
from importlib.util import find_spec
from pathlib import Path

from rules.analysis.formats import counted
from runner.agent import providers
from runner.agent.endpoint import Endpoint
from runner.batch.vllm import find_vllm
from runner.sandbox.backends import BUBBLEWRAP, DOCKER, SANDBOX_VARIABLE, choose_backend
from store.db.database import Store
from store.records import UserError
from tui.reports.blocks import some

# A bubblewrap sandbox has the host's programs.
_PROGRAMS = {
    "git": "sample tasks and the harness benchmark",
    "openssl": "a sample task",
    "tmux": "terminus-2",
}


class Availability(StrEnum):
    OK = "ok"
    MISSING = "missing"
    FAILED = "failed"
    NOT_TRIED = "not tried"


@dataclass(frozen=True, slots=True)
class Component:
    part: str
    status: Availability
    detail: str


def examine(
    backend: str | None, base_url: str | None, key_variable: str | None, db: Path
) -> Iterator[Component]:
    versions = (
        f"{version('stepgrid')}, with Harbor {version('harbor')} and Python {platform.python_version()}"
    )
    yield Component("stepgrid", Availability.OK, versions)
    yield from _sandboxes(backend or os.environ.get(SANDBOX_VARIABLE))
    if base_url and not key_variable and (owner := providers.owner_of(base_url)):
        key_variable = providers.key_variable(owner)
    yield _server(base_url or os.environ.get("OPENAI_BASE_URL"), key_variable or "OPENAI_API_KEY")
    yield _extra("alfworld", "ALFWorld's official engine and `runner replay`")
    yield _vllm()
    yield _store(db)


def _tried(part: str, attempt: Callable[[], str]) -> Component:
    try:
        return Component(part, Availability.OK, attempt())
    except (UserError, OSError) as error:
        return Component(part, Availability.FAILED, str(error))


def _sandboxes(requested: str | None) -> Iterator[Component]:
    """In the order in which a batch would try them."""
    use = "Batches use it."
    for name in [requested] if requested else [DOCKER.name, BUBBLEWRAP.name]:
        try:
            backend = choose_backend(name)
        except UserError as error:
            yield Component(name, Availability.MISSING, str(error))
            continue
        if backend not in (DOCKER, BUBBLEWRAP):
            yield Component(name, Availability.NOT_TRIED, "Harbor tries this back end when a batch starts.")
            continue
        yield Component(backend.name, Availability.OK, use)
        use = f"-e {BUBBLEWRAP.name} chooses it."
        if backend == BUBBLEWRAP:
            yield from map(_program, _PROGRAMS)


def _program(name: str) -> Component:
    if shutil.which(name, path="/usr/bin"):
        return Component(name, Availability.OK, f"For {_PROGRAMS[name]}.")
    return Component(name, Availability.MISSING, f"For {_PROGRAMS[name]}: sudo apt-get install {name}")


def _server(url: str | None, key_variable: str) -> Component:
    """Only the address that the user named is asked, and only for its list of models."""
    if not url:
        return Component("model server", Availability.MISSING, "Name one with --base-url or OPENAI_BASE_URL.")
    return _tried("model server", lambda: asyncio.run(_models(Endpoint("", url, key_variable=key_variable))))


async def _models(endpoint: Endpoint) -> str:
    from runner.agent.served import ServedModel  # Its library takes a second to load.

    async with ServedModel(endpoint) as server:
        models = (await server.served()).data
    if not models:
        raise UserError(f"{endpoint.base_url} answers, but lists no model. Most addresses end in /v1.")
    names = [m.id + (f" ({m.context_window:,} tokens)" if m.context_window else "") for m in models]
    return f"{endpoint.base_url} serves {some(names, 8)}."


def _extra(name: str, use: str) -> Component:
    """It is one package of the same name."""
    with suppress(PackageNotFoundError):
        return Component(name, Availability.OK, f"{version(name)}, for {use}.")
    wanted = next(
        line.partition(";")[0].strip() for line in requires("stepgrid") or () if line.startswith(name)
    )
    # An environment of `uv tool` has no pip.
    pip = [sys.executable, "-m", "pip", "install"]
    installer = pip if find_spec("pip") else ["uv", "pip", "install", "--python", sys.executable]
    return Component(name, Availability.MISSING, f"For {use}: {shlex.join([*installer, wanted])}")


def _vllm() -> Component:
    try:
        return Component("vllm", Availability.OK, f"{find_vllm()}, for --serve.")
    except UserError:
        return Component("vllm", Availability.MISSING, "For --serve: runner install-vllm")


def _store(db: Path) -> Component:
    if not db.expanduser().exists():
        return Component(
            "store", Availability.MISSING, f"None at {db}. `runner import PATH` or a batch makes one."
        )
    return _tried("store", partial(_contents, db))


def _contents(db: Path) -> str:
    store = Store(db)
    [(trials, jobs)] = store.query("select count(*), count(distinct job_id) from trials")
    size = f"{store.path.stat().st_size / 2**20:,.1f} MB"
    return f"{store.path}: {counted(trials, 'trial')} in {counted(jobs, 'job')}, {size}."
