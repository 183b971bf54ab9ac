#include <gpuperf/base.h>

uint32_t gpuperf_version(void)
{
    return GPUPERF_VERSION;
}
