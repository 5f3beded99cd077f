// What the C tests of pools and workflows share.

#ifndef POOL_CHECK_H
#define POOL_CHECK_H

#include <semaphore.h>
#include <stdatomic.h>

#include "check.h"

static inline jd_pool_options pool_options(size_t workers) {
    jd_pool_options options;
    OK(jd_pool_options_init(&options, sizeof options));
    options.workers = workers;
    return options;
}

static inline jd_pool *pool_with(jd_pool_options options) {
    jd_pool *pool;
    OK(jd_pool_new(&options, &pool));
    return pool;
}

static inline jd_pool *pool_of(size_t workers) { return pool_with(pool_options(workers)); }

// Holds a job until the test lets it go.
typedef struct {
    sem_t reached, opened;
} gate;

static inline void gate_init(gate *g) {
    CHECK(!sem_init(&g->reached, 0, 0) && !sem_init(&g->opened, 0, 0));
}

static inline int wait_at(void *g, jd_outcome *outcome) {
    (void)outcome;
    sem_post(&((gate *)g)->reached);
    return sem_wait(&((gate *)g)->opened);
}

static inline int give(jd_outcome *outcome, int value) {
    return (int)jd_outcome_set_value(outcome, &value, sizeof value, NULL);
}

static inline int int_of(jd_value value) {
    CHECK(value.kind == JD_VALUE_BYTES && value.size == sizeof(int));
    return *(const int *)value.bytes;
}

// A destructor for an atomic_int that counts its calls.
static inline void count_call(void *calls) { ++*(atomic_int *)calls; }

// A unit whose input is `input`. `id`, its one `dependency` and its `worker` may be NULL.
static inline jd_work *unit(int input, const char *id, const char *dependency, jd_worker worker) {
    jd_unit_options options;
    OK(jd_unit_options_init(&options, sizeof options));
    options.id = id;
    options.depends_on = dependency ? &dependency : NULL;
    options.depends_on_count = dependency != NULL;
    options.worker = worker;
    jd_work *work;
    OK(jd_work_unit(&input, sizeof input, NULL, &options, &work));
    return work;
}

static inline jd_work *both(jd_work *first, jd_work *second) {
    jd_work *items[] = {first, second}, *work;
    OK(jd_work_parallel(items, 2, NULL, &work));
    return work;
}

static inline jd_work *then(jd_work *first, jd_work *second) {
    jd_work *items[] = {first, second}, *work;
    OK(jd_work_sequence(items, 2, &work));
    return work;
}

static inline jd_job_options job_options(void) {
    jd_job_options options;
    OK(jd_job_options_init(&options, sizeof options));
    return options;
}

// Defines a jd_worker. Few workers use every parameter.
#define UNUSED __attribute__((unused))
#define WORKER(name)                                                                           \
    static int name(void *data UNUSED, const jd_context *ctx UNUSED, const void *input UNUSED, \
                    size_t size UNUSED, jd_outcome *outcome UNUSED)

#endif
