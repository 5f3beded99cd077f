// The pool benchmark's loops in C; see pools.rs.

#include "support/check.h"

static jd_pool *pool(void) {
    static jd_pool *made;
    if (!made) {
        jd_pool_options options;
        check(jd_pool_options_init(&options, sizeof options));
        options.workers = 2;
        check(jd_pool_new(&options, &made));
    }
    return made;
}

static int add_one(void *data, jd_outcome *outcome) {
    uint64_t value = (uintptr_t)data + 1;
    return (int)jd_outcome_set_value(outcome, &value, sizeof value, NULL);
}

static jd_future *submit(uint64_t n) {
    jd_future *future;
    check(jd_pool_submit(pool(), add_one, (void *)(uintptr_t)n, NULL, NULL, &future));
    return future;
}

static uint64_t result(jd_future *future) {
    jd_value value;
    check(jd_future_result(future, &value));
    uint64_t n = *(const uint64_t *)value.bytes;
    jd_future_free(future);
    return n;
}

uint64_t burst(uint64_t count) {
    jd_future **futures = malloc(count * sizeof *futures);
    uint64_t sum = 0;
    for (uint64_t n = 0; n < count; n++) futures[n] = submit(n);
    for (uint64_t n = 0; n < count; n++) sum += result(futures[n]);
    free(futures);
    return sum;
}

uint64_t round_trips(uint64_t count) {
    uint64_t sum = 0;
    for (uint64_t n = 0; n < count; n++) sum += result(submit(n));
    return sum;
}

static int add_up(void *data, const jd_context *context, const void *input, size_t size,
                  jd_outcome *outcome) {
    (void)data;
    uint64_t sum = size ? *(const uint64_t *)input + 1 : 0;
    jd_value received;
    check(jd_context_dependency_results(context, &received));
    for (size_t i = 0; i < received.count; i++) sum += *(const uint64_t *)received.items[i].bytes;
    return (int)jd_outcome_set_value(outcome, &sum, sizeof sum, NULL);
}

static uint64_t workflow(uint64_t count, bool is_chain) {
    jd_work **units = malloc(count * sizeof *units), *reduction, *work;
    for (uint64_t n = 0; n < count; n++) check(jd_work_unit(&n, sizeof n, NULL, NULL, &units[n]));
    if (is_chain) {
        check(jd_work_sequence(units, count, &work));
    } else {
        check(jd_work_unit(NULL, 0, NULL, NULL, &reduction));
        check(jd_work_parallel(units, count, reduction, &work));
    }
    free(units);
    jd_run *run;
    jd_value value;
    check(jd_pool_submit_job(pool(), add_up, NULL, NULL, work, NULL, NULL, &run));
    check(jd_run_result(run, &value));
    uint64_t sum = *(const uint64_t *)value.bytes;
    jd_run_free(run);
    return sum;
}

uint64_t fan_in(uint64_t count) { return workflow(count, false); }

uint64_t chain(uint64_t count) { return workflow(count, true); }
