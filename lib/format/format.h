/* The table of number formats. */
#ifndef GPUPERF_LIB_FORMAT_H
#define GPUPERF_LIB_FORMAT_H

#include "base/error.h"

#include <gpuperf/format.h>

enum { FORMAT_END = GPUPERF_FORMAT_UE4M3 + 1 };

/* Formats that run at one rate on any device: both FP8 encodings, say. Device files are keyed by these. */
enum rate_class {
    RATE_FP64,
    RATE_FP32,
    RATE_TF32,
    RATE_BF16,
    RATE_FP16,
    RATE_FP8,
    RATE_FP6,
    RATE_FP4,
    RATE_MXFP8,
    RATE_MXFP6,
    RATE_MXFP4,
    RATE_NVFP4,
    RATE_INT32,
    RATE_INT8,
    RATE_INT4,
    RATE_B1,
    RATE_CLASS_COUNT,
    RATE_NONE = RATE_CLASS_COUNT
};

/* Ends with NULL. */
extern const char *const gpuperf_priv_rate_class_names[RATE_CLASS_COUNT + 1];

/* How the highest codes are spent. */
enum specials {
    SPECIALS_NONE,     /* every code is a number */
    SPECIALS_IEEE,     /* the highest exponent is infinity and NaN */
    SPECIALS_LAST_NAN, /* only the highest code is NaN */
    SPECIALS_FNUZ,     /* negative zero is NaN */
};

struct format {
    const char *name;
    enum rate_class rate;
    uint8_t storage_bits;
    uint8_t sign_bits;
    uint8_t exponent_bits;
    uint8_t mantissa_bits;
    int16_t bias;
    enum specials specials;
    /* A block-scaled format takes its layout from `element`, and leaves the fields above it but `storage_bits` zero. */
    gpuperf_format element;
    gpuperf_format scale;
    uint8_t block_rows;
    uint8_t block_columns;
    uint8_t tensor_scale_bytes;
};

extern const struct format gpuperf_priv_formats[FORMAT_END];

static inline const struct format *format_of(gpuperf_format format)
{
    return &gpuperf_priv_formats[format];
}

static inline gpuperf_status check_format(gpuperf_format format, const char *name, gpuperf_error *error)
{
    if (UNLIKELY(format <= 0 || format >= FORMAT_END))
        return FAIL_ARGUMENT(error, "%s is %" PRId32 ", which is not a format", name, format);
    return GPUPERF_OK;
}

/* The first format that runs at a rate, which stands for them all. */
static inline gpuperf_format format_of_class(enum rate_class rate)
{
    gpuperf_format format = 1;
    while (format_of(format)->rate != rate)
        format++;
    return format;
}

static inline double format_bits_per_value(const struct format *format)
{
    double scale_bits = format->scale ? format_of(format->scale)->storage_bits : 0;
    return format->storage_bits + (format->scale ? scale_bits / (format->block_rows * format->block_columns) : 0);
}

static inline gpuperf_format usual_accumulator(const struct format *format)
{
    if (format->rate == RATE_FP64)
        return GPUPERF_FORMAT_FP64;
    return format->exponent_bits || format->scale ? GPUPERF_FORMAT_FP32 : GPUPERF_FORMAT_INT32;
}

/* Position bits per value of the dense matrix, under structured sparsity; 0 if the format has no sparse form. */
double gpuperf_priv_sparse_index_bits(const struct format *format);

#endif
