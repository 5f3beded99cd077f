"""Sends each job to the right executor and loses none."""

from ._native import Executor, JobDispatcher, Lease, ManualClock, __version__, order
from ._planning import Simulation, executors_needed, simulate
from ._pool.base import Pool
from ._pool.future import Future
from ._pool.identity import current_executor
from ._pool.processes import ProcessPool
from ._pool.threads import ThreadPool
from ._pool.view import PoolView
from ._stats import PoolStats, Stats
from .errors import (
    ClosedError,
    DispatchError,
    DuplicateExecutorError,
    ExecutorCrashedError,
    ExecutorStartError,
    JobTimeoutError,
    JournalError,
    NoExecutorError,
    QueueFullError,
    StaleLeaseError,
    UnknownExecutorError,
)

__all__ = [
    "ClosedError",
    "DispatchError",
    "DuplicateExecutorError",
    "Executor",
    "ExecutorCrashedError",
    "ExecutorStartError",
    "Future",
    "JobDispatcher",
    "JobTimeoutError",
    "JournalError",
    "Lease",
    "ManualClock",
    "NoExecutorError",
    "Pool",
    "PoolStats",
    "PoolView",
    "ProcessPool",
    "QueueFullError",
    "Simulation",
    "StaleLeaseError",
    "Stats",
    "ThreadPool",
    "UnknownExecutorError",
    "__version__",
    "current_executor",
    "executors_needed",
    "order",
    "simulate",
]
