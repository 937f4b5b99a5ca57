/* What read/recorded.h keeps opaque. */
#ifndef BC_READ_NVIDIA_DEVICE_CODE_H
#define BC_READ_NVIDIA_DEVICE_CODE_H

#include "read/nvidia/binary.h"
#include "read/recorded.h"

struct bc_device_code {
    GBytes *file;
    struct bc_module module;
    GHashTable *entries; /* of the kernels, by symbol */
};

#endif
