/* A GPU driver for tests/python/test_local.py, under both CUDA's names and HIP's. MOCK_GPUS has a line for each GPU:
 * major, minor, SMs, clock in kHz, memory clock in kHz, bus bits, L2 bytes, capacity in bytes, and the name. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, INVALID_VALUE = 1, NO_DEVICE = 100, INVALID_DEVICE = 101, INVALID_CONTEXT = 201 };
enum { NUMBERS = 8 };

static const char *field(int device, int place)
{
    const char *at = getenv("MOCK_GPUS");
    for (int i = 0; at && i < device; i++)
        at = strchr(at, '\n') ? strchr(at, '\n') + 1 : NULL;
    for (int i = 0; at && *at && i < place; i++)
        at = strchr(at, ' ') + 1;
    return at && *at ? at : NULL;
}

#ifdef HIP
#define API(name) hip##name
#define CURRENT hipGetDevice
#else
#define API(name) cu##name
#define CURRENT cuCtxGetDevice
#endif

int API(Init)(unsigned flags)
{
    return flags ? INVALID_VALUE : field(0, 0) ? SUCCESS : NO_DEVICE;
}

int CURRENT(int *device)
{
    const char *current = getenv("MOCK_CURRENT");
    if (current)
        *device = (int)strtol(current, NULL, 10);
    return current ? SUCCESS : INVALID_CONTEXT;
}

int API(DeviceGet)(int *device, int index)
{
    *device = index;
    return field(index, 0) ? SUCCESS : INVALID_DEVICE;
}

int API(DeviceGetName)(char *name, int capacity, int device)
{
    const char *text = field(device, NUMBERS);
    return snprintf(name, (size_t)capacity, "%.*s", (int)strcspn(text, "\n"), text) < 0 ? INVALID_VALUE : SUCCESS;
}

int API(DeviceGetAttribute)(int *value, int attribute, int device)
{
    static const int IN_ORDER[] = {75, 76, 16, 13, 36, 37, 38}; /* of CUdevice_attribute in cuda.h */
    for (int place = 0; place < NUMBERS - 1; place++) {
        if (IN_ORDER[place] == attribute) {
            *value = (int)strtol(field(device, place), NULL, 10);
            return SUCCESS;
        }
    }
    return INVALID_VALUE;
}

int API(DeviceTotalMem_v2)(size_t *bytes, int device)
{
    *bytes = strtoull(field(device, NUMBERS - 1), NULL, 10);
    return SUCCESS;
}
