"""Which executor the caller runs on."""

import threading

_thread = threading.local()
_process: str | None = None


def current_executor() -> str:
    """The ID of the executor that runs the calling job or initializer."""
    executor_id: str | None = getattr(_thread, "executor_id", _process)
    if executor_id is None:
        raise RuntimeError("current_executor() works only inside a pool's job or initializer")
    return executor_id


def name_thread(executor_id: str) -> None:
    """Makes this thread the worker of `executor_id`."""
    _thread.executor_id = executor_id


def name_process(executor_id: str) -> None:
    """Makes this process, with all its threads, the worker of `executor_id`."""
    global _process
    _process = executor_id
