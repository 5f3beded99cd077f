// The thread pool from C: values, errors, order, executors and lifetimes.

#include "pool_check.h"

typedef struct {
    int failures_left, runs, turn;
    atomic_int destroyed;
} record;

static atomic_int turns;

static void destroy(void *data) { ((record *)data)->destroyed++; }

static int note(void *data, jd_outcome *outcome) {
    record *job = data;
    CHECK(!job->destroyed);
    job->turn = turns++;
    OK(jd_outcome_set_value(outcome, malloc(8), 8, free));  // Replaced, and so freed.
    give(outcome, ++job->runs);
    if (job->failures_left-- <= 0) return 0;
    OK(jd_outcome_set_error(outcome, "100% \xff broken"));
    return 7;
}

static jd_future *submit(jd_pool *pool, record *job, int64_t priority, int64_t retries) {
    jd_submit_options options;
    OK(jd_submit_options_init(&options, sizeof options));
    options.priority = priority;
    options.retries = retries;
    jd_future *future;
    OK(jd_pool_submit(pool, note, job, destroy, &options, &future));
    return future;
}

static jd_future *occupy(jd_pool *pool, gate *g) {
    jd_future *future;
    gate_init(g);
    OK(jd_pool_submit(pool, wait_at, g, NULL, NULL, &future));
    sem_wait(&g->reached);
    return future;
}

static void values_errors_and_retries(void) {
    jd_pool *pool = pool_with(pool_options(JD_ONE_PER_CPU));
    record flaky = {.failures_left = 2}, broken = {.failures_left = 9};
    jd_future *good = submit(pool, &flaky, 0, 2), *bad = submit(pool, &broken, 0, 1);
    jd_value value;
    const jd_error *error;
    OK(jd_future_result(good, &value));
    CHECK(int_of(value) == 3 && flaky.destroyed == 1);
    REFUSED(jd_future_result(bad, &value), JD_JOB_FAILED, "100% \xef\xbf\xbd broken");
    CHECK(int_of(value) == 3 && broken.destroyed == 1);

    jd_pool_counts *counts;
    OK(jd_pool_stats(pool, &counts));
    jd_pool_free(pool);
    CHECK(counts->executors >= 1 && counts->accepted == 2 && counts->completed == 1);
    CHECK(counts->failed == 1 && counts->retries == 3 && counts->late_count == 0);
    jd_pool_counts_free(counts);
    OK(jd_future_error(bad, &error));
    CHECK(error->code == 7 && int_of(error->detail) == 2 && !error->unit_id);
    OK(jd_future_error(good, &error));
    CHECK(!error);
    jd_future_free(good);
    jd_future_free(bad);
    CHECK(flaky.destroyed == 1 && broken.destroyed == 1);
}

static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz0123456789";

static int prefix(void *length, jd_outcome *outcome) {
    return (int)jd_outcome_set_value(outcome, alphabet, *(size_t *)length, NULL);
}

static void bytes_of_any_length_are_copied_and_aligned(void) {
    jd_pool *pool = pool_of(1);
    for (size_t length = 0; length < sizeof alphabet; length++) {
        jd_future *future;
        jd_value value;
        OK(jd_pool_submit(pool, prefix, &length, NULL, NULL, &future));
        OK(jd_future_result(future, &value));
        CHECK(value.size == length && !memcmp(value.bytes, alphabet, length));
        CHECK((uintptr_t)value.bytes % _Alignof(max_align_t) == 0);
        jd_future_free(future);
    }
    jd_pool_free(pool);
}

static void urgent_jobs_overtake_and_late_ones_are_counted(void) {
    jd_promise promises[] = {{1, 0}, {2, 3600}};
    jd_pool_options options = pool_options(0);
    options.max_wait = promises;
    options.max_wait_count = COUNT(promises);
    jd_pool *pool = pool_with(options);
    record batch = {0}, urgent = {0};
    jd_future_free(submit(pool, &batch, JD_DEFAULT_PRIORITY, 0));
    jd_future_free(submit(pool, &urgent, 1, 0));
    OK(jd_pool_add_executor(pool, NULL, 1, NULL));
    OK(jd_pool_shutdown(pool, true, false));
    CHECK(urgent.turn + 1 == batch.turn && batch.destroyed == 1 && urgent.destroyed == 1);
    jd_pool_counts *counts;
    OK(jd_pool_stats(pool, &counts));
    CHECK(counts->late_count == 2 && counts->late[0].count == 1 && counts->late[1].count == 0);
    jd_pool_counts_free(counts);
    jd_pool_free(pool);
}

static void cancelling_and_refusing_destroy_the_data_once(void) {
    jd_pool_options options = pool_options(1);
    options.max_backlog = 2;
    jd_pool *pool = pool_with(options);
    gate g;
    record jobs[4] = {0};
    jd_future *held = occupy(pool, &g), *none = NULL;
    jd_future *by_hand = submit(pool, &jobs[0], 0, 0), *by_shutdown = submit(pool, &jobs[1], 0, 0);
    REFUSED(jd_pool_submit(pool, note, &jobs[2], destroy, NULL, &none), JD_QUEUE_FULL, "backlog");

    bool answer;
    jd_value value;
    CHECK(!jd_future_is_running(held, &answer) && answer);
    CHECK(!jd_future_is_running(by_hand, &answer) && !answer);
    CHECK(!jd_future_wait(held, 0.001, &answer) && !answer);
    CHECK(!jd_future_cancel(held, &answer) && !answer);
    CHECK(!jd_future_cancel(by_hand, &answer) && answer && jobs[0].destroyed == 1);
    CHECK(!jd_future_cancel(by_hand, &answer) && !answer);
    OK(jd_pool_shutdown(pool, false, true));
    REFUSED(jd_future_result(by_hand, &value), JD_CANCELLED, "cancelled");
    REFUSED(jd_future_result(by_shutdown, &value), JD_CANCELLED, "cancelled");
    REFUSED(jd_pool_submit(pool, note, &jobs[3], destroy, NULL, &none), JD_CLOSED, "shutdown");
    sem_post(&g.opened);
    CHECK(!jd_future_wait(held, JD_FOREVER, &answer) && answer && !none);

    jd_future_free(held);
    jd_future_free(by_hand);
    jd_future_free(by_shutdown);
    jd_pool_free(pool);
    for (size_t i = 0; i < COUNT(jobs); i++) CHECK(jobs[i].destroyed == 1 && !jobs[i].runs);
}

static _Thread_local char prepared_for[32];

static int prepare(void *data UNUSED, const char *id, jd_outcome *outcome UNUSED) {
    snprintf(prepared_for, sizeof prepared_for, "%s", id);
    return strcmp(id, "faulty") ? 0 : 5;
}

static int name_the_executor(void *data UNUSED, jd_outcome *outcome) {
    const char *id;
    CHECK(!jd_current_executor(&id) && !strcmp(id, prepared_for));
    return (int)jd_outcome_set_value(outcome, id, strlen(id) + 1, NULL);
}

static void executors_come_and_go(void) {
    atomic_int destroyed = 0;
    jd_pool_options options = pool_options(1);
    options.initializer = prepare;
    options.initializer_data = &destroyed;
    options.initializer_destructor = count_call;
    jd_pool *pool = pool_with(options);
    gate g;
    jd_future *held = occupy(pool, &g), *moved, *stranded;
    OK(jd_pool_submit(pool, name_the_executor, NULL, NULL, NULL, &moved));
    jd_id_list *added;
    jd_value value;
    OK(jd_pool_add_executor(pool, NULL, 2, &added));
    OK(jd_future_result(moved, &value));
    CHECK(added->count == 1 && !strcmp(added->ids[0], "worker-1") &&
          !strcmp(value.bytes, "worker-1"));
    REFUSED(jd_pool_add_executor(pool, "worker-1", 1, NULL), JD_DUPLICATE_EXECUTOR, "worker-1");

    jd_pool_state *state;
    uint64_t job_id;
    OK(jd_pool_get_state(pool, &state));
    CHECK(state->count == 2 && !strcmp(state->executors[0].id, "worker-0"));
    CHECK(!jd_future_job_id(held, &job_id) && state->executors[0].job_id == job_id);
    CHECK(!jd_future_job_id(moved, &job_id) && job_id == 1);
    CHECK(state->executors[0].is_running && !state->executors[1].is_running);

    OK(jd_pool_remove_executor(pool, "worker-0"));
    OK(jd_pool_remove_executor(pool, "worker-1"));
    REFUSED(jd_pool_remove_executor(pool, "worker-0"), JD_UNKNOWN_EXECUTOR, "worker-0");
    sem_post(&g.opened);
    OK(jd_future_result(held, &value));

    const jd_error *error;
    OK(jd_pool_add_executor(pool, "faulty", 1, NULL));
    OK(jd_pool_submit(pool, name_the_executor, NULL, NULL, NULL, &stranded));
    REFUSED(jd_future_result(stranded, &value), JD_NO_EXECUTOR, "returned 5");
    CHECK(!jd_future_error(stranded, &error) && error->code == 5 && !destroyed);
    const char *id = "";
    CHECK(!jd_current_executor(&id) && !id);

    jd_pool_free(pool);
    CHECK(destroyed == 1);
    jd_id_list_free(added);
    jd_pool_state_free(state);
    jd_future_free(held);
    jd_future_free(moved);
    jd_future_free(stranded);
}

typedef struct {
    gate g;
    jd_pool *pool;
    jd_future *future;
} owner;

static void free_handles(void *data) {
    owner *self = data;
    jd_future_free(self->future);
    jd_pool_free(self->pool);
}

static int wait_then_free_handles(void *data, jd_outcome *outcome) {
    wait_at(data, outcome);
    free_handles(data);
    return (int)jd_outcome_set_value(outcome, malloc(1), 1, free);
}

static void a_job_or_its_destructor_frees_its_own_handles(bool in_destructor) {
    owner self = {.pool = pool_of(1)};
    gate_init(&self.g);
    OK(jd_pool_submit(self.pool, in_destructor ? wait_at : wait_then_free_handles, &self,
                      in_destructor ? free_handles : NULL, NULL, &self.future));
    record job = {0};
    jd_future *behind = submit(self.pool, &job, 0, 0);
    sem_post(&self.g.opened);
    jd_value value;
    CHECK(!jd_future_result(behind, &value) && int_of(value) == 1);
    jd_future_free(behind);
}

int main(void) {
    a_job_or_its_destructor_frees_its_own_handles(false);
    a_job_or_its_destructor_frees_its_own_handles(true);
    values_errors_and_retries();
    bytes_of_any_length_are_copied_and_aligned();
    urgent_jobs_overtake_and_late_ones_are_counted();
    cancelling_and_refusing_destroy_the_data_once();
    executors_come_and_go();
}
