"""Placing actors, losing nodes, and the ends of actors and connections."""

import ctypes
import logging
import os
import signal
import time
from collections import Counter

import pytest
import ray_jobs as jobs
from ray_jobs import live_actors, run_script, until

import job_dispatcher as jd
import ray_loopback

pytestmark = pytest.mark.ray


@pytest.fixture
def add_node(ray_cluster):
    def add(**resources):
        return ray_cluster.add_node(**ray_loopback.node(num_cpus=2, resources=resources))

    yield add
    for node in list(ray_cluster.worker_nodes):
        ray_cluster.remove_node(node, allow_graceful=False)


def test_a_node_is_killed_mid_run(ray_cluster, add_node, make_ray_pool, tmp_path):
    doomed, _ = add_node(doomed=2), add_node(spared=1)
    homes = {"a": "doomed", "b": "doomed", "c": "spared"}
    executors = {name: {"actor_options": {"resources": {home: 1}}} for name, home in homes.items()}
    pool = make_ray_pool(executors=executors)
    until(lambda: pool.stats().ready == 3)
    retried = pool.options(retries=1)
    futures = [retried.submit(jobs.wait_at_gate, tmp_path, number) for number in range(20)]
    until(lambda: sum(bool(each.read_text()) for each in tmp_path.glob("start-*")) == 3)

    ray_cluster.remove_node(doomed, allow_graceful=False)
    until(lambda: pool.stats().crashes == 2)
    (tmp_path / "open").touch()
    assert [future.result() for future in futures] == list(range(20))
    starts = sorted(each.read_text().split() for each in tmp_path.glob("start-*"))
    assert starts == [["a", "c"], ["b", "c"], *[["c"]] * 18]
    assert (pool.stats().retries, pool.stats().ready) == (2, 1)

    add_node(doomed=2)
    until(lambda: pool.stats().ready == 3)


def test_an_actor_that_cannot_be_placed_takes_no_jobs_until_it_is(add_node, make_ray_pool, caplog):
    caplog.set_level(logging.INFO, "job_dispatcher")
    executors = {"picky": {"actor_options": {"resources": {"rare": 1}}}, "plain": None}
    pool = make_ray_pool(executors=executors, actor_options={"num_cpus": 0.5})
    until(lambda: "'picky' cannot be placed" in caplog.text)
    assert "'rare': 1" in caplog.text
    assert {pool.submit(jd.current_executor).result() for _ in range(10)} == {"plain"}
    assert pool.submit(jobs.whereabouts).result()[1] == {"CPU": 0.5}

    pool.remove_executor("plain")
    waiting = pool.submit(jobs.whereabouts)
    node = add_node(rare=1)
    assert waiting.result() == (node.node_id, {"CPU": 0.5, "rare": 1})
    assert "'picky' has been placed" in caplog.text


def test_by_default_there_is_an_actor_for_each_cpu_and_they_use_every_node(add_node, make_ray_pool):
    import ray

    add_node(joined=1)
    until(lambda: (has := ray.cluster_resources())["CPU"] == 4 and "joined" in has)
    with make_ray_pool() as pool:
        until(lambda: pool.stats().ready == 4)
        nodes = Counter(pool.submit(jobs.whereabouts).result()[0] for _ in range(4))
    # Ray spreads them as best it can, which is not always evenly.
    assert len(nodes) == 2
    assert make_ray_pool(actor_options={"num_cpus": 2}).stats().executors == 2
    assert make_ray_pool(actor_options={"num_gpus": 1}).stats().executors == 1


def test_actors_end_with_their_pool(make_ray_pool):
    pool = make_ray_pool(executors={"plain": None, "unplaced": {"actor_options": {"num_gpus": 1}}})
    job = jd.Job(jobs.chatter, jd.WorkUnit("hello"), controller=jd.WorkUnit())
    assert pool.submit_job(job).result() == "hello"
    assert "RayPoolSwitchboard" in live_actors()
    pool.shutdown()
    until(lambda: live_actors() == [])


def test_actors_end_with_a_killed_driver(ray_cluster, tmp_path):
    source = """
        import os, subprocess, sys
        if len(sys.argv) == 1:
            sys.exit(subprocess.call([sys.executable, __file__, "driver"]) != -9)
        ray.init()
        pool = jd.RayPool(1)
        print(pool.submit(os.getpid).result())
        os.kill(os.getpid(), 9)
    """
    pid = int(run_script(source, tmp_path))
    until(lambda: not os.path.exists(f"/proc/{pid}"))


def test_a_job_for_an_actor_that_died_unnoticed_is_not_charged(make_ray_pool):
    pool = make_ray_pool(1)
    pid = pool.submit(os.getpid).result()
    # Idle for long enough to be doubted, and not for so long that it is checked anyway.
    time.sleep(0.1)
    os.kill(pid, signal.SIGKILL)
    assert pool.submit(os.getpid).result() != pid
    assert (pool.stats().crashes, pool.stats().retries) == (1, 0)


def test_a_crash_gives_rays_account_in_one_line(make_ray_pool):
    error = make_ray_pool(executors=["only"]).submit(signal.raise_signal, 15).exception()
    assert isinstance(error, jd.ExecutorCrashedError)
    assert str(error).startswith('executor "only" lost its actor (The actor is dead because')
    assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"max_restarts": 1}, ValueError, "replaces a dead actor itself"),
        ({"lifetime": "detached"}, ValueError, "end with their pool"),
        ({"num_gpu": 1}, ValueError, "num_gpu"),
        ({"num_cpus": -1}, ValueError, "num_cpus"),
        ([("num_cpus", 1)], TypeError, "must be a mapping"),
    ],
)
def test_bad_actor_options_are_refused_at_once(make_ray_pool, options, error, words):
    with pytest.raises(error, match=words):
        make_ray_pool(executors={}, actor_options=options)
    pool = make_ray_pool(executors={})
    with pytest.raises(error, match=words):
        pool.add_executor(actor_options=options)
    assert pool.get_state() == {}


def test_it_never_connects_by_itself(ray_cluster, tmp_path):
    source = """
        import logging, pathlib, time
        import ray._private.auto_init_hook as hook
        logging.disable()

        # As it is for users, but all that Ray can call by itself is a stand-in.
        init, calls = ray.init, []
        hook.enable_auto_connect, ray.init = True, lambda: calls.append("init")
        try:
            jd.RayPool()
        except RuntimeError as error:
            assert "call ray.init()" in str(error)
            print("refused")

        init()
        pool = jd.RayPool(2)
        started = pathlib.Path(__file__).with_name("started")
        running = pool.submit(lambda: (started.touch(), time.sleep(40)))
        while not started.exists() or pool.stats().ready < 2:
            time.sleep(0.01)
        ray.shutdown()
        assert "Ray was shut down before the pool" in str(running.exception())
        while pool.stats().executors:
            time.sleep(0.01)
        assert "call ray.init()" in str(pool.submit(abs, 1).exception())
        print(calls)
    """
    assert run_script(source, tmp_path).split() == ["refused", "[]"]


def test_a_script_that_never_shuts_its_pool_down_finishes_its_jobs(ray_cluster, tmp_path):
    source = """
        ray.init()
        pool = jd.RayPool(1)
        pool.submit(abs, -7).add_done_callback(lambda future: print(future.result()))
    """
    assert run_script(source, tmp_path) == "7"


def test_a_timeout_kills_a_job_that_holds_the_gil(make_ray_pool):
    future = make_ray_pool(1).options(timeout=0.5).submit(lambda: ctypes.PyDLL(None).sleep(100))
    assert isinstance(future.exception(), jd.JobTimeoutError)


def test_units_reach_their_job_after_the_switchboard_has_died(make_ray_pool):
    pool = make_ray_pool(1)
    until(lambda: jobs.switchboard_pid() is None)
    for words in ("before", "after"):
        job = jd.Job(jobs.chatter, jd.WorkUnit(words), controller=jd.WorkUnit())
        assert pool.submit_job(job).result() == words
        pid = until(jobs.switchboard_pid)
        os.kill(pid, signal.SIGKILL)
        until(lambda dead=pid: jobs.switchboard_pid() not in (None, dead))
