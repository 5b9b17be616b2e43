"""Replies that only look like the agent's last word: cut off, a server's error, or a call that never ran."""

import re

from rules.claims.judge import judge
from rules.ending.exceptions import model_error
from rules.quoting import clipped, line_at
from store.records import Claim, Step, Stop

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
# A label that only a harness puts before its words.
_ERROR_LABEL = re.compile(
    r"(?i)\W{0,4}(?:error:? )?(?:(?:API|LLM|model|provider) (?:request |call )?(?:error|failed)\b\s*[:(\d]"
    r"|(?:litellm|openai|anthropic)\.\w+(?:Error|Timeout)|error code: [45]\d\d|error\] |ran into this error"
    r"|\w*(?:RateLimit|BadRequest|APIConnection|InternalServer)Error\b)|[^\n]{0,40}[.·] API Error: "
)
# A server's words, with which an agent's own report may also begin.
_ERROR_WORDS = re.compile(
    r"(?i)\W{0,4}(?:error: )?(?:(?:HTTP |error:? )[45]\d\d\b|prompt is too long|context overflow"
    r"|context (?:length|window) exceeded|credit balance is too low|invalid api key|not logged in"
    r"|(?:LLM )?request timed out|(?:API )?rate limit (?:reached|exceeded)|quota exceeded|insufficient_quota"
    r"|you(?:'ve| have) hit your (?:\w+ )?limit|you exceeded your current quota"
    r"|\w+ (?:AI )?usage limit reached|stream (?:error|disconnected)|the AI service is temporarily"
    r"|there's an issue with the selected model|(?:connection error|overloaded|internal server error)\.?$"
    r"|[45]\d\d (?:status code|too many requests|provider returned|\{))"
)
_OUT_OF_ROUNDS = re.compile(
    r"(?i)\W{0,4}(?:error: |runtimeerror: |(?:the )?agent |I've )*(?:reached|exceeded|hit|stopped due to)"
    r" (?:the )?(?:max(?:imum)?\.? (?:number of |session )?"
    r"(?:turns|iterations?|steps|rounds|episodes|actions)"
    r"|(?:iteration|step|turn) limit)"
    r"|\W{0,4}max(?:imum)? (?:turns|iterations|steps|rounds) (?:reached|exceeded)|sorry, need more steps"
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
    if reply.stop not in (None, Stop.FINISHED, Stop.CANCELLED):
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
    if _OUT_OF_ROUNDS.match(words):
        return Stop.ROUNDS, clipped(words)
    if _ERROR_LABEL.match(words) or (_ERROR_WORDS.match(words) and judge(words).claim is not Claim.CLAIMED):
        return model_error(words[:2000]), clipped(words)
    last_line = words.rpartition("\n")[2]
    if last_line.startswith(("API Error:", "[API Error:")):
        return model_error(last_line[:2000]), clipped(last_line)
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
