"""Hand a command to `forkserver`, and end as it does. It starts for every command, so it imports little."""

import _signal
import _socket
import marshal
import os
import resource
import sys

address, *words = sys.argv[1:]
kinds = [kind for name, kind in vars(resource).items() if name.startswith("RLIMIT_")]
limits = {kind: resource.getrlimit(kind) for kind in kinds}
os.umask(umask := os.umask(0))
pid_pipe = os.environ.pop("FORKED_PID_PIPE", None)
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in (0, 1, 2))

server = _socket.socket(_socket.AF_UNIX)
server.connect(address)
server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
server.sendall(marshal.dumps((words, os.getcwd(), dict(os.environ), limits, umask)))  # noqa: PTH109
server.shutdown(_socket.SHUT_WR)

pid = int(server.recv(8))
if pid_pipe:
    os.write(int(pid_pipe), b"%d" % (pid or os.getpid()))
    os.close(int(pid_pipe))
if not pid:
    os.execv(words[0], words)
if (code := int(server.recv(8))) < 0:
    if -code != _signal.SIGKILL:
        _signal.signal(-code, _signal.SIG_DFL)
    os.kill(os.getpid(), -code)
os._exit(code)
