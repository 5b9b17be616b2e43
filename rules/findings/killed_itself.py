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
    moves = [move for move in run.moves[-_LAST_CALLS:] if move.tool not in (Tool.FINISH, Tool.PLAN)]
    if not moves or run.trial.running or run.trial.stop is Stop.CANCELLED:
        return None
    broke_off = run.ending.by is EndedBy.OTHER
    if broke_off and _NO_MEMORY.search(ended) and moves[-1].action is Action.EXECUTE:
        return _finding(moves[-1], moves[-1].signature, "used up the sandbox's memory")
    if run.ending.by is EndedBy.CHOICE and not crash:
        return None
    dead, unanswered = bool(_DEAD.search(ended)), 0
    for move in reversed(moves):
        gone, last = bool(_DEAD.search(move.output[-300:])), move is moves[-1]
        signalled = bool(_SIGNALLED.search(ended + (move.output[-300:] if last and broke_off else "")))
        stalled = unanswered > 1 and run.ending.by is not EndedBy.CHOICE
        for command in reversed(move.commands):
            killed = _KILLS.match(command.opening) and (broke_off or dead or signalled or stalled)
            left = _leaves(command) and (
                dead or gone or stalled or (broke_off and last and command.name != "set")
            )
            if (killed or left) and (gone or dead or signalled or not shows_results(move)):
                return _finding(move, command.text, "ended its own session")
        prompted = move.call.on_screen and move.output.rstrip().endswith(("#", "$"))
        if not gone and (prompted or move.call.exit_code == 0 or shows_results(move)):
            return None
        dead, unanswered = dead or gone, unanswered + 1
    return None


def _leaves(command: Command) -> bool:
    return bool(_LEAVES.match(command.opening)) and command.within.isdisjoint(
        {Nest.SUBSHELL, Nest.SUBSTITUTION}
    )


def _finding(move: ClassifiedCall, text: str, did: str) -> Finding:
    step = move.step.number
    return Finding([step], clipped(text), f"Step {step} {did}, and no call gave a result after it.")
