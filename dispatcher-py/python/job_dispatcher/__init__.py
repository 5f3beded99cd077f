"""Sends each job to the right executor and loses none."""

from ._native import Executor, JobDispatcher, Lease, ManualClock, Result, __version__, order
from ._planning import Simulation, executors_needed, simulate
from ._pool.base import Pool
from ._pool.future import Future
from ._pool.identity import current_executor
from ._pool.processes import ProcessPool
from ._pool.ray_pool import RayPool
from ._pool.threads import ThreadPool
from ._pool.view import PoolView
from ._stats import PoolStats, Stats
from ._workflow.context import Context, Message, TaskRole
from ._workflow.run import JobRun, Progress, Status, UnitInfo
from ._workflow.work import Job, ParallelWork, SequentialWork, WorkUnit
from .errors import (
    ClosedError,
    DependencyError,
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
    "Context",
    "DependencyError",
    "DispatchError",
    "DuplicateExecutorError",
    "Executor",
    "ExecutorCrashedError",
    "ExecutorStartError",
    "Future",
    "Job",
    "JobDispatcher",
    "JobRun",
    "JobTimeoutError",
    "JournalError",
    "Lease",
    "ManualClock",
    "Message",
    "NoExecutorError",
    "ParallelWork",
    "Pool",
    "PoolStats",
    "PoolView",
    "ProcessPool",
    "Progress",
    "QueueFullError",
    "RayPool",
    "Result",
    "SequentialWork",
    "Simulation",
    "StaleLeaseError",
    "Stats",
    "Status",
    "TaskRole",
    "ThreadPool",
    "UnitInfo",
    "UnknownExecutorError",
    "WorkUnit",
    "__version__",
    "current_executor",
    "executors_needed",
    "order",
    "simulate",
]
