import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pcv.cluster.crowding import long_turns


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is asked")
def test_threads_started_in_long_turns_keep_them_and_the_caller_gets_its_own_back():
    before = os.sched_getscheduler(0), os.nice(0)
    with ThreadPoolExecutor(1) as pool:
        with long_turns(os.cpu_count()):
            assert os.sched_getscheduler(0) == before[0]
        with long_turns(os.cpu_count() + 1), long_turns(10**6):
            pool.submit(int).result()
        inherited = pool.submit(os.sched_getscheduler, 0).result()
    assert inherited == (os.SCHED_BATCH if before[0] == os.SCHED_OTHER else before[0])
    assert (os.sched_getscheduler(0), os.nice(0)) == before
