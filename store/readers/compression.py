"""Compressed files, read as streams. The libraries load only when one is met."""

import re
import sys
from io import BufferedIOBase
from typing import IO

MAX_BYTES = 100_000_000
"""Of one trial's JSON and logs, unpacked."""
MAX_UNPACKED = 50 * 10**9
MAX_RATIO = 500
ANY_RATIO_BELOW = 10**9
SUFFIXES = (".gz", ".zst", ".zstd", ".bz2", ".xz")
ARCHIVE = re.compile(r"\.(?:zip|tgz|tbz2?|txz|tzst|tar(?:\.(?:gz|bz2|xz|zstd?))?)(?=/|\Z)", re.IGNORECASE)
LFS_POINTER = b"version https://git-lfs"
LFS_CAUSE = "a Git LFS pointer; `git lfs pull` fetches the file"


def is_archive(name: str) -> bool:
    return archive_stem(name) != name


def archive_stem(name: str) -> str:
    suffix = ARCHIVE.search(name)
    return name[: suffix.start()] if suffix and suffix.start() and suffix.end() == len(name) else name


def plain_name(name: str) -> str:
    """The name that the file had before it was compressed."""
    return name.rpartition(".")[0] if name.endswith(SUFFIXES) else name


def allowed_unpacked(size: int) -> int:
    return min(MAX_UNPACKED, max(ANY_RATIO_BELOW, MAX_RATIO * size))


def unpacking(file: IO[bytes]) -> IO[bytes] | BufferedIOBase:
    """By its first bytes, since a browser may unpack a download and keep its name."""
    start = file.read(6)
    file.seek(0)
    if start.startswith(b"\x1f\x8b"):
        import gzip

        return gzip.GzipFile(fileobj=file)
    if start.startswith(b"BZh"):
        import bz2

        return bz2.BZ2File(file)
    if start.startswith(b"\xfd7zXZ"):
        import lzma

        return lzma.LZMAFile(file)
    # The second is the frame with which pzstd begins.
    if start.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        # As `zstd --long=31` needs.
        return zstd.ZstdFile(file, options={zstd.DecompressionParameter.window_log_max: 31})
    return file


def damage(error: Exception) -> str:
    """Each library has exceptions of its own."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return "cut off" if isinstance(error, EOFError) else f"damaged ({error})"
