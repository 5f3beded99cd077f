"""Retries, crashes, timeouts and kills."""

import concurrent.futures as cf
import logging
import os
import signal
import time
from collections import Counter

import pool_jobs as jobs
import pytest
from pool_jobs import is_alive, ready, until

import job_dispatcher as jd

FULL = os.environ.get("FAULTS") == "full"


def test_a_job_runs_once_unless_asked_and_then_at_most_that_often(make_pool, board):
    pool = make_pool(2)
    assert str(pool.submit(jobs.fail_at_first, board, "plain", 1).exception()) == "attempt 1"
    twice_more = pool.options(retries=2)
    assert twice_more.submit(jobs.fail_at_first, board, "mends", 2).result() == 3
    assert str(twice_more.submit(jobs.fail_at_first, board, "fails", 9).exception()) == "attempt 3"
    assert Counter(board.names()) == {"plain": 1, "mends": 3, "fails": 3}
    assert pool.stats().retries == 4


@pytest.mark.parametrize(
    ("retry_on", "error", "starts"),
    [
        (LookupError, KeyError, 2),
        ((OSError, KeyError), KeyError, 2),
        (OSError, KeyError, 1),
        ((), KeyError, 1),
        (Exception, SystemExit, 1),
    ],
)
def test_only_matching_errors_are_retried(make_pool, board, retry_on, error, starts):
    pool = make_pool(1, retries=1, retry_on=retry_on)
    assert isinstance(pool.submit(jobs.fail_at_first, board, "a", 9, error).exception(), error)
    assert len(board.starts()) == starts


@pytest.mark.parametrize(
    ("how", "cause"), [("segfault", "SIGSEGV"), ("kill", "SIGKILL"), ("exit", "code 0")]
)
def test_a_job_that_always_crashes_fails_alone(make_killable_pool, board, how, cause):
    pool = make_killable_pool(2, retries=2)
    deadly = pool.submit(jobs.die, board, "deadly", how)
    others = [pool.submit(jobs.note, board, number) for number in range(30)]
    error = deadly.exception()
    assert isinstance(error, jd.ExecutorCrashedError)
    assert board.started("deadly", 3).executor in str(error)
    if make_killable_pool.kind is jd.ProcessPool:
        assert cause in str(error)
    assert [future.result() for future in others] == list(range(30))
    assert len(board.starts()) == 33
    assert (ready(pool).stats().ready, pool.stats().crashes) == (2, 3)


def test_retry_on_tells_crashes_from_errors(make_killable_pool, board):
    pool = make_killable_pool(1, retries=1)
    pool.options(retry_on=ValueError).submit(jobs.die, board, "once").exception()
    pool.options(retry_on=jd.ExecutorCrashedError).submit(jobs.die, board, "twice").exception()
    assert board.names() == ["once", "twice", "twice"]


def test_a_killed_worker_costs_only_its_running_job(make_killable_pool, board, caplog):
    caplog.set_level(logging.INFO, "job_dispatcher")
    executors = {"gpu": {"initargs": [7], "env": {"DEVICE": "3"}}}
    pool = make_killable_pool(executors=executors, initializer=jobs.remember)
    gate, futures = board.line_up(pool, range(10))
    os.kill(board.started("gate").pid, signal.SIGKILL)
    with pytest.raises(jd.ExecutorCrashedError, match="gpu"):
        gate.result()
    assert [future.result() for future in futures] == list(range(10))
    assert board.names() == ["before", "gate", *map(str, range(10))]
    assert pool.submit(jobs.recall, "DEVICE").result() == ("gpu", (7,), "3")
    log = [record for record in caplog.records if record.name == "job_dispatcher"]
    assert [record.levelname for record in log] == ["WARNING", "INFO"]
    assert all("'gpu'" in record.message and "replaced" in record.message for record in log)


def test_results_that_a_worker_gave_just_before_it_died_are_kept(make_killable_pool, board):
    pool = make_killable_pool(1)
    board.occupy(pool)
    futures = [pool.submit(jobs.die if n % 50 == 49 else jobs.note, board, n) for n in range(200)]
    board.open("gate")
    assert [n for n, future in enumerate(futures) if future.exception()] == [49, 99, 149, 199]
    assert board.names() == ["gate", *map(str, range(200))]


def test_an_idle_worker_is_replaced_at_no_jobs_cost(make_killable_pool):
    pool = make_killable_pool(1)
    pid = pool.submit(os.getpid).result()
    os.kill(pid, signal.SIGKILL)
    until(lambda: pool.stats().crashes == 1)
    assert pool.submit(os.getpid).result() != pid


def test_an_executor_that_dies_on_every_job_backs_off(make_killable_pool, board, caplog):
    pool = ready(make_killable_pool(executors=["bad", "a", "b", "c"], retries=2))
    futures = [pool.submit(jobs.die_on, "bad", board, number) for number in range(40)]
    until(lambda: "takes no job" in caplog.text)
    board.open("all")
    assert [future.result() for future in futures] == list(range(40))


def test_a_job_that_holds_the_gil_runs_once(make_killable_pool, board):
    pool = make_killable_pool(1, retries=1)
    pool.submit(jobs.keep_gil, board, 10 if FULL else 1).result()
    assert (board.names(), pool.stats().crashes) == (["gil"], 0)


def test_a_timeout_kills_a_stubborn_job_and_its_subprocess(make_killable_pool, board):
    pool = make_killable_pool(executors=["only"])
    pool.submit(jobs.echo, 0).result()
    future = pool.options(timeout=1).submit(jobs.resist, board)
    with pytest.raises(jd.JobTimeoutError, match="only") as caught:
        future.result()
    assert isinstance(caught.value, TimeoutError)
    until(lambda: not any(is_alive(board.started(name).pid) for name in ("resist", "child")))
    assert pool.submit(jobs.square, 2).result() == 4
    assert pool.stats().crashes == 0


def test_a_timeout_counts_neither_waiting_nor_later_jobs(make_killable_pool, board):
    pool = make_killable_pool(1)
    timed = pool.options(timeout=1)
    assert timed.submit(jobs.echo, 1).result() == 1
    board.occupy(pool, "before")
    gate = pool.submit(jobs.hold, board, "gate")
    queued = timed.submit(jobs.note, board, "queued")
    board.open("before")
    time.sleep(1.2)
    board.open("gate")
    assert (gate.result(), queued.result()) == ("gate", "queued")


def test_a_job_sent_ahead_times_out_and_is_retried(make_killable_pool, board):
    pool = make_killable_pool(1)
    board.line_up(pool, ["first"])
    retried = pool.options(timeout=1, retries=1, retry_on=TimeoutError)
    future = retried.submit(jobs.hold_at_first, board, "slow")
    board.open("gate")
    assert future.result() == 2


def test_kill_stops_a_job_and_its_subprocess_for_good(make_killable_pool, board):
    pool = make_killable_pool(1, retries=5)
    running, waiting = pool.submit(jobs.resist, board), pool.submit(jobs.note, board, "never")
    last = pool.submit(jobs.note, board, "last")
    board.started("resist")
    called = []
    running.add_done_callback(called.append)
    assert waiting.kill()
    assert running.kill()
    assert running.cancelled()
    with pytest.raises(cf.CancelledError):
        running.result(0)
    assert last.result() == "last"
    until(lambda: not any(is_alive(board.started(name).pid) for name in ("resist", "child")))
    pool.shutdown()
    assert (board.names(), called) == (["child", "resist", "last"], [running])


def test_a_running_thread_cannot_be_killed_or_timed(board):
    with jd.ThreadPool(1) as pool:
        future = board.occupy(pool)
        assert not future.kill()
        board.open("gate")
        with pytest.raises(ValueError, match="thread cannot be killed"):
            pool.options(timeout=1)
    assert future.result() == "gate"


def test_a_worker_that_dies_during_shutdown_is_replaced_for_the_rest(make_killable_pool, board):
    pool = make_killable_pool(1, retries=1)
    future = pool.submit(jobs.hold_at_first, board, "job")
    pid = board.started("job").pid
    pool.shutdown(wait=False)
    os.kill(pid, signal.SIGKILL)
    assert future.result() == 2
