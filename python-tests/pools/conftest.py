"""Fixtures for the pools' tests, and the check that none leaves anything behind."""

import multiprocessing
import os
import threading

import pytest
from pool_jobs import Board, is_alive, until
from pool_scripts import Scripts

# Or each worker would import pytest anew. Scripts test the default, in processes of their own.
multiprocessing.set_forkserver_preload(["pytest", "pool_jobs"])


@pytest.fixture(autouse=True)
def _nothing_is_left(tmp_path):
    before = set(threading.enumerate())
    yield
    # Every thread of a pool is one that the interpreter would wait for.
    until(lambda: all(each.daemon or each in before for each in threading.enumerate()))
    assert multiprocessing.active_children() == []
    noted = {start.pid for start in Board(tmp_path).starts()} - {os.getpid()}
    until(lambda: not any(map(is_alive, noted)))


@pytest.fixture
def board(tmp_path):
    """Ask for it after the pool maker, so that its gates open before the pools are ended."""
    board = Board(tmp_path)
    yield board
    board.open("all")


@pytest.fixture
def scripts(tmp_path):
    scripts = Scripts(tmp_path)
    yield scripts
    scripts.end_all()


@pytest.fixture(params=["ThreadPool", "ProcessPool"])
def kind(request):
    """The name of each pool that a script can make with no other set-up."""
    return request.param
