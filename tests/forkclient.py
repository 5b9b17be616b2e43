"""Hand a command to `forkserver`, and exit as it does. It starts for every command, so it imports little."""

import marshal
import os
import socket
import sys

address, *words = sys.argv[1:]
with socket.socket(socket.AF_UNIX) as server:
    server.connect(address)
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(marshal.dumps((words, os.getcwd(), dict(os.environ))))  # noqa: PTH109
    server.shutdown(socket.SHUT_WR)
    answer = server.recv(16)
if answer == b"afresh":
    os.execv(words[0], words)
sys.exit(int(answer))
