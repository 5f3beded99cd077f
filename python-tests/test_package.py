"""The package as a whole: version, stubs, docstrings and exception classes."""

import importlib.metadata
import inspect
import pickle
import subprocess
import sys
import sysconfig

import pytest

import job_dispatcher as jd

OTHER_BASES = {
    jd.DispatchError: Exception,
    jd.NoExecutorError: Exception,
    jd.QueueFullError: Exception,
    jd.UnknownExecutorError: KeyError,
    jd.DuplicateExecutorError: ValueError,
    jd.StaleLeaseError: Exception,
    jd.ClosedError: Exception,
    jd.JournalError: Exception,
}


def test_there_is_one_version_number():
    assert jd.__version__ == importlib.metadata.version("job-dispatcher")


def test_the_stubs_match_the_extension(tmp_path):
    command = [sys.executable, "-m", "mypy.stubtest", "job_dispatcher._native"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("cls", [jd.JobDispatcher, jd.Executor, jd.Lease, jd.ManualClock])
def test_everything_public_has_a_docstring(cls):
    members = [member for name, member in vars(cls).items() if not name.startswith("_")]
    assert [each for each in (cls, *members) if not inspect.getdoc(each)] == []


@pytest.mark.parametrize(("cls", "base"), OTHER_BASES.items())
def test_errors_survive_pickling_with_a_plain_message(cls, base):
    error = pickle.loads(pickle.dumps(cls('executor "a" is out')))
    assert type(error) is cls
    assert isinstance(error, jd.DispatchError)
    assert isinstance(error, base)
    assert str(error) == 'executor "a" is out'


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this build has a GIL")
def test_importing_leaves_the_gil_off():
    script = "import sys, job_dispatcher; sys.exit(sys._is_gil_enabled())"
    subprocess.run([sys.executable, "-W", "error", "-c", script], check=True)
