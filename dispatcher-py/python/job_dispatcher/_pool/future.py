"""A pool's future."""

import concurrent.futures
import logging
from collections.abc import Generator
from typing import Any, NoReturn, TypeVar

from .._native import FutureBase

_T = TypeVar("_T")


class Future(FutureBase[_T], concurrent.futures.Future[_T]):
    """A standard future that can also be awaited and killed. Only its pool can end it."""

    __module__ = "job_dispatcher"

    def __await__(self) -> Generator[Any, None, _T]:
        import asyncio

        return asyncio.wrap_future(self).__await__()

    def __repr__(self) -> str:
        if not self.done():
            state = "running" if self.running() else "pending"
        elif self.cancelled():
            state = "cancelled"
        elif (error := self.exception()) is not None:
            state = f"finished raised {type(error).__name__}"
        else:
            state = f"finished returned {type(self.result()).__name__}"
        return f"<{type(self).__name__} at {id(self):#x} state={state}>"

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise concurrent.futures.InvalidStateError("only its pool can start or end this future")

    set_result = set_exception = set_running_or_notify_cancel = _refuse

    def _get_snapshot(self) -> tuple[bool, bool, _T | None, BaseException | None]:
        """Done, cancelled, value and error, as asyncio reads them from Python 3.15 on."""
        done = self.done()
        if not done or self.cancelled():
            return done, done, None, None
        error = self.exception()
        return True, False, self.result() if error is None else None, error

    def _log_callback_error(self, error: Exception) -> None:
        logger = logging.getLogger("concurrent.futures")
        logger.error("exception calling callback for %r", self, exc_info=error)
