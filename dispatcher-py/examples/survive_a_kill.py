"""A process pool counts primes. A worker is killed part-way, and the answer is still right."""

import logging
import math
import os
import signal
import sys

from job_dispatcher import ProcessPool

BLOCKS = 50
BLOCK = 20_000
PRIMES_BELOW_A_MILLION = 78_498


def count_primes(block: int) -> tuple[int, int]:
    """How many primes the block has, and which process counted them."""
    numbers = range(max(2, block * BLOCK), (block + 1) * BLOCK)
    return sum(all(n % d for d in range(2, math.isqrt(n) + 1)) for n in numbers), os.getpid()


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s", stream=sys.stdout)
    total = 0
    with ProcessPool(2, retries=1) as pool:
        for done, (primes, pid) in enumerate(pool.map(count_primes, range(BLOCKS)), 1):
            total += primes
            if done == BLOCKS // 3:
                print(f"{done} of {BLOCKS} blocks are done: killing process {pid}")
                os.kill(pid, signal.SIGKILL)
    print(f"{total:,} primes below {BLOCKS * BLOCK:,}; jobs run again: {pool.stats().retries}")
    assert total == PRIMES_BELOW_A_MILLION
