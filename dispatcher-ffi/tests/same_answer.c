// Prints each unit's outcome in the workflow of python-tests/workflows/test_same_answer.py.

#include "pool_check.h"

static int fold(int folded, jd_value value) {
    if (value.kind == JD_VALUE_BYTES) return (folded * 31 + int_of(value)) % 1000003;
    for (size_t i = 0; i < value.count; i++) folded = fold(folded, value.items[i]);
    return folded;
}

WORKER(mix) {
    const int n = *(const int *)input;
    uint32_t attempt;
    jd_role role;
    jd_value received;
    OK(jd_context_attempt(ctx, &attempt));
    OK(jd_context_role(ctx, &role));
    OK(jd_context_dependency_results(ctx, &received));
    if (n == 7) OK(jd_context_schedule_work(ctx, unit(100 * (int)attempt, "child", NULL, NULL)));
    if (n == 13 || (n == 7 && attempt == 1)) return 1;
    return give(outcome, fold(role == JD_ROLE_REDUCTION ? 1000 + n : n, received));
}

WORKER(control) {
    int total = 0;
    for (jd_event *result; !jd_context_next_result(ctx, &result) && result; jd_event_free(result)) {
        if (result->error) {
            bool never_ran = result->error->status == JD_DEPENDENCY_FAILED;
            printf("%s %s\n", result->unit_id, never_ran ? "aborted" : "faulted");
            continue;
        }
        printf("%s %d\n", result->unit_id, int_of(result->value));
        total += int_of(result->value);
        if (!strcmp(result->unit_id, "r"))
            OK(jd_context_schedule_work(ctx, unit(9, "last", "r", 0)));
    }
    return give(outcome, total);
}

int main(void) {
    jd_work *items[] = {unit(2, "b", 0, 0), both(unit(3, "c", 0, 0), unit(7, "d", 0, 0)),
                        unit(5, "e", "b", 0)};
    jd_work *reduced;
    OK(jd_work_parallel(items, COUNT(items), unit(6, "r", 0, 0), &reduced));
    jd_work *work = both(then(unit(1, "a", 0, 0), reduced),
                         then(unit(13, "bad", 0, 0), unit(8, "after", 0, 0)));
    jd_job_options options = job_options();
    options.retries = 1;
    jd_pool *pool = pool_of(2);
    jd_run *run;
    jd_value total;
    OK(jd_pool_submit_job(pool, mix, NULL, NULL, work, unit(0, 0, 0, control), &options, &run));
    OK(jd_run_result(run, &total));
    printf("total %d\n", int_of(total));
    jd_run_free(run);
    jd_pool_free(pool);
}
