"""Replays scenario files through the public interface.

SCENARIO_FILES names the files, separated by spaces. The default is every file in conformance/.
"""

import os
from pathlib import Path

import pytest

import job_dispatcher as jd

DEFAULT_FILES = sorted((Path(__file__).parent / "conformance").glob("*.txt"))
FILES = [Path(name) for name in os.environ.get("SCENARIO_FILES", "").split()] or DEFAULT_FILES

ERROR_NAMES = {
    jd.NoExecutorError: "no_executor",
    jd.QueueFullError: "queue_full",
    jd.UnknownExecutorError: "unknown_executor",
    jd.DuplicateExecutorError: "duplicate_executor",
    jd.StaleLeaseError: "stale_lease",
    ValueError: "invalid_argument",
}


class BadScenario(Exception):
    """The file is malformed. It is no ValueError, so it cannot pass for an expected refusal."""


def number(text, kind=int):
    try:
        return None if text == "none" else kind(text)
    except ValueError:
        raise BadScenario(f"{text!r} is not a number") from None


def numbers(text):
    return [] if text == "-" else [number(each) for each in text.split(",")]


def option(name, text):
    match name:
        case "tie_break":
            return text
        case "jobs":
            return numbers(text)
        case "speed":
            return number(text, float)
        case "max_wait":
            return dict(map(number, pair.split(":")) for pair in text.split(","))
    return number(text)


def options(words):
    pairs = (word.partition("=") for word in words)
    return {name: option(name, text) for name, _, text in pairs}


def show(answer):
    match answer:
        case None:
            return "none"
        case list():
            return ",".join(map(str, answer)) or "-"
        case dict():
            return " ".join(f"{name}:{show(jobs)}" for name, jobs in answer.items()) or "-"
        case jd.Lease():
            return f"{answer.job_id} attempt={answer.attempt}"
    return str(answer)


class Replayer:
    def begin(self, settings):
        self.clock = jd.ManualClock()
        self.dispatcher = jd.JobDispatcher(clock=self.clock, **settings)
        self.executors = {}
        self.leases = []

    def add(self, name, jobs=(), **sizing):
        executor = jd.Executor(name, **sizing)
        for job in jobs:
            executor.assign_job(job)
        self.dispatcher.add_executor(executor)
        self.executors[name] = executor

    def start(self, name):
        if lease := self.executors[name].start_next_job():
            self.leases.append(lease)
        return lease

    def step(self, words):
        match words:
            case ["scenario", _, *rest]:
                return self.begin(options(rest))
            case ["add", name, *rest]:
                return self.add(name, **options(rest))
            case ["remove", name]:
                return self.dispatcher.remove_executor(name)
            case ["fail_executor", name]:
                return self.dispatcher.fail_executor(name)
            case ["dispatch", job, *rest]:
                return self.dispatcher.dispatch(number(job), **options(rest))
            case ["dispatch_many", jobs, *rest]:
                return self.dispatcher.dispatch_many(numbers(jobs), **options(rest))
            case ["assign", name, job]:
                return self.executors[name].assign_job(number(job))
            case ["heartbeat", name]:
                return self.executors[name].heartbeat()
            case ["execute", name]:
                return self.executors[name].execute_next_job()
            case ["start", name]:
                return self.start(name)
            case ["complete", lease]:
                return self.leases[number(lease)].complete()
            case ["fail", lease]:
                return self.leases[number(lease)].fail()
            case ["set_speed", name, speed]:
                return setattr(self.executors[name], "speed", number(speed, float))
            case ["set_capacity", name, capacity]:
                return setattr(self.executors[name], "capacity", number(capacity))
            case ["advance", seconds]:
                return self.clock.advance(number(seconds))
            case ["cancel", job]:
                return self.dispatcher.cancel(number(job))
            case ["reap"]:
                return self.dispatcher.reap()
            case ["backlog"]:
                return self.dispatcher.get_backlog()
            case ["dead"]:
                return self.dispatcher.get_dead_jobs()
            case ["state"]:
                return self.dispatcher.get_state()
        raise BadScenario("unknown step")


def replay(text, source):
    replayer, steps = Replayer(), 0
    for row, line in enumerate(text.splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        step, arrow, expected = line.partition(" -> ")
        where = f"{source}:{row}: {line}"
        try:
            answer = show(replayer.step(step.split()))
        except Exception as error:
            if not arrow or type(error) not in ERROR_NAMES:
                raise AssertionError(f"{where}: raised {error!r}") from error
            answer = f"error {ERROR_NAMES[type(error)]}"
        assert not arrow or answer == expected.strip(), f"{where}: got {answer}"
        steps += 1
    assert steps, f"{source} has no steps"


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_scenarios(path):
    replay(path.read_text(encoding="utf-8"), path)


@pytest.mark.parametrize(
    "line",
    [
        "dispatch 1 -> b",
        "dispatch 1 -> error queue_full",
        "dispatch one -> error invalid_argument",
        "remove b",
        "remove b -> error no_executor",
        "juggle",
    ],
)
def test_a_wrong_line_is_reported(line):
    with pytest.raises(AssertionError, match=f"sample:3: {line}"):
        replay(f"scenario sample\nadd a\n{line}", "sample")
