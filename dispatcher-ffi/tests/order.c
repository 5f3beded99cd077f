// Prints jd_order's answer. The input is a count and that many PRIORITY MINUTES, then a count and
// that many ID ARRIVE PRIORITY.

#include <inttypes.h>

#include "check.h"

static int64_t next_number(void) {
    int64_t number;
    CHECK(scanf("%" SCNd64, &number) == 1);
    return number;
}

int main(void) {
    size_t classes = (size_t)next_number();
    jd_order_promise *max_wait = calloc(classes, sizeof *max_wait);
    for (size_t i = 0; i < classes; i++) {
        max_wait[i].priority = (int32_t)next_number();
        max_wait[i].minutes = next_number();
    }
    size_t count = (size_t)next_number();
    jd_arrival *jobs = calloc(count, sizeof *jobs);
    for (size_t i = 0; i < count; i++) {
        jobs[i].job_id = next_number();
        jobs[i].arrive = next_number();
        jobs[i].priority = next_number();
    }

    jd_job_list *order;
    OK(jd_order(jobs, count, max_wait, classes, &order));
    for (size_t i = 0; i < order->count; i++) printf("%" PRId64 "\n", order->job_ids[i]);
    jd_job_list_free(order);
    free(jobs);
    free(max_wait);
}
