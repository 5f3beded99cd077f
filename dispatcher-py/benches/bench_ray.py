"""RayPool against ray.util.ActorPool, on as many actors with the same options."""

import os
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import job_dispatcher as jd
from side_by_side import best_seconds, print_table, ratio

sys.path.append(str(Path(__file__).parents[2] / "python-tests"))
import ray_loopback

ACTORS = 2
TASKS = 500
CHUNK = 100
ARRAY_MB = 100
SPEEDS = (1, 2, 4)
# Of each job of the unequal case, at speed 1.
JOB_SECONDS = 0.16
JOBS = 70


def in_script(number: int) -> int:
    """It travels by value, as no actor can import it."""
    return abs(number)


def nap() -> None:
    time.sleep(JOB_SECONDS / float(os.environ["SPEED"]))


class Peer:
    """ActorPool's actors have the work as methods, so no function travels to them."""

    def __init__(self, speed: float = 1) -> None:
        self.speed = speed

    def tiny(self, number: int) -> int:
        return abs(number)

    def length(self, array: Any) -> int:
        return len(array)

    def ones(self, count: int) -> Any:
        return np.ones(count)

    def nap(self, _: int) -> None:
        time.sleep(JOB_SECONDS / self.speed)


def actor_pool(speeds: Iterable[float], *, task_events: bool = False) -> Any:
    import ray

    options = {"enable_task_events": task_events, "scheduling_strategy": "SPREAD"}
    actor_class = ray.remote(Peer).options(**options)
    actors = [actor_class.remote(speed) for speed in speeds]
    ray.get([actor.tiny.remote(0) for actor in actors])
    return ray.util.ActorPool(actors)


def started(pool: jd.RayPool) -> jd.RayPool:
    while pool.stats().ready < pool.stats().executors:
        time.sleep(0.01)
    return pool


def through(peer_map: Callable[..., Any], method: str, items: Iterable[Any]) -> list[Any]:
    return list(peer_map(lambda actor, item: getattr(actor, method).remote(item), items))


def race(rounds: int, **rivals: Callable[[], object]) -> dict[str, float]:
    trials = {name: partial(lambda work: work, work) for name, work in rivals.items()}
    return best_seconds(trials, rounds=rounds)


def tiny_tasks(pool: jd.RayPool, peer: Any) -> None:
    items, usual = range(TASKS), actor_pool([1] * ACTORS, task_events=True)
    best = race(
        10,
        usual=lambda: through(usual.map_unordered, "tiny", items),
        ordered=lambda: through(peer.map, "tiny", items),
        unordered=lambda: through(peer.map_unordered, "tiny", items),
        by_name=lambda: list(pool.map(abs, items)),
        by_value=lambda: list(pool.map(in_script, items)),
        chunked=lambda: list(pool.map(in_script, items, chunksize=CHUNK)),
    )
    theirs = min(best["ordered"], best["unordered"])
    cases = [
        ("ActorPool, the faster of map and map_unordered", theirs, None),
        ("ActorPool, with Ray's default of task events", best["usual"], None),
        ("RayPool.map, a module's function", best["by_name"], 1),
        ("RayPool.map, a script's function", best["by_value"], 1),
        (f"RayPool.map, chunksize={CHUNK}", best["chunked"], 10),
    ]
    rows = [(name, f"{TASKS / s:,.0f}", ratio(s, theirs, target)) for name, s, target in cases]
    print_table(f"Tiny tasks on {ACTORS} actors", ("", "tasks/s", "against ActorPool"), rows)

    before = time.process_time()
    list(pool.map(abs, items))
    cost = (time.process_time() - before) / TASKS
    print(f"\nThe dispatching process spends {cost * 1e6:.0f} us of CPU on a job, in all threads.")


def large_arrays(pool: jd.RayPool, peer: Any) -> None:
    import ray

    array = np.ones(ARRAY_MB * 1_000_000 // 8)
    best = race(
        9,
        put=lambda: ray.put(array),
        their_argument=lambda: through(peer.map, "length", [array]),
        our_argument=lambda: pool.submit(len, array).result(),
        their_result=lambda: through(peer.map, "ones", [len(array)]),
        our_result=lambda: pool.submit(np.ones, len(array)).result(),
    )
    rows = []
    for way in ("argument", "result"):
        ours, theirs = best[f"our_{way}"], best[f"their_{way}"]
        rows.append((way, f"{ours * 1e3:.1f}", f"{theirs * 1e3:.1f}", ratio(ours, theirs)))
    title = f"An array of {ARRAY_MB} MB; one copy, by ray.put, takes {best['put'] * 1e3:.1f} ms"
    print_table(title, ("as", "RayPool ms", "ActorPool ms", "against ActorPool"), rows)


def unequal_actors() -> None:
    executors = {f"x{speed}": {"speed": speed, "env": {"SPEED": str(speed)}} for speed in SPEEDS}
    with jd.RayPool(executors=executors) as pool:
        peer = actor_pool(SPEEDS)
        started(pool)
        best = race(
            2,
            RayPool=lambda: [future.result() for future in [pool.submit(nap) for _ in range(JOBS)]],
            ActorPool=lambda: through(peer.map_unordered, "nap", range(JOBS)),
        )
    ideal = JOBS * JOB_SECONDS / sum(SPEEDS)
    verdict = {"RayPool": f" ({'meets' if best['RayPool'] <= 1.1 * ideal else 'MISSES'} 10%)"}
    rows = [(n, f"{s:.2f}", f"{s / ideal - 1:.1%}{verdict.get(n, '')}") for n, s in best.items()]
    title = f"{JOBS} jobs on actors of speeds {SPEEDS}; the ideal is {ideal:.2f} s"
    print_table(title, ("", "seconds", "over the ideal"), rows)


def main() -> None:
    if not ray_loopback.is_confined():
        ray_loopback.run_confined([__file__])
    with ray_loopback.cluster(num_cpus=ACTORS, object_store_memory=10 * ARRAY_MB * 1_000_000):
        with jd.RayPool(ACTORS) as pool:
            peer = actor_pool([1] * ACTORS)
            tiny_tasks(started(pool), peer)
            large_arrays(pool, peer)
        unequal_actors()


if __name__ == "__main__":
    main()
