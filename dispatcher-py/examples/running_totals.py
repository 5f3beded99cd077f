"""Counts primes in ranges that are known up front, and folds each count in as it arrives."""

from math import isqrt

from job_dispatcher import Context, Job, ParallelWork, ProcessPool, TaskRole, WorkUnit

LIMIT, STEP = 200_000, 10_000


def count_primes(numbers: range) -> int:
    return sum(n > 1 and all(n % d for d in range(2, isqrt(n) + 1)) for n in numbers)


def worker(ctx: Context, numbers: range) -> int:
    if ctx.role is not TaskRole.CONTROLLER:
        return count_primes(numbers)
    total = 0
    for result in ctx.results():
        total += result.value
        print(f"{result.value:5} primes from {result.id:6}, {total:6} so far")
    return total


if __name__ == "__main__":
    work = ParallelWork(WorkUnit(range(n, n + STEP), id=n) for n in range(0, LIMIT, STEP))
    with ProcessPool() as pool:
        total = pool.submit_job(Job(worker, work, controller=WorkUnit())).result()
    assert total == count_primes(range(LIMIT))
    print(f"{total} primes below {LIMIT}")
