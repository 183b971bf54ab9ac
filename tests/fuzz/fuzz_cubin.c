/* Cubins. An input that is no longer ELF would only reach the readers of text, which have their own target. */
#include "fuzz/fuzz.h"

void fuzz(struct tour *tour, const uint8_t *data, size_t bytes)
{
    if (bytes >= 4 && memcmp(data, "\177ELF", 4) == 0)
        fuzz_compiler_output(tour, data, bytes);
}
