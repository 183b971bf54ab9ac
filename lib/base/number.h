/* Reading and writing numbers the same way in every locale. */
#ifndef GPUPERF_LIB_NUMBER_H
#define GPUPERF_LIB_NUMBER_H

#include "base/error.h"

/* A decimal number as typed: digits x 10^exponent. Scaling it by a power of ten loses nothing. */
struct decimal {
    char digits[40];
    int exponent;
    bool negative;
};

/* Reads `-1_000.5e3` and the like. Returns where the number ends, or NULL if none starts here. */
const char *gpuperf_priv_decimal_read(const char *text, struct decimal *number);
double gpuperf_priv_decimal_value(const struct decimal *number, int extra_exponent);

/* Reads digits. Returns where they end, or NULL if there are none or they overflow. */
const char *gpuperf_priv_unsigned_read(const char *text, uint64_t *value);

/* Returned by value, so that `real_text(x).text` can be an argument of a format. */
struct number_text {
    char text[40];
};

/* At most `digits` significant digits; 0 gives the fewest that read back as the same double. */
struct number_text gpuperf_priv_real_text(double value, int digits);
/* With thousands separators: 101,376. */
struct number_text gpuperf_priv_count_text(uint64_t value);

static inline struct number_text real_text(double value)
{
    return gpuperf_priv_real_text(value, 6);
}

static inline gpuperf_status check_size(uint64_t size, uint64_t most, const char *name, gpuperf_error *error)
{
    if (UNLIKELY(size - 1 >= most))
        return FAIL(error, size ? GPUPERF_ERROR_LIMIT : GPUPERF_ERROR_ARGUMENT,
                    "%s is %" PRIu64 "; it must be from 1 to %" PRIu64, name, size, most);
    return GPUPERF_OK;
}

/* Amounts of work and time are bounded, so that no product or quotient of them overflows. NaN fails too. */
static inline gpuperf_status check_amount(double value, const char *name, gpuperf_error *error)
{
    if (UNLIKELY(!(value >= 0 && value <= 1e30)))
        return FAIL_ARGUMENT(error, "%s is %s; it must be from 0 to 1e30", name, real_text(value).text);
    return GPUPERF_OK;
}

#endif
