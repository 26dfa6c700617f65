import platform
import subprocess
import sys
import time
from contextvars import ContextVar
from itertools import count, islice

import pytest

from sa_pipeline.models.threads import Threads, in_parallel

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

CTRL_C = """
import os, signal, time
from sa_pipeline.models.threads import in_parallel

def slow_request(number):
    if number:
        time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGINT)
    time.sleep(600)

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    in_parallel(slow_request, range(9), 2)
except KeyboardInterrupt:
    print("interrupted")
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


def test_requests_see_the_callers_context_and_keep_their_order():
    offset = ContextVar("offset")
    offset.set(10)

    def request(number):
        time.sleep(0.05 * (number == 0))
        return offset.get() + number

    assert in_parallel(request, range(5), 3) == [10, 11, 12, 13, 14]
    assert in_parallel(request, [], 3) == []


def test_a_failed_request_stops_new_ones_and_waits_for_those_under_way():
    finished = []

    def request(number):
        time.sleep(0.3 * (number == 1) + 0.05)
        finished.append(1 / number)

    with pytest.raises(ZeroDivisionError):
        in_parallel(request, range(9), 2)
    assert finished == [1]


def test_ctrl_c_does_not_wait_for_a_slow_request():
    assert b"interrupted" in subprocess.check_output([sys.executable, "-c", CTRL_C], timeout=60)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators are left alone")
def test_a_thread_gets_a_large_block_back_without_new_pages():
    assert int(subprocess.check_output([sys.executable, "-c", REUSE])) < 20
