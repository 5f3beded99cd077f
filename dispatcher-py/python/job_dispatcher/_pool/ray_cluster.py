"""What an executor's actors ask of the cluster."""

import functools
from collections.abc import Mapping
from typing import Any

import ray

from .ray_wire import check_connected
from .ray_worker import RayPoolWorker

_DEFAULTS = {
    # Ray would pack one node before it used the next.
    "scheduling_strategy": "SPREAD",
    # They would report every job to the head node, at a cost to both.
    "enable_task_events": False,
}
_REFUSED = {
    "max_restarts": "the pool replaces a dead actor itself",
    "max_task_retries": "use the pool's retries",
    "max_concurrency": "an executor runs one job at a time, so add executors",
    "lifetime": "actors end with their pool",
    "name": "name the executor instead",
    "get_if_exists": "each executor has an actor of its own",
}


@functools.cache
def _worker_class() -> Any:
    return ray.remote(RayPoolWorker)


class ActorOptions:
    """The user's `actor_options`, checked."""

    def __init__(self, given: Mapping[str, Any] | None = None) -> None:
        self._given = dict(given or {})
        options = {**_DEFAULTS, **self._given}
        if "placement_group" in self._given and "scheduling_strategy" not in self._given:
            del options["scheduling_strategy"]
        self._actor_class = _worker_class().options(**options)

    def updated(self, changes: Mapping[str, Any] | None) -> "ActorOptions":
        """These options, with `changes` in place of those of the same names."""
        if changes is None:
            return self
        if not isinstance(changes, Mapping):
            raise TypeError(
                "actor_options must be a mapping, as in {'num_gpus': 1}, "
                f"not {type(changes).__name__}"
            )
        for name in changes.keys() & _REFUSED.keys():
            raise ValueError(f"actor_options cannot set {name}: {_REFUSED[name]}")
        return ActorOptions({**self._given, **changes})

    def create_actor(self) -> Any:
        """Asks Ray for an actor, without waiting for it."""
        check_connected()
        return self._actor_class.remote()

    def needs(self) -> dict[str, float]:
        """The resources that one actor holds, under the cluster's names for them."""
        given = self._given.get
        standard = {"CPU": given("num_cpus"), "GPU": given("num_gpus"), "memory": given("memory")}
        asked = {**standard, **(given("resources") or {})}
        return {name: amount for name, amount in asked.items() if amount}

    def how_many_fit(self) -> int:
        """By the cluster's totals, with one CPU each unless the options ask for some."""
        return min(_times_covered({"CPU": 1, **self.needs()}))

    def exceeds_cluster(self) -> bool:
        """Whether the whole cluster has less of some resource than one actor needs."""
        return 0 in _times_covered(self.needs())


def _times_covered(needs: Mapping[str, float]) -> list[int]:
    check_connected()
    totals = ray.cluster_resources() if needs else {}
    # Rounded first, since 0.3 / 0.1 is less than 3.
    return [int(round(totals.get(name, 0) / need, 4)) for name, need in needs.items()]
