"""Workers that several test modules use, and that worker processes can import."""

import time
from pathlib import Path

from job_dispatcher import TaskRole, WorkUnit


def add(ctx, number):
    """Adds the dependencies' values to the input; as the controller, adds up every result."""
    if ctx.role is TaskRole.CONTROLLER:
        return sum(result.value for result in ctx.results())
    return (number or 0) + sum(ctx.dependency_results)


def fail(ctx, message):
    raise KeyError(message)


def call(ctx, function):
    return function(ctx)


def unit(function, **keywords):
    """A unit that calls `function(ctx)`."""
    return WorkUnit(function, worker=call, **keywords)


def until(condition):
    """Waits for what another process does."""
    while not condition():
        time.sleep(0.002)


def note(log, line):
    with open(log, "a") as file:
        file.write(f"{line}\n")


def lines(log):
    return Path(log).read_text().split() if Path(log).exists() else []


def linger(ctx, log):
    """Says that it has started, and runs until it is stopped."""
    note(log, ctx.unit_id)
    until(lambda: ctx.cancelled)


class Tallied:
    """Counts how often this process pickles one."""

    pickles = 0

    def __reduce__(self):
        Tallied.pickles += 1
        return Tallied, ()


def pass_on(ctx, action):
    if action == "make":
        return Tallied()
    return len(ctx.dependency_results[0]) if action == "read" else None
