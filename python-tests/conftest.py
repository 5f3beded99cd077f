"""Fixtures for the tests that hold on several kinds of pool."""

import pytest

import job_dispatcher as jd

KILLABLE = {"processes": jd.ProcessPool}
EVERY = {"threads": jd.ThreadPool, **KILLABLE}


def _maker(kind):
    """Yields a function that makes pools, and afterwards ends every pool that it made."""
    made = []

    def make(*args, **kwargs):
        made.append(kind(*args, **kwargs))
        return made[-1]

    make.kind = kind
    yield make
    for pool in made:
        # As Ctrl-C would, so that a failed test's jobs cannot hold up the next.
        pool.__exit__(KeyboardInterrupt, KeyboardInterrupt(), None)
        pool.shutdown()


@pytest.fixture(params=EVERY)
def make_pool(request):
    """Makes pools of each kind in turn."""
    yield from _maker(EVERY[request.param])


@pytest.fixture(params=KILLABLE)
def make_killable_pool(request):
    """Makes pools of each kind whose workers can die."""
    yield from _maker(KILLABLE[request.param])
