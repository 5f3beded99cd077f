"""The pool on Ray actors. Ray itself is imported only when one is made."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from .base import CommonOptions, Initializer, Pool, checked_env
from .crew import Crew
from .main_module import importable_names
from .wire import Encoder


class RayPool(Pool):
    """Runs jobs on Ray actors, most urgent first, and replaces any that die.

    It uses the connection that `ray.init` has made. Every node needs this package installed.

    Args:
        max_workers: How many actors. By default one for each of the cluster's CPUs, or as many as
            fit with the resources that `actor_options` asks for.
        initializer: Called with `initargs` in each actor, before its first job.
        actor_options: Ray's options for each actor, as in `{"num_gpus": 1}`.
        executors: Named executors in place of `max_workers`, each with `add_executor`'s keywords.
        max_wait: The longest wait promised to each priority, in seconds, as in `{1: 3, 2: 20}`.
        max_backlog: How many jobs to accept beyond one for each executor. None is no limit.
        retries: How many more times a job may run after an error that matches `retry_on`.
            Crashes, lost nodes and timeouts count as errors.
        retry_on: An exception class, or a tuple of them.
        journal: A folder that keeps results by key, so that no finished job runs again.
    """

    __module__ = "job_dispatcher"

    def __init__(
        self,
        max_workers: int | None = None,
        initializer: Initializer | None = None,
        initargs: Iterable[Any] = (),
        *,
        actor_options: Mapping[str, Any] | None = None,
        **common: Unpack[CommonOptions],
    ) -> None:
        try:
            import ray  # noqa: F401
        except ImportError as error:
            raise ImportError("RayPool needs Ray: pip install 'job-dispatcher[ray]'") from error
        from .ray_cluster import ActorOptions
        from .ray_switchboard import Exchange
        from .ray_wire import CallCourier, check_connected

        check_connected()
        self._actor_options = ActorOptions().updated(actor_options)
        self._exchange = Exchange()
        # The journal stays on this machine, and names the script's classes as other pools do.
        encoder = Encoder(importable_names() if common.get("journal") else frozenset())
        crew, back_end = Crew(type(self).__name__), {"courier": CallCourier()}
        self._open(crew, encoder, max_workers, initializer, initargs, back_end, **common)

    def _default_size(self) -> int:
        return max(1, self._actor_options.how_many_fit())

    def add_executor(
        self,
        executor_id: str | None = None,
        *,
        speed: float = 1.0,
        initargs: Iterable[Any] | None = None,
        env: Mapping[str, str] | None = None,
        actor_options: Mapping[str, Any] | None = None,
    ) -> str:
        """Adds an executor, which takes jobs once Ray has placed its actor. Returns its ID.

        Args:
            executor_id: Made up if it is None.
            speed: Of the free executors, the fastest takes a job.
            initargs: The initializer's arguments on this executor, in place of the pool's.
            env: Environment variables, which are set before the actor imports your modules.
            actor_options: Each replaces the pool's option of the same name.
        """
        from .ray_actor import Launcher

        options = self._actor_options.updated(actor_options)
        setup = (self._initializer, self._initargs_or(initargs))
        launcher = Launcher(options, checked_env(env) or {}, setup, self._exchange, self._crew)
        return self._engine.add_executor(executor_id, speed, launcher)
