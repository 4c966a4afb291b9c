// Each resource of an SM allows some number of blocks, and the smallest number wins. The rules are
// those of the CUDA toolkit's occupancy calculator, with its constants taken from the config.
#include "model/launch/occupancy.h"

#include "isa/base/arithmetic.h"
#include "isa/base/text.h"
#include "isa/program/instruction.h"

#include <stdarg.h>
#include <stdio.h>

#define UNLIMITED UINT32_MAX

enum { MOST_SLOTS_PER_BLOCK = 4 }; // the driver leaves no more room than this, over occupancy

static uint32_t fewer(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static uint32_t more(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static uint32_t warps_of(const wt_block_needs *needs) {
    return (uint32_t)divide_up(needs->threads, WARP_LANES);
}

// Returns the zero blocks that fit, and keeps the first reason.
PRINTF_LIKE(2) static uint32_t refuse(wt_occupancy *occupancy, const char *format, ...) {
    va_list values;
    va_start(values, format);
    if (occupancy->reason[0] == '\0')
        vsnprintf(occupancy->reason, sizeof occupancy->reason, format, values);
    va_end(values);
    return 0;
}

static uint32_t blocks_by_warps(const struct sm_config *sm, const wt_block_needs *needs,
                                wt_occupancy *occupancy) {
    const uint32_t most_threads = fewer(sm->max_block_threads, sm->max_warps * WARP_LANES);
    if (needs->threads == 0 || needs->threads > most_threads)
        return refuse(occupancy, "a block has %u threads, and this card allows 1 to %u",
                      needs->threads, most_threads);
    return sm->max_warps / warps_of(needs);
}

static uint64_t registers_of_warp(const struct sm_config *sm, const wt_block_needs *needs) {
    return round_up(more(needs->registers, 1) * WARP_LANES, sm->register_unit);
}

// Each scheduler has its own part of the register file, and a warp's registers lie in one part.
static uint32_t warp_slots_by_registers(const struct sm_config *sm, const wt_block_needs *needs) {
    return (uint32_t)(sm->registers / sm->schedulers / registers_of_warp(sm, needs));
}

static uint32_t blocks_by_registers(const struct sm_config *sm, const wt_block_needs *needs,
                                    wt_occupancy *occupancy) {
    if (needs->registers > sm->thread_registers)
        return refuse(occupancy, "a thread needs %u registers, and this card allows %u",
                      needs->registers, sm->thread_registers);
    if (needs->registers == 0 || needs->threads == 0)
        return UNLIMITED;
    const uint64_t block_registers =
        registers_of_warp(sm, needs) * round_up(warps_of(needs), sm->schedulers);
    const uint32_t most_registers = fewer(sm->block_registers, sm->registers);
    if (block_registers > most_registers)
        return refuse(occupancy,
                      "%u threads of %u registers take %llu, and this card allows %u a block; use "
                      "a smaller block or fewer registers",
                      needs->threads, needs->registers, (unsigned long long)block_registers,
                      most_registers);
    return warp_slots_by_registers(sm, needs) * sm->schedulers / warps_of(needs);
}

static uint32_t blocks_by_barriers(const struct sm_config *sm, const wt_block_needs *needs,
                                   wt_occupancy *occupancy) {
    if (sm->barriers == 0 || needs->barriers == 0)
        return UNLIMITED;
    if (needs->barriers > sm->barriers)
        return refuse(occupancy, "a block uses %u barriers, and an SM has %u", needs->barriers,
                      sm->barriers);
    return sm->barriers / needs->barriers;
}

static uint32_t blocks_by_slots(const struct sm_config *sm, const wt_block_needs *needs) {
    return fewer(sm->max_blocks, needs->max_blocks_per_sm ? needs->max_blocks_per_sm : UNLIMITED);
}

// The smallest carve-out that holds `bytes`, or else the largest.
static uint32_t carveout_for(const struct gpu_config *config, uint64_t bytes) {
    uint32_t index = 0;
    while (index + 1 < config->carveout_count && config->carveouts_kib[index] * KIB < bytes)
        index++;
    return config->carveouts_kib[index] * KIB;
}

static uint64_t allocated_shared_bytes(const struct shared_config *shared, uint32_t bytes) {
    return round_up((uint64_t)bytes + shared->reserved_bytes, shared->unit_bytes);
}

// A preferred size that cannot hold one block is overruled.
static uint32_t available_shared_bytes(const struct gpu_config *config,
                                       const wt_block_needs *needs) {
    const uint64_t block_bytes = allocated_shared_bytes(&config->shared, needs->shared_bytes);
    const uint32_t preferred =
        carveout_for(config, needs->has_carveout ? needs->carveout_bytes : UNLIMITED);
    if (preferred >= block_bytes)
        return preferred;
    return carveout_for(config, config->shared.sized_per_kernel ? block_bytes : UNLIMITED);
}

static uint32_t blocks_by_shared(const struct gpu_config *config, const wt_block_needs *needs,
                                 wt_occupancy *occupancy) {
    const struct shared_config *shared = &config->shared;
    const uint64_t block_bytes = allocated_shared_bytes(shared, needs->shared_bytes);
    const uint32_t available = available_shared_bytes(config, needs);
    const uint32_t most_bytes = fewer(shared->block_opt_in_bytes, available);
    if (needs->shared_bytes > most_bytes || block_bytes > available)
        return refuse(occupancy, "a block needs %u bytes of shared memory, and this card allows %u",
                      needs->shared_bytes, most_bytes);
    return block_bytes == 0 ? UNLIMITED : (uint32_t)(available / block_bytes);
}

// The driver never lets its choice cost a block, and leaves room to spare while that takes no more
// than about half of L1. The rule is fitted to the carve-outs that Nsight Compute reports on an
// H100.
static uint32_t drivers_carveout(const struct gpu_config *config, const wt_block_needs *needs,
                                 uint32_t blocks) {
    const uint64_t block_bytes = allocated_shared_bytes(&config->shared, needs->shared_bytes);
    const uint32_t roomy_blocks =
        needs->shared_bytes > 0 ? 2 * blocks - 1
                                : MOST_SLOTS_PER_BLOCK * config->sm.max_warps / warps_of(needs);
    const uint32_t needed = carveout_for(config, blocks * block_bytes);
    const uint32_t roomy =
        fewer(carveout_for(config, fewer(roomy_blocks, config->sm.max_blocks) * block_bytes),
              carveout_for(config, config->l1.size_bytes / 2));
    return more(needed, roomy);
}

wt_occupancy wt_occupancy_of(const wt_gpu *gpu, const wt_block_needs *needs) {
    const struct gpu_config *config = gpu_config_of(gpu);
    const struct sm_config *sm = &config->sm;
    wt_occupancy occupancy = {0};
    const uint32_t by_warps = blocks_by_warps(sm, needs, &occupancy);
    const uint32_t by_registers = blocks_by_registers(sm, needs, &occupancy);
    const uint32_t by_shared = blocks_by_shared(config, needs, &occupancy);
    const uint32_t by_barriers = blocks_by_barriers(sm, needs, &occupancy);
    const uint32_t by_slots = blocks_by_slots(sm, needs);
    const uint32_t blocks =
        fewer(fewer(fewer(by_warps, by_registers), by_shared), fewer(by_barriers, by_slots));

    occupancy.blocks_per_sm = blocks;
    occupancy.warps_per_sm = blocks * warps_of(needs);
    occupancy.theoretical = (double)occupancy.warps_per_sm / sm->max_warps;
    occupancy.limiters = (by_warps == blocks ? WT_LIMIT_WARPS : 0U) |
                         (by_slots == blocks ? WT_LIMIT_BLOCKS : 0U) |
                         (by_registers == blocks ? WT_LIMIT_REGISTERS : 0U) |
                         (by_shared == blocks ? WT_LIMIT_SHARED : 0U) |
                         (by_barriers == blocks ? WT_LIMIT_BARRIERS : 0U);
    const bool driver_picks = config->shared.sized_per_kernel && !needs->has_carveout && blocks > 0;
    occupancy.carveout_bytes = driver_picks ? drivers_carveout(config, needs, blocks)
                                            : available_shared_bytes(config, needs);
    return occupancy;
}

static uint32_t warp_slots_to_hold(const struct sm_config *sm, const wt_block_needs *needs,
                                   uint32_t blocks) {
    return (uint32_t)divide_up((uint64_t)blocks * warps_of(needs), sm->schedulers);
}

struct residency_limits residency_limits_of(const struct gpu_config *config,
                                            const wt_block_needs *needs,
                                            const wt_occupancy *occupancy) {
    const struct sm_config *sm = &config->sm;
    const uint32_t blocks = occupancy->blocks_per_sm;
    const uint64_t block_bytes = allocated_shared_bytes(&config->shared, needs->shared_bytes);
    const uint32_t by_shared =
        block_bytes ? (uint32_t)(occupancy->carveout_bytes / block_bytes) : UNLIMITED;
    const uint32_t by_barriers = blocks_by_barriers(sm, needs, &(wt_occupancy){0});
    const uint32_t most_block_slots =
        fewer(fewer(by_shared, by_barriers),
              fewer(blocks_by_slots(sm, needs), MOST_SLOTS_PER_BLOCK * blocks));
    const uint32_t block_slots =
        config->launch.frees_warps_early ? more(most_block_slots, blocks) : blocks;
    const uint32_t most_warp_slots =
        fewer(fewer(sm->max_warps / sm->schedulers, warp_slots_by_registers(sm, needs)),
              warp_slots_to_hold(sm, needs, block_slots));
    return (struct residency_limits){block_slots,
                                     more(most_warp_slots, warp_slots_to_hold(sm, needs, blocks))};
}
