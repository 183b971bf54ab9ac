#include "support/allocations.h"

static _Thread_local struct {
    bool is_on;
    size_t failing;
    struct allocations seen;
} watch;

void watch_allocations(size_t failing)
{
    watch.is_on = true;
    watch.failing = failing;
    watch.seen = (struct allocations){0};
}

struct allocations stop_watching_allocations(void)
{
    watch.is_on = false;
    return watch.seen;
}

size_t fail_each_allocation(gpuperf_status (*attempt)(void *context), void *context)
{
    for (size_t failing = 1;; failing++) {
        memset(&last_error, 0, sizeof last_error);
        watch_allocations(failing);
        gpuperf_status status = attempt(context);
        struct allocations seen = stop_watching_allocations();
        EXPECT(seen.live == 0, "with allocation %zu failing, %td blocks leak", failing, seen.live);
        if (seen.asked < failing) {
            EXPECT(status == GPUPERF_OK, "with no allocation failing: %s", last_error.message);
            return seen.asked;
        }
        EXPECT(status == GPUPERF_ERROR_MEMORY && last_error.status == status && strstr(last_error.message, "memory"),
               "with allocation %zu failing, the status is %d: %s", failing, status, last_error.message);
    }
}

#ifdef HAVE_WRAPPED_ALLOCATOR
static bool is_refused(void)
{
    return watch.is_on && ++watch.seen.asked == watch.failing;
}

static void *counted(void *block)
{
    watch.seen.live += watch.is_on && block;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's --wrap sets these names. */
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);
void *__real_realloc(void *block, size_t bytes);
char *__real_strdup(const char *text);
void __real_free(void *block);

void *__wrap_malloc(size_t bytes)
{
    return is_refused() ? NULL : counted(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    return is_refused() ? NULL : counted(__real_calloc(count, bytes));
}

void *__wrap_realloc(void *block, size_t bytes)
{
    if (is_refused())
        return NULL;
    return block ? __real_realloc(block, bytes) : counted(__real_realloc(NULL, bytes));
}

char *__wrap_strdup(const char *text)
{
    return is_refused() ? NULL : counted(__real_strdup(text));
}

void __wrap_free(void *block)
{
    watch.seen.live -= watch.is_on && block;
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#endif
