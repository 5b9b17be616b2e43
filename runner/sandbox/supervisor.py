"""Process 1 inside a sandbox: it runs the commands that arrive on stdin and answers on stdout.

A message either way is a line of JSON and then `size` bytes. This file is run by the host system's
python3, so it keeps to the standard library of Python 3.8.
"""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import re
import resource
import select
import signal
import time
from pathlib import Path

MAX_PROCESSES = 2048
PR_SET_DUMPABLE = 4
FILL_RATE = 4 << 30
"""Bytes a second. Memory is looked at again before programs this quick could reach the limit."""


class ChildProcess:
    """A running command, with the start and the end of what it has printed."""

    def __init__(self, number: int, pipe: int, limit: int) -> None:
        self.number, self.pipe, self.half = number, pipe, limit // 2
        self.head, self.tail, self.dropped = bytearray(), bytearray(), 0

    def keep(self, data: bytes) -> None:
        room = self.half - len(self.head)
        self.head += data[:room]
        self.tail += data[room:]
        excess = max(0, len(self.tail) - self.half)
        del self.tail[:excess]
        self.dropped += excess

    def answer(self, status: int) -> None:
        code = 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        gap = b"\n[%d bytes of output left out]\n" % self.dropped if self.dropped else b""
        output = self.head + gap + self.tail
        header = {"number": self.number, "code": code, "cut": self.dropped > 0, "size": len(output)}
        write_all(1, json.dumps(header).encode() + b"\n" + output)


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def become(argv: list[str], cwd: str, env: dict[str, str], stdin: bytes, pipe: int) -> None:
    """In the child: turn into the command, or say why not."""
    try:
        os.setsid()
        for stream in (1, 2):
            os.dup2(pipe, stream)
        source = os.memfd_create("stdin") if stdin else os.open(os.devnull, os.O_RDONLY)
        write_all(source, stdin)
        os.lseek(source, 0, os.SEEK_SET)
        os.dup2(source, 0)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.chdir(cwd)
        os.execvpe(argv[0], argv, env)
    except (OSError, ValueError) as error:
        os.write(2, f"cannot start the command: {error}\n".encode(errors="replace"))
    finally:
        os._exit(126)


class MemoryLimit:
    """Does what a control group would, which an ordinary user cannot make.

    A resource limit will not do: it holds for one process, and counts address space that is only reserved.
    """

    def __init__(self, limit: int) -> None:
        self.limit, self.due = limit, 0.0

    def enforce(self) -> float:
        """Kill the largest process if all hold too much. Returns the milliseconds until the next look."""
        began = time.monotonic()
        if began >= self.due:
            shm = os.statvfs("/dev/shm")
            room = self.limit - min((shm.f_blocks - shm.f_bfree) * shm.f_frsize, self.limit // 2)
            pids = {int(path.name) for path in Path("/proc").iterdir() if path.name.isdigit()} - {1}
            held = {pid: resident(pid) for pid in pids}
            if sum(held.values()) > room:
                held = {pid: fair_share(pid, most) for pid, most in held.items()}
            room -= sum(held.values())
            if room < 0:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(max(held, key=held.__getitem__), signal.SIGKILL)
            now = time.monotonic()
            self.due = now + min(max(room / FILL_RATE, now - began, 0.01), 0.25)
        return max(0.0, self.due - time.monotonic()) * 1000


def resident(pid: int) -> int:
    """Quick, but pages that processes share count for each of them."""
    try:
        text = Path(f"/proc/{pid}/status").read_bytes()
    except OSError:
        return 0
    return sum(map(int, re.findall(rb"\n(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", text))) << 10


def fair_share(pid: int, most: int) -> int:
    """Shared pages are divided among their users. Mapped files do not count: elsewhere they are on a disk."""
    try:
        text = Path(f"/proc/{pid}/smaps").read_bytes()
    except PermissionError:
        return most
    except OSError:
        return 0
    total = 0
    mapping = rb"(?ms)^[0-9a-f]+-(?:\S+ +){5}([^\n]*).*?^Pss: +(\d+).*?^Anonymous: +(\d+).*?^SwapPss: +(\d+)"
    for name, share, private, swapped in re.findall(mapping, text):
        is_file = name.startswith(b"/") and not name.startswith((b"/dev/zero", b"/SYSV", b"/memfd:"))
        total += int(swapped) + (min(int(share), int(private)) if is_file else int(share))
    return total << 10


class Supervisor:
    def __init__(self) -> None:
        self.running: dict[int, ChildProcess] = {}
        self.pipes: dict[int, ChildProcess | None] = {}
        """None once the command has ended: what its background processes print is thrown away."""
        self.inbox = bytearray()
        self.poller = select.poll()
        self.memory: MemoryLimit | None = None

    def serve(self) -> None:
        woken, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for descriptor in (0, woken):
            self.poller.register(descriptor, select.POLLIN)
        while True:
            wait = self.memory.enforce() if self.memory else None
            ready = [descriptor for descriptor, _ in self.poller.poll(wait)]
            for pipe in self.pipes.keys() & ready:
                self.drain(pipe)
            if woken in ready:
                os.read(woken, 4096)
                self.reap()
            if 0 in ready and not self.listen():
                return

    def listen(self) -> bool:
        """Act on each whole message. False when the runner has gone."""
        data = os.read(0, 1 << 20)
        self.inbox += data
        while (start := self.inbox.find(b"\n") + 1) > 0:
            request = json.loads(self.inbox[:start])
            end = start + request["size"]
            if len(self.inbox) < end:
                break
            stdin = bytes(self.inbox[start:end])
            del self.inbox[:end]
            if "argv" in request:
                pipe, inlet = os.pipe()
                command = ChildProcess(request["number"], pipe, request["limit"])
                if (pid := os.fork()) == 0:
                    become(request["argv"], request["cwd"], request["env"], stdin, inlet)
                os.close(inlet)
                os.set_blocking(pipe, False)
                self.running[pid] = self.pipes[pipe] = command
                self.poller.register(pipe, select.POLLIN)
            elif "memory" in request:
                self.memory = MemoryLimit(request["memory"])
            else:
                self.kill(request["number"])
        return bool(data)

    def kill(self, number: int) -> None:
        for pid, command in self.running.items():
            if command.number == number:
                os.kill(pid, signal.SIGKILL)
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(pid, signal.SIGKILL)

    def drain(self, pipe: int) -> None:
        """One read empties a pipe, which holds a mebibyte at most."""
        with contextlib.suppress(BlockingIOError):
            data = os.read(pipe, 1 << 20)
            if not data:
                self.poller.unregister(pipe)
                os.close(pipe)
                del self.pipes[pipe]
            elif command := self.pipes[pipe]:
                command.keep(data)

    def reap(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if command := self.running.pop(ended[0], None):
                    if self.pipes.get(command.pipe) is command:
                        self.drain(command.pipe)
                    if self.pipes.get(command.pipe) is command:
                        self.pipes[command.pipe] = None
                    command.answer(ended[1])


def main() -> None:
    # When the machine runs out of memory, the sandbox goes first.
    os.write(score := os.open("/proc/self/oom_score_adj", os.O_WRONLY), b"1000")
    os.close(score)
    # Process 1 gets no signal that it does not handle, and an undumpable one cannot be traced.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    os.umask(0o022)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # The user's own limit is lower.
        resource.setrlimit(resource.RLIMIT_NPROC, (MAX_PROCESSES, MAX_PROCESSES))
    Supervisor().serve()


if __name__ == "__main__":
    main()
