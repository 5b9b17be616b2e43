"""One game on the official engine, as a process of its own.

That engine is not thread-safe, leaks with every game and cannot be copied. So this process loads
one game, and forks for each socket that it is handed: the child plays on that socket from the start.
"""

import gc
import json
import os
import signal
import socket
import sys
from typing import Any


def _load(game: dict[str, str]) -> tuple[Any, str]:
    from alfworld.agents.environment.alfred_tw_env import AlfredDemangler
    from textworld.envs import PddlEnv

    engine = AlfredDemangler(PddlEnv())
    engine.load(game)
    return engine, engine.reset().feedback


def _play(engine: Any, descriptor: int) -> None:
    with socket.socket(fileno=descriptor).makefile("rw") as line:
        while command := line.readline():
            state, _, _ = engine.step(json.loads(command))
            print(json.dumps([state.feedback, bool(state["won"])]), file=line, flush=True)


def main() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    control = socket.socket(fileno=int(sys.argv[1]))
    game = json.load(sys.stdin)
    # The engine prints as it loads, and swaps sys.stdout.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    gc.disable()  # What loads here lasts, and searching it for cycles would copy it into every fork.
    with answer:
        try:
            engine, opening = _load(game)
        except (Exception, SystemExit) as error:
            json.dump({"error": f"{type(error).__name__}: {error}"}, answer)
            return
        json.dump({"opening": opening}, answer)
    gc.freeze()
    gc.enable()
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        if os.fork() == 0:
            try:
                _play(engine, descriptors[0])
            finally:
                os._exit(0)
        os.close(descriptors[0])


if __name__ == "__main__":
    main()
