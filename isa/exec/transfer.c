// Moves the data of the accesses that the slice needs, once their addresses have been checked.
#include "isa/exec/atomics.h"
#include "isa/exec/spaces.h"

#include <string.h>

enum { ROW_BYTES = 16, ROW_WORDS = 4 };

bool read_in_space(const struct step_context *context, unsigned lane, enum space space,
                   uint64_t address, void *bytes, unsigned size_bytes) {
    if (space == SPACE_GLOBAL) {
        memory_read(context->execution->memory, address, bytes, size_bytes);
        return true;
    }
    const struct space_storage storage = storage_of(context, space);
    for (unsigned at = 0; at < size_bytes && storage.bytes; at++)
        ((uint8_t *)bytes)[at] = *byte_in(storage, lane, address + at);
    return storage.bytes != NULL;
}

ALWAYS_INLINE struct warp_access access_of(const struct step_context *context, const struct op *op,
                                           lane_mask lanes, struct lanes *offsets) {
    context->execution->loops.low_words(offsets, context->step->address);
    return (struct warp_access){offsets, lanes, op->bytes};
}

static void load_in_storage(const struct step_context *context, const struct op *op,
                            enum space space, lane_mask lanes, struct lanes *d) {
    struct lanes offsets;
    const struct warp_access access = access_of(context, op, lanes, &offsets);
    load_in_space(ON_HOST(context->execution->host, load_lanes), d, context, space, access);
}

static void store_in_storage(const struct step_context *context, const struct op *op,
                             enum space space, lane_mask lanes, const struct lanes *b) {
    struct lanes offsets;
    const struct warp_access access = access_of(context, op, lanes, &offsets);
    store_in_space(ON_HOST(context->execution->host, store_lanes), context, space, b, access);
}

// The address of the lanes' allocation, if they have one and it is short enough for offsets; or 0.
static uint64_t common_start(const struct step_context *context, const struct reach *reach) {
    const size_t allocation =
        allocation_of(context->step->address[first_lane(reach->lanes[SPACE_GLOBAL])]);
    return reach->is_in_one_allocation &&
                   context->execution->allocations[allocation].info.size_bytes <= INT32_MAX
               ? allocation_address(allocation)
               : 0;
}

static void load_global(const struct step_context *context, const struct op *op,
                        const struct reach *reach, lane_mask lanes, struct lanes *d) {
    const struct execution *execution = context->execution;
    const uint64_t start = common_start(context, reach);
    lane_read *read = ON_HOST(execution->host, read_lanes);
    struct lanes offsets;
    if (start)
        read(d, execution->memory, start, access_of(context, op, lanes, &offsets));
    else
        gather_lanes(d, execution->memory, context->step->address, lanes, op->bytes);
}

static bool store_global(const struct step_context *context, const struct op *op,
                         const struct reach *reach, const struct lanes *b) {
    struct execution *execution = context->execution;
    const lane_mask lanes = reach->lanes[SPACE_GLOBAL];
    const uint64_t start = common_start(context, reach);
    lane_write *write = ON_HOST(execution->host, write_lanes);
    struct lanes offsets;
    execution->written |= reach->allocations;
    return start ? write(execution->memory, start, b, access_of(context, op, lanes, &offsets),
                         context->error)
                 : scatter_lanes(execution->memory, context->step->address, b, lanes, op->bytes,
                                 context->error);
}

static void load(const struct step_context *context, const struct task *task,
                 const struct reach *reach) {
    const struct op *op = task->op;
    lane_mask all = 0;
    for (enum space space = SPACE_GLOBAL; space < SPACE_GENERIC; space++)
        all |= reach->lanes[space];
    // When all lanes read one address, the first can read for the rest.
    bool is_broadcast = context->step->pattern == PATTERN_UNIFORM + 1 &&
                        reach->lanes[SPACE_LOCAL] == 0 && may_write_all(context->warp, task, all);
    struct lanes *d = is_broadcast ? draft_of(context) : open_result(context, task, all);
    all &= is_broadcast ? 0 - all : ALL_LANES;
    for (enum space space = SPACE_GLOBAL; space < SPACE_GENERIC; space++) {
        lane_mask lanes = reach->lanes[space] & all;
        if (lanes != 0 && space == SPACE_GLOBAL)
            load_global(context, op, reach, lanes, d);
        else if (lanes != 0)
            load_in_storage(context, op, space, lanes, d);
    }
    if (op->bytes < WORD_BYTES && type_is_signed(op->type))
        FOR_LANES_IN (lane, all)
            d->word[lane] =
                (uint32_t)integer_extend(op->bytes == 1 ? TYPE_S8 : TYPE_S16, d->word[lane]);
    for (unsigned word = 0; word < task->widths.d && all != 0; word++) {
        uint32_t first = d[word].word[first_lane(all)];
        if (is_broadcast)
            operand_at(context, task->d)[word] = (struct base_and_pattern){first, PATTERN_UNIFORM};
        else if (task->widens_d) // a uniform result, or a temporary that may feed one
            FOR_LANES_IN (lane, ~(all | context->step->enabled))
                d[word].word[lane] = first;
    }
}

bool load_in_all_lanes(const struct step_context *context, const struct task *task) {
    struct execution *execution = context->execution;
    const enum space space = task->access.space == SPACE_SHARED ? SPACE_SHARED : SPACE_GLOBAL;
    const allocation_set allocation =
        space == SPACE_GLOBAL ? locate_in_allocation(context, task, ALL_LANES) : 0;
    // Skipped stores need the general way's bookkeeping.
    if (space == SPACE_SHARED
            ? execution->stale_granules || !locate_in_window(context, task, ALL_LANES)
            : !allocation || allocation & execution->stale || task->is_ordered ||
                  execution->run_ahead)
        return access_execute(context, task, ALL_LANES);
    execution->read |= allocation;
    struct reach reach = {.is_in_one_allocation = true};
    reach.lanes[space] = ALL_LANES;
    context->step->shared_lanes = reach.lanes[SPACE_SHARED];
    execution->host_cost += TRANSFER_HOST_COST;
    load(context, task, &reach);
    return true;
}

static bool store(const struct step_context *context, const struct task *task,
                  const struct reach *reach) {
    struct execution *execution = context->execution;
    const struct lanes *b = lanes_at(context, task, SOURCE_B);
    for (enum space space = SPACE_LOCAL; space <= SPACE_SHARED; space++)
        if (reach->lanes[space] != 0 && execution->plan.reads[space])
            store_in_storage(context, task->op, space, reach->lanes[space], b);
    if (reach->lanes[SPACE_GLOBAL] == 0 || !(execution->keeps_stores || task->access.writes_map))
        return true;
    if (!execution->run_ahead)
        return store_global(context, task->op, reach, b);
    execution->run_ahead->written |= reach->allocations;
    return true;
}

static void transpose(const struct step_context *context, struct lanes *d, const struct lanes *a) {
    static const struct op op = {.code = OP_TRANSPOSE};
    collective *evaluate = ON_HOST(context->execution->host, evaluate_collective);
    evaluate(&op, d, &(struct sources){.a = a}, ALL_LANES);
}

// Lane 8m + r gives the address of row r of matrix m; lanes 4r to 4r + 3 hold that row.
static void move_matrices(const struct step_context *context, const struct task *task,
                          lane_mask rows) {
    const struct op *op = task->op;
    uint8_t *shared = storage_of(context, SPACE_SHARED).bytes;
    bool loads = op->code == OP_LOAD_MATRIX;
    const bool transposes = op->flags & FLAG_TRANSPOSE;
    const struct lanes *stored = lanes_at(context, task, SOURCE_B);
    struct lanes *fragments = open_result(context, task, context->warp->live);
    for (unsigned i = 0; i < op->mode; i++, rows >>= MATRIX_ROWS) {
        const uint64_t *address = &context->step->address[i * MATRIX_ROWS];
        struct lanes matrix = loads ? (struct lanes){0} : stored[i];
        if (transposes && !loads)
            transpose(context, &matrix, &stored[i]);
        UNROLLED for (unsigned row = 0; row < MATRIX_ROWS; row++) {
            if (rows >> row & 1 && loads)
                memcpy(&matrix.word[row * ROW_WORDS], shared + address[row], ROW_BYTES);
            else if (rows >> row & 1)
                memcpy(shared + address[row], &matrix.word[row * ROW_WORDS], ROW_BYTES);
        }
        if (i < task->widths.d && transposes)
            transpose(context, &fragments[i], &matrix);
        else if (i < task->widths.d)
            fragments[i] = matrix;
    }
}

// The bytes arrive at once; a correct kernel cannot tell, since it waits before it reads them.
static void copy(const struct step_context *context, const struct task *task,
                 const struct reach *reach) {
    uint8_t *shared = storage_of(context, SPACE_SHARED).bytes;
    const uint32_t *source_bytes = lanes_at(context, task, SOURCE_C)->word;
    const struct op *op = task->op;
    lane_mask whole = 0;
    FOR_LANES (lane)
        whole |= (lane_mask)(source_bytes[lane] >= op->bytes) << lane;
    whole &= reach->lanes[SPACE_GLOBAL];
    if (whole != 0) {
        struct lanes offsets;
        memcpy(offsets.word, context->step->copy_destination, sizeof offsets.word);
        load_global(context, op, reach, whole, draft_of(context));
        store_in_space(ON_HOST(context->execution->host, store_lanes), context, SPACE_SHARED,
                       draft_of(context), (struct warp_access){&offsets, whole, op->bytes});
    }
    FOR_LANES_IN (lane, reach->lanes[SPACE_SHARED] & ~whole) {
        uint8_t *target = shared + context->step->copy_destination[lane];
        memset(target, 0, op->bytes);
        if (reach->lanes[SPACE_GLOBAL] & lane_bit(lane))
            memory_read(context->execution->memory, context->step->address[lane], target,
                        source_bytes[lane]);
    }
}

void clear_forgiven(const struct step_context *context, const struct task *task, lane_mask lanes) {
    struct lanes *d = open_result(context, task, 0);
    const bool is_whole = task->widens_d && context->step->enabled == 0;
    for (unsigned word = 0; word < task->widths.d; word++)
        FOR_LANES_IN (lane, is_whole ? ALL_LANES : lanes)
            d[word].word[lane] = 0;
}

bool transfer(const struct step_context *context, const struct task *task,
              const struct reach *reach) {
    lane_mask shared_lanes = reach->lanes[SPACE_SHARED];
    if (task->op->code == OP_LOAD) {
        load(context, task, reach);
        return true;
    }
    FOR_LANES_IN (lane, reach->lanes[SPACE_LOCAL])
        note_stack_write(context, (uint32_t)context->step->address[lane]);
    switch (task->op->code) {
    case OP_STORE:
        return store(context, task, reach);
    case OP_ATOMIC:
        return atomic_update(context, task, reach);
    case OP_COPY:
        copy(context, task, reach);
        return true;
    case OP_LOAD_MATRIX:
    case OP_STORE_MATRIX:
        if (shared_lanes != 0 && context->execution->plan.reads[SPACE_SHARED])
            move_matrices(context, task, shared_lanes);
        return true;
    default:
        return true;
    }
}
