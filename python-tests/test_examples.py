"""Runs the examples, and each page's Python blocks as one script."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def script_of(page):
    """The page's Python blocks, on the same lines as in the page, so that tracebacks match."""
    text, script = page.read_text(encoding="utf-8"), ""
    for block in PYTHON_BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(1)) - script.count("\n")) + block[1]
    return script


def run(script, folder):
    done = subprocess.run(
        [sys.executable, script], cwd=folder, capture_output=True, text=True, timeout=50
    )
    assert done.returncode == 0, done.stderr
    # An exception in a thread leaves the exit code at 0.
    assert "Exception in thread" not in done.stderr, done.stderr
    return done.stdout


PAGES = [page for page in (*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")) if script_of(page)]
EXAMPLES = ROOT.glob("dispatcher-py/examples/*.py")


def case_of(page):
    needs_ray = "ray.init(" in script_of(page)
    return pytest.param(page, needs_ray, id=page.name, marks=pytest.mark.ray if needs_ray else ())


@pytest.mark.parametrize(("page", "needs_ray"), [case_of(page) for page in sorted(PAGES)])
def test_page(page, needs_ray, tmp_path, request):
    if needs_ray:
        request.getfixturevalue("ray_cluster")
    script = tmp_path / "page.py"
    script.write_text(script_of(page), encoding="utf-8")
    run(script, tmp_path)


@pytest.mark.parametrize("example", sorted(EXAMPLES), ids=lambda example: example.name)
def test_example(example, tmp_path):
    assert run(example, tmp_path)
