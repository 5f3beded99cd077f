"""What depends on the operating system. All of it is POSIX."""

import functools
import multiprocessing.process
import os
import signal
import socket
import threading
from typing import IO

from .._native import nameless_file

# Held while a worker is started or reaped: `multiprocessing` polls every child at each start, and
# a child that is forked meanwhile would inherit another's end of its bell.
process_table = threading.Lock()
_kept_from_children: list[int] = []
# The bell of the worker that each thread is starting. Only that thread's fork may inherit it.
bells_in_transit: dict[int, int] = {}
is_forked = False


def shared_file(size: int) -> IO[bytes]:
    """A file for processes to map, of which nothing is left however they end."""
    file = open(nameless_file(), "r+b", buffering=0)  # noqa: SIM115
    file.truncate(size)
    return file


def keep_from_children(fd: int) -> None:
    """Makes sure that `fd` closes when this process ends, whatever it has started or forked."""
    os.set_inheritable(fd, False)
    _kept_from_children.append(fd)


@functools.cache
def lifeline() -> socket.socket:
    """A socket that reads as closed once this process has ended. Call under `process_table`."""
    own, theirs = socket.socketpair()
    keep_from_children(own.detach())
    return theirs


def lead_process_group() -> None:
    """Lets this process be killed with its children, and keeps the terminal's Ctrl-C from it."""
    os.setpgid(0, 0)


def describe_exit(code: int | None) -> tuple[str, bool]:
    """How a process ended, and whether it was killed from outside."""
    if code is None:
        return "died", False
    if code >= 0:
        return f"exited with code {code}", False
    name = signal.Signals(-code).name if -code in list(signal.Signals) else "a signal"
    return f"was killed by {name} (signal {-code})", -code in (signal.SIGKILL, signal.SIGTERM)


def _after_fork() -> None:
    global process_table, is_forked
    is_forked = True
    # Or this process would try to join its parent's workers when it exits.
    multiprocessing.process._children.clear()  # type: ignore[attr-defined]
    bells_in_transit.pop(threading.get_ident(), None)
    _kept_from_children.extend(bells_in_transit.values())
    bells_in_transit.clear()
    process_table = threading.Lock()
    lifeline.cache_clear()
    # Replaced and not closed, since their owners still hold the numbers.
    while _kept_from_children:
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), _kept_from_children.pop(), inheritable=False)


os.register_at_fork(after_in_child=_after_fork)
