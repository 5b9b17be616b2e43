"""Files in and out. Paths are resolved inside the sandbox, and only plain files and folders come out."""

import io
import shutil
import tarfile
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

from runner.sandbox.core import Sandbox, SandboxError

TRANSFER_LIMIT = 512 << 20


async def upload(sandbox: Sandbox, entries: Iterable[tuple[Path, str]], folder: str) -> None:
    """Put each host path, without what is below it, under its given name in the folder."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for path, name in entries:
            if archive.tell() + path.lstat().st_size > TRANSFER_LIMIT:
                raise SandboxError(_too_large(str(path)))
            tar.add(path, name, recursive=False, filter=_writable)
    unpack = 'mkdir -p -- "$1"; cd -- "$1"; tar --extract --no-same-owner --keep-directory-symlink --file -'
    await sandbox.script(unpack, folder, stdin=archive.getvalue())


def contents(folder: Path) -> list[tuple[Path, str]]:
    """All that is below a folder, with relative names. Links are not followed."""
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder")
    return [(path, path.relative_to(folder).as_posix()) for path in sorted(folder.rglob("*"))]


async def download_file(sandbox: Sandbox, source: str, target: Path) -> None:
    read = '[ -f "$1" ] || { echo "no such file in the sandbox: $1"; exit 1; }; head -c "$2" -- "$1"'
    data = await _fetch(sandbox, read, source)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(data)


async def download_folder(
    sandbox: Sandbox, source: str, target: Path, wanted: Callable[[Path], bool] = lambda _: True
) -> None:
    # A file that changes or cannot be read costs only itself.
    pack = 'cd -- "$1"; tar --create --hard-dereference --file - . 2>/dev/null | head -c "$2"'
    data = await _fetch(sandbox, pack, source)
    target.mkdir(parents=True, exist_ok=True)
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
        for member in tar:
            name = PurePosixPath(member.name)
            path = target / name
            if name.is_absolute() or ".." in name.parts or member.issparse() or not wanted(path):
                continue
            if member.isdir():
                path.mkdir(parents=True, exist_ok=True)
            elif member.isfile() and (content := tar.extractfile(member)):
                with path.open("wb") as file:
                    shutil.copyfileobj(content, file)
                path.chmod(member.mode & 0o755 | 0o600)


async def _fetch(sandbox: Sandbox, script: str, source: str) -> bytes:
    done = await sandbox.script(script, source, str(TRANSFER_LIMIT + 1), limit=TRANSFER_LIMIT)
    if done.cut:
        raise SandboxError(_too_large(source))
    return done.output


def _too_large(path: str) -> str:
    return f"{path} is over the limit of {TRANSFER_LIMIT >> 20} MiB for one transfer"


def _writable(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """Root in a container may write any file. Ours has no capabilities, so it needs the owner's bit."""
    member.mode |= 0o200
    return member
