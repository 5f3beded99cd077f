"""How arguments, results and a script's functions travel to actors and back."""

import numpy as np
import pytest
import ray_jobs as jobs
from ray_jobs import run_script

import job_dispatcher as jd

pytestmark = pytest.mark.ray
LARGE = 1 << 18


@pytest.fixture(scope="module")
def pool(ray_cluster):
    with jd.RayPool(executors={"only": {"env": {"TEXT": "$HOME and ${PATH}"}}}) as pool:
        yield pool


def test_a_large_array_is_used_where_it_lies_in_the_object_store(pool):
    assert "plasma" in pool.submit(jobs.memory_of, np.ones(LARGE)).result()[0]
    assert "plasma" in jobs.memory_of(pool.submit(np.ones, LARGE).result())[0]
    with pytest.raises(ValueError, match="read-only"):
        pool.submit(jobs.add_one, np.ones(LARGE)).result()


@pytest.mark.parametrize("size", [1, 1000, LARGE // 4])
def test_a_smaller_array_can_be_written_to(pool, size):
    result = pool.submit(jobs.add_one, np.ones(size)).result()
    assert (jobs.add_one(result) == 3).all()


def test_a_large_argument_is_as_it_was_at_submit(pool, tmp_path):
    array = np.ones(LARGE)
    pool.submit(jobs.wait_at_gate, tmp_path, 0)
    future = pool.submit(jobs.memory_of, array)
    array[0] = 2
    (tmp_path / "open").touch()
    assert future.result()[1] == 1


def test_large_values_of_other_shapes_arrive_whole(pool):
    grid = np.arange(4.0 * LARGE).reshape(-1, 512)
    for array in (grid.T, grid[::2, ::2]):
        assert np.array_equal(pool.submit(np.asarray, array).result(), array)
    assert pool.submit(bytes.upper, b"a" * 8 * LARGE).result() == b"A" * 8 * LARGE
    job = jd.Job(jobs.chatter, jd.WorkUnit(grid), controller=jd.WorkUnit())
    assert np.array_equal(pool.submit_job(job).result(), grid)


def test_rays_references_and_handles_stay_usable(pool):
    import ray

    assert pool.submit(jobs.fetch, {"reference": ray.put("kept")}).result() == "kept"
    assert ray.get(pool.submit(ray.put, "made there").result()) == "made there"
    reference = ray.put(5)
    job = jd.Job(lambda ctx, number: number + ray.get(reference), jd.WorkUnit(1))
    assert pool.submit_job(job).result() == 6

    @ray.remote(num_cpus=0)
    class Greeter:
        def greet(self):
            return "hello"

    greeter = Greeter.remote()
    assert pool.submit(lambda actor: ray.get(actor.greet.remote()), greeter).result() == "hello"
    ray.kill(greeter)


def test_env_stays_text(pool):
    assert pool.submit(jobs.setting, "TEXT").result() == "$HOME and ${PATH}"


@pytest.mark.parametrize("other", [jd.ThreadPool, jd.ProcessPool])
def test_another_kind_of_pool_reads_its_journal(make_ray_pool, other, tmp_path):
    with make_ray_pool(1, journal=tmp_path / "results") as first:
        first.options(key="large").submit(np.ones, LARGE).result()
        first.options(key="small").submit(abs, -3).result()
    with other(executors={}, journal=tmp_path / "results") as second:
        assert second.options(key="large").submit(np.ones, LARGE).result().sum() == LARGE
        assert second.options(key="small").submit(abs, -3).result() == 3


def test_a_scripts_functions_keep_their_globals_and_classes(ray_cluster, tmp_path):
    source = """
        model, tables, calls, scale = None, {}, 0, 1

        class Refusal(Exception):
            pass

        def load(name):
            global model
            model, tables["of"] = name, name.upper()

        def count():
            global calls
            calls += 1

        def predict():
            count()
            return model, tables["of"], calls, scale

        def refuse():
            raise Refusal(model)

        ray.init()
        with jd.RayPool(1, load, ["small"]) as pool:
            assert pool.submit(predict).result() == ("small", "SMALL", 1, 1)
            scale = 2
            assert pool.submit(predict).result() == ("small", "SMALL", 2, 2)
            job = jd.Job(lambda ctx, _: predict(), jd.WorkUnit())
            assert pool.submit_job(job).result() == ("small", "SMALL", 3, 2)
            error = pool.submit(refuse).exception()
        assert type(error) is Refusal and "in refuse" in str(error.__cause__)
        print(error, model)
    """
    assert run_script(source, tmp_path) == "small None"


def test_a_scripts_function_is_as_it_was_at_each_submit(ray_cluster, tmp_path):
    source = """
        scale, items = 1, []

        def helper():
            return scale

        def plain(extra=0):
            return helper() + extra

        def over_list():
            return len(items)

        ray.init()
        with jd.RayPool(1) as pool:
            futures = [pool.submit(plain), pool.submit(plain)]
            scale = 2
            futures.append(pool.submit(plain))
            plain.__defaults__ = (1,)
            futures.append(pool.submit(plain))
            helper = lambda: 3
            futures.append(pool.submit(plain))
            helper.__code__ = (lambda: 4).__code__
            futures.append(pool.submit(plain))
            for number in (6, 7):
                futures.append(pool.submit(lambda n=number: n))
                futures.append(pool.submit((lambda n: lambda: n)(number)))
            for _ in range(2):
                items.append(None)
                futures.append(pool.submit(over_list))
            print([future.result() for future in futures])
    """
    assert run_script(source, tmp_path) == "[1, 1, 2, 3, 4, 5, 6, 6, 7, 7, 1, 2]"
