"""A pool's threads, its log, and how it ends when the interpreter exits or forks."""

import functools
import itertools
import logging
import os
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack

from .._native import Engine, note_fork

_logger = logging.getLogger("job_dispatcher")
_numbers = itertools.count()
_unfinished: set[Engine] = set()
_is_exiting = False


class Crew:
    """Starts the threads that work for one pool, and sees them out."""

    def __init__(self, kind: str, prefix: str = "") -> None:
        self.check_not_exiting()
        _hook_exit()
        self._prefix = prefix or f"{kind}-{next(_numbers)}"
        self._threads: set[threading.Thread] = set()
        self._keeper: threading.Thread | None = None
        self.resources = ExitStack()
        """Closed once the pool has ended."""

    @staticmethod
    def check_not_exiting() -> None:
        """Refuses new work, as the standard pools do, once the exit hook has run."""
        if _is_exiting:
            raise RuntimeError("cannot schedule new futures after interpreter shutdown")

    def spawn(self, name: str, body: Callable[[], object]) -> None:
        """Runs `body` on a thread that the pool's shutdown waits for."""
        thread = threading.Thread(target=self._run, args=(body,), daemon=False)
        thread.name = f"{self._prefix}_{name}"
        thread.start()
        self._threads -= {each for each in self._threads.copy() if not each.is_alive()}
        self._threads.add(thread)

    def _run(self, body: Callable[[], object]) -> None:
        # Also here, as the body may shut the pool down before `spawn` has returned.
        self._threads.add(threading.current_thread())
        body()

    def keep(self, engine: Engine) -> None:
        """Starts the thread that tidies up after `engine`, however that is shut down."""

        def tidy_up() -> None:
            while threads := self._threads.copy():
                for thread in threads:
                    thread.join()
                self._threads -= threads
            self.resources.close()
            _unfinished.discard(engine)

        name = f"{self._prefix}_keeper"
        self._keeper = threading.Thread(
            target=engine.keep, args=(tidy_up,), name=name, daemon=False
        )
        try:
            self._keeper.start()
        except RuntimeError:
            self._keeper = None
            engine.shutdown()
            engine.keep(tidy_up)
            raise
        _unfinished.add(engine)

    def join(self, engine: Engine) -> None:
        """Waits until the pool has ended, unless this thread is one that it would wait for."""
        is_own = threading.current_thread() in (self._keeper, *self._threads.copy())
        if not is_own and engine.wait() and self._keeper is not None:
            self._keeper.join()

    def log(self, level: str, executor_id: str, news: str, cause: BaseException | None) -> None:
        """Tells the user what became of an executor's worker."""
        getattr(_logger, level)("executor %r %s", executor_id, news, exc_info=cause)


def finish_all() -> None:
    """Lets every pool finish its jobs; or after Ctrl-C, stops them."""
    global _is_exiting
    _is_exiting = True
    engines = _unfinished.copy()
    is_interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
    for engine in engines:
        engine.shutdown(kill=is_interrupted and not hasattr(sys, "ps1"))
    try:
        for engine in engines:
            engine.wait()
    except KeyboardInterrupt:
        for engine in engines:
            engine.shutdown(kill=True)
        raise


@functools.cache
def _hook_exit() -> None:
    # The hook that the standard pools use: `atexit` would run only after these threads had ended.
    threading._register_atexit(finish_all)  # type: ignore[attr-defined]


def _after_fork() -> None:
    global _is_exiting
    _is_exiting = False
    note_fork()
    _inherited.extend(_unfinished)
    _unfinished.clear()


# A forked child keeps its parent's pools for ever, as freeing one could wait for a lock.
_inherited: list[Engine] = []
os.register_at_fork(after_in_child=_after_fork)
