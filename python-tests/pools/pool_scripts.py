"""Runs programs that use pools, for what only a whole process can show."""

import os
import subprocess
import sys
import textwrap
from contextlib import suppress
from pathlib import Path

from pool_jobs import PATIENCE, is_alive, until

PRELUDE = """\
import multiprocessing, os, signal, sys, threading, time
import job_dispatcher as jd
import pool_jobs as jobs
board = jobs.Board(".")
"""


def session_of(leader):
    """The live processes in the session that `leader` began."""
    found = []
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(ProcessLookupError):
            if os.getsid(pid) == leader and is_alive(pid):
                found.append(pid)
    return found


class Scripts:
    """Each script runs in `folder`, in a session of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.started = []

    def start(self, main="", *, top="", via="file"):
        """Starts `top`, followed by `main` under the usual guard."""
        body = textwrap.indent(textwrap.dedent(main), "    ")
        source = f"{PRELUDE}{textwrap.dedent(top)}\nif __name__ == '__main__':\n    pass\n{body}"
        script = self.folder / "script.py"
        script.write_text(source)
        (self.folder / "package").mkdir(exist_ok=True)
        (self.folder / "package/__main__.py").write_text(source)
        arguments = {
            "file": ["script.py"],
            "module": ["-m", "script"],
            "package": ["-m", "package"],
            "command": ["-c", source],
            "stdin": ["-"],
        }[via]
        path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
        with script.open() as stdin:
            process = subprocess.Popen(
                [sys.executable, "-u", "-Wignore:This process:DeprecationWarning", *arguments],
                cwd=self.folder,
                env={**os.environ, "PYTHONPATH": path},
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
        self.started.append(process)
        return process

    def finish(self, process):
        """What `process` printed to stdout and stderr, once nothing is left of it."""
        printed = process.communicate(timeout=PATIENCE)
        until(lambda: not session_of(process.pid))
        return printed

    def run(self, *args, **kwargs):
        """The output of a script that must succeed, with nothing on stderr."""
        process = self.start(*args, **kwargs)
        output, errors = self.finish(process)
        assert (process.returncode, errors) == (0, ""), errors
        return output.strip()

    def end_all(self):
        for process in self.started:
            for pid in session_of(process.pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, 9)
            process.communicate()
