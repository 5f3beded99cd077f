#include <job_dispatcher.h>
#include <stdio.h>
#include <stdlib.h>

static void check(jd_status status) {
    if (status == JD_OK) return;
    fprintf(stderr, "%s\n", jd_last_error());
    abort();
}
