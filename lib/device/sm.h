/* The limits of one SM as integers, with the quotients that inner loops would otherwise divide for. */
#ifndef GPUPERF_LIB_SM_H
#define GPUPERF_LIB_SM_H

#include "device/schema.h"

enum { MAX_BLOCK_WARPS = 128, MAX_REGISTERS = 512, MAX_SM_WARPS = 1024, MAX_BARRIERS = 64, MAX_CARVEOUTS = 32 };

/* What the register file holds of warps that use some number of registers a thread. */
struct register_row {
    uint32_t warps_per_sm; /* GPUPERF_UNLIMITED for no registers */
    uint32_t warps_per_block;
};

/* What keeps a kernel from the shortest path of a query. A device has the bits that it cannot take there. */
enum trait {
    TRAIT_ANY = 1,
    TRAIT_UNUSUAL = 2,
    TRAIT_NVIDIA = 4,
    TRAIT_AMD = 8,
    TRAIT_VENDORS = TRAIT_NVIDIA | TRAIT_AMD
};

struct sm {
    uint32_t slow_traits;
    fact_id missing; /* the first fact that occupancy needs and the device lacks, or NO_FACT */
    gpuperf_caveats caveats;
    uint32_t warp_size;
    uint32_t warp_shift;
    uint32_t subcores;
    uint32_t max_warps;
    uint32_t max_blocks;
    uint32_t max_block_threads;
    uint32_t registers;
    uint32_t register_unit;
    uint32_t max_block_registers;
    uint32_t warp_multiple;
    uint32_t max_thread_registers;
    uint32_t shared_bytes;
    uint32_t shared_unit_bytes;
    uint32_t reserved_shared_bytes;
    uint32_t max_block_shared_bytes;
    uint32_t max_block_shared_opt_in_bytes;
    uint32_t barriers; /* 0 where they set no limit */
    uint32_t max_block_barriers;
    uint32_t subcore_register_units;
    uint32_t shared_units;
    uint32_t shared_padding_bytes; /* the reservation, and what rounds a size up to a unit */
    float units_per_register;      /* of a warp, for one register a thread */
    float units_per_shared_byte;
    uint64_t shared_unit_reciprocal; /* ceil(2^40 / unit) */
    uint64_t architecture_tag;

    uint32_t carveout_count;
    uint32_t carveout_bytes[MAX_CARVEOUTS + 1]; /* rising; the last is shared_bytes */
    uint32_t blocks_by_barriers[MAX_BARRIERS + 2];
    uint64_t warp_reciprocal[MAX_BLOCK_WARPS + 1]; /* ceil(2^32 / warps) */
    uint32_t blocks_by_warps[MAX_BLOCK_WARPS + 1];
    struct register_row by_registers[2][MAX_REGISTERS + 2]; /* [1] is for warps of twice the width */
    double occupancy[MAX_SM_WARPS + 1];
};

gpuperf_status gpuperf_priv_sm_prepare(const gpuperf_device *device, struct sm *sm, gpuperf_error *error);

/* Small keys for comparing a kernel's target with a device. Both are 0 for a name that is empty or unknown. */
uint64_t gpuperf_priv_architecture_tag(const char *name);
uint32_t gpuperf_priv_vendor_trait(const char *architecture);

#endif
