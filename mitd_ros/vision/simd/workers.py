"""Threads that share calls of kernels, which run without the GIL."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """The calling thread and `count` - 1 others. The caller never waits for one of them to wake up."""

    def __init__(self, count: int) -> None:
        self.count, self._pool = count, ThreadPoolExecutor(max(count - 1, 1), "mitd")

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """In the order of the items. The caller takes the first, and each thread then the next that is left.

        After an error no further item is begun, and it is raised once all threads have stopped.
        """
        results: list[Any] = [None] * len(items)
        places = iter(range(len(items)))
        first = list(islice(places, 1))

        def work(own: Iterable[int]) -> None:
            try:
                for place in own:
                    results[place] = function(items[place])
            finally:
                list(places)  # leaves none for the others

        others = [self._pool.submit(work, places) for _ in range(min(self.count, len(items)) - 1)]
        try:
            work(chain(first, places))
        finally:
            errors = [other.exception() for other in others if not other.cancel()]
        for error in filter(None, errors):
            raise error
        return results


def cores() -> int:
    """That this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def shares(total: int, count: int) -> list[slice]:
    """So many items, cut into `count` nearly equal runs."""
    return [slice(total * part // count, total * (part + 1) // count) for part in range(count)]


ALONE = Workers(1)
