"""What reaches another process, and how: functions, arguments, results and errors."""

import enum
import os
import pickle
import random
import signal
import threading
import traceback
from functools import partial

import numpy as np
import pool_jobs as jobs
import pytest
from pool_jobs import until

import job_dispatcher as jd

KIB = 1024


def test_values_keep_their_type_and_content(make_killable_pool):
    class Colour(enum.IntEnum):
        RED = 1

    numbers = [0, -(2**63), 2**63, True, False, None, -0.0, float("inf"), Colour.RED]
    texts = ["", "é\0😀", "\ud800", "__main__", b"", b"\xff", bytearray(b"x" * 5000)]
    pool = make_killable_pool(1)
    for value in [*numbers, *texts, (), {"a": [1.5]}, np.float64(2)]:
        echoed = pool.submit(jobs.echo, value).result()
        assert (type(echoed), repr(echoed)) == (type(value), repr(value))


def test_an_argument_is_copied_by_the_time_submit_returns(make_killable_pool, board):
    pool = make_killable_pool(1)
    board.occupy(pool)
    items, array = [1], np.ones(100_000)
    futures = [pool.submit(sum, items), pool.submit(np.sum, array)]
    items[0] = array[:] = 0
    board.open("gate")
    assert [future.result() for future in futures] == [1, 100_000]


def test_lambdas_and_closures_travel_as_they_are_at_each_submit(make_killable_pool):
    pool, factor = make_killable_pool(1), 2

    def scale(number):
        return factor * number

    first = pool.submit(scale, 5)
    factor = 3
    assert (first.result(), pool.submit(scale, 5).result()) == (10, 15)
    assert list(pool.map(lambda n: partial(scale, n)(), range(4), chunksize=3)) == [0, 3, 6, 9]
    assert pool.submit(lambda: lambda: "made there").result()() == "made there"


def test_what_cannot_travel_fails_its_future_without_a_retry(make_killable_pool, board):
    pool = make_killable_pool(1, retries=3)
    for kind, words in [(jobs.Unpicklable, "be pickled"), (jobs.Unloadable, "be unpickled")]:
        for call in [
            (jobs.Callable(kind()),),
            (jobs.echo, kind()),
            (jobs.give, board, kind),
            (jobs.throw_with, board, kind),
        ]:
            assert words in str(pool.submit(*call).exception())
    assert isinstance(pool.submit(jobs.echo, threading.Lock()).exception(), TypeError)
    assert board.names() == ["give", "throw"] * 2
    assert (pool.stats().retries, pool.stats().crashes) == (0, 0)
    assert pool.submit(jobs.square, 2).result() == 4


def test_awkward_errors_still_show_what_went_wrong(make_killable_pool):
    pool = make_killable_pool(1)
    error = pool.submit(jobs.throw_new, jobs.TwoPartError, 404, "not found").exception()
    assert "TwoPartError: 404: not found" in "".join(traceback.format_exception(error))
    assert type(pool.submit(jobs.throw_new, jobs.FrozenError).exception()) is jobs.FrozenError


def test_initargs_that_cannot_travel_fail_the_futures(make_killable_pool):
    pool = make_killable_pool(1, initializer=jobs.remember, initargs=[jobs.Unloadable()])
    with pytest.raises(jd.ExecutorStartError, match="be unpickled"):
        pool.submit(int).result()


@pytest.mark.parametrize("count", [0, 6, 600, 1_200_000])
def test_arrays_arrive_whole_aligned_and_writable(make_killable_pool, count):
    def double(array):
        assert array.flags.aligned
        array *= 2
        return array

    if make_killable_pool.kind is jd.RayPool and count > 600:
        pytest.skip("large arrays are read-only in Ray's object store")
    pool, flat = make_killable_pool(1), np.arange(count)
    for array in (flat, flat.astype("c16"), flat.reshape(count // 3, 3).T, flat[::2]):
        doubled = pool.submit(double, array).result()
        assert (doubled.dtype, doubled.flags.aligned) == (array.dtype, True)
        doubled -= array
        np.testing.assert_array_equal(doubled, array)
    np.testing.assert_array_equal(flat, np.arange(count))


def test_a_retry_sees_the_arguments_unchanged(make_killable_pool, board):
    def spoil(array):
        array += 1
        jobs.fail_at_first(board, "spoil", 1)
        return array.sum()

    assert make_killable_pool(1, retries=1).submit(spoil, np.zeros(9999)).result() == 9999


@pytest.mark.parametrize("limit", [4, 64, 128, 256, 512, 2048, 4096])
def test_messages_around_each_size_at_which_something_changes(board, limit):
    """In KiB: a buffer of its own, a scalar, a piece, an offer, a ring, the shelf, a mapping."""
    data = random.Random(limit).randbytes(limit * KIB + 1)
    # Headers take up to some 250 bytes of a message.
    shortfalls = range(-1, 256) if limit <= 512 else range(-1, 256, 32)
    wrap = bytes if limit > 4 else pickle.PickleBuffer
    with jd.ProcessPool(1) as pool:
        board.occupy(pool)
        sizes = [limit * KIB - shortfall for shortfall in shortfalls]
        results = pool.map(bytes, (wrap(data[-size:]) for size in sizes), buffersize=32)
        board.open("gate")
        assert all(result == data[-size:] for size, result in zip(sizes, results, strict=True))


def test_a_worker_killed_halfway_through_a_message_harms_no_other_job(board):
    payload = np.arange(4_000_000)
    with jd.ProcessPool(2, retries=20) as pool:
        board.occupy(pool)
        for delay in (0.001, 0.01, 0.02, 0.04):
            pid = pool.submit(os.getpid).result()
            crashes = pool.stats().crashes
            futures = [pool.submit(jobs.echo, payload) for _ in range(2)]
            killer = threading.Timer(delay, os.kill, (pid, signal.SIGKILL))
            killer.start()
            assert all(np.array_equal(future.result(), payload) for future in futures)
            until(lambda crashes=crashes: pool.stats().crashes > crashes)
        board.open("gate")
    assert board.names() == ["gate"]
