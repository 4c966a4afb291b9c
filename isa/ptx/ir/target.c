// The cycle counts are the stalls that ptxas writes between such instructions in its listings.
#include "isa/ptx/ir/target.h"

#include "isa/base/arithmetic.h"

enum {
    SM_REGISTERS = 65536,
    SUB_CORES = 4,
    REGISTER_UNIT = 8,
    FULL_OCCUPANCY_REGISTERS = 32,
    SMALLEST_CAP = 16,
};

// Each row holds from its version on.
static const struct target targets[] = {
    // The fields of struct target, in order.
    {30, 9, 9, 13, 0, 15, 15, 2, PAIRS_INDEPENDENT, 8, 0, 1, 63, false},
    {32, 9, 9, 13, 0, 15, 15, 2, PAIRS_INDEPENDENT, 8, 0, 1, 255, false},
    {50, 6, 6, 13, 0, 13, 20, 1, PAIRS_ALU_WITH_OTHER, 8, 0, 1, 255, false},
    {70, 4, 5, 12, 8, 5, 6, 4, PAIRS_NEVER, 16, 0, 3, 255, false},
    {75, 4, 5, 12, 0, 5, 6, 4, PAIRS_NEVER, 16, 0, 3, 255, false},
    {80, 4, 5, 13, 8, 5, 6, 4, PAIRS_NEVER, 16, DRIVER_SHARED_BYTES, 3, 255, false},
    {86, 4, 5, 13, 0, 5, 6, 4, PAIRS_NEVER, 16, DRIVER_SHARED_BYTES, 3, 255, false},
    {90, 4, 5, 13, 8, 5, 6, 4, PAIRS_NEVER, 16, DRIVER_SHARED_BYTES, 3, 255, false},
    {120, 4, 5, 13, 0, 5, 6, 4, PAIRS_NEVER, 16, DRIVER_SHARED_BYTES, 3, 255, false},
};

static unsigned registers_for_warps(uint64_t warps) {
    const uint64_t rounded_warps = round_up(warps, SUB_CORES);
    return (unsigned)(SM_REGISTERS / WARP_LANES / rounded_warps / REGISTER_UNIT * REGISTER_UNIT);
}

static void cap_registers(struct target *target, unsigned cap) {
    if (cap < target->register_cap)
        target->register_cap = cap < SMALLEST_CAP ? SMALLEST_CAP : cap;
}

struct target target_for(unsigned sm_version, unsigned max_registers,
                         const struct ptx_function *kernel) {
    struct target target = targets[0];
    for (size_t i = 0; i < COUNT_OF(targets) && targets[i].sm_version <= sm_version; i++)
        target = targets[i];
    target.sm_version = sm_version;

    const uint32_t *block = kernel->required_block[0] ? kernel->required_block : kernel->max_block;
    const uint64_t warps = ((uint64_t)block[0] * block[1] * block[2] + WARP_LANES - 1) / WARP_LANES;
    const uint64_t blocks = kernel->min_blocks_per_sm ? kernel->min_blocks_per_sm : 1;
    if (warps > 0 && warps <= WARP_LANES) {
        cap_registers(&target, registers_for_warps(warps * blocks));
        target.is_cap_requested = kernel->min_blocks_per_sm > 0;
    }
    const unsigned requested = kernel->max_registers ? kernel->max_registers : max_registers;
    if (requested) {
        cap_registers(&target, requested);
        target.is_cap_requested = true;
    }
    return target;
}

unsigned target_register_step(const struct target *target, unsigned needed) {
    unsigned step = FULL_OCCUPANCY_REGISTERS;
    if (needed > step && needed < target->register_cap) {
        const unsigned allocated = (unsigned)round_up(needed, REGISTER_UNIT);
        step = registers_for_warps(SM_REGISTERS / WARP_LANES / allocated / SUB_CORES * SUB_CORES);
    }
    return step < target->register_cap && needed <= step ? step : target->register_cap;
}
