"""Secrets known by their own start, or by the syntax around them."""

import re
from collections.abc import Iterator

MASK = "[masked]"

type Span = tuple[int, int]

# Kingfisher wants a key whole and in a known form. These also take one that is cut off or of a newer form.
_PROVIDERS = {
    r"(?=[\w-]{0,60}[A-Z0-9])[\w-]{16,}": "sk- csk- xai- pplx- nvapi- tvly- glpat- xoxb- xoxp- xapp- pypi-Ag",
    r"[A-Za-z0-9]{20,}": "sk_live_ sk_test_ rk_live_ gsk_ hf_ ghp_ gho_ ghs_ ghu_ npm_ r8_ e2b_ dtn_ whsec_",
    r"[\w.-]{20,}": "github_pat_ lsv2_ tgp_v1_ wandb_v1_ AIza ya29.",
    r"[A-Z0-9]{16}\b": "AKIA ASIA",
    r"[\w-]{8,400}+\.eyJ[\w-]++\.[\w-]*": "eyJ",
}
# Not inside a word, though a key may follow a colour code or an escape such as \n or %20.
_AT_WORD_START = r"(?:(?<![A-Za-z0-9]{0})|(?<=\\[nrt]{0})|(?<=[\[0-9][mK]{0})|(?<=%\w\w{0}))"
_KEYS = [
    (prefix, f"({word}{_AT_WORD_START.format(word)}{rest})")
    for rest, prefixes in _PROVIDERS.items()
    for prefix in prefixes.split()
    for word in [re.escape(prefix)]
]

_BREAK = r"(?:[\s>]|\\[nr])"
_QUOTED = r"""\\?'([^'\n]{1,200}?)\\?'|\\?"([^"\n]{1,200}?)\\?\""""
_WORD = rf"""(?:{_QUOTED}|([^\s"'\\;&|<>`-][^\s"'\\;&|<>`]{{0,200}}))"""
# A command's arguments end with its line, written out or escaped, and in prose with its clause.
_ARGUMENTS = r"(?:(?!\\n|\w[.:,] )[^\n;&|]){0,300}?"
_PASSWORD_FLAGS = {
    "mysql mysqldump mysqladmin mariadb 7z 7za 7zz unrar rar": "-p",
    "sshpass": "-p ?",
    "login mongo mongosh mongodump mongorestore cqlsh": "-p ",
    "redis-cli": "-a ",
    "sqlcmd zip unzip mosquitto_pub mosquitto_sub ipmitool": "-P ",
    "ldapsearch ldapadd ldapmodify ldapwhoami": "-w ",
    "smbclient": r"-U ?[^\s%]{1,100}%",
    "htpasswd": r"-\w{0,3}b\w{0,3} (?:\S{1,200} ){1,2}",
}
_COMMANDS = [
    # After sshpass's own options comes a command, whose -p is a port.
    (name, rf"{name}(?<![\w.-]{name})(?= ){'' if name == 'sshpass' else _ARGUMENTS} {flag}{_WORD}")
    for names, flag in _PASSWORD_FLAGS.items()
    for name in names.split()
]
_SYNTAX = [
    (
        "PRIVATE KEY",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----((?:[^-]|-(?!----)){1,20000}+(?=-----END)"
        rf"|{_BREAK}*+[\w+/=]{{40,}}+(?:{_BREAK}++[\w+/=]{{16,}}+)*)",
    ),
    ("earer ", r"earer ((?=[\w.~+/=-]{0,60}[\dA-Z])[\w.~+/=-]{12,})"),
    (
        "uthorization",
        r"""uthorization\\?["']?\]? ?[:=] ?\\?["']?(?:[A-Za-z-]{3,20} )?"""
        r"((?=[\w.~+/=:-]{0,60}[\dA-Z])[\w.~+/=:-]{12,})",
    ),
    ("ookie", r"""[Cc]ookie\\?["']?: ?\\?["']?([\w.-]{1,100}=[^\n"'\\]{4,4000})"""),
    ("curl ", rf"""curl\b{_ARGUMENTS} (?:-b|--cookie) \\?["']?([\w.-]{{1,100}}=[^\s"'\\]{{4,4000}})"""),
    ("curl ", r"""curl [^\n]{0,300}?(?<= )(?:-u ?|--user[ =])\\?["']?[^\s:"']{0,100}:([^\s"'\\]{3,200})"""),
    # Digits and a slash are a port and a path.
    ("://", r"""://[^\s/:@"'\[]{0,100}:(?!\d{1,5}[/?#,])([^\s"',]{1,200})@[\w\[]"""),
    ("@", r"https?://([\w-]{20,200})@"),
    ("sig=", r"[?&]sig=([\w%+/=-]{16,})"),
    ("ignature=", r"[?&][\w-]{0,10}[Ss]ignature=([\w%+/=-]{16,})"),
    ("pass:", r"(?:-pass\w{0,3}|-password) pass:" + _WORD),
    ("chpasswd", r"""echo \\?["']?[\w.-]{1,40}:([^\s"'\\]{1,200})\\?["']? ?\| ?(?:sudo )?chpasswd"""),
    ("sudo -S", rf"echo {_WORD} ?\| ?sudo -S"),
    ("-stdin", rf"echo (?:-n )?{_WORD} ?\|{_ARGUMENTS}--password-stdin"),
    ("uth", rf"""(?:Auth|auth ?= ?)\(["'][^"'\n]{{0,100}}["'], ?(?:{_QUOTED})"""),
    *(
        (word, rf"(?i:identified (?:with \w{{1,40}} )?by|(?:with|login|encrypted) password) (?:{_QUOTED})")
        for word in ("IDENTIFIED", "identified", "PASSWORD ", "password ")
    ),
    ("machine ", r"\b(?:machine|login) \S{1,200}\s{1,20}password (\S{1,200})"),
    (":5432:", r"(?m)^[\w.*-]{1,100}:5432:[\w*-]{1,64}:[\w*-]{1,64}:(\S{1,200})"),  # .pgpass
    ("$", r"\$(?:[156y]|2[aby]|apr1)\$([\w./$=]{22,200})"),  # crypt(3) hashes, which can be cracked
]
# The secret is the pattern's last group. The word is looked for first, which is far quicker.
_SHAPES = [(word, re.compile(pattern, re.ASCII)) for word, pattern in (*_KEYS, *_COMMANDS, *_SYNTAX)]
_KEY_END = re.compile(r"-----END [A-Z ]{0,20}PRIVATE KEY")
# Matched on the reversed text.
_KEY_TAIL = re.compile(r"(?:\s|[nr]\\)++(?:[\w+/=]{1,15}+(?:\s|[nr]\\)++)?(?:[\w+/=]{16,}+(?:\s|[nr]\\)*+)+")
_PLACEHOLDER = re.compile(
    r"\$[{(]|\$[A-Za-z_][A-Za-z_]*\d?$|\$\d$|[{<%]\S.*[}>s)]$|\{\{|\*\*\*|\.\.\.|\[masked"
)


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.match(value))


def shaped_secrets(text: str) -> Iterator[Span]:
    for word, pattern in _SHAPES:
        if word in text:
            for match in pattern.finditer(text):
                if not is_placeholder(match[group := match.lastindex or 0]):
                    yield match.span(group)
    yield from _key_tails(text)


def _key_tails(text: str) -> Iterator[Span]:
    """`tail`, or an output that was cut, leaves a private key without its first line."""
    done = 0
    for marker in _KEY_END.finditer(text):
        before = text[done : marker.start()]
        if "-----BEGIN" not in before and (body := _KEY_TAIL.match(before[::-1])):
            yield marker.start() - len(body[0].rstrip()), marker.start()
        done = marker.end()
