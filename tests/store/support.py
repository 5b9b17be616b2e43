"""A disk that takes no more, for the tests of the store."""

import resource
from contextlib import contextmanager


@contextmanager
def files_limited_to(size):
    """In this process and its children, a write past `size` bytes of any file fails."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
