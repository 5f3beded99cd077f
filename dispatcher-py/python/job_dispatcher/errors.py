"""The exceptions. Bad arguments raise `TypeError`, `ValueError` or `OverflowError` instead."""

from concurrent.futures import BrokenExecutor


class DispatchError(Exception):
    """The base of this package's errors. A refused call leaves the state as it was."""


class NoExecutorError(DispatchError):
    """There is no executor to place a job on, and the backlog has no room."""


class QueueFullError(DispatchError):
    """The executors and the backlog have too little room."""


class UnknownExecutorError(DispatchError, KeyError):
    """The executor is not registered, or is draining."""

    def __str__(self) -> str:
        # KeyError would show the message as a quoted key.
        return Exception.__str__(self)


class DuplicateExecutorError(DispatchError, ValueError):
    """The ID is taken, or another dispatcher holds the executor."""


class StaleLeaseError(DispatchError):
    """The lease has already ended, by a report or with its executor's crash."""


class ClosedError(DispatchError, RuntimeError):
    """The dispatcher is closed, or the pool has been shut down."""


class JournalError(DispatchError):
    """The journal could not be opened or written."""


class ExecutorCrashedError(DispatchError):
    """The job's worker died while it ran the job. The pool has replaced it, and carries on."""


class ExecutorStartError(NoExecutorError, BrokenExecutor):
    """A pool has no executor left, since their workers could not start. The cause says why."""


class JobTimeoutError(DispatchError, TimeoutError):
    """The job ran past its timeout, and was stopped."""


class DependencyError(DispatchError):
    """A unit did not run, since one that it depends on gave no value. The cause says why."""
