#include "base/text.h"

#include <stdio.h>

void gpuperf_priv_text_vprint(struct text *text, const char *format, va_list arguments)
{
    bool has_room = text->length < text->capacity;
    int written = vsnprintf(has_room ? text->buffer + text->length : NULL, has_room ? text->capacity - text->length : 0,
                            format, arguments);
    if (written > 0)
        text->length += (size_t)written;
}

void gpuperf_priv_text_print(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    gpuperf_priv_text_vprint(text, format, arguments);
    va_end(arguments);
}

void gpuperf_priv_text_item(struct text *text, const char *item)
{
    gpuperf_priv_text_print(text, "%s%s", text->length ? ", " : "", item);
}

gpuperf_status gpuperf_priv_finish_list(const void *buffer, size_t capacity, size_t count, size_t *needed,
                                        gpuperf_error *error)
{
    if (needed)
        *needed = count;
    if (buffer && count > capacity)
        return FAIL(error, GPUPERF_ERROR_CAPACITY, "the buffer holds %zu and %zu are needed", capacity, count);
    return GPUPERF_OK;
}
