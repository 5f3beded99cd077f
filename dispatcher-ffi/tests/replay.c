// Replays scenario files through the C interface: `replay FILE...`. Fails on a wrong answer.

#define _POSIX_C_SOURCE 200809L

#include <inttypes.h>

#include "check.h"

#define TRY(call)                         \
    do {                                  \
        jd_status tried = (call);         \
        if (tried != JD_OK) return tried; \
    } while (0)

#define PUSH(array, count, item)                                          \
    do {                                                                  \
        CHECK((array) = realloc(array, ((count) + 1) * sizeof *(array))); \
        (array)[(count)++] = (item);                                      \
    } while (0)

static struct scenario {
    jd_clock *clock;
    jd_dispatcher *dispatcher;
    jd_executor **executors;  // Every one that was added, oldest first.
    jd_lease **leases;
    size_t executor_count, lease_count;
} scenario;

static const char *path;
static size_t line_number;
static char *words[16];  // The step, split at spaces.
static size_t word_count;

_Noreturn static void malformed(const char *problem, const char *text) {
    fprintf(stderr, "%s:%zu: %s: %s\n", path, line_number, problem, text);
    _Exit(2);
}

static char *word(size_t index) {
    if (index >= word_count) malformed("too few arguments", words[0]);
    return words[index];
}

// The value of `name=value`, or NULL. Words before `first` are not options.
static char *option(size_t first, const char *name) {
    size_t length = strlen(name);
    for (size_t i = first; i < word_count; i++) {
        if (!strncmp(words[i], name, length) && words[i][length] == '=')
            return words[i] + length + 1;
    }
    return NULL;
}

static bool same(const char *a, const char *b) { return !strcmp(a, b); }

static int64_t integer(const char *text) {
    char *end;
    int64_t value = strtoll(text, &end, 10);
    if (end == text || *end) malformed("not an integer", text);
    return value;
}

static double real(const char *text) {
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end) malformed("not a number", text);
    return value;
}

static size_t limit(const char *text) {
    return same(text, "none") ? JD_UNLIMITED : (size_t)integer(text);
}

static int64_t priority(void) {
    const char *text = option(2, "priority");
    return !text || same(text, "none") ? JD_DEFAULT_PRIORITY : integer(text);
}

// The caller frees the array.
static int64_t *job_list(char *text, size_t *count) {
    int64_t *jobs = NULL;
    *count = 0;
    if (!text || same(text, "-")) return NULL;
    for (char *job = strtok(text, ","); job; job = strtok(NULL, ","))
        PUSH(jobs, *count, integer(job));
    return jobs;
}

static jd_executor *named_executor(void) {
    for (size_t i = scenario.executor_count; i-- > 0;) {
        const char *id;
        OK(jd_executor_id(scenario.executors[i], &id));
        if (same(id, word(1))) return scenario.executors[i];
    }
    malformed("no such executor was added", word(1));
}

static jd_lease *numbered_lease(void) {
    size_t number = (size_t)integer(word(1));
    if (number >= scenario.lease_count) malformed("no such lease", word(1));
    return scenario.leases[number];
}

static void end_scenario(void) {
    jd_clock_free(scenario.clock);
    jd_dispatcher_free(scenario.dispatcher);
    for (size_t i = 0; i < scenario.executor_count; i++) jd_executor_free(scenario.executors[i]);
    for (size_t i = 0; i < scenario.lease_count; i++) jd_lease_free(scenario.leases[i]);
    free(scenario.executors);
    free(scenario.leases);
    scenario = (struct scenario){0};
}

static jd_status begin_scenario(void) {
    end_scenario();
    jd_dispatcher_options options;
    OK(jd_dispatcher_options_init(&options, sizeof options));
    OK(jd_clock_new(&scenario.clock));
    options.clock = scenario.clock;

    char *text;
    if ((text = option(2, "tie_break"))) {
        options.tie_break = same(text, "rotation")       ? JD_TIE_BREAK_ROTATION
                            : same(text, "least_recent") ? JD_TIE_BREAK_LEAST_RECENT
                                                         : UINT32_MAX;
    }
    if ((text = option(2, "max_backlog"))) options.max_backlog = limit(text);
    if ((text = option(2, "max_attempts"))) options.max_attempts = (uint32_t)integer(text);
    if ((text = option(2, "heartbeat_timeout")) && !same(text, "none")) {
        options.heartbeat_timeout = real(text);
    }
    jd_promise *promises = NULL;
    if ((text = option(2, "max_wait")) && !same(text, "none")) {
        for (char *pair = strtok(text, ","); pair; pair = strtok(NULL, ",")) {
            jd_promise promise;
            if (sscanf(pair, "%" SCNd32 ":%lf", &promise.priority, &promise.seconds) != 2) {
                malformed("not PRIORITY:SECONDS", pair);
            }
            PUSH(promises, options.max_wait_count, promise);
        }
    }
    options.max_wait = promises;
    jd_status status = jd_dispatcher_new(NULL, 0, &options, &scenario.dispatcher);
    free(promises);
    return status;
}

static jd_status add(void) {
    jd_executor_options options;
    OK(jd_executor_options_init(&options, sizeof options));
    if (option(2, "capacity")) options.capacity = limit(option(2, "capacity"));
    if (option(2, "speed")) options.speed = real(option(2, "speed"));
    jd_executor *executor;
    TRY(jd_executor_new(word(1), &options, &executor));

    size_t count;
    int64_t *jobs = job_list(option(2, "jobs"), &count);
    jd_status status = JD_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = jd_executor_assign_job(executor, jobs[i]);
    free(jobs);
    if (!status) status = jd_dispatcher_add_executor(scenario.dispatcher, executor);
    if (status) {
        jd_executor_free(executor);
    } else {
        PUSH(scenario.executors, scenario.executor_count, executor);
    }
    return status;
}

static void print_jobs(FILE *answer, const int64_t *jobs, size_t count) {
    if (count == 0) fputs("-", answer);
    for (size_t i = 0; i < count; i++) fprintf(answer, "%s%" PRId64, i ? "," : "", jobs[i]);
}

static jd_status start(FILE *answer) {
    jd_lease *lease;
    TRY(jd_executor_start_next_job(named_executor(), 0, &lease));
    if (!lease) {
        fputs("none", answer);
        return JD_OK;
    }
    PUSH(scenario.leases, scenario.lease_count, lease);
    int64_t job;
    uint32_t attempt;
    TRY(jd_lease_job_id(lease, &job));
    TRY(jd_lease_attempt(lease, &attempt));
    fprintf(answer, "%" PRId64 " attempt=%" PRIu32, job, attempt);
    return JD_OK;
}

static jd_status run_step(FILE *answer) {
    const char *step = words[0];
    jd_dispatcher *dispatcher = scenario.dispatcher;
    if (same(step, "scenario")) return begin_scenario();
    if (same(step, "add")) return add();
    if (same(step, "start")) return start(answer);
    if (same(step, "remove")) return jd_dispatcher_remove_executor(dispatcher, word(1));
    if (same(step, "fail_executor")) return jd_dispatcher_fail_executor(dispatcher, word(1));
    if (same(step, "assign")) return jd_executor_assign_job(named_executor(), integer(word(2)));
    if (same(step, "heartbeat")) return jd_executor_heartbeat(named_executor());
    if (same(step, "complete")) return jd_lease_complete(numbered_lease());
    if (same(step, "fail")) return jd_lease_fail(numbered_lease());
    if (same(step, "set_speed")) return jd_executor_set_speed(named_executor(), real(word(2)));
    if (same(step, "set_capacity"))
        return jd_executor_set_capacity(named_executor(), limit(word(2)));
    if (same(step, "advance")) return jd_clock_advance(scenario.clock, real(word(1)));

    size_t count;
    if (same(step, "dispatch")) {
        const char *id;
        TRY(jd_dispatcher_dispatch(dispatcher, integer(word(1)), priority(), &id));
        fputs(id ? id : "none", answer);
    } else if (same(step, "dispatch_many")) {
        int64_t *jobs = job_list(word(1), &count);
        jd_status status = jd_dispatcher_dispatch_many(dispatcher, jobs, count, priority());
        free(jobs);
        return status;
    } else if (same(step, "execute")) {
        int64_t job;
        bool found;
        TRY(jd_executor_execute_next_job(named_executor(), &job, &found));
        found ? fprintf(answer, "%" PRId64, job) : fputs("none", answer);
    } else if (same(step, "cancel")) {
        TRY(jd_dispatcher_cancel(dispatcher, integer(word(1)), &count));
        fprintf(answer, "%zu", count);
    } else if (same(step, "reap")) {
        jd_id_list *list;
        TRY(jd_dispatcher_reap(dispatcher, &list));
        if (list->count == 0) fputs("-", answer);
        for (size_t i = 0; i < list->count; i++)
            fprintf(answer, "%s%s", i ? "," : "", list->ids[i]);
        jd_id_list_free(list);
    } else if (same(step, "backlog") || same(step, "dead")) {
        jd_job_list *list;
        TRY(same(step, "dead") ? jd_dispatcher_get_dead_jobs(dispatcher, false, &list)
                               : jd_dispatcher_get_backlog(dispatcher, &list));
        print_jobs(answer, list->job_ids, list->count);
        jd_job_list_free(list);
    } else if (same(step, "state")) {
        jd_state *state;
        TRY(jd_dispatcher_get_state(dispatcher, &state));
        if (state->count == 0) fputs("-", answer);
        for (size_t i = 0; i < state->count; i++) {
            fprintf(answer, "%s%s:", i ? " " : "", state->queues[i].executor_id);
            print_jobs(answer, state->queues[i].job_ids, state->queues[i].count);
        }
        jd_state_free(state);
    } else {
        malformed("unknown step", step);
    }
    return JD_OK;
}

static const char *error_name(jd_status status) {
    switch (status) {
    case JD_INVALID_ARGUMENT: return "invalid_argument";
    case JD_NO_EXECUTOR: return "no_executor";
    case JD_QUEUE_FULL: return "queue_full";
    case JD_UNKNOWN_EXECUTOR: return "unknown_executor";
    case JD_DUPLICATE_EXECUTOR: return "duplicate_executor";
    case JD_STALE_LEASE: return "stale_lease";
    default: return jd_last_error();
    }
}

// Returns how many steps the line held: 0 or 1.
static size_t run_line(char *line) {
    line[strcspn(line, "\r\n")] = '\0';
    char *expected = strstr(line, " -> ");
    if (expected) {
        *expected = '\0';
        expected += strlen(" -> ");
    }
    if (line[0] == '#') return 0;
    word_count = 0;
    for (char *next = strtok(line, " "); next; next = strtok(NULL, " ")) {
        if (word_count == COUNT(words)) malformed("too many arguments", words[0]);
        words[word_count++] = next;
    }
    if (word_count == 0) return 0;

    char *actual;
    size_t length;
    FILE *answer = open_memstream(&actual, &length);
    CHECK(answer);
    jd_status status = run_step(answer);
    if (status) fprintf(answer, "error %s", error_name(status));
    CHECK(fclose(answer) == 0);
    if (expected ? !same(actual, expected) : status != JD_OK) {
        fprintf(stderr, "%s:%zu: %s: expected %s, got %s\n", path, line_number, words[0],
                expected ? expected : "success", actual);
        _Exit(1);
    }
    free(actual);
    return 1;
}

int main(int argc, char **argv) {
    CHECK(argc > 1);
    for (int i = 1; i < argc; i++) {
        path = argv[i];
        line_number = 0;
        FILE *file = fopen(path, "r");
        if (!file) malformed("cannot open", path);
        char *line = NULL;
        size_t capacity = 0, steps = 0;
        while (getline(&line, &capacity, file) >= 0) {
            line_number++;
            steps += run_line(line);
        }
        if (steps == 0) malformed("no steps in", path);
        end_scenario();
        free(line);
        fclose(file);
        printf("C: %s: %zu steps passed\n", path, steps);
    }
}
