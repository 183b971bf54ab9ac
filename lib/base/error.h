/* Reporting failures. */
#ifndef GPUPERF_LIB_ERROR_H
#define GPUPERF_LIB_ERROR_H

#include <gpuperf/base.h>

#include <inttypes.h>
#include <stdbool.h>

#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_LIKE(string, first) __attribute__((format(gnu_printf, string, first)))
#else
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#endif
#define COLD __attribute__((cold, noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A position in some input. `source` may be NULL, and `line` or `column` 0. */
struct place {
    const char *source;
    uint32_t line;
    uint32_t column;
};

/* Formats must hold no floating-point conversion, which would follow the locale: use real_text(). */
COLD PRINTF_LIKE(4, 5) void gpuperf_priv_report(gpuperf_error *error, gpuperf_status status, const struct place *place,
                                                const char *format, ...);

/* Moves an error that a helper reported to `place`, and puts `subject` (which may be NULL) before its cause. */
COLD void gpuperf_priv_relocate(gpuperf_error *error, struct place place, const char *subject);

/* These are macros so that static analysis sees the status that they yield. */
#define FAIL(error, status, ...) (gpuperf_priv_report(error, status, NULL, __VA_ARGS__), (gpuperf_status)(status))
#define FAIL_AT(error, status, where, ...)                                                                             \
    (gpuperf_priv_report(error, status, (struct place[]){where}, __VA_ARGS__), (gpuperf_status)(status))
#define FAIL_ARGUMENT(error, ...) FAIL(error, GPUPERF_ERROR_ARGUMENT, __VA_ARGS__)
#define FAIL_MEMORY(error) FAIL(error, GPUPERF_ERROR_MEMORY, "out of memory")

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        gpuperf_status tried_ = (call);                                                                                \
        if (UNLIKELY(tried_ != GPUPERF_OK))                                                                            \
            return tried_;                                                                                             \
    } while (0)

/* Returns from a function that has an `error` parameter if a pointer argument is NULL. */
#define REQUIRE(pointer)                                                                                               \
    do {                                                                                                               \
        if (UNLIKELY(!(pointer)))                                                                                      \
            return FAIL_ARGUMENT(error, "%s is NULL", #pointer);                                                       \
    } while (0)

/* As REQUIRE, for the place of a new handle, which is NULL until the call succeeds. */
#define REQUIRE_OUTPUT(pointer)                                                                                        \
    do {                                                                                                               \
        REQUIRE(pointer);                                                                                              \
        *(pointer) = NULL;                                                                                             \
    } while (0)

#endif
