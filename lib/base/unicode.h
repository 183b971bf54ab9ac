/* UTF-8 and UTF-16. */
#ifndef GPUPERF_LIB_UNICODE_H
#define GPUPERF_LIB_UNICODE_H

#include "base/error.h"

/* Writes up to 4 bytes and returns how many. */
size_t gpuperf_priv_utf8_encode(uint32_t code, char *out);

/* Replaces control characters and broken UTF-8 by '?', so that a user's text cannot drive a terminal. */
void gpuperf_priv_make_printable(char *text);

/* A NUL-terminated UTF-8 copy, without byte order mark, of UTF-8 or UTF-16 text. NULL if out of memory. */
char *gpuperf_priv_text_decode(const void *data, size_t bytes, size_t *length);

#endif
