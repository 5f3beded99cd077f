"""Pickles a script's function once, for as long as nothing that its pickle holds can have changed.

Pickling one by value costs a tenth of a whole call through Ray.
"""

import functools
import pickle
import sys
from operator import is_
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from .ray_script import arrive
from .wire import Encoder, is_named

_LIMIT = 256
# In bytes. A larger constant would be kept alive here, and on every actor.
_SMALL = 4096
_CONSTANT = {type(None), bool, int, float, str, bytes, ModuleType}
_UNDEFINED = object()


@functools.lru_cache(_LIMIT)
def _names_in(code: CodeType) -> tuple[str, ...]:
    """Every global that `code` may use."""
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return (*code.co_names, *(name for each in inner for name in _names_in(each)))


def _ingredients(function: FunctionType, script: dict[str, Any]) -> list[object] | None:
    """All that its pickle is made from, or None if any of that could change in place."""
    found: list[object] = []
    functions = [function]
    for each in functions:
        if each.__globals__ is not script or each.__closure__ or each.__kwdefaults__ or vars(each):
            return None
        found += (each.__code__, each.__defaults__)
        used = [script.get(name, _UNDEFINED) for name in _names_in(each.__code__)]
        found += used
        for value in (*used, *(each.__defaults__ or ())):
            if value is _UNDEFINED or (type(value) in _CONSTANT and sys.getsizeof(value) < _SMALL):
                continue
            if not isinstance(value, FunctionType | type):
                return None
            if is_named(value, frozenset()):
                continue
            if isinstance(value, type):
                return None
            if value not in functions:
                functions.append(value)
    return found


class FunctionPickles:
    """Remembers the pickles of recent functions."""

    def __init__(self) -> None:
        self._known: dict[CodeType, tuple[list[object], object]] = {}

    def stand_in(self, function: object) -> object:
        """What unpickles as `function` is now, at the least cost. It may be `function` itself."""
        if not isinstance(function, FunctionType) or cloudpickle.list_registry_pickle_by_value():
            return function
        now = _ingredients(function, vars(sys.modules["__main__"]))
        if now is None:
            return function
        then, pickled = self._known.get(function.__code__, ([], None))
        if len(then) != len(now) or not all(map(is_, then, now)):
            if len(self._known) >= _LIMIT:
                self._known.clear()
            pickled = _Pickled(Encoder().dumps_by_value(function))
            self._known[function.__code__] = now, pickled
        return pickled


class _Pickled:
    """Unpickles as the function."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self._data,)


_unpickle = functools.lru_cache(_LIMIT)(pickle.loads)


def _load(data: bytes) -> object:
    function = _unpickle(data)
    return arrive(function, function)
