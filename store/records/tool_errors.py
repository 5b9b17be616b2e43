"""A harness or a tool that would not run a call, because of the call's own form.

Each words this in its own way. What they share is the shape: the reply opens by naming a tool or an argument,
next to a word that says that it is absent or unfit.
"""

import re
from enum import Enum, auto

from store.records.trial import Call, Status


class Refusal(Enum):
    NO_TOOL = auto()
    BAD_ARGUMENTS = auto()


_OPENING = 500
_SHORT = 300
_LABEL = re.compile(
    r"(?i)\W{0,4}(?:\w*(?:error|exception)\b|unknown|unsupported|invalid|failed|validation|tool\b)"
)
_SHOWS_TEXT = re.compile(r"(?i)read|view|cat|fetch|get|grep|search|find|output|log|poll")
_ABSENT = (
    r"(?:is |was )?(?:not (?:an? )?(?:found|available|registered|defined|valid|known|recogni[sz]ed|supported)"
    r"|does ?n[o']t exist|unknown)"
)
_UNFIT = r"(?:invalid|unknown|unrecogni[sz]ed|unexpected|unsupported|undefined|malformed|illegal|bad|wrong)"
# The long patterns search lowered text, which is several times quicker than ignoring case.
_NO_TOOL = re.compile(
    rf"\b(?:(?:{_UNFIT}|unavailable|non-?existent|no such"
    r"|(?:could ?n[o']t|cannot|can't) find(?: a| the)?)"
    r" (?:custom )?(?:tool|function)\b(?! (?:call )?(?:arg|param|input))|unsupported (?:custom tool )?call"
    rf"|no (?:tool|function) (?:named|called|with|found)|(?:tool|function)(?: named)?:? (?:\S+ )?{_ABSENT}"
    r"|is not an? (?:\w+ )?tool|(?:available|valid) (?:tools|functions)(?: are)?:)"
    r"|工具.{0,40}不存在|未知的?工具"
)
_ARGUMENT = r"(?:arg(?:ument)?|param(?:eter)?|field|propert(?:y|ie))s?\b"
# Only a harness speaks of a tool's input, so this may answer a shell command too.
_BY_HARNESS = re.compile(
    rf"inputvalidation|validation (?:failed|errors?) for|\bparams(?:/\w+)? must |\b(?:tool|function)\b"
    rf"(?: call)? (?:{_ARGUMENT}|input)|\btool\b[^\n]{{0,40}}\b(?:invalid|malformed|validation)"
    rf"|{_UNFIT} {_ARGUMENT} for|error parsing tool"
)
_BY_TOOL = re.compile(
    rf"\b(?:{_UNFIT}|missing|required|no|extra|additional) (?:\S+ ){{0,2}}{_ARGUMENT}"
    rf"|\b{_ARGUMENT}:? (?:\S+ )?(?:is |are |was |were )?(?:required|missing|{_UNFIT}|must"
    r"|not (?:valid|a|allowed))"
    rf"|\b{_UNFIT} (?:json|input|type|value|enum|action|command|patch|hunk|url)\b"
    r"|(?:parse|parsing|decode) (?:the )?(?:json|arg)|expected \w+, (?:but )?(?:received|got)"
    r"|参数.{0,20}(?:错误|无效|缺失|必填)|缺少.{0,20}参数"
)
# "jobId is required", "missing path": the subject is a bare name, as no sentence of a document has it.
_NAMED = re.compile(
    r"(?i)\W{0,4}(?:\w*error\W{1,4})?(?:(?P<name>[\w.]{1,40})['\"`]?(?: or \S+)? (?:(?:is "
    r"|are )?(?:a )?required\b"
    r"|must (?:not )?be |cannot be (?:empty|null|blank))"
    r"|missing(?: required)?:? \W?(?P<missing>\w{1,40})\W{0,2}$)"
)
_AS_IN_CODE = re.compile(r"_|[a-z][A-Z]")
# The call was well formed. Policy, a missing key or the state of a file stood in its way.
_WELL_FORMED = re.compile(
    r"must be (?:with)?in(?:side)? |outside (?:of )?the|is ignored by|permission|denied|approval|policy"
    r"|api.?key|credential|authenticat|authori[sz]|log.?in\b|\bdisabled|not (?:enabled|configured)|temporar"
    r"|already exists|number of lines|out of range|must be read|must be unique"
    r"|to replace not found|no replacement|failed to find (?:expected|context)"
)
_PLACES = ("path", "file", "url")


def refusal_of(call: Call) -> Refusal | None:
    """A program that ran, or a file that was read, speaks for itself, whatever it says."""
    if not call.output or call.on_screen or call.exit_code is not None:
        return None
    opening, failed = call.output[:_OPENING].strip(), call.status is Status.FAILED
    one_line = len(call.output) < _SHORT and "\n" not in opening
    if not (failed or one_line or _LABEL.match(opening)) or "Traceback" in opening:
        return None
    runs_code = call.command is not None or "code" in call.arguments
    lowered = opening.lower()
    if not failed and (runs_code or _shows_text(call)):
        refusal = _amid_text(call, opening, one_line, runs_code)
    elif _NO_TOOL.search(lowered) and (not runs_code or call.tool in opening):
        refusal = Refusal.NO_TOOL
    elif _BY_HARNESS.search(lowered) if runs_code else _names_an_argument(lowered, failed):
        refusal = Refusal.BAD_ARGUMENTS
    else:
        refusal = None
    return None if refusal is None or is_well_formed(opening) else refusal


def is_well_formed(refusal: str) -> bool:
    """The words refuse a call for something other than its form."""
    return bool(_WELL_FORMED.search(refusal.lower()))


def _shows_text(call: Call) -> bool:
    placed = any(place in key.lower() for key in call.arguments for place in _PLACES)
    return placed and bool(_SHOWS_TEXT.search(call.tool))


def _amid_text(call: Call, opening: str, one_line: bool, runs_code: bool) -> Refusal | None:
    """Unflagged words may be a file's or a program's, so they must name this tool or an argument."""
    if call.status is Status.OK:
        return None
    first = opening.partition("\n")[0]
    lowered = first.lower()
    if call.tool in first and "tool" in lowered:
        if _NO_TOOL.search(lowered):
            return Refusal.NO_TOOL
        if _BY_HARNESS.search(lowered):
            return Refusal.BAD_ARGUMENTS
    if runs_code or not one_line:
        return None
    named = _NAMED.match(first)
    name = (named["name"] or named["missing"]) if named else ""
    own = name in call.arguments or _AS_IN_CODE.search(name)
    return Refusal.BAD_ARGUMENTS if own or (_LABEL.match(first) and _BY_TOOL.search(lowered)) else None


def _names_an_argument(lowered: str, failed: bool) -> bool:
    if _NAMED.match(lowered):
        return True
    if failed or _LABEL.match(lowered):
        return bool(_BY_HARNESS.search(lowered) or _BY_TOOL.search(lowered))
    # With no sign of an error, the refusal must be the reply's first words.
    said = _BY_TOOL.search(lowered)
    return said is not None and said.start() <= len("The ") and not lowered.startswith("no ")
