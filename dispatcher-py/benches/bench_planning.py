"""`order` and `simulate` against tight `heapq` versions that give the same answers."""

from collections import deque
from functools import partial
from heapq import heappop, heappush, heapreplace
from operator import itemgetter

import numpy as np

from job_dispatcher import executors_needed, order, simulate
from side_by_side import best_seconds, print_table, ratio

MAX_WAIT = {1: 3, 2: 20, 3: 60}
EXECUTORS = 8


def heapq_order(jobs, max_wait):
    """Earliest deadline first, which is the whole rule only while nothing is overdue."""
    heap, ids, now = [], [], 0
    for place, job in enumerate(sorted(jobs, key=itemgetter("arrive"))):
        arrive, priority = job["arrive"], job["priority"]
        while heap and now < arrive:
            ids.append(heappop(heap)[3])
            now += 1
        now = arrive
        heappush(heap, (arrive + max_wait[priority], priority, place, job["id"]))
    ids += [entry[3] for entry in sorted(heap)]
    return ids


def heapq_simulate(arrive, duration, priority, executors, max_wait):
    """Takes sorted lists, checks nothing, and gives only the starts and the late counts."""
    lanes = {each: deque() for each in sorted(max_wait)}
    in_order, late = list(lanes.values()), dict.fromkeys(lanes, 0)
    free_at, start = [arrive[0]] * executors, [0.0] * len(arrive)
    jobs, arrived, now = len(arrive), 0, arrive[0]
    for started in range(jobs):
        if free_at[0] > now:
            now = free_at[0]
        if started == arrived and arrive[arrived] > now:
            now = arrive[arrived]
        while arrived < jobs and arrive[arrived] <= now:
            each = priority[arrived]
            lanes[each].append((arrive[arrived] + max_wait[each], arrived))
            arrived += 1
        best = None
        for lane in in_order:
            if lane:
                deadline = lane[0][0]
                if deadline < now:
                    best = best or lane
                    break
                if best is None or deadline < best[0][0]:
                    best = lane
        deadline, job = best.popleft()
        if deadline < now:
            late[priority[job]] += 1
        start[job] = now
        heapreplace(free_at, now + duration[job])
    return start, late


def nanos_each(jobs, rivals, rounds):
    """Each rival's time for one job. A short run is repeated until it can be timed."""
    repeats = max(1, 100_000 // jobs)
    trials = {
        name: lambda work=work: lambda: deque((work() for _ in range(repeats)), maxlen=0)
        for name, work in rivals.items()
    }
    return [1e9 * s / (jobs * repeats) for s in best_seconds(trials, rounds=rounds).values()]


def order_row(count):
    rng = np.random.default_rng(1)
    arrive = np.cumsum(rng.exponential(1 / 0.8, count)).astype(int).tolist()
    priority = rng.choice([1, 2, 3], count, p=[0.05, 0.35, 0.6]).tolist()
    jobs = [{"id": i, "arrive": arrive[i], "priority": priority[i]} for i in range(count)]
    rivals = {
        "ours": partial(order, jobs, MAX_WAIT),
        "heapq": partial(heapq_order, jobs, MAX_WAIT),
    }
    assert rivals["ours"]() == rivals["heapq"]()
    ours, peer = nanos_each(count, rivals, rounds=3)
    return f"{count:,}", f"{ours:.0f}", f"{peer:.0f}", ratio(ours, peer, 4)


def workload(count, load):
    rng = np.random.default_rng(2)
    arrive = np.cumsum(rng.exponential(1 / (load * EXECUTORS), count))
    return arrive, rng.exponential(1, count), rng.choice([1, 2, 3], count, p=[0.3, 0.3, 0.4])


def simulate_arrays(columns):
    simulation = simulate(*columns, executors=EXECUTORS, max_wait=MAX_WAIT)
    return simulation.start, simulation.late


def simulate_row(count, load):
    columns = workload(count, load)
    lists = [column.tolist() for column in columns]
    rivals = {
        "ours": partial(simulate_arrays, columns),
        "heapq": partial(heapq_simulate, *lists, EXECUTORS, MAX_WAIT),
    }
    start, late = rivals["ours"]()
    assert (start.tolist(), late) == rivals["heapq"]()
    ours, peer = nanos_each(count, rivals, rounds=3)
    return f"{count:,}", f"{load:.0%}", f"{ours:.0f}", f"{peer:.0f}", ratio(ours, peer, 10)


def scale_row(count):
    columns = workload(count, 0.95)
    shuffle = np.random.default_rng(3).permutation(count)
    rivals = {
        "sorted": partial(simulate_arrays, columns),
        "shuffled": partial(simulate_arrays, [column[shuffle] for column in columns]),
        "needed": partial(executors_needed, *columns, max_wait=MAX_WAIT),
    }
    return f"{count:,}", *(f"{each:.0f}" for each in nanos_each(count, rivals, rounds=2))


if __name__ == "__main__":
    print_table(
        "order: ns a job",
        ["jobs", "ours", "heapq", "ratio"],
        map(order_row, [1_000, 1_000_000]),
    )
    print_table(
        f"simulate on {EXECUTORS} executors, from arrays (heapq: from lists): ns a job",
        ["jobs", "load", "ours", "heapq", "ratio"],
        (simulate_row(500_000, load) for load in [0.7, 0.95, 1.2]),
    )
    print_table(
        "Ten times the jobs: ns a job",
        ["jobs", "simulate", "simulate, shuffled", "executors_needed"],
        map(scale_row, [500_000, 5_000_000]),
    )
