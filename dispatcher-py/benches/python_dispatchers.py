"""The fastest pure-Python dispatchers that we know of, as peers for `bench_dispatch.py`.

Each keeps one byte for each executor, the rank of its `(load + 1) / speed`, so that choosing an
executor is one `bytearray.find`, which is `memchr`. They are closures, because cells are quicker
than attributes. They have every advantage: no argument checks, capacities, priorities or removal,
and room for only 255 ranks.
"""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

RANKS = 255
VACANT = RANKS


class Calls(NamedTuple):
    """A dispatcher's `dispatch`, and each executor's `execute_next_job`."""

    dispatch: Callable[[int], str | None]
    execute: list[Callable[[], int | None]]


def ranks_by_load(speeds: Sequence[float]) -> list[list[int]]:
    """For each executor, the rank of its cost at each load."""
    costs = {speed: [(load + 1) / speed for load in range(RANKS)] for speed in set(speeds)}
    lowest = sorted({cost for row in costs.values() for cost in row})[:RANKS]
    rank = {cost: index for index, cost in enumerate(lowest)}
    rows = {speed: [rank[cost] for cost in row if cost in rank] for speed, row in costs.items()}
    return [rows[speed] for speed in speeds]


def equal_rotation(ids: Sequence[str]) -> Calls:
    """With equal speeds, the rank is the load."""
    queues: list[deque[int]] = [deque() for _ in ids]
    loads = bytearray(len(ids))
    find = loads.find
    low = cursor = 0

    def dispatch(job: int) -> str:
        nonlocal low, cursor
        index = find(low, cursor)
        if index < 0:
            index = find(low)
            while index < 0:
                low += 1
                index = find(low, cursor)
                if index < 0:
                    index = find(low)
        cursor = index + 1
        loads[index] = low + 1
        queues[index].append(job)
        return ids[index]

    def executor(index: int, jobs: deque[int]) -> Callable[[], int | None]:
        def execute() -> int | None:
            nonlocal low
            if not jobs:
                return None
            loads[index] = load = len(jobs) - 1
            if load < low:
                low = load
            return jobs.popleft()

        return execute

    return Calls(dispatch, [executor(*each) for each in enumerate(queues)])


def mixed_rotation(ids: Sequence[str], speeds: Sequence[float]) -> Calls:
    queues: list[deque[int]] = [deque() for _ in ids]
    ranks = ranks_by_load(speeds)
    line = bytearray(row[0] for row in ranks)
    find = line.find
    low = cursor = 0

    def dispatch(job: int) -> str:
        nonlocal low, cursor
        while (index := find(low, cursor)) < 0 and (index := find(low)) < 0:
            low += 1
        cursor = index + 1
        jobs = queues[index]
        jobs.append(job)
        line[index] = ranks[index][len(jobs)]
        return ids[index]

    def executor(index: int, jobs: deque[int], row: list[int]) -> Callable[[], int | None]:
        def execute() -> int | None:
            nonlocal low
            if not jobs:
                return None
            line[index] = rank = row[len(jobs) - 1]
            if rank < low:
                low = rank
            return jobs.popleft()

        return execute

    return Calls(dispatch, [executor(i, queues[i], ranks[i]) for i in range(len(ids))])


def least_recent(ids: Sequence[str]) -> Calls:
    """An executor that takes a job moves to the end of the line, and leaves a vacancy."""
    queues: list[deque[int]] = [deque() for _ in ids]
    line = bytearray(len(ids))
    find = line.find
    owners = list(range(len(ids)))
    places = owners.copy()
    longest = 2 * len(ids) + 256
    low = 0

    def close_gaps() -> None:
        owners[:] = sorted(range(len(ids)), key=places.__getitem__)
        line[:] = line.replace(bytes([VACANT]), b"")
        for place, index in enumerate(owners):
            places[index] = place

    def dispatch(job: int) -> str:
        nonlocal low
        while (place := find(low)) < 0:
            low += 1
        index = owners[place]
        line[place] = VACANT
        places[index] = end = len(owners)
        line.append(low + 1)
        owners.append(index)
        queues[index].append(job)
        if end > longest:
            close_gaps()
        return ids[index]

    def executor(index: int, jobs: deque[int]) -> Callable[[], int | None]:
        def execute() -> int | None:
            nonlocal low
            if not jobs:
                return None
            line[places[index]] = load = len(jobs) - 1
            if load < low:
                low = load
            return jobs.popleft()

        return execute

    return Calls(dispatch, [executor(*each) for each in enumerate(queues)])


def locked_rotation(ids: Sequence[str]) -> Calls:
    """`equal_rotation`, safe from any thread. It is written out, as a wrapper would cost a call."""
    queues: list[deque[int]] = [deque() for _ in ids]
    loads = bytearray(len(ids))
    lock = threading.Lock()
    find, acquire, release = loads.find, lock.acquire, lock.release
    low = cursor = 0

    def dispatch(job: int) -> str:
        nonlocal low, cursor
        acquire()
        while (index := find(low, cursor)) < 0 and (index := find(low)) < 0:
            low += 1
        cursor = index + 1
        loads[index] = low + 1
        queues[index].append(job)
        release()
        return ids[index]

    def executor(index: int, jobs: deque[int]) -> Callable[[], int | None]:
        def execute() -> int | None:
            nonlocal low
            acquire()
            job = jobs.popleft() if jobs else None
            loads[index] = load = len(jobs)
            if load < low:
                low = load
            release()
            return job

        return execute

    return Calls(dispatch, [executor(*each) for each in enumerate(queues)])
