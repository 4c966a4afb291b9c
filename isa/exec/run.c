// Running without a timing engine. Blocks go one at a time, which keeps the working set small,
// until one polls: it may be waiting for another, so the rest of the resident blocks then join in.
#include "isa/exec/step.h"
#include "isa/exec/trace.h"

#include <stdlib.h>

enum { QUANTUM_INSTRUCTIONS = 1 << 16, PROGRESS_INSTRUCTIONS = 1 << 20 };

// The turn also ends when the warp has got to instruction `until`, or beyond.
static enum round_end run_warp(struct block *block, uint32_t warp, bool is_brief, uint32_t until,
                               uint64_t *clock, wt_error *error) {
    const struct execution *execution = block->execution;
    struct trace *trace = execution->run_ahead ? NULL : execution->trace;
    if (trace)
        trace_begin_turn(trace, block, warp);
    bool has_polled = false;
    struct step step;
    const struct step_context context = context_of(block, warp, &step, error);
    dense_stepper *dense_step = execution->is_dense ? ON_HOST(execution->host, dense_step) : NULL;
    const uint64_t began = *clock, executed_before = context.warp->executed;
    uint64_t most_executed = executed_before + QUANTUM_INSTRUCTIONS;
    if (most_executed > execution->instruction_limit)
        most_executed = execution->instruction_limit;
    while (block->status[warp] == WARP_RUNNING) {
        const struct turn_limits limits = {until, is_brief || has_polled ? 0 : most_executed};
        enum step_end end = dense_step ? dense_step(&context, *clock, limits)
                                       : warp_step(block, warp, *clock, &step, error);
        if (end == STEP_FAULT)
            return ROUND_FAULT;
        *clock = began + context.warp->executed - executed_before;
        if (trace)
            trace_step(trace, execution, &step, end);
        has_polled |= execution->program->instructions[step.first + step.count - 1].is_ordered;
        const uint32_t next = context.warp->next;
        bool went_back = next < step.first + step.count;
        if (next >= until ||
            (went_back && (is_brief || has_polled || *clock - began > QUANTUM_INSTRUCTIONS)))
            break;
    }
    if (trace)
        trace_end_turn(trace);
    if (block->status[warp] == WARP_ARRIVING)
        block_arrive(block, warp);
    if (block->status[warp] == WARP_EXITING)
        block_retire(block, warp);
    return has_polled && block->status[warp] != WARP_RETIRED ? ROUND_POLLING : ROUND_MORE;
}

// On a card a block's warps start together, so all have read a word before the first has stored it
// back. Programs whose warps repeat each other's `x[i] += y` get by on that.
static bool run_opening(struct block *block, uint64_t *clock, wt_error *error) {
    const uint32_t end = block->execution->plan.traits.opening_end;
    if (end == 0 || block->execution->run_ahead || warp_of(block, 0)->executed > 0)
        return true;
    FOR_LANES_IN (warp, block->live_warps)
        if (run_warp(block, warp, false, end, clock, error) == ROUND_FAULT)
            return false;
    return true;
}

enum round_end block_run_round(struct block *block, bool is_brief, uint64_t *clock,
                               wt_error *error) {
    if (!run_opening(block, clock, error))
        return ROUND_FAULT;
    enum round_end outcome = ROUND_MORE;
    bool all_wait = true;
    FOR_LANES_IN (warp, block->live_warps) {
        if (block->status[warp] == WARP_WAITING)
            continue;
        all_wait = false;
        enum round_end end = run_warp(block, warp, is_brief, UINT32_MAX, clock, error);
        if (end == ROUND_FAULT)
            return end;
        if (end == ROUND_POLLING)
            outcome = end;
        else if (!is_brief && block->status[warp] == WARP_RUNNING && outcome == ROUND_MORE)
            return outcome; // staying with one warp lets it meet its limit soon, if it is to
    }
    if (block->live_warps == 0)
        return ROUND_FINISHED;
    if (!all_wait)
        return outcome;
    return block_may_go_on(block, error) ? ROUND_POLLING : ROUND_FAULT;
}

struct run {
    struct execution *execution;
    ARRAY(struct block *) blocks; // resident
    uint64_t started, total;
    uint32_t cluster_blocks;
    struct stretch *stretch;
    uint64_t reported_at; // instructions
};

static void start_next(struct run *run, struct block *block) {
    uint32_t sm_count = run->execution->launch_values[SPECIAL_SM_COUNT];
    block_start(block, run->started, (uint32_t)(run->started % sm_count));
    run->started++;
}

static bool admit(struct run *run, size_t resident_blocks, wt_error *error) {
    while (run->blocks.count < resident_blocks && run->started < run->total) {
        if (!ARRAY_RESERVE(&run->blocks, run->blocks.count + 1))
            return OUT_OF_MEMORY(error);
        struct block *block = block_create(run->execution, error);
        if (!block)
            return false;
        run->blocks.items[run->blocks.count++] = block;
        start_next(run, block);
    }
    return true;
}

static bool report_progress(struct run *run, wt_error *error) {
    const struct stretch *stretch = run->stretch;
    if (!stretch->on_progress || stretch->instructions - run->reported_at < PROGRESS_INSTRUCTIONS)
        return true;
    run->reported_at = stretch->instructions;
    return stretch->on_progress(stretch->context,
                                (run->started - run->blocks.count) / run->cluster_blocks, error);
}

static bool run_all(struct run *run, wt_error *error) {
    bool blocks_interact = run->execution->plan.traits.cross_block_instruction >= 0;
    if (!admit(run, run->cluster_blocks, error))
        return false;
    for (size_t at = 0; run->blocks.count > 0; at = at < run->blocks.count ? at : 0) {
        struct block *block = run->blocks.items[at];
        if (!block_can_run(block)) {
            at++;
            continue;
        }
        enum round_end end = block_run_round(block, false, &run->stretch->instructions, error);
        if (end == ROUND_FAULT || !report_progress(run, error))
            return false;
        if (end == ROUND_POLLING) {
            if (blocks_interact && !admit(run, run->stretch->resident_blocks, error))
                return false;
            at++;
        } else if (end == ROUND_FINISHED && run->started < run->total) {
            start_next(run, block);
        } else if (end == ROUND_FINISHED) {
            block_free(block);
            run->blocks.items[at] = run->blocks.items[--run->blocks.count];
        }
    }
    return true;
}

bool run_stretch(struct execution *execution, struct stretch *stretch, wt_error *error) {
    const uint32_t cluster_blocks = execution->launch_values[SPECIAL_CLUSTER_BLOCKS];
    struct run run = {.execution = execution,
                      .started = stretch->first_block * cluster_blocks,
                      .total = stretch->end_block * cluster_blocks,
                      .cluster_blocks = cluster_blocks,
                      .stretch = stretch};
    bool is_done = run_all(&run, error);
    for (size_t i = 0; i < run.blocks.count; i++)
        block_free(run.blocks.items[i]);
    free((void *)run.blocks.items);
    return is_done;
}
