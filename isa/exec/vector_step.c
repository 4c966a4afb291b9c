// The inner loop for runs that compute every value. Most of their words are data, and a vector
// instruction or two does the rest as quickly as a rule on patterns would, so this loop has no
// patterns: between tasks, every word is in lane storage.
#include "isa/base/prefetch.h"
#include "isa/exec/spaces.h"
#include "isa/exec/step.h"
#include "isa/exec/trace.h"
#include "isa/exec/vectors.h"

// Offsets count from at most this far below the first lane's, so that they fit in 31 bits.
enum { REACH_BYTES = 1 << 30 };

enum { FORESEEN_STRIDES = 3 };

ALWAYS_INLINE void compute_plainly(const struct step_context *context, const struct task *task) {
    task->kernel(task->op, stored_lanes(context, task->d), stored_lanes(context, task->a),
                 stored_lanes(context, task->b), stored_lanes(context, task->c), 0);
}

ALWAYS_INLINE void compute(const struct step_context *context, const struct task *task,
                           lane_mask enabled) {
    struct lanes *d = stored_lanes(context, task->d);
    const bool is_whole = may_write_all(context->warp, task, enabled);
    struct lanes draft[2];
    const lane_mask q = task->kernel(task->op, is_whole ? d : draft, stored_lanes(context, task->a),
                                     stored_lanes(context, task->b), stored_lanes(context, task->c),
                                     predicate_at(context->warp, task->p));
    set_predicate(context->warp, task, enabled, q);
    if (!is_whole)
        merge_word(d, draft, enabled);
    if (!is_whole && task->widths.d > 1)
        merge_word(d + 1, draft + 1, enabled);
}

// ---- Plain loads and stores

// These find the offsets, and are false unless all are aligned and inside one window or allocation.

// Not 0 where an offset is misaligned or past the last.
ALWAYS_INLINE words faults_in(words offsets, uint32_t last, uint32_t bytes) {
    return (offsets | (last - offsets)) >> 31 | (offsets & (bytes - 1));
}

ALWAYS_INLINE bool place_in_window(const struct step_context *context, const struct task *task,
                                   lane_mask lanes, struct lanes *offsets) {
    const uint32_t size_bytes = context->execution->space_bytes[task->access.space];
    const uint32_t base = task->access.space == SPACE_SHARED ? context->block->shared_base : 0;
    const uint32_t offset = task->access.offset - base, bytes = task->access.bytes;
    const struct lanes *a = stored_lanes(context, task->a);
    lane_mask strays = 0;
    FOR_VECTORS (at) {
        WORDS_AT(offsets, at) = WORDS_AT(a, at) + offset;
        strays |= nonzero_lanes(faults_in(WORDS_AT(offsets, at), size_bytes - bytes, bytes), at);
    }
    return size_bytes >= bytes && (strays & lanes) == 0;
}

ALWAYS_INLINE bool place_in_allocation(const struct step_context *context, const struct task *task,
                                       lane_mask lanes, struct lanes *offsets, uint64_t *start) {
    const struct execution *execution = context->execution;
    const struct lanes *a = stored_lanes(context, task->a);
    const uint32_t bytes = task->access.bytes;
    const uint64_t base = lane_pair(a, first_lane(lanes));
    const uint64_t pointer = base + (uint64_t)(int32_t)task->access.offset;
    const uint64_t first =
        execution->has_host_pointers ? memory_address(execution->memory, pointer) : pointer;
    if (allocation_of(first) >= execution->allocation_count)
        return false;
    const uint64_t offset = first & ALLOCATION_OFFSET_MASK;
    const uint64_t skipped = offset > REACH_BYTES ? (offset - REACH_BYTES) / MIB * MIB : 0;
    const int64_t last =
        (int64_t)(execution->allocations[allocation_of(first)].info.size_bytes - skipped - bytes);
    const uint64_t origin = base - (offset - skipped);
    *start = first - (offset - skipped);
    lane_mask strays = 0;
    FOR_VECTORS (at) {
        WORDS_AT(offsets, at) = WORDS_AT(a, at) - (uint32_t)origin;
        const words borrow = (words)(WORDS_AT(a, at) < (uint32_t)origin);
        strays |= nonzero_lanes(((WORDS_AT(a + 1, at) + borrow) ^ (uint32_t)(origin >> 32)) |
                                    faults_in(WORDS_AT(offsets, at),
                                              last < INT32_MAX ? (uint32_t)last : INT32_MAX, bytes),
                                at);
    }
    return last >= 0 && (strays & lanes) == 0;
}

static void note_lines(struct trace *trace, uint64_t start, struct warp_access access,
                       bool is_write) {
    struct lanes spans;
    FOR_VECTORS (at)
        WORDS_AT(&spans, at) = WORDS_AT(access.offsets, at) / SPAN_BYTES;
    for (lane_mask rest = access.lanes, alike; rest != 0; rest ^= alike) {
        const uint32_t span = spans.word[first_lane(rest)];
        alike = rest & lanes_equal_to(&spans, span);
        uint32_t lines = line_bit(access.offsets->word[first_lane(rest)]);
        if (alike & (alike - 1))
            FOR_LANES (lane)
                lines |=
                    all_if(alike & lane_bits.word[lane]) & line_bit(access.offsets->word[lane]);
        line_log_note(&trace->lines, start + span * SPAN_BYTES, lines, is_write, trace->wave);
    }
}

// `start` is 0 outside global memory.
static void trace_access(struct trace *trace, const struct task *task, uint64_t start,
                         struct warp_access access) {
    uint32_t sum = 0;
    FOR_LANES (lane) {
        const uint32_t word =
            (access.offsets->word[lane] + lane_bits.word[lane]) * UINT32_C(0x9e3779b1);
        sum += all_if(access.lanes & lane_bits.word[lane]) & (word ^ word >> 15) * (2 * lane + 1);
    }
    trace->path_hash = mixed(trace->path_hash + task->instruction, access.lanes);
    trace->offsets_hash = mixed(trace->offsets_hash + (start & ALLOCATION_OFFSET_MASK), sum);
    if (start != 0)
        note_lines(trace, start, access, task->op->code == OP_STORE);
}

ALWAYS_INLINE void load(const struct step_context *context, const struct task *task, uint64_t start,
                        struct warp_access access) {
    struct lanes *d = stored_lanes(context, task->d);
    if (start != 0)
        HOSTED(read_lanes)(d, context->execution->memory, start, access);
    else
        load_in_space(HOSTED(load_lanes), d, context, task->access.space, access);
    if (access.bytes >= WORD_BYTES || !type_is_signed(task->op->type))
        return;
    const unsigned spare_bits = 32 - 8 * access.bytes;
    FOR_VECTORS (at) {
        const signed_words top = (signed_words)(WORDS_AT(d, at) << spare_bits);
        WORDS_AT(d, at) = blend(access.lanes, at, (words)(top >> spare_bits), WORDS_AT(d, at));
    }
}

ALWAYS_INLINE bool store(const struct step_context *context, const struct task *task,
                         uint64_t start, struct warp_access access) {
    struct execution *execution = context->execution;
    const struct lanes *b = stored_lanes(context, task->b);
    if (start != 0) {
        execution->written |= allocation_bit(allocation_of(start));
        return HOSTED(write_lanes)(execution->memory, start, b, access, context->error);
    }
    if (!execution->plan.reads[task->access.space])
        return true;
    if (task->access.space == SPACE_LOCAL) {
        uint32_t lowest = UINT32_MAX;
        FOR_LANES (lane) {
            const uint32_t offset =
                access.offsets->word[lane] | all_if(!(access.lanes & lane_bits.word[lane]));
            lowest = offset < lowest ? offset : lowest;
        }
        note_stack_write(context, lowest);
    }
    store_in_space(HOSTED(store_lanes), context, task->access.space, b, access);
    return true;
}

// From warp to warp, or round a loop, an access mostly moves on by one distance, and one that is
// too long for the host to follow.
ALWAYS_INLINE void foresee(const struct execution *execution, struct task *task, uint64_t start,
                           uint32_t offset) {
    const intptr_t distance = (int32_t)(offset - task->last_offset);
    const uintptr_t coming = (uintptr_t)execution->allocations[allocation_of(start)].bytes +
                             offset + (uintptr_t)(FORESEEN_STRIDES * distance);
    task->last_offset = offset;
    for (uintptr_t at = 0; at < 2 * CACHE_LINE_BYTES; at += CACHE_LINE_BYTES)
        host_prefetch((const void *)(coming + at)); // NOLINT(performance-no-int-to-ptr)
}

enum move_end { MOVED, MOVE_FAILED, MOVE_NOT_TRIED };

static enum move_end move(const struct step_context *context, struct task *task,
                          lane_mask enabled) {
    struct lanes offsets;
    uint64_t start = 0;
    const bool is_global =
        task->access.space == SPACE_GLOBAL || task->access.space == SPACE_GENERIC;
    if (is_global ? !place_in_allocation(context, task, enabled, &offsets, &start)
                  : !place_in_window(context, task, enabled, &offsets))
        return MOVE_NOT_TRIED;
    const struct warp_access access = {&offsets, enabled, task->access.bytes};
    if (is_global)
        foresee(context->execution, task, start, offsets.word[first_lane(enabled)]);
    if (context->execution->trace)
        trace_access(context->execution->trace, task, start, access);
    if (task->widths.d > 0)
        load(context, task, start, access);
    else if (task->moves_data && task->op->code == OP_STORE && !store(context, task, start, access))
        return MOVE_FAILED;
    return MOVED;
}

// ---- The loop

ALWAYS_INLINE bool perform_densely(const struct step_context *context, struct stepping *stepping,
                                   struct task *task, lane_mask enabled, uint32_t until) {
    if (task->action <= ACTION_ACCESS && task->access.is_plain &&
        (enabled == ALL_LANES || !task->widens_d || task->widths.d == 0)) {
        const enum move_end end = enabled ? move(context, task, enabled) : MOVED;
        if (end == MOVE_FAILED)
            return end_step(stepping, STEP_FAULT);
        if (end == MOVED)
            return !task->ends_step || task->instruction + 1 < until ||
                   end_step(stepping, fall_through(context, task, STEP_PLAIN));
    }
    const bool goes_on = perform(context, stepping, task, enabled);
    if (task->widths.d > 0)
        spread_out(context, task->d, task->widths.d);
    return goes_on;
}

// For a converged warp. False if the task has to be performed.
ALWAYS_INLINE bool jump_within_step(const struct step_context *context, struct stepping *stepping,
                                    const struct task *task, lane_mask enabled,
                                    struct turn_limits limits) {
    struct execution *execution = context->execution;
    struct warp_state *warp = context->warp;
    const uint32_t count = task->instruction + 1 - context->step->first;
    if ((enabled & ~predicate_at(warp, task->p)) != stepping->active || task->is_ordered ||
        stepping->end != STEP_PLAIN || task->target >= limits.instruction ||
        warp->executed + count > limits.executed ||
        execution->since_exit + count > execution->next_inspection)
        return false;
    count_step(context, task);
    stepping->now_cycles += count;
    context->step->first = warp->next = task->target;
    if (execution->trace)
        execution->trace->path_hash = mixed(execution->trace->path_hash, task->instruction);
    return true;
}

enum step_end HOSTED(dense_step)(const struct step_context *context, uint64_t now_cycles,
                                 struct turn_limits limits) {
    const struct warp_state *warp = context->warp;
    struct stepping stepping = begin_step(context, now_cycles);
    const lane_mask active = stepping.active;
    const bool is_converged = active == warp->live;
    for (struct task *task = first_task(context);;) {
        for (; is_converged && task->is_plain_arithmetic; task++)
            compute_plainly(context, task);
        const lane_mask enabled = active & predicate_at(warp, task->guard);
        if (task->action == ACTION_COMPUTE) {
            if (enabled)
                compute(context, task, enabled);
        } else if (task->action == ACTION_JUMP && is_converged &&
                   jump_within_step(context, &stepping, task, enabled, limits)) {
            task = first_task(context);
            continue;
        } else if (!perform_densely(context, &stepping, task, enabled, limits.instruction)) {
            return stepping.end;
        }
        task++;
    }
}

uint64_t HOSTED(dense_trips)(const struct step_context *context, const struct task *jump,
                             uint64_t most_trips) {
    struct warp_state *warp = context->warp;
    const struct task *first = first_task(context);
    const lane_mask active = warp->active;
    const bool is_converged = active == warp->live;
    for (uint64_t trips = 1;; trips++) {
        for (const struct task *task = first; task < jump; task++) {
            if (is_converged && task->is_plain_arithmetic) {
                compute_plainly(context, task);
                continue;
            }
            const lane_mask enabled = active & predicate_at(warp, task->guard);
            if (task->action == ACTION_COUNT_GUARD)
                count_guard(context->execution, task, active, enabled);
            else if (enabled && task->action == ACTION_PREDICATES)
                combine_predicates(warp, task, enabled);
            else if (enabled)
                compute(context, task, enabled);
        }
        if (trips == most_trips ||
            (active & predicate_at(warp, jump->guard) & ~predicate_at(warp, jump->p)) != active)
            return trips;
    }
}
