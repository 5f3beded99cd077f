"""Sends each job to the right executor and loses none."""

from ._native import Executor, JobDispatcher, Lease, ManualClock, __version__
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
    "StaleLeaseError",
    "Stats",
    "UnknownExecutorError",
    "__version__",
]
