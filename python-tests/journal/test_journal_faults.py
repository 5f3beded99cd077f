"""Real kills, failed writes and forks. `make faults` runs the long ones at full size."""

import itertools
import random
import signal
import time

import journal_owners as owners
import pytest
from journal_owners import FULL_SIZE, reports, running

from job_dispatcher import Executor, JobDispatcher, JournalError


def jobs_in(path):
    with JobDispatcher(journal=path) as dispatcher:
        return dispatcher.get_backlog() + dispatcher.get_dead_jobs()


def test_an_owner_that_is_killed_at_random_points_loses_and_revives_no_job(tmp_path):
    rng = random.Random(1)
    said = {word: set() for word in ("opening", "accepting", "accepted", "ending", "ended")}
    batches, total_ended = [], 0
    for kill in range(1, 201 if FULL_SIZE else 17):
        with running(owners.busy_service, tmp_path, kill) as owner:
            # The first few, and some later ones, die while they make or open the journal.
            count = 1 if kill < 4 or rng.random() < 0.2 else rng.randrange(2, 1_500)
            lines = list(itertools.islice(reports(owner), count))
            time.sleep(rng.random() * 0.005)
            owner.kill()
            lines += reports(owner)
        assert owner.returncode == -signal.SIGKILL
        for word, jobs in lines:
            said[word].update(jobs)
        batches += [set(jobs) for word, jobs in lines if word == "accepting"]
        # Checking closes the journal cleanly, so most owners get it straight from a kill.
        if kill % 4:
            continue

        listed = jobs_in(tmp_path)
        back = set(listed)
        assert len(back) == len(listed)
        assert said["accepted"] - said["ending"] <= back <= said["accepting"] - said["ended"]
        assert all(batch <= back | said["ending"] for batch in batches if batch & back)
        total_ended += len(said["ended"])
        said.update(accepting=set(back), accepted=set(back), ending=set(), ended=set())
        batches.clear()
    assert total_ended


def test_writes_that_a_full_disk_cuts_short_cost_no_acknowledged_job(tmp_path):
    kept = []
    for number, room in enumerate(range(400, 530, 1 if FULL_SIZE else 17)):
        with running(owners.fill_the_disk, tmp_path, number * 100, room) as owner:
            for word, jobs in reports(owner):
                kept += jobs
                if word == "closed":
                    break
            assert word == "closed"
    assert len(kept) > number
    assert jobs_in(tmp_path) == kept


def test_the_same_process_reopens_once_the_disk_has_room(tmp_path):
    with running(owners.recover_from_a_full_disk, tmp_path) as owner:
        lines = list(reports(owner))
    assert lines == [("refused", []), ("refused", []), ("reopened", [0, 1, 2, 3, 4])]


def test_size_and_memory_stay_bounded_however_many_jobs_pass(tmp_path):
    count = 10_000_000 if FULL_SIZE else 100_000
    with running(owners.pass_jobs_through, tmp_path, count) as owner:
        memory_kib, logs, rest = zip(*(used for _, used in reports(owner)), strict=True)
    assert len(logs) == 10
    assert max(logs) < 200e6  # A full log, and the next one.
    assert max(rest) < 10e6
    assert memory_kib[-1] - memory_kib[0] < 64_000
    start = time.perf_counter()
    assert jobs_in(tmp_path) == [-1]
    print(f"\n{memory_kib=}\n{logs=}\n{rest=}\nreopened in {time.perf_counter() - start:.2f} s")


def test_a_forked_child_cannot_touch_its_parents_journal(tmp_path):
    with running(owners.fork_a_meddler, tmp_path / "jobs") as owner:
        assert list(itertools.islice(reports(owner), 2)) == [("exited", [0]), ("done", [])]
        with pytest.raises(JournalError, match=f"process {owner.pid} has it open"):
            JobDispatcher(journal=tmp_path / "jobs")
    worker = Executor("worker")
    with JobDispatcher([worker], journal=tmp_path / "jobs"):
        leases = list(iter(worker.start_next_job, None))
    assert [(lease.job_id, lease.attempt) for lease in leases] == [(2, 2), (3, 1), (4, 1)]
    assert jobs_in(tmp_path / "jobs-child") == [5]


def test_a_forked_child_does_not_keep_a_dead_owners_lock(tmp_path):
    with running(owners.fork_a_survivor, tmp_path) as owner:
        assert next(reports(owner)) == ("forked", [])
        with pytest.raises(JournalError, match="one owner at a time"):
            JobDispatcher(journal=tmp_path)
        owner.kill()
        owner.wait()
        assert jobs_in(tmp_path) == [1]
        owner.stdin.close()
        assert list(reports(owner)) == [("survived", [])]
