"""Replies that only look like the agent's last word: cut off, a server's error, or a call that never ran."""

import builtins
import re

from rules.quoting import clipped, line_at
from rules.signals.claims.judge import judge
from rules.signals.ending.exceptions import SERVER_ERROR
from store.records import Claim, Step, Stop, stop_of_error

# Each choice starts with a plain character, not with \b, so that a search can skip ahead.
_CALL_MARKUP = re.compile(
    r"<\|tool_calls?_(?:section_|argument_)?(?:begin|end)\|>|<[|｜]tool▁calls?▁(?:begin|end)[|｜]>"
    r"|<[|｜]DSML[|｜]|<\|tool_call>|<\|call\|>|\[TOOL_CALLS\]|<\|python_tag\|>|to=(?<!\wto=)functions\.\w"
    r"|</?(?:\w+:)?(?:tool_call|function_calls|tool_use|tool_code|execute_bash)>|<function=\w"
    r"|<(?:\w+:)?invoke name=|</arg_value>|</parameter>\s*</(?:function|invoke)>|```tool_code"
)
_AMID_WORDS = re.compile(r"[a-z]  [a-z]")
_BARE_CALL = re.compile(
    r'(?:```(?:json)?\s*)?\[?\{\s*"(?:name|tool)":\s*"[\w.-]+",\s*"(?:arguments|parameters)":'
)
# A label that only a harness puts before its words: the model's error, an exception, or an error as JSON.
_ERROR_LABEL = re.compile(
    r"(?i)\W{0,4}(?:error:? )?(?:(?:API|LLM|model|provider|stream) (?:request |call )?(?:error"
    r"|failed)\b\s*[:(\d]"
    r"|error code: [45]\d\d|error\] |ran into this error|(?:type\W{3,4})?error\": ?[{\"]|type\": ?\"error\""
    r"|(?:\w{1,40}\.){0,4}(?P<raised>(?-i:[A-Z]\w{1,60}(?:Error|Exception|Timeout)))(?::|$))"
    r"|[^\n]{0,40}[.·] API Error: "
)
_NOTICE = 400
_NOTICE_LEAD = re.compile(r"(?i)\W{0,4}(?:(?:\w*error|warning|sorry|stopped|stopping|aborted)\W{1,3}){0,2}")
# A notice speaks of the run, the request or the account. An agent's report speaks of its work.
_ABOUT_THE_RUN = re.compile(
    r"(?i)(?:(?:the|this|your|an?) )?(?:(?:agent|run|session|conversation|request|response|prompt|input"
    r"|context"
    r"|output (?:token|blocked)|content|model's|LLM|AI|API|you|max\w*|reached|exceeded|hit|rate|usage"
    r"|quota|credit"
    r"|budget|cost|turn|step|iteration|recursion|token)\b|I(?:'ve| have)? (?:reached|hit|exceeded) )"
)
_OWN_VOICE = re.compile(r" (?:I|we|let me)\b")
_OUT_OF_TIME = re.compile(
    r"(?i)(?:the )?(?:agent|run|session)(?: \w+){0,3} (?:timed out|ran out of time|(?:the |its )?time limit)"
)
_SERVER_FAULT = re.compile(
    r"(?i)HTTP [45]\d\d\b|[45]\d\d (?:status|too many|provider|bad|service|internal|\{)"
    r"|(?:\S+ ){0,3}(?:(?:rate|usage|weekly|session|hour) limit (?:reached|exceeded)"
    r"|quota (?:exceeded|exhausted))"
    r"|you(?:'ve| have)? (?:hit|exceeded|reached) your|(?:invalid|incorrect|missing) api key|not logged in"
    r"|(?:LLM )?request timed out|the (?:AI service|model|provider) is (?:\w+ly )?(?:overloaded|unavailable)"
    r"|there's an issue with the selected model"
    r"|(?:connection error|overloaded|internal server error|service unavailable|bad gateway)\.?$"
)
_INTERRUPTED = re.compile(
    r"(?i)\W{0,4}(?:(?:the )?(?:request|run|session|agent|turn|process|operation|execution) (?:was "
    r"|has been )?)?"
    r"(?:interrupted|aborted|cancell?ed|killed|terminated)(?: by (?:the )?(?:user|signal)[\w ]{0,20})?\W{0,4}"
)
# Most agents record no stop reason, but a reply hardly ends at exactly such a count by itself.
_USUAL_CAPS = frozenset({4096, 8192, 16_000, 16_384, 32_000, 32_768, 64_000, 65_536, 128_000})
_PARSE_COMPLAINT = re.compile(
    r"(?i)parsing errors?\b|(?:could not|failed to|unable to) parse|invalid json|format ?error"
    r"|exactly one action"
    r"|not formatted correctly|malformed"
)
_WRITTEN_CALL = re.compile(
    r'"(?:commands?|keystrokes|arguments)"|<(?:commands|keystrokes|function|tool_call)|```'
)


def limit_in(reply: Step) -> tuple[Stop, str] | None:
    """The limit that a reply without calls shows, and the words that show it."""
    if reply.calls:
        return None
    words = reply.message.strip()
    if reply.stop not in (None, Stop.FINISHED, Stop.CANCELLED, Stop.CRASHED):
        return reply.stop, (words or reply.reasoning.strip())[-200:] or reply.stop.value
    if reply.stop is None and reply.output_tokens in _USUAL_CAPS:
        return Stop.OUTPUT_LENGTH, (words or reply.reasoning.strip())[-200:] or str(reply.output_tokens)
    if announced := limit_announced(words):
        return announced
    if call := stranded_call(words) or stranded_call(reply.reasoning) or unparsed_call(reply):
        return Stop.DROPPED_CALL, call
    return None


def limit_announced(words: str) -> tuple[Stop, str] | None:
    """The words are a harness's or a server's, whoever the file says spoke them."""
    label = _ERROR_LABEL.match(words)
    # Python's own exceptions are a program's, which the agent may be quoting.
    if label and not hasattr(builtins, label["raised"] or ""):
        return stop_of_error(words), clipped(words)
    if (stop := _notice(words)) and judge(words).claim is not Claim.CLAIMED:
        return stop, clipped(words)
    last_line = words.rpartition("\n")[2]
    if last_line.startswith(("API Error:", "[API Error:")):
        return stop_of_error(last_line), clipped(last_line)
    return None


def interrupted(words: str) -> bool:
    """The whole message is a notice that the run was stopped from outside."""
    return bool(_INTERRUPTED.fullmatch(words.strip()))


def _notice(words: str) -> Stop | None:
    """The limit that the first sentence announces."""
    first = _NOTICE_LEAD.sub("", words[:_NOTICE], count=1).partition("\n")[0].partition(". ")[0]
    stop = stop_of_error(first)
    if stop is not Stop.MODEL_ERROR and _ABOUT_THE_RUN.match(first) and not _OWN_VOICE.search(first):
        return stop
    if _OUT_OF_TIME.match(first):
        return Stop.WALL_CLOCK
    if first.lower().startswith("need more steps"):
        return Stop.ROUNDS
    status = first[:3].isdecimal() and first[0] in "45" and words[:5].lower() == "error"
    if status or _SERVER_FAULT.match(first) or SERVER_ERROR.match(first):
        return stop_of_error(words)
    return None


def unparsed_call(reply: Step) -> str | None:
    """The harness's complaint about a call that it could not read. An empty reply is no call."""
    complaint = None if reply.calls else _PARSE_COMPLAINT.search(reply.feedback[:500])
    return clipped(reply.feedback) if complaint and _WRITTEN_CALL.search(reply.message) else None


def stranded_call(text: str) -> str | None:
    """Call markup that is used, not merely mentioned in backticks or in the middle of a sentence."""
    for call in (text, text.rstrip().rpartition("\n")[2]):
        if _BARE_CALL.match(call):
            return clipped(call)
    for match in _CALL_MARKUP.finditer(text):
        before, after = text[max(0, match.start() - 2) : match.start()], text[match.end() : match.end() + 2]
        if not before.endswith("`") and not _AMID_WORDS.fullmatch(before + after):
            return line_at(text, match.start())
    return None
