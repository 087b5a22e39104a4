#include "host/clock.h"

#include <time.h>

static double read_clock(clockid_t clock) {
    struct timespec used = {0};
    (void)clock_gettime(clock, &used);
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

double tl_cpu_seconds(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

double tl_process_cpu_seconds(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}
