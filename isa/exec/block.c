// A resident block: its storage, its start, and its barriers. Barriers count warps, as the hardware
// does, and one for the whole block does not wait for warps that have exited.
#include "isa/base/arithmetic.h"
#include "isa/base/prefetch.h"
#include "isa/exec/signals.h"

#include <stdlib.h>
#include <string.h>

// Entries of a warp's list of paths, with the one spare that giving way takes.
enum { PATHS = WARP_LANES + 1, TOKENS = 128, RECURSIVE_TOKENS = 1024 };

enum { PREFETCHED_BYTES = 6 * CACHE_LINE_BYTES };

static size_t whole_lines(size_t bytes) {
    return round_up(bytes, CACHE_LINE_BYTES);
}

static size_t bytes_if_read(const struct execution *execution, enum space space) {
    return execution->plan.reads[space] ? execution->space_bytes[space] : 0;
}

void layout_compute(struct execution *execution) {
    const struct execution_plan *plan = &execution->plan;
    struct block_layout *layout = &execution->layout;
    size_t warps = execution->warp_count;
    layout->path_capacity = !plan->uses_tokens                        ? PATHS
                            : execution->program->has_unbounded_stack ? RECURSIVE_TOKENS
                                                                      : TOKENS;
    layout->registers_at =
        sizeof(struct warp_state) + (plan->mask_count + 1) / 2 * sizeof(struct base_and_pattern);
    layout->warp_bytes =
        whole_lines(layout->registers_at + plan->register_count * sizeof(struct base_and_pattern));
    layout->controls_at = warps * layout->warp_bytes;
    layout->control_bytes =
        whole_lines(sizeof(struct warp_control) + layout->path_capacity * sizeof(struct path));
    layout->lane_storage_at = control_offset(layout, execution->warp_count);
    layout->lane_storage_bytes = plan->register_count * sizeof(struct lanes);
    layout->signals_at = layout->lane_storage_at + warps * layout->lane_storage_bytes;
    const size_t signal_bytes = warps * sizeof(struct warp_signals) + sizeof(struct mbarrier_table);
    layout->shared_at =
        layout->signals_at + (plan->traits.has_async_work ? whole_lines(signal_bytes) : 0);
    layout->stacks_at = layout->shared_at + whole_lines(bytes_if_read(execution, SPACE_SHARED));
    layout->block_bytes = sizeof(struct block) + layout->stacks_at +
                          warps * WARP_LANES * bytes_if_read(execution, SPACE_LOCAL);
}

// calloc, so that the pages of a deep stack cost nothing until they are used.
struct block *block_allocate(const struct execution *execution) {
    uint8_t *unaligned = calloc(1, execution->layout.block_bytes + CACHE_LINE_BYTES);
    if (!unaligned)
        return NULL;
    struct block *block =
        (struct block *)(unaligned + (whole_lines((uintptr_t)unaligned) - (uintptr_t)unaligned));
    block->unaligned = unaligned;
    return block;
}

struct block *block_create(struct execution *execution, wt_error *error) {
    struct block *block = block_allocate(execution);
    if (!block) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    block->execution = execution;
    block->next = execution->blocks;
    if (block->next)
        block->next->previous = block;
    execution->blocks = block;
    return block;
}

static void block_stop(struct block *block) {
    if (block->execution && block->execution->launch_values[SPECIAL_CLUSTER_BLOCKS] > 1)
        cluster_leave(block);
}

void block_free(struct block *block) {
    if (!block)
        return;
    block_stop(block);
    if (block->next)
        block->next->previous = block->previous;
    if (block->previous)
        block->previous->next = block->next;
    else if (block->execution && block->execution->blocks == block)
        block->execution->blocks = block->next;
    free(block->unaligned);
}

static void reset_control(struct block *block, uint32_t index) {
    const struct execution *execution = block->execution;
    struct warp_control *control = control_of(block, index);
    size_t stack_bytes = bytes_if_read(execution, SPACE_LOCAL) * WARP_LANES;
    size_t dirty_bytes = stack_bytes > 0 ? (size_t)control->stack_dirty_bytes * WARP_LANES : 0;
    uint8_t *top = block->storage + execution->layout.stacks_at + (index + 1) * stack_bytes;
    memset(top - dirty_bytes, 0, dirty_bytes);
    *control = (struct warp_control){0};
}

static void start_warp(struct block *block, uint32_t index) {
    const struct execution *execution = block->execution;
    struct warp_state *warp = warp_of(block, index);
    uint32_t threads_left = execution->thread_count - index * WARP_LANES;
    warp->live = warp->active = threads_left < WARP_LANES ? lane_bit(threads_left) - 1 : ALL_LANES;
    warp->index = (uint8_t)index;
    if (execution->is_dense) {
        forget_patterns(registers_of(block, index), execution->plan.register_count);
        memset(lane_storage_of(block, index), 0, execution->layout.lane_storage_bytes);
    }
    // A warp that ran to its end left nothing in its control that the next one reads.
    if (block->status[index] != WARP_RETIRED || execution->plan.reads[SPACE_LOCAL])
        reset_control(block, index);
    block->status[index] = WARP_RUNNING;
}

static void position_block(struct block *block, uint64_t cluster, uint32_t rank) {
    const uint32_t *clusters = &block->execution->launch_values[SPECIAL_CLUSTERS_X];
    const uint32_t *shape = &block->execution->launch_values[SPECIAL_CLUSTER_SIZE_X];
    block->shared_base = rank * RANK_BYTES;
    for (size_t axis = 0; axis < 3; axis++) {
        block->position[axis] =
            (uint32_t)(cluster % clusters[axis]) * shape[axis] + rank % shape[axis];
        cluster /= clusters[axis];
        rank /= shape[axis];
    }
}

void block_start(struct block *block, uint64_t linear_block_index, uint32_t sm_index) {
    const struct execution *execution = block->execution;
    const uint32_t size = execution->launch_values[SPECIAL_CLUSTER_BLOCKS];
    block_stop(block);
    position_block(block, linear_block_index / size, (uint32_t)(linear_block_index % size));
    cluster_join(block, linear_block_index / size);
    block->cluster_barrier = (struct cluster_barrier){0};
    block->released = block->alerted = 0;
    if (execution->plan.traits.has_async_work)
        mbarriers_of(block)->count = mbarriers_of(block)->timeouts = 0;
    block->sm_index = sm_index;
    block->will_lose_a_warp = false;
    block->live_warps = UINT32_MAX >> (MAX_BLOCK_WARPS - execution->warp_count);
    FOR_LANES_IN (number, block->open_barriers)
        block->barriers[number] = (struct block_barrier){0};
    block->open_barriers = 0;
    // Whatever may be read starts as zero, so that no run depends on an earlier one.
    memset(block->storage, 0, execution->layout.controls_at);
    memset(block->storage + execution->layout.shared_at, 0, bytes_if_read(execution, SPACE_SHARED));
    for (uint32_t index = 0; index < execution->warp_count; index++)
        start_warp(block, index);
}

void warp_prefetch(const struct execution *execution, const struct block *block, uint32_t warp) {
    size_t bytes = execution->layout.warp_bytes;
    host_prefetch(block);
    for (size_t at = 0; at < bytes && at < PREFETCHED_BYTES; at += CACHE_LINE_BYTES)
        host_prefetch(block->storage + warp * bytes + at);
}

static uint32_t release_if_complete(struct block *block, struct block_barrier *barrier) {
    bool is_complete =
        barrier->threads == 0
            ? (block->live_warps & ~barrier->arrived) == 0
            : (uint32_t)__builtin_popcount(barrier->arrived) * WARP_LANES >= barrier->threads;
    if (!is_complete)
        return 0;
    uint32_t released = barrier->waiting;
    FOR_LANES_IN (warp, released) {
        control_of(block, warp)->barrier_result = barrier->ballot;
        block->status[warp] = WARP_RUNNING;
    }
    *barrier = (struct block_barrier){0};
    block->open_barriers &= ~(UINT32_C(1) << (barrier - block->barriers));
    return released;
}

static uint32_t arrive_at_barrier(struct block *block, uint32_t warp) {
    struct warp_control *control = control_of(block, warp);
    struct block_barrier *barrier = &block->barriers[control->arrival.number];
    uint32_t self = UINT32_C(1) << warp;
    bool waits = control->arrival.mode == BARRIER_WAIT;
    block->open_barriers |= UINT32_C(1) << control->arrival.number;
    barrier->arrived |= self;
    barrier->waiting |= waits ? self : 0;
    barrier->threads = control->arrival.threads;
    barrier->ballot.yes += control->arrival.ballot.yes;
    barrier->ballot.voters += control->arrival.ballot.voters;
    control->arrival.ballot = (struct ballot){0};
    block->status[warp] = waits ? WARP_WAITING : WARP_RUNNING;
    return release_if_complete(block, barrier) | (waits ? 0 : self);
}

uint32_t block_arrive_at(struct block *block, uint32_t warp, struct landing landing) {
    if (!block->execution->plan.traits.has_async_work)
        return arrive_at_barrier(block, warp);
    struct warp_control *control = control_of(block, warp);
    uint32_t released = 0;
    block->status[warp] = WARP_WAITING;
    if (control->has_request)
        deliver_signals(block, warp, landing);
    else if (control->arrival.mode == BARRIER_CLUSTER_ARRIVE)
        cluster_arrive(block, warp, landing);
    else if (control->arrival.mode == BARRIER_CLUSTER_WAIT)
        cluster_wait(block, warp);
    else
        released = arrive_at_barrier(block, warp);
    if (!control->has_request && control->arrival.mode >= BARRIER_CLUSTER_ARRIVE)
        control->arrival.ballot = (struct ballot){0};
    control->has_request = false;
    if (block->status[warp] == WARP_WAITING)
        cluster_review(block);
    return released | block_take_released(block);
}

uint32_t block_arrive(struct block *block, uint32_t warp) {
    return block_arrive_at(block, warp, (struct landing){0});
}

uint32_t block_retire(struct block *block, uint32_t warp) {
    block->live_warps &= ~(UINT32_C(1) << warp);
    block->status[warp] = WARP_RETIRED;
    block->will_lose_a_warp = false;
    watchdog_reset(block->execution);
    uint32_t released = 0;
    FOR_LANES_IN (number, block->open_barriers)
        released |= release_if_complete(block, &block->barriers[number]);
    if (block->execution->plan.traits.has_async_work)
        cluster_review(block);
    return released | block_take_released(block);
}
