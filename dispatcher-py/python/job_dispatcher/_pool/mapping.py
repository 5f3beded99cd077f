"""`map`: submitting items in chunks, and yielding their results."""

import itertools
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from operator import length_hint
from queue import Empty, SimpleQueue
from typing import Any

from .future import Future

Futures = Iterator[Future[Any]]


def run_chunk(fn: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Calls `fn` on each item. The built-in `map` would take a StopIteration for the end."""
    return [fn(item) for item in items]


def run_rows(fn: Callable[..., Any], rows: Iterable[tuple[Any, ...]]) -> list[Any]:
    """Calls `fn` with each row's arguments."""
    return [fn(*row) for row in rows]


def chunks(items: Iterable[Any], size: int) -> Iterator[Sequence[Any]]:
    """`items`, `size` at a time. Parts of a range stay ranges, which cost nothing to send."""
    if isinstance(items, range):
        return itertools.takewhile(bool, (items[i : i + size] for i in itertools.count(0, size)))
    iterator = iter(items)
    return iter(lambda: list(itertools.islice(iterator, size)), [])


def total_of(iterables: Sequence[Iterable[Any]]) -> int | None:
    """How many items `zip` will give, if that is known."""
    return min((n for each in iterables if (n := length_hint(each, -1)) >= 0), default=None)


class _InOrder(deque[Future[Any]]):
    """Submitted futures, which leave in the order they came."""

    def take(self, timeout: float | None) -> Any:
        # It stays, to be cancelled, if the wait fails.
        result = self[0].result(timeout)
        self.popleft()
        return result


class _AsFinished:
    """Submitted futures, which leave in the order they finish."""

    def __init__(self) -> None:
        self._futures: dict[Future[Any], None] = {}
        self._finished: SimpleQueue[Any] = SimpleQueue()
        # Items with the same key share a future, which leaves once for each.
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __reversed__(self) -> Futures:
        return reversed(self._futures)

    def extend(self, futures: Futures) -> None:
        for future in futures:
            self._futures[future] = None
            self._count += 1
            future.add_done_callback(self._finished.put)

    def take(self, timeout: float | None) -> Any:
        try:
            future = self._finished.get(timeout=timeout)
        except Empty:
            raise TimeoutError from None
        self._futures.pop(future, None)
        self._count -= 1
        return future.result()


def results(
    submissions: Futures, timeout: float | None, buffersize: int | None, ordered: bool
) -> Generator[Any, None, None]:
    """Submits up to `buffersize` now, and one more for each result that is taken."""
    end = None if timeout is None else time.monotonic() + timeout
    window = _InOrder() if ordered else _AsFinished()

    def cancel() -> None:
        # From the back, so that no worker starts what is about to be cancelled.
        for future in reversed(window):
            future.cancel()

    def generate() -> Generator[Any, None, None]:
        take = window.take
        try:
            while window:
                yield take(None if end is None else max(0, end - time.monotonic()))
                if buffersize:
                    window.extend(itertools.islice(submissions, 1))
        finally:
            cancel()

    try:
        window.extend(itertools.islice(submissions, buffersize))
    except BaseException:
        cancel()
        raise
    return generate()


def flattened(chunked: Generator[list[Any], None, None]) -> Generator[Any, None, None]:
    """The items of each chunk."""
    with closing(chunked):
        for chunk in chunked:
            yield from chunk


def with_bar(items: Generator[Any, None, None], total: int | None) -> Generator[Any, None, None]:
    """`items`, counted on a progress bar."""
    from tqdm.auto import tqdm

    with closing(items):
        yield from tqdm(items, total=total)
