"""Getting each variant a server that answers: the one that it names, or one that --serve starts."""

import logging
import shlex
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from runner.agent.endpoint import Endpoint
from runner.agent.model import ToolSpec
from runner.agent.spending import BUDGET, Budget
from runner.batch.serving import serving
from runner.batch.vllm import find_vllm, vllm_command
from runner.planning.job import JobFolder
from runner.planning.spec import Spec
from runner.planning.variants import Variant
from store.records import UserError

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class Servers:
    variants: list[Variant]
    spec: Spec
    budget: Budget = field(default_factory=Budget)

    async def reach(self, problems: list[str]) -> None:
        """Drop the variants whose server does not answer. Raises UserError if that leaves none."""
        if any(variant.model for variant in self.variants):
            self.budget.check()
        if self.spec.serve:
            if self.commands():
                find_vllm()
            return
        causes: list[str] = []
        self.variants = await self._checked(self.variants, causes)
        if causes and not self.variants:
            raise UserError("\n".join([*causes, "Nothing was run."]))
        _report(problems, *causes)

    def remember(self, job: JobFolder, variants: Sequence[Variant] | None = None) -> None:
        """What the test requests cost, and the windows: with another one a server gives other results."""
        windows = {v.name: v.endpoint.context_window for v in variants or self.variants if v.endpoint}
        job.remember({f"the context window of {name}": size for name, size in windows.items() if size})
        self.budget.keep_in(job.path)

    def groups(self) -> list[list[Variant]]:
        """The variants that can run side by side. Served models take turns, since each fills the GPU."""
        groups: dict[object, list[Variant]] = {}
        for variant in self.variants:
            served = variant.endpoint if self.spec.serve else None
            groups.setdefault(served and (served.model, served.context_window), []).append(variant)
        return list(groups.values())

    def commands(self) -> list[str]:
        return [
            shlex.join(self._command(end, group)) for group in self.groups() if (end := self._served(group))
        ]

    @asynccontextmanager
    async def serving(
        self, group: list[Variant], job: JobFolder, problems: list[str]
    ) -> AsyncIterator[dict[str, Variant]]:
        """Gives the group's variants by name, ready to run; none where their server did not start."""
        failed = partial(_report, problems)
        async with AsyncExitStack() as stack:
            if endpoint := self._served(group):
                command, log = self._command(endpoint, group), job.path / "vllm.log"
                _log.info(f"Starting {shlex.join(command)}. Its log is {log}")
                try:
                    url = await stack.enter_async_context(serving(endpoint, command, log, failed))
                except UserError as error:
                    failed(str(error))
                    group = []
                moved = [replace(v, endpoint=replace(v.endpoint, base_url=url)) for v in group if v.endpoint]
                causes: list[str] = []
                group = await self._checked(moved, causes)
                failed(*causes)
                self.remember(job, group)
            yield {variant.name: variant for variant in group}

    def _served(self, group: list[Variant]) -> Endpoint | None:
        return group[0].endpoint if self.spec.serve and group else None

    def _command(self, endpoint: Endpoint, group: list[Variant]) -> list[str]:
        tools = any(variant.agent == "stepgrid" for variant in group)
        return vllm_command(endpoint.model, endpoint.context_window, self.spec.serve_args, tools=tools)

    async def _checked(self, variants: Sequence[Variant], problems: list[str]) -> list[Variant]:
        """The variants whose models answer a test request, with what their servers say about them."""
        reached: list[Variant] = []
        known: dict[str, Endpoint | None] = {}
        charging = BUDGET.set(self.budget)
        try:
            for variant in variants:
                if not (endpoint := variant.endpoint):
                    reached.append(variant)
                    continue
                tools = variant.agent == "stepgrid"
                if (same := repr((endpoint, tools))) not in known:
                    try:
                        known[same] = await self._check(endpoint, tools=tools)
                    except UserError as error:
                        known[same] = None
                        if (cause := f"{variant.model}: {error}") not in problems:
                            problems.append(cause)
                if known[same]:
                    reached.append(replace(variant, endpoint=known[same]))
        finally:
            BUDGET.reset(charging)
        return reached

    async def _check(self, endpoint: Endpoint, *, tools: bool) -> Endpoint:
        from runner.agent.discovery import discover  # These libraries take seconds to load.
        from runner.agent.preflight import preflight

        offered: list[ToolSpec] = []
        if tools:
            from runner.agent.tools import TOOLS

            offered = TOOLS
        try:
            endpoint = await preflight(
                await discover(endpoint), offered, lambda note: _log.info(f"note: {note}")
            )
            if self.budget.limit and self.budget.unpriced:
                self.budget.check()
        finally:
            self.budget.unpriced = None  # It costs only this model's variants.
        return endpoint


def _report(problems: list[str], *causes: str) -> None:
    for cause in causes:
        _log.warning(f"problem: {cause}")
    problems += causes
