"""A step as the transcript and the terminal show it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import unified_diff
from functools import partial

from store.records import Action, Call, Kind, Source, Status, Step, StoredTrial
from store.text import one_line
from tui.drawing.cells import glyph
from tui.drawing.code import DIFF, SHELL, coloured, diff_lines
from tui.drawing.decisions import decision_lines
from tui.drawing.sections import folded
from tui.drawing.spans import Line, Span, Spans, join, line, split
from tui.drawing.words import amount, spoken, tag_title

_INDENT = (Span("  "),)
_PATHS = ("path", "file_path", "filePath", "filename", "file")
_EDITS = (("old", "new"), ("old_string", "new_string"), ("old_str", "new_str"), ("oldString", "newString"))
# difflib takes quadratic time.
_LONGEST_EDIT = 20_000


@dataclass(slots=True)
class StepSection:
    """One step of the transcript. `index` counts from 0."""

    stored: StoredTrial
    index: int

    @property
    def step(self) -> Step:
        return self.stored.trial.steps[self.index]

    def lines(self, unfolded: bool) -> list[Line]:
        return [Line(self.heading(), ground="panel"), *self.tags(), *self.body(unfolded), Line()]

    def heading(self) -> list[Span]:
        step, review = self.step, self.stored.review
        kind, actions = review.kinds[self.index], review.actions[self.index]
        title = [glyph(kind), Span(f" step {step.number}", "bold")]
        what = step.source if step.source is not Source.AGENT else spoken(kind)
        parts = (
            [Span(f"{len(actions)} calls ", "muted"), *map(glyph, actions[:40])] if len(actions) > 1 else []
        )
        remarks = [
            step.segment and (f"subagent of step {step.parent}" if step.parent is not None else step.segment),
            step.input_tokens and f"{amount(step.input_tokens)} in",
            step.output_tokens and f"{amount(step.output_tokens)} out",
        ]
        return join(
            [title, parts or [Span(what, kind)], *([Span(text, "muted")] for text in remarks if text)]
        )

    def tags(self) -> list[Line]:
        return [
            Line(
                [
                    Span(f"⚑ {tag_title(tag.tag)}", "bold tag"),
                    Span(f"  {one_line(tag.reason)}" * (self.step.number == tag.steps[0]), "tag"),
                ],
                _INDENT,
                hang=2,
            )
            for tag in self.stored.tags
            if self.step.number in tag.steps
        ]

    def body(self, unfolded: bool, *, calls_first: bool = False) -> list[Line]:
        step = self.step
        keep = 36 if step.source is Source.AGENT else 15
        thought = _text(step.reasoning.strip(), "italic muted", unfolded, (Span("  ┊ ", "faint"),), keep=6)
        said = _text(step.message.strip(), "", unfolded, _INDENT, keep)
        deeds = [shown for call, action in self.calls() for shown in _call(call, action, unfolded)]
        if step.feedback.strip():
            deeds += _text(step.feedback, "warn", unfolded, (Span("  ! ", "warn"),))
        if self.stored.review.kinds[self.index] is Kind.CUT_OFF:
            deeds.append(line("The output limit cut this reply off.", "warn", _INDENT))
        deeds += [
            shown
            for name, note in step.notes.items()
            if isinstance(note, dict)
            for shown in _note(name, note, unfolded)
        ]
        return ([*deeds, *said, *thought] if calls_first else [*thought, *said, *deeds]) or [
            line("(empty)", "muted", _INDENT)
        ]

    def calls(self) -> Iterator[tuple[Call, Action]]:
        return zip(self.step.calls, self.stored.review.actions[self.index], strict=True)

    def text(self) -> str:
        step = self.step
        parts = [step.reasoning, step.message, *map(_call_text, step.calls), step.feedback]
        return "\n\n".join(part for part in parts if part)


class TerminalSection(StepSection):
    """A step's commands and what they printed."""

    def lines(self, unfolded: bool) -> list[Line]:
        shown = [Line([Span(f"# step {self.step.number}", "muted")])]
        for call, action in self.calls():
            if call.command is not None:
                shown += _command(call, action, unfolded, ())
                shown += _text(call.output.rstrip(), "", unfolded, (), keep=24) if call.output else []
                shown += _status(call, ())
        return [*shown, Line()]

    def text(self) -> str:
        return "\n".join(_call_text(call) for call in self.step.calls if call.command is not None)


def _text(text: str, ink: str, unfolded: bool, lead: Spans, keep: int = 12) -> list[Line]:
    if not text:
        return []
    return folded(text, lambda texts: [Line((Span(t, ink),), lead) for t in texts], unfolded, lead, keep)


def _code(text: str, path: str, unfolded: bool, lead: Spans) -> list[Line]:
    return folded(text, lambda texts: [Line(row, lead) for row in coloured(texts, path)], unfolded, lead, 18)


def _call(call: Call, action: Action, unfolded: bool) -> list[Line]:
    shown = (
        _tool(call, action, unfolded) if call.command is None else _command(call, action, unfolded, _INDENT)
    )
    rail = (Span("  │ ", "bad" if call.status is Status.FAILED else "faint"),)
    if call.output and call.output.lstrip().startswith("diff --git"):
        shown += _code(call.output.strip(), DIFF, unfolded, rail)
    elif call.output and call.output.strip():
        shown += _text(call.output.lstrip("\r\n").rstrip(), "muted", unfolded, rail)
    if call.subagent:
        shown.append(line(f"↳ subagent {call.subagent} · Enter opens it", "accent", _INDENT))
    return [*shown, *_status(call, _INDENT)]


def _note(name: str, fields: dict[str, object], unfolded: bool) -> list[Line]:
    """What our own runner recorded beside a step: a fault, an operation, the router's decision."""
    if name == "router":
        return decision_lines(fields, _INDENT)
    if name == "fault" and "true_output" in fields:
        heading = line(
            f"↯ fault, {one_line(_plain(fields.get('condition')))}. The true output was:", "warn", _INDENT
        )
        return [heading, *_text(_plain(fields["true_output"]), "muted", unfolded, (Span("  │ ", "warn"),))]
    facts = [f"{key} {_plain(value)}" for key, value in fields.items() if key != "name"]
    return [line(one_line(f"» {name} {fields.get('name') or ', '.join(facts)}", 300), "accent", _INDENT)]


def _status(call: Call, lead: Spans) -> list[Line]:
    if call.status is Status.FAILED:
        return [line(f"× exit {call.exit_code}" if call.exit_code else "× failed", "bad", lead)]
    return [line("(no result recorded)", "muted", lead)] if call.output is None and not call.on_screen else []


def _command(call: Call, action: Action, unfolded: bool, lead: Spans) -> list[Line]:
    first, *rest = _code((call.command or "").strip(), SHELL, unfolded, (*lead, *_INDENT))
    return [Line([Span("$ ", f"bold {action}"), *first.spans], lead, hang=2), *rest]


def _tool(call: Call, action: Action, unfolded: bool) -> list[Line]:
    """The tool's name and short arguments on one line, and its long arguments below."""
    arguments = {name: _plain(value) for name, value in call.arguments.items()}
    path = next((arguments.pop(name) for name in _PATHS if 0 < len(arguments.get(name, "")) < 300), "")
    head = [glyph(action), Span(f" {one_line(call.tool)} ", f"bold {action}"), Span(path and f"{path} ")]
    lead = (Span("    "),)
    below: list[Line] = []
    for old, new in _EDITS:
        if old in arguments and new in arguments and len(arguments[old] + arguments[new]) < _LONGEST_EDIT:
            edit = list(
                unified_diff(split(arguments.pop(old)), split(arguments.pop(new)), lineterm="", n=999)
            )
            below += folded(
                "\n".join(edit[3:]), partial(diff_lines, path=path, lead=lead), unfolded, lead, 18
            )
    for name, value in arguments.items():
        if len(value) <= 80 and "\n" not in value and len(head) < 20:
            head += [Span(f"{one_line(name)}=", "muted"), Span(f"{value} ")]
        else:
            language = DIFF if value.startswith(("*** Begin Patch", "--- ", "diff ")) else path
            below += [] if path and len(arguments) == 1 else [line(f"{one_line(name)}:", "muted", lead)]
            below += _code(value, language, unfolded, lead)
    return [Line(head, _INDENT, hang=2), *below]


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _call_text(call: Call) -> str:
    if call.command is not None:
        asked = f"$ {call.command.strip()}"
    else:
        asked = "\n".join(
            [call.tool, *(f"{name}: {_plain(value)}" for name, value in call.arguments.items())]
        )
    return f"{asked}\n{call.output}" if call.output else asked
