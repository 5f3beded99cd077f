"""Results that are kept by key."""

import concurrent.futures as cf
import shutil
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pool_jobs as jobs
import pytest

import job_dispatcher as jd


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "results"


def test_a_pair_gives_the_running_job_and_then_the_stored_result(make_pool, board, journal):
    with make_pool(2, journal=journal) as pool:
        view = pool.options(key="a")
        first = board.occupy(view)
        assert view.submit(jobs.hold, board, "ignored") is first
        board.open("gate")
        assert first.result() == "gate"
        assert view.submit(jobs.hold, board, "ignored").result(0) == "gate"
        assert view.submit(jobs.square, 3).result() == 9
    with make_pool(executors=[], journal=journal) as pool:
        assert pool.options(key="a").submit(jobs.hold).result(0) == "gate"
        assert pool.options(key="a").submit(jobs.square).result(0) == 9
    assert board.names() == ["gate"]


def test_threads_that_submit_one_pair_at_once_share_one_run(make_pool, board, journal):
    pool = make_pool(2, journal=journal)

    def submit_all(_):
        return [pool.options(key=n).submit(jobs.note, board, n) for n in range(30)]

    with cf.ThreadPoolExecutor(8) as users:
        for futures in users.map(submit_all, range(8)):
            assert [future.result() for future in futures] == list(range(30))
    assert len(board.starts()) == 30


def test_errors_cancellations_and_refusals_are_not_stored(make_pool, board, journal):
    pool = make_pool(1, journal=journal, max_backlog=1)
    view = pool.options(key="a")
    assert view.submit(jobs.fail_at_first, board, "flaky", 1).exception()
    assert view.submit(jobs.fail_at_first, board, "flaky", 1).result() == 2
    board.occupy(view)
    waiting = view.submit(jobs.square, 2)
    with pytest.raises(jd.QueueFullError):
        view.submit(jobs.echo, "refused")
    assert waiting.cancel()
    board.open("gate")
    assert view.submit(jobs.square, 3).result() == 9
    assert view.submit(jobs.echo, "accepted").result() == "accepted"
    assert "pickled" in str(view.submit(jobs.give, board, jobs.Unpicklable).exception())
    assert view.submit(jobs.give, board, int).result() == 0


def test_forget_drops_every_result_of_one_key(make_pool, journal):
    pool = make_pool(1, journal=journal)
    for key, fn in [("a", jobs.echo), ("a", jobs.square), ("ab", jobs.echo)]:
        pool.options(key=key).submit(fn, 2).result()
    assert (pool.forget("a"), pool.forget("a")) == (2, 0)
    assert [pool.options(key=key).submit(jobs.echo, 3).result() for key in ("a", "ab")] == [3, 2]


def test_keys_of_different_kinds_differ_but_a_path_is_its_text(journal):
    keys = ["1", b"1", 1, ("1",), ("1", "2"), ("12",), (("1",), "2"), "", (), "\ud800", 2**70]
    with jd.ThreadPool(1, journal=journal) as pool:
        for number, key in enumerate(keys):
            assert pool.options(key=key).submit(jobs.echo, number).result() == number
        assert pool.options(key=Path("1")).submit(jobs.echo).result() == 0
        assert pool.options(key=np.int64(1)).submit(jobs.echo).result() == 2


def test_changing_a_result_does_not_change_what_is_stored(make_pool, journal):
    view = make_pool(1, journal=journal).options(key="a")
    for _ in range(3):
        array = view.submit(np.zeros, 10_000).result()
        assert not array.any()
        array += 1


@pytest.mark.parametrize("ordered", [True, False])
def test_map_keys_each_item(make_pool, board, journal, ordered):
    view = make_pool(2, journal=journal).options(key=lambda _, name: name)
    for names in ("aab", "abc"):
        results = view.map(jobs.note, [board] * 3, names, chunksize=2, ordered=ordered)
        assert sorted(results) == list(names)
    assert sorted(board.names()) == ["a", "b", "c"]


def test_each_refusal_gives_its_reason(make_pool, journal):
    def closure():
        return pool

    pool, plain = make_pool(1, journal=journal), make_pool(1)
    keyed = pool.options(key="a")
    for call, error, words in [
        (lambda: pool.submit(int), ValueError, "needs a key"),
        (lambda: pool.map(int, [1], chunksize=2), ValueError, "needs a key"),
        (lambda: plain.options(key="a").submit(int), ValueError, "has none"),
        (lambda: plain.forget("a"), ValueError, "has none"),
        (lambda: keyed.submit(lambda: 0), ValueError, "no name"),
        (lambda: keyed.submit(closure), ValueError, "no name"),
        (lambda: keyed.submit(partial(int)), ValueError, "no name"),
        (lambda: keyed.map(int, [1]), TypeError, "each item"),
        (lambda: pool.options(key=str).submit(int), TypeError, "only map"),
        (lambda: pool.options(key="k" * 70_000).submit(int), ValueError, "key"),
        (lambda: make_pool(1, journal=journal), jd.JournalError, "results"),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert pool.stats().accepted == plain.stats().accepted == 0
    pool.shutdown()
    with pytest.raises(jd.JournalError, match="pool"):
        jd.JobDispatcher(journal=journal)


def test_a_killed_script_skips_what_it_had_finished(scripts, board, kind):
    def start():
        return scripts.start(
            f"""
            with jd.{kind}(2, journal="results") as pool:
                for result in pool.options(key=str).map(work, range(20)):
                    assert type(result) is Square
                    print(result.area)
            """,
            top="""
            import typing
            class Square(typing.NamedTuple):
                area: int
            def work(number):
                (jobs.note if number < 12 else jobs.hold)(board, number)
                return Square(number * number)
            """,
        )

    first = start()
    assert [int(first.stdout.readline()) for _ in range(12)] == [n * n for n in range(12)]
    board.started(12), board.started(13)
    first.kill()
    scripts.finish(first)
    board.open("all")
    output, errors = scripts.finish(start())
    assert (output.split(), errors) == ([str(n * n) for n in range(20)], "")
    assert Counter(map(int, board.names())) == {**dict.fromkeys(range(20), 1), 12: 2, 13: 2}


# What `format-1.tar.gz` holds: the result of `jobs.echo` under each key.
STORED = {
    "text": "é",
    b"bytes": b"\0\xff",
    -7: -(2**63),
    ("a", 1): 1.5,
    ("a", (b"", 2)): None,
    Path("data/a.csv"): True,
    "pickle": {"big": 2**70, "items": [1, "a"]},
    "buffer": np.arange(600, dtype="<i8"),
}


def test_a_journal_of_format_1_still_opens(journal):
    shutil.unpack_archive(Path(__file__).parent / "format-1.tar.gz", journal, filter="data")
    with jd.ThreadPool(executors=[], journal=journal) as pool:
        for key, value in STORED.items():
            stored = pool.options(key=key).submit(jobs.echo).result(0)
            assert type(stored) is type(value)
            assert np.array_equal(stored, value)
