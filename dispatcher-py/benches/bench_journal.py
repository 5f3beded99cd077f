"""Whole dispatch, start and complete cycles through a journal, against SQLite queues.

The files go in the temporary folder, which must be on a real disk: set TMPDIR if it is not.
"""

import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import honker
from persistqueue import SQLiteAckQueue

from job_dispatcher import Executor, JobDispatcher
from side_by_side import best_seconds, print_table, ratio

BATCH = 1_000
Work = Callable[[], object]
cleanup = ExitStack()


def new_folder() -> Path:
    """A folder for the next trial. The last one's queue is closed, so that it takes no time."""
    cleanup.close()
    os.sync()
    return Path(cleanup.enter_context(tempfile.TemporaryDirectory()))


def open_ours(folder: Path, *, sync: bool = True) -> tuple[JobDispatcher, Executor]:
    worker = Executor("worker", capacity=1)
    dispatcher = JobDispatcher([worker], max_backlog=None, journal=folder, sync=sync)
    return cleanup.enter_context(dispatcher), worker


def ours_singly(jobs: int, *, sync: bool = True, reopened: bool = False) -> Work:
    folder = new_folder()
    if reopened:
        open_ours(folder)[0].close()
    dispatcher, worker = open_ours(folder, sync=sync)

    def work() -> None:
        for job in range(jobs):
            dispatcher.dispatch(job)
            worker.start_next_job().complete()
        assert dispatcher.stats().completed == jobs

    return work


def ours_in_batches(jobs: int) -> Work:
    dispatcher, worker = open_ours(new_folder())

    def work() -> None:
        for first in range(0, jobs, BATCH):
            dispatcher.dispatch_many(range(first, first + BATCH))
            while lease := worker.start_next_job():
                lease.complete()
        assert dispatcher.stats().completed == jobs

    return work


def persist_queue(jobs: int) -> Work:
    queue = SQLiteAckQueue(str(new_folder()))
    cleanup.callback(queue.close)

    def work() -> None:
        for job in range(jobs):
            queue.put(job)
            queue.ack(id=queue.get(raw=True)["pqid"])
        assert queue.acked_count() == jobs

    return work


def open_honker() -> tuple[honker.Database, honker.Queue]:
    database = honker.open(str(new_folder() / "queue.db"))
    cleanup.callback(database.close)
    return database, database.queue("jobs")


def honker_singly(jobs: int) -> Work:
    _, queue = open_honker()

    def work() -> None:
        for job in range(jobs):
            queue.enqueue(job)
            assert queue.claim_one("worker").ack()

    return work


def honker_in_batches(jobs: int) -> Work:
    database, queue = open_honker()

    def work() -> None:
        for first in range(0, jobs, BATCH):
            with database.transaction() as transaction:
                for job in range(first, first + BATCH):
                    queue.enqueue(job, tx=transaction)
            claimed = queue.claim_batch("worker", BATCH)
            assert queue.ack_batch([job.id for job in claimed], "worker") == BATCH

    return work


def bare_syncs(jobs: int) -> Work:
    """The disk's limit: one small append and one sync for each job."""
    file = cleanup.enter_context((new_folder() / "log").open("wb", buffering=0))

    def work() -> None:
        for _ in range(jobs):
            file.write(bytes(256))
            os.fsync(file)

    return work


Side = tuple[Callable[[int], Work], int]
"""A trial, and how many jobs to give it. The faster side gets more, to run about as long."""

SYNCED: Side = (ours_singly, 2_000)
REOPENED: Side = (partial(ours_singly, reopened=True), 2_000)
UNSYNCED: Side = (partial(ours_singly, sync=False), 100_000)
CASES: list[tuple[str, Side, str, Side, float | None]] = [
    ("synced", SYNCED, "persist-queue", (persist_queue, 500), 4),
    ("synced, reopened", REOPENED, "persist-queue", (persist_queue, 500), 4),
    ("synced", SYNCED, "append and fsync", (bare_syncs, 2_000), None),
    ("sync=False", UNSYNCED, "honker", (honker_singly, 1_000), 30),
    ("batches, synced", (ours_in_batches, 100_000), "honker", (honker_in_batches, 4_000), 10),
]


def compare(setting: str, ours: Side, name: str, peer: Side, target: float | None) -> list[str]:
    best = best_seconds({"ours": partial(*ours), "peer": partial(*peer)}, rounds=3)
    per_job = best["ours"] / ours[1], best["peer"] / peer[1]
    our_rate, peer_rate = (f"{1 / seconds:,.0f}" for seconds in per_job)
    return [setting, our_rate, name, peer_rate, ratio(*per_job, target)]


def share_syncs(threads: int, jobs: int = 8_000) -> list[object]:
    folder = new_folder()
    dispatcher, _ = open_ours(folder)

    def submit(_: int) -> None:
        for job in range(jobs // threads):
            dispatcher.dispatch(job)

    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(submit, range(threads)))
    seconds = time.perf_counter() - start
    syncs = int.from_bytes((folder / "checkpoint").read_bytes()[:8]) + 1
    return [threads, f"{jobs / seconds:,.0f}", f"{jobs / syncs:.1f}"]


def reopen(jobs: int) -> list[object]:
    folder = new_folder()
    with open_ours(folder)[0] as dispatcher:
        for first in range(0, jobs, BATCH):
            dispatcher.dispatch_many(range(first, first + BATCH))
    start = time.perf_counter()
    dispatcher, _ = open_ours(folder)
    seconds = time.perf_counter() - start
    assert dispatcher.get_backlog() == list(range(1, jobs))
    return [f"{jobs:,}", f"{seconds:.2f}"]


if __name__ == "__main__":
    with cleanup:
        print_table(
            "Journal: dispatch, start and complete cycles a second, from Python",
            ["setting", "ours", "peer", "theirs", "ratio"],
            [compare(*case) for case in CASES],
        )
        print_table(
            "Journal: threads that dispatch at once",
            ["threads", "jobs a second", "jobs a sync"],
            [share_syncs(threads) for threads in (1, 8)],
        )
        print_table(
            "Journal: reopening",
            ["jobs", "seconds"],
            [reopen(jobs) for jobs in (100_000, 1_000_000)],
        )
