import threading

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
