"""Jobs that any worker can import, and the files through which tests watch and steer them."""

import ctypes
import dataclasses
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from job_dispatcher import current_executor

PATIENCE = 30


def until(condition, within=PATIENCE):
    """Waits for `condition` to give something true, and returns that."""
    end = time.monotonic() + within
    while not (found := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.002)
    return found


def is_alive(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    return False


def ready(pool):
    """`pool`, once all its workers have started."""
    until(lambda: (stats := pool.stats()).ready == stats.executors)
    return pool


class Start(NamedTuple):
    name: str
    pid: int
    executor: str


class Board:
    """A folder in which jobs note their starts, and wait for gates to open."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.log = self.folder / "starts"
        self.log.touch()

    def note(self, name, pid=None):
        """Notes a start of `name`, and returns how many it has had."""
        with self.log.open("a") as log:
            log.write(f"{name} {pid or os.getpid()} {current_executor()}\n")
        return len(self.starts(name))

    def starts(self, name=None):
        rows = (line.split() for line in self.log.read_text().split("\n")[:-1])
        wanted = (row for row in rows if name is None or row[0] == str(name))
        return [Start(name, int(pid), executor) for name, pid, executor in wanted]

    def names(self):
        return [start.name for start in self.starts()]

    def started(self, name, attempt=1):
        """Waits for that start of `name`, and returns it."""
        return until(lambda: self.starts(name)[attempt - 1 :])[0]

    def open(self, *names):
        for name in names:
            (self.folder / f"open-{name}").touch()

    def is_open(self, name):
        return any((self.folder / f"open-{each}").exists() for each in (name, "all"))

    def occupy(self, pool, name="gate"):
        """The future of a job that has started, and runs until `name` is opened."""
        future = pool.submit(hold, self, name)
        self.started(name)
        return future

    def line_up(self, pool, names):
        """On a pool of one: the futures of a running "gate", and of jobs sent ahead behind it.

        A pool sends jobs ahead when a worker takes one, so they are queued behind an earlier gate.
        """
        self.occupy(pool, "before")
        gate = pool.submit(hold, self, "gate")
        futures = [pool.submit(note, self, name) for name in names]
        self.open("before")
        self.started("gate")
        return gate, futures


def echo(value):
    return value


def square(number):
    return number * number


def arguments(*args, **kwargs):
    return args, kwargs


def throw(error):
    raise error


def note(board, name):
    board.note(name)
    return name


def hold(board, name):
    board.note(name)
    until(lambda: board.is_open(name))
    return name


def fail_at_first(board, name, failures, error=ValueError):
    attempt = board.note(name)
    if attempt <= failures:
        raise error(f"attempt {attempt}")
    return attempt


def hold_at_first(board, name):
    attempt = board.note(name)
    until(lambda: attempt > 1 or board.is_open(name))
    return attempt


def die(board, name, how="kill"):
    board.note(name)
    if how == "exit":
        os._exit(0)
    if how == "segfault":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGSEGV, signal.SIG_DFL)
        ctypes.string_at(0)
    os.kill(os.getpid(), signal.SIGKILL)


def die_on(executor, board, name):
    if current_executor() == executor:
        die(board, name)
    return hold(board, name)


def resist(board):
    """Ignores SIGTERM, as does its subprocess, which is noted as "child"."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen(["sleep", str(2 * PATIENCE)])
    board.note("child", child.pid)
    hold(board, "resist")


def keep_gil(board, seconds):
    board.note("gil")
    ctypes.PyDLL(None).sleep(seconds)


_local = threading.local()


def remember(*values):
    _local.values = values


def recall(variable=""):
    """The executor, what its initializer remembered, and an environment variable."""
    return current_executor(), getattr(_local, "values", None), os.environ.get(variable)


def start_unless_told(board, must_fail):
    board.note("start")
    if must_fail:
        raise LookupError("no such model")


class Unpicklable:
    def __reduce__(self):
        raise OSError("it cannot be pickled")


class Unloadable:
    def __reduce__(self):
        return throw, (OSError("it cannot be unpickled"),)


class Callable:
    """A function that carries `cargo`."""

    def __init__(self, cargo):
        self.cargo = cargo

    def __call__(self):
        return None


def give(board, kind):
    board.note("give")
    return kind()


def throw_with(board, kind):
    board.note("throw")
    raise ValueError(kind())


class TwoPartError(Exception):
    """Its pickle cannot be loaded, as is common."""

    def __init__(self, code, text):
        super().__init__(f"{code}: {text}")


@dataclasses.dataclass(frozen=True)
class FrozenError(Exception):
    def __reduce__(self):
        return type(self), ()


def throw_new(kind, *args):
    raise kind(*args)


def has_imported(module):
    return module in sys.modules
