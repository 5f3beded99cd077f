"""Worker threads count primes, while executors join and leave. No job is lost or done twice."""

import math
import queue
import threading
from collections import Counter
from contextlib import suppress

from job_dispatcher import ClosedError, Executor, JobDispatcher, UnknownExecutorError

JOBS = 60
BLOCK = 10_000

dispatcher = JobDispatcher(max_backlog=None)
results: queue.SimpleQueue[tuple[str, int]] = queue.SimpleQueue()


def count_primes(block: int) -> int:
    numbers = range(max(2, block * BLOCK), (block + 1) * BLOCK)
    return sum(all(n % d for d in range(2, math.isqrt(n) + 1)) for n in numbers)


def work(executor: Executor) -> None:
    # These two errors are how a worker learns that it is out.
    with suppress(UnknownExecutorError, ClosedError):
        while lease := executor.start_next_job(timeout=None):
            with lease:
                primes = count_primes(lease.job_id)
            results.put((executor.id, primes))


def join(name: str) -> None:
    executor = Executor(name, capacity=1)
    dispatcher.add_executor(executor)
    threading.Thread(target=work, args=(executor,)).start()
    print(f"{name} joins, with {dispatcher.stats().backlog} jobs waiting")


def leave(name: str) -> None:
    dispatcher.remove_executor(name)
    print(f"{name} leaves, with {dispatcher.stats().backlog} jobs waiting")


with dispatcher:
    dispatcher.dispatch_many(range(JOBS))
    join("alpha")
    join("beta")
    done = [results.get() for _ in range(JOBS // 3)]
    join("gamma")
    done += [results.get() for _ in range(JOBS // 3)]
    leave("alpha")
    done += [results.get() for _ in range(JOBS // 3)]

for name, jobs in sorted(Counter(name for name, _ in done).items()):
    print(f"{name} did {jobs} jobs")
print(f"{sum(primes for _, primes in done):,} primes below {JOBS * BLOCK:,}")
