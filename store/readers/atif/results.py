"""Giving each result to its call, wherever the file put it."""

from collections import defaultdict
from dataclasses import dataclass, field

from store.readers.calls import settle
from store.readers.exit_codes import NOT_ENDED, code_in_fields, code_in_message
from store.readers.values import Json, at, content, identifier, mappings, name, text
from store.records import Call, Step

_ERROR_KEYS = ("tool_result_is_error", "is_error", "isError")
_RESULT_KEYS = frozenset(("source_call_id", "content", "extra"))


@dataclass(slots=True)
class Delegation:
    """A reference to a subagent's trajectory."""

    step: Step
    call: Call | None
    trajectory_id: str
    path: str
    embedded: Json | None = None


def results_in(observation: object) -> list[Json]:
    results = observation.get("results", observation) if isinstance(observation, dict) else observation
    if not results:
        return []
    listed = results if isinstance(results, list) else [results]
    return [item if isinstance(item, dict) else {"content": item} for item in listed]


@dataclass(slots=True)
class Matcher:
    delegations: list[Delegation] = field(default_factory=list)
    unanswered: dict[str, Call] = field(default_factory=dict)
    """By call id. Ids can repeat, and the latest call has the id."""
    _unobserved: set[str] = field(default_factory=set)
    """The ids of calls whose step had no results at all."""

    def match(self, step: Step, ids: list[str], results: list[Json], extra: Json) -> None:
        """For a step with calls. Most have one, and one result that names it."""
        if len(ids) == len(results) == 1 and ids[0] and results[0].get("source_call_id") == ids[0]:
            self._answer_named(step, step.calls[0], ids[0], results, extra)
        else:
            self._share_out(step, ids, results, extra)
        if len(ids) == 1:
            _read_flags(step.calls[0], extra)
        for call_id, call in zip(ids, step.calls, strict=True):
            if call_id and call.output is None:
                self.unanswered[call_id] = call
        if results:
            self._unobserved.difference_update(ids)
        else:
            self._unobserved.update(ids)

    def repeats(self, step: Step, ids: list[str]) -> bool:
        """Whether the step's calls are earlier ones that still wait for their results."""
        return self._unobserved.issuperset(ids) and all(
            (waiting := self.unanswered.get(call_id))
            and (waiting.tool, waiting.arguments) == (call.tool, call.arguments)
            for call_id, call in zip(ids, step.calls, strict=True)
        )

    def answer_again(self, step: Step, ids: list[str], results: list[Json], extra: Json) -> None:
        """For a step that only names its calls again, beside their results. Its message is the harness's."""
        step.calls = [
            self.unanswered.pop(call_id, call) for call_id, call in zip(ids, step.calls, strict=True)
        ]
        self.match(step, ids, results or [{"content": ""}], extra)
        _read_message(step.calls[-1], step.message)

    def _share_out(self, step: Step, ids: list[str], results: list[Json], extra: Json) -> None:
        """Results with no id go by position if there are enough of them."""
        named: dict[str, list[Json]] = defaultdict(list)
        loose, own = [], set(ids)
        for result in results:
            call_id = identifier(result.get("source_call_id"))
            if call_id and call_id in own:
                named[call_id].append(result)
            elif call_id in self.unanswered:
                self._answer(step, self.unanswered.pop(call_id), [result])
            else:
                loose.append(result)
        waiting = []
        for call_id, call in zip(ids, step.calls, strict=True):
            if not (found := named.get(call_id)):
                waiting.append((call_id, call))
                continue
            # Calls that share an id are answered in their order.
            self._answer_named(step, call, call_id, found if len(own) == len(ids) else [found.pop(0)], extra)
        if len(loose) >= len(waiting):
            for (_, call), result in zip(waiting, loose, strict=False):
                self._answer(step, call, [result])
            loose = loose[len(waiting) :]
        if len(own) < len(ids):
            loose += [result for rest in named.values() for result in rest]
        self._give_feedback(step, loose)

    def absorb(self, step: Step, results: list[Json], extra: Json) -> bool:
        """For a step with no call. True if it held only an earlier call's result, as OpenClaw's steps do."""
        call_id = identifier(extra.get("tool_call_id") or extra.get("toolCallId"))
        is_result = extra.get("openclaw_role") == "toolResult" or call_id in self.unanswered
        if not results and not is_result:
            return False
        if is_result and not call_id:
            call_id = next(reversed(self.unanswered), "")
        loose, outputs, delegated = [], [], len(self.delegations)
        for result in results or [{"content": step.message}]:
            if call := self.unanswered.pop(identifier(result.get("source_call_id")) or call_id, None):
                self._answer(step, call, [result])
                _read_flags(call, extra)
                if results and _read_message(call, step.message):
                    step.message = ""
                outputs.append(call.output)
            else:
                loose.append(result)
        self._give_feedback(step, loose)
        if is_result or step.message in outputs:
            step.message = ""
        return bool(outputs) and not (step.message or loose or len(self.delegations) > delegated)

    def _answer_named(self, step: Step, call: Call, call_id: str, results: list[Json], extra: Json) -> None:
        self._answer(step, call, results)
        if "tool_call_details" in extra:
            _read_flags(call, at(extra, "tool_call_details", call_id, "metadata"))

    def _answer(self, step: Step, call: Call, results: list[Json]) -> None:
        parts = []
        for result in results:
            if (written := result.get("content")) is not None:
                parts.append(content(written))
            if not _RESULT_KEYS.issuperset(result):
                _read_flags(call, result)
            if isinstance(extra := result.get("extra"), dict):
                _read_flags(call, extra)
                settle(call, failed=_said_to_fail(extra))
            if "subagent_trajectory_ref" in result:
                self._note_delegations(step, call, result)
        call.output = "\n".join(parts) if parts else None

    def _give_feedback(self, step: Step, results: list[Json]) -> None:
        if results:
            step.feedback = "\n\n".join(filter(None, (content(result.get("content")) for result in results)))
        for result in results:
            self._note_delegations(step, None, result)

    def _note_delegations(self, step: Step, call: Call | None, result: Json) -> None:
        for reference in mappings(result.get("subagent_trajectory_ref")):
            key, path = name(reference.get("trajectory_id")) or "", text(reference.get("trajectory_path"))
            self.delegations.append(Delegation(step, call, key, path))


def _said_to_fail(extra: Json) -> bool | None:
    status = text(extra.get("status")).lower()
    if extra.get("error") or status in ("error", "failed", "success"):
        return status != "success"
    # Copilot's flag is also true of a command that ran and failed, so only its denial counts.
    return extra.get("success") is False or None


def _read_flags(call: Call, extra: object) -> None:
    if not extra or not isinstance(extra, dict):
        return
    for key in _ERROR_KEYS:
        if isinstance(flag := extra.get(key), bool):
            settle(call, failed=flag)
    settle(call, code=code_in_fields(extra, nested=call.command is not None))


def _read_message(call: Call, message: str) -> bool:
    code = code_in_message(message, call.command)
    settle(call, code=None if code == NOT_ENDED else code)
    return code is not None
