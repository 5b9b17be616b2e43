"""Run `runner` commands as forks of a process that has already imported what is slow to import.

Each command still has its own process, environment, folder, limits, standard streams and exit code. Tests of
start-up itself use `INSTALLED`.
"""

import atexit
import gc
import importlib
import marshal
import os
import pkgutil
import resource
import runpy
import select
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

INSTALLED = Path(sys.executable).with_name("runner")

_PACKAGES = ("store", "rules", "tui", "runner")
_LIBRARIES = (
    "anyio._backends._asyncio", "dirhash", "harbor.trial.trial", "httpcore2", "openai", "rich.live",
    "sklearn.linear_model",
)  # fmt: skip
# Few commands need these, and they would make every fork dearer.
_LEFT_OUT = ("litellm", "alfworld", "textworld", "mcp")
# Python and the libraries read these as they load, so a command that changes one starts afresh.
_READ_AT_START = ("PYTHON", "LANG", "LC_", "HOME", "TZ")
# As it is before any test changes it. One thread for NumPy, since threads do not survive a fork.
_ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1"}


class Forked(subprocess.Popen):
    """Give it `[INSTALLED, ...]` or `[sys.executable, "-c", ...]`. Signals go to the fork, `command_pid`."""

    def __init__(self, words, env=os.environ, **options):
        reading, writing = os.pipe()
        with os.fdopen(reading) as told:
            with os.fdopen(writing, "w"):
                env = {**env, "FORKED_PID_PIPE": str(writing)}
                super().__init__(
                    [*_client(stand_in().parent), *words], env=env, pass_fds=[writing], **options
                )
            self.command_pid = int(told.read())

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.command_pid, number)


@cache
def stand_in():
    """A program named `runner` that does what the installed one does. The first call starts the server."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(_serving())


def python_stand_in():
    """The same for `python -c CODE` and `python -P -m MODULE`."""
    return stand_in().with_name("forked-python")


def _client(folder):
    return [sys.executable, "-IS", str(Path(__file__).with_name("forkclient.py")), f"{folder}/socket"]


@contextmanager
def _serving():
    # Not under pytest's folder, whose path can be too long for a socket.
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/socket")
        listener.listen()
        for name, real in ("runner", str(INSTALLED)), ("forked-python", sys.executable):
            Path(folder, name).write_text(f'#!/bin/sh\nexec {shlex.join([*_client(folder), real])} "$@"\n')
            Path(folder, name).chmod(0o755)
        with subprocess.Popen(
            [sys.executable, "-P", __file__, str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,  # Python notes at its start whether this can seek.
            env=_ENVIRONMENT,
            pass_fds=[listener.fileno()],
        ):
            listener.close()  # Should the server die, commands fail and do not wait.
            yield Path(folder, "runner")


def _preload():
    gc.disable()
    importlib.import_module("runner.offline").stay_offline()
    sys.modules.update(dict.fromkeys(_LEFT_OUT))  # None makes their import fail.
    for name in _LIBRARIES:
        importlib.import_module(name)
    for name in _PACKAGES:
        for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
            if not module.name.endswith("__main__"):
                with suppress(ImportError, OSError):  # A command that needs it meets the error itself.
                    importlib.import_module(module.name)
    for name in _LEFT_OUT:
        del sys.modules[name]
    _warm_up()
    gc.collect()
    gc.freeze()
    gc.enable()


def _warm_up():
    """Compile the patterns and read the tables that nearly every command needs, and build the commands."""
    import typer.main

    from runner.agent import served
    from runner.bundled import SAMPLES
    from runner.cli.main import app
    from runner.importing import import_paths
    from store.db import database
    from store.export import masking
    from tests.empty_store import copy_empty_store

    database.create_file = copy_empty_store
    with tempfile.TemporaryDirectory() as folder:
        import_paths(database.Store(Path(folder, "store"), create=True), [SAMPLES / "recorded"])
    served._certificates()
    masking._scanner()
    typer.main.get_command = cache(typer.main.get_command)
    typer.main.get_command(app)


def _accept(listener):
    """Return a connection in a new process for each client. The server ends when its input does."""
    clients = {}
    woken, wake = socket.socketpair()
    wake.setblocking(False)
    signal.set_wakeup_fd(wake.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while sys.stdin not in (ready := select.select([listener, woken, sys.stdin], [], [])[0]):
        if woken in ready:
            woken.recv(4096)
            while clients and (ended := os.waitpid(-1, os.WNOHANG))[0]:
                with clients.pop(ended[0]) as client, suppress(OSError):
                    client.sendall(b"%8d" % os.waitstatus_to_exitcode(ended[1]))
        if listener in ready:
            connection, _ = listener.accept()
            if not (pid := os.fork()):
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                signal.set_wakeup_fd(-1)
                for inherited in (listener, woken, wake, *clients.values()):
                    inherited.close()
                return connection
            clients[pid] = connection
    os._exit(0)


def _start_up(environment):
    return {name: value for name, value in environment.items() if name.startswith(_READ_AT_START)}


def _leave_at_once(codes):
    """Taking the preloaded modules apart would cost more than many commands do."""
    if codes:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(codes[0])


def _run(words):
    match words:
        case [sys.executable, "-c", code, *rest]:
            sys.argv = ["-c", *rest]
            exec(code, {"__name__": "__main__"})
        case [sys.executable, "-P", "-m", module, *rest]:
            sys.argv = [module, *rest]
            sys.modules.pop(module, None)
            runpy.run_module(module, run_name="__main__")
        case _:
            sys.argv = words
            importlib.import_module("runner.cli.main").main()


def _serve(listener):
    codes = []
    atexit.register(_leave_at_once, codes)  # The first to be registered runs last.
    original = dict(os.environ)
    _preload()
    set_by_imports = dict(os.environ.items() - original.items())

    connection = _accept(listener)
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    with connection, connection.makefile("rb") as request:
        words, folder, environment, limits, umask = marshal.loads(request.read())
        if _start_up(environment) != _start_up(original):
            connection.sendall(b"%8d" % 0)
            os._exit(0)
        connection.sendall(b"%8d" % os.getpid())

    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.umask(umask)
    for kind, limit in limits.items():
        resource.setrlimit(kind, limit)
    os.environ.clear()
    os.environ.update(environment | set_by_imports)
    tempfile.tempdir = None
    try:
        _run(words)
        codes.append(0)
    except SystemExit as leaving:
        if not isinstance(leaving.code, str):
            codes.append(int(leaving.code or 0))
        raise


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
