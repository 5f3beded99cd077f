"""One workflow, which Rust and C run too. Its answer was worked out serially, without a pool."""

from pathlib import Path

from job_dispatcher import DependencyError, Job, ParallelWork, SequentialWork, TaskRole, WorkUnit

ANSWER = Path(__file__).parents[1] / "conformance/workflow.answer"


def fold(folded, value):
    if not isinstance(value, list):
        return (folded * 31 + value) % 1_000_003
    for item in value:
        folded = fold(folded, item)
    return folded


def mix(ctx, n):
    if n == 7:
        ctx.schedule_work(WorkUnit(100 * ctx.attempt, id="child"))
    if n == 13 or (n == 7 and ctx.attempt == 1):
        raise ValueError(n)
    return fold(1000 + n if ctx.role is TaskRole.REDUCTION else n, list(ctx.dependency_results))


def control(ctx, _):
    lines, total = [], 0
    for result in ctx.results():
        if result.error:
            never_ran = isinstance(result.error, DependencyError)
            lines.append(f"{result.id} {'aborted' if never_ran else 'faulted'}")
            continue
        lines.append(f"{result.id} {result.value}")
        total += result.value
        if result.id == "r":
            ctx.schedule_work(WorkUnit(9, id="last", depends_on=["r"]))
    return [*lines, f"total {total}"]


def test_a_workflow_gives_the_answer_that_it_gives_in_rust_and_c(make_pool):
    pair = ParallelWork([WorkUnit(3, id="c"), WorkUnit(7, id="d")])
    items = [WorkUnit(2, id="b"), pair, WorkUnit(5, id="e", depends_on=["b"])]
    good = SequentialWork([WorkUnit(1, id="a"), ParallelWork(items, WorkUnit(6, id="r"))])
    bad = SequentialWork([WorkUnit(13, id="bad"), WorkUnit(8, id="after")])
    job = Job(mix, ParallelWork([good, bad]), controller=WorkUnit(worker=control))
    lines = make_pool(2).options(retries=1).submit_job(job).result()
    assert sorted(lines) == ANSWER.read_text().splitlines()
