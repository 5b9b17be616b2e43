"""What Python source shows of its own writing."""

import re
from functools import lru_cache

_CALM_MODULES = frozenset(
    re.findall(
        r"\w+",
        """
    __future__ abc array ast base64 binascii bisect calendar cmath collections copy csv dataclasses datetime
    decimal difflib enum fractions functools hashlib heapq itertools json math operator platform pprint
    random re statistics string struct sys textwrap time traceback typing unicodedata
    """,
    )
)
_IMPORT = re.compile(r"from +([\w.]++) +import\b|import +([^\n;#]*+)")
_ONLY_READS = r"""\([^(),\n]{1,200}+(?:, ?["']r[bt]?["'])?(?:, ?encoding=["'][\w-]+["'])?\)"""
# A pattern that starts with a fixed word is found many times more quickly.
_MAY_WRITE = [
    re.compile(rf"{word}(?<!\w{word})\b" + f"(?!{_ONLY_READS})" * (word == "open"))
    for word in ("open", "exec", "eval", "__import__", "modules", "getattr")
]
_STRING = r"""["']([\w./ -]{1,200})["']"""
_TARGET = rf"(?:{_STRING}|(\w{{1,60}}))"
_OPENED = re.compile(rf"""open\({_TARGET}, ?(?:mode=)?["'][wax]""")
_PATH_WRITTEN = re.compile(rf"(?:Path\({_STRING}\)|(?<![\w.])(\w{{1,60}}+))\.write_(?:text|bytes)\(")
_ASSIGNED = re.compile(rf"^[ \t]*+(\w++) ?= ?(?:(?:pathlib\.)?Path\()?{_STRING}\)?$", re.MULTILINE)


@lru_cache(maxsize=64)
def writes_nothing(code: str) -> bool:
    """It imports nothing that handles files, and opens them only to read."""
    for match in _IMPORT.finditer(code):
        modules = [match[1]] if match[1] else match[2].split(",")
        if not all(re.split(r"[ .]", module.strip())[0] in _CALM_MODULES for module in modules):
            return False
    return not any(sign.search(code) for sign in _MAY_WRITE)


@lru_cache(maxsize=64)
def files_written(code: str) -> list[str]:
    """The paths that it plainly opens for writing."""
    targets = _OPENED.findall(code) + (_PATH_WRITTEN.findall(code) if ".write_" in code else [])
    variables = dict(_ASSIGNED.findall(code)) if any(name for _, name in targets) else {}
    return [path for literal, name in targets if (path := literal or variables.get(name))]
