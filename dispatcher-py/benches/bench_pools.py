"""ThreadPool and ProcessPool against the standard library's pools, each with two workers.

Name sections on the command line to run only those.
"""

import asyncio
import logging
import multiprocessing
import os
import random
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import partial
from multiprocessing.pool import Pool
from pathlib import Path
from typing import Any

import job_dispatcher as jd
from side_by_side import best_seconds, print_table, ratio

WORKERS = 2
# What Ray's ActorPool takes to run a killed job again. It is a stated figure, not measured here.
RAY_RECOVERY = 0.520

Work = Callable[[], object]


def increment(number: int) -> int:
    return number + 1


def echo(value: Any) -> Any:
    return value


def burn(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def die_once(marker: Path) -> float:
    """Dies on its first run, and on its second returns how long ago that was."""
    if marker.exists():
        return time.monotonic() - float(marker.read_text())
    marker.write_text(repr(time.monotonic()))
    os.kill(os.getpid(), signal.SIGKILL)
    raise AssertionError


def race(ours: Work, peer: Work, rounds: int = 5) -> tuple[float, float]:
    best = best_seconds({"ours": lambda: ours, "peer": lambda: peer}, rounds=rounds)
    return best["ours"], best["peer"]


def rate_row(
    name: str, count: int, ours: Work, peer: Work, target: float | None = None
) -> Sequence[str]:
    we, they = race(ours, peer)
    return name, f"{count / we:,.0f}", f"{count / they:,.0f}", ratio(we, they, target)


def submit_all(pool: Executor, count: int, fn: Callable[[int], int] = increment) -> None:
    futures = [pool.submit(fn, n) for n in range(count)]
    assert sum(future.result() for future in futures) == count * (count + 1) // 2


def apply_all(pool: Pool, count: int) -> None:
    results = [pool.apply_async(increment, (n,)) for n in range(count)]
    assert sum(result.get() for result in results) == count * (count + 1) // 2


def one_by_one(pool: Executor, count: int) -> None:
    for n in range(count):
        pool.submit(increment, n).result()


def apply_one_by_one(pool: Pool, count: int) -> None:
    for n in range(count):
        pool.apply_async(increment, (n,)).get()


def completed(pool: Executor, count: int) -> None:
    for future in as_completed([pool.submit(increment, n) for n in range(count)]):
        future.result()


def awaited(pool: Executor, count: int) -> None:
    async def gather() -> None:
        await asyncio.gather(
            *(asyncio.wrap_future(pool.submit(increment, n)) for n in range(count))
        )

    asyncio.run(gather())


def client_rows(ours: Executor, peer: Executor, count: int) -> list[Sequence[str]]:
    return [
        rate_row(name, count, partial(client, ours, count), partial(client, peer, count))
        for name, client in (("as_completed", completed), ("await", awaited))
    ]


@contextmanager
def process_pools() -> Iterator[tuple[jd.ProcessPool, Pool, ProcessPoolExecutor]]:
    """Ours, `multiprocessing.Pool` and `ProcessPoolExecutor`, all warm."""
    context = multiprocessing.get_context("forkserver")
    with (
        jd.ProcessPool(WORKERS) as ours,
        context.Pool(WORKERS) as pool,
        ProcessPoolExecutor(WORKERS, context) as executor,
    ):
        for each in (ours, pool, executor):
            list(each.map(time.sleep, [0.2] * WORKERS))
        while ours.stats().ready < WORKERS:
            time.sleep(0.01)
        yield ours, pool, executor


def threads() -> None:
    count, trips = 50_000, 5_000
    with jd.ThreadPool(WORKERS) as ours, ThreadPoolExecutor(WORKERS) as peer:
        many = [partial(submit_all, pool, count) for pool in (ours, peer)]
        single = [partial(one_by_one, pool, trips) for pool in (ours, peer)]
        rows = [
            rate_row("submit all, then results", count, many[0], many[1], 20),
            rate_row("submit and wait", trips, single[0], single[1]),
            *client_rows(ours, peer, 20_000),
        ]
    print_table("Threads, tasks a second", ("work", "ours", "ThreadPoolExecutor", "ratio"), rows)


def processes() -> None:
    count, trips = 10_000, 1_000
    with process_pools() as (ours, pool, executor):
        theirs = partial(apply_all, pool, count)
        single = partial(one_by_one, ours, trips), partial(apply_one_by_one, pool, trips)
        lambdas = partial(submit_all, ours, count, lambda n: n + 1)
        rows = [
            rate_row(
                "submit all, then results", count, partial(submit_all, ours, count), theirs, 15
            ),
            rate_row("submit and wait", trips, *single, 5),
            rate_row("lambdas (the peer: a named function)", count, lambdas, theirs),
        ]
        print_table("Processes, tasks a second", ("work", "ours", "apply_async", "ratio"), rows)
        header = ("work", "ours", "ProcessPoolExecutor", "ratio")
        print_table("Processes, tasks a second", header, client_rows(ours, executor, 3_000))


def chunks() -> None:
    items = list(range(1_000_000))
    with process_pools() as (ours, pool, _):

        def row(size: int) -> Sequence[str]:
            def our_map() -> object:
                return list(ours.map(increment, items, chunksize=size))

            theirs = partial(pool.map, increment, items, size)
            return rate_row(f"{size:,}", len(items), our_map, theirs, 1)

        rows = [row(size) for size in (100, 1_000, 10_000, 125_000)]
    print_table(
        "map of a million, items a second", ("chunksize", "ours", "Pool.map", "ratio"), rows
    )


def arrays() -> None:
    import numpy as np

    with process_pools() as (ours, _, executor):

        def row(megabytes: int, target: float | None) -> Sequence[str]:
            array = np.arange(megabytes << 17, dtype=np.float64)
            assert np.array_equal(ours.submit(echo, array).result(), array)
            we, they = race(
                lambda: ours.submit(echo, array).result(),
                lambda: executor.submit(echo, array).result(),
            )
            return (
                f"{megabytes} MB",
                f"{we * 1e3:.2f}",
                f"{they * 1e3:.2f}",
                ratio(we, they, target),
            )

        rows = [row(1, None), row(64, 4)]
    header = ("array", "ours", "ProcessPoolExecutor", "ratio")
    print_table("A NumPy array there and back, ms", header, rows)


def recovery() -> None:
    logging.getLogger("job_dispatcher").setLevel(logging.ERROR)
    rows = []
    for workers, target in ((WORKERS, 10), (1, None)):
        with jd.ProcessPool(workers, retries=1) as pool, tempfile.TemporaryDirectory() as folder:
            gaps = []
            for n in range(9):
                while pool.stats().ready < workers:
                    time.sleep(0.01)
                gaps.append(pool.submit(die_once, Path(folder, str(n))).result())
        gap = statistics.median(gaps)
        rows.append((workers, f"{gap * 1e3:.1f}", ratio(gap, RAY_RECOVERY, target)))
    header = ("workers", "ours, median", f"against Ray's stated {RAY_RECOVERY * 1e3:.0f}")
    print_table("From a kill until the job runs again, ms", header, rows)


def balance() -> None:
    lengths = random.Random(1).choices((0.001, 0.01, 0.05), (90, 9, 1), k=800)
    rows = []
    with process_pools() as (ours, _, executor):
        for name, jobs in (("1 ms each", [0.001] * 2000), ("1, 10 and 50 ms", lengths)):
            times = race(
                lambda jobs=jobs: list(ours.map(burn, jobs)),
                lambda jobs=jobs: list(executor.map(burn, jobs)),
                rounds=3,
            )
            rows.append((name, *(f"{each * WORKERS / sum(jobs) - 1:+.1%}" for each in times)))
        before = time.process_time()
        time.sleep(1)
        idle = time.process_time() - before
    header = ("jobs", "ours (target: +5%)", "ProcessPoolExecutor")
    print_table("CPU-bound jobs, time over the ideal", header, rows)
    print(f"\nCPU time of this process in a second with idle pools: {idle * 1e3:.2f} ms")


if __name__ == "__main__":
    for section in (threads, processes, chunks, arrays, recovery, balance):
        if section.__name__ in sys.argv or len(sys.argv) == 1:
            section()
