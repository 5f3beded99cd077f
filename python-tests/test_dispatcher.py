"""What the scenario files do not reach: Python's side of each call, and the remaining calls."""

import dataclasses
import gc
import pickle
import sys
import weakref
from collections import Counter
from datetime import timedelta
from types import MappingProxyType

import numpy as np
import pytest

import job_dispatcher as jd
from job_dispatcher import Executor, JobDispatcher, ManualClock


def test_idle_executors_share_jobs_evenly():
    dispatcher = JobDispatcher(Executor(name) for name in "abcde")

    def shares():
        taken = Counter()
        for job in range(100):
            name = dispatcher.dispatch(job)
            assert dispatcher.get_executor(name).execute_next_job() == job
            taken[name] += 1
        return taken

    assert shares() == dict.fromkeys("abcde", 20)
    dispatcher.remove_executor("c")
    assert shares() == dict.fromkeys("abde", 25)


@pytest.mark.parametrize("job", [0, -1, 2**30, -(2**30), 2**63 - 1, -(2**63), np.int32(7), True])
def test_any_64_bit_integer_is_a_job(job):
    executor = Executor("a")
    dispatcher = JobDispatcher([executor])
    assert dispatcher.dispatch(job) == dispatcher.dispatch(job_id=job, priority=None) == "a"
    assert [executor.execute_next_job() for _ in range(3)] == [job, job, None]


@pytest.mark.parametrize("name", ["é 🙂", 'it\'s "a"\n', "x" * 1000, " "])
def test_executor_ids_stay_text(name):
    dispatcher = JobDispatcher([Executor(name)])
    assert dispatcher.dispatch(1) == dispatcher.get_executor(name).id == name
    assert dispatcher.get_state() == {name: [1]}
    assert repr(name) in repr(dispatcher.get_executor(name))


def test_a_string_subclass_is_not_kept():
    class Name(str):
        pass

    name = Name("a")
    alive, dispatcher = weakref.ref(name), JobDispatcher([Executor(name)])
    del name
    assert alive() is None
    assert type(dispatcher.dispatch(1)) is str


def test_dispatch_returns_one_shared_string_and_leaks_no_reference():
    executor = Executor("worker")
    dispatcher, name = JobDispatcher([executor]), executor.id
    references = sys.getrefcount(name)
    assert all(dispatcher.dispatch(job) is name for job in range(100))
    assert sys.getrefcount(name) == references


def test_get_executor_gives_an_equal_executor():
    executor = Executor("a")
    dispatcher = JobDispatcher([executor])
    found = dispatcher.get_executor("a")
    assert found == executor
    assert len({found, executor}) == 1
    assert found != Executor("a")
    assert found != "a"
    found.capacity, found.speed = 2, 3
    assert (executor.capacity, executor.speed) == (2, 3.0)


def test_state_is_a_copy_in_the_order_added():
    executors = [Executor("z"), Executor("a")]
    dispatcher = JobDispatcher(executors)
    dispatcher.dispatch_many([1, 2, 3])
    dispatcher.get_state()["z"].clear()
    executors[0].pending_jobs.clear()
    assert list(dispatcher.get_state().items()) == [("z", [1, 3]), ("a", [2])]


def test_executors_outlive_their_dispatcher():
    executor = Executor("a")
    dispatcher = JobDispatcher([executor])
    dispatcher.dispatch_many([1, 2])
    alive = weakref.ref(dispatcher)
    del dispatcher
    gc.collect()
    assert alive() is None
    assert executor.execute_next_job() == 1
    assert JobDispatcher([executor]).get_state() == {"a": [2]}


def test_another_dispatchers_executor_is_refused():
    executor = Executor("a")
    owner = JobDispatcher([executor])
    with pytest.raises(jd.DuplicateExecutorError, match='"a"'):
        JobDispatcher().add_executor(executor)
    assert owner.dispatch(1) == "a"


def test_an_unknown_executor_is_named_without_quoting_the_message():
    with pytest.raises(KeyError, match=r'^[^\'"].*"ghost"'):
        JobDispatcher().get_executor("ghost")


def test_rebalance_feeds_a_newcomer():
    dispatcher = JobDispatcher([Executor("a")])
    dispatcher.dispatch_many(range(4))
    dispatcher.add_executor(Executor("b"))
    assert dispatcher.rebalance() == 2
    assert dispatcher.get_state() == {"a": [0, 1], "b": [2, 3]}


def test_priorities_without_promises_are_strict():
    dispatcher = JobDispatcher(max_backlog=None)
    for job, priority in enumerate([2**31 - 1, None, -(2**31), 0]):
        assert dispatcher.dispatch(job, priority=priority) is None
    assert dispatcher.get_backlog() == [2, 1, 3, 0]


def test_stats_count_each_state_and_late_starts():
    clock, executor = ManualClock(), Executor("a", capacity=2)
    waits = MappingProxyType({1: timedelta(seconds=1.5), 2: 60})
    dispatcher = JobDispatcher(
        [executor], max_backlog=None, max_wait=waits, max_attempts=1, clock=clock
    )
    dispatcher.dispatch_many(range(8), priority=1)
    clock.advance(1.5)
    executor.execute_next_job()
    clock.advance(timedelta(milliseconds=500))
    executor.start_next_job().fail()
    dispatcher.cancel(7)
    with executor.start_next_job():
        stats = dispatcher.stats()
    assert clock.now == 2.0
    assert dataclasses.asdict(stats) == {
        "executors": 1,
        "draining": 0,
        "pending": 1,
        "backlog": 3,
        "running": 1,
        "dead": 1,
        "accepted": 8,
        "completed": 1,
        "cancelled": 1,
        "failures": 1,
        "late": {1: 2, 2: 0},
    }
    assert pickle.loads(pickle.dumps(stats)) == stats


def test_a_closed_dispatcher_can_be_read_but_not_changed():
    executor = Executor("a")
    with JobDispatcher([executor]) as dispatcher:
        dispatcher.dispatch(1)
        assert not dispatcher.closed
    dispatcher.close()
    assert dispatcher.closed
    for change in (
        lambda: dispatcher.dispatch(2),
        lambda: dispatcher.dispatch_many([2]),
        lambda: dispatcher.add_executor(Executor("b")),
        lambda: dispatcher.remove_executor("a"),
        lambda: dispatcher.fail_executor("a"),
        lambda: dispatcher.cancel(1),
        lambda: dispatcher.get_dead_jobs(clear=True),
        lambda: executor.assign_job(2),
        dispatcher.rebalance,
        dispatcher.reap,
        executor.execute_next_job,
        executor.start_next_job,
        executor.heartbeat,
    ):
        with pytest.raises(jd.ClosedError, match="closed"):
            change()
    assert dispatcher.get_state() == {"a": [1]}
    assert dispatcher.get_dead_jobs() == dispatcher.get_backlog() == []


def test_reprs():
    executor = Executor("a", capacity=2, speed=1.5)
    dispatcher = JobDispatcher([executor], max_backlog=None)
    dispatcher.dispatch_many([7, 8, 9])
    with executor.start_next_job() as lease:
        assert repr(lease) == "<Lease job_id=7 attempt=1>"
        assert repr(dispatcher) == (
            "<JobDispatcher executors=1 pending=1 backlog=1 running=1 dead=0>"
        )
    dispatcher.close()
    assert repr(lease) == "<Lease job_id=7 attempt=1 ended>"
    assert repr(dispatcher).endswith(" closed>")
    assert repr(executor) == "<Executor 'a' load=2 capacity=2 speed=1.5>"
    assert repr(Executor("b")) == "<Executor 'b' load=0 capacity=None speed=1.0>"
    assert repr(ManualClock()) == "<ManualClock now=0.0>"
