"""Finds the PIN that has a given hash. The first hit ends the job, and stops all other units."""

from hashlib import sha256

from job_dispatcher import Context, Job, Message, ParallelWork, ProcessPool, WorkUnit

PINS, STEP = 100_000_000, 100_000
TARGET = sha256(b"00428571").digest()


def matches(pin: int) -> bool:
    return sha256(b"%08d" % pin).digest() == TARGET


def search(ctx: Context, pins: range) -> None:
    for pin in filter(matches, pins):
        ctx.send(pin)


def first_hit(ctx: Context, _: None) -> int | None:
    for event in ctx.events():
        if isinstance(event, Message):
            return int(event.value)
        if event.error:
            raise event.error
    return None


if __name__ == "__main__":
    work = ParallelWork(WorkUnit(range(n, n + STEP)) for n in range(0, PINS, STEP))
    with ProcessPool() as pool:
        run = pool.submit_job(Job(search, work, controller=WorkUnit(worker=first_hit)))
    assert run.result() == next(filter(matches, range(PINS)))
    print(f"found {run.result():08}; {run.progress().aborted} of {PINS // STEP} units were aborted")
