"""Whether a call brought any results back."""

import re

from rules.calls.classified import ClassifiedCall

_PROMPT = re.compile(
    r"(?:(?:\([\w.-]{1,40}\) )?(?:root|^(?!\w*root@)[\w-]{1,32})@[\w.-]{1,64}:[^#$]{0,200}[#$]"
    r"|^(?:\w*sh-[\d.]+[#$]|>>>|[>#$]))(?: .*|$)"
)
# The lines that a harness or the shell puts around a program's output.
_HEADINGS = (
    r"new terminal output|current terminal \w+|output|stdout|stderr|error|signal|directory|background pids"
    r"|process group pgid|</?\w+>|\[metadata\].*|(?:chunk id|command|original token count): .*|wall time.*"
    r"|\[(?:current working directory|python interpreter): .*|\((?:open file|current directory): .*|bash-\$"
)
_HOW_IT_WENT = (
    r"\W*(?:the )?(?:(?:command|process) )?(?:exit|return|completed|finished)"
    r"(?:[\w ]*(?:code|status))?\W*0\W*|\W*(?:the command |process )?(?:exit|return)[\w ]*code\W*\d+\W*"
    r"|<returncode>\d+</returncode>|.{0,60}(?:no|any) (?:new )?output.{0,20}|\[\d+\] \d+|nohup: .*"
    r"|(?:<\w+>)?(?:command|process) (?:(?:still )?running|timed out|moved to|executed|not found).*"
    r"|bash tool terminated .*|script (?:completed|running with .*)"
    r"|\W*(?:\w+ )?(?:wrote|saved|written|created|updated|patched)(?: to| in| at)?:? \S*/\S+"
    r"|shell cwd was reset .*|.*: command not found"
)
_REMINDERS = r"previous response had warnings|- .*(?:json|newline|duration).*|are you sure you want to mark.*"
_FRAMING = re.compile(
    rf"(?i)(?:{_HEADINGS}|{_HOW_IT_WENT}|{_REMINDERS}):?\s*(?:\((?:none|empty|root)\)|\d+)?"
)
_LINES_READ = 400


def shows_results(call: ClassifiedCall, source: str = "") -> bool:
    """Something came back besides prompts, the harness's framing and the agent's own words.

    `source` is the text of the script that ran, whose fixed messages are the agent's words too.
    """
    on_screen = call.raw.on_screen
    calls = call.step.calls if on_screen else [call.raw]
    typed = "\n".join(raw.command or "\n".join(map(str, raw.arguments.values())) for raw in calls)
    output = call.output[-40_000:]
    if on_screen and call.command:
        output = after_echo(output, call.command)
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


def after_echo(screen: str, command: str) -> str:
    """What stands above a command on the screen is an earlier command's output."""
    echo = screen.find(command.strip()[:60].partition("\n")[0])
    return screen[echo:].partition("\n")[2] if echo > 0 else screen


def _echoed(line: str, typed: str) -> bool:
    if line.endswith("0") and f"{line[:-1]}$?" in typed:
        return True
    # A number may be a result that happens to occur in the command as well.
    return line in typed and not line.isdigit()
