"""Carries a running job's requests to its pool, and the answers back.

An actor cannot call the process that made it, and takes no call while its main thread runs a job.
So both sides call a third actor, which a pool starts with its first job that has a line.
"""

import asyncio
import functools
import itertools
import os
import threading
import uuid
from collections import defaultdict
from typing import Any, NamedTuple

import ray

from .ray_wire import Courier, check_connected, unpack

_OPTIONS = {
    "num_cpus": 0,
    "max_restarts": -1,
    "max_concurrency": 1_000_000,
    "enable_task_events": False,
}


class RayPoolSwitchboard:
    """Pairs requests with answers. Messages come in lists, so that Ray does not fetch them here."""

    def __init__(self) -> None:
        self._requests: defaultdict[int, asyncio.Queue[Any]] = defaultdict(asyncio.Queue)
        self._answers: dict[str, asyncio.Future[Any]] = {}

    async def ask(self, number: int, request: list[Any]) -> Any:
        """A job's side: waits for the answer."""
        ticket = uuid.uuid4().hex
        answer = self._answers[ticket] = asyncio.get_running_loop().create_future()
        self._requests[number].put_nowait([ticket, *request])
        return await answer

    async def listen(self, number: int, answer: list[Any] | None = None) -> Any:
        """A pilot's side: gives the answer to one request, and waits for the next."""
        if answer is not None and (waiting := self._answers.pop(answer[0], None)):
            waiting.set_result(answer[1:])
        return await self._requests[number].get()

    async def hang_up(self, number: int) -> None:
        """Ends the `listen` of a pilot whose actor is gone."""
        self._requests.pop(number, asyncio.Queue()).put_nowait(None)


@functools.cache
def _switchboard_class() -> Any:
    # A restart fails the requests under way, and no others: `listen` alone is called again.
    ray.method(max_task_retries=-1)(RayPoolSwitchboard.listen)
    return ray.remote(RayPoolSwitchboard)


class Extension(NamedTuple):
    """One actor's place on the switchboard."""

    switchboard: Any
    number: int


class Exchange:
    """Keeps a pool's switchboard for as long as any of its actors has an extension."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._numbers = itertools.count()
        self._switchboard: Any = None
        self._users = 0

    def connect(self) -> Extension:
        """A new extension."""
        with self._lock:
            if not self._users:
                check_connected()
                # On this process's node, so that the loss of another cannot take it along.
                here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
                actor_class = _switchboard_class().options(label_selector=here, **_OPTIONS)
                self._switchboard = actor_class.remote()
            self._users += 1
            return Extension(self._switchboard, next(self._numbers))

    def disconnect(self, extension: Extension) -> None:
        """Gives an extension back."""
        with self._lock:
            self._users -= 1
            check_connected()
            if self._users:
                extension.switchboard.hang_up.remote(extension.number)
            else:
                ray.kill(extension.switchboard)


class RemoteLine:
    """A `Line`, for one attempt at a job on an actor."""

    def __init__(self, extension: Extension) -> None:
        self._extension = extension
        self._lock = threading.Lock()
        self._open_in: int | None = os.getpid()

    def request(self, request: object) -> Any:
        """Sends `request`, and returns the answer or raises its error. Any thread may call it."""
        switchboard, number = self._extension
        with self._lock:
            if self._open_in != os.getpid():
                raise RuntimeError("this attempt at the job has ended")
            (answer,) = ray.get(switchboard.ask.remote(number, [Courier().seal(request)]))
        return unpack(answer)

    def close(self) -> None:
        """Waits for a request that is under way, so that none is taken for the next job's."""
        with self._lock:
            self._open_in = None
