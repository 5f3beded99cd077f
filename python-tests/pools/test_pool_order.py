"""Which job runs next, and that none waits while an executor is free."""

import concurrent.futures as cf
import time

import pool_jobs as jobs
import pytest
from pool_jobs import PATIENCE, ready

import job_dispatcher as jd


def order_after_gate(pool, board):
    board.open("gate")
    pool.shutdown()
    return board.names()[board.names().index("gate") + 1 :]


def test_priorities_are_strict_and_each_is_first_in_first_out(make_pool, board):
    pool = make_pool(1)
    board.occupy(pool)
    priorities = [5, -1, 0, 5, -1, 2, 0] * 5
    for number, priority in enumerate(priorities):
        pool.options(priority=priority).submit(jobs.note, board, number)
    expected = sorted(range(len(priorities)), key=priorities.__getitem__)
    assert order_after_gate(pool, board) == list(map(str, expected))


@pytest.mark.parametrize("max_wait", [None, {-1: 100, 0: 1000}])
def test_an_urgent_job_overtakes_those_sent_ahead(make_pool, board, max_wait):
    pool = make_pool(1, max_wait=max_wait)
    board.line_up(pool, range(30))
    pool.options(priority=-1).submit(jobs.note, board, "urgent")
    assert order_after_gate(pool, board) == ["urgent", *map(str, range(30))]


def test_the_earliest_deadline_goes_first_while_promises_can_be_kept(make_pool, board):
    pool = make_pool(1, max_wait={1: 1000, 2: 1000.01})
    board.line_up(pool, ["old"])
    time.sleep(0.02)
    pool.options(priority=1).submit(jobs.note, board, "important")
    assert order_after_gate(pool, board) == ["old", "important"]
    assert pool.stats().late == {1: 0, 2: 0}


def test_overdue_work_does_not_make_important_work_late(make_pool, board):
    pool = make_pool(1, max_wait={1: 1000, 2: 0})
    board.line_up(pool, ["a", "b"])
    pool.options(priority=1).submit(jobs.note, board, "important")
    assert order_after_gate(pool, board) == ["important", "a", "b"]
    assert pool.stats().late[1] == 0
    assert pool.stats().late[2] >= 3


def test_a_job_sent_ahead_can_be_cancelled(make_pool, board):
    pool = make_pool(1)
    _, futures = board.line_up(pool, range(30))
    assert not any(future.running() for future in futures)
    assert all(future.cancel() for future in futures[::2])
    assert order_after_gate(pool, board) == list(map(str, range(1, 30, 2)))


def test_short_jobs_pass_a_long_one_after_a_flood_of_tiny_ones(make_pool, board):
    pool = make_pool(2)
    count = 100_000 if make_pool.kind in (jd.ThreadPool, jd.ProcessPool) else 500
    tiny = [pool.submit(abs, number) for number in range(count)]
    long = pool.submit(jobs.hold, board, "long")
    short = [pool.submit(jobs.note, board, number) for number in range(20)]
    assert not cf.wait(short, PATIENCE).not_done
    assert not long.done()
    assert [future.result() for future in tiny] == list(range(count))


def test_newcomers_start_on_a_queue_at_once(make_pool, board):
    pool = make_pool(1)
    board.occupy(pool, "before")
    futures = [pool.submit(jobs.hold, board, number) for number in range(100)]
    board.open("before")
    board.started(0)
    added = {pool.add_executor() for _ in range(3)}
    assert {board.started(number).executor for number in (1, 2, 3)} == added
    board.open("all")
    assert [future.result() for future in futures] == list(range(100))
    assert len(board.names()) == 101


def test_the_fastest_free_executor_takes_a_job(make_pool, board):
    pool = ready(make_pool(executors={"slow": {}, "fast": {"speed": 2}}))
    assert {pool.submit(jd.current_executor).result() for _ in range(10)} == {"fast"}
    board.occupy(pool)
    assert pool.submit(jd.current_executor).result() == "slow"


def test_a_full_pool_refuses_at_once_and_a_cancellation_makes_room(make_pool, board):
    pool = make_pool(1, max_backlog=2)
    board.occupy(pool)
    first, _ = (pool.submit(jobs.note, board, name) for name in "ab")
    with pytest.raises(jd.QueueFullError, match="max_backlog"):
        pool.submit(jobs.note, board, "refused")
    first.cancel()
    pool.submit(jobs.note, board, "c")
    assert order_after_gate(pool, board) == ["b", "c"]


def test_a_view_of_a_view_keeps_the_other_options(make_pool, board):
    view = make_pool(1).options(retries=1).options(priority=3)
    assert view.submit(jobs.fail_at_first, board, "a", 1).result() == 2
    assert view.options(retries=0).submit(jobs.fail_at_first, board, "b", 1).exception()
