import multiprocessing
import time

import pytest

from avir_prep.errors import InternalError, Rejected
from avir_prep.runtime.workers import Workers
from tasks import die_on_three

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def test_only_the_task_that_kills_its_worker_is_rejected():
    with Workers(2) as workers:
        results = list(workers.map(die_on_three, range(7)))
    assert isinstance(results.pop(3), Rejected)
    assert results == [0, 1, 2, 4, 5, 6]


def test_a_programming_error_ends_the_job_with_its_traceback():
    with Workers(1) as workers, pytest.raises(InternalError, match=r"(?s)failed on x.*Traceback.*ValueError"):
        list(workers.map(int, ["1", "x"]))


def test_closing_leaves_the_users_own_processes():
    own = multiprocessing.get_context("spawn").Process(target=time.sleep, args=[60], daemon=True)
    with Workers(1) as workers:
        own.start()
        assert list(workers.map(abs, [-1])) == [1]
    own.join(0.2)
    assert own.is_alive()
    own.kill()
