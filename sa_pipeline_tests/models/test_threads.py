import platform
import subprocess
import sys
import time
from itertools import count, islice

import pytest

from sa_pipeline.models.threads import Threads

REUSE = """
import resource, sys, threading
from sa_pipeline.models.runtime import keep_freed_memory

def work():
    b"x" * 70_000_000
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    b"y" * 70_000_000
    print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)

keep_freed_memory()
threading.Thread(target=work).start()
"""


def test_results_keep_their_order_and_few_items_are_taken_ahead():
    def slowly(number):
        time.sleep(0.02 * (number % 3 == 0))
        return -number

    numbers = count()
    with Threads(2) as threads:
        assert list(islice(threads.map(slowly, numbers), 10)) == [-n for n in range(10)]
    assert next(numbers) <= 15


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError), Threads(2) as threads:
        list(threads.map(lambda number: 1 / number, [1, 0, 2]))


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators are left alone")
def test_a_thread_gets_a_large_block_back_without_new_pages():
    assert int(subprocess.check_output([sys.executable, "-c", REUSE])) < 20
