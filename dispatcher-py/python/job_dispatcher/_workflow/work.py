"""Describing a job: units, their composites, and the job itself."""

import itertools
import os
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from datetime import timedelta
from operator import index
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from .context import Context

UnitId: TypeAlias = str | int
Worker: TypeAlias = "Callable[[Context, Any], Any]"
# A unit without an ID goes by a tag, which means the same in any process.
_Name: TypeAlias = UnitId | tuple[int]


def _restart_tags() -> None:
    global _tags
    _tags = zip(itertools.count(int.from_bytes(os.urandom(8)) >> 2))


_tags: "zip[tuple[int]]"
_restart_tags()
os.register_at_fork(after_in_child=_restart_tags)


class WorkUnit:
    """One call of a worker, as `worker(ctx, input)`.

    Args:
        input: The worker's second argument.
        id: A string or an integer, unique in the job. Without one it gets "#0", "#1" and so on from
            its position, and is never skipped when the job resumes.
        depends_on: The units, or their IDs, that must succeed first.
        worker: Called in place of the job's.
    """

    __module__ = "job_dispatcher"
    __slots__ = ("_fields",)

    def __init__(
        self,
        input: Any = None,
        *,
        id: UnitId | None = None,
        depends_on: "Iterable[WorkUnit | UnitId]" = (),
        worker: "Worker | None" = None,
    ) -> None:
        if worker is not None:
            _check_worker(worker)
        names: tuple[_Name, ...] = ()
        if depends_on is not names:
            is_one = isinstance(depends_on, str | int | WorkUnit)
            names = tuple(map(_name_of, [depends_on] if is_one else depends_on))
        self._fields = (input, worker, next(_tags) if id is None else _checked_id(id), names)

    @property
    def input(self) -> Any:
        """The worker's second argument."""
        return self._fields[0]

    @property
    def id(self) -> UnitId | None:
        """The ID that it was given, if any."""
        name = self._fields[2]
        return None if isinstance(name, tuple) else name

    def __repr__(self) -> str:
        return f"WorkUnit({self.input!r}, id={self.id!r})"


def _checked_id(id: Any, expected: str = "a unit's ID must be a string or an integer") -> UnitId:
    if isinstance(id, str):
        return id
    try:
        return index(id)
    except TypeError:
        raise TypeError(f"{expected}, not {type(id).__name__}") from None


def _name_of(dependency: object) -> _Name:
    if isinstance(dependency, WorkUnit):
        return dependency._fields[2]
    return _checked_id(dependency, "depends_on takes units or their IDs")


def _check_worker(worker: object) -> None:
    if not callable(worker):
        raise TypeError(f"worker must be a function of (ctx, input), not {type(worker).__name__}")


def _check_unit(unit: object, argument: str) -> None:
    if unit is not None and not isinstance(unit, WorkUnit):
        hint = f": write {argument}=WorkUnit(worker=...)" if callable(unit) else ""
        raise TypeError(f"{argument} must be a WorkUnit, not {type(unit).__name__}{hint}")


class _Composite:
    __slots__ = ("_head", "_items")
    _head: tuple[Any, ...]

    def __init__(self, items: "Iterable[Work]") -> None:
        self._items = tuple(items)
        _check_items(self._items)

    @property
    def items(self) -> "tuple[Work, ...]":
        """Its units and composites."""
        return self._items

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self._items)} items>"


class ParallelWork(_Composite):
    """Items that may run at once. Its value is its reduction's, or else the list of theirs.

    Args:
        items: Units and composites.
        reduction: A unit that runs after them, with their values in `ctx.dependency_results`.
    """

    __module__ = "job_dispatcher"
    __slots__ = ()

    def __init__(self, items: "Iterable[Work]", reduction: WorkUnit | None = None) -> None:
        _check_unit(reduction, "reduction")
        super().__init__(items)
        self._head = (len(self._items), reduction and reduction._fields)


class SequentialWork(_Composite):
    """Items that each get the value of the one before. Its value is the last one's."""

    __module__ = "job_dispatcher"
    __slots__ = ()

    def __init__(self, items: "Iterable[Work]") -> None:
        super().__init__(items)
        self._head = (len(self._items),)


Work: TypeAlias = WorkUnit | ParallelWork | SequentialWork


def _check_items(items: Iterable[object]) -> None:
    for kind in set(map(type, items)):
        if not issubclass(kind, Work):
            raise TypeError(
                f"work must be a WorkUnit, a ParallelWork or a SequentialWork, not {kind.__name__}"
            )


def steps_of(work: Work) -> list[tuple[Any, ...]]:
    """`work` written out flat, each composite before its items, so that no depth is too deep."""
    _check_items([work])
    steps: list[tuple[Any, ...]] = []
    unread = [work]
    while unread:
        item = unread.pop()
        if isinstance(item, WorkUnit):
            steps.append(item._fields)
        else:
            steps.append(item._head)
            unread += item._items[::-1]
    return steps


@dataclass(frozen=True, eq=False)
class Job:
    """A graph of work units, for a pool's `submit_job`. It can be submitted again and again.

    Args:
        worker: Called as `worker(ctx, input)` for every unit that has none of its own, in any role.
        work: What it starts with. Without a controller, the job's value is this work's.
        controller: The unit that receives every result. The job ends when it does, with its value.
        timeout: How many seconds the job may take, from its submission.
    """

    worker: Worker
    work: Work | None = None
    _: KW_ONLY
    controller: WorkUnit | None = None
    timeout: float | timedelta | None = None

    def __post_init__(self) -> None:
        _check_worker(self.worker)
        _check_items([] if self.work is None else [self.work])
        _check_unit(self.controller, "controller")
