"""Running coroutines side by side."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager
from typing import Any


@asynccontextmanager
async def task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """It raises the first failure as it is, and not in a group."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except* Exception as failures:
        raise failures.exceptions[0] from None


async def all_of[T](work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Unlike gather, this leaves nothing running when one of them fails."""
    async with task_group() as group:
        tasks = [group.create_task(piece) for piece in work]
    return [task.result() for task in tasks]


async def for_each[T](items: Iterable[T], work: Callable[[T], Awaitable[object]], at_once: int) -> None:
    """An item is taken only when a worker is free for it."""
    waiting = iter(items)

    async def worker() -> None:
        for item in waiting:
            await work(item)

    await all_of(worker() for _ in range(at_once))
