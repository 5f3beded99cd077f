"""Seeded runs of random submissions, cancellations, kills, additions and removals."""

import concurrent.futures as cf
import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress

import pytest
from pool_jobs import PATIENCE, until

import job_dispatcher as jd

STEPS = 6000 if os.environ.get("FAULTS") == "full" else 600


def make_job():
    """A job that travels by value, and so needs no import of this module."""

    def job(log, number, seconds, fate):
        with open(log, "a") as file:
            file.write(f"{number} {os.getpid()} {jd.current_executor()}\n")
        time.sleep(seconds)
        if fate == "raise":
            raise KeyError(number)
        if fate == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    return job


@pytest.mark.parametrize(("seed", "max_wait"), [(1, None), (2, {0: 0.001, 1: 0.01, 2: 1})])
def test_every_future_settles_once_and_no_job_runs_unasked(make_pool, board, seed, max_wait):
    rng, job = random.Random(seed), make_job()
    can_kill = make_pool.kind is not jd.ThreadPool
    pool = make_pool(3, max_wait=max_wait)
    futures, retries, announced, never_started, stopped = [], [], [], [], []

    def submit():
        fates = rng.choices(["live", "raise", "die"], [95, 5, 0.1 * can_kill], k=rng.randint(1, 20))
        for fate in fates:
            retries.append(rng.choice([0, 0, 2]))
            timeout = 0.002 if can_kill and rng.random() < 0.002 else None
            view = pool.options(priority=rng.randrange(3), retries=retries[-1], timeout=timeout)
            seconds = rng.choice([0, 0, 0, 0.001])
            futures.append(view.submit(job, str(board.log), len(futures), seconds, fate))
            futures[-1].add_done_callback(announced.append)

    def cancel():
        number = rng.randrange(max(0, len(futures) - 40), len(futures))
        if not futures[number].done() and futures[number].cancel():
            stopped.append(number)
            if not retries[number]:
                never_started.append(number)

    def kill_job():
        for number in [n for running in pool.get_state().values() for n in running][:1]:
            if futures[number].kill():
                stopped.append(number)

    def kill_worker():
        for start in board.starts()[-1:] if can_kill else []:
            with suppress(ProcessLookupError):
                os.kill(start.pid, signal.SIGKILL)

    def swap_executor():
        names = list(pool.get_state())
        if len(names) > rng.randint(1, 4):
            pool.remove_executor(rng.choice(names))
        else:
            pool.add_executor()

    def catch_up():
        assert not cf.wait(futures[-60:-30], PATIENCE).not_done

    submit()
    steps = {submit: 30, cancel: 50, catch_up: 15, kill_job: 2, kill_worker: 1, swap_executor: 3}
    for step in rng.choices(list(steps), list(steps.values()), k=STEPS):
        step()
    assert not cf.wait(futures, PATIENCE).not_done
    until(lambda: pool.stats().ready == pool.stats().executors > 0)
    pool.shutdown()

    assert Counter(announced) == Counter(futures)
    starts = Counter(map(int, board.names()))
    assert not any(starts[number] for number in never_started)
    for number, future in enumerate(futures):
        assert starts[number] <= 1 + retries[number]
        assert future.cancelled() == (number in stopped)
        if future.cancelled():
            continue
        if future.exception() is None:
            assert (future.result(), starts[number] > 0) == (number, True)
        else:
            assert type(future.exception()) in (
                KeyError,
                jd.ExecutorCrashedError,
                jd.JobTimeoutError,
            )
    stats = pool.stats()
    assert (stats.waiting, stats.running, stats.draining) == (0, 0, 0)
    assert stats.accepted == stats.completed + stats.failed + stats.cancelled == len(futures)
    assert stats.cancelled == len(stopped) > 0
