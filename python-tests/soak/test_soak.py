"""Mixed load with random kills, all at once. `make soak` runs it for ten minutes."""

import gc
import math
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest
from soak_loads import DispatcherLoad, PoolLoad

import job_dispatcher as jd

SECONDS = float(os.environ.get("SOAK_SECONDS", 4))
PERIODS = max(2, int(SECONDS // 30))


def keep_up(load, seconds):
    end, jobs = time.monotonic() + seconds, 0
    while not jobs or time.monotonic() < end:
        jobs += load.round()
    return jobs


def usage():
    """Megabytes, threads, descriptors and children: the least of a few looks, since workers die."""
    gc.collect()
    process, looks = psutil.Process(), []
    for _ in range(10):
        children = len(process.children(recursive=True))
        megabytes = process.memory_info().rss >> 20
        looks.append((megabytes, process.num_threads(), process.num_fds(), children))
        time.sleep(0.03)
    return tuple(map(min, zip(*looks, strict=True)))


@pytest.mark.timeout(SECONDS * 2 + 180)
def test_no_job_is_lost_or_repeated_and_nothing_grows(tmp_path):
    loads = {
        "threads": PoolLoad(jd.ThreadPool, tmp_path / "threads"),
        "processes": PoolLoad(jd.ProcessPool, tmp_path / "processes"),
        "processes, keyed": PoolLoad(jd.ProcessPool, tmp_path / "keyed", keyed=True),
        "dispatcher": DispatcherLoad(tmp_path / "dispatcher"),
    }
    usages = []
    try:
        with ThreadPoolExecutor(len(loads)) as drivers:
            for period in range(PERIODS):
                jobs = list(
                    drivers.map(partial(keep_up, seconds=SECONDS / PERIODS), loads.values())
                )
                usages.append(usage())
                print(f"\n{period}: jobs {jobs}; MB, threads, fds, children {usages[-1]}", end="")
    finally:
        for name, load in loads.items():
            print(f"\n{name}: {load.close()}", end="")

    # The journals' caches fill and empty in cycles, so the halves' peaks are compared.
    halves = usages[: PERIODS // 2], usages[PERIODS // 2 :]
    early, late = (map(max, zip(*half, strict=True)) for half in halves)
    # Those caches take a minute to fill, so a short run says nothing about memory.
    slack = 48 if SECONDS >= 120 else math.inf, 4, 24, 4
    for before, after, allowed in zip(early, late, slack, strict=True):
        assert after <= before + allowed, usages
