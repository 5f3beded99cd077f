// What stays valid, and for how long. The sanitizers catch what the checks cannot.

#include <pthread.h>

#include "check.h"

static void on_another_thread(void *(*body)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

// Only the dispatcher holds the executor afterwards.
static void add(jd_dispatcher *dispatcher, const char *id) {
    jd_executor *executor;
    OK(jd_executor_new(id, NULL, &executor));
    OK(jd_dispatcher_add_executor(dispatcher, executor));
    jd_executor_free(executor);
}

static jd_dispatcher *dispatcher_of(const char *first, const char *second) {
    jd_dispatcher *dispatcher;
    OK(jd_dispatcher_new(NULL, 0, NULL, &dispatcher));
    add(dispatcher, first);
    add(dispatcher, second);
    return dispatcher;
}

// Making executors is what frees the names of those that have gone.
static void make_many_executors(void) {
    for (int i = 0; i < 100; i++) jd_dispatcher_free(dispatcher_of("y", "z"));
}

static void handles_are_freed_in_any_order(void) {
    for (unsigned order = 0; order < 24; order++) {
        jd_clock *clock;
        jd_executor *executor;
        jd_dispatcher *dispatcher;
        jd_lease *lease;
        jd_state *state;
        jd_dispatcher_options options;
        OK(jd_dispatcher_options_init(&options, sizeof options));
        OK(jd_clock_new(&clock));
        options.clock = clock;
        options.heartbeat_timeout = 1;
        OK(jd_executor_new("a", NULL, &executor));
        OK(jd_dispatcher_new(&executor, 1, &options, &dispatcher));
        OK(jd_dispatcher_dispatch_many(dispatcher, (int64_t[]){INT64_MAX, INT64_MIN}, 2, 0));
        OK(jd_executor_start_next_job(executor, 0, &lease));
        OK(jd_dispatcher_get_state(dispatcher, &state));

        int left[] = {0, 1, 2, 3};
        for (unsigned count = 4, rest = order; count > 0; rest /= count--) {
            switch (left[rest % count]) {
            case 0: jd_clock_free(clock); break;
            case 1: jd_executor_free(executor); break;
            case 2: jd_dispatcher_free(dispatcher); break;
            default: jd_lease_free(lease);
            }
            left[rest % count] = left[count - 1];
        }
        CHECK(!strcmp(state->queues[0].executor_id, "a") &&
              state->queues[0].job_ids[0] == INT64_MIN);
        jd_state_free(state);
    }
}

static void an_id_outlasts_later_dispatches(void) {
    jd_dispatcher *dispatcher = dispatcher_of("café ☕", "b");
    const char *first, *second;
    OK(jd_dispatcher_dispatch(dispatcher, 1, JD_DEFAULT_PRIORITY, &first));
    OK(jd_dispatcher_dispatch(dispatcher, 2, JD_DEFAULT_PRIORITY, &second));
    make_many_executors();
    CHECK(!strcmp(first, "café ☕") && !strcmp(second, "b"));
    jd_dispatcher_free(dispatcher);
}

static void an_id_of_any_length_comes_back_whole(void) {
    char name[100] = "";
    for (size_t length = 1; length < sizeof name; length++) {
        name[length - 1] = 'x';
        jd_dispatcher *dispatcher = dispatcher_of(name, "b");
        const char *id;
        OK(jd_dispatcher_dispatch(dispatcher, 1, JD_DEFAULT_PRIORITY, &id));
        jd_dispatcher_free(dispatcher);
        make_many_executors();
        CHECK(!strcmp(id, name));
    }
}

static void *remove_and_free(void *dispatcher) {
    const char *id;
    OK(jd_dispatcher_dispatch(dispatcher, 2, JD_DEFAULT_PRIORITY, &id));
    OK(jd_dispatcher_remove_executor(dispatcher, "a"));
    jd_dispatcher_free(dispatcher);
    make_many_executors();
    return NULL;
}

static void an_id_outlasts_its_executor(void) {
    jd_dispatcher *dispatcher = dispatcher_of("a", "b");
    const char *id;
    OK(jd_dispatcher_dispatch(dispatcher, 1, JD_DEFAULT_PRIORITY, &id));
    on_another_thread(remove_and_free, dispatcher);
    CHECK(!strcmp(id, "a"));
}

static void *fail_differently(void *unused) {
    CHECK(!strcmp(jd_last_error(), ""));
    INVALID(jd_lease_fail(NULL), "lease");
    return unused;
}

static void each_thread_has_its_own_error(void) {
    INVALID(jd_clock_advance(NULL, 1), "clock");
    const char *message = jd_last_error();
    on_another_thread(fail_differently, NULL);
    jd_dispatcher_free(dispatcher_of("a", "b"));
    CHECK(message == jd_last_error() && !strcmp(message, "clock must not be NULL"));
}

// This runs after the main thread's thread-local storage has been destroyed.
static void calls_work_at_exit(void) {
    const char *id;
    jd_dispatcher *dispatcher = dispatcher_of("a", "b");
    OK(jd_dispatcher_dispatch(dispatcher, 1, JD_DEFAULT_PRIORITY, &id));
    CHECK(jd_dispatcher_remove_executor(dispatcher, "c") == JD_UNKNOWN_EXECUTOR &&
          *jd_last_error());
    jd_dispatcher_free(dispatcher);
    make_many_executors();
    CHECK(!strcmp(id, "a"));
}

int main(void) {
    handles_are_freed_in_any_order();
    an_id_outlasts_later_dispatches();
    an_id_of_any_length_comes_back_whole();
    an_id_outlasts_its_executor();
    each_thread_has_its_own_error();
    atexit(calls_work_at_exit);
}
