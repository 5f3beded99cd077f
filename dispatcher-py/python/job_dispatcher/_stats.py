"""The counts of dispatchers and pools."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Stats:
    """A dispatcher's counts at one instant. Totals start when the dispatcher is made."""

    executors: int
    """Executors that take jobs."""
    draining: int
    """Removed executors that still hold leases."""
    pending: int
    """Jobs in executors' queues."""
    backlog: int
    """Jobs that no executor has room for."""
    running: int
    """Live leases."""
    dead: int
    """Jobs that used up their attempts, and have not been cleared."""
    accepted: int
    """Total jobs taken in."""
    completed: int
    """Total jobs handed over by `execute_next_job`, or whose lease was completed."""
    cancelled: int
    """Total jobs cancelled."""
    failures: int
    """Total attempts that failed, crashes included."""
    late: dict[int, int]
    """Total starts after the job's deadline, for each class of `max_wait`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class PoolStats:
    """A pool's counts at one instant. Totals start when the pool is made."""

    executors: int
    """Executors that take jobs, or will once their worker has started."""
    ready: int
    """Those of them whose worker has started."""
    draining: int
    """Removed executors that are finishing a job."""
    waiting: int
    """Jobs that have not started, or wait for another attempt."""
    running: int
    """Jobs that are running."""
    accepted: int
    """Total jobs taken in."""
    completed: int
    """Total jobs that gave a value."""
    failed: int
    """Total jobs that ended in an error."""
    cancelled: int
    """Total jobs cancelled or killed."""
    retries: int
    """Total failed attempts that were granted another."""
    crashes: int
    """Total workers that died unasked."""
    late: dict[int, int]
    """Total starts after the job's deadline, for each class of `max_wait`."""
