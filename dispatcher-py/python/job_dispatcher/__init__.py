"""Sends each job to the right executor and loses none."""

from ._native import Executor, JobDispatcher, Lease, ManualClock, __version__, order
from ._planning import Simulation, executors_needed, simulate
from ._stats import Stats
from .errors import (
    ClosedError,
    DispatchError,
    DuplicateExecutorError,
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
    "JobDispatcher",
    "JournalError",
    "Lease",
    "ManualClock",
    "NoExecutorError",
    "QueueFullError",
    "Simulation",
    "StaleLeaseError",
    "Stats",
    "UnknownExecutorError",
    "__version__",
    "executors_needed",
    "order",
    "simulate",
]
