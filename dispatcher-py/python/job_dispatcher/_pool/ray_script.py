"""Gives the script's functions globals that last, on an actor that cannot import the script.

Each pickle of such a function brings its own copy of the globals that it uses, so a job would not
find what the initializer had stored in one. An actor therefore keeps those that its initializer
uses, and any that a job assigns, and puts them in place of the copies that arrive.
"""

import sys
from types import FunctionType
from typing import Any

_Globals = dict[str, Any]

_kept: _Globals = {}
# The copies that have arrived for the running job, and what each held at first.
_in_use: list[tuple[_Globals, _Globals]] = []


def _nothing() -> None:
    pass


class WithGlobals:
    """Unpickles as `value`."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        # Within one pickle, functions of one module share one copy. This one leads to it.
        anchor = FunctionType(_nothing.__code__, vars(sys.modules["__main__"]))
        return arrive, (anchor, self._value)


def arrive(anchor: FunctionType, value: object) -> object:
    """Puts the kept globals among those of `anchor`, and returns `value`."""
    arrived = anchor.__globals__
    arrived.update(_kept)
    _in_use.append((arrived, dict(arrived)))
    return value


def keep_globals(*, only_assigned: bool) -> None:
    """Called when the initializer or a job has ended."""
    while _in_use:
        now, before = _in_use.pop()
        for name, value in now.copy().items():
            # The script's functions come with each job, bound to that job's copy.
            if isinstance(value, FunctionType) and value is before.get(name):
                continue
            if not only_assigned or name not in before or value is not before[name]:
                _kept[name] = value
