// What compiled code assumes about its generation of GPU, so that both readers assume the same.
#ifndef WARPTIME_ISA_PROGRAM_GENERATION_H
#define WARPTIME_ISA_PROGRAM_GENERATION_H

#include <stdint.h>

// The first sm_version of each.
enum {
    SM_MAXWELL = 50,
    SM_VOLTA = 70,
    SM_TURING = 75,
    SM_AMPERE = 80,
    SM_HOPPER = 90,
    SM_BLACKWELL = 100,
};

// The driver's part of a block's shared memory, from Ampere on. From Hopper on it comes first.
enum { DRIVER_SHARED_BYTES = 1024 };

// In constant bank 0.
static inline uint32_t first_parameter_offset_bytes(unsigned sm_version) {
    if (sm_version >= SM_HOPPER)
        return sm_version >= SM_BLACKWELL ? 0x380 : 0x210;
    return sm_version >= SM_VOLTA ? 0x160 : 0x140;
}

// The warps that an SM can hold, which code reads as %nwarpid (CUDA Programming Guide).
static inline unsigned warp_slots(unsigned sm_version) {
    if (sm_version == SM_TURING)
        return 32;
    return (sm_version > SM_AMPERE && sm_version < SM_HOPPER) || sm_version >= 110 ? 48 : 64;
}

#endif
