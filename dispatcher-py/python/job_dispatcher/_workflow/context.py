"""What a worker is given."""

import enum
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

from .._native import Line, Result
from .work import UnitId, Work, Worker, steps_of


class TaskRole(enum.Enum):
    """What a unit is to its job."""

    NORMAL = "normal"
    REDUCTION = "reduction"
    CONTROLLER = "controller"


ROLES = tuple(TaskRole)


@dataclass(frozen=True, slots=True)
class Message:
    """What a unit sent to the controller, and in which of its attempts."""

    id: UnitId
    attempt: int
    value: Any


class Context:
    """One attempt's view of its job.

    Attributes:
        role: What this unit is to the job.
        unit_id: This unit's ID.
    """

    __module__ = "job_dispatcher"
    __slots__ = ("_line", "_results", "role", "unit_id")

    def __init__(
        self, line: Line, role: TaskRole, unit_id: UnitId, results: list[Any] | None
    ) -> None:
        self._line = line
        self.role = role
        self.unit_id = unit_id
        self._results = results

    @property
    def dependency_results(self) -> list[Any]:
        """The values of `depends_on` in order; then a reduction's items, or the item before."""
        if self._results is None:
            self._results = list(self._line.request("dependencies"))
        return self._results

    @property
    def attempt(self) -> int:
        """Which attempt this is, from 1."""
        attempt: int = self._line.request("attempt")
        return attempt

    @property
    def cancelled(self) -> bool:
        """Whether the job no longer wants this unit. A long one on a thread should then return."""
        return bool(self._line.request("cancelled"))

    def schedule_work(self, work: Work) -> None:
        """Adds work to the job. It starts at once, and is forgotten if this attempt fails.

        Raises:
            ValueError: For a cycle, or an unknown or repeated ID. None of `work` runs.
            ClosedError: If this unit has been cancelled.
        """
        self._line.request(("schedule", steps_of(work)))

    def send(self, message: object) -> None:
        """Sends `message` to the controller's `events()`, if the job has a controller."""
        self._line.request(("send", message))

    def report_progress(self, fraction: float, message: str | None = None) -> None:
        """Says how far this attempt has come, from 0 to 1. The controller speaks for the job."""
        if not isinstance(fraction, Real):
            raise TypeError(f"fraction must be a number, not {type(fraction).__name__}")
        self._line.request(("progress", float(fraction), None if message is None else str(message)))

    def results(self) -> Iterator[Result]:
        """For the controller only: each other unit's result, once, as it ends.

        It stops when no other unit is unfinished, and raises CancelledError if the job has ended.
        Messages in between are dropped.
        """
        results: Iterator[Result] = self._line.request("results")
        return results

    def events(self) -> Iterator[Result | Message]:
        """As `results`, with each message in between."""
        events: Iterator[Result | Message] = self._line.request("events")
        return events

    def __repr__(self) -> str:
        return f"<Context of {self.role.value} unit {self.unit_id!r}>"


def run_unit(
    line: Line,
    worker: "Worker | bytes",
    role: int,
    unit_id: UnitId,
    input: Any,
    is_deferred: bool,
    *results: Any,
) -> Any:
    """One attempt at a unit. For another process, the job's worker comes pickled."""
    call: Worker = pickle.loads(worker) if isinstance(worker, bytes) else worker
    return call(Context(line, ROLES[role], unit_id, None if is_deferred else [*results]), input)
