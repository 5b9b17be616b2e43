"""The walls: bubblewrap's command line, and whether it works on this machine."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from store.records import UserError

PYTHON = "/usr/bin/python3"
NOBODY = 65534

# With subprocess's `user`, each start would be a full fork of the runner, which costs far more.
_STEP_DOWN = (
    "import posix as p, sys; p.setgroups([]); p.setgid({user}); p.setuid({user}); "
    "p.execv(sys.argv[1], sys.argv[1:])"
)
# What programs in /usr need from /etc. None of it is a secret or names the machine.
_FROM_ETC = (
    "alternatives", "crypto-policies", "ld.so.cache", "mime.types", "os-release", "pki/tls/openssl.cnf",
    "protocols", "services", "ssl/certs", "ssl/openssl.cnf", "terminfo",
)  # fmt: skip
_FOLDERS = ("/etc", "/home", "/mnt", "/opt", "/root", "/run", "/srv", "/tmp", "/var/log", "/var/tmp")
# People keep their own things here, and tasks install theirs.
_PRIVATE_IN_USR = (Path("/usr/local"), Path("/usr/src"))


@dataclass(frozen=True, slots=True)
class Bubblewrap:
    program: str
    user: int | None
    """Whom it runs as on the host; None for the caller."""
    recent: bool
    """Version 0.8 or later, which can cap a file system's size and forbid further user namespaces."""

    def command(self, storage_mb: int, hidden: Iterable[Path] = (), shm_mb: int | None = None) -> list[str]:
        """The words before the program to run. Nothing of the host is writable, and only /usr is seen."""

        def memory_disk(path: str | Path, size_mb: int = storage_mb) -> list[str]:
            return [*(["--size", str(size_mb << 20)] if self.recent else []), "--tmpfs", str(path)]

        words = [] if self.user is None else [PYTHON, "-ISc", _STEP_DOWN.format(user=self.user)]
        words += [self.program, "--unshare-all", "--unshare-user", "--uid", "0", "--gid", "0"]
        words += ["--cap-drop", "ALL", "--die-with-parent", "--new-session", "--as-pid-1"]
        words += ["--hostname", "sandbox", "--chdir", "/", *(["--disable-userns"] if self.recent else [])]
        words += [*memory_disk("/"), "--ro-bind", "/usr", "/usr", "--proc", "/proc", "--dev", "/dev"]
        words += [*memory_disk("/dev/shm", shm_mb or storage_mb), "--remount-ro", "/dev"]
        for path in map(Path, ("/bin", "/sbin", "/lib", "/lib32", "/lib64")):
            if path.is_symlink():
                words += ["--symlink", str(path.readlink()), str(path)]
            elif path.is_dir():
                words += ["--ro-bind", str(path), str(path)]
        for folder in _FOLDERS:
            words += ["--dir", folder]
        for name in _FROM_ETC:
            words += ["--ro-bind-try", f"/etc/{name}", f"/etc/{name}"]
        for path in _covers([*_PRIVATE_IN_USR, *hidden]):
            words += memory_disk(path)
        return words


def _covers(paths: Iterable[Path]) -> list[Path]:
    """The outermost of those folders that would show through /usr."""
    inside = {path for path in map(Path.resolve, paths) if Path("/usr") in path.parents and path.is_dir()}
    return sorted(path for path in inside if inside.isdisjoint(path.parents))


@cache
def find_bubblewrap() -> Bubblewrap:
    """A bubblewrap that has just started a sandbox here."""
    if sys.platform != "linux":
        raise UserError("bubblewrap needs Linux. Install and start Docker, or name a back end with -e.")
    program = shutil.which("bwrap")
    if program is None:
        raise UserError("bubblewrap is not installed. Run `sudo apt-get install bubblewrap` (dnf: the same).")
    if not Path(PYTHON).exists():
        raise UserError(f"the bubblewrap sandbox needs {PYTHON}. Run `sudo apt-get install python3`.")
    recent = b"--disable-userns" in subprocess.run([program, "--help"], capture_output=True).stdout
    # Root steps down where the kernel lets it: uid 0 owns the host's files even without capabilities.
    for user in (NOBODY, None) if os.geteuid() == 0 else (None,):
        found = Bubblewrap(program, user, recent)
        if (complaint := _complaint(found)) is None:
            return found
    raise UserError(
        f"bubblewrap cannot start a sandbox here ({complaint}). Allow user namespaces (on Ubuntu: "
        "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`), or start Docker."
    )


def _complaint(bubblewrap: Bubblewrap) -> str | None:
    try:
        done = subprocess.run(
            [*bubblewrap.command(storage_mb=1), PYTHON, "-ISc", ""],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={},
            cwd="/",
        )
    except OSError as error:
        return str(error)
    return " ".join(done.stderr.decode(errors="replace").split()) if done.returncode else None
