"""Bad arguments are refused first, by name, and change nothing."""

import math
from datetime import timedelta

import pytest

from job_dispatcher import Executor, JobDispatcher, ManualClock


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"executor_id": ""}, ValueError, "non-empty"),
        ({"executor_id": "a\0b"}, ValueError, "NUL"),
        ({"executor_id": "\ud800"}, ValueError, "surrogate"),
        ({"executor_id": 1}, TypeError, "executor_id"),
        ({"capacity": 0}, ValueError, "capacity .* at least 1"),
        ({"capacity": -1}, ValueError, "capacity cannot be negative"),
        ({"capacity": 1.5}, TypeError, "capacity .* not float"),
        ({"capacity": 2**64}, OverflowError, "capacity"),
        ({"speed": 0}, ValueError, "speed .* positive"),
        ({"speed": math.nan}, ValueError, "speed .* finite"),
        ({"speed": math.inf}, ValueError, "speed .* finite"),
        ({"speed": "1"}, TypeError, "speed"),
    ],
)
def test_executor(arguments, error, message):
    with pytest.raises(error, match=message):
        Executor(**{"executor_id": "a"} | arguments)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"executors": ["a"]}, TypeError, "an Executor, not str"),
        ({"executors": 4}, TypeError, "executors"),
        ({"tie_break": "random"}, ValueError, '"rotation" or "least_recent"'),
        ({"tie_break": None}, TypeError, "tie_break"),
        ({"max_backlog": -1}, ValueError, "max_backlog cannot be negative"),
        ({"max_backlog": math.inf}, TypeError, "max_backlog"),
        ({"max_attempts": 0}, ValueError, "max_attempts .* at least 1"),
        ({"max_attempts": 2**32}, OverflowError, "max_attempts .* 32 bits"),
        ({"max_attempts": None}, TypeError, "max_attempts"),
        ({"max_wait": 3}, TypeError, "max_wait must be a mapping"),
        ({"max_wait": {}}, ValueError, "max_wait has no classes"),
        ({"max_wait": {"high": 3}}, TypeError, "priority .* not str"),
        ({"max_wait": {2**31: 3}}, OverflowError, "priority .* 32-bit"),
        ({"max_wait": {1: -3}}, ValueError, r"max_wait\[1\]"),
        ({"max_wait": {1: math.nan}}, ValueError, r"max_wait\[1\]"),
        ({"max_wait": {1: "3s"}}, TypeError, r"max_wait\[1\]"),
        ({"heartbeat_timeout": timedelta(seconds=-1)}, ValueError, "heartbeat_timeout"),
        ({"clock": lambda: 0}, TypeError, "ManualClock"),
    ],
)
def test_dispatcher(arguments, error, message):
    executor = Executor("a")
    with pytest.raises(error, match=message):
        JobDispatcher(**{"executors": [executor]} | arguments)
    assert JobDispatcher([executor]).dispatch(1) == "a"


CALLS = [
    (lambda d, e: d.dispatch("1"), TypeError, "job ID .* not str"),
    (lambda d, e: d.dispatch(1.0), TypeError, "job ID .* not float"),
    (lambda d, e: d.dispatch(2**63), OverflowError, "not 9223372036854775808"),
    (lambda d, e: d.dispatch(10**5000), OverflowError, "64-bit"),
    (lambda d, e: d.dispatch(), TypeError, "job_id"),
    (lambda d, e: d.dispatch(1, 1), TypeError, "positional"),
    (lambda d, e: d.dispatch(1, urgency=1), TypeError, "urgency"),
    (lambda d, e: d.dispatch(1, priority=2), ValueError, "priority 2 is not in max_wait"),
    (lambda d, e: d.dispatch(1, priority=1.0), TypeError, "priority .* not float"),
    (lambda d, e: d.dispatch(1, priority=2**31), OverflowError, "32-bit"),
    (lambda d, e: d.dispatch_many([], priority=2), ValueError, "priority 2"),
    (lambda d, e: d.cancel(None), TypeError, "job ID"),
    (lambda d, e: d.add_executor("b"), TypeError, "Executor"),
    (lambda d, e: d.remove_executor(e), TypeError, "executor_id"),
    (lambda d, e: d.remove_executor(""), ValueError, "non-empty"),
    (lambda d, e: d.fail_executor("a\0"), ValueError, "NUL"),
    (lambda d, e: d.get_executor(0), TypeError, "executor_id"),
    (lambda d, e: e.assign_job(-(2**63) - 1), OverflowError, "job ID"),
    (lambda d, e: e.execute_next_job(1), TypeError, "no arguments"),
    (lambda d, e: e.start_next_job(-1), ValueError, "timeout"),
    (lambda d, e: e.start_next_job(math.nan), ValueError, "timeout"),
    (lambda d, e: e.start_next_job("1"), TypeError, "timeout"),
    (lambda d, e: setattr(e, "capacity", 0), ValueError, "capacity"),
    (lambda d, e: setattr(e, "speed", -1), ValueError, "speed"),
    (lambda d, e: setattr(e, "id", "b"), AttributeError, "id"),
]


@pytest.mark.parametrize("closed", [False, True], ids=["open", "closed"])
@pytest.mark.parametrize(("call", "error", "message"), CALLS)
def test_calls(call, error, message, closed):
    executor = Executor("a", capacity=1)
    dispatcher = JobDispatcher([executor], max_wait={1: 5})
    dispatcher.dispatch(0)
    if closed:
        dispatcher.close()
    before = dispatcher.stats(), repr(executor)
    with pytest.raises(error, match=message):
        call(dispatcher, executor)
    assert (dispatcher.stats(), repr(executor)) == before


@pytest.mark.parametrize("seconds", [-1, math.nan, math.inf])
def test_clock(seconds):
    clock = ManualClock()
    with pytest.raises(ValueError, match="advance"):
        clock.advance(seconds)
    assert clock.now == 0
