"""A trajectory with its continuations and subagents."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath

from store.readers.atif import own
from store.readers.atif.references import MAX_FILES, resolve
from store.readers.atif.results import Delegation
from store.readers.atif.steps import read_steps
from store.readers.atif.tokens import Usage, read_usage
from store.readers.dialects import normalize
from store.readers.files import Files, Unreadable
from store.readers.segments import append_segment
from store.readers.stops import stop_named
from store.readers.timing import place_timestamps
from store.readers.values import Json, at, count, mapping, mappings, name, text
from store.records import Source, Step, Trial

MAX_SUBAGENT_DEPTH = 16
_MISSING_NAMED = 3


def read_document(document: Json, files: Files, source: str, trial: Trial) -> None:
    if not isinstance(document.get("steps"), list):
        raise Unreadable(f"{source}: not a trajectory: it has no list of steps")
    _describe(document, trial)
    if at(document, "extra", "stepgrid", "format") is not None:
        own.read_own(document, trial)
        return
    reader = _Reader(files, {source})
    trial.steps, usage = reader.run(document, source, depth=0)
    for referrer, missing in reader.missing.items():
        files.note(f"{referrer}: refers to {_listed(list(missing))} missing")
    trial.input_tokens, trial.output_tokens, trial.cost_usd = usage
    replies = [step for step in trial.steps if step.source is Source.AGENT and step.parent is None]
    stated = text(
        at(document, "extra", "stop_reason") or at(document, "final_metrics", "extra", "stop_reason")
    )
    if stop := stop_named(stated):
        trial.stop, trial.stop_detail = stop, stated
    elif replies:
        trial.stop = replies[-1].stop
    times = [step.timestamp for step in trial.steps if step.timestamp]
    if times:
        trial.started_at = min(times)
        trial.duration_s = (max(times) - min(times)).total_seconds() or None


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MISSING_NAMED} more" * (len(names) > _MISSING_NAMED)
    return f"{', '.join(names[:_MISSING_NAMED])}{more}, which {'is' if len(names) == 1 else 'are'}"


def _describe(document: Json, trial: Trial) -> None:
    agent, steps = mapping(document.get("agent")), mappings(document["steps"])
    extra = mapping(agent.get("extra"))
    trial.agent = name(agent.get("name")) or name(document.get("agent"))
    trial.agent_version = name(agent.get("version"))
    trial.model = name(agent.get("model_name")) or next(
        filter(None, (name(step.get("model_name")) for step in steps)), None
    )
    offered = (
        at(tool, "function", "name") or tool.get("name") for tool in mappings(agent.get("tool_definitions"))
    )
    trial.tools = [text(tool) for tool in offered if text(tool)]
    trial.context_window = (
        count(extra.get("context_window")) or count(extra.get("model_context_window")) or None
    )
    folders = (
        extra.get("cwd"),
        *(at(step, "extra", "cwd") for step in steps[:5]),
        *(extra["cwds"] if isinstance(extra.get("cwds"), list) and len(extra["cwds"]) == 1 else ()),
        *(text(step.get("message")).partition("<cwd>")[2].partition("</cwd>")[0] for step in steps[:4]),
    )
    trial.workdir = next((text(folder) for folder in folders if text(folder).startswith("/")), None)


@dataclass(slots=True)
class _Reader:
    files: Files
    opened: set[str]
    segments: set[str] = field(default_factory=set)
    missing: dict[str, dict[str, None]] = field(default_factory=dict)
    """Each file's references that lead nowhere, in order and once each."""

    def run(self, document: Json, source: str, depth: int) -> tuple[list[Step], Usage]:
        """The first file, then its continuations, then the subagents of them all."""
        steps: list[Step] = []
        delegations: list[tuple[Delegation, str]] = []
        usages: list[Usage] = []
        segment = ""
        while True:
            read = read_steps(document.get("steps"), self.files, source)
            normalize(read.steps)
            place_timestamps(read.steps, read.run_times)
            usages.append(read_usage(read, mapping(document.get("final_metrics")), usages))
            if segment:
                append_segment(steps, read.steps, segment)
            else:
                steps = read.steps
            delegations += [(item, source) for item in _with_unreferenced(read.delegations, document, steps)]
            following = self._open(text(document.get("continued_trajectory_ref")), source)
            if following is None:
                break
            document, source = following
            segment = self._segment(PurePosixPath(source).stem)
        own_usage = Usage.sum(usages)
        usages = [self._delegate(steps, *delegation, depth) for delegation in delegations]
        # A stated total may or may not count the subagents, so the larger figure is the nearer.
        counted = Usage.of(steps)
        return steps, Usage(
            max(own_usage.input or 0, counted.input or 0) or None,
            max(own_usage.output or 0, counted.output or 0) or None,
            own_usage.cost if own_usage.cost is not None else Usage.sum(usages).cost,
        )

    def _delegate(self, steps: list[Step], item: Delegation, source: str, depth: int) -> Usage:
        nothing = Usage(None, None, None)
        if depth >= MAX_SUBAGENT_DEPTH:
            self.files.note(f"{source}: subagents are nested past the limit of {MAX_SUBAGENT_DEPTH}")
            return nothing
        if item.embedded is not None:
            found, title = (item.embedded, source), item.trajectory_id or "subagent"
        elif opened := self._open(item.path, source, again_is_a_loop=False):
            found, title = opened, PurePosixPath(opened[1]).stem
        else:
            return nothing
        more, usage = self.run(*found, depth + 1)
        segment = self._segment(title)
        if item.call and more:
            item.call.subagent = item.call.subagent or segment
        append_segment(steps, more, segment, item.step.number)
        return usage

    def _segment(self, title: str) -> str:
        segment = title if title not in self.segments else f"{title}-{len(self.segments) + 1}"
        self.segments.add(segment)
        return segment

    def _open(self, reference: str, source: str, *, again_is_a_loop: bool = True) -> tuple[Json, str] | None:
        """A subagent that is resumed is referred to again, and read once."""
        if not reference:
            return None
        try:
            target = resolve(reference, source)
            if target in self.opened:
                if again_is_a_loop:
                    raise Unreadable(f"{source}: its continuation {reference} leads round a loop")
                return None
            if target not in self.files:
                self.missing.setdefault(source, {})[reference[:200]] = None
                return None
            if len(self.opened) > MAX_FILES:
                raise Unreadable(f"the trajectory is spread over more than {MAX_FILES} files")
            self.opened.add(target)
            return self.files.json(target), target
        except Unreadable as error:
            self.files.note(error)
            return None


def _with_unreferenced(delegations: list[Delegation], document: Json, steps: list[Step]) -> list[Delegation]:
    """Give each reference its embedded trajectory. One that no step refers to hangs on the first step."""
    embedded = {
        name(part.get("trajectory_id")) or f"subagent-{number}": part
        for number, part in enumerate(mappings(document.get("subagent_trajectories")), 1)
    }
    for item in delegations:
        item.embedded = embedded.pop(item.trajectory_id, None)
    return delegations + [
        Delegation(step, None, key, "", part) for key, part in embedded.items() for step in steps[:1]
    ]
