// Starting an execution: the grid's and block's sizes go into bank 0, as the driver would put
// them, and the program is planned around the constants.
#include "isa/base/arithmetic.h"
#include "isa/base/demangle.h"
#include "isa/exec/state.h"
#include "isa/program/floats.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_INSTRUCTION_LIMIT UINT64_C(500000000)
enum {
    MAX_THREADS = MAX_BLOCK_WARPS * WARP_LANES,
    MAX_GRID_HEIGHT = 65535,
    MAX_SHARED_BYTES = 1 << 23,
    MAX_STACK_BYTES = 512 * KIB,
    RECURSION_BYTES = 8 * KIB,
    SEGMENT_ALIGNMENT = 16,
    SCRATCH_VALUES = 4,
};

static uint64_t aligned(uint64_t bytes) {
    return round_up(bytes, SEGMENT_ALIGNMENT);
}

static bool check_dimensions(const struct launch_setup *setup, wt_error *error) {
    for (size_t axis = 0; axis < 3; axis++) {
        if (setup->grid[axis] == 0 || setup->grid[axis] > (axis == 0 ? INT32_MAX : MAX_GRID_HEIGHT))
            return FAIL(error, "--grid: x must be from 1 to %d, and y and z from 1 to %d",
                        INT32_MAX, MAX_GRID_HEIGHT);
        if (setup->block[axis] == 0 || setup->block[axis] > MAX_THREADS ||
            (axis == 2 && setup->block[0] * setup->block[1] * setup->block[2] > MAX_THREADS))
            return FAIL(error, "--block: a block holds from 1 to %d threads", MAX_THREADS);
    }
    return true;
}

static bool check_cluster(const struct launch_setup *setup, wt_error *error) {
    const uint32_t *shape = setup->cluster;
    for (size_t axis = 0; axis < 3 && (shape[0] || shape[1] || shape[2]); axis++) {
        if (shape[axis] - 1 >= MAX_CLUSTER_BLOCKS || cluster_blocks_of(setup) > MAX_CLUSTER_BLOCKS)
            return FAIL(error, "--cluster: a cluster holds from 1 to %d blocks",
                        MAX_CLUSTER_BLOCKS);
        if (setup->grid[axis] % shape[axis])
            return FAIL(error, "--grid: must be a multiple of the cluster's shape, %u,%u,%u",
                        shape[0], shape[1], shape[2]);
    }
    return true;
}

static uint64_t shared_bytes_of(const struct program *program, const struct launch_setup *setup) {
    return aligned((uint64_t)program->reserved_shared_bytes + program->static_shared_bytes) +
           setup->dynamic_shared_bytes;
}

bool launch_setup_check(const struct program *program, const struct launch_setup *setup,
                        wt_error *error) {
    if (!check_dimensions(setup, error) || !check_cluster(setup, error))
        return false;
    if (shared_bytes_of(program, setup) > MAX_SHARED_BYTES)
        return FAIL(error, "--shared: a block can have at most %d bytes", MAX_SHARED_BYTES);
    if (program->local_bytes > MAX_STACK_BYTES)
        return FAIL(error, "kernel %s needs %u bytes of local memory a thread; the limit is %d",
                    shown_name(program->name).chars, program->local_bytes, MAX_STACK_BYTES);
    return true;
}

static void size_spaces(struct execution *execution, const struct launch_setup *setup) {
    const struct program *program = execution->program;
    execution->space_bytes[SPACE_SHARED] = (uint32_t)shared_bytes_of(program, setup);
    execution->space_bytes[SPACE_LOCAL] = (uint32_t)aligned(program->local_bytes) +
                                          (program->has_unbounded_stack ? RECURSION_BYTES : 0);
    execution->space_bytes[SPACE_CONSTANT] = CONSTANT_BANKS * CONSTANT_BANK_BYTES;
}

static bool position_threads(struct execution *execution, const struct launch_setup *setup,
                             wt_error *error) {
    const uint32_t *size = setup->block;
    execution->thread_count = size[0] * size[1] * size[2];
    execution->warp_count = (execution->thread_count + WARP_LANES - 1) / WARP_LANES;
    execution->patterns = patterns_create();
    execution->scratch =
        aligned_alloc(CACHE_LINE_BYTES, SCRATCH_VALUES * sizeof *execution->scratch);
    if (!execution->patterns || !execution->scratch)
        return OUT_OF_MEMORY(error);
    uint8_t credit = 3 * MAX_BLOCK_WARPS;
    for (uint32_t warp = 0; warp < execution->warp_count; warp++) {
        struct lanes position[3];
        for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
            uint32_t thread = warp * WARP_LANES + lane;
            position[0].word[lane] = thread % size[0];
            position[1].word[lane] = thread / size[0] % size[1];
            position[2].word[lane] = thread / size[0] / size[1];
        }
        for (size_t axis = 0; axis < 3; axis++)
            execution->thread_positions[warp][axis] =
                base_and_pattern_of(execution->patterns, &position[axis], &credit);
    }
    return true;
}

static void describe_cluster(uint32_t *values, const struct launch_setup *setup) {
    values[SPECIAL_IS_CLUSTERED] = setup->cluster[0] != 0;
    values[SPECIAL_CLUSTER_BLOCKS] = cluster_blocks_of(setup);
    for (size_t axis = 0; axis < 3; axis++) {
        const uint32_t size = setup->cluster[axis] ? setup->cluster[axis] : 1;
        const float reciprocal = 1.0F / (float)size;
        values[SPECIAL_CLUSTER_SIZE_X + axis] = size;
        values[SPECIAL_CLUSTER_RECIPROCAL_X + axis] =
            float_bits(reciprocal) + ((double)reciprocal * size < 1);
        values[SPECIAL_CLUSTERS_X + axis] = setup->grid[axis] / size;
    }
}

static bool fill_banks(struct execution *execution, const struct launch_setup *setup,
                       const struct bindings *bindings, wt_error *error) {
    const struct program *program = execution->program;
    execution->banks = calloc(CONSTANT_BANKS, CONSTANT_BANK_BYTES);
    if (!execution->banks)
        return OUT_OF_MEMORY(error);
    uint32_t *values = execution->launch_values;
    memcpy(&values[SPECIAL_BLOCK_SIZE_X], setup->block, sizeof setup->block);
    memcpy(&values[SPECIAL_GRID_SIZE_X], setup->grid, sizeof setup->grid);
    values[SPECIAL_SM_COUNT] = setup->sm_count > 0 ? setup->sm_count : 1;
    values[SPECIAL_DYNAMIC_SHARED_BYTES] = setup->dynamic_shared_bytes;
    values[SPECIAL_TOTAL_SHARED_BYTES] = execution->space_bytes[SPACE_SHARED];
    values[SPECIAL_STACK_TOP] = execution->space_bytes[SPACE_LOCAL];
    describe_cluster(values, setup);

    for (size_t bank = 0; bank < CONSTANT_BANKS; bank++)
        if (bindings->banks[bank].size_bytes > 0)
            memcpy(execution->banks + bank * CONSTANT_BANK_BYTES, bindings->banks[bank].bytes,
                   bindings->banks[bank].size_bytes);
    for (uint32_t i = 0; i < program->launch_value_count; i++)
        memcpy(execution->banks + program->launch_values[i].offset_bytes,
               &values[program->launch_values[i].special], sizeof *values);
    return true;
}

static bool plan_launch(struct execution *execution, enum slice slice,
                        const struct bindings *bindings, wt_error *error) {
    static const enum goal goals[] = {[SLICE_BRANCHES] = GOAL_BRANCHES,
                                      [SLICE_ADDRESSES] = GOAL_ADDRESSES,
                                      [SLICE_WITH_STORES] = GOAL_STORES,
                                      [SLICE_EVERYTHING] = GOAL_OUTPUT};
    const struct fixed_values fixed = {bindings->literals, execution->banks};
    const struct slice_request request = {.goal = goals[slice],
                                          .counts_guards = execution->guards.on_stopped != NULL};
    if (!execution_plan_build(&execution->plan, execution->program, fixed, request,
                              execution->assumptions & ASSUMES_UNREAD_DATA, execution->host))
        return OUT_OF_MEMORY(error);
    if (execution->plan.traits.leaves_out_data) {
        execution->stale_granules =
            calloc(execution->space_bytes[SPACE_SHARED] / STALE_GRANULE_BYTES + 1, sizeof(bool));
        if (!execution->stale_granules)
            return OUT_OF_MEMORY(error);
    }
    if (execution->assumptions & ASSUMES_NO_NEWS)
        execution->plan.traits = traits_without_news(execution->plan.traits);
    layout_compute(execution);
    if (execution->is_dense)
        forget_temporaries(&execution->plan);
    return true;
}

struct execution *execution_create(const struct program *program, const struct launch_setup *setup,
                                   struct memory *memory, const struct bindings *bindings,
                                   wt_error *error) {
    if (!launch_setup_check(program, setup, error))
        return NULL;
    struct execution *execution = calloc(1, sizeof *execution);
    if (!execution) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    execution->program = program;
    execution->memory = memory;
    execution->allocations = memory->allocations.items;
    execution->allocation_count = memory->allocations.count;
    execution->has_host_pointers = memory->flat || memory->is_replica;
    execution->guards = setup->guards;
    execution->variable_addresses = bindings->variable_addresses;
    execution->heap = bindings->heap;
    execution->forgives_overruns = setup->forgives_overruns;
    execution->overruns = setup->overruns;
    execution->host = setup->host ? *setup->host : best_host();
    execution->loops = *ON_HOST(execution->host, lane_loops);
    execution->is_dense = setup->slice == SLICE_EVERYTHING;
    execution->assumptions = setup->assumptions;
    execution->keeps_stores = setup->slice > SLICE_ADDRESSES;
    execution->instruction_limit = setup->warp_instruction_limit != 0
                                       ? setup->warp_instruction_limit
                                       : DEFAULT_INSTRUCTION_LIMIT;
    watchdog_reset(execution);
    size_spaces(execution, setup);
    if (position_threads(execution, setup, error) &&
        fill_banks(execution, setup, bindings, error) &&
        plan_launch(execution, setup->slice, bindings, error))
        return execution;
    execution_free(execution);
    return NULL;
}

void execution_free(struct execution *execution) {
    if (!execution)
        return;
    for (struct block *block = execution->blocks; block; block = block->next)
        block->execution = NULL; // it may still be freed
    execution_plan_free(&execution->plan);
    free(execution->banks);
    free(execution->stale_granules);
    free(execution->patterns);
    free(execution->scratch);
    free(execution);
}

struct kernel_traits execution_traits(const struct execution *execution) {
    return execution->plan.traits;
}

uint64_t execution_host_cost(const struct execution *execution) {
    return execution->host_cost;
}

bool execution_counts_guard(const struct execution *execution, uint32_t instruction) {
    const struct script *script = &execution->plan.script;
    const struct task *first = &script->tasks[script->entries[instruction]];
    return first->action == ACTION_COUNT_GUARD && first->instruction == instruction;
}

struct memory_use execution_memory_use(const struct execution *execution) {
    return (struct memory_use){execution->read, execution->stale | execution->written};
}

unsigned execution_wrong_assumption(const struct execution *execution) {
    return execution->wrong_assumption;
}
