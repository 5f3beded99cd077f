"""A submitted job."""

import concurrent.futures
import enum
import time
from typing import Any, NamedTuple

from .._native import JobHandle, Submitter
from .._pool.future import Future
from .context import ROLES, TaskRole
from .work import Job, UnitId, steps_of

_REDRAW_SECONDS = 0.1


class Status(enum.StrEnum):
    """Where a job or a unit stands. Each is equal to its name in lower case."""

    PENDING = "pending"
    RUNNING = "running"
    COMPLETED = "completed"
    FAULTED = "faulted"
    ABORTED = "aborted"


class Progress(NamedTuple):
    """How far a job has come, in units other than the controller.

    `fraction` includes what running units have reported, or is what the controller has reported.
    `message` is the latest text that came with a report.
    """

    done: int
    total: int
    completed: int
    faulted: int
    aborted: int
    fraction: float
    message: str | None


class UnitInfo(NamedTuple):
    """Where one unit stands. `fraction` and `message` are what its running attempt has reported."""

    id: UnitId
    role: TaskRole
    status: Status
    attempt: int
    fraction: float
    message: str | None


class JobRun(Future[Any]):
    """The future of a job, as `submit_job` gives it."""

    __module__ = "job_dispatcher"
    _handle: JobHandle

    def status(self) -> Status:
        """Where the job stands."""
        return Status(self._handle.status())

    def progress(self) -> Progress:
        """How far the job has come. Its total grows as work is scheduled."""
        return Progress(*self._handle.progress())

    def units(self) -> list[UnitInfo]:
        """Where each unit stands, in the order that they joined the job."""
        return [
            UnitInfo(id, ROLES[role], Status(status), attempt, fraction, message)
            for id, role, status, attempt, fraction, message in self._handle.units()
        ]

    def running(self) -> bool:
        """Whether the job has started, and not ended."""
        return self.status() is Status.RUNNING

    def cancel(self) -> bool:
        """Ends the job, even a running one, and stops its units. Returns whether it is aborted."""
        return self._handle.cancel() or self.cancelled()

    kill = cancel

    def wait(self, timeout: float | None = None, *, progress: bool = False) -> bool:
        """Waits up to `timeout` seconds for the job to end, in any way. Returns whether it has.

        With `progress`, it shows a progress bar meanwhile.
        """
        if not progress:
            try:
                self.exception(timeout)
            except (TimeoutError, concurrent.futures.CancelledError):
                return self.done()
            return True

        from tqdm.auto import tqdm

        end = time.monotonic() + (float("inf") if timeout is None else timeout)
        now = self.progress()
        with tqdm(total=now.total, initial=now.done, unit="unit") as bar:
            while True:
                is_done = self.wait(min(_REDRAW_SECONDS, end - time.monotonic()))
                now = self.progress()
                bar.total = now.total
                bar.update(now.done - bar.n)
                bar.set_postfix_str(now.message or "")
                if is_done or time.monotonic() >= end:
                    return is_done


def start_job(entrance: Submitter, job: Job) -> JobRun:
    """Starts `job` on a pool, or on a view of one."""
    if not isinstance(job, Job):
        raise TypeError(f"submit_job takes a Job(worker, work), not {type(job).__name__}")
    work = None if job.work is None else steps_of(job.work)
    controller = None if job.controller is None else job.controller._fields
    return JobHandle.submit(entrance, JobRun, job.worker, work, controller, job.timeout)
