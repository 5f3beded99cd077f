"""`simulate`, `executors_needed`, and the `Simulation` that presents a run."""

import math
from collections.abc import Iterable, Mapping
from datetime import timedelta
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from .. import _native
from . import columns

if TYPE_CHECKING:
    from matplotlib.figure import Figure, SubFigure

Policy: TypeAlias = Literal["deadline", "priority", "fifo"]
Waits: TypeAlias = Mapping[int, float | timedelta]

_PERCENTILES = {"p50": 50.0, "p90": 90.0, "p99": 99.0, "longest": 100.0}


def simulate(
    arrive: Iterable[Any],
    duration: Iterable[Any],
    priority: Iterable[Any] | None = None,
    *,
    executors: int | Iterable[float],
    max_wait: Waits | None = None,
    policy: Policy = "deadline",
    capacity: int | None = 1,
) -> "Simulation":
    """Runs jobs through the real scheduling code, in virtual time.

    The columns are lists, NumPy arrays or pandas columns, with a row for each job, in any order.
    Numbers may be in any one unit; beside datetimes or timedeltas they are seconds.

    `executors` is a count or a list of speeds. Each runs one job at a time, for `duration / speed`,
    and holds up to `capacity` jobs, the running one included; the rest wait in one backlog.
    `policy` picks the next job, and under each policy `max_wait` says which jobs were late.
    """
    arrivals, numbers = _read(arrive, duration, priority)
    pool = list(executors) if isinstance(executors, Iterable) else executors
    outcome = _native.Outcome(numbers, pool, columns.read_waits(max_wait), policy, capacity)
    return Simulation(outcome, arrivals, policy)


def executors_needed(
    arrive: Iterable[Any],
    duration: Iterable[Any],
    priority: Iterable[Any] | None,
    *,
    max_wait: Waits,
) -> int:
    """A count of executors with which no job is late, while some job is with one fewer.

    It is at least 1. The arguments are those of `simulate`, whose defaults apply.
    """
    _, numbers = _read(arrive, duration, priority)
    return _native.count_executors(numbers, columns.read_waits(max_wait))


def _read(arrive: Any, duration: Any, priority: Any) -> tuple[columns.Column, list[Any]]:
    arrivals = columns.read(arrive, "arrive")
    durations = columns.read(duration, "duration").numbers
    priorities = None if priority is None else columns.read(priority, "priority").numbers
    return arrivals, [arrivals.numbers, durations, priorities]


class Simulation:
    """What `simulate` found. It prints as a table.

    Its columns have a value for each job, in the order of the rows given. They are lists if
    `arrive` was one, and arrays if it was an array or a pandas column.
    """

    def __init__(self, outcome: _native.Outcome, arrivals: columns.Column, policy: Policy) -> None:
        self._outcome = outcome
        self._policy = policy
        self._gives_lists = isinstance(arrivals.numbers, list)
        self._origin = arrivals.origin
        self._delayed = arrivals.delayed

    def _column(self, packed: bytearray, code: Literal["d", "q"]) -> Any:
        if self._gives_lists:
            return memoryview(packed).cast(code).tolist()
        import numpy as np

        return np.frombuffer(packed, code)

    @cached_property
    def start(self) -> Any:
        """When each job started: datetimes or timedeltas if `arrive` held those, else floats."""
        if self._delayed:
            return self._delayed(self._column(self._outcome.wait(), "d"))
        return self._column(self._outcome.start(), "d")

    @cached_property
    def wait(self) -> Any:
        """How long each job waited, as floats: seconds, if the columns held times."""
        return self._column(self._outcome.wait(), "d")

    @cached_property
    def executor(self) -> Any:
        """The index of the executor that ran each job."""
        return self._column(self._outcome.executor(), "q")

    @property
    def late(self) -> dict[int, int]:
        """How many jobs of each priority started after their deadline, zeros too."""
        return self._outcome.late

    @property
    def utilisation(self) -> float:
        """The executors' busy share, 0 to 1, from the first arrival to the last finish."""
        return self._outcome.utilisation

    def wait_percentile(self, percent: float, priority: int | None = None) -> float:
        """A percentile, 0 to 100, of the waits of one class or of all jobs; NaN without jobs."""
        return self._outcome.wait_percentile(percent, priority)

    def plot(
        self, path: str | PathLike[str] | None = None, *, figure: "Figure | SubFigure | None" = None
    ) -> "Figure":
        """Draws each class's waits against its promise, and the queue over time.

        With `path` it saves the picture there. Without, it makes a pyplot figure, which a notebook
        or `plt.show()` shows. It draws on `figure` if given one. Needs the extra `plot`.
        """
        try:
            from .picture import plot
        except ModuleNotFoundError as error:
            error.add_note("Simulation.plot needs: pip install 'job-dispatcher[plot]'")
            raise
        return plot(self._outcome, self._origin, self._headline(), path, figure)

    def _headline(self) -> str:
        jobs, executors = len(self._outcome), self._outcome.executors
        return (
            f"{jobs:,} job{'s' * (jobs != 1)} on {executors:,} executor{'s' * (executors != 1)}, "
            f'policy "{self._policy}": {sum(self.late.values()):,} late, '
            f"utilisation {self.utilisation:.0%}"
        )

    def __repr__(self) -> str:
        promises = self._outcome.max_wait or {}
        summary = self._outcome.summary(list(_PERCENTILES.values()))
        rows = [["priority", "max_wait", "jobs", "late", *_PERCENTILES]]
        for priority, late in self.late.items():
            jobs, waits = summary.get(priority, (0, [math.nan] * len(_PERCENTILES)))
            promise = _figure(promises.get(priority, math.nan))
            rows.append([str(priority), promise, f"{jobs:,}", f"{late:,}", *map(_figure, waits)])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.rjust, row, widths)) for row in rows)
        return "\n".join([self._headline(), *lines])


def _figure(time: float) -> str:
    if math.isnan(time):
        return "-"
    return f"{time:,.0f}" if time >= 1000 else f"{time:.4g}"
