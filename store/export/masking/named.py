"""Secrets known by the name that they are given: `API_KEY=…`, `<password>…`, `--token …`."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from store.export.masking.shapes import Span, is_placeholder


class _Name(Enum):
    PASSWORD = auto()
    """Its value can be any word."""
    SECRET = auto()
    """Its value is a secret unless it is code."""
    AMBIGUOUS = auto()
    """Dictionaries have keys and parsers have tokens, so the value must look random."""


_WORD = re.compile(r"(?:key|secret|token|pass|pw|cred|auth|session|cookie|密码|密钥)[\w.-]{0,60}+")
_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")
_START_OF_NAME = re.compile(r"[A-Za-z0-9_.-]*\Z")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|密.")
_PASSWORD = re.compile(r"(?:password|passwd|passphrase|_pass|pwd|_pw|密码)s?_")
_SECRET = re.compile(
    r"(?:secret|credential|(?:api|access|private|account|auth|subscription|client|license|master|signing"
    r"|encryption|app)_?key|(?:api|access|auth|refresh|bearer|session|bot|hf|github)_?token|密钥)s?_"
)
_AMBIGUOUS = re.compile(r"(?:key|token|_auth|_cred|_session|sessionid|_cookie)s?_")
# A name that says something about a secret, or a key of another kind.
_NO_SECRET = re.compile(
    r"_(?:file(?:name)?|path|dir|url|uri|endpoint|name|id|arn|type|kind|len|length|size|count|limit|format"
    r"|prompt|label|field|env|var|header|policy|pattern|regex|hash|digest|fingerprint|authentication|stdin"
    r"|py|txt|json|ya?ml|pem|sh|js|c|h)s?_$"
    r"|_(?:public|pub|cache|primary|foreign|sort|partition|idempotency|gpg)_key|_to_pass_|^_(?:old)?pwd_$"
)

_COLOUR = r"(?:\x1b\[[\d;]{0,12}[mK])*+"
_CLOSE = r"""(?:\\?["'`]|\*\*)?\]?"""
_VALUE = (
    r"""(?:[bru]?(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))[^\n]){1,1000}+)(?=(?P=quote))"""
    r"""|\\?["']?(?P<bare>[^\s"'`\\,;&<>(){}\[\]|]{1,1000}+))"""
)
_ASSIGNED = re.compile(
    rf"{_CLOSE}{_COLOUR}(?:: (?:str|string|String|&str))?"
    rf"(?P<link>[ \t]{{0,40}}+(?:=>|:=|\?=|[:=：])(?![=:])(?:\*\*)?[ \t]{{0,40}}+){_VALUE}"
)
_ELEMENT = re.compile(r">(?:<!\[CDATA\[)?(?P<bare>[^<>\]\n]{1,1000}+)(?:\]\]>)?</")
_NAME_THEN_VALUE = re.compile(
    rf"""{_CLOSE}(?:,?(?:\s|\\n){{0,40}}+\\?["']?[vV]alue\\?["']? ?[:=] ?"""
    rf"|</\w{{1,20}}>\s{{0,40}}<\w{{1,20}}>){_VALUE}"
)
# As in `getenv("KEY", "…")`, `ENV KEY …`, `--key …`, a table's row, or the next line of a YAML file.
_FOLLOWING = re.compile(
    rf"""{_CLOSE}(?: is:?)?(?:(?:[ \t:=,|]{{1,40}}+|\((?=\\?["']))"""
    rf"(?:[|>]-?)?(?:(?:\r?\n|\\n)[ \t-]{{1,40}}+)?){_VALUE}"
)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?=.*?[A-Za-z0-9]{12})[\w.+/=~%!@#$^*:-]{16,}\Z", re.ASCII)
_CODE = re.compile(r"[A-Za-z_]\w{0,22}(?:\.[A-Za-z_]\w{0,22})+|[a-z]+(?:_[a-z0-9]{1,12})+|[a-z]{1,4}\d\d?")
_PATH = re.compile(r"(?:~|\.\.?)/|/[a-z_.-]+(?:/|\Z)|[a-z]+://|[\w./-]+\.(?:pem|key|txt|json|crt|ya?ml)\Z")
_KEYWORD = re.compile(
    r"(?i)(?:none|null|nil|true|false|yes|no|on|off|str|string|text|bytes|int|any|optional|required|value"
    r"|undefined|-?\d)\Z|.*(?:password|passwd|pwd)\Z"
)


def named_secrets(text: str) -> Iterator[Span]:
    done = 0
    for word in _WORD.finditer(text.lower() if text.isascii() else text.translate(_LOWER)):
        if word.start() < done:
            continue
        before = text[max(word.start() - 40, 0) : word.start()]
        start = word.start() - len(before) + next(_START_OF_NAME.finditer(before)).start()
        name = text[start : word.end()]
        if (kind := _kind(name)) and (span := _value_after(text, start, name, kind)):
            done = span[1]
            yield span


def holds_secret(name: object, value: object) -> bool:
    """For a field of a JSON object."""
    if not isinstance(name, str) or not isinstance(value, str) or not (kind := _kind(name[-100:])):
        return False
    return _is_secret(kind, value, literal=True)


@lru_cache(maxsize=4096)
def _kind(name: str) -> _Name | None:
    parts = f"_{'_'.join(_PART.findall(name)).lower()}_"
    if name in ("Pwd", "pwd"):
        return _Name.SECRET
    if _NO_SECRET.search(parts):
        return None
    if password := _PASSWORD.search(parts):
        # Tests pass too.
        short = password[0].startswith("_pass") and not (name.isupper() and parts != "_pass_")
        return _Name.AMBIGUOUS if short else _Name.PASSWORD
    if _SECRET.search(parts) or (name.isupper() and parts.endswith(("_key_", "_token_"))):
        return _Name.SECRET
    return _Name.AMBIGUOUS if _AMBIGUOUS.search(parts) else None


def _value_after(text: str, start: int, name: str, kind: _Name) -> Span | None:
    end = start + len(name)
    for pattern in (_NAME_THEN_VALUE, _ASSIGNED, _ELEMENT, _FOLLOWING):
        if not (given := pattern.match(text, end)):
            continue
        group = "bare" if given["bare"] else "quoted"
        value, span = given[group], given.span(group)
        if group == "bare" and pattern is _ASSIGNED and name.isupper() and given["link"] == "=":
            span = span[0], _end_of_variable(text, span[1])
            value = text[span[0] : span[1]]
        if group == "bare" and text.startswith(("(", "["), span[1]):
            return None
        if pattern is _FOLLOWING:
            flag = name.startswith("--") and kind is not _Name.AMBIGUOUS and not value.startswith("-")
            found = _is_secret(
                kind if flag or kind is _Name.PASSWORD else _Name.AMBIGUOUS, value, literal=False
            )
        else:
            # In `input("Password: ")`, the quote that follows the name closes a string.
            if group == "quoted" and text[start : end + 1][-1] not in "\"'\\" and value[0] in " ,)+":
                return None
            setting = pattern is not _ASSIGNED or _is_setting(text, start, name, given, kind)
            found = _is_secret(kind, value, literal=group == "quoted" or setting)
        return span if found else None
    return None


def _is_setting(text: str, start: int, name: str, given: re.Match[str], kind: _Name) -> bool:
    """An unquoted value in a shell, a URL or a configuration file, where it cannot be a variable's name."""
    before = text[max(start - 40, 0) : start]
    if given["link"] == "=" and (name.isupper() or name.startswith("-") or before.endswith((";", "?", "&"))):
        return True
    alone = not before.rpartition("\n")[2].strip() and text[given.end() : given.end() + 1] in "\r\n"
    return alone and kind is _Name.PASSWORD and not _CODE.fullmatch(given["bare"] or "")


def _end_of_variable(text: str, end: int) -> int:
    """In a file of variables, a password may hold the marks that elsewhere end a value."""
    rest = re.match(r"""[^\s"'\\]+(?=\r?\n|\Z)""", text[end : end + 200])
    return end + rest.end() if rest and "=" not in rest[0] and rest[0][-1] not in ")];," else end


def _is_secret(kind: _Name, value: str, *, literal: bool) -> bool:
    if len(value) < 3 or is_placeholder(value) or _PATH.match(value) or _KEYWORD.match(value):
        return False
    if kind is _Name.AMBIGUOUS:
        return bool(_RANDOM.match(value)) and not _CODE.fullmatch(value)
    if literal:
        return any(map(str.isalnum, value))
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return mixed and len(value) >= 6 and " " not in value and not _CODE.fullmatch(value)
