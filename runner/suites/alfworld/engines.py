"""The two engines behind one interface, and the choice between them."""

import asyncio
import json
import socket
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from enum import StrEnum
from importlib.util import find_spec
from typing import NamedTuple, Protocol

from runner.suites.alfworld.builtin import House
from runner.suites.alfworld.games import GameText
from runner.suites.alfworld.problem import Unsupported
from store.records import UserError


class EngineChoice(StrEnum):
    AUTO = "auto"
    BUILTIN = "builtin"
    OFFICIAL = "official"


class EngineError(UserError):
    """No engine could play the game, which says nothing about the agent."""


class Observation(NamedTuple):
    text: str
    won: bool


type Act = Callable[[str], Awaitable[Observation]]


class Engine(Protocol):
    """One game, loaded, which any number of episodes can play at once."""

    name: str
    opening: str
    put_command: str

    def episode(self) -> AbstractAsyncContextManager[Act]: ...


class BuiltinEngine:
    name = "alfworld-builtin"

    def __init__(self, text: GameText) -> None:
        self._house = House(text)
        self.opening, self.put_command = self._house.opening, text.put_command

    @asynccontextmanager
    async def episode(self) -> AsyncIterator[Act]:
        state = self._house.start

        async def act(command: str) -> Observation:
            nonlocal state
            state, text = self._house.step(state, command)
            return Observation(text, self._house.won(state))

        yield act


class OfficialEngine:
    """It is slow and deterministic, so a history of commands that any episode has sent is remembered."""

    name = "alfworld-official"

    def __init__(self, control: socket.socket, opening: str, put_command: str) -> None:
        self._control = control
        self._seen: dict[tuple[str, ...], Observation] = {}
        self.opening, self.put_command = opening, put_command

    @asynccontextmanager
    async def episode(self) -> AsyncIterator[Act]:
        ours, theirs = socket.socketpair()
        try:
            with theirs:
                socket.send_fds(self._control, [b"."], [theirs.fileno()])
        except OSError as error:
            ours.close()
            raise EngineError(f"the official engine died: {error}") from error
        reader, writer = await asyncio.open_connection(sock=ours)
        history: list[str] = []
        sent = 0

        async def act(command: str) -> Observation:
            nonlocal sent
            history.append(command)
            while tuple(history) not in self._seen:
                writer.write(json.dumps(history[sent]).encode() + b"\n")
                line = b""
                with suppress(ConnectionError):
                    line = await reader.readline()
                if not line:
                    raise EngineError(f"the official engine died on {history[sent]!r}")
                sent += 1
                self._seen[tuple(history[:sent])] = Observation(*json.loads(line))
            return self._seen[tuple(history)]

        try:
            yield act
        finally:
            writer.close()


def require_official(why: str = "") -> None:
    if not find_spec("alfworld"):
        raise EngineError(f"{why}the official engine is not installed. `runner doctor` says how to add it.")


@asynccontextmanager
async def open_engine(text: GameText, choice: EngineChoice) -> AsyncIterator[Engine]:
    async with AsyncExitStack() as stack:
        yield _builtin(text, choice) or await stack.enter_async_context(_official(text))


def _builtin(text: GameText, choice: EngineChoice) -> Engine | None:
    if choice is EngineChoice.OFFICIAL:
        require_official()
        return None
    try:
        return BuiltinEngine(text)
    except Unsupported as why:
        if choice is EngineChoice.BUILTIN:
            raise EngineError(f"{why}; leave out -e builtin to play it on the official one") from why
        require_official(f"{why}, and ")
        return None


@asynccontextmanager
async def _official(text: GameText) -> AsyncIterator[Engine]:
    control, theirs = socket.socketpair()
    with control:
        with theirs:
            worker = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "runner.suites.alfworld.worker", str(theirs.fileno())),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        try:
            assert worker.stdin and worker.stdout
            game = {"pddl_domain": text.domain, "grammar": text.grammar, "pddl_problem": text.problem}
            worker.stdin.write(json.dumps(game).encode())
            worker.stdin.close()
            answer = json.loads(await worker.stdout.read() or '{"error": "its process died"}')
            if "error" in answer:
                raise EngineError(f"the official engine cannot load it: {answer['error']}")
            yield OfficialEngine(control, answer["opening"], text.put_command)
        finally:
            if worker.returncode is None:
                worker.kill()
            await worker.wait()
