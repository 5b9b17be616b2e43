"""Run an agent's code so that it can write no file, such as the reward, and cannot reach the verifier."""

from __future__ import annotations

import ctypes
import errno
import os
import subprocess

_ALLOW, _REFUSE, _MASKED_EQUAL = 0x7FFF0000, 0x50000 | errno.EPERM, 7
_PR_SET_DUMPABLE = 4
_REFUSED = """
    creat openat2 open_by_handle_at io_uring_setup truncate mknod mknodat mkdir mkdirat rmdir bind
    link linkat symlink symlinkat unlink unlinkat rename renameat renameat2 chmod fchmod fchmodat fchmodat2
    kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_open pidfd_send_signal ptrace process_vm_writev
"""
_FLAGS_ARGUMENT = {"open": 1, "openat": 2}
# Every Debian image has it, since apt needs it.
_seccomp = ctypes.CDLL("libseccomp.so.2")
_seccomp.seccomp_init.restype = ctypes.c_void_p


class _Condition(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("comparison", ctypes.c_int),
        ("mask", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
    )


def run_confined(command: list[str], stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Raises TimeoutExpired after 30 s."""
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0)  # The right answers are in this process's memory.
    return subprocess.run(
        command, input=stdin, capture_output=True, errors="replace", timeout=30, preexec_fn=_confine
    )


def _confine() -> None:
    """A second user would be simpler, but bubblewrap has only one."""
    rules = ctypes.c_void_p(_seccomp.seccomp_init(_ALLOW))

    def refuse(name: str, *conditions: _Condition) -> None:
        number = _seccomp.seccomp_syscall_resolve_name(name.encode())
        array = (_Condition * len(conditions))(*conditions)
        # A negative number is a call that this processor, or this library, does not have.
        if number >= 0 and _seccomp.seccomp_rule_add_array(rules, _REFUSE, number, len(array), array):
            raise OSError(f"cannot forbid {name}")

    for name in _REFUSED.split():
        refuse(name)
    for name, argument in _FLAGS_ARGUMENT.items():
        for flag in (os.O_WRONLY, os.O_RDWR, os.O_CREAT, os.O_TRUNC):
            refuse(name, _Condition(argument, _MASKED_EQUAL, flag, flag))
    if _seccomp.seccomp_load(rules):
        raise OSError("cannot load the filter")
