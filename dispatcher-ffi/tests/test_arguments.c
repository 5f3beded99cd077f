// Bad arguments and panics give a code and a message, write no output, and change nothing.

#include "check.h"

#define NOT_NULL(call, name) INVALID(call, name " must not be NULL")

// Each test starts with job 1 on loan, job 2 pending, and job 3 dead.
static jd_clock *manual_clock;
static jd_executor *executor;
static jd_dispatcher *dispatcher;
static jd_lease *lease;

// Outputs. No call below may write them.
static struct outputs {
    jd_executor *executor;
    jd_dispatcher *dispatcher;
    jd_lease *lease;
    jd_job_list *jobs;
    jd_id_list *ids;
    jd_state *state;
    jd_stats *stats;
    jd_simulation *simulation;
    const char *text;
    size_t size;
    int64_t job;
    uint32_t attempt;
    double real;
    bool flag;
} out;

static void null_for_a_clock_or_lease(void) {
    NOT_NULL(jd_clock_new(NULL), "out");
    NOT_NULL(jd_clock_advance(NULL, 1), "clock");
    NOT_NULL(jd_clock_now(NULL, &out.real), "clock");
    NOT_NULL(jd_clock_now(manual_clock, NULL), "out");
    NOT_NULL(jd_lease_job_id(NULL, &out.job), "lease");
    NOT_NULL(jd_lease_job_id(lease, NULL), "out");
    NOT_NULL(jd_lease_attempt(NULL, &out.attempt), "lease");
    NOT_NULL(jd_lease_attempt(lease, NULL), "out");
    NOT_NULL(jd_lease_complete(NULL), "lease");
    NOT_NULL(jd_lease_fail(NULL), "lease");
}

static void null_for_an_executor(void) {
    NOT_NULL(jd_executor_options_init(NULL, sizeof(jd_executor_options)), "options");
    NOT_NULL(jd_executor_new(NULL, NULL, &out.executor), "id");
    NOT_NULL(jd_executor_new("b", NULL, NULL), "out");
    NOT_NULL(jd_executor_id(NULL, &out.text), "executor");
    NOT_NULL(jd_executor_id(executor, NULL), "out");
    NOT_NULL(jd_executor_load(NULL, &out.size), "executor");
    NOT_NULL(jd_executor_load(executor, NULL), "out");
    NOT_NULL(jd_executor_pending_jobs(NULL, &out.jobs), "executor");
    NOT_NULL(jd_executor_pending_jobs(executor, NULL), "out");
    NOT_NULL(jd_executor_capacity(NULL, &out.size), "executor");
    NOT_NULL(jd_executor_capacity(executor, NULL), "out");
    NOT_NULL(jd_executor_speed(NULL, &out.real), "executor");
    NOT_NULL(jd_executor_speed(executor, NULL), "out");
    NOT_NULL(jd_executor_set_capacity(NULL, 1), "executor");
    NOT_NULL(jd_executor_set_speed(NULL, 1), "executor");
    NOT_NULL(jd_executor_assign_job(NULL, 1), "executor");
    NOT_NULL(jd_executor_execute_next_job(NULL, &out.job, &out.flag), "executor");
    NOT_NULL(jd_executor_execute_next_job(executor, NULL, &out.flag), "job_id");
    NOT_NULL(jd_executor_execute_next_job(executor, &out.job, NULL), "found");
    NOT_NULL(jd_executor_start_next_job(NULL, 0, &out.lease), "executor");
    NOT_NULL(jd_executor_start_next_job(executor, 0, NULL), "out");
    NOT_NULL(jd_executor_heartbeat(NULL), "executor");
}

static void null_for_a_dispatcher(void) {
    jd_executor *with_a_hole[] = {executor, NULL};
    NOT_NULL(jd_dispatcher_options_init(NULL, sizeof(jd_dispatcher_options)), "options");
    NOT_NULL(jd_dispatcher_new(NULL, 1, NULL, &out.dispatcher), "executors");
    NOT_NULL(jd_dispatcher_new(with_a_hole, 2, NULL, &out.dispatcher), "executors[1]");
    NOT_NULL(jd_dispatcher_new(NULL, 0, NULL, NULL), "out");
    NOT_NULL(jd_dispatcher_add_executor(NULL, executor), "dispatcher");
    NOT_NULL(jd_dispatcher_add_executor(dispatcher, NULL), "executor");
    NOT_NULL(jd_dispatcher_remove_executor(NULL, "a"), "dispatcher");
    NOT_NULL(jd_dispatcher_remove_executor(dispatcher, NULL), "id");
    NOT_NULL(jd_dispatcher_fail_executor(NULL, "a"), "dispatcher");
    NOT_NULL(jd_dispatcher_fail_executor(dispatcher, NULL), "id");
    NOT_NULL(jd_dispatcher_get_executor(NULL, "a", &out.executor), "dispatcher");
    NOT_NULL(jd_dispatcher_get_executor(dispatcher, NULL, &out.executor), "id");
    NOT_NULL(jd_dispatcher_get_executor(dispatcher, "a", NULL), "out");
    NOT_NULL(jd_dispatcher_dispatch(NULL, 1, 0, &out.text), "dispatcher");
    NOT_NULL(jd_dispatcher_dispatch_many(NULL, &out.job, 1, 0), "dispatcher");
    NOT_NULL(jd_dispatcher_dispatch_many(dispatcher, NULL, 1, 0), "job_ids");
    NOT_NULL(jd_dispatcher_cancel(NULL, 2, &out.size), "dispatcher");
    NOT_NULL(jd_dispatcher_cancel(dispatcher, 2, NULL), "out");
    NOT_NULL(jd_dispatcher_rebalance(NULL, &out.size), "dispatcher");
    NOT_NULL(jd_dispatcher_rebalance(dispatcher, NULL), "out");
    NOT_NULL(jd_dispatcher_reap(NULL, &out.ids), "dispatcher");
    NOT_NULL(jd_dispatcher_reap(dispatcher, NULL), "out");
    NOT_NULL(jd_dispatcher_get_state(NULL, &out.state), "dispatcher");
    NOT_NULL(jd_dispatcher_get_state(dispatcher, NULL), "out");
    NOT_NULL(jd_dispatcher_get_backlog(NULL, &out.jobs), "dispatcher");
    NOT_NULL(jd_dispatcher_get_backlog(dispatcher, NULL), "out");
    NOT_NULL(jd_dispatcher_get_dead_jobs(NULL, true, &out.jobs), "dispatcher");
    NOT_NULL(jd_dispatcher_get_dead_jobs(dispatcher, true, NULL), "out");
    NOT_NULL(jd_dispatcher_stats(NULL, &out.stats), "dispatcher");
    NOT_NULL(jd_dispatcher_stats(dispatcher, NULL), "out");
    NOT_NULL(jd_dispatcher_is_closed(NULL, &out.flag), "dispatcher");
    NOT_NULL(jd_dispatcher_is_closed(dispatcher, NULL), "out");
    NOT_NULL(jd_dispatcher_close(NULL), "dispatcher");
}

static void null_for_planning(void) {
    NOT_NULL(jd_order(NULL, 1, NULL, 0, &out.jobs), "jobs");
    NOT_NULL(jd_order(NULL, 0, NULL, 1, &out.jobs), "max_wait");
    NOT_NULL(jd_order(NULL, 0, NULL, 0, NULL), "out");

    const double column[] = {1};
    const jd_workload workload = {column, column, NULL, 1};
    const jd_promise promise = {0, 1};
    NOT_NULL(jd_simulation_options_init(NULL, sizeof(jd_simulation_options)), "options");
    NOT_NULL(jd_simulate(NULL, 1, NULL, &out.simulation), "workload");
    NOT_NULL(jd_simulate(&(jd_workload){NULL, column, NULL, 1}, 1, NULL, &out.simulation),
             "arrive");
    NOT_NULL(jd_simulate(&(jd_workload){column, NULL, NULL, 1}, 1, NULL, &out.simulation),
             "duration");
    NOT_NULL(jd_simulate(&workload, 1, NULL, NULL), "out");
    NOT_NULL(jd_executors_needed(NULL, &promise, 1, &out.size), "workload");
    NOT_NULL(jd_executors_needed(&workload, NULL, 1, &out.size), "max_wait");
    NOT_NULL(jd_executors_needed(&workload, &promise, 1, NULL), "out");

    jd_simulation *simulation;
    OK(jd_simulate(&workload, 1, NULL, &simulation));
    NOT_NULL(jd_simulation_wait_percentile(NULL, 50, 0, &out.real), "simulation");
    NOT_NULL(jd_simulation_wait_percentile(simulation, 50, 0, NULL), "out");
    jd_simulation_free(simulation);
}

static void null_where_it_is_allowed(void) {
    OK(jd_dispatcher_dispatch_many(dispatcher, NULL, 0, JD_DEFAULT_PRIORITY));
    jd_clock_free(NULL);
    jd_dispatcher_free(NULL);
    jd_executor_free(NULL);
    jd_lease_free(NULL);
    jd_job_list_free(NULL);
    jd_id_list_free(NULL);
    jd_state_free(NULL);
    jd_stats_free(NULL);
    jd_simulation_free(NULL);
}

static void bad_text(void) {
    INVALID(jd_executor_new("caf\xe9", NULL, &out.executor), "must be UTF-8, not \"caf\\xe9\"");
    INVALID(jd_executor_new("", NULL, &out.executor), "non-empty");
    INVALID(jd_dispatcher_remove_executor(dispatcher, "\xff"), "UTF-8");
    INVALID(jd_dispatcher_fail_executor(dispatcher, "\xff"), "UTF-8");
    INVALID(jd_dispatcher_get_executor(dispatcher, "\xff", &out.executor), "UTF-8");
}

static void bad_numbers(void) {
    INVALID(jd_dispatcher_dispatch(dispatcher, 1, INT32_MAX + INT64_C(1), &out.text), "32 bits");
    INVALID(jd_dispatcher_dispatch_many(dispatcher, &out.job, 1, INT32_MIN - INT64_C(1)),
            "32 bits");
    INVALID(jd_dispatcher_dispatch_many(dispatcher, &out.job, (size_t)-1, 0), "negative");
    INVALID(jd_order(&(jd_arrival){5, 0, INT64_MAX}, 1, NULL, 0, &out.jobs), "job 5: priority");
    INVALID(jd_executor_start_next_job(executor, -1, &out.lease), "timeout");
    INVALID(jd_executor_start_next_job(executor, NAN, &out.lease), "timeout");
    INVALID(jd_executor_set_capacity(executor, 0), "capacity");
    INVALID(jd_executor_set_speed(executor, NAN), "speed");
    INVALID(jd_clock_advance(manual_clock, -1), "0 or more");
}

#define BAD_OPTIONS(words, ...)                                                \
    do {                                                                       \
        jd_dispatcher_options options;                                         \
        OK(jd_dispatcher_options_init(&options, sizeof options));              \
        __VA_ARGS__;                                                           \
        INVALID(jd_dispatcher_new(NULL, 0, &options, &out.dispatcher), words); \
    } while (0)

static void bad_options(void) {
    jd_promise twice[] = {{1, 3}, {1, 4}}, negative[] = {{1, -3}};
    BAD_OPTIONS("tie_break must be a JD_TIE_BREAK_ constant, not 7", options.tie_break = 7);
    BAD_OPTIONS("journal must be UTF-8", options.journal = "\xff");
    BAD_OPTIONS("max_attempts", options.max_attempts = 0);
    BAD_OPTIONS("heartbeat_timeout", options.heartbeat_timeout = NAN);
    BAD_OPTIONS("heartbeat_timeout", options.heartbeat_timeout = -JD_FOREVER);
    BAD_OPTIONS("max_wait must not be NULL", options.max_wait_count = 1);
    BAD_OPTIONS("max_wait has no classes", options.max_wait = twice);
    BAD_OPTIONS("priority 1 twice", options.max_wait = twice, options.max_wait_count = 2);
    BAD_OPTIONS("0 or more", options.max_wait = negative, options.max_wait_count = 1);
    BAD_OPTIONS("_init", memset(&options, 0, sizeof options));
    BAD_OPTIONS("_init", memset(&options, 0xa8, sizeof options));

    jd_executor_options options;
    INVALID(jd_executor_options_init(&options, sizeof &options), "sizeof");
}

static void options_from_a_newer_header(void) {
    struct {
        jd_executor_options known;
        size_t added;
    } newer = {.added = 99};
    jd_executor *made;
    OK(jd_executor_options_init(&newer.known, sizeof newer));
    OK(jd_executor_new("b", &newer.known, &made));
    jd_executor_free(made);
    newer.added = 1;
    INVALID(jd_executor_new("b", &newer.known, &out.executor), "upgrade the library");
}

static void a_panic(void) {
    REFUSED(jd_debug_panic(dispatcher), JD_PANIC, "panic: on purpose");
    size_t cancelled;
    OK(jd_dispatcher_cancel(dispatcher, 0, &cancelled));
    CHECK(cancelled == 1);
}

static void run(void (*test)(void)) {
    jd_dispatcher_options options;
    OK(jd_dispatcher_options_init(&options, sizeof options));
    OK(jd_clock_new(&manual_clock));
    options.max_attempts = 1;
    options.heartbeat_timeout = 1;
    options.clock = manual_clock;
    OK(jd_executor_new("a", NULL, &executor));
    OK(jd_dispatcher_new(&executor, 1, &options, &dispatcher));
    OK(jd_dispatcher_dispatch_many(dispatcher, (int64_t[]){3, 1, 2}, 3, JD_DEFAULT_PRIORITY));
    OK(jd_executor_start_next_job(executor, 0, &lease));
    jd_lease_free(lease);
    OK(jd_executor_start_next_job(executor, 0, &lease));
    OK(jd_clock_advance(manual_clock, 2));  // A reap that got through would show.

    unsigned char before[sizeof out];
    memset(before, 1, sizeof out);
    memcpy(&out, before, sizeof out);
    test();
    CHECK(!memcmp(&out, before, sizeof out));

    jd_stats *stats;
    OK(jd_dispatcher_stats(dispatcher, &stats));
    CHECK(stats->executors == 1 && stats->running == 1 && stats->pending == 1 && stats->dead == 1);
    jd_stats_free(stats);
    jd_dispatcher_free(dispatcher);
    jd_executor_free(executor);
    jd_lease_free(lease);
    jd_clock_free(manual_clock);
}

int main(void) {
    CHECK(!strcmp(jd_last_error(), ""));
    run(null_for_a_clock_or_lease);
    run(null_for_an_executor);
    run(null_for_a_dispatcher);
    run(null_for_planning);
    run(null_where_it_is_allowed);
    run(bad_text);
    run(bad_numbers);
    run(bad_options);
    run(options_from_a_newer_header);
    run(a_panic);
}
