import threading
import time

import pytest

from mitd_ros.vision.simd.workers import Workers, shares


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("total", [0, 1, 3, 200])
def test_results_keep_their_order_and_shares_cover_all(count, total):
    workers, items = Workers(count), list(range(total))
    assert workers.map(str, items) == list(map(str, items))
    assert [item for share in shares(total, count) for item in items[share]] == items


def test_the_caller_works_beside_the_others_and_hears_of_their_errors():
    both, caller = threading.Barrier(2, timeout=60), threading.current_thread()

    def work(_):
        both.wait()
        if threading.current_thread() is not caller:
            raise KeyError("from the other thread")

    with pytest.raises(KeyError, match="other thread"):
        Workers(2).map(work, [0, 1])


def test_the_first_item_is_the_callers_also_while_the_other_threads_start():
    firsts = {Workers(3).map(lambda _: threading.current_thread(), range(3))[0] for _ in range(20)}
    assert firsts == {threading.current_thread()}


def test_an_error_leaves_no_thread_at_work_and_the_rest_undone():
    begun, ended, three = [], [], threading.Barrier(3, timeout=60)

    def work(item):
        begun.append(item)
        if item < 3:
            three.wait()
        if item < 2:
            raise KeyError(item)
        time.sleep(0.05)
        ended.append(item)

    with pytest.raises(KeyError):
        Workers(3).map(work, range(100))
    assert sorted(ended) == sorted(begun)[2:]
    assert len(begun) < 100
