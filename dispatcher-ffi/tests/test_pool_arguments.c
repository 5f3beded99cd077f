// Pools and workflows refuse NULL for each pointer, and bad values, and free what they were given.

#include "pool_check.h"

// Both the handle and the output are required.
#define NEEDS_BOTH(function, handle, type)           \
    do {                                             \
        type out;                                    \
        INVALID(function(NULL, &out), "NULL");       \
        INVALID(function(handle, NULL), "out must"); \
    } while (0)

static atomic_int destroyed;

// The call is refused, and calls count_call so many times.
#define DROPS(times, call, words)           \
    do {                                    \
        int before = destroyed;             \
        INVALID(call, words);               \
        CHECK(destroyed == before + times); \
    } while (0)

#define COUNTED &destroyed, count_call
#define COUNTED_BYTES &destroyed, sizeof destroyed, count_call

static jd_work *counted_unit(void) {
    jd_work *work;
    OK(jd_work_unit(COUNTED_BYTES, NULL, &work));
    return work;
}

static int misuse_the_outcome(void *data UNUSED, jd_outcome *outcome) {
    DROPS(1, jd_outcome_set_value(NULL, COUNTED_BYTES), "outcome");
    DROPS(1, jd_outcome_set_value(outcome, &destroyed, SIZE_MAX, count_call), "negative");
    INVALID(jd_outcome_set_value(outcome, NULL, 1, NULL), "bytes");
    INVALID(jd_outcome_set_error(NULL, "why"), "outcome");
    INVALID(jd_outcome_set_error(outcome, NULL), "message");
    return (int)jd_outcome_set_value(outcome, NULL, 0, NULL);
}

static void making_a_pool(void) {
    jd_pool *pool = NULL;
    jd_pool_options options = pool_options(1);
    options.initializer_data = &destroyed;
    options.initializer_destructor = count_call;
    DROPS(1, jd_pool_new(&options, NULL), "out");
    options.max_wait_count = 1;
    DROPS(1, jd_pool_new(&options, &pool), "max_wait");
    options.max_wait = &(jd_promise){1, -1};
    DROPS(1, jd_pool_new(&options, &pool), "max_wait");
    options.workers = (size_t)-2;
    DROPS(1, jd_pool_new(&options, &pool), "not -2");
    INVALID(jd_pool_new(&(jd_pool_options){0}, &pool), "_init");
    CHECK(!pool);
    INVALID(jd_pool_options_init(NULL, sizeof options), "options");
    INVALID(jd_submit_options_init(NULL, sizeof(jd_submit_options)), "options");
    INVALID(jd_unit_options_init(NULL, sizeof(jd_unit_options)), "options");
    INVALID(jd_job_options_init(NULL, sizeof(jd_job_options)), "options");
}

static void using_a_pool(jd_pool *pool) {
    NEEDS_BOTH(jd_pool_get_state, pool, jd_pool_state *);
    NEEDS_BOTH(jd_pool_stats, pool, jd_pool_counts *);
    INVALID(jd_pool_add_executor(NULL, "a", 1, NULL), "pool");
    INVALID(jd_pool_add_executor(pool, "\xff", 1, NULL), "UTF-8");
    INVALID(jd_pool_add_executor(pool, "", 1, NULL), "empty");
    INVALID(jd_pool_add_executor(pool, "a", NAN, NULL), "speed");
    INVALID(jd_pool_remove_executor(NULL, "a"), "pool");
    INVALID(jd_pool_remove_executor(pool, NULL), "id");
    INVALID(jd_pool_shutdown(NULL, true, true), "pool");
    INVALID(jd_current_executor(NULL), "out");

    jd_submit_options options = {0};
    DROPS(1, jd_pool_submit(NULL, wait_at, COUNTED, NULL, NULL), "pool");
    DROPS(1, jd_pool_submit(pool, NULL, COUNTED, NULL, NULL), "function");
    DROPS(1, jd_pool_submit(pool, wait_at, COUNTED, &options, NULL), "_init");
    OK(jd_submit_options_init(&options, sizeof options));
    options.retries = -1;
    DROPS(1, jd_pool_submit(pool, wait_at, COUNTED, &options, NULL), "retries");
    options.priority = INT64_MAX;
    DROPS(1, jd_pool_submit(pool, wait_at, COUNTED, &options, NULL), "priority");

    jd_future *future;
    bool is_done;
    OK(jd_pool_submit(pool, misuse_the_outcome, NULL, NULL, NULL, &future));
    NEEDS_BOTH(jd_future_result, future, jd_value);
    NEEDS_BOTH(jd_future_error, future, const jd_error *);
    NEEDS_BOTH(jd_future_cancel, future, bool);
    NEEDS_BOTH(jd_future_is_running, future, bool);
    NEEDS_BOTH(jd_future_job_id, future, uint64_t);
    INVALID(jd_future_wait(NULL, 0, &is_done), "future");
    INVALID(jd_future_wait(future, 0, NULL), "out");
    INVALID(jd_future_wait(future, NAN, &is_done), "timeout");
    jd_value value;
    CHECK(!jd_future_result(future, &value) && value.size == 0);
    jd_future_free(future);
}

static void making_work(void) {
    jd_work *work = NULL;
    jd_unit_options options = {0};
    DROPS(1, jd_work_unit(COUNTED_BYTES, NULL, NULL), "out");
    DROPS(1, jd_work_unit(COUNTED_BYTES, &options, &work), "_init");
    INVALID(jd_work_unit(NULL, 1, NULL, NULL, &work), "bytes");
    OK(jd_unit_options_init(&options, sizeof options));
    options.depends_on_count = 1;
    DROPS(1, jd_work_unit(COUNTED_BYTES, &options, &work), "depends_on");
    options.depends_on = (const char *[]){NULL};
    DROPS(1, jd_work_unit(COUNTED_BYTES, &options, &work), "each ID");
    options.id = "\xff";
    DROPS(1, jd_work_unit(COUNTED_BYTES, &options, &work), "UTF-8");
    options.depends_on_count = 0;
    DROPS(1, jd_work_unit(COUNTED_BYTES, &options, &work), "depends_on_count");

    jd_work *holed[] = {counted_unit(), NULL, counted_unit()}, *twice = counted_unit();
    DROPS(3, jd_work_parallel(holed, 3, counted_unit(), &work), "items[1]");
    DROPS(1, jd_work_parallel(NULL, 1, counted_unit(), &work), "items");
    DROPS(1, jd_work_parallel(NULL, 0, counted_unit(), NULL), "out");
    DROPS(1, jd_work_parallel(&twice, 1, twice, &work), "twice");
    DROPS(2, jd_work_parallel(NULL, 0, then(counted_unit(), counted_unit()), &work), "reduction");
    jd_work *one = counted_unit();
    DROPS(1, jd_work_sequence(&one, 1, NULL), "out");
    INVALID(jd_work_sequence(NULL, 1, &work), "items");
    CHECK(!work);
}

WORKER(misuse_the_context) {
    NEEDS_BOTH(jd_context_role, ctx, jd_role);
    NEEDS_BOTH(jd_context_unit_id, ctx, const char *);
    NEEDS_BOTH(jd_context_attempt, ctx, uint32_t);
    NEEDS_BOTH(jd_context_is_cancelled, ctx, bool);
    NEEDS_BOTH(jd_context_dependency_results, ctx, jd_value);
    NEEDS_BOTH(jd_context_next_event, ctx, jd_event *);
    NEEDS_BOTH(jd_context_next_result, ctx, jd_event *);
    jd_event *event;
    INVALID(jd_context_next_event(ctx, &event), "only the controller");
    DROPS(1, jd_context_schedule_work(NULL, counted_unit()), "context");
    INVALID(jd_context_schedule_work(ctx, NULL), "work");
    DROPS(1, jd_context_schedule_work(ctx, both(counted_unit(), unit(0, 0, "ghost", 0))), "ghost");
    DROPS(1, jd_context_send(NULL, COUNTED_BYTES), "context");
    INVALID(jd_context_send(ctx, NULL, 1, NULL), "bytes");
    INVALID(jd_context_report_progress(NULL, 0, NULL), "context");
    INVALID(jd_context_report_progress(ctx, 1.5, NULL), "1.5");
    INVALID(jd_context_report_progress(ctx, 0, "\xff"), "UTF-8");
    return give(outcome, 1);
}

static void running_a_job(jd_pool *pool) {
    jd_run *run = NULL;
    jd_job_options options = {0};
#define SUBMIT(pool, worker, work, controller) \
    jd_pool_submit_job(pool, worker, COUNTED, work, controller, &options, &run)
    const jd_worker worker = misuse_the_context;
    DROPS(3, SUBMIT(pool, worker, counted_unit(), counted_unit()), "_init");
    options = job_options();
    DROPS(3, SUBMIT(NULL, worker, counted_unit(), counted_unit()), "pool");
    DROPS(3, SUBMIT(pool, NULL, counted_unit(), counted_unit()), "worker");
    DROPS(3, SUBMIT(pool, worker, NULL, both(counted_unit(), counted_unit())), "controller");
    jd_work *twice = counted_unit();
    DROPS(2, SUBMIT(pool, worker, twice, twice), "twice");
    DROPS(1, SUBMIT(pool, worker, both(unit(0, "a", "b", 0), unit(0, "b", "a", 0)), NULL), "cycle");
    DROPS(1, SUBMIT(pool, worker, both(unit(0, "a", 0, 0), unit(0, "a", 0, 0)), NULL), "\"a\"");
    const double timeouts[] = {0, -1, NAN};
    for (size_t i = 0; i < COUNT(timeouts); i++) {
        options.timeout = timeouts[i];
        DROPS(2, SUBMIT(pool, worker, counted_unit(), NULL), "timeout");
    }
    options.retries = INT64_MAX;
    DROPS(2, SUBMIT(pool, worker, counted_unit(), NULL), "retries");
    CHECK(!run);

    OK(jd_pool_submit_job(pool, worker, NULL, NULL, unit(0, 0, 0, 0), NULL, NULL, &run));
    NEEDS_BOTH(jd_run_result, run, jd_value);
    NEEDS_BOTH(jd_run_error, run, const jd_error *);
    NEEDS_BOTH(jd_run_cancel, run, bool);
    NEEDS_BOTH(jd_run_status, run, jd_work_status);
    NEEDS_BOTH(jd_run_progress, run, jd_progress *);
    NEEDS_BOTH(jd_run_units, run, jd_unit_list *);
    bool is_done;
    INVALID(jd_run_wait(NULL, 0, &is_done), "run");
    INVALID(jd_run_wait(run, 0, NULL), "out");
    INVALID(jd_run_wait(run, -1, &is_done), "timeout");
    jd_value value;
    CHECK(!jd_run_result(run, &value) && int_of(value) == 1);
    jd_run_free(run);
}

int main(void) {
    jd_pool *pool;
    OK(jd_pool_new(NULL, &pool));
    making_a_pool();
    using_a_pool(pool);
    making_work();
    running_a_job(pool);
    jd_pool_free(pool);

    jd_pool_free(NULL);
    jd_pool_state_free(NULL);
    jd_pool_counts_free(NULL);
    jd_future_free(NULL);
    jd_work_free(NULL);
    jd_run_free(NULL);
    jd_event_free(NULL);
    jd_progress_free(NULL);
    jd_unit_list_free(NULL);
}
