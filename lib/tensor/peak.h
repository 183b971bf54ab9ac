/* Peak rates. */
#ifndef GPUPERF_LIB_PEAK_H
#define GPUPERF_LIB_PEAK_H

#include "device/device.h"

#include <gpuperf/tensor.h>

gpuperf_status gpuperf_priv_peak(const gpuperf_device *device, const gpuperf_math *math, gpuperf_peak *peak,
                                 gpuperf_error *error);

#endif
