"""The pool's side of one actor. Its pilot calls this, in `src/pool/actors.rs`."""

import re
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, RayActorError, RaySystemError, RayTaskError

from .._native import Line
from .base import Initializer
from .crew import Crew
from .ray_cluster import ActorOptions
from .ray_switchboard import Exchange, Extension
from .ray_wire import CallCourier, Courier, Failed, WrappedError, check_connected, unpack

# All in seconds. How long the pilot waits for placement before it asks whether it still should.
_GLANCE = 0.1
# An actor that the cluster could hold is given this long to start, before the log says so.
_PATIENCE = 5.0
# Ray may be unable to confirm a death, as when its head node is gone.
_BURIAL = 10.0

_Reply = tuple[Any, WrappedError | None]
_courier = Courier()


class ActorLostError(ConnectionError):
    """The actor has died, or cannot be reached. The message follows an executor's name."""

    @classmethod
    def from_ray(cls, cause: BaseException) -> "ActorLostError":
        words = str(cause) if ray.is_initialized() else "Ray was shut down before the pool"
        # Ray's account is a heading, an indented list of IDs, the cause, and then advice.
        words = re.sub(r"\A.*\n(\t.*\n)+", "", words)
        words = re.split(r"\. Some common causes|\n", words)[0]
        return cls(f"lost its actor ({words})")


@dataclass
class Launcher:
    """Starts one executor's actors."""

    options: ActorOptions
    env: dict[str, str]
    setup: tuple[Initializer | None, tuple[Any, ...]]
    exchange: Exchange
    crew: Crew

    def __call__(self, executor_id: str) -> "Actor":
        return Actor(self, executor_id)


class Actor:
    """One actor, from the request for it to its end. Its loss raises `ActorLostError`."""

    def __init__(self, launcher: Launcher, executor_id: str) -> None:
        self._launcher, self._executor_id = launcher, executor_id
        self._setup = CallCourier().seal(launcher.setup)
        self._handle = launcher.options.create_actor()
        self._run = self._handle.run
        self._placed = self._handle.prepare.remote(executor_id, launcher.env, sys.path)
        self._asked_at = time.monotonic()
        self._was_late = False
        self._extension: Extension | None = None
        self._next_request: Any = None

    def is_placed(self) -> bool:
        """Waits a moment for the cluster to start the actor."""
        try:
            check_connected()
            ray.get(self._placed, timeout=_GLANCE)
        except GetTimeoutError:
            self._was_late = self._was_late or self._report_if_late()
            return False
        except RayActorError as error:
            raise ActorLostError.from_ray(error) from error
        if self._was_late:
            self._log("info", "has been placed")
        return True

    def _report_if_late(self) -> bool:
        options = self._launcher.options
        if time.monotonic() - self._asked_at > _PATIENCE:
            state = f"has not been placed after {_PATIENCE:g} s"
        elif options.exceeds_cluster():
            state = "cannot be placed on this cluster yet"
        else:
            return False
        needs = options.needs() or "a node with a CPU"
        self._log("warning", f"{state}, and takes no jobs until it is: its actor needs {needs}")
        return True

    def _log(self, level: str, news: str) -> None:
        self._launcher.crew.log(level, self._executor_id, news, None)

    def initialize(self) -> _Reply:
        """Runs the initializer."""
        return self._call(self._handle.initialize, self._setup)

    def check(self) -> None:
        """Makes sure that it is alive."""
        try:
            check_connected()
            ray.get(self._handle.ping.remote())
        except BaseException as error:
            raise ActorLostError.from_ray(error) from error

    def run(self, call: object) -> _Reply:
        """Runs a job."""
        return self._call(self._run, call)

    def run_with_line(self, line: Line, call: object) -> _Reply:
        """Runs a job, and answers its requests meanwhile."""
        return self._call(self._handle.run_with_line, call, line)

    def _call(self, method: Any, call: object, line: Line | None = None) -> _Reply:
        try:
            check_connected()
            ended = method.remote(call) if line is None else self._converse(method, call, line)
            message = ray.get(ended)
        except (RayTaskError, RaySystemError) as error:
            # The actor's methods raise nothing, so Ray could not carry the call or its value.
            return None, _courier.wrap_error(getattr(error, "cause", error), True)
        except BaseException as error:  # It is SystemExit if Ray is shut down meanwhile.
            raise ActorLostError.from_ray(error) from error
        if isinstance(message, Failed):
            return None, message.error
        try:
            return unpack(message), None
        except BaseException as error:
            return None, _courier.wrap_error(error, True)

    def _converse(self, method: Any, call: object, line: Line) -> Any:
        """Starts a job, and returns the reference to its outcome once that is ready."""
        if self._extension is None:
            self._extension = self._launcher.exchange.connect()
            self._next_request = self._extension.switchboard.listen.remote(self._extension.number)
            ended = method.remote(call, self._extension)
        else:
            ended = method.remote(call)
        switchboard, number = self._extension
        while ray.wait([ended, self._next_request], fetch_local=False)[0] != [ended]:
            ticket, request = ray.get(self._next_request)
            answer: object
            try:
                answer = _courier.seal(line.request(unpack(request)))
            except BaseException as error:
                answer = _courier.failure(error, is_final=True)
            check_connected()
            self._next_request = switchboard.listen.remote(number, [ticket, answer])
        return ended

    def kill(self) -> None:
        """Kills the actor, from any thread. Ray then kills its process group."""
        # It fails only if the connection is gone, and the actor went with that.
        with suppress(Exception):
            check_connected()
            ray.kill(self._handle)

    def bury(self) -> None:
        """Kills the actor, and waits until it is dead."""
        self.kill()
        if self._extension is not None:
            with suppress(Exception):
                self._launcher.exchange.disconnect(self._extension)
        with suppress(Exception, SystemExit):
            while ray.is_initialized():
                ray.get(self._handle.ping.remote(), timeout=_BURIAL)
