"""Programs that own a journal in a process of their own, and report on standard output."""

import itertools
import os
import random
import resource
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

from job_dispatcher import ClosedError, Executor, JobDispatcher, JournalError

FULL_SIZE = os.environ.get("FAULTS") == "full"


@contextmanager
def running(program, *arguments):
    """Starts one of this file's programs, and at the end kills it."""
    command = [sys.executable, __file__, program.__name__, *map(str, arguments)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def reports(process):
    for line in process.stdout:
        word, *numbers = line.split()
        yield word, [int(number) for number in numbers]


def report(word, *numbers):
    """One write, so that neither a kill nor another thread splits it."""
    os.write(1, f"{word} {' '.join(map(str, numbers))}\n".encode())


def busy_service(path, seed):
    """Reports each change before it is tried and after it is acknowledged."""
    rng, ids = random.Random(seed), itertools.count(int(seed) * 1_000_000)
    executors = [Executor(name, capacity=1) for name in "ab"]
    report("opening")
    dispatcher = JobDispatcher(executors, max_backlog=None, journal=path, sync=rng.random() < 0.5)

    def work(executor):
        while lease := executor.start_next_job(timeout=None):
            if rng.random() < 0.3:
                lease.fail()
            else:
                report("ending", lease.job_id)
                lease.complete()
                report("ended", lease.job_id)

    for executor in executors:
        threading.Thread(target=work, args=(executor,)).start()
    while True:
        jobs = list(itertools.islice(ids, rng.choice([1, 1, 1, 5])))
        report("accepting", *jobs)
        if len(jobs) == 1:
            dispatcher.dispatch(jobs[0])
        else:
            dispatcher.dispatch_many(jobs)
        report("accepted", *jobs)
        if rng.random() < 0.3:
            report("ending", jobs[-1])
            if dispatcher.cancel(jobs[-1]):
                report("ended", jobs[-1])


def fill_the_disk(path, first_job, room):
    """Dispatches until a file size limit cuts a write short. Then waits, without closing."""
    dispatcher = JobDispatcher(max_backlog=None, journal=path)
    with open(os.path.join(path, "store", "0.jnl"), "rb") as log:
        used = len(log.read(1 << 20).rstrip(b"\0"))
    resource.setrlimit(resource.RLIMIT_FSIZE, (used + int(room), resource.RLIM_INFINITY))
    try:
        for job in itertools.count(int(first_job)):
            dispatcher.dispatch(job)
            report("accepted", job)
    except JournalError as error:
        assert "File too large" in str(error) and "reopen" in str(error), error
    try:
        dispatcher.dispatch(-1)
    except ClosedError:
        report("closed")
    sys.stdin.read()


def recover_from_a_full_disk(path):
    """Fails to make a journal and then to write to it, and each time opens it again."""
    no_limit = (resource.RLIM_INFINITY, resource.RLIM_INFINITY)

    def without_room(call):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, resource.RLIM_INFINITY))
        try:
            call()
        except JournalError:
            report("refused")
        resource.setrlimit(resource.RLIMIT_FSIZE, no_limit)

    without_room(lambda: JobDispatcher(journal=path))
    failed = JobDispatcher(max_backlog=None, journal=path)
    failed.dispatch_many(range(5))
    without_room(lambda: failed.dispatch_many(range(5, 1_000)))
    report("reopened", *JobDispatcher(journal=path).get_backlog())


def pass_jobs_through(path, count):
    """Reports its peak memory in KiB and the journal's size in bytes, ten times on the way."""
    worker = Executor("worker")
    dispatcher = JobDispatcher([worker], journal=path, sync=False)
    dispatcher.dispatch(-1, priority=1)
    for _ in range(10):
        for first in range(0, int(count) // 10, 99):
            dispatcher.dispatch_many(range(first, first + 99))
            for _ in range(99):
                worker.start_next_job().complete()
        report("used", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, *sizes(path))
    os.kill(os.getpid(), signal.SIGKILL)


def sizes(path):
    """The bytes in the database's logs, and in all else."""
    logs = rest = 0
    for folder, _, names in os.walk(path):
        for name in names:
            try:
                size = os.path.getsize(os.path.join(folder, name))
            except FileNotFoundError:
                continue
            logs, rest = (logs + size, rest) if name.endswith(".jnl") else (logs, rest + size)
    return logs, rest


def fork_a_meddler(path):
    """Its child tries everything, and exits normally. Then it goes on, and waits to be killed."""
    worker = Executor("worker")
    dispatcher = JobDispatcher([worker], journal=path)
    dispatcher.dispatch_many([1, 2, 3])
    lease, dropped = worker.start_next_job(), [worker.start_next_job()]
    if child := os.fork():
        report("exited", os.waitpid(child, 0)[1])
        lease.complete()
        dispatcher.dispatch(4)
        report("done")
        sys.stdin.read()
    calls = [
        lambda: dispatcher.dispatch(99),
        lambda: dispatcher.cancel(3),
        lambda: dispatcher.add_executor(Executor("other")),
        lambda: worker.assign_job(99),
        lambda: worker.start_next_job(timeout=None),
        lambda: JobDispatcher(journal=path),
        worker.execute_next_job,
        lease.complete,
    ]
    for call in calls:
        try:
            call()
        except JournalError:
            continue
        sys.exit("the child was let through")
    dropped.clear()
    dispatcher.close()
    with JobDispatcher(max_backlog=None, journal=f"{path}-child") as own:
        own.dispatch(5)


def fork_a_survivor(path):
    """Its child lives until standard input closes."""
    dispatcher = JobDispatcher(max_backlog=None, journal=path)
    dispatcher.dispatch(1)
    if os.fork():
        # Closing any descriptor of a file drops a process's record lock on it.
        open(os.path.join(path, "job-dispatcher.owner")).close()
        report("forked")
        time.sleep(60)
    sys.stdin.read()
    report("survived")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
