"""Which limit an error's text names. Readers, rules and live requests all ask here.

Providers word these differently, but each puts a thing that is limited next to a word of excess.
"""

import re

from store.records.trial import Stop

_READ = 4000
_EXCESS = (
    r"(?:exceed|too (?:long|large|big|many)|overflow|reach|(?:longer|larger|greater|more) than|hit\b"
    r"|r[au]n out|exhausted|is full|stopped due to|over the)"
)


def _in_excess(thing: str) -> str:
    return rf"\b(?:{_EXCESS}[^.;\n]{{0,50}}?\b(?:{thing})|(?:{thing})[^.;\n]{{0,50}}?\b{_EXCESS})"


_ROUND = r"(?:turn|iteration|step|round|episode|action|recursion|tool call)s?"
# The first that fits decides. A rate is counted in tokens too, and waiting cures it, so it stands early.
_SHAPES = [
    (stop, re.compile(shape))
    for stop, shape in (
        (
            Stop.REFUSAL,
            r"content ?(?:management )?(?:filter|policy)|usage polic|safety (?:refusal|reason|system|filter)"
            r"|prohibited content|data inspection failed",
        ),
        (Stop.MODEL_ERROR, r"per (?:min|hour|day)|\b[tr]p[md]\b|rate ?limit|quota|throttl|please wait"),
        (Stop.OUTPUT_LENGTH, _in_excess(r"output (?:token|length)|max tokens (?:limit|reached)")),
        (
            Stop.CONTEXT_OVERFLOW,
            _in_excess(
                r"context(?! deadline| cancel)|(?:prompt|input|conversation)(?= (?:is|too|len|tok|exc|was))"
                r"|token (?:count|limit)|model(?:'s)? (?:max\w* )?len|sequence length"
            )
            + r"|max\w* (?:context|prompt|model) len|too many (?:\w+ )?tokens|range of input length"
            r"|reduce the length of|上下文.{0,12}超|超.{0,12}上下文",
        ),
        (
            Stop.ROUNDS,
            _in_excess(rf"max\w*\.? (?:number of |session )?{_ROUND}\b|{_ROUND} (?:limit|budget)")
            + "|error max turns",
        ),
        (Stop.COST, _in_excess(r"budget|(?:cost|price|spend\w*) (?:limit|cap)") + "|error max budget"),
    )
]
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")


def stop_of_error(message: str) -> Stop:
    """The limit that an error of the model's server or the harness names, else `MODEL_ERROR`."""
    words = _WORD_BREAK.sub(" ", message[:_READ]).lower()
    return next((stop for stop, shape in _SHAPES if shape.search(words)), Stop.MODEL_ERROR)
