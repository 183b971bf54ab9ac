/* Timing and reporting. */
#ifndef GPUPERF_BENCH_H
#define GPUPERF_BENCH_H

#include <gpuperf/gpuperf.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Does some items of work, and returns a checksum so that none of it can be optimised away. */
typedef uint64_t workload(void);

static gpuperf_error error;
static int misses;

static inline void check(gpuperf_status status)
{
    if (status != GPUPERF_OK) {
        (void)fprintf(stderr, "%s\n", error.message);
        exit(2);
    }
}

static inline double now_ns(void)
{
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

struct timing {
    double ours_ns;
    double peer_ns;
    bool agree;
};

/* The two take turns, so that both see the same machine; each time is the median of its rounds. */
static inline struct timing race(workload *ours, double our_items, workload *peer, double peer_items)
{
    enum { ROUNDS = 41 };
    double times[2][ROUNDS];
    uint64_t sums[2] = {0, 0};
    for (int round = 0; round < ROUNDS; round++) {
        for (int side = 0; side < 2; side++) {
            double start = now_ns();
            sums[side] = (side ? peer : ours)();
            times[side][round] = now_ns() - start;
        }
    }
    qsort(times[0], ROUNDS, sizeof(double), by_value);
    qsort(times[1], ROUNDS, sizeof(double), by_value);
    return (struct timing){times[0][ROUNDS / 2] / our_items, times[1][ROUNDS / 2] / peer_items, sums[0] == sums[1]};
}

/* A target of 0 is none. */
static inline void report_speedup(const char *label, struct timing timing, double target)
{
    double ratio = timing.peer_ns / timing.ours_ns;
    printf("%-46s %10.2f ns  peer %10.1f ns %7.1f times faster", label, timing.ours_ns, timing.peer_ns, ratio);
    if (target > 0)
        printf("  target %-4g %s", target, ratio >= target ? "ok" : "MISSED");
    printf("%s\n", timing.agree ? "" : "  ANSWERS DIFFER");
    misses += ratio < target || !timing.agree;
}

static inline void report_cost(const char *label, double value, const char *unit, double most)
{
    printf("%-46s %10.2f %-42s target %-4g %s\n", label, value, unit, most, value <= most ? "ok" : "MISSED");
    misses += value > most;
}

#endif
