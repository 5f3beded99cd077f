"""The exceptions. Bad arguments raise `TypeError`, `ValueError` or `OverflowError` instead."""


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


class ClosedError(DispatchError):
    """The dispatcher is closed."""


class JournalError(DispatchError):
    """The journal could not be opened or written."""
