"""A tool call and its result, as the transcript and the terminal show them."""

from difflib import unified_diff
from functools import partial

from rules.calls.arguments import main_keys, path_of
from store.records import Action, Call, Status, Trial
from store.text import one_line
from tui.drawing.cells import glyph
from tui.drawing.code import DIFF, SHELL, coloured, diff_lines, learn
from tui.drawing.sections import folded, prose
from tui.drawing.spans import INDENT, Line, Span, Spans, line, split
from tui.reports.verdict import plain

# difflib takes quadratic time.
_LONGEST_EDIT = 20_000


def learn_languages(trial: Trial) -> None:
    """For a worker: after this, drawing the trial's calls reads no file."""
    calls = (call for step in trial.steps for call in step.calls)
    learn([SHELL, DIFF, *filter(None, map(path_of, calls))])


def call_lines(call: Call, action: Action, unfolded: bool) -> list[Line]:
    shown = (
        _tool(call, action, unfolded) if call.command is None else _command(call, action, unfolded, INDENT)
    )
    rail = (Span("  │ ", "bad" if call.status is Status.FAILED else "faint"),)
    if call.output and call.output.lstrip().startswith("diff --git"):
        shown += _code(call.output.strip(), DIFF, unfolded, rail)
    elif call.output and call.output.strip():
        shown += prose(call.output.lstrip("\r\n").rstrip(), "muted", unfolded, rail)
    if call.subagent:
        shown.append(line(f"↳ subagent {call.subagent} · Enter opens it", "accent", INDENT))
    return [*shown, *_status(call, INDENT)]


def in_terminal(call: Call) -> bool:
    """The screen of a step's commands may have come back with a call that is none."""
    return call.command is not None or (call.on_screen and bool(call.output))


def terminal_lines(call: Call, action: Action, unfolded: bool) -> list[Line]:
    printed = prose((call.output or "").rstrip(), "", unfolded, (), keep=24)
    typed = [] if call.command is None else _command(call, action, unfolded, ())
    return [*typed, *printed, *_status(call, ())]


def _code(text: str, path: str, unfolded: bool, lead: Spans) -> list[Line]:
    return folded(text, lambda texts: [Line(row, lead) for row in coloured(texts, path)], unfolded, lead, 18)


def _status(call: Call, lead: Spans) -> list[Line]:
    if call.status is Status.FAILED:
        return [line(f"× exit {call.exit_code}" if call.exit_code else "× failed", "bad", lead)]
    return [line("(no result recorded)", "muted", lead)] if call.output is None and not call.on_screen else []


def _command(call: Call, action: Action, unfolded: bool, lead: Spans) -> list[Line]:
    first, *rest = _code((call.command or "").strip(), SHELL, unfolded, (*lead, *INDENT))
    return [Line([Span("$ ", f"bold {action}"), *first.spans], lead, hang=2), *rest]


def _tool(call: Call, action: Action, unfolded: bool) -> list[Line]:
    """The tool's name and short arguments on one line, and its long arguments below."""
    arguments = {name: plain(value) for name, value in call.arguments.items()}
    path_key, old, new = main_keys(call)
    path = arguments.pop(path_key) if path_key and 0 < len(arguments[path_key]) < 300 else ""
    head = [glyph(action), Span(f" {one_line(call.tool)} ", f"bold {action}"), Span(path and f"{path} ")]
    lead = (Span("    "),)
    below: list[Line] = []
    if old and new and action is Action.WRITE and len(arguments[old] + arguments[new]) < _LONGEST_EDIT:
        edit = list(unified_diff(split(arguments.pop(old)), split(arguments.pop(new)), lineterm="", n=999))
        below += folded("\n".join(edit[3:]), partial(diff_lines, path=path, lead=lead), unfolded, lead, 18)
    for name, value in arguments.items():
        if len(value) <= 80 and "\n" not in value and len(head) < 20:
            head += [Span(f"{one_line(name)}=", "muted"), Span(f"{value} ")]
        else:
            language = DIFF if value.startswith(("*** Begin Patch", "--- ", "diff ")) else path
            below += [] if path and len(arguments) == 1 else [line(f"{one_line(name)}:", "muted", lead)]
            below += _code(value, language, unfolded, lead)
    return [Line(head, INDENT, hang=2), *below]


def call_text(call: Call) -> str:
    if call.command is not None:
        asked = f"$ {call.command.strip()}"
    else:
        asked = "\n".join([call.tool, *(f"{name}: {plain(value)}" for name, value in call.arguments.items())])
    return f"{asked}\n{call.output}" if call.output else asked
