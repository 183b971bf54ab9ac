/* From names to indexes, in a hash table that borrows them; and back. */
#ifndef GPUPERF_LIB_NAMES_H
#define GPUPERF_LIB_NAMES_H

#include "base/arithmetic.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_INDEX UINT32_MAX

/* Zeroed is empty. */
struct names {
    struct name_slot *slots;
    size_t capacity;
    size_t count;
};

/* The index of a name, or NO_INDEX. */
uint32_t gpuperf_priv_names_find(const struct names *names, const char *name, size_t length);
/* Adds a name or replaces its index. False when out of memory. */
bool gpuperf_priv_names_set(struct names *names, const char *name, size_t length, uint32_t index);
void gpuperf_priv_names_free(struct names *names);

/* For enumerations: names[index], or NULL past the end. */
static inline const char *name_at(const char *const *names, size_t count, size_t index)
{
    return index < count ? names[index] : NULL;
}

/* Likewise for flags, whose names are in the order of their bits. NULL unless exactly one bit is set. */
static inline const char *name_of_bit(const char *const *names, size_t count, uint32_t bit)
{
    return is_power_of_two(bit) ? name_at(names, count, lowest_bit_index(bit)) : NULL;
}

#endif
