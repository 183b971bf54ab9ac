#include "base/unicode.h"

#include <stdlib.h>
#include <string.h>

size_t gpuperf_priv_utf8_encode(uint32_t code, char *out)
{
    static const uint8_t LEAD[] = {0, 0x00, 0xc0, 0xe0, 0xf0};
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3f));
    out[0] = (char)(LEAD[length] | code);
    return length;
}

/* Controls, line separators, surrogates and the marks that reverse the direction of text are not. */
static bool is_printable(uint32_t code)
{
    return code >= 0x20 && !(code >= 0x7f && code < 0xa0) && !(code >= 0x2028 && code <= 0x202e) &&
           !(code >= 0x2066 && code <= 0x2069) && !(code >= 0xd800 && code < 0xe000) && code != 0xfeff &&
           code != 0xfffe && code != 0xffff && code <= 0x10ffff;
}

/* The bytes of the printable character at `text`, or 0. */
static size_t printable_length(const uint8_t *text)
{
    static const uint32_t SMALLEST[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = text[0] < 0x80 ? 1 : text[0] < 0xc0 ? 0 : text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    uint32_t code = length == 1 ? text[0] : text[0] & (0xffU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    return code >= SMALLEST[length] && is_printable(code) ? length : 0;
}

void gpuperf_priv_make_printable(char *text)
{
    while (*text) {
        size_t length = printable_length((const uint8_t *)text);
        if (length == 0)
            *text++ = '?';
        text += length;
    }
}

static size_t decode_utf16(const uint8_t *data, size_t bytes, size_t high, char *out)
{
    size_t length = 0;
    for (size_t i = 0; i + 1 < bytes; i += 2) {
        uint32_t code = (uint32_t)data[i + high] << 8 | data[i + 1 - high];
        uint32_t next = i + 3 < bytes ? (uint32_t)data[i + 2 + high] << 8 | data[i + 3 - high] : 0;
        if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            i += 2;
        } else if ((code & 0xf800) == 0xd800) {
            code = 0xfffd;
        }
        length += gpuperf_priv_utf8_encode(code, out + length);
    }
    return length;
}

char *gpuperf_priv_text_decode(const void *data, size_t bytes, size_t *length)
{
    const uint8_t *in = data;
    /* Without a mark, UTF-16 shows in the zero half of its first ASCII character. */
    bool little = bytes >= 2 && ((in[0] == 0xff && in[1] == 0xfe) || (in[0] != 0 && in[1] == 0));
    bool big = bytes >= 2 && ((in[0] == 0xfe && in[1] == 0xff) || (in[0] == 0 && in[1] != 0));
    char *out = malloc((little || big ? bytes / 2 * 3 : bytes) + 1);
    if (!out)
        return NULL;
    *length = bytes;
    if (little || big)
        *length = decode_utf16(in, bytes, little ? 1 : 0, out);
    else if (bytes)
        memcpy(out, in, bytes);
    out[*length] = '\0';
    if (*length >= 3 && memcmp(out, "\xef\xbb\xbf", 3) == 0) {
        *length -= 3;
        memmove(out, out + 3, *length + 1);
    }
    return out;
}
