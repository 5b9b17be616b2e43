"""Run `runner` commands as forks of a process that has already imported what is slow to import.

Each command still has its own process, environment, folder, limits, standard streams and exit code. A signal
sent to the stand-in does not reach it, so tests of signals and of start-up use `INSTALLED`.
"""

import atexit
import gc
import importlib
import marshal
import os
import pkgutil
import resource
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
_LIBRARIES = ("dirhash", "harbor.trial.trial", "openai", "sklearn.linear_model")
# Few commands need these, and they would make every fork dearer.
_LEFT_OUT = ("litellm", "alfworld", "textworld")
# Python and the libraries read these as they load, so a command that changes one starts afresh.
_READ_AT_START = ("PYTHON", "LANG", "LC_", "HOME", "TZ", "TMPDIR")
# As it is before any test changes it. One thread for NumPy, since threads do not survive a fork.
_ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1"}


@cache
def stand_in():
    """A program named `runner` that does what the installed one does. The first call starts the server."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(_serving())


@contextmanager
def _serving():
    # Not under pytest's folder, whose path can be too long for a socket.
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/socket")
        listener.listen()
        client = [sys.executable, "-IS", str(Path(__file__).with_name("forkclient.py")), f"{folder}/socket"]
        program = Path(folder, "runner")
        program.write_text(f'#!/bin/sh\nexec {shlex.join([*client, str(INSTALLED)])} "$@"\n')
        program.chmod(0o755)
        with subprocess.Popen(
            [sys.executable, "-P", __file__, str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,  # Python notes at its start whether this can seek.
            env=_ENVIRONMENT,
            pass_fds=[listener.fileno()],
        ):
            listener.close()  # Should the server die, commands fail and do not wait.
            yield program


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
    gc.freeze()
    gc.enable()


def _reap(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _accept(listener):
    """Return a connection in a new process for each client. The server ends when its input does."""
    signal.signal(signal.SIGCHLD, _reap)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            listener.close()
            return connection
        connection.close()
    os._exit(0)


def _start_up(environment):
    return {name: value for name, value in environment.items() if name.startswith(_READ_AT_START)}


def _leave_at_once(codes):
    """Taking the preloaded modules apart would cost more than many commands do."""
    if codes:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(codes[0])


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
            connection.sendall(b"afresh")
            os._exit(0)
        if command := os.fork():
            code = os.waitstatus_to_exitcode(os.waitpid(command, 0)[1])
            connection.sendall(b"%d" % (code if code >= 0 else 128 - code))
            os._exit(0)

    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.umask(umask)
    for kind, limit in limits.items():
        resource.setrlimit(kind, limit)
    os.environ.clear()
    os.environ.update(environment | set_by_imports)
    sys.argv = words
    try:
        importlib.import_module("runner.cli.main").main()
    except SystemExit as leaving:
        if not isinstance(leaving.code, str):
            codes.append(int(leaving.code or 0))
        raise


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
