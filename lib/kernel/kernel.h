/* The kernel handle. */
#ifndef GPUPERF_LIB_KERNEL_H
#define GPUPERF_LIB_KERNEL_H

#include "base/error.h"

#include <gpuperf/kernel.h>

/* Far above any device, and small enough that sums of them stay inside 32 bits. */
enum { MAX_KERNEL_COUNT = 1 << 24 };

struct gpuperf_kernel {
    gpuperf_kernel_info info;
    /* Worked out once, for the inner loop. */
    uint64_t architecture_tag;
    uint32_t vendor_tag;
    uint32_t barriers;
    uint32_t fewest_threads;
    uint32_t most_threads;
    bool is_plain; /* it uses nothing beyond registers, shared memory, barriers and launch bounds */
    char strings[];
};

/* Fills a kernel that borrows the strings of `info`, which must be valid. */
void gpuperf_priv_kernel_init(gpuperf_kernel *kernel, const gpuperf_kernel_info *info);

gpuperf_status gpuperf_priv_kernel_check(const gpuperf_kernel_info *info, gpuperf_error *error);

#endif
