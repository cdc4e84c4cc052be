"""Threads that share calls of kernels, which run without the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """The calling thread and `count` - 1 others. The caller never waits for one of them to wake up."""

    def __init__(self, count: int) -> None:
        self.count, self._pool = count, ThreadPoolExecutor(max(count - 1, 1), "mitd")

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """In the order of the items. Each thread takes the next that is left."""
        results: list[Any] = [None] * len(items)
        places = iter(range(len(items)))

        def work() -> None:
            for place in places:
                results[place] = function(items[place])

        others = [self._pool.submit(work) for _ in range(min(self.count, len(items)) - 1)]
        try:
            work()
        finally:
            for other in others:
                if not other.cancel():
                    other.result()
        return results


def cores() -> int:
    """That this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def shares(total: int, count: int) -> list[slice]:
    """So many items, cut into `count` nearly equal runs."""
    return [slice(total * part // count, total * (part + 1) // count) for part in range(count)]


ALONE = Workers(1)
