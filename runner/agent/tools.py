"""The six tools. Each is its arguments, its description for the model, and what it does."""

import shlex
from abc import ABC, abstractmethod
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ValidationError

from runner.agent.model import UNPARSED, ToolSpec
from runner.agent.shell import Ran, SandboxShell
from store.records import Call, Status

EDITABLE_BYTES = 512 * 1024
_WORD_BYTES = 100_000
_PATH_BYTES = 8_000
# BusyBox's grep can pass over neither a folder nor binary files.
_GREP = r"""
if grep -q --exclude-dir=.git . <<< . 2>/dev/null; then
  grep -rnIE --exclude-dir=.git -- "$pattern" "$path"; code=$?
else
  files=$(grep -rlE -- "$pattern" "$path"); code=$(($? > 1 ? 2 : 1))
  [[ -d $path ]] && named=-H || named=-h
  while IFS= read -r file; do
    [[ -f $file && /${file#"$path"} != */.git/* ]] || continue
    IFS= LC_ALL=C read -rd '' -n 8000 start < "$file" && (LC_ALL=C; ((${#start} < 8000))) && continue
    grep -nE $named -- "$pattern" "$file" && ((code == 1)) && code=0
  done <<< "$files"
fi
((code == 1)) && printf 'No matches.' || exit $code"""


def _fits_a_command_line(text: str, most: int) -> str:
    # Linux takes 128 kB in one word, and quoting twice makes each quote 13 characters.
    if len(text.encode()) + 12 * text.count("'") > most:
        raise ValueError("it is too long; put long text in a file with the write tool")
    if "\0" in text:
        raise ValueError("it holds a NUL character")
    return text


Word = Annotated[str, AfterValidator(lambda text: _fits_a_command_line(text, _WORD_BYTES))]
# A path shares its command line with a pattern, or a chunk of the file.
PathWord = Annotated[str, AfterValidator(lambda text: _fits_a_command_line(text, _PATH_BYTES))]


class _Request(BaseModel, ABC, extra="forbid"):
    @abstractmethod
    async def run(self, shell: SandboxShell) -> Ran: ...


class Bash(_Request):
    """Run a command in a new bash shell that starts in the working folder. Returns what it printed."""

    command: Word

    async def run(self, shell: SandboxShell) -> Ran:
        ran = await shell.run(self.command, logged_in=True)
        if ran.exit_code:
            ran.output = f"{ran.output.rstrip()}\n[exit code {ran.exit_code}]".lstrip("\n")
        return ran


class Read(_Request):
    """Show a text file."""

    path: PathWord

    async def run(self, shell: SandboxShell) -> Ran:
        return await shell.run(f"cat -- {shlex.quote(self.path)}")


class Write(_Request):
    """Create or replace a file, and any folders that it needs."""

    path: PathWord
    content: str

    async def run(self, shell: SandboxShell) -> Ran:
        content = self.content.encode()
        ran = await shell.write(self.path, content)
        return ran if ran.exit_code else Ran(f"Wrote {len(content)} bytes to {self.path}", 0)


class Edit(_Request):
    """Replace the text `old`, which must occur exactly once in the file, with `new`."""

    path: PathWord
    old: str
    new: str

    async def run(self, shell: SandboxShell) -> Ran:
        name = shlex.quote(self.path)
        content = await shell.fetch(f"test -f {name} && head -c {EDITABLE_BYTES + 1} < {name}")
        if content is None:
            cause = await shell.run(f"ls -ld -- {name}")
            return Ran(f"Error: cannot read {self.path} as a file.\n{cause.output}", 1)
        if len(content) > EDITABLE_BYTES:
            return Ran(f"Error: {self.path} is too large for this tool. Use bash.", 1)
        if (found := content.count(self.old.encode())) != 1:
            return Ran(f"Error: the old text occurs {found} times in {self.path}, not once.", 1)
        ran = await shell.write(self.path, content.replace(self.old.encode(), self.new.encode()))
        return ran if ran.exit_code else Ran(f"Edited {self.path}", 0)


class List(_Request):
    """List what a folder holds."""

    path: PathWord = "."

    async def run(self, shell: SandboxShell) -> Ran:
        return await shell.run(f"ls -Ap -- {shlex.quote(self.path)}")


class Grep(_Request):
    """Find the lines that match an extended regular expression, in a file or all through a folder."""

    pattern: Word
    path: PathWord = "."

    async def run(self, shell: SandboxShell) -> Ran:
        return await shell.run(f"pattern={shlex.quote(self.pattern)} path={shlex.quote(self.path)}\n{_GREP}")


_REQUESTS: dict[str, type[_Request]] = {r.__name__.lower(): r for r in (Bash, Read, Write, Edit, List, Grep)}

TOOLS = [
    ToolSpec(
        name,
        request.__doc__ or "",
        {
            "type": "object",
            "properties": {field: {"type": "string"} for field in request.model_fields},
            "required": [field for field, about in request.model_fields.items() if about.is_required()],
        },
    )
    for name, request in _REQUESTS.items()
]


async def run_call(call: Call, shell: SandboxShell) -> None:
    """Fill in the call's result. Its output is exactly what the model will be shown."""
    request = _request(call)
    if isinstance(request, str):
        call.output, call.status = request, Status.FAILED
        return
    if isinstance(request, Bash):
        call.command = request.command
    ran = await request.run(shell)
    call.output, call.status = ran.output, Status.FAILED if ran.exit_code else Status.OK
    call.exit_code = ran.exit_code if isinstance(request, Bash) else None


def _request(call: Call) -> _Request | str:
    """What the call asks for, or why it is refused."""
    if call.tool not in _REQUESTS:
        return f"Error: unknown tool '{call.tool}'. The tools are {', '.join(_REQUESTS)}."
    if UNPARSED in call.arguments:
        return f"Error: invalid arguments for {call.tool}: they are not a JSON object."
    try:
        return _REQUESTS[call.tool].model_validate(call.arguments)
    except ValidationError as error:
        causes = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        return f"Error: invalid arguments for {call.tool}: {causes}"
