"""`map` in all its forms."""

import gc
import itertools
import operator
import weakref
from functools import partial

import pool_jobs as jobs
import pytest
from pool_jobs import until

import job_dispatcher as jd


def test_every_form_gives_what_the_builtin_does(make_pool):
    pool = make_pool(2)
    for chunksize, buffersize, ordered in itertools.product((1, 4, 99), (None, 1, 3), (1, 0)):
        run = partial(pool.map, chunksize=chunksize, buffersize=buffersize, ordered=ordered)
        collect = list if ordered else sorted
        for items in (range(10), range(0), range(20, 0, -3), [1, 2, 3, 4, 5]):
            expected = collect(map(jobs.square, items))
            assert collect(run(jobs.square, items)) == expected
            assert collect(run(jobs.square, iter(items))) == expected
        assert collect(run(operator.add, range(5), itertools.count(10))) == [10, 12, 14, 16, 18]


def test_it_submits_everything_before_the_first_result_is_asked_for(make_pool, board):
    with make_pool(2) as pool:
        results = pool.map(partial(jobs.note, board), range(10))
    assert len(board.starts()) == 10
    assert list(results) == list(range(10))


def test_unordered_results_come_as_they_finish(make_pool, board):
    results = make_pool(2).map(partial(jobs.hold, board), "abc", ordered=False)
    for name in "bca":
        board.open(name)
        assert next(results) == name


@pytest.mark.parametrize("ordered", [True, False])
def test_a_buffer_bounds_what_is_read_and_kept_of_an_endless_input(make_pool, ordered):
    source, alive = itertools.count(), weakref.WeakSet()
    results = make_pool(2).map(jobs.Callable, source, buffersize=4, ordered=ordered)
    for result in itertools.islice(results, 500):
        alive.add(result)
    assert next(source) <= 504
    # Without a GIL, an idle thread frees what it made only in a collection.
    until(lambda: gc.collect() >= 0 and len(alive) <= 2)


@pytest.mark.parametrize("chunksize", [1, 2])
def test_an_error_is_raised_in_its_place(make_pool, chunksize):
    results = make_pool(2).map(operator.truediv, [6] * 4, [1, 2, 0, 3], chunksize=chunksize)
    assert [next(results), next(results)] == [6, 3]
    with pytest.raises(ZeroDivisionError):
        next(results)


@pytest.mark.parametrize("chunksize", [1, 2])
def test_a_jobs_stop_iteration_is_not_taken_for_the_end(make_pool, chunksize):
    with pytest.raises(RuntimeError, match="StopIteration"):
        list(make_pool(1).map(jobs.throw, [StopIteration()], chunksize=chunksize))


@pytest.mark.parametrize("ordered", [True, False])
def test_a_timeout_cancels_the_rest(make_pool, board, ordered):
    pool = make_pool(1)
    results = pool.map(partial(jobs.hold, board), range(5), timeout=0.01, ordered=ordered)
    board.started(0)
    with pytest.raises(TimeoutError):
        next(results)
    board.open("all")
    pool.shutdown()
    assert board.names() == ["0"]


def test_stopping_early_cancels_the_rest(make_pool, board):
    pool = make_pool(1)
    board.open(0)
    results = pool.map(partial(jobs.hold, board), range(20))
    assert next(results) == 0
    board.started(1)
    results.close()
    board.open("all")
    pool.shutdown()
    assert board.names() == ["0", "1"]


def test_a_map_that_does_not_fit_leaves_no_job_waiting(make_pool, board):
    pool = make_pool(1, max_backlog=3)
    board.occupy(pool)
    with pytest.raises(jd.QueueFullError):
        pool.map(jobs.square, range(4))
    assert pool.stats().waiting == 0
    board.open("gate")
    assert list(pool.map(jobs.echo, range(50), buffersize=3)) == list(range(50))


def test_a_views_options_apply_to_each_item(make_pool, board):
    flaky = partial(jobs.fail_at_first, board, failures=1)
    assert list(make_pool(2).options(retries=1).map(flaky, "abc")) == [2, 2, 2]


def test_the_progress_bar_counts_items(make_pool, capsys):
    results = make_pool(2).map(jobs.echo, range(10), chunksize=4, progress=True)
    assert list(results) == list(range(10))
    assert "10/10" in capsys.readouterr().err
