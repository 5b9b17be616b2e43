"""Where log records go. INFO and above are messages for the user; DEBUG is what --verbose adds."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from store.text import one_line


class _Handler(logging.Handler):
    def __init__(self, write: Callable[[str], object]) -> None:
        super().__init__()
        self._write = write

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if record.levelno < logging.INFO:  # On one line, a stranger's text cannot pass for another record.
            text = f"[{record.relativeCreated / 1000:8.3f}] {record.name}: {one_line(text, 1000)}"
        self._write(text)


def log_to(write: Callable[[str], object], level: int = logging.INFO) -> None:
    """Only our own loggers: those of the libraries can quote keys and whole requests."""
    for name in ("store", "rules", "tui", "runner"):
        logger = logging.getLogger(name)
        logger.handlers = [_Handler(write)]
        logger.setLevel(level)


@contextmanager
def timed(log: logging.Logger, what: str) -> Iterator[None]:
    """Of an error, only the type is logged."""
    started, end = time.monotonic(), "done"
    try:
        yield
    except BaseException as error:
        end = type(error).__name__
        raise
    finally:
        log.debug("%s: %s after %.3f s", what, end, time.monotonic() - started)
