"""Hiding strings that look like keys."""

import re
from functools import lru_cache
from typing import Any

MASK = "[masked]"

# Each provider's prefixes, by what follows them.
_PROVIDERS = {
    r"(?=[\w-]{0,60}[A-Z0-9])[\w-]{16,}": "sk- csk- xai- pplx- nvapi- tvly- glpat- xoxb- xoxp- xapp- pypi-Ag",
    r"[A-Za-z0-9]{20,}": "sk_live_ sk_test_ rk_live_ gsk_ hf_ ghp_ gho_ ghs_ ghu_ npm_ r8_ e2b_ dtn_ whsec_",
    r"[\w.-]{20,}": "github_pat_ lsv2_ tgp_v1_ wandb_v1_ AIza ya29.",
    r"[A-Z0-9]{16}\b": "AKIA ASIA",
    r"[\w-]{8,400}+\.eyJ[\w-]++\.[\w-]*": "eyJ",
}
# Not inside a word, though a key may follow a colour code or an escape such as \n or %20.
_KEYS = {
    prefix: re.compile(
        rf"{word}(?:(?<![A-Za-z0-9]{word})|(?<=\\[nrt]{word})|(?<=[\[0-9][mK]{word})|(?<=%\w\w{word})){rest}",
        re.ASCII,
    )
    for rest, prefixes in _PROVIDERS.items()
    for prefix in prefixes.split()
    for word in [re.escape(prefix)]
}
_BREAK = r"(?:[\s>]|\\[nr])"
# In each of these the secret follows group 1.
_INTRODUCED = {
    "PRIVATE KEY": re.compile(
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----)(?:(?:[^-]|-(?!----)){1,20000}+(?=-----END)"
        rf"|{_BREAK}*+[\w+/=]{{40,}}+(?:{_BREAK}++[\w+/=]{{16,}}+)*)"
    ),
    "earer ": re.compile(r"(earer )[\w.~+/=-]{16,}"),
    "uthorization": re.compile(r"""(uthorization\\?["']?: \\?["']?(?:Basic|[Tt]oken) )[\w.~+/=-]{8,}"""),
    "://": re.compile(r"""(://[^\s/:@"']{0,100}:)[^\s/"'$,]{1,200}(?=@)"""),
    "@": re.compile(r"(https?://)[\w-]{20,200}(?=@)"),
    "curl ": re.compile(
        r"""(curl [^\n]{0,200}?(?<= )(?:-u|--user) \\?["']?[^\s:"']{0,100}:)[^\s"'\\$]{6,200}"""
    ),
    "key=": re.compile(r"([?&]key=)(?=[\w-]{0,200}\d)[\w-]{16,}"),
    "ignature=": re.compile(r"([?&][\w-]{0,10}[Ss]ignature=)[\w%+/=-]{16,}"),
    "sig=": re.compile(r"([?&]sig=)[\w%+/=-]{16,}"),
    '"auth': re.compile(r'("auth\\?": ?\\?")[\w+/=]{16,}'),
    " --": re.compile(
        r"( --(?:\w{1,20}-)?(?:api-key|token|password|secret) )(?=[\w.+/=-]{0,200}\d)\w[\w.+/=-]{7,}"
    ),
}
_SECRET_NAME = (
    r"(?i:(?:api|access|secret|private|account|auth|subscription)[_-]?key|client-key|secret|token"
    r"|passw(?:or)?d|passphrase|credentials?)|_KEY|(?<!_TO)_PASS|_PWD"
)
_NAMES_A_SECRET = re.compile(rf"(?:{_SECRET_NAME})\Z")
_VALUE = re.compile(
    r"""(?P<link>\\?["']?\]?[ \t]{0,3}[:=][ \t]{0,3}(?P<quote>\\?["'])?)"""
    r"""(?P<value>(?(quote)[^\s"'\\]{6,1000}+|[^\s"'\\,;&<>(){}\[\]]{6,1000}+(?![(\[])))"""
)
# Less directly given, as in `KEY_2=…`, `getenv("KEY", "…")` or `ENV KEY …`, a value must look random.
_RANDOM_VALUE = re.compile(
    r"""(?:[sS]|_?\d{1,2}|-data)?(?:: str|\x1b\[[\d;]{0,12}[mK]|\n {1,20}value:|[ \t:=,"'\\]){1,40}+"""
    r"(?=[\w.+/-]{0,40}?[A-Za-z0-9]{16})(?P<value>[\w.+/=-]{16,1000}+)"
)
_SECRET_WORD = re.compile(b"key|secret|token|pass(?:w(?:or)?d|phrase)?|pwd|credentials?")
_CODE = re.compile(r"[A-Za-z_]\w{0,30}(?:\.[A-Za-z_]\w{0,30})+")


def mask(text: str) -> str:
    if len(text) < 12:
        return text
    for prefix, pattern in _KEYS.items():
        if prefix in text:
            text = pattern.sub(MASK, text)
    for word, pattern in _INTRODUCED.items():
        if word in text:
            text = pattern.sub(rf"\1{MASK}", text)
    return _mask_assignments(text)


def _mask_assignments(text: str) -> str:
    """`API_KEY=…`, `"password": "…"` and the like."""
    parts, done = [], 0
    # Through ASCII, so that no character changes its length.
    for word in _SECRET_WORD.finditer(text.encode("ascii", "replace").lower()):
        end = word.end()
        if end < done or not (given := _VALUE.match(text, end) or _RANDOM_VALUE.match(text, end)):
            continue
        if name := _NAMES_A_SECRET.search(text[max(end - 20, 0) : end]):
            # A quoted value, or one given to an environment variable, is no piece of code.
            literal = given.re is _VALUE and bool(
                given["quote"] or (name[0].isupper() and given["link"] == "=")
            )
            if _is_secret(name[0], given["value"], literal=literal):
                parts += [text[done : given.start("value")], MASK]
                done = given.end()
    return "".join(parts) + text[done:]


def _is_secret(name: str, value: str, *, literal: bool) -> bool:
    if value.startswith(("$", "~/", "./", "***", "=", "{", "<", MASK)) or (
        value[0] == "/" and value.islower()
    ):
        return False
    # Parsers and tokenizers have tokens too.
    ambiguous = name in ("token", "Token")
    if literal and not ambiguous:
        return True
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return mixed and len(value) >= (16 if ambiguous else 6) and not _CODE.fullmatch(value)


def mask_all(value: Any) -> Any:
    """Every string in a JSON-like value, and whatever stands under a key that names a secret."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, list | tuple):
        return [mask_all(item) for item in value]
    if isinstance(value, dict):
        return {
            _mask_key(key): MASK if _holds_secret(key, item) else mask_all(item)
            for key, item in value.items()
        }
    return value


_mask_key = lru_cache(maxsize=256)(mask)


def _holds_secret(key: str, value: object) -> bool:
    if not isinstance(value, str) or len(value) < 6 or not (name := _NAMES_A_SECRET.search(key[-20:])):
        return False
    return _is_secret(name[0], value, literal=True)
