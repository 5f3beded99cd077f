"""How worker processes start: start methods, the environment, and the main module."""

import os
from collections import Counter

import pool_jobs as jobs
import pytest

import job_dispatcher as jd

METHODS = ["forkserver", "spawn", "fork"]
CONTEXTS = ["None", *(f"multiprocessing.get_context({method!r})" for method in METHODS)]
each_context = pytest.mark.parametrize("context", CONTEXTS, ids=["default", *METHODS])


@each_context
def test_env_is_set_before_the_users_modules_are_imported(scripts, context):
    (scripts.folder / "model.py").write_text("import os\nDEVICE = os.environ.get('DEVICE')")
    # A forked worker has all that its parent had imported.
    early = "" if "'fork'" in context else "import model"
    output = scripts.run(
        f"""
        executors = dict(a=dict(env=dict(DEVICE="0")), b=dict(env=dict(DEVICE="1")), c=None)
        with jd.ProcessPool(executors=executors, mp_context={context}) as pool:
            print(sorted({{jobs.ready(pool).submit(device).result() for _ in range(6)}}))
        assert "DEVICE" not in os.environ
        """,
        top=f"""
        {early}
        def device():
            import model
            return jd.current_executor(), model.DEVICE
        """,
    )
    assert output == "[('a', '0'), ('b', '1'), ('c', None)]"


def test_a_worker_has_todays_environment_and_folder(monkeypatch, tmp_path):
    for value in ("first", "second"):
        monkeypatch.setenv("STAGE", value)
        (tmp_path / value).mkdir()
        monkeypatch.chdir(tmp_path / value)
        with jd.ProcessPool(1) as pool:
            assert pool.submit(os.getenv, "STAGE").result() == value
            assert pool.submit(os.getcwd).result() == os.getcwd()


def test_a_worker_imports_nothing_that_reads_its_env_too_soon(scripts):
    scripts.run("""
        with jd.ProcessPool(executors={"a": {"env": {"OMP_NUM_THREADS": "1"}}}) as pool:
            assert not pool.submit(jobs.has_imported, "numpy").result()
    """)


@each_context
def test_queues_locks_and_pipes_go_in_initargs(scripts, context):
    output = scripts.run(
        f"""
        maker = {context} or multiprocessing.get_context("spawn")
        queue, count, (ours, theirs) = maker.Queue(), maker.Value("i"), maker.Pipe()
        shared = (queue, maker.Lock(), count, theirs)
        with jd.ProcessPool(2, {context}, jobs.remember, shared) as pool:
            list(pool.map(use, range(10)))
            print(sum(queue.get() + ours.recv() for _ in range(10)), count.value)
        """,
        top="""
        def use(number):
            queue, lock, count, connection = jobs.recall()[1]
            with lock:
                count.value += 1
                connection.send(number)
            queue.put(number)
        """,
    )
    assert output == "90 10"


MAIN = """
    import dataclasses
    @dataclasses.dataclass
    class Point:
        x: int
    class Refusal(Exception):
        pass
    def shift(point):
        if point.x < 0:
            raise Refusal
        return Point(point.x + 1)
"""


@pytest.mark.parametrize("via", ["file", "module", "package", "command", "stdin"])
def test_the_main_modules_functions_and_classes_travel(scripts, via):
    scripts.run(
        """
        class Guarded(Point):
            pass
        def guarded():
            return Guarded(offset)
        with jd.ProcessPool(1) as pool:
            assert pool.submit(shift, Point(1)).result() == Point(2)
            assert type(pool.submit(shift, Point(-1)).exception()) is Refusal
            for offset in (5, 6):
                assert pool.submit(guarded).result() == Guarded(offset)
            # As when a notebook's cell is edited and run again.
            def guarded():
                return "edited"
            assert pool.submit(guarded).result() == "edited"
        """,
        top=MAIN,
        via=via,
    )


@each_context
def test_a_scripts_initializer_sets_the_globals_that_its_jobs_see(scripts, context):
    output = scripts.run(
        f"""
        with jd.ProcessPool(1, {context}, load, ["weights"]) as pool:
            print(pool.submit(predict).result(), *pool.map(predict, [[]] * 2, chunksize=2))
        """,
        top="""
        model = None
        def load(name):
            global model
            model = name
        def predict(*args):
            return model
        """,
    )
    assert output == "weights weights weights"


def test_a_function_that_is_replaced_under_the_guard_runs_as_replaced(scripts):
    output = scripts.run(
        """
        def redefined():
            return 2
        wrapped = doubled(wrapped)
        with jd.ProcessPool(1) as pool:
            print(pool.submit(redefined).result(), pool.submit(wrapped).result())
        """,
        top="""
        import functools
        def doubled(fn):
            return functools.wraps(fn)(lambda: 2 * fn())
        def redefined():
            return 1
        def wrapped():
            return 1
        """,
    )
    assert output == "2 2"


def test_a_function_defined_after_the_workers_were_forked_travels_by_value(scripts):
    output = scripts.run(
        top="""
        pool = jd.ProcessPool(2, multiprocessing.get_context("fork"))
        jobs.ready(pool)
        def late():
            return "late"
        with pool:
            print(pool.submit(late).result())
        """
    )
    assert output == "late"


def test_forked_workers_have_what_was_there_when_their_pool_was_made(scripts):
    output = scripts.run(
        top="""
        stage = "before"
        def current_stage():
            return stage
        with jd.ProcessPool(2, multiprocessing.get_context("fork")) as pool:
            stage = "after"
            print(*{jobs.ready(pool).submit(current_stage).result() for _ in range(4)})
        """
    )
    assert output == "before"


def test_a_script_without_its_guard_is_told_so(scripts):
    process = scripts.start(
        top="""
        print("imported")
        with jd.ProcessPool(1) as pool:
            pool.submit(int).result()
        """
    )
    output, errors = scripts.finish(process)
    assert process.returncode == 1
    assert output.count("imported") == 4
    assert "ExecutorStartError" in errors.splitlines()[-1]
    assert "__name__ == '__main__'" in errors.splitlines()[-1]


def test_a_worker_is_replaced_after_max_tasks_per_child():
    with jd.ProcessPool(1, max_tasks_per_child=3) as pool:
        futures = [pool.submit(os.getpid) for _ in range(10)]
    assert list(Counter(future.result() for future in futures).values()) == [3, 3, 3, 1]
    assert pool.stats().crashes == 0


def use_a_pool():
    with jd.ProcessPool(1) as pool:
        return pool.submit(jobs.square, 3).result()


def fork_and_return():
    if child := os.fork():
        return os.waitpid(child, 0)[1]
    return "from the child"


def test_a_job_may_have_a_pool_or_fork():
    with jd.ProcessPool(1) as pool:
        assert pool.submit(use_a_pool).result() == 9
        assert pool.submit(fork_and_return).result() == 0
        assert pool.submit(jobs.square, 2).result() == 4
