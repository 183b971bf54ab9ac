/* The bank rule of each shared-memory instruction, with its lanes sorted into phases. */
#ifndef GPUPERF_LIB_RULES_H
#define GPUPERF_LIB_RULES_H

#include "device/schema.h"

enum { MAX_LANES = 64, MAX_BANKS = 64, MAX_MERGES = 4, BANK_BYTES = 4 };

struct bank_rule {
    uint8_t banks; /* 0 if the device lacks the instruction */
    uint8_t phase_lanes;
    uint8_t merge_count;
    uint8_t merge[MAX_MERGES]; /* lanes t and t ^ merge[i] on one address let neighbouring phases merge */
    bool serial;               /* lanes on one word take a pass each */
    uint8_t pass_wavefronts;
    bool loop;   /* each pass is a round of a loop, whose remaining lanes load first */
    bool source; /* the global source of a copy is banked too */
    bool idle_phases_count;
    bool suits_vectors; /* phases of 8 to 32 lanes, merging within 8, and one wavefront a pass */
    bool in_order;      /* order[i] == i */
    gpuperf_caveats caveats;
    uint8_t order[MAX_LANES]; /* lanes, phase by phase */
};

gpuperf_status gpuperf_priv_bank_rules_prepare(const gpuperf_device *device, struct bank_rule *rules,
                                               gpuperf_error *error);

#endif
