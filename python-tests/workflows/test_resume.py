"""Jobs that resume from a pool's journal."""

import subprocess
import sys
import threading

import pytest
from unit_workers import add, lines, note, unit, until

import job_dispatcher as jd
from job_dispatcher import Job, ParallelWork, WorkUnit


def staged(ctx, input):
    """Waits for the unit that the folder's files name, and fails if they say so."""
    if ctx.role is jd.TaskRole.CONTROLLER:
        return {result.id: result.value for result in ctx.results() if not result.error}
    folder, name = input
    if (gate := folder / f"{name}-after").exists():
        until(lambda: gate.read_text() in lines(folder / "log"))
    if name in ("x", "y"):
        ctx.schedule_work(WorkUnit((folder, f"{name}1"), id=f"{name}1"))
        ctx.schedule_work(WorkUnit((folder, f"{name}2")))
    note(folder / "log", name)
    if (folder / f"{name}-fails").exists():
        raise KeyError(name)
    return name


def test_each_result_reaches_the_right_unit_with_the_timings_reversed(make_pool, tmp_path):
    def run(files):
        for file in [*tmp_path.glob("*-*"), *tmp_path.glob("log")]:
            file.unlink()
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        work = ParallelWork(WorkUnit((tmp_path, name), id=name) for name in "xy")
        with make_pool(2, journal=tmp_path / "journal") as pool:
            run = pool.options(key="k").submit_job(Job(staged, work, controller=WorkUnit()))
        values = run.result()
        assert all(value == id for id, value in values.items() if not id.startswith("#"))
        return sorted(values.values()), sorted(lines(tmp_path / "log"))

    everything = ["x", "x1", "x2", "y", "y1", "y2"]
    values, ran = run({"y-after": "x2", "x1-fails": ""})
    assert (values, ran) == (["x", "x2", "y", "y1", "y2"], everything)
    assert run({"x1-after": "y2"}) == (everything, ["x1", "x2", "y2"])
    assert run({}) == (everything, ["x2", "y2"])


def schedule_code(ctx, log):
    note(log, "parent")
    ctx.schedule_work(unit(lambda _: note(log, "child") or 2, id="child"))
    return 1


def test_a_unit_that_scheduled_code_runs_again_until_forgotten(make_pool, tmp_path):
    log, pool = tmp_path / "log", make_pool(1, journal=tmp_path / "journal")
    job = Job(add, WorkUnit(log, id="parent", worker=schedule_code), controller=WorkUnit())
    assert [pool.options(key="k").submit_job(job).result() for _ in range(2)] == [3, 3]
    assert lines(log) == ["parent", "child", "parent"]
    assert pool.forget("k") == 1
    assert pool.options(key="k").submit_job(job).result() == 3
    assert lines(log)[3:] == ["parent", "child"]


def test_the_same_key_gives_the_running_job(make_pool, tmp_path):
    view = make_pool(executors={}, journal=tmp_path / "journal").options(key=1)
    run = view.submit_job(Job(add, WorkUnit()))
    assert view.submit_job(Job(add, WorkUnit())) is run
    run.cancel()
    assert view.submit_job(Job(add, WorkUnit())) is not run


def test_keys_are_refused_as_for_plain_jobs(tmp_path):
    with jd.ThreadPool(1, journal=tmp_path / "journal") as pool:
        with pytest.raises(ValueError, match="needs a key"):
            pool.submit_job(Job(add))
        with pytest.raises(ValueError, match="no name of its own"):
            pool.options(key=1).submit_job(Job(lambda ctx, input: None))
        with pytest.raises(TypeError, match="pickle"):
            work = unit(lambda _: threading.Lock(), id="lock")
            pool.options(key=1).submit_job(Job(add, work)).result()


SCRIPT = """
import os, signal, sys
from job_dispatcher import Job, SequentialWork, ThreadPool, WorkUnit

def step(ctx, n):
    print(n, flush=True)
    if n == 0:
        ctx.schedule_work(SequentialWork(WorkUnit(i, id=i) for i in range(1, 6)))
    if n == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
    return n

def total(ctx, _):
    return sum(result.value for result in ctx.results())

with ThreadPool(1, journal="journal") as pool:
    job = Job(step, WorkUnit(0, id=0), controller=WorkUnit(worker=total))
    print(pool.options(key="k").submit_job(job).result())
"""


def test_a_killed_script_carries_on_with_the_work_that_had_been_scheduled(tmp_path):
    def run(fatal):
        command = [sys.executable, "-c", SCRIPT, str(fatal)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.split()

    assert run(3) == ["0", "1", "2", "3"]
    assert run(-1) == ["3", "4", "5", "15"]
