// Which blocks a run takes, on how many SMs, and how the first of them are dealt out.
#ifndef WARPTIME_MODEL_GPU_PLAN_H
#define WARPTIME_MODEL_GPU_PLAN_H

#include "isa/base/arithmetic.h"
#include "model/launch/simulation.h"

// How a timed run passes over long stretches in which nothing changes: see fast_forward.h.
struct skipping {
    double after_cost;  // of the run so far, in host cost; 0: never
    double window_cost; // a timed window has at least this, and lasts at least these cycles
    cycle window_cycles, memory_window_cycles; // the second if it goes to L2
    double large_window_cost;                  // past this it does not grow
    double tolerance; // by which a skipped stretch may differ from the window
};

struct run_plan {
    uint32_t sms;
    const uint64_t *blocks; // indices in the grid, in launch order; NULL for 0, 1, 2...
    uint64_t block_count;
    bool runs_other_blocks; // untimed, in their turn, since the listed ones hear from them
    struct skipping skipping;
    double cost_limit;            // the host cost at which the run stops; 0 for none
    double expected_instructions; // for progress; 0 if unknown
};

static inline uint64_t planned_block(const struct run_plan *plan, uint64_t position) {
    return plan->blocks ? plan->blocks[position] : position;
}

static inline bool is_listed(const struct run_plan *plan, uint64_t block) {
    for (uint64_t position = 0; position < plan->block_count; position++)
        if (plan->blocks[position] == block)
            return true;
    return false;
}

// The blocks that the run's SMs hold at once.
static inline uint64_t wave_blocks(const struct simulation *simulation,
                                   const struct run_plan *plan) {
    return (uint64_t)plan->sms * simulation->occupancy.blocks_per_sm;
}

// The first wave is dealt out in rounds, a block an SM. Real cards do not keep one order from round
// to round, so each whole round starts one SM further on.
static inline uint64_t round_shift(const struct run_plan *plan, uint64_t round) {
    return (round + 1) * plan->sms <= plan->block_count ? round % plan->sms : 0;
}

static inline uint64_t dealt_position(const struct run_plan *plan, unsigned sm, uint64_t round) {
    return round * plan->sms + (sm + plan->sms - round_shift(plan, round)) % plan->sms;
}

// Only the first SMs get a block, if there are too few for all.
static inline uint32_t busy_sm_count(const struct run_plan *plan) {
    return plan->block_count < plan->sms ? (uint32_t)plan->block_count : plan->sms;
}

static inline unsigned dealt_sm(const struct run_plan *plan, uint64_t position) {
    return (unsigned)((position + round_shift(plan, position / plan->sms)) % plan->sms);
}

#endif
