/* The time model for a kernel of one's own, for callers that have counted everything. */
#ifndef GPUPERF_LIB_WORKLOAD_H
#define GPUPERF_LIB_WORKLOAD_H

#include <gpuperf/workload.h>

struct totals {
    gpuperf_workload work; /* its uses are not read */
    double l2_lines, distinct_bytes;
    double block_tensor_share; /* of the tensor FLOPs: those of instructions for a whole block */
    gpuperf_caveats caveats;
};

/* The device must have passed check_machine(). */
gpuperf_status gpuperf_priv_kernel_time(const gpuperf_device *device, const gpuperf_kernel *kernel,
                                        const gpuperf_launch *launch, const struct totals *totals,
                                        gpuperf_estimate *estimate, gpuperf_error *error);

#endif
