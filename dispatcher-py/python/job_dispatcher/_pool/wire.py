"""Pickling for workers and journals: by name what the other side can import, else by value."""

import io
import pickle
import sys
import traceback
from collections import ChainMap
from collections.abc import Callable
from multiprocessing.reduction import ForkingPickler
from types import FunctionType
from typing import Any, ClassVar

import cloudpickle

_PROTOCOL = 5
# A smaller buffer stays inside the pickle, where it costs less than a part of its own.
_MIN_PART = 4096

Parts = list[bytes | pickle.PickleBuffer]


class RemoteTracebackError(Exception):
    """The traceback of an error in a worker, as the cause of that error here."""


class _ByValuePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle, except for what the worker has in its own import of the main module."""

    dispatch_table: ClassVar = ChainMap(
        cloudpickle.Pickler.dispatch_table,
        ForkingPickler._extra_reducers,  # type: ignore[attr-defined]
    )
    main_names: frozenset[str]

    def reducer_override(self, obj: object) -> object:
        if isinstance(obj, FunctionType | type) and is_named(obj, "__main__", self.main_names):
            return NotImplemented
        return super().reducer_override(obj)


def is_named(obj: Any, module: str, names: frozenset[str] | None = None) -> bool:
    """Whether `module` has `obj` under its qualified name, which starts with one of `names`."""
    if obj.__module__ != module:
        return False
    path = obj.__qualname__.split(".")
    found = sys.modules.get(module)
    for name in path:
        found = getattr(found, name, None)
    return found is obj and (names is None or path[0] in names)


class Encoder:
    """Pickles for a side that has `main_names` in its own main module."""

    def __init__(self, main_names: frozenset[str] = frozenset()) -> None:
        self._main_names = main_names

    def name_of(self, fn: Callable[..., Any]) -> tuple[str, str] | None:
        """The module and the name under which the other side finds `fn`, if it does."""
        module, name = fn.__module__, fn.__qualname__
        names = self._main_names if module == "__main__" else None
        if "." in name or cloudpickle.list_registry_pickle_by_value():
            return None
        return (module, name) if is_named(fn, module, names) else None

    def dumps(self, obj: object) -> Parts:
        """A pickle, followed by the large buffers that were kept out of it."""
        if not cloudpickle.list_registry_pickle_by_value():
            # The plain pickler is many times faster, and right unless it names what the other side
            # may lack, or copies a connection's bare descriptor.
            buffers = _Buffers()
            try:
                data = pickle.dumps(obj, _PROTOCOL, buffer_callback=buffers.keeps_inside)
            except (pickle.PicklingError, AttributeError, TypeError):
                pass
            else:
                if b"__main__" not in data and b"multiprocessing.connection" not in data:
                    return [data, *buffers]
        buffers = _Buffers()
        return [self.dumps_by_value(obj, buffers.keeps_inside), *buffers]

    def dumps_by_value(
        self, obj: object, keeps_inside: Callable[[pickle.PickleBuffer], bool] | None = None
    ) -> bytes:
        """One pickle, which carries whatever the other side cannot import."""
        file = io.BytesIO()
        pickler = _ByValuePickler(file, _PROTOCOL, keeps_inside)
        pickler.main_names = self._main_names
        pickler.dump(obj)
        return file.getvalue()

    def wrap_error(self, error: BaseException, is_final: bool) -> tuple[bytes, str, bool]:
        """An error as plain data, so that its traceback arrives even if the error cannot."""
        text = "".join(traceback.format_exception(error))
        try:
            return self.dumps_by_value(error), text, is_final
        except Exception as cause:
            reason = pickle.PicklingError(f"cannot pickle the job's {_summary(error)}: {cause}")
            return pickle.dumps(reason), text, True


class _Buffers(list[pickle.PickleBuffer]):
    def keeps_inside(self, buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < _MIN_PART:
            return True
        self.append(buffer)
        return False


def _summary(error: BaseException) -> str:
    return traceback.format_exception_only(error)[0].strip()


def loads(data: memoryview, *buffers: memoryview) -> object:
    """The object of `Encoder.dumps`."""
    return pickle.loads(data, buffers=buffers)


def unwrap_error(wrapped: tuple[bytes, str, bool]) -> tuple[BaseException, bool]:
    """The error of `Encoder.wrap_error`, and whether a retry is pointless."""
    data, text, is_final = wrapped
    try:
        error = pickle.loads(data)
    except Exception as cause:
        error, is_final = cause, True
        error.add_note("This came from unpickling the job's own error, which is shown above.")
    # Not by assignment, which a frozen dataclass refuses.
    BaseException.__setattr__(error, "__cause__", RemoteTracebackError(f'\n"""\n{text}"""'))
    return error, is_final
