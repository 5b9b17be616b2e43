"""Base images for tests, put together from this machine's own Debian packages: no registry, no download.

`FROM {image(DEBIAN)}` in a test's Dockerfile makes the image if need be, or skips the test with a reason.
`python -m tests.runner.docker.images` makes them all.
"""

import fcntl
import io
import os
import re
import shutil
import subprocess
import tarfile
import zlib
from functools import cache
from pathlib import Path

import pytest

DEBIAN = "stepgrid-test-debian"
"""Debian's essential packages alone: no Python, git, ps or curl."""
BUSYBOX = "stepgrid-test-busybox"
"""BusyBox, and the bash that Harbor runs every command with."""
PYTHON = "stepgrid-test-python"
"""DEBIAN with what the samples and terminus-2 use."""

_PACKAGES = {DEBIAN: ["mawk"], PYTHON: ["mawk", "python3", "git", "openssl", "tmux", "libseccomp2"]}
_LEFT_OUT = re.compile(r"/usr/share/(doc|man|info|locale)/|/gconv/")
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@cache
def _why_not():
    for command, reason in (
        (["docker", "info"], "no Docker engine answers"),
        (["docker", "compose", "version"], "Docker has no Compose plugin"),
        (["dpkg-query", "--version"], "the test images are made from a Debian machine's packages"),
    ):
        try:
            output(*command)
        except (OSError, subprocess.CalledProcessError):
            return reason
    return None


@cache
def image(name):
    if reason := _why_not():
        pytest.skip(reason)
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        label = f"recipe={zlib.crc32(lock.read().encode())}"  # An edit to this file makes them anew.
        if not output("docker", "images", "--quiet", "--filter", f"label={label}", name):
            _import(name, label, *(_busybox() if name == BUSYBOX else _debian(_PACKAGES[name])))
    return name


def _debian(extra):
    fields = "${db:Status-Status}\t${Package}\t${Essential}\t${Pre-Depends},${Depends}\n"
    rows = [line.split("\t") for line in output("dpkg-query", "-Wf", fields).splitlines()]
    needs = {row[1]: re.findall(r"(?:^|,) ?([\w.+-]+)", row[3]) for row in rows if row[0] == "installed"}
    if missing := [name for name in extra if name not in needs]:
        pytest.skip(f"the test image needs: apt-get install {' '.join(missing)}")
    packages = [*extra, *(row[1] for row in rows if row[2] == "yes")]
    for package in packages:
        packages += [name for name in needs[package] if name in needs and name not in packages]
    files = [line for line in output("dpkg-query", "-L", *packages).splitlines() if line.startswith("/")]
    # What the packages' own scripts would set up.
    links = {
        "usr/bin/awk": "mawk",
        "usr/bin/which": "which.debianutils",
        "usr/lib/ssl/openssl.cnf": "/etc/ssl/openssl.cnf",
        "etc/profile": "/usr/share/base-files/profile",
        "etc/passwd": "/usr/share/base-passwd/passwd.master",
        "etc/group": "/usr/share/base-passwd/group.master",
    }
    texts = {f"root/.{name}": f"/usr/share/base-files/dot.{name}" for name in ("bashrc", "profile")}
    return files, links, {name: Path(source).read_text() for name, source in texts.items()}


def _busybox():
    if not (busybox := shutil.which("busybox")):
        pytest.skip("the test image needs: apt-get install busybox-static")
    linked = subprocess.run(["ldd", "/bin/bash", busybox], capture_output=True, text=True).stdout
    files = ["/bin/bash", busybox, *re.findall(r"(/\S+) \(0x", linked)]
    links = {f"usr/bin/{name}": busybox for name in output(busybox, "--list").split() if name != "busybox"}
    texts = {"etc/passwd": "root:x:0:0:root:/root:/bin/sh\n", "etc/group": "root:x:0:\n"}
    return [*files, *map(os.path.realpath, files)], links, texts


def _import(name, label, files, links, texts):
    folders = [path for path in ("/bin", "/sbin", "/lib", "/lib64", "/tmp", "/root") if Path(path).exists()]
    paths = {Path(file).parent.resolve() / Path(file).name for file in [*folders, *files]}
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for path in sorted(paths):
            readable = os.access(path, os.R_OK, follow_symlinks=False)
            if readable and path.name and str(path)[1:] not in links and not _LEFT_OUT.search(str(path)):
                tar.add(path, recursive=False)
        for path, target in links.items():
            entry = tarfile.TarInfo(path)
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            tar.addfile(entry)
        for path, text in texts.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(text.encode())
            tar.addfile(entry, io.BytesIO(text.encode()))
    command = ["docker", "import", "--change", f"ENV PATH={_PATH}", "--change", f"LABEL {label}", "-", name]
    subprocess.run(command, input=archive.getvalue(), check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    for each in (BUSYBOX, DEBIAN, PYTHON):
        print(image(each))
