"""Jobs of tiny units on 2 workers: against Dask's local schedulers, at scale, and their memory.

Usage: bench_workflows.py [peers] [scale] [memory]. The default is all three.
"""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

from job_dispatcher import Job, ParallelWork, ProcessPool, SequentialWork, ThreadPool, WorkUnit
from side_by_side import best_seconds, print_table, ratio

WORKERS = 2
TARGET = 5
POOLS = {"threads": ThreadPool, "processes": ProcessPool}


def add_one(ctx, _):
    return sum(ctx.dependency_results) + 1


def dask_add_one(*results):
    return sum(results) + 1


def fan_in(count):
    return Job(add_one, ParallelWork((WorkUnit() for _ in range(count - 1)), WorkUnit()))


def chain(count):
    return Job(add_one, SequentialWork(WorkUnit() for _ in range(count)))


def dask_graph(dependencies):
    """Task objects, since Dask overflows the stack when it fuses a long chain of plain tuples."""
    from dask.task_spec import Task, TaskRef

    tasks = (
        Task(("unit", n), dask_add_one, *(TaskRef(("unit", other)) for other in others))
        for n, others in enumerate(dependencies, start=1)
    )
    return {task.key: task for task in tasks}


def dask_fan_in(count):
    return dask_graph([*[()] * (count - 1), range(1, count)])


def dask_chain(count):
    return dask_graph([(), *((n,) for n in range(1, count))])


def run_ours(pool, shape, count):
    assert pool.submit_job(shape(count)).result() == count


def run_dask(get, shape, count):
    assert get(shape(count), ("unit", count)) == count


def peers():
    """Building the graph is timed too, on both sides. Every pool is warm."""
    import dask.multiprocessing
    import dask.threaded

    spawn = multiprocessing.get_context("spawn")
    theirs = {
        "threads": (dask.threaded.get, ThreadPoolExecutor),
        "processes": (dask.multiprocessing.get, partial(ProcessPoolExecutor, mp_context=spawn)),
    }
    shapes = [("fan-in", fan_in, dask_fan_in, 10_000), ("chain", chain, dask_chain, 1_000)]
    rows = []
    for kind, (get, make_executor) in theirs.items():
        with POOLS[kind](WORKERS) as pool, make_executor(WORKERS) as executor:
            get = partial(get, pool=executor)
            run_ours(pool, fan_in, 1000)
            run_dask(get, dask_fan_in, 1000)
            for name, shape, dask_shape, count in shapes:
                rivals = {
                    "ours": partial(partial, run_ours, pool, shape, count),
                    "dask": partial(partial, run_dask, get, dask_shape, count),
                }
                ours, peer = best_seconds(rivals, rounds=3).values()
                times = (f"{seconds * 1e3:.1f} ms" for seconds in (ours, peer))
                rows.append((f"{name} of {count:,}", kind, *times, ratio(ours, peer, TARGET)))
    print_table("Tiny units, against Dask", ("graph", "pool", "ours", "Dask", "ratio"), rows)


def scale():
    rows, counts = [], (100_000, 1_000_000)
    with ThreadPool(WORKERS) as pool:
        for name, shape in (("fan-in", fan_in), ("chain", chain)):
            sizes = {str(n): partial(partial, run_ours, pool, shape, n) for n in counts}
            small, large = best_seconds(sizes, rounds=2).values()
            rows.append((name, f"{small:.2f} s", f"{large:.2f} s", f"{large / small:.1f}x"))
    print_table("Ten times the units, on threads", ("graph", *map("{:,}".format, counts), ""), rows)


def make_block(ctx, _):
    return b"x" * 100_000


def fold_slowly(ctx, _):
    total = 0
    for number, result in enumerate(ctx.results()):
        total += len(result.value)
        if number % 10 == 0:
            time.sleep(0.001)
    return total


def fold(kind, count):
    """Runs in a process of its own, so that the peak is this job's."""
    work = ParallelWork(WorkUnit(id=n) for n in range(count))
    with POOLS[kind](WORKERS) as pool:
        run = pool.submit_job(Job(make_block, work, controller=WorkUnit(worker=fold_slowly)))
    assert run.result() == count * 100_000
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def memory():
    counts = (10_000, 100_000)
    with ProcessPool(1, multiprocessing.get_context("forkserver"), max_tasks_per_child=1) as fresh:
        rows = [
            (kind, *(f"{fresh.submit(fold, kind, n).result():.0f} MB" for n in counts))
            for kind in POOLS
        ]
    header = ("pool", *(f"{n:,} results" for n in counts))
    print_table("Peak memory of a slow controller, with results of 100 kB", header, rows)


if __name__ == "__main__":
    for section in (peers, scale, memory):
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            section()
