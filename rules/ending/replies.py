"""Replies that only look like the agent's last word: cut off, a server's error, or a call that never ran."""

import re

from rules.ending.exceptions import model_error
from rules.quoting import clipped, line_at
from store.records import Step, Stop

_CALL_MARKUP = re.compile(
    r"<\|tool_calls?_(?:section_|argument_)?(?:begin|end)\|>|<[|｜]tool▁calls?▁(?:begin|end)[|｜]>"
    r"|<[|｜]DSML[|｜]"
    r"|</?(?:\w+:)?(?:tool_call|function_calls|tool_use|tool_code)>|<function=\w|<(?:\w+:)?invoke name="
    r"|</arg_value>"
    r"|\[TOOL_CALLS\]|<\|python_tag\|>|\bto=functions\.\w"
)
_BARE_CALL = re.compile(
    r'(?:```(?:json)?\s*)?\[?\{\s*"(?:name|tool)":\s*"[\w.-]+",\s*"(?:arguments|parameters)":'
)
_ERROR_REPLY = re.compile(
    r"(?i)\W{0,4}(?:(?:API|LLM|model|provider) (?:request |call )?(?:error|failed)\b\s*[:(\d]|litellm\.\w+"
    r"|\w*(?:RateLimit|BadRequest|APIConnection|InternalServer)Error\b|error code: [45]\d\d"
    r"|(?:HTTP |error:? )[45]\d\d\b"
    r"|prompt is too long|context overflow|credit balance is too low|invalid api key|request timed out"
    r"|(?:API )?rate limit (?:reached|exceeded)|quota exceeded|you(?:'ve| have) hit your (?:\w+ )?limit"
    r"|you exceeded your current quota|\w+ (?:AI )?usage limit reached|stream (?:error|disconnected)"
    r"|LLM request timed out|connection error\.?$"
    r"|[45]\d\d (?:status code|too many requests|provider returned|\{))"
)
OUT_OF_ROUNDS = re.compile(
    r"(?i)\W{0,4}(?:error: |runtimeerror: )?(?:agent |the agent )?(?:reached|exceeded|hit"
    r"|stopped due to) (?:the )?"
    r"(?:max(?:imum)?\.? (?:number of |session )?(?:turns|iterations?|steps|rounds|episodes)"
    r"|(?:iteration|step|turn) limit)"
    r"|\W{0,4}max(?:imum)? (?:turns|iterations|steps|rounds) (?:reached|exceeded)"
)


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
    if reply.stop not in (None, Stop.FINISHED, Stop.CANCELLED):
        return reply.stop, (words or reply.reasoning.strip())[-200:] or reply.stop.value
    last_line = words.rpartition("\n")[2]
    if _ERROR_REPLY.match(error := words) or (error := last_line).startswith(("API Error:", "[API Error:")):
        return model_error(error[:2000]), clipped(error)
    if call := stranded_call(words) or stranded_call(reply.reasoning) or unparsed_call(reply):
        return Stop.DROPPED_CALL, call
    return None


def unparsed_call(reply: Step) -> str | None:
    """The harness's complaint about a call that it could not read. An empty reply is no call."""
    complaint = None if reply.calls else _PARSE_COMPLAINT.search(reply.feedback[:500])
    return clipped(reply.feedback) if complaint and _WRITTEN_CALL.search(reply.message) else None


def stranded_call(text: str) -> str | None:
    """Call markup that is used, not merely mentioned in backticks."""
    if _BARE_CALL.match(text):
        return clipped(text)
    for match in _CALL_MARKUP.finditer(text):
        if text[match.start() - 1 : match.start()] != "`":
            return line_at(text, match.start())
    return None
