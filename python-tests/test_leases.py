"""Leases as Python objects, crashes and dead jobs."""

import random
from collections import Counter
from contextlib import suppress

import pytest

import job_dispatcher as jd
from job_dispatcher import Executor, JobDispatcher


@pytest.fixture
def executor():
    return Executor("a", capacity=1)


@pytest.fixture
def dispatcher(executor):
    dispatcher = JobDispatcher([executor], max_backlog=None, max_attempts=2)
    dispatcher.dispatch(7)
    return dispatcher


def outcomes(dispatcher):
    stats = dispatcher.stats()
    return {"completed": stats.completed, "failures": stats.failures}


def test_a_with_block_completes(dispatcher, executor):
    with executor.start_next_job() as lease:
        assert (lease.job_id, lease.attempt, executor.load) == (7, 1, 1)
    assert executor.load == 0
    assert outcomes(dispatcher) == {"completed": 1, "failures": 0}


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_an_exception_fails_the_lease_until_the_job_is_dead(dispatcher, executor, error):
    for attempt in (1, 2):
        with pytest.raises(error), executor.start_next_job() as lease:
            raise error
        assert lease.attempt == attempt
    assert dispatcher.get_dead_jobs() == dispatcher.get_dead_jobs(clear=True) == [7]
    assert dispatcher.get_dead_jobs() == []


def test_the_body_may_end_the_lease(dispatcher, executor):
    with executor.start_next_job() as lease:
        lease.fail()
    with pytest.raises(RuntimeError), executor.start_next_job() as lease:
        lease.complete()
        raise RuntimeError
    assert outcomes(dispatcher) == {"completed": 1, "failures": 1}


def test_a_dropped_lease_fails(dispatcher, executor):
    executor.start_next_job()
    assert outcomes(dispatcher) == {"completed": 0, "failures": 1}
    assert executor.start_next_job().attempt == 2


def test_a_dead_executors_report_is_refused_and_the_job_settles_once(dispatcher, executor):
    with pytest.raises(jd.StaleLeaseError, match="job 7"), executor.start_next_job() as stale:
        dispatcher.fail_executor("a")
        dispatcher.add_executor(executor)
        retry = executor.start_next_job()
    retry.complete()
    del stale
    assert outcomes(dispatcher) == {"completed": 1, "failures": 1}


@pytest.mark.parametrize("end", [JobDispatcher.close, lambda d: d.fail_executor("a")])
def test_the_bodys_exception_is_never_hidden(dispatcher, executor, end):
    with pytest.raises(ZeroDivisionError), executor.start_next_job():
        end(dispatcher)
        raise ZeroDivisionError


def test_closing_charges_no_failure(dispatcher, executor):
    with pytest.raises(jd.ClosedError), executor.start_next_job():
        dispatcher.close()
    assert outcomes(dispatcher) == {"completed": 0, "failures": 0}


def test_only_a_start_makes_a_lease():
    with pytest.raises(TypeError):
        jd.Lease()


def test_load_equals_the_jobs_held_through_cancels_failures_crashes_and_rejoins():
    rng = random.Random(1)
    executors = [Executor(name, capacity=3) for name in "abcd"]
    dispatcher = JobDispatcher(executors, max_backlog=None)
    leases = {executor: [] for executor in executors}
    stale, settled, accepted = [], Counter(), 0
    for _ in range(10_000):
        executor = rng.choice(executors)
        held = leases[executor]
        match rng.choice(["dispatch", "start", "start", "complete", "fail", "cancel", "crash"]):
            case "dispatch":
                dispatcher.dispatch(accepted)
                accepted += 1
            case "start":
                held += filter(None, [executor.start_next_job()])
            case "complete" if held:
                settled[held[-1].job_id] += 1
                held.pop().complete()
            case "fail" if held:
                held.pop(0).fail()
            case "cancel":
                job = accepted - rng.randrange(10)
                settled[job] += dispatcher.cancel(job)
            case "crash":
                dispatcher.fail_executor(executor.id)
                dispatcher.add_executor(executor)
                stale += held
                held.clear()
        with suppress(IndexError), pytest.raises(jd.StaleLeaseError):
            stale.pop().complete()
        assert all(each.load == len(each.pending_jobs) + len(leases[each]) for each in executors)

    settled.update(dispatcher.get_dead_jobs() + dispatcher.get_backlog())
    for executor, held in leases.items():
        settled.update(executor.pending_jobs + [lease.job_id for lease in held])
    assert settled == Counter(range(accepted))
