"""Named executors, their initializers, and adding and draining them."""

import concurrent.futures as cf
import logging
import threading

import pool_jobs as jobs
import pytest
from pool_jobs import ready, until

import job_dispatcher as jd


def test_each_executor_has_its_own_initargs_or_the_pools(make_pool):
    executors = {"own": {"initargs": [1, 2]}, "plain": None}
    pool = ready(make_pool(executors=executors, initializer=jobs.remember, initargs=(0,)))
    assert list(pool.get_state()) == ["own", "plain"]
    seen = {pool.submit(jobs.recall).result()[:2] for _ in range(6)}
    assert seen == {("own", (1, 2)), ("plain", (0,))}


def test_current_executor_is_only_for_jobs_and_initializers(make_pool, board):
    make_pool(executors=["a"], initializer=jobs.note, initargs=(board, "start"))
    assert board.started("start").executor == "a"
    with pytest.raises(RuntimeError, match="inside"):
        jd.current_executor()


def test_threads_are_named_after_their_executor():
    with jd.ThreadPool(1, "loader") as pool:
        assert pool.submit(threading.current_thread).result().name == "loader_worker-0"


def test_jobs_wait_for_the_first_executor(make_pool):
    pool = make_pool(executors={})
    future = pool.submit(jd.current_executor)
    assert (pool.get_state(), pool.stats().waiting) == ({}, 1)
    assert pool.add_executor() == future.result()


def test_jobs_fail_if_the_pool_shuts_down_with_no_executor(make_pool):
    with make_pool(executors=[]) as pool:
        future = pool.submit(int)
    with pytest.raises(jd.NoExecutorError):
        future.result(0)


def test_a_removed_executor_finishes_its_job_and_its_others_move(make_pool, board):
    pool = make_pool(executors=["old"])
    gate, futures = board.line_up(pool, range(10))
    pool.remove_executor("old")
    assert (pool.get_state(), pool.stats().draining) == ({}, 1)
    with pytest.raises(jd.UnknownExecutorError, match="old"):
        pool.remove_executor("old")
    with pytest.raises(jd.DuplicateExecutorError, match="finishing"):
        pool.add_executor("old")
    board.open("gate")
    assert gate.result() == "gate"
    assert (pool.stats().draining, pool.stats().waiting) == (0, 10)

    pool.add_executor("new")
    assert [future.result() for future in futures] == list(range(10))
    assert [start.executor for start in board.starts()] == ["old"] * 2 + ["new"] * 10
    assert pool.add_executor("old") == "old"


def test_an_executor_can_be_removed_while_it_starts(make_pool, board):
    pool = make_pool(executors=["slow"], initializer=jobs.hold, initargs=(board, "start"))
    future = pool.submit(jd.current_executor)
    board.started("start")
    pool.remove_executor("slow")
    board.open("start")
    assert pool.add_executor("next") == future.result()


def test_a_job_may_remove_its_own_executor_and_shut_its_pool_down():
    pool = jd.ThreadPool(1)
    leave = pool.submit(lambda: (pool.remove_executor(jd.current_executor()), pool.shutdown()))
    assert leave.result(jobs.PATIENCE) == (None, None)


def test_futures_fail_with_the_cause_when_no_executor_can_start(make_pool, board, caplog):
    pool = make_pool(2, initializer=jobs.start_unless_told, initargs=(board, True))
    for _ in ("while it tries", "after it has given up"):
        error = pool.submit(int).exception()
        assert isinstance(error, jd.ExecutorStartError)
        assert isinstance(error, cf.BrokenExecutor)
        assert isinstance(error.__cause__, LookupError)
        assert "no such model" in str(error)
    assert (len(board.starts()), pool.get_state()) == (6, {})
    assert [record.levelno for record in caplog.records] == [logging.ERROR] * 2

    pool.add_executor(initargs=(board, False))
    assert pool.submit(jobs.square, 2).result() == 4


def test_one_executor_that_cannot_start_costs_no_job(make_pool, board):
    executors = {"bad": {"initargs": (board, True)}, "good": {"initargs": (board, False)}}
    pool = make_pool(executors=executors, initializer=jobs.start_unless_told)
    assert list(pool.map(jobs.square, range(5))) == [0, 1, 4, 9, 16]
    until(lambda: list(pool.get_state()) == ["good"])


def test_an_initializer_that_fails_once_is_tried_again(make_pool, board):
    pool = make_pool(1, initializer=jobs.fail_at_first, initargs=(board, "start", 1))
    assert pool.submit(jobs.square, 2).result() == 4
    assert board.names() == ["start"] * 2


def test_an_initializer_that_kills_its_worker_is_given_up(make_killable_pool, board):
    pool = make_killable_pool(1, initializer=jobs.die, initargs=(board, "start", "exit"))
    assert isinstance(pool.submit(int).exception(), jd.ExecutorStartError)
    assert 1 < len(board.starts()) <= 6
