"""The error that a call met, whether or not its harness records exit codes."""

import re

from rules.calls.classified import ClassifiedCall
from rules.quoting import clipped
from rules.signals.screens import after_echo
from store.records import Action, Status

# A check that failed, a crash, or a compiler's refusal: errors of the work itself.
FAULT = re.compile(
    r"^(?:E +)?(?:[\w.]*[a-z](?:Error|Exception)(?::|$)|\W{0,3}(?:FAIL(?:ED|URE)?|MISMATCH)\b|not ok\b)"
    r"|^Error(?: in |: (?![-\d]))"
    r"|(?<![\w:.])[1-9]\d* (?:tests? )?(?:failed(?! to)|failing)\b"
    r"|(?:\d: (?:fatal )?error|^error\[\w+\]): |: FAIL(?:ED)?\b"
    r"|\.\.\. ?FAIL|Segmentation fault|core dumped|panicked at|undefined reference|\*\*\* .*Error \d"
)
_REFUSAL = re.compile(
    r"(?i:^(?:\S+ )?(?<!expected )(?:error|fatal): (?![-\d]))|: (?:command )?not found$"
    r"|No such file or directory|Permission denied|\bKilled\b|[Cc]ommand timed out|Connection refused"
    r"|^E: |syntax error"
)
# Part of each wording above, and far quicker to look for, as each starts with a rare letter.
_HINT = re.compile(
    "rror|RROR|xception|fail|FAIL|found|k(?<=not ok)|fault|mped|ked at|fined|fatal|Fatal|FATAL|No such"
    "|Permission|Killed|med out|fused|E: |MISMATCH"
)
_END = 1500
_NOTICE = 400
_LINES_READ = 25


def error_of(call: ClassifiedCall) -> str | None:
    """The line that says what went wrong. Error words in a file that was read are only text."""
    raw = call.raw
    failed = raw.status is Status.FAILED
    looks = call.action in (Action.READ, Action.DISCOVER)
    if not failed and (not call.command or (looks and len(call.output) > _NOTICE)):
        return None
    if failed and raw.exit_code is None and not raw.on_screen:
        return clipped(call.output).partition("\n")[0] or None
    end = call.output[-_END:]
    if raw.on_screen and call.command:
        end = _own_part(end, call)
    lines = end.rstrip().splitlines()[-_LINES_READ:]
    likely = [line.strip() for line in reversed(lines) if _HINT.search(line, 0, 300)]
    for pattern in (_REFUSAL,) if looks else (FAULT, _REFUSAL):
        for line in likely:
            if pattern.search(line, 0, 300) and not _typed(line, call):
                return clipped(line)
    # A search that finds nothing, or a comparison that differs, also exits with 1.
    return clipped(lines[-1]) if failed and lines and not looks else None


def _typed(line: str, call: ClassifiedCall) -> bool:
    return any(line.removeprefix("> ") in (raw.command or "") for raw in call.step.calls)


def _own_part(screen: str, call: ClassifiedCall) -> str:
    """One screen shows all of a step's commands. This one's output ends where the next is typed."""
    calls = call.step.calls
    later = calls[next(n for n, raw in enumerate(calls) if raw is call.raw) + 1 :]
    following = next(filter(None, ((raw.command or "").strip() for raw in later)), "")
    own = after_echo(screen, call.command or "")
    if not following:
        return own
    above, typed, _ = own.partition(following[:60].partition("\n")[0])
    return above if typed or own is not screen else ""
