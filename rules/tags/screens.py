"""Whether a call brought any results back."""

import re

from rules.moves import Move

_PROMPT = re.compile(
    r"(?:(?:\([\w.-]{1,40}\) )?(?:root|^(?!\w*root@)[\w-]{1,32})@[\w.-]{1,64}:[^#$]{0,200}[#$]"
    r"|^(?:\w*sh-[\d.]+[#$]|>>>|[>#$]))(?: .*|$)"
)
_FRAMING = re.compile(
    r"(?i)(?:new terminal output|current terminal \w+|output|stdout|stderr|error|signal|directory"
    r"|background pids"
    r"|process group pgid|</?\w+>|\[metadata\].*|\[\d+\] \d+|nohup: .*|chunk id: .*|wall time: .*|command: .*"
    r"|original token count: .*|\W*(?:the command |process )?(?:exit|return|completed|exited"
    r"|finished)[\w ]*code\W*\d+\W*"
    r"|<returncode>\d+</returncode>|.{0,60}(?:no|any) output.{0,20}|(?:command|process) (?:still )?running .*"
    r"|previous response had warnings|- .*(?:json|newline|duration).*|are you sure you want to mark.*"
    r"|\[current working directory: .*|\[python interpreter: .*|\((?:open file|current directory): .*"
    r"|bash-\$)"
    r":?\s*(?:\((?:none|empty|root)\)|\d+)?"
)
_LINES_READ = 400


def shows_results(move: Move, source: str = "") -> bool:
    """Something came back besides prompts, the harness's framing and the agent's own words.

    `source` is the text of the script that ran, whose fixed messages are the agent's words too.
    """
    on_screen = move.call.on_screen
    calls = move.step.calls if on_screen else [move.call]
    typed = "\n".join(call.command or "\n".join(map(str, call.arguments.values())) for call in calls)
    output = move.output[-40_000:]
    if on_screen and move.command:
        output = _after_echo(output, move.command)
    for line in output.splitlines()[-_LINES_READ:]:
        words = line.strip()[:1000]
        words = _PROMPT.sub("", words) if on_screen else words
        if (
            words
            and not _FRAMING.fullmatch(words)
            and not _echoed(words, typed)
            and not _echoed(words, source)
        ):
            return True
    return False


def _after_echo(screen: str, command: str) -> str:
    """What stands above a command on the screen is an earlier command's output."""
    echo = screen.find(command.strip()[:60].partition("\n")[0])
    return screen[echo:].partition("\n")[2] if echo > 0 else screen


def _echoed(line: str, typed: str) -> bool:
    if line.endswith("0") and f"{line[:-1]}$?" in typed:
        return True
    # A number may be a result that happens to occur in the command as well.
    return line in typed and not line.isdigit()
