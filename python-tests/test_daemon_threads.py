"""The interpreter exits cleanly, whatever daemon threads are doing inside the package."""

import subprocess
import sys

import pytest

SCRIPT = """
import os, threading, time
import job_dispatcher as jd

inside = threading.Event()

def spin(*_):
    inside.set()
    while True:
        pass

class Spinner:
    __index__ = __float__ = __fspath__ = __reduce__ = spin

class SlowToLoad:
    def __reduce__(self):
        return eval, ("__import__('__main__').spin()",)

class Straggler:
    # Offers the GIL during finalization, which is when CPython ends daemon threads.
    def __del__(self, sleep=time.sleep):
        sleep(0.05)

def keep_calling(call):
    while True:
        call()
        inside.set()

def finished(future):
    while not future.done():
        time.sleep(0.001)
    return future

if __name__ == "__main__":
    executor = jd.Executor("a")
    dispatcher = jd.JobDispatcher([executor])
    {set_up}
    for _ in range(6):
        threading.Thread(target=lambda: {call}, daemon=True).start()
    inside.wait()
    os.straggler = Straggler()
"""
POOL = "pool = jd.ProcessPool(1)"


@pytest.mark.parametrize(
    ("set_up", "call"),
    [
        ("", "keep_calling(dispatcher.stats)"),
        ("", "keep_calling(lambda: executor.start_next_job(0.0001))"),
        (
            "dispatcher.dispatch(1); lease = executor.start_next_job()",
            "inside.set() or executor.start_next_job(None)",
        ),
        ("dispatcher.dispatch_many(range(10**6))", "keep_calling(lambda: dispatcher.cancel(-1))"),
        ("", "dispatcher.dispatch(Spinner())"),
        ("", "dispatcher.dispatch_many(map(spin, [1]))"),
        ("", "jd.JobDispatcher(journal=Spinner())"),
        ("", "jd.order(map(spin, [1]), {1: 3})"),
        ("", "jd.simulate([Spinner()], [1], executors=1)"),
        (POOL, "keep_calling(pool.stats)"),
        (POOL, "pool.submit(abs, Spinner())"),
        (f"{POOL}; future = finished(pool.submit(SlowToLoad))", "future.result()"),
        (f"{POOL}; future = finished(pool.submit(int))", "future.add_done_callback(spin)"),
    ],
)
def test_the_interpreter_exits_cleanly(tmp_path, set_up, call):
    script = tmp_path / "script.py"
    script.write_text(SCRIPT.format(set_up=set_up, call=call))
    done = subprocess.run([sys.executable, script], capture_output=True, timeout=30)
    assert (done.returncode, done.stderr) == (0, b"")
