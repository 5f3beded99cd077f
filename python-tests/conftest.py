"""Fixtures for the tests that hold on several kinds of pool."""

import signal

import pytest

import job_dispatcher as jd
import ray_loopback

KILLABLE = {"processes": jd.ProcessPool, "ray": jd.RayPool}
EVERY = {"threads": jd.ThreadPool, **KILLABLE}


def pytest_configure():
    # A shell's background jobs ignore Ctrl-C, and so would the tests and their scripts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def ray_cluster():
    """The one cluster of `make test-ray`. Tests that use it have the marker `ray`."""
    # So that a killed node is missed within a second or two.
    checks = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 300}
    with ray_loopback.cluster(num_cpus=2, _system_config=checks) as cluster:
        yield cluster


def _marked(kinds):
    return [pytest.param(name, marks=pytest.mark.ray if name == "ray" else ()) for name in kinds]


def _maker(kind, request):
    """Yields a function that makes pools, and afterwards ends every pool that it made."""
    if kind is jd.RayPool:
        request.getfixturevalue("ray_cluster")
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


@pytest.fixture(params=_marked(EVERY))
def make_pool(request):
    """Makes pools of each kind in turn."""
    yield from _maker(EVERY[request.param], request)


@pytest.fixture(params=_marked(KILLABLE))
def make_killable_pool(request):
    """Makes pools of each kind whose workers can die."""
    yield from _maker(KILLABLE[request.param], request)


@pytest.fixture
def make_ray_pool(request):
    """Makes Ray pools."""
    yield from _maker(jd.RayPool, request)
