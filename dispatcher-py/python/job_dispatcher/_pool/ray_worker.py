"""What runs inside an executor's actor."""

import os
import signal
import sys
from typing import Any

from .identity import name_process
from .ray_script import keep_globals
from .ray_switchboard import Extension, RemoteLine
from .ray_wire import Courier, Message, unpack


class RayPoolWorker:
    """Runs one job at a time, on its process's main thread. Its methods raise nothing."""

    def __init__(self) -> None:
        self._courier = Courier()
        self._pid = os.getpid()
        self._extension: Extension | None = None

    def ping(self) -> None:
        """Shows that it is alive."""

    def prepare(self, executor_id: str, env: dict[str, str], path: list[str]) -> None:
        """Comes before anything of the user's is unpickled."""
        os.environ.update(env)
        # Last, so that the node's own packages come first.
        sys.path += [folder for folder in path if folder not in sys.path]
        name_process(executor_id)
        # Ray's handler raises SystemExit, which would pass for the job's own error.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def initialize(self, setup: Message) -> Message:
        """Runs the initializer."""
        try:
            initializer, initargs = unpack(setup)
            if initializer is not None:
                initializer(*initargs)
        except BaseException as error:
            return self._courier.failure(error, is_final=True)
        keep_globals(only_assigned=False)
        return self._courier.pack(None)

    def run(self, call: Message) -> Message:
        """Runs a job."""
        return self._attempt(call)

    def run_with_line(self, call: Message, extension: Extension | None = None) -> Message:
        """Runs a job that makes requests. Only the first such job brings the `extension`."""
        self._extension = extension or self._extension
        assert self._extension is not None
        line = RemoteLine(self._extension)
        try:
            return self._attempt(call, line)
        finally:
            line.close()

    def _attempt(self, call: Message, *first: Any) -> Message:
        is_final = True
        try:
            function, args, kwargs = unpack(call)
            is_final = False
            value = function(*first, *args, **(kwargs or {}))
            is_final = True
            return self._courier.pack(value)
        except BaseException as error:
            return self._courier.failure(error, is_final=is_final)
        finally:
            if os.getpid() != self._pid:  # The job forked, and this is the child.
                os._exit(0)
            keep_globals(only_assigned=True)
