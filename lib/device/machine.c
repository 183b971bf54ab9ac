#include "base/arithmetic.h"
#include "base/text.h"
#include "device/device.h"

#include <math.h>

static double power_index(const gpuperf_device *device, double sm_cycles_per_second)
{
    const struct rates *rates = &device->rates;
    double flops = max_real(rates->tensor[RATE_FP16][0][0].flops_per_second, 4 * rates->vector[RATE_FP32].flops_per_second);
    if (!fact_known(device, FACT_POWER) || flops == 0)
        return 1e3;
    double nanojoules = 1e9 * fact_number(device, FACT_POWER, 0) / sm_cycles_per_second;
    return sqrt(nanojoules / sqrt(flops / 2 / sm_cycles_per_second / 1024));
}

void gpuperf_priv_machine_prepare(const gpuperf_device *device, struct machine *machine)
{
    static const fact_id NEEDED[] = {FACT_SM_COUNT, FACT_CLOCK_BOOST, FACT_MEMORY_BANDWIDTH, FACT_MEMORY_L2};
    machine->missing = gpuperf_priv_first_missing(device, NEEDED, COUNT_OF(NEEDED));
    if (machine->missing != NO_FACT)
        return;
    machine->caveats = gpuperf_priv_caveats(device, NEEDED, COUNT_OF(NEEDED));
    machine->sms = fact_number(device, FACT_SM_COUNT, 0);
    machine->per_sm = 1 / machine->sms;
    machine->seconds_per_cycle = 1 / fact_number(device, FACT_CLOCK_BOOST, 0);
    machine->seconds_per_dram_byte = 1 / fact_number(device, FACT_MEMORY_BANDWIDTH, 0);
    machine->cache_bytes = max_real(fact_number(device, FACT_MEMORY_L2, 0), fact_number(device, FACT_MEMORY_LAST_LEVEL, 0));
    machine->per_cache_byte = 1 / machine->cache_bytes;
    machine->sfu_lanes = fact_number(device, FACT_SM_SFU_LANES, 0);
    machine->power_index = power_index(device, machine->sms / machine->seconds_per_cycle);
    const char *type = fact_text(device, FACT_MEMORY_TYPE, "");
    machine->has_inline_ecc = fact_flag(device, FACT_MEMORY_ECC) && (after_prefix(type, "GDDR5") || after_prefix(type, "GDDR6"));
    machine->is_geforce = device->facts[FACT_TENSOR_HALF_RATE].count > 0;
}
