"""Builds and runs C and C++ programs against the tree that `make test-c` installs."""

import os
import re
import shlex
import subprocess
from pathlib import Path

TESTS = Path(__file__).resolve().parent
ROOT = TESTS.parents[1]
PREFIX = ROOT / "build/c-debug"


def run(*command, expect=0, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=300, check=False, **options
    )
    assert done.returncode == expect, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout if expect == 0 else done.stderr


def build(source, directory):
    """Compiles with the warnings and sanitizers that the Makefile names."""
    compiler, standard = ("CC", "c11") if source.suffix == ".c" else ("CXX", "c++17")
    program = directory / source.stem
    run(
        *shlex.split(os.environ[compiler]),
        *shlex.split(os.environ["TEST_FLAGS"]),
        *(f"-std={standard}", "-pthread", f"-I{PREFIX}/include", source, "-o", program),
        *(f"-L{PREFIX}/lib", "-ljob_dispatcher", f"-Wl,-rpath,{PREFIX}/lib"),
    )
    return program


def blocks(page):
    """Each fenced block of a page, as (language, text)."""
    return re.findall(r"^```(\S*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
