"""Where a command's output goes, and where its input comes from."""

from msgspec import Struct, field

from rules.shell import Redirect
from rules.shell.words import read_heredoc
from rules.workspace.disk import PathKind
from rules.workspace.file_commands import append
from rules.workspace.path_context import PathContext
from rules.workspace.printing import as_text
from rules.workspace.text import EMPTY, UNSEEN, Place, Text, joined

_ERRORS = Text(None, "it takes a program's errors")


class Streams(Struct):
    stdin: Text
    files: list[tuple[Place, Redirect, Text]] = field(default_factory=list)
    """Each file that is open for writing, with the text that it held once opened."""
    passes_on: bool = True
    """Its output still goes where that of the commands around it goes."""


def silences(redirects: list[Redirect], piped: bool) -> bool:
    """Whether the command's errors may be kept from the screen."""
    for redirect in redirects:
        if redirect.descriptor == "2" or redirect.operator.startswith("&"):
            if (
                not redirect.duplicates
                or piped
                or any(">" in r.operator and r is not redirect for r in redirects)
            ):
                return True
        elif redirect.operator == ">&" and not redirect.duplicates:
            return True
    return False


def open_streams(
    here: PathContext, redirects: list[Redirect], stdin: Text, variables: dict[str, str]
) -> Streams:
    """The shell empties a file before the command runs, so `cat f > f` loses it."""
    streams = Streams(stdin)
    for redirect in redirects:
        target = redirect.target
        if ">" in redirect.operator:
            streams.passes_on &= redirect.descriptor not in ("", "1")
            for place in here.all_of([target]) if redirect.writes_file else ():
                if redirect.operator.endswith(">>"):
                    append(here, place, EMPTY)
                else:
                    here.disk.write(place, EMPTY)
                opened = here.disk.read(place)
                here.disk.see(place, opened.doubted("it was still being written"))
                streams.files.append((place, redirect, opened))
        elif redirect.descriptor not in ("", "0"):
            continue
        elif redirect.body is not None:
            streams.stdin = as_text(read_heredoc(redirect.body, redirect.target, variables))
            streams.stdin = streams.stdin.doubted(
                "" if redirect.target.literal else "the end of its heredoc is not certain"
            )
        elif redirect.operator == "<<<":
            streams.stdin = joined([as_text(target), Text("\n")])
        elif target.text == "/dev/null":
            streams.stdin = EMPTY
    for redirect in redirects:
        if redirect.operator == "<" and redirect.target.text != "/dev/null":
            source = here.of(redirect.target)
            streams.stdin = here.disk.read(source) if source else UNSEEN
    return streams


def deliver(here: PathContext, streams: Streams, redirects: list[Redirect], output: Text) -> Text:
    """Fill the open files. Returns what is left for the commands around."""
    outlets = [r for r in redirects if ">" in r.operator and not (r.descriptor == "2" and r.duplicates)]
    to_output = [r for r in outlets if r.descriptor in ("", "1")]
    takes_errors = any(r.descriptor == "2" or r.operator in ("&>", "&>>", ">&") for r in redirects)
    for place, redirect, opened in streams.files:
        if redirect not in to_output:
            text = _ERRORS
        elif len(to_output) > 1 or here.disk.read(place).value != opened.value:
            text = Text(None, "it was one of several outputs")
        else:
            text = output.doubted("errors may have gone into it too" * takes_errors)
        untouched = here.disk.sure_kind(place) is PathKind.FILE and here.disk.read(place).doubt
        here.disk.write(
            place, joined([opened, text]).doubted("" if untouched else "it changed while it was open")
        )
    if any(r.duplicates for r in to_output):
        return Text(None, "its output was sent to another descriptor")
    return output if streams.passes_on else EMPTY
