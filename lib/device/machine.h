/* The facts that every time estimate starts from, side by side. */
#ifndef GPUPERF_LIB_MACHINE_H
#define GPUPERF_LIB_MACHINE_H

#include "device/schema.h"

struct machine {
    fact_id missing; /* the first of these facts that the device lacks, or NO_FACT */
    gpuperf_caveats caveats;
    double sms, per_sm;
    double seconds_per_cycle;
    double seconds_per_dram_byte;
    double cache_bytes, per_cache_byte; /* of the last level */
    double sfu_lanes;                   /* 0 if it is not stated */
    /* The fourth root of (joules per SM and cycle)^2 over the 16-bit multiply-adds in one, in nanojoules and 1,024s. What
     * is sustained grows with it, across architectures. Without a stated power it is large. */
    double power_index;
    bool has_inline_ecc; /* check bits take bandwidth, which they do not with HBM */
    bool is_geforce;
};

void gpuperf_priv_machine_prepare(const gpuperf_device *device, struct machine *machine);

#endif
