/* Counting allocations, and making one fail. The linker sends malloc() and its kin here, so this sees the library and
 * the test itself. Check allocates too: while watching, use EXPECT and OK, never ck_assert, and make kept handles
 * beforehand. Except on Windows, each thread has its own count. */
#ifndef GPUPERF_TESTS_ALLOCATIONS_H
#define GPUPERF_TESTS_ALLOCATIONS_H

#include "support/support.h"

struct allocations {
    size_t asked;   /* the one that failed included */
    ptrdiff_t live; /* blocks allocated less blocks freed */
};

/* Starts counting. Allocation number `failing`, from 1, returns NULL; with 0 none does. */
void watch_allocations(size_t failing);
struct allocations stop_watching_allocations(void);

/* Runs `attempt` with its first allocation failing, then its second, and so on until it needs no more. It must free all
 * that it makes, and return GPUPERF_ERROR_MEMORY (reported through ERR) exactly when an allocation failed. Allocations
 * after the failed one work, so it can check that nothing was half changed. Returns how many a whole run makes. */
size_t fail_each_allocation(gpuperf_status (*attempt)(void *context), void *context);

/* libyaml's parser allocates for every token, which makes the above slow, so it is left out until a test calls this.
 * False where libyaml is a shared library, which the linker cannot reach into. */
bool watch_libyaml_too(void);

/* Starts a test that needs the above. */
#ifdef HAVE_WRAPPED_ALLOCATOR
#define NEED_ALLOCATOR() (void)0
#else
#define NEED_ALLOCATOR() SKIP("this linker cannot wrap malloc")
#endif

#define ALLOCATES_NOTHING(statement)                                                                                   \
    do {                                                                                                               \
        watch_allocations(0);                                                                                          \
        statement;                                                                                                     \
        EXPECT(stop_watching_allocations().asked == 0, "%s allocates", #statement);                                    \
    } while (0)

#endif
