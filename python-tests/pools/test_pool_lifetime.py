"""Pools and the life of their process: Ctrl-C, exit, SIGKILL and fork."""

import os
import signal
import threading
import time
from pathlib import Path

import pool_jobs as jobs
import pytest
from pool_jobs import until
from pool_scripts import session_of

import job_dispatcher as jd

WAITS = {
    "result": "futures[0].result()",
    "map": "list(pool.map(int, [1]))",
    "shutdown": "pool.shutdown()",
    "exit": "pass",
}


@pytest.mark.parametrize("wait", WAITS)
def test_ctrl_c_ends_a_wait_and_starts_no_more_jobs(scripts, board, kind, wait):
    process = scripts.start(f"""
        try:
            with jd.{kind}(1) as pool:
                futures = [pool.submit(jobs.hold, board, number) for number in range(10)]
                board.started(0)
                print("waiting")
                {WAITS[wait]}
        except KeyboardInterrupt:
            print("interrupted")
    """)
    assert process.stdout.readline() == "waiting\n"
    until(lambda: ") S " in Path(f"/proc/{process.pid}/stat").read_text())
    # As a terminal does it: to the whole group.
    os.killpg(process.pid, signal.SIGINT)
    assert process.stdout.readline() == "interrupted\n"
    if kind == "ThreadPool":
        board.open("all")
    assert scripts.finish(process) == ("", "")
    assert (process.returncode, board.names()) == (0, ["0"])


def test_an_uncaught_ctrl_c_stops_a_pool_that_has_no_with_block(scripts, board):
    process = scripts.start("""
        pool = jd.ProcessPool(1)
        futures = [pool.submit(jobs.hold, board, number) for number in range(10)]
        board.started(0)
        os.killpg(0, signal.SIGINT)
        futures[0].result()
    """)
    _, errors = scripts.finish(process)
    assert (errors.count("Traceback"), board.names()) == (1, ["0"])


@pytest.mark.parametrize("ending", ["", "pool.shutdown(wait=False)", "del pool", "sys.exit()"])
def test_queued_jobs_finish_when_the_interpreter_exits(scripts, board, kind, ending):
    scripts.run(
        f"""
        pool = jd.{kind}(2)
        for number in range(20):
            pool.submit(work, number).add_done_callback(lambda future: future.result())
        {ending}
        """,
        top="def work(number): board.note(number)",
    )
    assert sorted(map(int, board.names())) == list(range(20))


def test_a_worker_that_starts_after_the_script_has_ended_still_has_its_functions(scripts, board):
    scripts.run(
        """
        pool = jd.ProcessPool(1, max_tasks_per_child=1)
        for number in range(3):
            pool.submit(work, number)
        """,
        top="def work(number): board.note(number)",
    )
    assert board.names() == ["0", "1", "2"]


def test_no_job_is_taken_once_the_interpreter_exits(scripts, kind):
    output = scripts.run(f"""
        import atexit
        pool = jd.{kind}(1)
        @atexit.register
        def late():
            for call in (lambda: pool.submit(int), jd.{kind}):
                try:
                    call()
                except RuntimeError:
                    print("refused")
    """)
    assert output.split() == ["refused"] * 2


@pytest.mark.parametrize("method", ["forkserver", "spawn", "fork"])
def test_a_killed_parent_leaves_no_process_and_no_shared_memory(scripts, board, method):
    process = scripts.start(f"""
        pool = jobs.ready(jd.ProcessPool(3, multiprocessing.get_context({method!r})))
        pool.submit(jobs.resist, board)
        pool.submit(jobs.keep_gil, board, 100)
        time.sleep(100)
    """)
    board.started("resist"), board.started("gil")
    maps = [Path(f"/proc/{pid}/maps").read_text() for pid in session_of(process.pid)]
    shared = [line for line in "".join(maps).splitlines() if line.split()[1] == "rw-s"]
    assert shared
    # Memory without a name goes with its last user.
    assert all(line.endswith("(deleted)") for line in shared)
    process.kill()
    scripts.finish(process)


def test_workers_have_no_network_socket():
    with jd.ProcessPool(1) as pool:
        pid = pool.submit(os.getpid).result()
        links = {os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir()}
        rows = Path("/proc/net/unix").read_text().splitlines()
        local = {f"socket:[{row.split()[6]}]" for row in rows}
    assert set() < {link for link in links if link.startswith("socket:")} <= local


def test_workers_outlive_the_thread_that_made_their_pool(make_killable_pool):
    made = []

    def make():
        pool = make_killable_pool(1)
        made.extend([pool, pool.submit(os.getpid).result()])

    thread = threading.Thread(target=make)
    thread.start()
    thread.join()
    until(lambda: not os.path.exists(f"/proc/self/task/{thread.native_id}"))
    pool, pid = made
    assert pool.submit(os.getpid).result() == pid


def test_a_forked_child_cannot_use_the_old_pool_but_can_make_one(scripts, board, kind):
    output = scripts.run(f"""
        pool = jd.{kind}(2)
        gate = board.occupy(pool)
        busy = [pool.submit(jobs.square, number) for number in range(2000)]
        if not os.fork():
            for call in (lambda: pool.submit(int), gate.result, gate.cancel, pool.stats):
                try:
                    call()
                except jd.ClosedError as error:
                    print("fork" in str(error))
            pool.shutdown()
            with jd.{kind}(1) as own:
                print(own.submit(jobs.square, 3).result())
            sys.exit()
        print(os.wait()[1])
        board.open("gate")
        print(gate.result(), sum(future.result() for future in busy), pool.stats().crashes)
        print(pool.submit(jd.current_executor).result() in pool.get_state())
        pool.add_executor("later")
        pool.remove_executor("worker-0"), pool.remove_executor("worker-1")
        print(pool.submit(jd.current_executor).result())
    """)
    assert output.split() == [*["True"] * 4, "9", "0", "gate", "2664667000", "0", "True", "later"]


def test_a_child_forked_while_a_worker_starts_does_not_hide_that_workers_death(scripts):
    output = scripts.run("""
        import logging
        logging.disable()
        is_starting, has_forked = threading.Event(), threading.Event()
        class Slow:
            def __reduce__(self):
                is_starting.set()
                has_forked.wait()
                return int, ()
        with jd.ProcessPool(1, None, jobs.remember, [Slow()]) as pool:
            is_starting.wait()
            if not (child := os.fork()):
                signal.pause()
            has_forked.set()
            pool.submit(os._exit, 3).exception(10)
        os.kill(child, signal.SIGKILL)
        print("seen")
    """)
    assert output == "seen"


def test_a_forked_child_does_not_keep_workers_alive(scripts, board):
    process = scripts.start("""
        board.occupy(pool := jd.ProcessPool(1))
        if not os.fork():
            print("forked")
        time.sleep(100)
    """)
    assert process.stdout.readline() == "forked\n"
    process.kill()
    until(lambda: not jobs.is_alive(board.started("gate").pid))


def test_a_multiprocessing_child_may_leave_its_pool_open(scripts, board, kind):
    scripts.run(
        """
        child = multiprocessing.get_context("spawn").Process(target=leave_open)
        child.start()
        child.join()
        """,
        top=f"""
        def leave_open():
            global pool
            pool = jd.{kind}(1)
            pool.submit(jobs.note, board, "done")
        """,
    )
    assert board.names() == ["done"]


def test_ended_pools_leave_no_file_or_thread(scripts, kind):
    scripts.run(f"""
        def held():
            return [len(os.listdir(f"/proc/self/{{what}}")) for what in ("fd", "task")]
        def use(number):
            with jd.{kind}(2, journal="results") as pool:
                future = pool.options(key=number).submit(jobs.hold, board, number)
                future.add_done_callback(id)
                board.started(number)
                future.kill()
                board.open(number)
            return pool
        use(0)
        files, _ = held()
        kept = use(1), use(2)
        jobs.until(lambda: held()[0] <= files, 5)
        jobs.until(lambda: held()[1] == 1)
    """)


def test_an_idle_pool_sleeps(make_pool):
    def switches():
        threads = (each for each in threading.enumerate() if each not in before and not each.daemon)
        paths = (Path(f"/proc/self/task/{each.native_id}/status") for each in threads)
        return [path.read_text().split("voluntary_ctxt_switches")[1:] for path in paths]

    def is_quiet():
        earlier = switches()
        time.sleep(0.3)
        return earlier and earlier == switches()

    if make_pool.kind not in (jd.ThreadPool, jd.ProcessPool):
        pytest.skip("its back end has threads of its own")
    before = threading.enumerate()
    pool = jobs.ready(make_pool(2))
    pool.submit(time.sleep, 0.01).add_done_callback(id)
    until(is_quiet)
