"""What the Python package adds to the core's journal."""

import sys
import threading

import pytest

from job_dispatcher import ClosedError, Executor, JobDispatcher, JournalError


@pytest.mark.parametrize("sync", [True, False])
def test_jobs_come_back_by_a_path_or_a_string(tmp_path, sync):
    path, worker = tmp_path / "größe \udcff", Executor("worker")
    with JobDispatcher([worker], journal=path, sync=sync, max_attempts=1) as dispatcher:
        dispatcher.dispatch_many([1, 2, 3])
        dispatcher.dispatch(4, priority=-1)
        assert worker.execute_next_job() == 4
        worker.start_next_job()  # Dropped, so it fails.
    with JobDispatcher([worker], journal=str(path)) as dispatcher:
        assert dispatcher.get_state() == {"worker": [2, 3]}
        assert dispatcher.get_dead_jobs(clear=True) == [1]
    assert JobDispatcher(journal=path).get_dead_jobs() == []


def test_a_relative_path_stays_put_when_the_process_moves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with JobDispatcher(max_backlog=None, journal="jobs") as dispatcher:
        monkeypatch.chdir(tmp_path.parent)
        dispatcher.dispatch(1)
    assert JobDispatcher(journal=tmp_path / "jobs").get_backlog() == [1]


def test_a_dispatcher_that_is_dropped_gives_up_its_journal(tmp_path):
    worker = Executor("worker")
    JobDispatcher([worker], journal=tmp_path).dispatch(1)
    with pytest.raises(ClosedError):
        worker.execute_next_job()
    assert JobDispatcher(journal=tmp_path).get_backlog() == [1]


def test_bad_arguments_make_no_folder(tmp_path):
    with pytest.raises(TypeError, match="journal must be the path of a folder, not bool"):
        JobDispatcher(journal=True)
    with pytest.raises(ValueError, match="journal must be the path of a folder"):
        JobDispatcher(journal="")
    with pytest.raises(TypeError):
        JobDispatcher(journal=tmp_path / "jobs", sync="no")
    with pytest.raises(ValueError, match="max_attempts"):
        JobDispatcher(journal=tmp_path / "jobs", max_attempts=0)
    assert list(tmp_path.iterdir()) == []


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(JournalError, match="choose a new or empty folder"):
        JobDispatcher(journal=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_other_threads_run_while_a_call_waits_for_the_disk(tmp_path):
    dispatcher = JobDispatcher(max_backlog=None, journal=tmp_path)
    may_run, has_run = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: may_run.wait() and has_run.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1_000)  # So that only a call can hand over the GIL.
    try:
        other.start()
        may_run.set()
        for job in range(10_000):
            if has_run.is_set():
                break
            dispatcher.dispatch(job)
        assert has_run.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()
