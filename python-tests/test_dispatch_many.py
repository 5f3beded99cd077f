"""What `dispatch_many` takes, and that it is all or nothing."""

import ctypes
import itertools
import signal
from array import array

import numpy as np
import pytest

from job_dispatcher import Executor, JobDispatcher, QueueFullError

JOBS = [1, -2, 2**63 - 1, -(2**63), 258]


@pytest.fixture
def dispatcher():
    return JobDispatcher(max_backlog=None)


def field_of_packed_records():
    records = np.zeros(len(JOBS), dtype=[("flag", "i1"), ("job", "i8")])
    records["job"] = JOBS
    return records["job"]


SOURCES = {
    "list": lambda: JOBS,
    "tuple": lambda: tuple(JOBS),
    "generator": lambda: (job for job in JOBS),
    "dict": lambda: dict.fromkeys(JOBS),
    "array": lambda: array("q", JOBS),
    "memoryview": lambda: memoryview(array("q", JOBS)).toreadonly(),
    "ctypes": lambda: (ctypes.c_int64 * len(JOBS))(*JOBS),
    "numpy": lambda: np.array(JOBS),
    "big-endian": lambda: np.array(JOBS, dtype=">i8"),
    "little-endian": lambda: np.array(JOBS, dtype="<i8"),
    "strided": lambda: np.repeat(JOBS, 3)[::3],
    "reversed, big-endian": lambda: np.array(JOBS[::-1], dtype=">i8")[::-1],
    "unaligned": field_of_packed_records,
    "objects": lambda: np.array(JOBS, dtype=object),
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_sources_give_the_same_jobs(dispatcher, source):
    assert dispatcher.dispatch_many(source()) is None
    assert dispatcher.get_backlog() == JOBS


@pytest.mark.parametrize("dtype", ["i1", ">i2", "i4", "u4", "u8"])
def test_other_integer_types_are_converted(dispatcher, dtype):
    dispatcher.dispatch_many(np.array([1, 2, 100], dtype=dtype))
    assert dispatcher.get_backlog() == [1, 2, 100]


@pytest.mark.parametrize("nothing", [[], np.array([], dtype="i8"), array("q")])
def test_nothing_needs_no_room(nothing):
    dispatcher = JobDispatcher()
    dispatcher.dispatch_many(nothing)
    assert dispatcher.stats().accepted == 0


def test_an_int64_buffer_is_not_iterated(dispatcher):
    class NotIterable(array):
        __iter__ = None

    dispatcher.dispatch_many(NotIterable("q", JOBS))
    assert dispatcher.get_backlog() == JOBS


@pytest.mark.parametrize(
    ("job_ids", "error", "message"),
    [
        (5, TypeError, "not iterable"),
        (np.int64(5), TypeError, "not iterable"),
        ("12", TypeError, "job ID .* not str"),
        ([1, None], TypeError, "not NoneType\nat index 1 "),
        ([1, 2, 2**63], OverflowError, "not 9223372036854775808\nat index 2 "),
        (np.array([1, 2**63], dtype="u8"), OverflowError, "64-bit"),
        (np.array([1.0]), TypeError, "not float64"),
        (np.array([1], dtype="M8[s]"), TypeError, "not datetime64"),
        (np.ma.array([1, 2], mask=[False, True]), TypeError, "at index 1 "),
        (np.zeros((2, 1), dtype="i8"), TypeError, "one dimension"),
        (range(2**60), MemoryError, "too long"),
        (np.broadcast_to(1, 2**59), MemoryError, "too long"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_input_accepts_nothing(dispatcher, job_ids, error, message):
    with pytest.raises(error, match=message):
        dispatcher.dispatch_many(job_ids)
    assert dispatcher.stats().accepted == 0


def test_an_iterators_own_error_passes_through(dispatcher):
    with pytest.raises(ZeroDivisionError):
        dispatcher.dispatch_many(1 // n for n in (1, 0))
    assert dispatcher.stats().accepted == 0


def test_an_iterator_may_call_the_dispatcher(dispatcher):
    dispatcher.dispatch_many(dispatcher.dispatch(-job) or job for job in (1, 2))
    assert dispatcher.get_backlog() == [-1, -2, 1, 2]


def test_a_batch_that_does_not_fit_is_refused_whole():
    dispatcher = JobDispatcher([Executor("a", capacity=2)], max_backlog=1)
    with pytest.raises(QueueFullError):
        dispatcher.dispatch_many(range(4))
    assert dispatcher.stats().accepted == 0


def test_a_signal_interrupts_a_long_iterator(dispatcher):
    jobs = itertools.repeat(1, 10**8)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
            dispatcher.dispatch_many(jobs)
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    assert next(jobs) == 1
    assert dispatcher.stats().accepted == 0


def test_a_large_batch_keeps_its_order():
    executors = [Executor("a"), Executor("b")]
    dispatcher = JobDispatcher(executors)
    dispatcher.dispatch_many(np.arange(200_000))
    assert dispatcher.get_state()["a"] == list(range(0, 200_000, 2))
    assert executors[1].pending_jobs == list(range(1, 200_000, 2))
