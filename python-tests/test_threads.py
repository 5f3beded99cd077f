"""Threads that race, wait, are woken and are interrupted."""

import gc
import math
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import job_dispatcher as jd
from job_dispatcher import Executor, JobDispatcher


@pytest.fixture
def threads():
    with ThreadPoolExecutor(16) as pool:
        yield pool


@pytest.fixture
def executor():
    return Executor("a")


@pytest.fixture
def dispatcher(executor, threads):
    """Closes before `threads` is joined, so that a failed test leaves no waiter."""
    with JobDispatcher([executor], max_backlog=None) as dispatcher:
        yield dispatcher


@pytest.fixture
def switch_interval():
    previous = sys.getswitchinterval()
    yield sys.setswitchinterval
    sys.setswitchinterval(previous)


@pytest.fixture
def once_inside(threads, switch_interval):
    """Makes `call` on this thread, and `action` on another as soon as `call` releases the GIL."""

    def run(call, action):
        switch_interval(1000)
        go = threading.Event()
        acted = threads.submit(lambda: go.wait() and action())
        go.set()
        try:
            return call()
        finally:
            acted.result()

    return run


@pytest.mark.parametrize("timeout", [None, 50, math.inf])
def test_a_job_wakes_a_waiter(dispatcher, executor, once_inside, timeout):
    lease = once_inside(lambda: executor.start_next_job(timeout), lambda: dispatcher.dispatch(7))
    assert lease.job_id == 7


@pytest.mark.parametrize("on_main_thread", [True, False])
@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda d: d.close(), jd.ClosedError, "closed"),
        (lambda d: d.remove_executor("a"), jd.UnknownExecutorError, '"a"'),
        (lambda d: d.fail_executor("a"), jd.UnknownExecutorError, '"a"'),
    ],
)
def test_a_waiter_learns_that_it_is_out(
    dispatcher, executor, threads, once_inside, action, error, message, on_main_thread
):
    def wait():
        once_inside(lambda: executor.start_next_job(None), lambda: action(dispatcher))

    with pytest.raises(error, match=message):
        wait() if on_main_thread else threads.submit(wait).result()


@pytest.mark.skipif(not getattr(sys, "_is_gil_enabled", lambda: True)(), reason="there is no GIL")
@pytest.mark.parametrize(("jobs", "releases"), [(10, False), (200_000, True)])
@pytest.mark.parametrize(
    "call",
    [
        lambda dispatcher, jobs: dispatcher.dispatch_many(range(jobs)),
        lambda dispatcher, jobs: dispatcher.get_state(),
        lambda dispatcher, jobs: dispatcher.cancel(-1),
    ],
    ids=["dispatch_many", "get_state", "cancel"],
)
def test_only_long_calls_release_the_gil(dispatcher, once_inside, call, jobs, releases):
    dispatcher.dispatch_many(range(jobs))
    other_thread_ran = threading.Event()

    def repeat():
        for _ in range(200):
            call(dispatcher, jobs)
            if other_thread_ran.is_set():
                return True
        return False

    assert once_inside(repeat, other_thread_ran.set) == releases


def test_a_wait_lasts_its_timeout(dispatcher, executor):
    start = time.monotonic()
    assert executor.start_next_job(timeout=0.12) is None
    assert time.monotonic() - start >= 0.12


def test_ctrl_c_interrupts_a_wait_and_costs_no_job(dispatcher, executor, once_inside):
    with pytest.raises(KeyboardInterrupt):
        once_inside(
            lambda: executor.start_next_job(None), lambda: signal.raise_signal(signal.SIGINT)
        )
    dispatcher.dispatch(7)
    assert executor.start_next_job().attempt == 1


def test_a_signal_handler_may_call_the_dispatcher(dispatcher, executor, once_inside):
    previous = signal.signal(signal.SIGUSR1, lambda *_: dispatcher.dispatch(7))
    try:
        lease = once_inside(
            lambda: executor.start_next_job(None), lambda: signal.raise_signal(signal.SIGUSR1)
        )
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert lease.job_id == 7


def test_racing_threads_account_for_every_job_once(dispatcher, executor, threads, switch_interval):
    switch_interval(1e-5)
    jobs, done = 24_000, []

    def produce(share):
        for job in share:
            dispatcher.dispatch(job)

    def come_and_go(name):
        visitor = Executor(name, capacity=4)
        while len(done) < jobs and not dispatcher.closed:
            dispatcher.add_executor(visitor)
            if (job := visitor.execute_next_job()) is not None:
                done.append(job)
            dispatcher.remove_executor(name)
            assert visitor.load == 0

    def work():
        while len(done) < jobs:
            if lease := executor.start_next_job(0.01):
                with lease:
                    done.append(lease.job_id)

    futures = [
        threads.submit(produce, range(0, 6_000)),
        threads.submit(produce, range(6_000, 12_000)),
        threads.submit(dispatcher.dispatch_many, range(12_000, jobs)),
        *(threads.submit(come_and_go, name) for name in "xy"),
        *(threads.submit(work) for _ in range(2)),
    ]
    for future in futures:
        future.result()
    assert sorted(done) == list(range(jobs))
    assert dispatcher.stats().completed == jobs


def test_finalizers_may_call_the_dispatcher_from_any_thread(dispatcher, executor, threads):
    class Litter:
        def __init__(self):
            self.cycle = self

        def __del__(self):
            dispatcher.dispatch(0)

    def churn():
        for _ in range(300):
            Litter()
            dispatcher.get_state()
            dispatcher.stats()
            with suppress(jd.UnknownExecutorError):
                dispatcher.remove_executor("ghost")

    for future in [threads.submit(churn) for _ in range(16)]:
        future.result()
    gc.collect()
    assert executor.load == 16 * 300
