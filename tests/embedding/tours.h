/* Taking whole tours in a test. */
#ifndef GPUPERF_TESTS_TOURS_H
#define GPUPERF_TESTS_TOURS_H

#include "support/support.h"
#include "tour/tour.h"

static inline struct tour *new_tour(void)
{
    return kept_memory(sizeof(struct tour));
}

static inline void expect_no_failure(const struct tour *tour)
{
    EXPECT(!tour->failures, "%zu calls failed, the first with: %s", tour->failures, tour->first_failure.message);
}

/* The caller frees them with tour_free(). */
static inline struct handles usual_handles(struct tour *tour)
{
    struct handles handles;
    tour_start(tour, (struct caller){0});
    tour_make(tour, &handles);
    expect_no_failure(tour);
    return handles;
}

static inline uint64_t digest_of_queries(struct tour *tour, const struct handles *handles, struct caller caller)
{
    tour_start(tour, caller);
    tour_queries(tour, handles);
    return tour->digest;
}

/* Makes handles of its own, and queries `shared`, since some answers hold pointers into their handle. */
static inline uint64_t digest_of_everything(struct tour *tour, const struct handles *shared, struct caller caller)
{
    struct handles own;
    digest_of_queries(tour, shared, caller);
    tour_make(tour, &own);
    tour_free(&own);
    return tour->digest;
}

#endif
