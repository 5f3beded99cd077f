"""A worker process's start.

`multiprocessing` imports the user's main module before it calls a process's target. Some things
must come sooner: the environment, dying with the parent, and reporting a failed import. The
process's name is unpickled first of all, so `EarlyName` has them done then.
"""

import os
import pickle
import sys
from collections.abc import Callable
from multiprocessing.reduction import DupFd
from operator import getitem
from types import TracebackType
from typing import Any, NamedTuple

from .._native import Worker, die_with_parent
from . import main_module, system
from .identity import name_process
from .wire import Encoder

_worker: Worker
_script: str | None = None


class Orders(NamedTuple):
    """What a worker needs before any of the user's code runs in it."""

    executor_id: str
    number: int
    environ: dict[str, str]
    script: str | None
    fds: tuple[int, ...]
    """The shelf, the pipe, the bell and the lifeline."""


class _Call:
    """Unpickles as the result of a call."""

    def __init__(self, fn: Callable[..., object], args: tuple[Any, ...]) -> None:
        self.fn, self.args = fn, args

    def __reduce__(self) -> tuple[Any, ...]:
        return self.fn, self.args


class EarlyName(str):
    """A process's name, whose first pickle also carries out `orders`."""

    orders: Orders | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        orders, self.orders = self.orders, None
        if orders is None:
            return str, (str(self),)
        # The path comes first, since this package may be found only through it.
        path = _Call(exec, ("import sys; sys.path[:] = path", {"path": list(sys.path)}))
        start = _Call(_receive, (orders._replace(fds=()), [DupFd(fd) for fd in orders.fds]))
        return getitem, ((str(self), path, start), 0)


class Setup:
    """The initializer and its arguments, which are unpickled only once errors can be reported."""

    def __init__(self, orders: Orders, encoder: Encoder, call: tuple[Any, Any]) -> None:
        self.orders, self.encoder, self.call = orders, encoder, call

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickled while the process starts, which is when queues and locks allow it.
        return bytes, (self.encoder.dumps_by_value(self.call),)


def _receive(orders: Orders, fds: list[Any]) -> None:
    global _script
    _script = orders.script
    main_module.skip_if_missing(_script)
    orders = orders._replace(fds=tuple(fd.detach() for fd in fds))
    _carry_out(orders)
    for mapped in orders.fds[:2]:
        os.close(mapped)
    sys.excepthook = _report_failed_start


def _carry_out(orders: Orders) -> None:
    global _worker
    shelf, pipe, bell, lifeline = orders.fds
    system.lead_process_group()
    os.set_inheritable(lifeline, False)
    die_with_parent(lifeline)
    # All of it, since a fork server has the environment of the day it was started.
    for name in os.environ.keys() - orders.environ.keys():
        del os.environ[name]
    os.environ.update(orders.environ)
    name_process(orders.executor_id)
    system.keep_from_children(bell)
    _worker = Worker(orders.number, shelf, pipe, bell)


def _report_failed_start(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    _worker.refuse(Encoder(), error)


def main(setup: Setup | bytes) -> None:
    """The process's target. A forked worker has been sent nothing, and takes its orders now."""
    if isinstance(setup, Setup):
        _carry_out(setup.orders)
    elif sys.excepthook is _report_failed_start:
        sys.excepthook = sys.__excepthook__
    encoder = setup.encoder if isinstance(setup, Setup) else Encoder()
    try:
        main_module.import_if_forgotten(_script)
        initializer, initargs = setup.call if isinstance(setup, Setup) else pickle.loads(setup)
        if initializer is not None:
            initializer(*initargs)
    except BaseException as error:
        _worker.refuse(encoder, error)
        return
    try:
        _worker.serve(encoder)
    except BrokenPipeError:
        sys.exit(1)
