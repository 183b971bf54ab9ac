/* The keys of a device file, numbered, with the type and range of each. */
#ifndef GPUPERF_LIB_SCHEMA_H
#define GPUPERF_LIB_SCHEMA_H

#include "base/suggest.h"
#include "device/constants.h"
#include "device/keys.h"
#include "format/format.h"

#include <gpuperf/device.h>

/* Shared-memory instructions that have a bank rule. Loads and stores of 1 and 2 bytes follow those of 4. */
enum instruction_kind {
    INSTRUCTION_LOAD_4,
    INSTRUCTION_LOAD_8,
    INSTRUCTION_LOAD_12,
    INSTRUCTION_LOAD_16,
    INSTRUCTION_STORE_4,
    INSTRUCTION_STORE_8,
    INSTRUCTION_STORE_12,
    INSTRUCTION_STORE_16,
    INSTRUCTION_ATOMIC_4,
    INSTRUCTION_ATOMIC_8,
    INSTRUCTION_ATOMIC_16,
    INSTRUCTION_CAS_4,
    INSTRUCTION_CAS_8,
    INSTRUCTION_INC_4,
    INSTRUCTION_LOOP_4,
    INSTRUCTION_LOOP_8,
    INSTRUCTION_LDMATRIX,
    INSTRUCTION_STMATRIX,
    INSTRUCTION_COPY_CA_4,
    INSTRUCTION_COPY_CA_8,
    INSTRUCTION_COPY_CA_16,
    INSTRUCTION_COPY_CG_16,
    INSTRUCTION_COUNT
};
extern const char *const gpuperf_priv_instruction_names[INSTRUCTION_COUNT + 1];

enum { SET_SIZE_RATES = RATE_CLASS_COUNT, SET_SIZE_INSTRUCTIONS = INSTRUCTION_COUNT };

/* A fact of a set is FACT_NAME + the member's number. */
#define NUMBER_ONE(name, key, kind) FACT_##name,
#define NUMBER_EACH(name, key, set, kind) FACT_##name, FACT_##name##_LAST = FACT_##name + SET_SIZE_##set - 1,
enum { DEVICE_KEYS(NUMBER_ONE, NUMBER_EACH) FACT_COUNT, NO_FACT = FACT_COUNT };
#undef NUMBER_ONE
#undef NUMBER_EACH
typedef uint32_t fact_id;

struct key {
    const char *pattern;
    const char *const *members; /* NULL for a single fact */
    fact_id first;
    fact_id last;
    gpuperf_fact_type type;
    gpuperf_dimension dimension;
    double smallest;
    double largest;
    bool power_of_two;
    bool names_formats; /* a list of rate classes, whose number is their bit mask */
    bool own;           /* not inherited */
};

struct key_name {
    char text[sizeof(((gpuperf_fact *)0)->key)];
};

const struct key *gpuperf_priv_key_of(fact_id fact);
struct key_name gpuperf_priv_key_name(fact_id fact);
/* The fact with exactly this dotted name, or NO_FACT. */
fact_id gpuperf_priv_key_find(const char *name);
/* Whether that is the dotted name of this fact. */
bool gpuperf_priv_key_is(const char *name, fact_id fact);
/* The first fact from `from` on that has this name or lies in this group (`memory`, `peak.fp16`), or NO_FACT. */
fact_id gpuperf_priv_key_next_under(const char *name, fact_id from);
/* Proposes a sibling for a misspelt last part of `name`, or else a key of that name in another group. */
struct suggestion gpuperf_priv_key_suggest(const char *name);

#endif
