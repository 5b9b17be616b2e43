"""Whether a shell command cannot succeed without a network."""

import re
import shlex

_ADDRESS = r"https?://(?!localhost|127\.)"
_DOWNLOADS = re.compile(
    r"(?:\w+=\S* )*(?:sudo )?(?:"
    r"apt(?:-get)? (?:-\S+ )*(?:update|install)\b"
    r"|(?:pip3?|python3? -m pip) install (?:-[-\w]+ )*[A-Za-z][^ /]*(?<!\.whl)(?: |$)"
    rf"|(?:curl|wget|git clone) .*{_ADDRESS})"
)
# With these, pip may need nothing but local files.
_OFFLINE = {"--no-index", "-e", "--editable", "-r", "--requirement"}


def must_download(script: str) -> bool:
    """Only the commands whose failure is the script's count."""
    reader = shlex.shlex(script, posix=True, punctuation_chars=True)
    reader.whitespace_split = True
    commands: list[list[str]] = [[]]
    try:
        words = list(reader)
    except ValueError:
        return False
    if "||" in words:
        return False
    for word in words:
        match word:
            case ";" | "&":
                commands = [[]]
            case "|":
                commands[-1] = []
            case "&&":
                commands.append([])
            case _:
                commands[-1].append(word)
    lines = (" ".join(command) for command in commands if _OFFLINE.isdisjoint(command))
    return any(map(_DOWNLOADS.match, lines))
