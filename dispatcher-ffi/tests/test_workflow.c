// Workflows from C: values, the controller, endings and lifetimes.

#include <sched.h>

#include "pool_check.h"

static jd_pool *pool;

// Adds its input to the values that it receives, and fails on a negative one.
WORKER(add) {
    jd_value received;
    OK(jd_context_dependency_results(ctx, &received));
    int sum = *(const int *)input;
    if (sum < 0) return give(outcome, sum) + 3;
    for (size_t i = 0; i < received.count; i++) sum += int_of(received.items[i]);
    return give(outcome, sum);
}

static jd_run *start(void *data, jd_work *work, jd_work *controller, jd_job_options options) {
    jd_run *run;
    OK(jd_pool_submit_job(pool, add, data, NULL, work, controller, &options, &run));
    return run;
}

static jd_work *plain(int input) { return unit(input, NULL, NULL, NULL); }

static void values_nest_as_the_work_does(void) {
    jd_work *empty, *deep = plain(9);
    OK(jd_work_sequence(NULL, 0, &empty));
    for (int i = 0; i < 20000; i++) OK(jd_work_parallel(&deep, 1, NULL, &deep));
    jd_work *work = both(both(then(plain(1), plain(2)), empty), both(deep, plain(4)));
    jd_run *run = start(NULL, work, NULL, job_options());
    jd_value value;
    OK(jd_run_result(run, &value));
    CHECK(value.kind == JD_VALUE_LIST && value.count == 2);
    jd_value left = value.items[0], right = value.items[1], leaf = right.items[0];
    CHECK(int_of(left.items[0]) == 3 && left.items[1].kind == JD_VALUE_NOTHING);
    for (int i = 0; i < 20000; i++) leaf = leaf.items[0];
    CHECK(int_of(leaf) == 9 && int_of(right.items[1]) == 4);
    jd_run_free(run);
}

static void the_first_failure_ends_a_job(void) {
    jd_run *run = start(NULL, then(unit(-5, "bad", NULL, NULL), plain(1)), NULL, job_options());
    jd_value value;
    const jd_error *error;
    jd_unit_list *list;
    jd_work_status status;
    REFUSED(jd_run_result(run, &value), JD_JOB_FAILED,
            "unit \"bad\" failed: its function returned 3");
    OK(jd_run_error(run, &error));
    CHECK(error->code == 3 && int_of(error->detail) == -5 && !strcmp(error->unit_id, "bad"));
    CHECK(!jd_run_status(run, &status) && status == JD_WORK_FAULTED);
    OK(jd_run_units(run, &list));
    jd_run_free(run);
    CHECK(list->count == 2 && list->units[0].status == JD_WORK_FAULTED);
    CHECK(!strcmp(list->units[1].id, "#1") && list->units[1].status == JD_WORK_ABORTED);
    jd_unit_list_free(list);
}

WORKER(chatter) {
    uint32_t attempt;
    OK(jd_context_attempt(ctx, &attempt));
    OK(jd_context_send(ctx, input, size, NULL));
    return attempt == 1 ? 1 : give(outcome, 20);
}

WORKER(keep_events) {
    jd_role role;
    const char *id;
    CHECK(!jd_context_role(ctx, &role) && role == JD_ROLE_CONTROLLER);
    CHECK(!jd_context_unit_id(ctx, &id) && !strcmp(id, "boss"));
    jd_event **events = data;
    while (!jd_context_next_event(ctx, events) && *events) events++;
    OK(jd_context_schedule_work(ctx, unit(1, "again", "talker", chatter)));
    while (!jd_context_next_result(ctx, events) && *events) events++;
    return 0;
}

static void a_controller_hears_messages_and_results_that_outlive_the_job(void) {
    jd_event *events[5];
    jd_job_options options = job_options();
    options.retries = 1;
    jd_work *controller = unit(0, "boss", NULL, keep_events);
    jd_run *run = start(events, unit(8, "talker", NULL, chatter), controller, options);
    const jd_error *error;
    CHECK(!jd_run_error(run, &error) && !error);
    jd_run_free(run);
    for (uint32_t i = 0; i < 2; i++) {
        CHECK(events[i]->is_message && events[i]->attempt == i + 1 &&
              int_of(events[i]->value) == 8);
    }
    CHECK(!events[2]->is_message && !events[2]->error && int_of(events[2]->value) == 20);
    CHECK(!strcmp(events[2]->unit_id, "talker") && !strcmp(events[3]->unit_id, "again"));
    CHECK(!events[3]->is_message && !events[4]);
    for (size_t i = 0; i < COUNT(events); i++) jd_event_free(events[i]);
}

WORKER(linger) {
    jd_status reported = jd_context_report_progress(ctx, 0.5, "half");
    CHECK(reported == JD_OK || reported == JD_CLOSED);
    sem_post(&((gate *)data)->reached);
    for (bool is_cancelled = false; !is_cancelled; sched_yield()) {
        OK(jd_context_is_cancelled(ctx, &is_cancelled));
    }
    REFUSED(jd_context_schedule_work(ctx, plain(1)), JD_CLOSED, "");
    return 0;
}

static void a_job_is_followed_and_cancelled(void) {
    static gate g;
    gate_init(&g);
    jd_run *run = start(&g, then(unit(0, NULL, NULL, linger), plain(1)), NULL, job_options());
    sem_wait(&g.reached);
    jd_progress *progress;
    jd_unit_list *list;
    OK(jd_run_progress(run, &progress));
    CHECK(progress->total == 2 && progress->fraction == 0.25 && !strcmp(progress->message, "half"));
    OK(jd_run_units(run, &list));
    CHECK(list->units[0].fraction == 0.5 && !strcmp(list->units[0].message, "half"));
    CHECK(list->units[1].status == JD_WORK_PENDING && !list->units[1].message);
    bool answer;
    jd_value value;
    CHECK(!jd_run_wait(run, 0, &answer) && !answer);
    CHECK(!jd_run_cancel(run, &answer) && answer);
    CHECK(!jd_run_cancel(run, &answer) && !answer);
    CHECK(!jd_run_wait(run, JD_FOREVER, &answer) && answer);
    REFUSED(jd_run_result(run, &value), JD_CANCELLED, "cancelled");
    jd_progress_free(progress);
    jd_unit_list_free(list);
    jd_run_free(run);

    jd_job_options options = job_options();
    options.timeout = 0.02;
    run = start(&g, unit(0, NULL, NULL, linger), NULL, options);
    REFUSED(jd_run_result(run, &value), JD_TIMED_OUT, "20ms");
    jd_run_free(run);
}

static atomic_int destroyed;

WORKER(pass_on) {
    CHECK(input == &destroyed);
    OK(jd_context_send(ctx, input, size, count_call));
    return (int)jd_outcome_set_value(outcome, input, size, count_call);
}

static void what_is_handed_over_is_destroyed_once(void) {
    jd_pool *own = pool_of(2);
    jd_work *units[100], *work;
    for (size_t i = 0; i < COUNT(units); i++) {
        OK(jd_work_unit(&destroyed, 1 << 20, count_call, NULL, &units[i]));
    }
    jd_work_free(units[99]);
    OK(jd_work_parallel(units, 99, NULL, &work));
    OK(jd_pool_submit_job(own, pass_on, &destroyed, count_call, work, NULL, NULL, NULL));
    jd_pool_free(own);
    CHECK(destroyed == 1 + 3 * 99 + 1);
}

typedef struct {
    gate g;
    jd_pool *pool;
    jd_run *run;
} owner;

WORKER(free_handles) {
    owner *self = data;
    sem_wait(&self->g.opened);
    jd_run_free(self->run);
    jd_pool_free(self->pool);
    return (int)jd_context_schedule_work(ctx, unit(0, NULL, NULL, add));
}

static void announce(void *g) { sem_post(&((gate *)g)->reached); }

static void a_unit_frees_its_own_handles(bool is_controller) {
    static owner owners[2];
    owner *self = &owners[is_controller];
    self->pool = pool_of(1);
    gate_init(&self->g);
    OK(jd_pool_submit_job(self->pool, free_handles, self, announce, is_controller ? NULL : plain(0),
                          is_controller ? plain(0) : NULL, NULL, &self->run));
    sem_post(&self->g.opened);
    sem_wait(&self->g.reached);
    self->run = NULL;  // So that the leak check finds no pointer to them.
    self->pool = NULL;
}

int main(void) {
    pool = pool_of(2);
    a_unit_frees_its_own_handles(false);
    a_unit_frees_its_own_handles(true);
    values_nest_as_the_work_does();
    the_first_failure_ends_a_job();
    a_controller_hears_messages_and_results_that_outlive_the_job();
    a_job_is_followed_and_cancelled();
    what_is_handed_over_is_destroyed_once();
    jd_pool_free(pool);
}
