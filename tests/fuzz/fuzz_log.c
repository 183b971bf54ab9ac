/* What compilers and their tools print. */
#include "fuzz/fuzz.h"

void fuzz(struct tour *tour, const uint8_t *data, size_t bytes)
{
    if (bytes && data[0] != '\177')
        fuzz_compiler_output(tour, data, bytes);
}
