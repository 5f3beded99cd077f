"""Submitting, futures, callbacks and shutting down: what the standard pools do too."""

import asyncio
import concurrent.futures as cf
import gc
import os
import threading
import time
import traceback
import weakref
from queue import SimpleQueue

import pool_jobs as jobs
import pytest
from pool_jobs import PATIENCE, until

import job_dispatcher as jd


def test_pools_and_futures_are_the_standard_kind(make_pool):
    with make_pool(2) as pool:
        future = pool.submit(jobs.arguments, 1, "a", fn=2, self=3)
    assert isinstance(pool, cf.Executor)
    assert isinstance(future, cf.Future)
    assert future.result(0) == ((1, "a"), {"fn": 2, "self": 3})
    assert future.exception() is None
    assert not future.cancel()
    assert not future.kill()
    assert "finished returned tuple" in repr(future)


def test_a_future_shows_each_state(make_pool, board):
    pool = make_pool(executors=["only"])
    running = board.occupy(pool)
    waiting = pool.submit(jobs.note, board, "waiting")
    assert (running.running(), running.done(), running.cancel()) == (True, False, False)
    assert (waiting.running(), waiting.done()) == (False, False)
    assert pool.get_state() == {"only": [running.job_id]}
    assert (pool.stats().running, pool.stats().waiting) == (1, 1)
    for wait in (waiting.result, waiting.exception):
        with pytest.raises(TimeoutError):
            wait(0.01)
    with pytest.raises(cf.InvalidStateError):
        waiting.set_result(1)

    assert waiting.cancel()
    assert (waiting.cancelled(), waiting.done(), waiting.cancel()) == (True, True, True)
    with pytest.raises(cf.CancelledError):
        waiting.result()
    board.open("gate")
    assert running.result() == "gate"
    assert pool.get_state() == {"only": []}
    pool.shutdown()
    assert board.names() == ["gate"]
    stats = pool.stats()
    assert (stats.accepted, stats.completed, stats.cancelled, stats.failed) == (2, 1, 1, 0)


@pytest.mark.parametrize("error", [KeyError("k"), SystemExit(3), KeyboardInterrupt("typed")])
def test_any_exception_reaches_the_future_with_its_traceback(make_pool, error):
    pool = make_pool(1)
    raised = pool.submit(jobs.throw, error).exception()
    assert (type(raised), raised.args) == (type(error), error.args)
    assert "in throw\n" in "".join(traceback.format_exception(raised))
    assert pool.submit(jobs.square, 3).result() == 9
    assert pool.stats().crashes == 0


def test_wait_and_as_completed_take_them_beside_standard_futures(make_pool, board):
    pool = make_pool(2)
    slow, standard = board.occupy(pool), cf.Future()
    failing = pool.submit(jobs.throw, ValueError())
    everything = [slow, standard, failing]
    assert cf.wait(everything, return_when=cf.FIRST_EXCEPTION).done == {failing}
    assert cf.wait(everything, timeout=0.01).not_done == {slow, standard}
    finishing = cf.as_completed(everything, timeout=PATIENCE)
    assert next(finishing) is failing
    board.open("gate")
    assert next(finishing) is slow
    standard.set_result(None)
    assert list(finishing) == [standard]


def test_waiters_on_many_threads_miss_no_future(make_pool):
    pool = make_pool(2)
    with cf.ThreadPoolExecutor(4) as waiters:
        for _ in range(20):
            futures = [pool.submit(jobs.echo, number) for number in range(50)]
            seen = [waiters.submit(list, cf.as_completed(futures, PATIENCE)) for _ in range(3)]
            assert not waiters.submit(cf.wait, futures, PATIENCE).result().not_done
            for each in seen:
                assert sorted(future.result() for future in each.result()) == list(range(50))


@pytest.mark.parametrize("by_shutdown", [False, True], ids=["by hand", "by shutdown"])
def test_cancelling_wakes_every_kind_of_waiter(make_pool, board, by_shutdown):
    pool = make_pool(1)
    gate, futures = board.line_up(pool, range(3))
    with cf.ThreadPoolExecutor(3) as waiters:
        blocked = waiters.submit(futures[0].result, PATIENCE)
        waited = waiters.submit(cf.wait, futures, PATIENCE)
        listed = waiters.submit(list, cf.as_completed(futures, PATIENCE))
        until(lambda: len(futures[-1]._waiters) == 2)
        if by_shutdown:
            pool.shutdown(wait=False, cancel_futures=True)
        else:
            assert all(future.cancel() for future in futures)
    assert isinstance(blocked.exception(), cf.CancelledError)
    assert waited.result().done == set(listed.result()) == set(futures)
    board.open("gate")
    pool.shutdown()
    assert gate.result() == "gate"
    assert board.names() == ["before", "gate"]


def test_shutdown_runs_what_was_accepted_and_takes_no_more(make_pool, board):
    pool = make_pool(1)
    _, futures = board.line_up(pool, range(20))
    pool.shutdown(wait=False)
    for refused in (lambda: pool.submit(int), lambda: pool.map(int, [1]), pool.add_executor):
        with pytest.raises(RuntimeError, match="after shutdown"):
            refused()
    board.open("gate")
    pool.shutdown()
    assert [future.result(0) for future in futures] == list(range(20))


def test_callbacks_run_in_order_and_a_failing_one_is_logged(make_pool, board, caplog):
    pool, calls = make_pool(1), []
    future = board.occupy(pool)
    future.add_done_callback(lambda done: calls.append(done.result()))
    future.add_done_callback(lambda _: 1 / 0)
    future.add_done_callback(lambda _: calls.append("last"))
    board.open("gate")
    pool.shutdown()
    future.add_done_callback(lambda _: calls.append(threading.current_thread()))
    assert calls == ["gate", "last", threading.current_thread()]
    assert "ZeroDivisionError" in caplog.text


def test_a_callback_may_submit_wait_cancel_and_shut_down(make_pool, board):
    pool, seen = make_pool(1), SimpleQueue()

    def callback(_):
        seen.put(cf.wait([pool.submit(jobs.square, 4)], PATIENCE).done.pop().result())
        board.occupy(pool, "second")
        seen.put(pool.submit(jobs.note, board, "never").cancel())
        board.open("second")
        seen.put(pool.shutdown())

    board.occupy(pool).add_done_callback(callback)
    board.open("gate")
    assert [seen.get(timeout=PATIENCE) for _ in range(3)] == [16, True, None]


def test_blocked_callbacks_hold_up_no_job_and_no_other_callback(make_pool, board):
    pool, last_has_run = make_pool(1), threading.Event()
    gate, futures = board.line_up(pool, range(2))
    released = []
    for future in (gate, futures[0]):
        future.add_done_callback(lambda _: released.append(last_has_run.wait(PATIENCE)))
    futures[1].add_done_callback(lambda _: last_has_run.set())
    board.open("gate")
    pool.shutdown()
    assert released == [True, True]


def test_a_future_cancelled_as_its_pool_ends_is_still_announced():
    pool, called = jd.ThreadPool(executors=[]), threading.Event()

    class EndsThePool:
        def __del__(self):
            pool.shutdown()

    future = pool.submit(jobs.echo, EndsThePool())
    future.add_done_callback(lambda _: called.set())
    pool.shutdown(cancel_futures=True)
    assert called.wait(5)


def test_sixteen_threads_with_arguments_that_call_the_pool_as_they_die(make_pool):
    pool, late = make_pool(2), []

    class Meddler(int):
        def __reduce__(self):
            return int, (int(self),)

        def __del__(self):
            pool.stats()
            late.append(pool.submit(jobs.echo, 0))

    def use(_):
        futures = [pool.submit(jobs.square, Meddler(number)) for number in range(100)]
        kept = [(n, f) for n, f in enumerate(futures) if n % 3 or not f.cancel()]
        return all(future.result(PATIENCE) == n * n for n, future in kept)

    with cf.ThreadPoolExecutor(16) as users:
        assert all(users.map(use, range(16)))
    until(lambda: len(late) == 1600)
    assert not cf.wait(late, PATIENCE).not_done


def test_an_owner_that_its_callback_points_back_at_is_collected(make_pool, board):
    class Owner:
        def __init__(self):
            self.pool = make_pool.kind(1)
            self.future = board.occupy(self.pool)
            self.future.add_done_callback(self.on_done)

        def on_done(self, _):
            self.is_done = True

    owner = weakref.ref(Owner())
    board.open("gate")
    until(lambda: (gc.collect(), owner() is None)[1])
    # That its workers end is checked after every test.


def test_a_dropped_pool_finishes_its_jobs_and_a_view_keeps_it_open(make_pool):
    view = make_pool.kind(1).options(priority=1)
    gc.collect()
    futures = [view.submit(jobs.square, number) for number in range(10)]
    del view
    assert sum(future.result(PATIENCE) for future in futures) == 285


def test_a_pool_keeps_no_argument_or_result(make_pool):
    pool, argument = make_pool(1), jobs.Callable(None)
    future = pool.submit(jobs.echo, argument)
    cf.wait([future])
    # A cycle through the future, which only the collector can free.
    future.result().cargo = future
    references = [weakref.ref(each) for each in (argument, future, future.result())]
    del argument, future
    until(lambda: (gc.collect(), all(each() is None for each in references))[1])


def test_asyncio_awaits_and_cancels(make_pool, board):
    pool = make_pool(1)

    async def main():
        loop = asyncio.get_running_loop()
        assert await pool.submit(jobs.square, 3) == 9
        calls = (loop.run_in_executor(pool, jobs.square, number) for number in range(50))
        assert await asyncio.gather(*calls) == [number**2 for number in range(50)]
        with pytest.raises(KeyError):
            await pool.options(priority=1).submit(jobs.throw, KeyError())
        board.occupy(pool)
        waiting = pool.submit(jobs.note, board, "never")
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(waiting, 0.01)
        await asyncio.sleep(0)
        assert waiting.cancelled()

    asyncio.run(main())


def test_dask_computes_on_a_pool(make_pool):
    import dask

    total = dask.delayed(sum)([dask.delayed(jobs.square)(number) for number in range(20)])
    where = dask.delayed(jd.current_executor)()
    assert dask.compute(total, where, scheduler=make_pool(executors=["one"])) == (2470, "one")


def test_the_default_size_follows_the_cpus_that_may_be_used(scripts, kind):
    size = scripts.run(f"""
        os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])
        with jd.{kind}() as pool:
            print(len(pool.get_state()))
    """)
    assert int(size) == {"ThreadPool": 5, "ProcessPool": 1}[kind]


def test_cancelling_at_shutdown_leaves_each_free_executor_its_job(kind):
    pool = getattr(jd, kind)(2)
    futures = [pool.submit(time.sleep, 0.2) for _ in range(20)]
    pool.shutdown(cancel_futures=True)
    assert [future.result() for future in futures[:2]] == [None, None]
    assert futures[-1].cancelled()


def test_a_pool_that_cannot_have_its_threads_says_so_and_frees_its_journal(monkeypatch, tmp_path):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", refuse)
        with pytest.raises(RuntimeError, match="new thread"):
            jd.ThreadPool(1, journal=tmp_path / "results")
    jd.ThreadPool(1, journal=tmp_path / "results").shutdown()
