"""Shapes of work, their values, and what is refused."""

import asyncio
import concurrent.futures
import gc
import threading
import weakref

import pytest
from unit_workers import Tallied, add, fail, lines, linger, pass_on, unit, until

import job_dispatcher as jd
from job_dispatcher import Job, ParallelWork, SequentialWork, WorkUnit


def trace(ctx, name):
    return name, ctx.role.name, ctx.unit_id, ctx.dependency_results


def test_each_unit_receives_the_values_that_its_place_gives_it(make_pool):
    b = WorkUnit("b")
    fan = ParallelWork([b, WorkUnit("c", id=7, depends_on=[b, "a"])], reduction=WorkUnit("r"))
    work = SequentialWork([WorkUnit("a", id="a"), ParallelWork([fan, SequentialWork([])])])
    a = ("a", "NORMAL", "a", [])
    b = ("b", "NORMAL", "#1", [a])
    c = ("c", "NORMAL", 7, [b, a, a])
    run = make_pool(2).submit_job(Job(trace, work))
    assert run.result() == [("r", "REDUCTION", "#3", [b, c]), None]
    assert (run.status(), run.progress()[:3]) == ("completed", (4, 4, 4))


def test_a_job_can_be_empty_and_can_be_submitted_twice(make_pool):
    pool, job = make_pool(1), Job(add, ParallelWork([WorkUnit(1)] * 3, WorkUnit()))
    assert [pool.submit_job(job).result() for _ in range(2)] == [3, 3]
    assert pool.submit_job(Job(add)).result() is None
    assert pool.submit_job(Job(add, ParallelWork([]))).result() == []


@pytest.mark.parametrize(
    ("units", "cause"),
    [
        ([WorkUnit(id="a"), WorkUnit(id="a")], '"a" is repeated'),
        ([WorkUnit(depends_on=["x"])], '"x", which is unknown'),
        ([WorkUnit(depends_on=[WorkUnit()])], "without an ID, which is unknown"),
        ([WorkUnit(id=1, depends_on=[2]), WorkUnit(id=2, depends_on=[1])], "cycle"),
        ([twin := WorkUnit(), twin, WorkUnit(depends_on=[twin])], "repeated in the job"),
    ],
)
def test_a_bad_graph_is_refused_by_the_call_that_brings_it(make_pool, units, cause):
    pool, work = make_pool(1), ParallelWork([WorkUnit(id="good"), *units])
    with pytest.raises(ValueError, match=cause):
        pool.submit_job(Job(add, work))
    assert pool.stats().accepted == 0
    run = pool.submit_job(Job(add, unit(lambda ctx: ctx.schedule_work(work))))
    with pytest.raises(ValueError, match=cause):
        run.result()
    assert len(run.units()) == pool.stats().accepted == 1


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Job("add"), "worker must be a function"),
        (lambda: Job(add, [WorkUnit()]), "not list"),
        (lambda: Job(add, controller=add), r"controller=WorkUnit\(worker="),
        (lambda: ParallelWork([1]), "not int"),
        (lambda: WorkUnit(id=1.5), "a string or an integer"),
        (lambda: WorkUnit(depends_on=[ParallelWork([])]), "units or their IDs"),
    ],
)
def test_wrong_types_are_refused_at_once(make, words):
    with pytest.raises(TypeError, match=words):
        make()


def test_the_first_failure_ends_the_job_and_stops_the_rest(make_pool, tmp_path):
    log = tmp_path / "log"
    wait = unit(lambda ctx: until(lambda: lines(log)))
    doomed = SequentialWork([wait, WorkUnit("boom", worker=fail), WorkUnit()])
    with make_pool(2) as pool:
        run = pool.submit_job(Job(add, ParallelWork([WorkUnit(log, worker=linger), doomed])))
        with pytest.raises(KeyError, match="boom"):
            run.result()
    assert run.status() == "faulted"
    assert [u.status for u in run.units()] == ["aborted", "completed", "faulted", "aborted"]


def test_the_job_ends_only_when_its_scheduled_work_has_succeeded(make_pool):
    parent = unit(lambda ctx: ctx.schedule_work(WorkUnit("late", worker=fail)))
    with pytest.raises(KeyError, match="late"):
        make_pool(1).submit_job(Job(add, parent)).result()


def test_a_job_runs_past_its_timeout(make_pool, tmp_path):
    with make_pool(1) as pool:
        run = pool.submit_job(Job(linger, WorkUnit(tmp_path / "log"), timeout=0.05))
        with pytest.raises(jd.JobTimeoutError, match="50ms"):
            run.result()


def test_statuses_and_progress(make_pool, tmp_path):
    def halfway(ctx):
        with pytest.raises(ValueError, match="from 0 to 1"):
            ctx.report_progress(50)
        ctx.report_progress(0.5, "half")
        linger(ctx, tmp_path / "log")

    pool = make_pool(executors={}, max_backlog=0)
    run = pool.submit_job(Job(add, ParallelWork([unit(halfway), WorkUnit()])))
    assert (run.status(), run.running(), run.wait(0)) == ("pending", False, False)
    pool.add_executor()
    until(lambda: lines(tmp_path / "log"))
    assert (run.status(), run.progress()) == ("running", (0, 2, 0, 0, 0, 0.25, "half"))
    assert [u[2:] for u in run.units()] == [("running", 1, 0.5, "half"), ("pending", 1, 0, None)]
    assert run.cancel()
    assert (run.cancelled(), run.status(), run.wait()) == (True, "aborted", True)


def test_the_progress_bar_grows_with_the_job(capsys):
    def grow(ctx):
        until(lambda: "0/1" in capsys.readouterr().err)
        ctx.schedule_work(ParallelWork(WorkUnit() for _ in range(4)))

    with jd.ThreadPool(1) as pool:
        assert pool.submit_job(Job(add, unit(grow))).wait(progress=True)
    assert "5/5" in capsys.readouterr().err


def test_a_run_is_a_standard_future(make_pool):
    pool, job = make_pool(1), Job(add, WorkUnit(3))

    async def awaited():
        return await pool.submit_job(job)

    assert asyncio.run(awaited()) == 3
    runs = [pool.submit_job(job), pool.submit(int, "4")]
    assert {run.result() for run in concurrent.futures.as_completed(runs)} == {3, 4}


def test_units_take_the_priority_of_their_job():
    order, pool = [], jd.ThreadPool(executors={})
    for priority in (2, 1):
        work = ParallelWork([WorkUnit(priority)] * 2)
        pool.options(priority=priority).submit_job(Job(lambda _, n: order.append(n), work))
    pool.add_executor()
    pool.shutdown()
    assert order == [1, 1, 2, 2]
    with pytest.raises(jd.ClosedError):
        pool.submit_job(Job(add))


def test_a_shutdown_that_cancels_reaches_a_running_unit(make_pool, tmp_path):
    pool = make_pool(1)
    run = pool.submit_job(Job(linger, WorkUnit(tmp_path / "log")))
    until(lambda: lines(tmp_path / "log"))
    pool.shutdown(cancel_futures=True)
    assert run.cancelled()


def test_what_cannot_be_pickled_fails_its_unit(make_killable_pool):
    pool = make_killable_pool(1)
    for work in (WorkUnit(threading.Lock()), unit(lambda ctx: ctx.send(threading.Lock()))):
        with pytest.raises(TypeError, match="pickle"):
            pool.submit_job(Job(add, work)).result()


def test_depth_and_length_overflow_no_stack():
    count = 20_000
    nested = chained = WorkUnit(1)
    for _ in range(count):
        nested, chained = ParallelWork([nested]), SequentialWork([chained, WorkUnit(1)])
    with jd.ThreadPool(2) as pool:
        assert pool.submit_job(Job(add, chained)).result() == count + 1
        value = pool.submit_job(Job(add, nested)).result()
    for _ in range(count):
        (value,) = value
    assert value == 1


def test_a_unit_can_schedule_deeply_nested_work(make_pool):
    def nest(ctx):
        work = WorkUnit(5)
        for _ in range(5000):
            work = SequentialWork([work])
        ctx.schedule_work(work)
        return 0

    assert make_pool(1).submit_job(Job(add, unit(nest), controller=WorkUnit())).result() == 5


def test_a_finished_run_that_its_worker_refers_to_is_collected():
    runs = []
    with jd.ThreadPool(1) as pool:
        runs.append(pool.submit_job(Job(lambda ctx, _, runs=runs: len(runs), WorkUnit())))
    alive = weakref.ref(runs[0])
    del runs
    gc.collect()
    assert alive() is None


def test_a_stage_is_copied_only_to_the_units_that_read_it(make_pool):
    stages = (["make"] * 5, ["ignore"] * 20 + ["read"])
    work = SequentialWork(ParallelWork(map(WorkUnit, stage)) for stage in stages)
    before = Tallied.pickles
    assert make_pool(2).submit_job(Job(pass_on, work)).result() == [None] * 20 + [5]
    assert Tallied.pickles - before <= 5
