"""Controllers, messages, scheduled work, and how long results live."""

import concurrent.futures
import os
import threading
import time
import weakref

import pytest
from unit_workers import add, fail, lines, linger, note, unit, until

import job_dispatcher as jd
from job_dispatcher import Job, ParallelWork, SequentialWork, WorkUnit


def test_500_controllers_share_two_workers(make_pool):
    def control(ctx, n):
        children = (WorkUnit(n + i) for i in range(10))
        ctx.schedule_work(ParallelWork(children))
        values = [result.value for result in ctx.results()]
        return sum(value for value, _ in values), {where for _, where in values}

    def child(ctx, n):
        return n, (os.getpid(), threading.get_ident())

    pool = make_pool(2)
    runs = [pool.submit_job(Job(child, controller=WorkUnit(n, worker=control))) for n in range(500)]
    totals, places = zip(*(run.result() for run in runs), strict=True)
    assert list(totals) == [10 * n + 45 for n in range(500)]
    assert len(set().union(*places)) <= 2


def outcomes(ctx):
    return sorted((r.id, type(r.error).__name__ if r.error else r.value) for r in ctx.results())


def second_time(ctx):
    return "retried" if ctx.attempt == 2 else fail(ctx, "first")


MIXED = [
    WorkUnit(1, id="a"),
    WorkUnit("no", id="b", worker=fail),
    WorkUnit(id="c", depends_on=["b"]),
    unit(second_time, id="d"),
]
MIXED_OUTCOMES = [("a", 1), ("b", "KeyError"), ("c", "DependencyError"), ("d", "retried")]


def test_the_controller_sees_each_outcome_once(make_pool):
    view = make_pool(2).options(retries=1)
    run = view.submit_job(Job(add, ParallelWork(MIXED), controller=unit(outcomes)))
    assert run.result() == MIXED_OUTCOMES
    assert run.progress()[:5] == (4, 4, 2, 1, 1)
    assert view.submit_job(Job(add, controller=unit(outcomes))).result() == []


def test_the_controller_sees_crashes_and_timeouts_once(make_killable_pool):
    harsh = [unit(lambda ctx: os._exit(1), id="e"), unit(lambda ctx: time.sleep(60), id="f")]
    job = Job(add, ParallelWork(MIXED + harsh), controller=unit(outcomes))
    endings = []
    with make_killable_pool(2) as pool:
        run = pool.options(retries=1, timeout=1).submit_job(job)
        run.add_done_callback(endings.append)
    harsh_outcomes = [("e", "ExecutorCrashedError"), ("f", "JobTimeoutError")]
    assert (run.result(), endings) == (MIXED_OUTCOMES + harsh_outcomes, [run])


def test_a_failed_result_raises_and_the_controller_is_not_retried(make_pool):
    starts = []

    def control(ctx):
        starts.append((os.getpid(), ctx.role, ctx.attempt))
        _, aborted = ctx.results()
        return aborted.value

    work = SequentialWork([WorkUnit("no", id="first", worker=fail), WorkUnit()])
    run = make_pool(1, retries=2).submit_job(Job(add, work, controller=unit(control)))
    with pytest.raises(jd.DependencyError, match='"first"') as raised:
        run.result()
    assert isinstance(raised.value.__cause__, KeyError)
    assert starts == [(os.getpid(), jd.TaskRole.CONTROLLER, 1)]


def scheduling_then(misstep):
    """A unit whose first attempt schedules work, sees it run, and then takes `misstep`."""

    def parent(ctx, log):
        child = WorkUnit(10 * ctx.attempt, id="child")
        ctx.schedule_work(child)
        ctx.schedule_work(unit(lambda _: note(log, "ran") or 0, depends_on=[child]))
        until(lambda: len(lines(log)) == ctx.attempt)
        return misstep() if ctx.attempt == 1 else 1

    return parent


def test_work_counts_once_though_its_scheduler_fails(make_pool, tmp_path):
    parent = WorkUnit(tmp_path / "log", worker=scheduling_then(lambda: 1 / 0))
    assert (
        make_pool(2, retries=1).submit_job(Job(add, parent, controller=WorkUnit())).result() == 21
    )


def test_work_counts_once_though_its_scheduler_crashes(make_killable_pool, tmp_path):
    parent = WorkUnit(tmp_path / "log", worker=scheduling_then(lambda: os._exit(1)))
    run = make_killable_pool(2, retries=1).submit_job(Job(add, parent, controller=WorkUnit()))
    assert (run.result(), run.progress().total) == (21, 3)


def spread(ctx, log):
    note(log, "started")
    ctx.schedule_work(ParallelWork([WorkUnit(log), WorkUnit(log)]))


def test_nothing_starts_after_a_growing_job_is_cancelled(make_pool, tmp_path):
    log, pool = tmp_path / "log", make_pool(2)
    run = pool.submit_job(Job(spread, WorkUnit(log), controller=unit(lambda c: list(c.results()))))
    until(lambda: len(lines(log)) > 200)
    assert run.cancel()
    units, started = run.units(), len(lines(log))
    pool.shutdown()
    # Each worker may have begun one, and not yet written its line.
    assert len(lines(log)) <= started + 2
    assert run.units() == units
    assert {u.status for u in units} == {"completed", "aborted"}
    assert pool.stats().waiting == pool.stats().running == 0


def test_a_stopped_unit_is_not_retried(make_pool, tmp_path):
    def stubborn(ctx):
        linger(ctx, tmp_path / "log")
        ctx.schedule_work(WorkUnit())

    with make_pool(1, retries=3) as pool:
        run = pool.submit_job(Job(add, unit(stubborn, id="once")))
        until(lambda: lines(tmp_path / "log"))
        assert run.cancel()
    assert lines(tmp_path / "log") == ["once"]


def test_a_message_arrives_at_once_and_the_job_ends_with_the_controller(make_pool, tmp_path):
    def talk(ctx):
        ctx.send({"found": 3})
        linger(ctx, tmp_path / "log")

    work = ParallelWork([unit(talk, id="talker"), WorkUnit()])
    with make_pool(1) as pool:
        run = pool.submit_job(Job(add, work, controller=unit(lambda ctx: next(ctx.events()))))
    assert run.result() == jd.Message("talker", 1, {"found": 3})
    assert [u.status for u in run.units()] == ["aborted", "aborted", "completed"]


def test_a_cancelled_controller_wakes(make_pool):
    errors = []

    def control(ctx):
        with pytest.raises(concurrent.futures.CancelledError) as raised:
            list(ctx.results())
        errors.append((raised.type, ctx.cancelled))

    with make_pool(executors={}) as pool:
        assert pool.submit_job(Job(add, WorkUnit(), controller=unit(control))).cancel()
    assert errors == [(concurrent.futures.CancelledError, True)]


def test_only_the_controller_waits(make_pool):
    with pytest.raises(RuntimeError, match="only the controller"):
        make_pool(1).submit_job(Job(add, unit(lambda ctx: ctx.results()))).result()


def test_a_later_round_can_depend_on_an_earlier_one(make_pool):
    def control(ctx):
        small, named = WorkUnit(1), unit(lambda _: [2] * 1000, id="list")
        ctx.schedule_work(ParallelWork([small, named]))
        assert sum(1 for _ in ctx.results()) == 2
        ctx.schedule_work(unit(lambda c: c.dependency_results, depends_on=[small, "list"]))
        return [result.value for result in ctx.results()]

    assert make_pool(1).submit_job(Job(add, controller=unit(control))).result() == [[1, [2] * 1000]]


ALIVE = weakref.WeakSet()


class Heavy:
    def __init__(self, *_):
        self.data = {"rows": [bytes(1 << 20)]}
        ALIVE.add(self)


def test_a_chain_keeps_only_what_it_needs():
    def link(ctx, _):
        assert len(ALIVE) <= 2
        return Heavy()

    with jd.ThreadPool(1) as pool:
        pool.submit_job(Job(link, SequentialWork([WorkUnit()] * 50))).result()


def test_results_do_not_pile_up_before_a_slow_controller():
    def control(ctx):
        for number in range(1000):
            ctx.schedule_work(WorkUnit(id=number))
        return max(time.sleep(0.0002) or len(ALIVE) for _ in ctx.results())

    with jd.ThreadPool(2) as pool:
        assert pool.submit_job(Job(Heavy, controller=unit(control))).result() < 400


@pytest.mark.parametrize("habit", ["never reads", "breaks out", "waits in the loop"])
def test_a_controller_that_is_not_reading_stalls_nothing(make_pool, tmp_path, habit):
    def control(ctx):
        results = iter(()) if habit == "never reads" else ctx.results()
        next(results, None)
        if habit == "breaks out":
            del results
        until(lambda: lines(tmp_path / "log"))

    work = [*[unit(lambda _: bytes(1 << 20))] * 60, unit(lambda _: note(tmp_path / "log", "last"))]
    make_pool(2).submit_job(Job(add, ParallelWork(work), controller=unit(control))).result()
