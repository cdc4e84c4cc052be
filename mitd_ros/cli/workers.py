"""Work on the items of a list in forked processes, with the results in order. Threads would wait for the GIL."""

import gc
import multiprocessing
import signal
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar, cast

import cv2
import numpy as np

from mitd_ros.errors import MitdError

Item = TypeVar("Item")
Result = TypeVar("Result")
_LEAD = 4  # items a worker by which the work may run ahead of a slow one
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
    with _forked(lambda number: work(items[number]), min(workers, len(items) - 1)) as pipes:
        idle, busy, done = list(pipes), dict[Connection, int](), dict[int, Any]()
        loads, waiting = [0.0, load(items[1])], 1
        for turn in range(1, len(items)):
            while True:
                try:
                    for pipe in cast(list[Connection], wait(busy, 0 if turn in done or turn == waiting else None)):
                        done[busy.pop(pipe)] = pipe.recv()
                        idle.append(pipe)
                    while idle and waiting < len(items) and _has_room(loads[turn : waiting + 1], len(pipes)):
                        idle[-1].send(waiting)
                        busy[idle.pop()], waiting = waiting, waiting + 1
                        loads += map(load, items[waiting : waiting + 1])
                except (EOFError, ConnectionError):
                    raise MitdError("a worker process was killed; there may not be enough memory") from None
                if turn in done:
                    break
            result, trace = done.pop(turn)
            if trace:
                raise result from RuntimeError(f"in a worker process:\n{trace}")
            yield result


def _has_room(loads: Sequence[float], workers: int) -> bool:
    return len(loads) == 1 or (sum(loads) <= 1 and len(loads) <= _LEAD * workers)


@contextmanager
def _forked(work: Callable[[int], Any], count: int) -> Iterator[list[Connection]]:
    """A pipe to each worker."""
    context, pipes = multiprocessing.get_context("fork"), list[Connection]()
    with ExitStack() as stack:
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)  # a fork would wait for OpenCV's threads, which it does not have
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})  # for good in the workers
        try:
            for _ in range(count):
                ours, theirs = context.Pipe()
                pipes.append(stack.enter_context(ours))
                with theirs:
                    process = context.Process(target=_serve, args=(work, theirs, pipes))
                    process.start()
                stack.callback(process.join)
                stack.callback(process.kill)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        yield pipes


def _serve(work: Callable[[int], Any], pipe: Connection, inherited: Sequence[Connection]) -> None:
    """Until the parent is gone, which closes the pipe."""
    gc.freeze()  # collecting what was inherited would copy its pages
    np.empty(_HEAP, np.uint8)  # once glibc has freed this much, it reuses memory instead of mapping new pages
    for other in inherited:
        other.close()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_attempt(work, pipe.recv()))


def _attempt(work: Callable[[int], Any], number: int) -> tuple[Any, str]:
    """The result, or an error and its trace."""
    try:
        return work(number), ""
    except Exception as error:
        return error, traceback.format_exc()
