"""The pool on threads."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Unpack

from .base import CommonOptions, Initializer, Pool
from .crew import Crew
from .identity import name_thread
from .main_module import importable_names
from .wire import Encoder


class ThreadPool(Pool):
    """Runs jobs on threads, most urgent first. It stands in for `ThreadPoolExecutor`.

    Args:
        max_workers: How many threads. By default four more than the CPUs, and at most 32.
        thread_name_prefix: A worker thread's name is this, "_", and its executor's ID.
        initializer: Called with `initargs` on each thread, before its first job.
        executors: Named executors in place of `max_workers`, each with `add_executor`'s keywords.
        max_wait: The longest wait promised to each priority, in seconds, as in `{1: 3, 2: 20}`.
        max_backlog: How many jobs to accept beyond one for each executor. None is no limit.
        retries: How many more times a job may run after an error that matches `retry_on`.
        retry_on: An exception class, or a tuple of them.
        journal: A folder that keeps results by key, so that no finished job runs again.
    """

    __module__ = "job_dispatcher"
    _batches_chunks = False

    def __init__(
        self,
        max_workers: int | None = None,
        thread_name_prefix: str = "",
        initializer: Initializer | None = None,
        initargs: Iterable[Any] = (),
        **common: Unpack[CommonOptions],
    ) -> None:
        crew = Crew(type(self).__name__, thread_name_prefix)
        # Only a journal makes a thread pool pickle.
        encoder = Encoder(importable_names() if common.get("journal") else frozenset())
        self._open(crew, encoder, max_workers, initializer, initargs, {}, **common)

    def _default_size(self) -> int:
        # As in the standard library: threads are mostly for jobs that wait.
        return min(32, super()._default_size() + 4)

    def _launcher(self, initargs: tuple[Any, ...], env: dict[str, str] | None) -> object:
        if env is not None:
            raise ValueError("threads share one environment, so env is only for other pools")
        return partial(_start, self._initializer, initargs)


def _start(initializer: Initializer | None, initargs: tuple[Any, ...], executor_id: str) -> None:
    name_thread(executor_id)
    if initializer is not None:
        initializer(*initargs)
