"""Turns the columns that users have into the plain numbers that the extension reads.

NumPy is imported only for a column that came from it, or from a library that is built on it.
"""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any


@dataclass(frozen=True)
class Column:
    numbers: Any
    """A list, or a contiguous array of 64-bit numbers. Times and spans are in seconds."""
    origin: Any = None
    """For datetimes, the one that is at 0 seconds."""
    delayed: Callable[[Any], Any] | None = None
    """For datetimes and timedeltas, adds a number of seconds to each."""


def read(values: Any, name: str) -> Column:
    """The column `name`, which is "arrive", "duration" or "priority"."""
    if hasattr(values, "__array__"):
        return _read_array(values, name)
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise TypeError(
            f"{name} must be a column, such as a list, a NumPy array or a pandas Series, "
            f"not {type(values).__name__}"
        )
    items = values if type(values) is list else list(values)
    if items and all(map(_is_numpy_time, items)):
        return _read_array(items, name)
    return _read_list(items, name)


def read_waits(max_wait: Any) -> Any:
    """`max_wait` with NumPy's spans in seconds: `float` would read them in their own unit."""
    if not isinstance(max_wait, Mapping):
        return max_wait
    return {
        priority: _seconds(wait) if _is_numpy_time(wait) else wait
        for priority, wait in max_wait.items()
    }


def _is_numpy_time(value: Any) -> bool:
    return hasattr(value, "dtype") and value.dtype.kind in "mM"


def _seconds(spans: Any) -> Any:
    import numpy as np

    return spans / np.timedelta64(1, "s")


def _missing(name: str, row: int) -> ValueError:
    return ValueError(f"row {row}: {name} is missing: drop that row, or fill it in")


def _read_array(values: Any, name: str) -> Column:
    import numpy as np

    # NumPy has no time zones. Asked for datetime64, pandas gives such a column in UTC.
    zoned = hasattr(getattr(values, "dtype", None), "tz")
    array = np.asarray(values, dtype=f"datetime64[{values.dtype.unit}]" if zoned else None)
    if array.ndim != 1:
        raise TypeError(f"{name} must have one dimension, not {array.ndim}")
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise _missing(name, int(np.argmax(values.mask)))
    kind = array.dtype.kind
    if kind in "biuf":
        wanted = np.int64 if name == "priority" and kind == "i" else np.float64
        return Column(np.require(array, wanted, ["C_CONTIGUOUS", "ALIGNED"]))
    if kind not in "mM" or not len(array):
        return read(array.tolist(), name)
    if name == "priority" or (name == "duration" and kind == "M"):
        raise TypeError(f"{name} cannot be a column of {array.dtype}")
    if (missing := np.isnat(array)).any():
        raise _missing(name, int(np.argmax(missing)))

    times = (getattr(values, "array", values) if zoned else array).copy()

    def delayed(seconds: Any) -> Any:
        return times + np.rint(seconds * 1e6).astype("timedelta64[us]")

    if kind == "m":
        return Column(_seconds(array), delayed=delayed)
    first = array.argmin()
    return Column(_seconds(array - array[first]), times[first], delayed)


def _read_list(items: list[Any], name: str) -> Column:
    first = items[0] if items else None
    if isinstance(first, str):
        raise TypeError(f"row 0: {name} is the text {first!r:.40}: parse the column first")
    if isinstance(first, timedelta | datetime) and first != first:
        raise _missing(name, 0)
    if isinstance(first, timedelta) and name != "priority":
        spans = _all_of_a_kind(items, name, "a timedelta", lambda item: isinstance(item, timedelta))
        return Column(
            [span / timedelta(seconds=1) for span in spans],
            delayed=lambda seconds: _later(spans, seconds),
        )
    if isinstance(first, datetime) and name == "arrive":
        return _read_datetimes(items)
    return Column(items)


def _read_datetimes(items: list[datetime]) -> Column:
    zone = items[0].tzinfo
    times = _all_of_a_kind(
        items,
        "arrive",
        f"a datetime {'with' if zone else 'without'} a time zone",
        lambda item: isinstance(item, datetime) and (item.tzinfo is None) == (zone is None),
    )
    # Within one zone Python subtracts wall-clock times, which is wrong when the clocks change.
    times = [time.astimezone(UTC) for time in times] if zone else times
    origin = min(times)

    def local(time: datetime) -> datetime:
        return time.astimezone(zone) if zone else time

    return Column(
        [(time - origin) / timedelta(seconds=1) for time in times],
        local(origin),
        lambda seconds: list(map(local, _later(times, seconds))),
    )


def _later(times: list[Any], seconds: list[float]) -> list[Any]:
    return [time + timedelta(seconds=delay) for time, delay in zip(times, seconds, strict=True)]


def _all_of_a_kind(
    items: list[Any], name: str, kind: str, belongs: Callable[[Any], bool]
) -> list[Any]:
    """A copy of `items`, which must all be like the first."""
    for row, item in enumerate(items):
        # NaT and NaN differ from themselves.
        if item is None or (isinstance(item, datetime | float) and item != item):
            raise _missing(name, row)
        if not belongs(item):
            raise TypeError(f"row {row}: {name} must be {kind}, as row 0 is, not {item!r}")
    return items.copy()
