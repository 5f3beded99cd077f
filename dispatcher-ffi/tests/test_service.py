"""The example service is killed, and carries on."""

import os
from subprocess import PIPE, Popen

from c_programs import ROOT, build, run

PRIMES_BELOW = {10: 4, 20: 8, 30: 10, 100: 25, 1000: 168}


def test_the_service_carries_on_after_sigkill(tmp_path):
    service, folder = build(ROOT / "dispatcher-ffi/examples/service.cpp", tmp_path), tmp_path / "s"
    folder.mkdir()
    # Writing to a pipe that nobody reads holds each of the three workers in the middle of a job.
    stuck = [20, 30, 100]
    for job in stuck:
        os.mkfifo(folder / f"{job}.txt")

    with Popen([service, folder], stdin=PIPE, stdout=PIPE, text=True) as first:
        try:
            print(*PRIMES_BELOW, -1, sep="\n", file=first.stdin, flush=True)
            awaited = {"accepted -1", "finished 10", *(f"started {n}, attempt 1" for n in stuck)}
            while awaited:
                awaited.discard(next(first.stdout).strip())
            assert "journal" in run(service, folder, input="", expect=1)
        finally:
            first.kill()

    for job in stuck:
        (folder / f"{job}.txt").unlink()
    events = run(service, folder, input="").splitlines()
    assert sorted(event for event in events if event.startswith("started")) == sorted(
        [
            *(f"started {job}, attempt 2" for job in stuck),
            "started 1000, attempt 1",
            *(f"started -1, attempt {attempt}" for attempt in (1, 2, 3)),
        ]
    )
    assert "gave up on -1" in events
    assert {int(path.stem): int(path.read_text()) for path in folder.glob("*.txt")} == PRIMES_BELOW
    assert run(service, folder, input="") == ""
