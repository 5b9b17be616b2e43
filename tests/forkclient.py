"""Hand a command to `forkserver`, and exit as it does. It starts for every command, so it imports little."""

import marshal
import os
import resource
import socket
import sys

address, *words = sys.argv[1:]
kinds = [kind for name, kind in vars(resource).items() if name.startswith("RLIMIT_")]
limits = {kind: resource.getrlimit(kind) for kind in kinds}
os.umask(umask := os.umask(0))
with socket.socket(socket.AF_UNIX) as server:
    server.connect(address)
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(marshal.dumps((words, os.getcwd(), dict(os.environ), limits, umask)))  # noqa: PTH109
    server.shutdown(socket.SHUT_WR)
    answer = server.recv(16)
if answer == b"afresh":
    os.execv(words[0], words)
sys.exit(int(answer))
