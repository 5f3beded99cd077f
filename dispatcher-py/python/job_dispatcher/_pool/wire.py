"""Pickling for workers and journals: by name what the other side can import, else by value."""

import io
import pickle
import sys
import traceback
from collections.abc import Callable
from concurrent.futures.process import _RemoteTraceback
from multiprocessing.reduction import ForkingPickler
from types import FunctionType
from typing import Any

import cloudpickle

_PROTOCOL = 5
# A smaller buffer stays inside the pickle, where it costs less than a part of its own.
_MIN_PART = 4096
_DEFINITIONS = (FunctionType, type)

Parts = list[bytes | pickle.PickleBuffer]
_BufferCallback = Callable[[pickle.PickleBuffer], bool] | None


class _ByNamePickler(pickle.Pickler):
    """The plain pickler, which is many times faster. It gives up where it would be wrong."""

    main_names: frozenset[str]
    named: dict[int, object]
    """The functions and classes that have passed, by `id`."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, _DEFINITIONS) and id(obj) not in self.named:
            # A connection would travel as a bare descriptor.
            is_connection = obj.__module__ == "multiprocessing.connection"
            if is_connection or not is_named(obj, self.main_names):
                raise pickle.PicklingError
            self.named[id(obj)] = obj
        return NotImplemented


class _ByValuePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle, except for what the worker has in its own import of the main module."""

    def __init__(
        self, file: io.BytesIO, keeps_inside: _BufferCallback, main_names: frozenset[str]
    ) -> None:
        self.main_names = main_names
        # One dict, since a chain of maps costs microseconds for each object.
        self.dispatch_table = dict(ForkingPickler._extra_reducers)  # type: ignore[attr-defined]
        for table in reversed(cloudpickle.Pickler.dispatch_table.maps):
            self.dispatch_table.update(table)
        super().__init__(file, _PROTOCOL, keeps_inside)

    def reducer_override(self, obj: Any) -> Any:
        if not isinstance(obj, _DEFINITIONS) or (
            obj.__module__ == "__main__" and is_named(obj, self.main_names)
        ):
            return NotImplemented
        return super().reducer_override(obj)


def is_named(obj: Any, main_names: frozenset[str]) -> bool:
    """Whether the other side finds a function or a class by its module and qualified name."""
    path = obj.__qualname__.split(".")
    found = sys.modules.get(obj.__module__)
    for name in path:
        found = getattr(found, name, None)
    return found is obj and (obj.__module__ != "__main__" or path[0] in main_names)


class Encoder:
    """Pickles for a side that has `main_names` in its own main module."""

    def __init__(self, main_names: frozenset[str] = frozenset()) -> None:
        self._main_names = main_names
        self._named: dict[int, object] = {}

    def name_of(self, fn: Callable[..., Any]) -> tuple[str, str] | None:
        """The module and the name under which the other side finds `fn`, if it does."""
        if "." in fn.__qualname__ or cloudpickle.list_registry_pickle_by_value():
            return None
        return (fn.__module__, fn.__qualname__) if is_named(fn, self._main_names) else None

    def dumps(self, obj: object) -> Parts:
        """A pickle, followed by the large buffers that were kept out of it."""
        if not cloudpickle.list_registry_pickle_by_value():
            file, buffers = io.BytesIO(), _Buffers()
            pickler = _ByNamePickler(file, _PROTOCOL, buffer_callback=buffers.keeps_inside)
            pickler.main_names, pickler.named = self._main_names, self._named
            try:
                pickler.dump(obj)
            except (pickle.PicklingError, AttributeError, TypeError):
                pass
            else:
                return [file.getvalue(), *buffers]
        buffers = _Buffers()
        return [self.dumps_by_value(obj, buffers.keeps_inside), *buffers]

    def dumps_by_value(self, obj: object, keeps_inside: _BufferCallback = None) -> bytes:
        """One pickle, which carries whatever the other side cannot import."""
        file = io.BytesIO()
        _ByValuePickler(file, keeps_inside, self._main_names).dump(obj)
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
    trace = _RemoteTraceback(f'\n"""\n{text}"""')  # type: ignore[arg-type]
    # Not by assignment, which a frozen dataclass refuses.
    BaseException.__setattr__(error, "__cause__", trace)
    return error, is_final
