"""Runs the C and C++ test programs, and the examples in the docs."""

import json
from itertools import chain

import pytest
from c_programs import ROOT, TESTS, blocks, build, run

SUFFIXES = {"c": "c", "cpp": "cpp", "c++": "cpp"}


@pytest.mark.parametrize("source", sorted(TESTS.glob("test_*.c*")), ids=lambda path: path.name)
def test_program(source, tmp_path):
    run(build(source, tmp_path), cwd=tmp_path)


def examples():
    """Each C or C++ block, with the `text` block that follows it, if one does."""
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]):
        found = [*blocks(page), ("", "")]
        for index, (language, code) in enumerate(found):
            if language in SUFFIXES:
                following, text = found[index + 1]
                output = text if following == "text" else None
                yield pytest.param(SUFFIXES[language], code, output, id=f"{page.name}-{index}")


@pytest.mark.parametrize(("suffix", "code", "output"), list(examples()))
def test_example_in_the_docs(suffix, code, output, tmp_path):
    source = tmp_path / f"example.{suffix}"
    source.write_text(code)
    printed = run(build(source, tmp_path), cwd=tmp_path)
    if output is not None:
        assert printed == output


def test_the_replayer_fails_on_a_wrong_answer(tmp_path):
    replay, scenario = build(TESTS / "replay.c", tmp_path), tmp_path / "wrong.txt"
    for step, complaint in [
        ("dispatch 1 -> b", "expected b, got a"),
        ("remove b", "expected success, got error unknown_executor"),
        ("remove a -> error queue_full", "expected error queue_full"),
    ]:
        scenario.write_text(f"scenario wrong\nadd a\n{step}\n")
        assert complaint in run(replay, scenario, expect=1)


def test_order_gives_each_recorded_day_its_order(tmp_path):
    order = build(TESTS / "order.c", tmp_path)
    days = json.loads((ROOT / "python-tests/conformance/days.json").read_text())
    assert days
    for day in days:
        waits, jobs = day["max_wait"], day["jobs"]
        numbers = [len(waits), *chain(*waits.items()), len(jobs), *chain(*jobs)]
        printed = run(order, input=" ".join(map(str, numbers)))
        assert [int(job) for job in printed.split()] == day["order"], day["name"]


def test_a_workflow_gives_the_answer_that_it_gives_in_rust_and_python(tmp_path):
    expected = (ROOT / "python-tests/conformance/workflow.answer").read_text()
    printed = run(build(TESTS / "same_answer.c", tmp_path))
    assert sorted(printed.splitlines()) == expected.splitlines()
