"""Calls, values and errors in the forms that Ray carries fastest.

They are pickled here and not by Ray, so that a call is a copy made at `submit`, and so that what
cannot be pickled or unpickled is one job's error.
"""

import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import ray

from . import ray_script
from .ray_functions import FunctionPickles
from .wire import Encoder, unwrap_error

# A buffer of this size is used where it lies in the object store, so it is read-only. A smaller
# one is copied, and can be written to as in any other pool.
_SHARED = 1 << 20
# Ray sends anything larger through the object store.
_INLINE = 100_000
# These need none of the care that `Encoder` takes.
_SCALARS = frozenset({type(None), bool, int, float})

WrappedError = tuple[bytes, str, bool]


class Failed(NamedTuple):
    """An error, in place of a value."""

    error: WrappedError


class WithReferences(NamedTuple):
    """Holds object references or actor handles, which only Ray's own pickler keeps alive."""

    value: Any


Message = bytes | list[Any] | WithReferences | Failed


def check_connected() -> None:
    """Comes before any call to Ray, since most would otherwise start a cluster."""
    if not ray.is_initialized():
        raise RuntimeError(
            "this process is not connected to Ray: call ray.init() before you make a RayPool, "
            "and ray.shutdown() only after the pool has shut down"
        )


def _has_references(data: bytes) -> bool:
    # The two names as a pickle spells them, after their length, so that plain text is not taken.
    return b"\x8c\x09ObjectRef" in data or b"\x8c\x09ray.actor" in data


class Courier(Encoder):
    """Makes messages."""

    def pack(self, value: object) -> Message:
        """A message that may share memory with `value`."""
        if type(value) in _SCALARS:
            return pickle.dumps(value)
        data, *buffers = self.dumps(value)
        assert isinstance(data, bytes)
        if _has_references(data):
            return WithReferences(self._for_ray(value))
        if not buffers and len(data) < _INLINE:
            return data
        views = [pickle.PickleBuffer(part).raw() for part in buffers]
        parts = [bytes(v) if len(v) < _SHARED else pickle.PickleBuffer(v) for v in views]
        return [pickle.PickleBuffer(data), *parts]

    def _for_ray(self, value: object) -> object:
        return value

    def seal(self, value: object) -> "bytes | ray.ObjectRef[Message]":
        """A message that no later change to `value` reaches."""
        message = self.pack(value)
        if isinstance(message, bytes):
            return message
        check_connected()
        return ray.put(message)

    def failure(self, error: BaseException, *, is_final: bool) -> Failed:
        """`error` with its traceback. If it `is_final`, no retry would help."""
        return Failed(self.wrap_error(error, is_final))


class CallCourier(Courier):
    """Makes messages for an actor to run, in which the script's functions find its globals."""

    def __init__(self) -> None:
        super().__init__()
        self._functions = FunctionPickles()

    def seal_call(self, function: object, args: tuple[object, ...], kwargs: object) -> object:
        """As `seal` of the three."""
        stand_in = self._functions.stand_in(function)
        if stand_in is not function and not kwargs and _SCALARS.issuperset(map(type, args)):
            return pickle.dumps((stand_in, args, None))
        return self.seal((stand_in, args, kwargs))

    def dumps_by_value(
        self, obj: object, keeps_inside: Callable[[pickle.PickleBuffer], bool] | None = None
    ) -> bytes:
        return super().dumps_by_value(ray_script.WithGlobals(obj), keeps_inside)

    def _for_ray(self, value: object) -> object:
        return ray_script.WithGlobals(value)

    def pickle_whole(self, worker: object) -> object:
        """A job's worker as `bytes`, for all its units; or itself, if Ray must pickle it."""
        data = self.dumps_by_value(worker)
        return worker if _has_references(data) else data


def unpack(message: "Message | ray.ObjectRef[Message]") -> Any:
    """The value of `Courier.pack` or `Courier.seal`. It raises the error of `Courier.failure`."""
    if isinstance(message, bytes):
        return pickle.loads(message)
    if isinstance(message, list):
        data, *parts = message
        buffers = [bytearray(part) if isinstance(part, bytes) else part for part in parts]
        return pickle.loads(data, buffers=buffers)
    if isinstance(message, WithReferences):
        return message.value
    if isinstance(message, Failed):
        raise unwrap_error(message.error)[0]
    return unpack(ray.get(message))
