"""What all pools have in common: their executors, their counts and their end."""

import concurrent.futures
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from datetime import timedelta
from types import TracebackType
from typing import Any, Self, TypedDict

from .._native import Engine
from .._stats import PoolStats
from .crew import Crew
from .future import Future
from .keys import Key, encode_key
from .view import Entrance, Options, RetryOn, at_least_one
from .wire import Encoder

Initializer = Callable[..., object]


class CommonOptions(TypedDict, total=False):
    """The keywords that every pool takes."""

    executors: Mapping[str, Mapping[str, Any] | None] | Iterable[str] | None
    max_wait: Mapping[int, float | timedelta] | None
    max_backlog: int | None
    retries: int
    retry_on: RetryOn
    journal: str | os.PathLike[str] | None


class Pool(Entrance, concurrent.futures.Executor):
    """The base of `ThreadPool`, `ProcessPool` and `RayPool`."""

    __module__ = "job_dispatcher"

    def _open(
        self,
        crew: Crew,
        encoder: Encoder,
        max_workers: int | None,
        initializer: Initializer | None,
        initargs: Iterable[Any],
        back_end: Mapping[str, Any],
        *,
        executors: Mapping[str, Mapping[str, Any] | None] | Iterable[str] | None = None,
        max_wait: Mapping[int, float | timedelta] | None = None,
        max_backlog: int | None = None,
        retries: int = 0,
        retry_on: RetryOn = Exception,
        journal: str | os.PathLike[str] | None = None,
    ) -> None:
        """Starts the pool. `back_end` has the keywords that make the engine one of its kind."""
        with ExitStack() as on_error:
            on_error.push(crew.resources)
            if initializer is not None and not callable(initializer):
                raise TypeError("initializer must be a callable")
            named = self._first_executors(max_workers, executors)
            self._crew, self._initializer, self._initargs = crew, initializer, tuple(initargs)
            self._engine = Engine(
                crew=crew,
                encoder=encoder,
                future_class=Future,
                max_wait=max_wait,
                max_backlog=max_backlog,
                journal=journal,
                **back_end,
            )
            on_error.pop_all()
        try:
            crew.keep(self._engine)
            self._enter(self._engine, Options(retries=retries, retry_on=retry_on))
            for executor_id, keywords in named:
                self.add_executor(executor_id, **(keywords or {}))
        except BaseException:
            self._engine.shutdown(kill=True)
            # So that the journal is free again by the time the error is seen.
            crew.join(self._engine)
            raise

    def _first_executors(
        self,
        max_workers: int | None,
        executors: Mapping[str, Mapping[str, Any] | None] | Iterable[str] | None,
    ) -> list[tuple[str | None, Mapping[str, Any] | None]]:
        if executors is None:
            count = self._default_size() if max_workers is None else max_workers
            return [(None, None)] * at_least_one(count, "max_workers")
        if max_workers is not None:
            raise ValueError("executors replaces max_workers: give one of them, not both")
        if isinstance(executors, Mapping):
            if all(isinstance(keywords, Mapping | None) for keywords in executors.values()):
                return list(executors.items())
        elif isinstance(executors, Iterable) and not isinstance(executors, str):
            return [(executor_id, None) for executor_id in executors]
        raise TypeError(
            "executors must map each ID to add_executor's keywords, as in "
            f"{{'gpu0': {{'speed': 2}}}}, or list IDs; not {executors!r}"
        )

    def _default_size(self) -> int:
        return Engine.cpu_count()

    def _launcher(self, initargs: tuple[Any, ...], env: dict[str, str] | None) -> object:
        """What the back end starts an executor's workers with."""
        raise NotImplementedError

    def add_executor(
        self,
        executor_id: str | None = None,
        *,
        speed: float = 1.0,
        initargs: Iterable[Any] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> str:
        """Adds an executor, which takes jobs once its worker has started. Returns its ID.

        Args:
            executor_id: Made up if it is None.
            speed: Of the free executors, the fastest takes a job.
            initargs: The initializer's arguments on this executor, in place of the pool's.
            env: Environment variables, which are set before the worker imports your modules.
        """
        launcher = self._launcher(self._initargs_or(initargs), checked_env(env))
        executor_id = self._engine.add_executor(executor_id, speed, launcher)
        self._await_launch(launcher)
        return executor_id

    def _await_launch(self, launcher: Any) -> None:
        """For a back end whose workers must not start while the caller runs on."""

    def _initargs_or(self, own: Iterable[Any] | None) -> tuple[Any, ...]:
        if own is not None and self._initializer is None:
            raise ValueError("initargs are for an initializer, and this pool has none")
        return self._initargs if own is None else tuple(own)

    def remove_executor(self, executor_id: str) -> None:
        """Removes an executor, without waiting. Its running job finishes; it starts no other."""
        self._engine.remove_executor(executor_id)

    def get_state(self) -> dict[str, list[int]]:
        """Each executor, in the order added, with the `job_id` of the job that it runs, if any."""
        return self._engine.get_state()

    def stats(self) -> PoolStats:
        """Counts of executors and of jobs by state, and of late starts by class."""
        return self._engine.stats()

    def forget(self, key: Key) -> int:
        """Drops the journal's results under `key`, so that its jobs run again. Returns how many."""
        return self._engine.forget(encode_key(key))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Takes no more jobs. The workers end once the accepted ones have.

        Args:
            wait: Returns only then. Ctrl-C meanwhile cancels the jobs, and kills running ones.
            cancel_futures: Cancels the jobs that no executor is running or about to take.
        """
        self._engine.shutdown(cancel=cancel_futures)
        if wait:
            try:
                self._crew.join(self._engine)
            except KeyboardInterrupt:
                self._engine.shutdown(kill=True)
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        exc_type: type[BaseException] | None,
        exc_val: BaseException | None,
        exc_tb: TracebackType | None,
    ) -> None:
        if isinstance(exc_val, KeyboardInterrupt):
            self._engine.shutdown(kill=True)
        else:
            self.shutdown()

    def __del__(self) -> None:
        if hasattr(self, "_engine"):
            self._engine.shutdown()

    @property
    def _max_workers(self) -> int:
        """Dask and others read this from the standard pools."""
        return max(1, self.stats().executors)

    def __repr__(self) -> str:
        try:
            stats = self.stats()
        except (AttributeError, RuntimeError):  # Never opened, or inherited by a fork.
            return f"<{type(self).__name__}>"
        counts = f"executors={stats.executors} running={stats.running} waiting={stats.waiting}"
        return f"<{type(self).__name__} {counts}>"


def checked_env(env: Mapping[str, str] | None) -> dict[str, str] | None:
    """A copy of `env`, if a process could have it."""
    if env is None:
        return None
    if not isinstance(env, Mapping):
        raise TypeError(f"env must be a mapping from names to strings, not {type(env).__name__}")
    for name, value in env.items():
        if not isinstance(name, str) or not isinstance(value, str):
            raise TypeError(f"env takes only strings, not {name!r}: {value!r}")
        if not name or "=" in name or "\0" in name + value:
            raise ValueError(f"{name!r}: {value!r} cannot be an environment variable")
    return dict(env)
