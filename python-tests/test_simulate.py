"""`simulate` and `executors_needed`: columns of every kind in, and a `Simulation` out."""

import itertools
import math
import random
import signal
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from job_dispatcher import executors_needed, order, simulate

ARRIVE, DURATION, PRIORITY = [1, 0, 0, 0], [1, 5, 4, 6], [1, 2, 2, 2]
MAX_WAIT = {1: 2, 2: 20, 3: 60}
WAITS = [3, 0, 0, 5]
NOON = datetime(2026, 3, 2, 12)


def run(arrive=ARRIVE, duration=DURATION, priority=PRIORITY, **options):
    return simulate(arrive, duration, priority, **{"executors": 2, "max_wait": MAX_WAIT} | options)


def test_a_small_run():
    simulation = run()
    assert simulation.start == [4, 0, 0, 5]
    assert simulation.wait == WAITS
    assert simulation.executor == [1, 0, 1, 0]
    assert simulation.late == {1: 1, 2: 0, 3: 0}
    assert simulation.utilisation == 16 / 22
    assert simulation.wait_percentile(90) == pytest.approx(np.percentile(WAITS, 90))
    assert simulation.wait_percentile(75, priority=2) == 2.5
    assert math.isnan(simulation.wait_percentile(50, priority=3))
    assert str(simulation).splitlines() == [
        '4 jobs on 2 executors, policy "deadline": 1 late, utilisation 73%',
        "priority  max_wait  jobs  late  p50  p90  p99  longest",
        "       1         2     1     1    3    3    3        3",
        "       2        20     3     0    0    4  4.9        5",
        "       3        60     0     0    -    -    -        -",
    ]
    assert executors_needed(ARRIVE, DURATION, PRIORITY, max_wait=MAX_WAIT) == 4


def test_options_reach_the_core():
    assert run(policy="fifo").start == [5, 0, 0, 4]
    assert run(capacity=None).start == [4, 0, 0, 5]
    assert run(duration=[1, 4, 5, 6], capacity=None).start == [5, 0, 0, 4]
    assert run(executors=np.array([1, 4])).executor == [1, 1, 0, 1]
    assert run(executors=10**15).wait == [0] * 4
    assert run(max_wait=None).late == {1: 0, 2: 0}
    assert run(priority=None, max_wait={1: 0, 2: 3}).late == {1: 0, 2: 2}
    assert run(max_wait={1: np.timedelta64(2 * 10**9, "ns"), 2: timedelta(1)}).late == {1: 1, 2: 0}


def test_one_executor_and_jobs_of_a_minute_give_the_order_of_order():
    rng = random.Random(1)
    jobs = [{"id": i, "arrive": rng.randrange(150), "priority": i % 3 + 1} for i in range(200)]
    table = pd.DataFrame(jobs)
    start = run(table.arrive, [1] * len(jobs), table.priority, executors=1).start
    assert list(np.argsort(start)) == order(jobs, MAX_WAIT)


@pytest.mark.parametrize(
    "column",
    [
        tuple,
        iter,
        np.array,
        lambda values: np.array(values, ">f4"),
        lambda values: np.array(values, np.uint8),
        lambda values: np.array(values, object),
        lambda values: np.repeat(values, 2)[::2],
        lambda values: pd.Series(values, index=[9, 3, 7, 1]),
        lambda values: pd.Series(values, dtype="Int32"),
        lambda values: pd.Series(values, dtype="category"),
    ],
    ids=itertools.count(),
)
def test_columns_of_numbers(column):
    assert list(run(column(ARRIVE), column(DURATION), column(PRIORITY)).wait) == WAITS


@pytest.mark.parametrize("zone", [None, ZoneInfo("Asia/Tokyo")])
@pytest.mark.parametrize(
    "column", [list, pd.Series, pd.Index, lambda values: pd.Series(values).dt.as_unit("s")]
)
def test_columns_of_times(column, zone):
    noon = NOON.replace(tzinfo=zone)
    duration = column([timedelta(seconds=seconds) for seconds in DURATION])
    for origin in (noon, timedelta(0)):
        simulation = run(column([origin + timedelta(seconds=s) for s in ARRIVE]), duration)
        assert list(simulation.wait) == WAITS
        assert list(simulation.start) == [origin + timedelta(seconds=s) for s in [4, 0, 0, 5]]


@pytest.mark.parametrize("column", [list, np.array])
def test_numpy_times_keep_their_nanoseconds(column):
    arrive = column([np.datetime64(NOON, "ns") + tick for tick in np.arange(2).astype("m8[ns]")])
    duration = column([np.timedelta64(3, "ns")] * 2)
    assert simulate(arrive, duration, executors=1).wait[1] == pytest.approx(2e-9, abs=1e-15)


@pytest.mark.parametrize("column", [list, pd.Series])
def test_time_is_real_time_when_the_clocks_change(column):
    oslo = ZoneInfo("Europe/Oslo")
    arrive = column([datetime(2026, 3, 29, hour, tzinfo=oslo) for hour in (1, 3)])
    simulation = simulate(arrive, [7200, 1], executors=1)
    assert list(simulation.wait) == [0, 3600]
    assert simulation.start[1].hour == 4


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"arrive": [0, 0, math.nan, 0]}, ValueError, "row 2: arrive must be a finite"),
        ({"arrive": [0, 0, "x", 0]}, TypeError, "row 2: arrive must be a number, not str"),
        ({"arrive": [NOON, NOON, pd.NaT, NOON]}, ValueError, "row 2: arrive is missing"),
        ({"arrive": [pd.NaT, NOON, NOON, NOON]}, ValueError, "row 0: arrive is missing"),
        ({"arrive": pd.Series([NOON, None] * 2)}, ValueError, "row 1: arrive is missing"),
        ({"arrive": [NOON, NOON.replace(tzinfo=UTC)] * 2}, TypeError, "row 1: .*without a time"),
        ({"arrive": np.ma.masked_equal(ARRIVE, 0)}, ValueError, "row 1: arrive is missing"),
        ({"arrive": np.zeros((4, 1))}, TypeError, "arrive must have one dimension"),
        ({"arrive": pd.Series(["9:00"] * 4)}, TypeError, "row 0: arrive is the text '9:00'"),
        ({"arrive": "arrive"}, TypeError, "arrive must be a column"),
        ({"duration": np.array([1, 1, 1, -1])}, ValueError, "row 3: duration .* not -1"),
        ({"duration": [timedelta(1), pd.NaT] * 2}, ValueError, "row 1: duration is missing"),
        ({"duration": pd.Series([NOON] * 4)}, TypeError, "duration cannot be"),
        ({"duration": [1, 1, 1]}, ValueError, "row 3: .* arrive has 4 rows and duration has 3"),
        ({"priority": [1, 1, 9, 1]}, ValueError, "row 2: priority 9 is not in max_wait"),
        ({"priority": np.array([1, 1.5] * 2)}, ValueError, "row 1: priority must be a whole"),
        ({"priority": np.array([1, 2**32 + 1] * 2)}, OverflowError, "row 1: priority must fit"),
        ({"priority": pd.Series([1, None] * 2, dtype="Int64")}, ValueError, "row 1: priority"),
        ({"executors": 0}, ValueError, "at least 1"),
        ({"executors": 2.5}, TypeError, "executors must be an integer"),
        ({"executors": [1, 0]}, ValueError, 'speed of executor "1"'),
        ({"capacity": 0}, ValueError, "capacity"),
        ({"policy": "edf"}, ValueError, "policy must be"),
        ({"max_wait": {1: -1, 2: 1}}, ValueError, r"max_wait\[1\]"),
    ],
)
def test_bad_input_is_named(changes, error, words):
    with pytest.raises(error, match=words):
        run(**changes)


def test_a_long_run_releases_the_gil_and_answers_ctrl_c():
    # Were the run to reach its last job, that would end it with a ValueError.
    times, may_interrupt = np.append(np.zeros(3_000_000), 1e308), threading.Lock()
    may_interrupt.acquire()

    def interrupt():
        with may_interrupt:
            signal.raise_signal(signal.SIGINT)

    class LastToBeRead:
        def __index__(self):
            may_interrupt.release()
            return 0

    thread, interval = threading.Thread(target=interrupt), sys.getswitchinterval()
    priority = [0] * (len(times) - 1) + [LastToBeRead()]
    thread.start()
    # So the other thread runs only when the GIL is given up.
    sys.setswitchinterval(100)
    try:
        with pytest.raises(KeyboardInterrupt):
            simulate(times, times, priority, executors=1)
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_lists_need_neither_numpy_nor_matplotlib():
    script = """
import sys
sys.modules["numpy"] = sys.modules["matplotlib"] = None
from job_dispatcher import simulate
simulation = simulate([0, 0], [2, 2], executors=1)
print(simulation.start, simulation)
simulation.plot()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.startswith("[0.0, 2.0] 2 jobs")
    assert "pip install 'job-dispatcher[plot]'" in done.stderr


def test_the_picture_shows_waits_promises_and_the_queue(tmp_path):
    urgent, normal, _, queue = run().plot(tmp_path / "run.png").axes
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")
    assert not pyplot.get_fignums()
    on_time, late = (dots.get_offsets().tolist() for dots in urgent.collections)
    assert (on_time, late) == ([], [[1, 3]])
    assert list(normal.lines[0].get_ydata()) == [20, 20]
    assert queue.dataLim.ymax == 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("arrive", "panels"),
    [([], 1), ([0], 2), (range(1000), 6), (pd.date_range(NOON, periods=2, tz="Asia/Tokyo"), 3)],
)
def test_any_run_can_be_printed_and_drawn(arrive, panels):
    simulation = simulate(arrive, [2] * len(arrive), range(len(arrive)), executors=1)
    assert len(str(simulation).splitlines()) == 2 + len(arrive)
    figure = simulation.plot()
    figure.canvas.draw()
    assert len(figure.axes) == panels
    pyplot.close(figure)
