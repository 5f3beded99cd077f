"""Installs the package in each way that a user might, and runs it outside the checkout."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

pytestmark = [pytest.mark.packages, pytest.mark.timeout(1800)]

ROOT = Path(__file__).parents[2]
SCRIPT = """
import os, pathlib, job_dispatcher as jd

def square(n):
    if n == 7 and not os.path.exists("crashed"):
        open("crashed", "w").close()
        os.abort()
    return n * n

if __name__ == "__main__":
    assert pathlib.Path(jd.__file__).with_name("py.typed").exists()
    with jd.ProcessPool(2, retries=1) as pool:
        print(sum(pool.map(square, range(100))), pool.stats().crashes, jd.__file__)
"""


def only(pattern):
    found = list(ROOT.glob(pattern))
    assert len(found) == 1, "run `make wheels` first"
    return found[0]


def check_install(folder, arguments, path=os.environ["PATH"]):
    venv.create(folder / "venv", with_pip=True)
    python, env = folder / "venv/bin/python", {**os.environ, "PATH": path}
    subprocess.run([python, "-m", "pip", "install", *arguments], cwd=folder, env=env, check=True)
    (folder / "script.py").write_text(SCRIPT)
    printed = subprocess.check_output([python, "script.py"], cwd=folder, env=env, text=True)
    total, crashes, location = printed.split(maxsplit=2)
    assert (total, crashes) == ("328350", "1")
    assert location.startswith(str(folder))


def test_a_wheel_needs_no_rust(tmp_path):
    folders = os.environ["PATH"].split(os.pathsep)
    path = os.pathsep.join(each for each in folders if not shutil.which("cargo", path=each))
    tag = "cp{0}{1}-cp{0}{1}".format(*sys.version_info)
    check_install(tmp_path, [only(f"dist/*-{tag}-manylinux*.whl")], path)


def test_the_source_distribution(tmp_path):
    check_install(tmp_path, [only("dist/*.tar.gz")])


def test_a_git_url(tmp_path):
    check_install(tmp_path, [f"git+{ROOT.as_uri()}"])
