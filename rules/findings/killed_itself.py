import re

from rules.calls.classified import ClassifiedCall
from rules.quoting import clipped
from rules.rule import Answer, Family, Rule
from rules.shell import Command
from rules.shell.script import Nest
from rules.signals.run import Run
from rules.signals.screens import shows_results
from rules.tool_roles import Tool
from store.records import Action, EndedBy, Finding, Owner, Stop

_KILLS = re.compile(
    r"(?:p?kill|killall5?|reboot|shutdown|poweroff|halt|fuser -\w*k|tmux kill-|init [06])\b(?! -0)"
    r"|rm -\w+ (?:--no-preserve-root )?/(?:\*|bin|usr|lib)?(?: |$)"
)
_LEAVES = re.compile(r"(?:exit|logout)\b|set -\w*e|exec [^\d<>]")
_DEAD = re.compile(
    r"(?i)no server running|(?:session|shell|terminal|pane|server)\b[^\n]{0,40}"
    r"\b(?:exited|died|dead|closed|terminated|ended|not found|no longer|not running)"
    r"|can't find (?:session|pane)"
)
_SIGNALLED = re.compile(r"(?i)(?:exit|code|status)\W{0,3}(?:137|143|129|-9|-15)\b|SIG(?:KILL|TERM)")
_NO_MEMORY = re.compile(r"(?i)MemoryLimitExceeded|\bOOM|out of memory")
_LAST_CALLS = 30


@Rule(Family.CAUSE, "Killed its own session", "killed", blames=Owner.MODEL, rank=110, needs_sandbox=True)
def killed_itself(run: Run) -> Answer:
    """Did its own command end the agent, its shell or its sandbox, and the run with it?

    After a command such as `pkill`, `exit` or `reboot`, or one that used up the sandbox's memory, no call
    gave a result again, and the run broke off. The model owns that, even where the sandbox was lost.
    """
    crash = run.trial.crash
    ended = f"{crash.type}: {crash.message[:300]} {crash.message[-300:]}" if crash else run.trial.stop_detail
    calls = [call for call in run.calls[-_LAST_CALLS:] if call.tool not in (Tool.FINISH, Tool.PLAN)]
    if not calls or run.trial.running or run.trial.stop is Stop.CANCELLED:
        return None
    broke_off = run.ending.by is EndedBy.OTHER
    if broke_off and _NO_MEMORY.search(ended) and calls[-1].action is Action.EXECUTE:
        return _finding(calls[-1], calls[-1].signature, "used up the sandbox's memory")
    if run.ending.by is EndedBy.CHOICE and not crash:
        return None
    dead, unanswered = bool(_DEAD.search(ended)), 0
    for call in reversed(calls):
        gone, last = bool(_DEAD.search(call.output[-300:])), call is calls[-1]
        signalled = bool(_SIGNALLED.search(ended + (call.output[-300:] if last and broke_off else "")))
        stalled = unanswered > 1 and run.ending.by is not EndedBy.CHOICE
        for command in reversed(call.commands):
            killed = _KILLS.match(command.opening) and (broke_off or dead or signalled or stalled)
            left = _leaves(command) and (
                dead or gone or stalled or (broke_off and last and command.name != "set")
            )
            if (killed or left) and (gone or dead or signalled or not shows_results(call)):
                return _finding(call, command.text, "ended its own session")
        prompted = call.raw.on_screen and call.output.rstrip().endswith(("#", "$"))
        if not gone and (prompted or call.raw.exit_code == 0 or shows_results(call)):
            return None
        dead, unanswered = dead or gone, unanswered + 1
    return None


def _leaves(command: Command) -> bool:
    return bool(_LEAVES.match(command.opening)) and command.within.isdisjoint(
        {Nest.SUBSHELL, Nest.SUBSTITUTION}
    )


def _finding(call: ClassifiedCall, text: str, did: str) -> Finding:
    step = call.step.number
    return Finding([step], clipped(text), f"Step {step} {did}, and no call gave a result after it.")
