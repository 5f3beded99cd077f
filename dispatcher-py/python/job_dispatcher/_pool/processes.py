"""The pool on processes, and how it starts and buries them."""

import functools
import multiprocessing
import multiprocessing.forkserver
import multiprocessing.util
import os
import socket
import sys
import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from multiprocessing.context import BaseContext
from multiprocessing.process import BaseProcess
from typing import IO, Any, Unpack

from .._native import channel_sizes
from . import system, worker
from .base import CommonOptions, Initializer, Pool
from .crew import Crew, finish_all
from .main_module import importable_names, script_path
from .wire import Encoder

_SHELF_SIZE, _PIPE_SIZE = channel_sizes()


class ProcessPool(Pool):
    """Runs jobs in processes, most urgent first, and replaces any that die.

    It stands in for `ProcessPoolExecutor`. A script that makes one needs the usual guard,
    `if __name__ == "__main__":`.

    Args:
        max_workers: How many processes. By default one for each CPU that this process may use.
        mp_context: How to start them. By default by forkserver, or by spawn for those with `env`.
        initializer: Called with `initargs` in each process, before its first job.
        max_tasks_per_child: A process is replaced after this many jobs.
        executors: Named executors in place of `max_workers`, each with `add_executor`'s keywords.
        max_wait: The longest wait promised to each priority, in seconds, as in `{1: 3, 2: 20}`.
        max_backlog: How many jobs to accept beyond one for each executor. None is no limit.
        retries: How many more times a job may run after an error that matches `retry_on`.
            Crashes and timeouts count as errors.
        retry_on: An exception class, or a tuple of them.
        journal: A folder that keeps results by key, so that no finished job runs again.
    """

    __module__ = "job_dispatcher"

    def __init__(
        self,
        max_workers: int | None = None,
        mp_context: BaseContext | None = None,
        initializer: Initializer | None = None,
        initargs: Iterable[Any] = (),
        *,
        max_tasks_per_child: int | None = None,
        **common: Unpack[CommonOptions],
    ) -> None:
        if getattr(multiprocessing.current_process(), "_inheriting", False):
            raise RuntimeError(
                "a worker made a ProcessPool while it imported the main module: put the code that "
                "makes the pool under `if __name__ == '__main__':`"
            )
        if mp_context is not None and not hasattr(mp_context, "Process"):
            raise TypeError(
                "mp_context must be a context, such as multiprocessing.get_context('spawn'), "
                f"not {type(mp_context).__name__}"
            )
        _finish_before_children_are_joined(os.getpid())
        _preload_in_fork_server()
        self._context = mp_context
        names = importable_names()
        self._forks = mp_context is not None and mp_context.get_start_method() == "fork"
        if self._forks and max_tasks_per_child is not None:
            raise ValueError(
                "max_tasks_per_child would keep forking a process that has threads, which can "
                "deadlock: use another mp_context than fork"
            )
        if self._forks:
            # A fork has only what the script has defined so far.
            names = names.intersection(vars(sys.modules["__main__"]))
        self._encoder, self._script = Encoder(names), script_path()
        crew = Crew(type(self).__name__)
        self._shelf = crew.resources.enter_context(system.shared_file(_SHELF_SIZE))
        back_end = {"shelf": self._shelf.fileno(), "max_tasks_per_child": max_tasks_per_child}
        self._open(crew, self._encoder, max_workers, initializer, initargs, back_end, **common)

    def _launcher(self, initargs: tuple[Any, ...], env: dict[str, str] | None) -> object:
        # A fork server may have imported the user's modules already, without `env`.
        # And a forked child cannot use the one that its parent started.
        method = "spawn" if env or system.is_forked else "forkserver"
        context = self._context or multiprocessing.get_context(method)
        environ = {**os.environ, **(env or {})}
        call = (self._initializer, initargs)
        return Launcher(context, self._shelf, environ, self._script, self._encoder, call)

    def _await_launch(self, launcher: Any) -> None:
        # A fork copies whatever this thread is in the middle of, held locks included. The limit is
        # for an executor that another thread removes before it is ever launched.
        if self._forks:
            launcher.has_tried.wait(5)


@functools.cache
def _preload_in_fork_server() -> None:
    # Importing this package is most of a worker's start. The user's own list is kept, but not the
    # default: from Python 3.14 that imports the script where no failure can be reported.
    server = multiprocessing.forkserver._forkserver
    modules = server._preload_modules  # type: ignore[attr-defined]
    server.set_forkserver_preload([*(() if modules == ["__main__"] else modules), "job_dispatcher"])


@functools.cache
def _finish_before_children_are_joined(pid: int) -> None:
    # A process that `multiprocessing` started joins its children before any exit hook runs.
    multiprocessing.util.Finalize(None, finish_all, exitpriority=100)


@dataclass
class Child:
    """A started worker process."""

    process: BaseProcess
    pipe: IO[bytes]
    handles: tuple[int | None, int, int]
    """Its ID, the pipe's file, and the bell, which the pilot takes over."""

    def bury(self) -> tuple[str, bool]:
        """Reaps the process, which is dead or dying. Returns `system.describe_exit` of it."""
        self.pipe.close()
        with system.process_table:
            self.process.join()
            code = self.process.exitcode
            with suppress(ValueError):  # Somebody else has reaped it.
                self.process.close()
        return system.describe_exit(code)


@dataclass
class Launcher:
    """Starts one executor's workers."""

    context: Any
    shelf: IO[bytes]
    environ: dict[str, str]
    script: str | None
    encoder: Encoder
    call: tuple[Initializer | None, tuple[Any, ...]]
    has_tried: threading.Event = field(default_factory=threading.Event)

    def __call__(self, executor_id: str, number: int) -> Child:
        try:
            return self._start(executor_id, number)
        finally:
            self.has_tried.set()

    def _start(self, executor_id: str, number: int) -> Child:
        with ExitStack() as on_error, system.process_table:
            pipe = on_error.enter_context(system.shared_file(_PIPE_SIZE))
            bell, its_bell = socket.socketpair()
            with bell, its_bell, ExitStack() as in_transit:
                system.bells_in_transit[threading.get_ident()] = its_bell.fileno()
                in_transit.callback(system.bells_in_transit.pop, threading.get_ident())
                files = (self.shelf, pipe, its_bell, system.lifeline())
                fds = tuple(file.fileno() for file in files)
                name = worker.EarlyName(executor_id)
                name.orders = orders = worker.Orders(
                    executor_id, number, self.environ, self.script, fds
                )
                setup = worker.Setup(orders, self.encoder, self.call)
                process = self.context.Process(target=worker.main, args=(setup,), name=name)
                process.start()
                on_error.pop_all()
                return Child(process, pipe, (process.pid, pipe.fileno(), bell.detach()))
