"""`order`: its answers, and errors that name the job."""

import json
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pytest

from job_dispatcher import order

DAYS = json.loads((Path(__file__).parent / "conformance" / "days.json").read_text())
MAX_WAIT = {1: 3, 2: 20, 3: 60}


def job(name, arrive=0, priority=1):
    return {"id": name, "arrive": arrive, "priority": priority}


@pytest.mark.parametrize("day", DAYS, ids=lambda day: day["name"])
def test_recorded_days(day):
    max_wait = {int(priority): wait for priority, wait in day["max_wait"].items()}
    assert order([job(*row) for row in day["jobs"]], max_wait) == day["order"]


def test_ids_are_any_objects_and_unsorted_input_is_sorted_stably():
    ids = [["unhashable"], None, object(), None]
    jobs = [job(name, arrive) for name, arrive in zip(ids, [10**15, -4, -4, 10**15], strict=True)]
    assert order(jobs, MAX_WAIT) == [ids[1], ids[2], ids[0], ids[3]]
    assert order([], MAX_WAIT) == []


def test_jobs_may_be_any_mappings_of_any_whole_numbers():
    jobs = [job("default", 2.0, None), job("urgent", np.int8(2), np.float32(1))]
    assert order(map(MappingProxyType, jobs), {1: 3.0, 2: 2**63 - 1}) == ["urgent", "default"]


@pytest.mark.parametrize(
    ("bad", "error", "words"),
    [
        ({"id": "b", "arrive": 0}, ValueError, "job 'b': 'priority' is missing"),
        ({"arrive": 0, "priority": 1}, ValueError, "job at index 1: 'id' is missing"),
        (("b", 0, 1), TypeError, "job at index 1: a job must be a mapping"),
        (job("b", priority=7), ValueError, "job 'b': priority 7 is not in max_wait"),
        (job("b", priority=2**40), OverflowError, "job 'b': priority must fit in 32 bits"),
        (job("b", 1.5), ValueError, "job 'b': arrive must be a whole number.* 1.5"),
        (job("b", float("nan")), ValueError, "job 'b': arrive must be a whole number"),
        (job("b", "9:00"), TypeError, "job 'b': arrive must be a whole number, not str"),
        (job("b", 2**63 - 1), ValueError, "job 'b': arrive must be at most"),
        (job("b", 2**70), OverflowError, "job 'b': arrive"),
    ],
)
def test_a_bad_job_is_named(bad, error, words):
    with pytest.raises(error, match=words):
        order([job("a"), bad], MAX_WAIT)


@pytest.mark.parametrize("wait", [-1, 0.5])
def test_a_bad_wait_is_named(wait):
    with pytest.raises(ValueError, match=r"max_wait\[1\] must be"):
        order([job("a")], {1: wait})
