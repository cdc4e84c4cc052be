import multiprocessing
import os
import signal
import time

import pytest

from mitd_ros.cli.forking import _forked, in_order
from mitd_ros.errors import MitdError


def light(_):
    return 0.0


@pytest.fixture(autouse=True)
def no_process_is_left():
    before = set(multiprocessing.active_children())
    yield
    assert set(multiprocessing.active_children()) <= before


def test_items_are_worked_on_side_by_side_and_come_in_order():
    third_is_done = multiprocessing.Event()

    def work(number):
        if number == 3:
            third_is_done.set()
        return number, number != 1 or third_is_done.wait(30)

    assert list(in_order(work, range(20), 2, light)) == [(number, True) for number in range(20)]


def test_heavy_items_are_held_one_at_a_time():
    begun = multiprocessing.Value("i", 0)

    def work(number):
        with begun.get_lock():
            begun.value += 1
        return number

    assert [begun.value for _ in in_order(work, range(6), 3, lambda _: 0.6)] == [1, 2, 3, 4, 5, 6]


def test_an_error_comes_in_its_turn():
    results = in_order(lambda number: 6 // number, [1, 2, 3, 0, 6], 2, light)
    assert [next(results) for _ in range(3)] == [6, 3, 2]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_a_killed_worker_is_reported():
    with pytest.raises(MitdError, match="killed"):
        list(in_order(lambda number: number == 2 and os.kill(os.getpid(), signal.SIGKILL), range(5), 2, light))


def test_workers_leave_interrupts_to_the_command_which_ends_them_at_once():
    def work(number):
        if number == 1:
            os.kill(os.getpid(), signal.SIGINT)
        time.sleep(3600 * (number > 1))
        return number

    results = in_order(work, range(5), 2, light)
    assert [next(results), next(results)] == [0, 1]
    results.close()


def test_the_other_workers_go_on_if_one_is_killed_while_it_waits_for_an_order():
    with _forked(abs, 3) as (orders, answers):
        time.sleep(0.2)
        first, second, _ = sorted(multiprocessing.active_children(), key=lambda process: process.pid)[-3:]
        for process in (first, second):
            process.kill()
            process.join()
        os.write(orders.fileno(), (7).to_bytes(4, "big"))
        assert answers[2].poll(30) and answers[2].recv() == (7, (7, ""))
