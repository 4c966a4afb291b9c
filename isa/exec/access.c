// Finds where each lane's access goes, and checks it. Nearly always the lanes are all in one buffer
// or window, which one vector loop confirms; anything else is sorted out lane by lane.
#include "isa/exec/access.h"

#include "isa/base/arithmetic.h"
#include "isa/exec/signals.h"

enum { LEGACY_WINDOW_BYTES = 1 << 24 };
enum { SHARED_GRANULE_BYTES = 256 };

// Turns a generic address into one within the space that is returned.
static enum space resolve(uint64_t *address) {
    static const uint64_t windows[SPACE_GENERIC] = {[SPACE_LOCAL] = LOCAL_WINDOW,
                                                    [SPACE_SHARED] = SHARED_WINDOW,
                                                    [SPACE_CONSTANT] = CONSTANT_WINDOW};
    for (enum space space = SPACE_LOCAL; space < SPACE_GENERIC; space++) {
        // Before Volta, code expects the windows below 4 GiB.
        uint64_t low_window = windows[space] >> LOW_WINDOW_SHIFT;
        bool is_low = *address - low_window < LEGACY_WINDOW_BYTES;
        if (is_low || *address - windows[space] <= UINT32_MAX) {
            *address -= is_low ? low_window : windows[space];
            return space;
        }
    }
    return SPACE_GLOBAL;
}

static bool fits(uint64_t offset, uint32_t bytes, uint64_t size_bytes) {
    return offset % bytes == 0 && size_bytes >= bytes && offset <= size_bytes - bytes;
}

static bool is_in_bounds(const struct execution *execution, enum space space, uint64_t address,
                         uint32_t alignment, uint32_t bytes) {
    uint64_t size_bytes = execution->space_bytes[space];
    if (space == SPACE_GLOBAL) {
        size_t allocation = allocation_of(address);
        size_bytes = allocation < execution->allocation_count
                         ? execution->allocations[allocation].info.size_bytes
                         : 0;
        address &= ALLOCATION_OFFSET_MASK;
    }
    return address % alignment == 0 && address < size_bytes && bytes <= size_bytes - address;
}

bool read_generic(const struct step_context *context, unsigned lane, uint64_t pointer, void *bytes,
                  unsigned size_bytes) {
    const enum space space = resolve(&pointer);
    const uint64_t address =
        space == SPACE_GLOBAL ? memory_address(context->execution->memory, pointer) : pointer;
    return is_in_bounds(context->execution, space, address, size_bytes, size_bytes) &&
           read_in_space(context, lane, space, address, bytes, size_bytes);
}

// A card checks global accesses by the page, and deals out shared memory in granules.
static bool is_forgivable(const struct execution *execution, enum space space, uint64_t address) {
    if (space == SPACE_SHARED)
        return address < round_up(execution->space_bytes[space], SHARED_GRANULE_BYTES);
    const size_t allocation = allocation_of(address + SLACK_BYTES);
    return space == SPACE_GLOBAL && allocation < execution->allocation_count &&
           ((address + SLACK_BYTES) & ALLOCATION_OFFSET_MASK) <
               execution->allocations[allocation].info.size_bytes + 2 * SLACK_BYTES;
}

// A shared address within its block's window, and that block's rank.
static uint32_t take_rank(const struct step_context *context, uint64_t *address) {
    const uint32_t rank = (uint32_t)(*address / RANK_BYTES);
    if (rank >= context->execution->launch_values[SPECIAL_CLUSTER_BLOCKS])
        return 0; // it is out of bounds
    *address %= RANK_BYTES;
    return rank;
}

static bool locate_each(const struct step_context *context, const struct task *task,
                        lane_mask lanes, struct reach *reach) {
    const struct op *op = task->op;
    const struct lanes *base = lanes_at(context, task, SOURCE_A);
    bool is_wide =
        op->flags & FLAG_WIDE_ADDRESS && (op->space == SPACE_GLOBAL || op->space == SPACE_GENERIC);
    bool is_short = context->execution->program->has_short_addresses;
    FOR_LANES_IN (lane, lanes) {
        uint64_t address = is_wide ? lane_pair(base, lane) + (uint64_t)(int32_t)op->immediate
                                   : base->word[lane] + op->immediate;
        address = is_short ? (uint32_t)address : address;
        enum space space = op->space == SPACE_GENERIC ? resolve(&address) : op->space;
        if (space == SPACE_GLOBAL)
            address = memory_address(context->execution->memory, address);
        const uint32_t rank = space == SPACE_SHARED ? take_rank(context, &address) : 0;
        uint32_t alignment = op->code == OP_TOUCH ? 1 : op->bytes;
        uint32_t bytes = alignment;
        if (op->code == OP_COPY && word_at(context, task->c, lane) < bytes)
            bytes = word_at(context, task->c, lane);
        bool may_write = op->code != OP_LOAD && op->code != OP_TOUCH;
        if (!is_in_bounds(context->execution, space, address, alignment, bytes) ||
            (space == SPACE_CONSTANT && may_write)) {
            if (op->code == OP_TOUCH)
                continue;
            if (!context->execution->forgives_overruns || address % alignment != 0 ||
                !is_forgivable(context->execution, space, address)) {
                fault_in_access(context, task, lane, space, address);
                return false;
            }
            note_overrun(context, task, lane, space, address);
            // One that starts inside is made whole, with the padding that follows.
            if (op->bytes > PADDING_BYTES ||
                !is_in_bounds(context->execution, space, address, 1, 1)) {
                reach->forgiven |= lane_bit(lane);
                continue;
            }
        }
        context->step->address[lane] = address;
        if (space == SPACE_SHARED && op->space == SPACE_GENERIC &&
            !context->execution->program->lacks_ranks &&
            rank * RANK_BYTES != context->block->shared_base) {
            reach->remote |= lane_bit(lane);
            reach->ranks[lane] = (uint8_t)rank;
            continue;
        }
        reach->lanes[space] |= lane_bit(lane);
        reach->allocations |= space == SPACE_GLOBAL ? allocation_bit(allocation_of(address)) : 0;
    }
    return true;
}

// The first lane's pointer is looked up, and the others count from the same allocation's start.
allocation_set locate_host_pointers(const struct step_context *context, const struct task *task,
                                    lane_mask lanes) {
    const struct execution *execution = context->execution;
    const struct base_and_pattern *base = operand_at(context, task->a);
    const unsigned lane = first_lane(lanes);
    const uint32_t low = word_at(context, task->a, lane);
    const uint32_t high = word_at(context, task->a + NEXT_WORD, lane);
    const uint64_t first = memory_address(
        execution->memory, ((uint64_t)high << 32 | low) + (uint64_t)(int32_t)task->access.offset);
    const size_t allocation = allocation_of(first);
    if (allocation >= execution->allocation_count)
        return 0;
    const struct allocation *found = &execution->allocations[allocation];
    const uint64_t alignment_mask = task->access.bytes - 1U;
    const int64_t last = (int64_t)found->info.size_bytes - task->access.bytes;
    if (last < 0)
        return 0;
    const uint64_t to_offset = (uint64_t)(int32_t)task->access.offset - found->pointer;
    struct range range;
    if (base[1].pattern == PATTERN_UNIFORM && range_of(execution->patterns, *base, false, &range)) {
        const struct extent extent = execution->patterns->extents[base->pattern];
        const int64_t offset = (int64_t)(((uint64_t)high << 32 | base->base) + to_offset);
        if (offset + extent.least >= 0 && offset + extent.most <= last &&
            !(((uint64_t)offset | extent.bits) & alignment_mask)) {
            execution->loops.spread_addresses(context->step->address,
                                              &execution->patterns->offsets[base->pattern],
                                              allocation_address(allocation) + (uint64_t)offset);
            context->step->pattern = base->pattern + 1;
            return allocation_bit(allocation);
        }
    }
    const struct lanes *pointers = lanes_at(context, task, SOURCE_A);
    bool is_inside = true;
    FOR_LANES_IN (each, lanes) {
        const uint64_t offset = lane_pair(pointers, each) + to_offset;
        is_inside &= offset <= (uint64_t)last && !(offset & alignment_mask);
        context->step->address[each] = allocation_address(allocation) + offset;
    }
    return is_inside ? allocation_bit(allocation) : 0;
}

static inline bool locate(const struct step_context *context, const struct task *task,
                          lane_mask lanes, struct reach *reach) {
    enum space space = task->op->space;
    if (space == SPACE_GLOBAL || space == SPACE_GENERIC) {
        space = SPACE_GLOBAL;
        reach->allocations =
            task->op->flags & FLAG_WIDE_ADDRESS ? locate_in_allocation(context, task, lanes) : 0;
        if (reach->allocations == 0)
            return locate_each(context, task, lanes, reach);
        reach->is_in_one_allocation = true;
    } else if (!locate_in_window(context, task, lanes)) {
        return locate_each(context, task, lanes, reach);
    }
    reach->lanes[space] = lanes;
    return true;
}

// All enabled lanes write to shared memory, but only those left in `lanes` read.
static bool locate_copy(const struct step_context *context, const struct task *task,
                        lane_mask *lanes, struct reach *reach) {
    const uint32_t *destinations = lanes_at(context, task, SOURCE_B)->word;
    const uint32_t *source_bytes = lanes_at(context, task, SOURCE_C)->word;
    reach->lanes[SPACE_SHARED] = *lanes;
    FOR_LANES_IN (lane, *lanes) {
        uint64_t destination = destinations[lane];
        take_rank(context, &destination);
        if (!fits(destination, task->op->bytes, context->execution->space_bytes[SPACE_SHARED])) {
            fault_in_access(context, task, lane, SPACE_SHARED, destination);
            return false;
        }
        context->step->copy_destination[lane] = (uint32_t)destination;
        if (source_bytes[lane] == 0)
            *lanes &= ~lane_bit(lane);
    }
    return true;
}

// Block by block, as if it were that block's own access.
static bool reach_partners(const struct step_context *context, const struct task *task,
                           const struct reach *reach) {
    for (lane_mask rest = reach->remote; rest != 0;) {
        const uint32_t rank = reach->ranks[first_lane(rest)];
        struct step_context there = *context;
        there.block = block_reached(context, task, first_lane(rest), rank * RANK_BYTES);
        struct reach part = {0};
        FOR_LANES_IN (lane, rest)
            part.lanes[SPACE_SHARED] |= reach->ranks[lane] == rank ? lane_bit(lane) : 0;
        rest &= ~part.lanes[SPACE_SHARED];
        if (!there.block || (task->moves_data && !transfer(&there, task, &part)))
            return false;
    }
    return true;
}

bool access_execute(const struct step_context *context, const struct task *task,
                    lane_mask enabled) {
    const struct op *op = task->op;
    struct step *step = context->step;
    struct reach reach = {0};
    if (op_is_texture(op))
        return texture_execute(context, task, enabled);
    if (op->code == OP_LOAD_MATRIX || op->code == OP_STORE_MATRIX)
        enabled &= ALL_LANES >> (WARP_LANES - op->mode * MATRIX_ROWS);
    if (op->code == OP_COPY && !locate_copy(context, task, &enabled, &reach))
        return false;
    if (enabled != 0 && !locate(context, task, enabled, &reach))
        return false;

    step->shared_lanes = op->code == OP_COPY ? 0 : reach.lanes[SPACE_SHARED] | reach.remote;
    step->remote_lanes = reach.remote;
    step->local_lanes = reach.lanes[SPACE_LOCAL];
    // A generic load from a constant bank is not timed: a step cannot describe it.
    step->enabled = reach.lanes[SPACE_GLOBAL] | step->shared_lanes | step->local_lanes |
                    (op->space == SPACE_CONSTANT ? reach.lanes[SPACE_CONSTANT] : 0);
    if (reach.allocations != 0 && context->execution->plan.reads[SPACE_GLOBAL] &&
        !check_freshness(context, task, reach.allocations, NULL))
        return false;
    if (context->execution->stale_granules && !check_own_freshness(context, task, &reach))
        return false;
    context->execution->host_cost += task->moves_data ? TRANSFER_HOST_COST : 1;
    if (task->moves_data && !transfer(context, task, &reach))
        return false;
    if (!reach_partners(context, task, &reach))
        return false;
    if (reach.forgiven != 0 && op->code <= OP_ATOMIC)
        clear_forgiven(context, task, reach.forgiven);
    return true;
}
