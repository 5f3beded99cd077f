"""Executors hold about 4 jobs each; a random one executes a job, and one job is dispatched."""

import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from typing import Literal

import python_dispatchers as peers
from job_dispatcher import Executor, JobDispatcher
from python_dispatchers import Calls
from side_by_side import best_seconds, print_table, ratio

PAIRS = 50_000
TARGETS = {8: 5, 1_000: 7, 10_000: 10}


@dataclass
class Case:
    name: str
    peer: Callable[[list[str], list[float]], Calls]
    speeds: tuple[float, ...] = (1.0,)
    tie_break: Literal["rotation", "least_recent"] = "rotation"
    threads: int = 1
    has_targets: bool = False

    def ours(self, ids: list[str], speeds: list[float]) -> Calls:
        executors = [Executor(name, speed=speed) for name, speed in zip(ids, speeds, strict=True)]
        dispatcher = JobDispatcher(executors, tie_break=self.tie_break)
        return Calls(dispatcher.dispatch, [executor.execute_next_job for executor in executors])


CASES = [
    Case("equal speeds, rotation", lambda ids, _: peers.equal_rotation(ids), has_targets=True),
    Case("the same, peer locked", lambda ids, _: peers.locked_rotation(ids), has_targets=True),
    Case("mixed speeds", peers.mixed_rotation, speeds=(0.5, 1.0, 1.3, 2.0, 0.7)),
    Case("least_recent", lambda ids, _: peers.least_recent(ids), tie_break="least_recent"),
    Case("two threads, peer locked", lambda ids, _: peers.locked_rotation(ids), threads=2),
]


def answers(calls: Calls) -> list[object]:
    """Fills a dispatcher, and works it in uneven bursts, which leave ties to break."""
    rng, count = random.Random(1), len(calls.execute)
    given: list[object] = [calls.dispatch(job) for job in range(4 * count)]
    for _ in range(1_000):
        done = [execute() for execute in rng.choices(calls.execute, k=rng.randrange(1, 40))]
        given += done
        given += [calls.dispatch(job) for job in done if job is not None]
    return given


def trial(calls: Calls, threads: int) -> Callable[[], object]:
    picks = random.Random(2).choices(calls.execute, k=PAIRS // threads)

    def work(dispatch: Callable[[int], object] = calls.dispatch) -> None:
        for execute in picks:
            job = execute()
            if job is not None:
                dispatch(job)

    def work_together() -> None:
        with ThreadPoolExecutor(threads) as pool:
            for future in [pool.submit(work) for _ in range(threads)]:
                future.result()

    return work if threads == 1 else work_together


def measure(case: Case, count: int) -> list[object]:
    ids = [f"e{index}" for index in range(count)]
    speeds = list(islice(cycle(case.speeds), count))
    rivals = {"ours": case.ours(ids, speeds), "peer": case.peer(ids, speeds)}
    assert answers(rivals["ours"]) == answers(rivals["peer"]), f"{case.name}: answers differ"
    trials = {name: partial(trial, calls, case.threads) for name, calls in rivals.items()}
    # The same loop over built-in functions that do next to nothing: no extension can beat it.
    idle = Calls(abs, [(index + 1_000).bit_length for index in range(count)])
    trials["floor"] = partial(trial, idle, case.threads)
    ours, peer, floor = best_seconds(trials, rounds=11).values()
    times = (f"{seconds / PAIRS * 1e9:.0f}" for seconds in (floor, ours, peer))
    target = TARGETS[count] if case.has_targets else 1
    return [case.name, f"{count:,}", *times, ratio(ours, peer, target)]


if __name__ == "__main__":
    print_table(
        "Python: ns for one execute and one dispatch",
        ["case", "executors", "empty calls", "ours", "pure Python", "ratio"],
        [measure(case, count) for case in CASES for count in TARGETS],
    )
