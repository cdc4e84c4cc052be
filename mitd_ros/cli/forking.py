"""Work on the items of a list in forked processes, with the results in order. Threads would wait for the GIL."""

import gc
import multiprocessing
import os
import pickle
import signal
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar, cast

import cv2
import numpy as np

from mitd_ros.errors import MitdError

Item = TypeVar("Item")
Result = TypeVar("Result")
_LEAD = 4  # items a worker by which the work may run ahead of a slow one
_ORDER = 4  # bytes
_HEAP = 30 << 20  # bytes


def in_order(
    work: Callable[[Item], Result], items: Sequence[Item], workers: int, load: Callable[[Item], float]
) -> Generator[Result, None, None]:
    """As `map`, for work that changes nothing. Close the generator to end it at once.

    `load` is an item's share of the memory. Those whose results are not yet taken have at most 1, or are alone.
    The first is done in this process, so that the workers inherit what it imports and compiles.
    """
    if workers < 2 or len(items) < 3:
        yield from map(work, items)
        return
    yield work(items[0])
    with _forked(lambda number: work(items[number]), min(workers, len(items) - 1)) as (orders, answers):
        done, loads, waiting = dict[int, tuple[Any, str]](), [0.0, load(items[1])], 1
        for turn in range(1, len(items)):
            try:
                while waiting < len(items) and _has_room(loads[turn : waiting + 1], len(answers)):
                    os.write(orders.fileno(), waiting.to_bytes(_ORDER, "big"))
                    waiting += 1
                    loads += map(load, items[waiting : waiting + 1])
                while turn not in done:
                    done.update(pipe.recv() for pipe in cast(list[Connection], wait(answers)))
            except (EOFError, OSError):
                raise MitdError("a worker process was killed; there may not be enough memory") from None
            result, trace = done.pop(turn)
            if trace:
                raise result from RuntimeError(f"in a worker process:\n{trace}")
            yield result


def _has_room(loads: Sequence[float], workers: int) -> bool:
    return len(loads) == 1 or (sum(loads) <= 1 and len(loads) <= _LEAD * workers)


@contextmanager
def _forked(work: Callable[[int], Any], count: int) -> Iterator[tuple[Connection, list[Connection]]]:
    """One pipe for the numbers of items, which the first free worker takes, and one from each worker."""
    context = multiprocessing.get_context("fork")
    (taken, orders), answers = context.Pipe(duplex=False), list[Connection]()

    def take() -> int:
        """So short a read is atomic. A lock would stay held if its worker were killed."""
        if not (order := os.read(taken.fileno(), _ORDER)):
            raise EOFError
        return int.from_bytes(order, "big")

    with taken, orders, ExitStack() as stack:
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)  # a fork would wait for OpenCV's threads, which it does not have
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})  # for good in the workers
        try:
            for _ in range(count):
                ours, theirs = context.Pipe()  # a socket, whose buffer is larger than a pipe's
                answers.append(stack.enter_context(ours))
                with theirs:
                    process = context.Process(target=_serve, args=(work, take, theirs, [orders, *answers]))
                    process.start()
                stack.callback(process.join)
                stack.callback(process.kill)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        yield orders, answers


def _serve(work: Callable[[int], Any], take: Callable[[], int], answers: Connection, others: list[Connection]) -> None:
    """Until the parent is gone, which closes its pipes. A thread sends, so a busy parent holds no work up."""
    gc.freeze()  # collecting what was inherited would copy its pages
    np.empty(_HEAP, np.uint8)  # once glibc has freed this much, it reuses memory instead of mapping new pages
    for other in others:
        other.close()
    with ThreadPoolExecutor(1) as sender, suppress(EOFError):
        while True:
            number = take()
            sender.submit(answers.send_bytes, pickle.dumps((number, _attempt(work, number))))


def _attempt(work: Callable[[int], Any], number: int) -> tuple[Any, str]:
    """The result, or an error and its trace."""
    try:
        return work(number), ""
    except Exception as error:
        return error, traceback.format_exc()
