// The benchmark's loop in C; see languages.rs.

#include "support/check.h"

static jd_dispatcher *dispatcher;
static jd_executor **executors;
static size_t executor_count;

void set_up(size_t count, size_t jobs) {
    jd_dispatcher_free(dispatcher);
    for (size_t i = 0; i < executor_count; i++) jd_executor_free(executors[i]);
    executors = realloc(executors, count * sizeof *executors);
    executor_count = count;
    for (size_t i = 0; i < count; i++) {
        char id[32];
        snprintf(id, sizeof id, "worker-%zu", i);
        check(jd_executor_new(id, NULL, &executors[i]));
    }
    check(jd_dispatcher_new(executors, count, NULL, &dispatcher));
    while (jobs--) check(jd_dispatcher_dispatch(dispatcher, 0, JD_DEFAULT_PRIORITY, NULL));
}

int64_t run_pairs(const uint32_t *picks, size_t count) {
    int64_t checksum = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t job;
        bool found;
        const char *id;
        check(jd_executor_execute_next_job(executors[picks[i]], &job, &found));
        check(jd_dispatcher_dispatch(dispatcher, (int64_t)i, JD_DEFAULT_PRIORITY, &id));
        checksum += job + id[7];
    }
    return checksum;
}
