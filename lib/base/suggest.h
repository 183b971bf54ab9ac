/* "Did you mean": the candidate that is fewest edits from what was typed. */
#ifndef GPUPERF_LIB_SUGGEST_H
#define GPUPERF_LIB_SUGGEST_H

#include <stddef.h>

enum { LONGEST_SUGGESTION = 64 };

struct suggestion {
    const char *typed;
    size_t half_edits;
    /* ` (did you mean "x"?)`, or empty while nothing is close. */
    char hint[LONGEST_SUGGESTION + 24];
};

struct suggestion gpuperf_priv_suggest_for(const char *typed);
/* Compares with `spelling`, and proposes `name` if that is the closest so far. */
void gpuperf_priv_suggest_try(struct suggestion *suggestion, const char *spelling, const char *name);

#endif
