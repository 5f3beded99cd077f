"""Rounds of mixed load, each of which checks that no job was lost, and none ran twice unasked."""

import itertools
import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import CancelledError, wait
from contextlib import suppress

import job_dispatcher as jd

PROMISES = {1: 0.01, 2: 0.1, 3: 1}
PATIENCE = 120


def die_some_time():
    """An initializer. The kill comes wherever the worker then is: in a job, a message or a wait."""
    timer = threading.Timer(random.uniform(0.2, 3), os.kill, (os.getpid(), signal.SIGKILL))
    timer.daemon = True
    timer.start()


def job(starts, number, behaviour, ballast):
    with open(starts, "ab", buffering=0) as file:
        file.write(b"%d\n" % number)
    if behaviour == "raise":
        raise LookupError(number)
    time.sleep({"quick": 0, "slow": 0.003, "stuck": 60}[behaviour])
    return number, ballast


def unit(ctx, number):
    if ctx.role is jd.TaskRole.CONTROLLER:
        ctx.schedule_work(jd.ParallelWork(jd.WorkUnit(n) for n in range(1, number + 1)))
        return sum(result.value for result in ctx.results())
    if number > 0:
        ctx.schedule_work(jd.WorkUnit(-number))
    return abs(number)


class PoolLoad:
    """Jobs of all sizes and classes, with errors, cancels, a workflow, and executors changing."""

    def __init__(self, kind, folder, *, keyed=False):
        self.rng, self.starts, self.keyed = random.Random(1), folder / "starts", keyed
        self.can_kill = kind is jd.ProcessPool
        folder.mkdir()
        self.pool = kind(
            2,
            initializer=die_some_time if self.can_kill else None,
            max_wait=None if keyed else PROMISES,
            journal=folder / "results" if keyed else None,
        )

    def submit(self, number, mixes_classes):
        rng = self.rng
        behaviour = rng.choices(("quick", "slow", "raise", "stuck"), (950, 30, 19, self.can_kill))[
            0
        ]
        retries = rng.choice((0, 0, 2))
        ballast = bytes(rng.choices((0, 3_000, 300_000), (90, 9, 1))[0])
        view = self.pool.options(
            priority=rng.choice(list(PROMISES)) if mixes_classes else 2,
            retries=retries,
            timeout=0.05 if behaviour == "stuck" else None,
            key=number if self.keyed else None,
        )
        return view.submit(job, self.starts, number, behaviour, ballast), retries, ballast

    def round(self):
        rng, pool = self.rng, self.pool
        self.starts.write_bytes(b"")
        mixes_classes, called_back = rng.random() < 0.5, threading.Semaphore(0)
        run = pool.options(retries=20, key="job" if self.keyed else None).submit_job(
            jd.Job(unit, controller=jd.WorkUnit(20))
        )
        jobs = [self.submit(number, mixes_classes) for number in range(500)]
        extra = pool.add_executor(speed=2)
        for future, *_ in rng.sample(jobs, 50):
            future.add_done_callback(lambda _: called_back.release())
            rng.choices((future.done, future.cancel, future.kill), (20, 29, 1))[0]()
        wait([future for future, *_ in jobs[:250]], PATIENCE)
        pool.remove_executor(extra)

        assert not wait([future for future, *_ in jobs], PATIENCE).not_done
        assert all(called_back.acquire(timeout=PATIENCE) for _ in range(50))
        assert run.result(PATIENCE) == 20 * 21
        starts = Counter(map(int, self.starts.read_bytes().split()))
        for number, (future, retries, ballast) in enumerate(jobs):
            assert starts[number] <= 1 + retries
            expected = CancelledError, LookupError, jd.ExecutorCrashedError, jd.JobTimeoutError
            with suppress(*expected):
                assert future.result() == (number, ballast)
                assert starts[number]
        for key in (*range(500), "job") if self.keyed else ():
            pool.forget(key)
        return len(jobs)

    def close(self):
        self.pool.shutdown()
        stats = self.pool.stats()
        assert stats.accepted == stats.completed + stats.failed + stats.cancelled
        return stats


class DispatcherLoad:
    """A journalled dispatcher whose workers fail jobs, and are declared dead while they work."""

    def __init__(self, folder):
        self.rng, self.ids = random.Random(2), itertools.count()
        self.dispatcher = jd.JobDispatcher(max_backlog=None, max_wait=PROMISES, journal=folder)

    def work(self, executor, completed):
        with suppress(jd.UnknownExecutorError):
            while lease := executor.start_next_job(timeout=0):
                if self.rng.random() < 0.005:
                    self.dispatcher.fail_executor(executor.id)
                with suppress(jd.StaleLeaseError):
                    if self.rng.random() < 0.2:
                        lease.fail()
                    else:
                        lease.complete()
                        completed.append(lease.job_id)

    def round(self):
        dispatcher, ended = self.dispatcher, []
        jobs = list(itertools.islice(self.ids, 3_000))
        for priority in PROMISES:
            dispatcher.dispatch_many(jobs[priority - 1 :: 3], priority=priority)
        ended += [job for job in self.rng.sample(jobs, 20) if dispatcher.cancel(job)]
        while dispatcher.get_backlog():
            executors = [jd.Executor(name, capacity=2) for name in "abc"]
            threads = [threading.Thread(target=self.work, args=(e, ended)) for e in executors]
            for executor, thread in zip(executors, threads, strict=True):
                dispatcher.add_executor(executor)
                thread.start()
            for thread in threads:
                thread.join()
            for name in dispatcher.get_state():
                dispatcher.remove_executor(name)
        assert sorted(ended + dispatcher.get_dead_jobs(clear=True)) == jobs
        return len(jobs)

    def close(self):
        self.dispatcher.close()
        return self.dispatcher.stats()
