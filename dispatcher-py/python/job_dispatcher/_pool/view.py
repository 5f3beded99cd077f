"""The ways to hand in work, which a pool and its option views share."""

import itertools
from collections.abc import Callable, Generator, Iterable
from datetime import timedelta
from functools import partial
from operator import index
from typing import Any, ClassVar, NamedTuple, TypeVar

from .._native import Engine, Submitter
from .._workflow.run import JobRun, start_job
from .._workflow.work import Job
from . import mapping
from .keys import Key, encode_key, encode_name

_T = TypeVar("_T")
_SAME: Any = ...

RetryOn = type[BaseException] | tuple[type[BaseException], ...]


def at_least_one(count: int, name: str) -> int:
    """`count` as a plain integer, or an error that names it."""
    if not hasattr(count, "__index__"):
        raise TypeError(f"{name} must be an integer, not {type(count).__name__}")
    if index(count) < 1:
        raise ValueError(f"{name} must be greater than 0, not {count}")
    return index(count)


class Options(NamedTuple):
    """How to run jobs."""

    priority: int | None = None
    timeout: float | timedelta | None = None
    retries: int = 0
    retry_on: RetryOn = Exception
    key: "Key | Callable[..., Key] | None" = None


def _checked_classes(retry_on: RetryOn) -> RetryOn:
    for each in retry_on if isinstance(retry_on, tuple) else (retry_on,):
        if not (isinstance(each, type) and issubclass(each, BaseException)):
            raise TypeError(
                f"retry_on must be an exception class or a tuple of them, not {retry_on!r}"
            )
    return retry_on


class Entrance(Submitter):
    """Takes work for a pool, under some options."""

    _batches_chunks: ClassVar[bool] = True
    _engine: Engine
    _options: Options

    def _enter(self, engine: Engine, options: Options) -> None:
        priority, timeout, retries, retry_on, key = options
        if key is not None and not callable(key):
            encode_key(key)
        classes = None if retry_on is Exception else _checked_classes(retry_on)
        self._bind(engine, priority, timeout, retries, classes, key is not None)
        self._engine, self._options = engine, options

    def _identify(self, fn: Callable[..., Any]) -> tuple[bytes, bytes]:
        """What a journal stores the result of `fn` under."""
        return encode_key(self._options.key), encode_name(fn)

    def _pool(self) -> "Entrance":
        return self

    def options(
        self,
        *,
        priority: int | None = _SAME,
        timeout: float | timedelta | None = _SAME,
        retries: int = _SAME,
        retry_on: RetryOn = _SAME,
        key: "Key | Callable[..., Key] | None" = _SAME,
    ) -> "PoolView":
        """A view whose jobs have these options. Those that are left out stay as they are.

        Args:
            priority: The jobs' class. A lower number is more important.
            timeout: How many seconds an attempt may run before its worker is killed.
            retries: How many more times a job may run after an error that matches `retry_on`.
            retry_on: An exception class, or a tuple of them.
            key: What the pool's journal stores the result under. For `map`, a function of the item.
        """
        old = self._options
        merged = Options(
            old.priority if priority is _SAME else priority,
            old.timeout if timeout is _SAME else timeout,
            old.retries if retries is _SAME else retries,
            old.retry_on if retry_on is _SAME else retry_on,
            old.key if key is _SAME else key,
        )
        return PoolView(self._pool(), merged)

    def submit_job(self, job: Job) -> JobRun:
        """Starts a graph of work units. Each has these options, and passes `max_backlog`.

        Raises:
            ValueError: For a cycle, or an unknown or repeated ID. None of the job runs.
        """
        return start_job(self, job)

    def map(
        self,
        fn: Callable[..., _T],
        *iterables: Iterable[Any],
        timeout: float | None = None,
        chunksize: int = 1,
        buffersize: int | None = None,
        ordered: bool = True,
        progress: bool = False,
    ) -> Generator[_T, None, None]:
        """Yields `fn` of each item. Jobs that have not started are cancelled if it stops early.

        Args:
            fn: Takes one argument from each of `iterables`.
            timeout: Raises TimeoutError if a result is not there this many seconds from now.
            chunksize: How many items make one job. Threads and keyed items ignore it.
            buffersize: How many jobs to submit ahead of the results taken. None submits all now.
            ordered: False yields each job's results as it finishes.
            progress: Shows a progress bar.
        """
        chunksize = at_least_one(chunksize, "chunksize")
        if buffersize is not None and not isinstance(buffersize, int):
            raise TypeError("buffersize must be an integer or None")
        if buffersize is not None and buffersize < 1:
            raise ValueError("buffersize must be None or > 0")
        key, submit = self._options.key, self.submit
        if key is not None and not callable(key):
            raise TypeError("for map, key must be a function that gives each item its own key")

        total = mapping.total_of(iterables) if progress else None
        is_chunked = chunksize > 1 and key is None and self._pool()._batches_chunks
        rows = zip(*iterables, strict=False)
        submissions: mapping.Futures
        if key is not None:
            submissions = (self.options(key=key(*row)).submit(fn, *row) for row in rows)
        elif not is_chunked:
            submissions = itertools.starmap(partial(submit, fn), rows)
        elif len(iterables) == 1:
            chunks = mapping.chunks(iterables[0], chunksize)
            submissions = (submit(mapping.run_chunk, fn, chunk) for chunk in chunks)
        else:
            chunks = mapping.chunks(rows, chunksize)
            submissions = (submit(mapping.run_rows, fn, chunk) for chunk in chunks)
        results = mapping.results(submissions, timeout, buffersize, ordered)
        if is_chunked:
            results = mapping.flattened(results)
        return mapping.with_bar(results, total) if progress else results


class PoolView(Entrance):
    """A pool with other options for its jobs, as `options` gives it."""

    __module__ = "job_dispatcher"

    def __init__(self, pool: Entrance, options: Options) -> None:
        self._enter(pool._engine, options)
        # A pool shuts down once nothing refers to it.
        self._viewed = pool

    def _pool(self) -> Entrance:
        return self._viewed

    def __repr__(self) -> str:
        return f"<PoolView of {self._viewed!r} with {self._options}>"
