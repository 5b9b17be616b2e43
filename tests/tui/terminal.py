"""`runner view` on a real pseudo-terminal."""

import fcntl
import os
import re
import select
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_PATIENCE_S = 40


def _shown(written):
    return SEQUENCE.sub("", written.decode(errors="replace"))


class Terminal:
    def __init__(self, *arguments, size=(80, 24), env=None, cwd=None):
        self._fd, far = os.openpty()
        fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        inherited = {
            name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS", "LINES")
        }
        self.process = subprocess.Popen(
            [Path(sys.executable).with_name("runner"), "view", *map(str, arguments)],
            stdin=far,
            stdout=far,
            stderr=far,
            cwd=cwd,
            env=inherited | {"TERM": "xterm-256color", "LANG": "C.UTF-8"} | (env or {}),
            start_new_session=True,
        )
        os.close(far)
        self.written = bytearray()
        """All that the program has sent to the terminal."""
        self._mark = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._fd)

    def press(self, keys, then=None):
        """Send keys, and wait until the text `then` has been drawn."""
        while self.read(0):
            pass
        self._mark = len(self.written)
        os.write(self._fd, keys.encode())
        if then:
            self.wait_for(then)

    def wait_for(self, text):
        give_up = time.monotonic() + _PATIENCE_S
        drawn, start = "", self._mark
        while True:
            # Each piece is decoded once, or a benchmark would time this loop. The last may be unfinished.
            cut = max(self.written.rfind(b"\x1b", start), start)
            drawn, start = drawn + _shown(self.written[start:cut]), cut
            if text in drawn + _shown(self.written[start:]):
                return
            assert self.read(give_up - time.monotonic()), f"{text!r} was never drawn:\n{drawn[-3000:]}"

    def read(self, patience):
        """False if nothing came in time, or the program has gone."""
        try:
            chunk = (
                os.read(self._fd, 1 << 16) if select.select([self._fd], [], [], max(patience, 0))[0] else b""
            )
        except OSError:
            return False
        self.written += chunk
        return bool(chunk)

    def finish(self):
        """Read to the end, and return the exit status."""
        while self.read(_PATIENCE_S):
            pass
        return self.process.wait(_PATIENCE_S)
