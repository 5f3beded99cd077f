"""Bad arguments are refused by name, and leave nothing behind."""

import pool_jobs as jobs
import pytest

import job_dispatcher as jd

BAD_POOLS = [
    ({"max_workers": 0}, ValueError, "max_workers"),
    ({"max_workers": 1.5}, TypeError, "max_workers"),
    ({"max_workers": 1, "executors": ["a"]}, ValueError, "not both"),
    ({"executors": "ab"}, TypeError, "executors"),
    ({"executors": 2}, TypeError, "executors"),
    ({"executors": {"a": 2}}, TypeError, "executors"),
    ({"executors": ["a", "a"]}, jd.DuplicateExecutorError, '"a"'),
    ({"executors": [""]}, ValueError, "ID"),
    ({"executors": {"a": {"sped": 2}}}, TypeError, "sped"),
    ({"executors": {"a": {}, "b": {"speed": 0}}}, ValueError, "speed"),
    ({"initializer": 1}, TypeError, "initializer"),
    ({"max_wait": {1: -1}}, ValueError, "wait"),
    ({"max_backlog": -1}, ValueError, "max_backlog"),
    ({"retries": -1}, ValueError, "retries"),
    ({"retries": "2"}, TypeError, "retries"),
    ({"retry_on": ValueError()}, TypeError, "retry_on"),
    ({"retry_on": [ValueError]}, TypeError, "retry_on"),
    ({"journal": 3}, TypeError, "journal"),
    ({"retrys": 1}, TypeError, "retrys"),
]

BAD_CALLS = [
    (lambda pool: pool.options(priority=3), ValueError, "priority"),
    (lambda pool: pool.options(priority="high"), TypeError, "priority"),
    (lambda pool: pool.options(priority=2**40), OverflowError, "priority"),
    (lambda pool: pool.options(timeout=0), ValueError, "timeout"),
    (lambda pool: pool.options(timeout=-1), ValueError, "timeout"),
    (lambda pool: pool.options(timeout=float("nan")), ValueError, "timeout"),
    (lambda pool: pool.options(timeout="1"), TypeError, "timeout"),
    (lambda pool: pool.options(key=1.5), TypeError, "key"),
    (lambda pool: pool.submit(), TypeError, "fn"),
    (lambda pool: pool.map(int, [1], chunksize=0), ValueError, "chunksize"),
    (lambda pool: pool.map(int, [1], chunksize=1.5), TypeError, "chunksize"),
    (lambda pool: pool.map(int, [1], buffersize=0), ValueError, "buffersize"),
    (lambda pool: pool.map(int, [1], buffersize=1.0), TypeError, "buffersize"),
    (lambda pool: pool.map(int, 5), TypeError, "iterable"),
    (lambda pool: pool.add_executor("a"), jd.DuplicateExecutorError, '"a"'),
    (lambda pool: pool.add_executor(1), TypeError, "str"),
    (lambda pool: pool.add_executor("b\0"), ValueError, "NUL"),
    (lambda pool: pool.add_executor(speed=float("inf")), ValueError, "speed"),
    (lambda pool: pool.add_executor(initargs=[1]), ValueError, "initializer"),
    (lambda pool: pool.add_executor(env={"A": 0}), TypeError, "env"),
    (lambda pool: pool.add_executor(env={"A=": ""}), ValueError, "environment"),
    (lambda pool: pool.remove_executor("b"), jd.UnknownExecutorError, '"b"'),
]


@pytest.mark.parametrize(("keywords", "error", "words"), BAD_POOLS, ids=str)
def test_a_bad_pool_is_refused(make_pool, keywords, error, words):
    with pytest.raises(error, match=words):
        make_pool(**keywords)


def test_a_bad_call_changes_nothing(make_pool, subtests):
    pool = make_pool(executors=["a"], max_wait={1: 5, 2: 50})
    for number, (call, error, words) in enumerate(BAD_CALLS):
        with subtests.test(number=number), pytest.raises(error, match=words):
            call(pool)
    assert (pool.get_state(), pool.stats().accepted) == ({"a": []}, 0)
    assert isinstance(pool.submit("not a function").exception(), TypeError)
    assert pool.submit(jobs.square, 2).result() == 4


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: jd.ThreadPool(executors={"a": {"env": {}}}), ValueError, "env"),
        (lambda: jd.ProcessPool(1, "spawn"), TypeError, "mp_context"),
        (lambda: jd.ProcessPool(1, max_tasks_per_child=0), ValueError, "max_tasks_per_child"),
        (lambda: jd.ProcessPool(1, max_tasks_per_child="1"), TypeError, "max_tasks_per_child"),
    ],
)
def test_what_only_one_kind_refuses(make, error, words):
    with pytest.raises(error, match=words):
        make()
