"""What becomes of a job when its script ends."""

import signal
import subprocess
import sys

import pytest

SCRIPT = """
import sys, time
import job_dispatcher as jd

def worker(ctx, n):
    if ctx.role is jd.TaskRole.CONTROLLER:
        for _ in range(n):
            ctx.schedule_work(jd.ParallelWork([jd.WorkUnit(0.01)] * 4))
            print(len(list(ctx.results())), flush=True)
    else:
        time.sleep(n)

pool = getattr(jd, sys.argv[1])(2)
run = pool.submit_job(jd.Job(worker, controller=jd.WorkUnit(int(sys.argv[2]))))
if sys.argv[3:]:
    run.result()
"""

pytestmark = pytest.mark.parametrize("pool", ["ThreadPool", "ProcessPool"])


def start(*arguments):
    command = [sys.executable, "-c", SCRIPT, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_job_finishes_before_the_interpreter_exits(pool):
    with start(pool, "3") as script:
        assert script.communicate() == ("4\n4\n4\n", "")
    assert script.returncode == 0


def test_ctrl_c_ends_a_job_that_would_go_on(pool):
    with start(pool, "1000000", "wait") as script:
        script.stdout.readline()
        script.send_signal(signal.SIGINT)
        errors = script.communicate()[1]
    assert errors.count("Traceback") == 1
    assert errors.endswith("KeyboardInterrupt\n")
