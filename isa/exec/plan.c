// Turns a slice into tasks, folding what this launch's arguments make constant.
#include "isa/exec/plan.h"

#include "isa/exec/data_stores.h"
#include "isa/exec/locations.h"
#include "isa/program/generation.h"
#include "isa/program/scalar.h"

#include <stdlib.h>
#include <string.h>

// Enough new patterns for each warp of a block to have its own, a few times over.
enum { PATTERN_CREDIT = 96 };

struct planner {
    const struct program *program;
    enum host host;
    struct program_slice slice, branches;
    struct locations locations;

    const uint8_t *needs; // of the script being written
    ARRAY(struct task) tasks;
    bool has_failed;
};

static enum action access_action(const struct op *op, unsigned needs, bool tracks_stores) {
    const bool is_wide =
        (op->space == SPACE_GLOBAL || op->space == SPACE_GENERIC) && op->flags & FLAG_WIDE_ADDRESS;
    if (needs & NEED_VALUE && op->code == OP_LOAD && op->bytes >= sizeof(uint32_t) &&
        is_variable(op->d) && (is_wide || op->space == SPACE_SHARED))
        return ACTION_LOAD;
    if (needs & (NEED_VALUE | NEED_LEFT_OUT) || op->code > OP_ATOMIC)
        return ACTION_ACCESS;
    if (op->space != SPACE_GLOBAL && op->space != SPACE_GENERIC)
        return ACTION_WINDOW_ADDRESS;
    bool is_plain = is_wide && (op->code == OP_LOAD || !tracks_stores);
    return is_plain ? ACTION_GLOBAL_ADDRESS : ACTION_ACCESS;
}

static enum action action_of(const struct planner *planner, const struct op *op, unsigned needs) {
    if (op->code <= OP_CONVERT)
        return ACTION_COMPUTE;
    if (op->code == OP_PREDICATE_LOGIC)
        return ACTION_PREDICATES;
    if (op->code == OP_SPECIAL && op->mode <= SPECIAL_BLOCK_Z)
        return ACTION_POSITION;
    if (op_is_memory(op))
        return access_action(op, needs, planner->slice.reads[SPACE_GLOBAL]);
    if (op->code == OP_JUMP && slot_kind(op->a) == KIND_ZERO)
        return ACTION_JUMP;
    bool has_result =
        op->code == OP_CONVERGE_READ || op->code == OP_BARRIER_RESULT || op->code == OP_SYSTEM;
    return op->code < OP_JUMP || has_result ? ACTION_OTHER : ACTION_CONTROL;
}

static bool is_plain_move(const struct program *program, const struct op *op) {
    if (op->code != OP_LOAD && op->code != OP_STORE)
        return false;
    if (op->space == SPACE_GLOBAL || op->space == SPACE_GENERIC)
        return op->flags & FLAG_WIDE_ADDRESS && !program->has_short_addresses;
    return op->code == OP_LOAD || op->space != SPACE_CONSTANT;
}

static struct task task_for(struct planner *planner, uint32_t instruction, uint32_t index) {
    const struct op *op = &planner->program->ops[index];
    unsigned needs = planner->needs[index];
    struct op_widths widths = needed_widths(op, needs);
    bool writes_d = widths.d > 0 && is_variable(op->d);
    bool writes_q = needs & NEED_PREDICATE && is_variable(op->q);
    struct locations *locations = &planner->locations;
    bool is_logic = op->code == OP_PREDICATE_LOGIC;
    struct task task = {
        .op = op,
        .d = writes_d ? source_location(locations, op->d, widths.d) : discard_location(),
        .a = is_logic ? predicate_location(locations, op->a)
                      : source_location(locations, op->a, widths.a),
        .b = is_logic ? predicate_location(locations, op->b)
                      : source_location(locations, op->b, widths.b),
        .c = is_logic ? predicate_location(locations, op->c)
                      : source_location(locations, op->c, widths.c),
        .q = writes_q ? predicate_location(locations, op->q) : 2 * MASK_DISCARD,
        .p = predicate_location(locations, op->p),
        .guard = predicate_location(locations, op->guard),
        .widens_d = !writes_d || slot_kind(op->d) != KIND_REGISTER,
        .widens_q = slot_kind(op->q) != KIND_PREDICATE,
        .credit = type_is_float(op->type) || op_is_product(op) ? 0 : PATTERN_CREDIT,
        .instruction = instruction,
        .action = (uint8_t)action_of(planner, op, needs),
        .mode = op->mode,
        .widths = {writes_d ? widths.d : 0, widths.a, widths.b, widths.c},
        .moves_data = (needs & NEED_VALUE) != 0,
        .access.feeds_branch = (planner->branches.needs[index] & NEED_VALUE) != 0,
        .access.is_left_out = (needs & (NEED_VALUE | NEED_LEFT_OUT)) == NEED_LEFT_OUT,
        .is_ordered = planner->program->instructions[instruction].is_ordered,
    };
    if (op->code <= OP_CONVERT) {
        task.kernel = kernel_for(op, planner->host);
        task.is_costly = !has_plain_kernel(op);
        task.is_wordwise = (task.widths.d | widths.a | widths.b | widths.c) <= 1 && !task.is_costly;
        task.rule = rule_for(op, task.is_costly);
    } else if (op_is_memory(op)) {
        task.access.offset = op->immediate;
        task.access.bytes = op->code == OP_TOUCH ? 1 : op->bytes;
        task.access.space = op->space;
        task.access.writes_map = needs & NEED_FOR_MAP;
        task.access.is_plain = !task.is_ordered && is_plain_move(planner->program, op);
    } else if (op_has_target(op)) {
        task.target = (uint32_t)program_instruction_at(planner->program, op->immediate);
    }
    return task;
}

static void add_task(struct planner *planner, struct task task) {
    task.is_plain_arithmetic = task.action == ACTION_COMPUTE && task.guard == 2 * MASK_FALSE + 1 &&
                               task.p == 2 * MASK_FALSE && task.q == 2 * MASK_DISCARD;
    planner->has_failed |= !ARRAY_PUSH(&planner->tasks, task);
}

static void add_stop(struct planner *planner, uint32_t instruction) {
    add_task(planner, (struct task){
                          .action = ACTION_STOP,
                          .instruction = instruction,
                          .guard = predicate_location(&planner->locations, SLOT_TRUE),
                          .is_ordered = planner->program->instructions[instruction].is_ordered,
                      });
}

static void become_move(struct planner *planner, struct task *task, operand_location source) {
    static const struct op moves[] = {{.code = OP_MOVE}, {.code = OP_MOVE, .type = TYPE_U64}};
    task->op = &moves[task->widths.d - 1];
    task->kernel = kernel_for(task->op, planner->host);
    task->is_costly = task->is_wordwise = false;
    task->rule = rule_for(task->op, false);
    task->action = ACTION_COMPUTE;
    task->widths = (struct op_widths){.d = task->widths.d, .a = task->widths.d};
    task->a = source;
    task->b = task->c = constant_location(&planner->locations, 0, 0);
}

static void fold_constants(struct planner *planner, struct task *task) {
    const struct op *op = task->op;
    struct locations *locations = &planner->locations;
    struct op_widths widths = op_widths(op);
    if (task->action != ACTION_COMPUTE || task->widths.d == 0 || task->q != 2 * MASK_DISCARD ||
        is_variable(op->a) || is_variable(op->b) || is_variable(op->c) || is_variable(op->p))
        return;
    uint64_t bits = scalar_evaluate(op, fixed_value(locations, op->a, widths.a),
                                    fixed_value(locations, op->b, widths.b),
                                    fixed_value(locations, op->c, widths.c), op->p & SLOT_NOT)
                        .d;
    become_move(planner, task,
                constant_location(locations, widths.d == 1 ? (uint32_t)bits : bits, widths.d));
}

// A load whose address the engine already has, from `reads_constant`, is a move and ends no step.
static bool fold_load(struct planner *planner, struct task *task) {
    const struct op *op = task->op;
    if (op->code != OP_LOAD || op->space != SPACE_CONSTANT || is_variable(op->a) ||
        !planner->program->instructions[task->instruction].reads_constant)
        return false;
    struct locations *locations = &planner->locations;
    uint32_t address = fixed_word(locations, op->a) + op->immediate;
    if ((op->bytes != 4 && op->bytes != 8) || address % op->bytes != 0 ||
        address >= CONSTANT_BANKS * CONSTANT_BANK_BYTES)
        return false;
    if (task->widths.d > 0) {
        become_move(planner, task,
                    source_location(locations, SLOT(KIND_CONSTANT, address / 4), task->widths.d));
        add_task(planner, *task);
    }
    return true;
}

static bool reads_clock(const struct op *op) {
    return op->code == OP_SPECIAL &&
           (op->mode == SPECIAL_CLOCK_LOW || op->mode == SPECIAL_CLOCK_HIGH);
}

static void plan_instruction(struct planner *planner, struct script *script, uint32_t index) {
    const struct instruction *instruction = &planner->program->instructions[index];
    const struct op *ops = &planner->program->ops[instruction->first_op];
    // The clock is read as a step begins, so a step ends just before it.
    for (uint32_t i = 0; i < instruction->op_count && index > 0; i++)
        if (reads_clock(&ops[i]) && planner->needs[instruction->first_op + i])
            add_stop(planner, index - 1);
    script->entries[index] = (uint32_t)planner->tasks.count;
    if (instruction->op_count > 0 && planner->needs[instruction->first_op] & NEED_GUARD)
        add_task(planner,
                 (struct task){.action = ACTION_COUNT_GUARD,
                               .instruction = index,
                               .guard = predicate_location(&planner->locations, ops->guard)});

    size_t first = planner->tasks.count;
    bool must_stop = instruction->is_ordered;
    for (uint32_t i = 0; i < instruction->op_count; i++) {
        if (!(planner->needs[instruction->first_op + i] & ~NEED_GUARD))
            continue;
        struct task task = task_for(planner, index, instruction->first_op + i);
        if (fold_load(planner, &task))
            continue;
        fold_constants(planner, &task);
        must_stop |= op_is_memory(task.op) || ops[i].code == OP_SLEEP;
        add_task(planner, task);
    }
    if (planner->tasks.count > first &&
        op_is_memory(planner->tasks.items[planner->tasks.count - 1].op))
        planner->tasks.items[planner->tasks.count - 1].ends_step = true;
    else if (must_stop)
        add_stop(planner, index);
}

static bool write_script(struct planner *planner, struct script *script, const uint8_t *needs) {
    uint32_t count = planner->program->instruction_count;
    script->entries = malloc(((size_t)count + 1) * sizeof *script->entries);
    if (!script->entries)
        return false;
    planner->needs = needs;
    planner->tasks.count = 0;
    for (uint32_t i = 0; i < count; i++)
        plan_instruction(planner, script, i);
    script->entries[count] = (uint32_t)planner->tasks.count;
    add_task(planner, (struct task){.action = ACTION_FALL_OFF, .instruction = count - 1});
    if (planner->has_failed)
        return false;
    size_t bytes = planner->tasks.count * sizeof(struct task);
    script->tasks = aligned_alloc(CACHE_LINE_BYTES, bytes);
    return script->tasks && memcpy(script->tasks, planner->tasks.items, bytes);
}

// Branches that read global memory may depend on the stores, so those kernels get no branch slice,
// and are run ahead with the whole script.
static bool write_branch_slice(struct planner *planner, struct script *branch_slice) {
    const struct program *program = planner->program;
    struct program_slice *branches = &planner->branches;
    if (branches->reads[SPACE_GLOBAL])
        return true;
    bool warps_interact = branches->reads[SPACE_SHARED];
    for (uint32_t i = 0; i < program->op_count; i++)
        warps_interact |= program->ops[i].code == OP_MBARRIER ||
                          (program->ops[i].code == OP_BARRIER_RESULT && branches->needs[i]);
    for (uint32_t i = 0; i < program->op_count; i++) {
        bool is_idle_barrier = program->ops[i].code == OP_BARRIER && !warps_interact;
        branches->needs[i] &= is_idle_barrier ? 0 : planner->slice.needs[i];
    }
    return write_script(planner, branch_slice, branches->needs);
}

static bool uses_tokens(const struct program *program) {
    for (uint32_t i = 0; i < program->op_count; i++) {
        const struct op *op = &program->ops[i];
        if (op->code == OP_TOKEN_PUSH || op->code == OP_TOKEN_WAIT || op->flags & FLAG_STACK)
            return true;
    }
    return program->sm_version < SM_VOLTA && !program->is_lowered;
}

static bool plan_program(struct planner *planner, struct execution_plan *plan) {
    memcpy(plan->reads, planner->slice.reads, sizeof plan->reads);
    plan->reads[SPACE_SHARED] |= planner->slice.makes_maps;
    plan->uses_tokens = uses_tokens(planner->program);
    return find_traits(planner->program, &planner->slice, &planner->branches, &plan->traits) &&
           locations_assign(&planner->locations) &&
           write_script(planner, &plan->script, planner->slice.needs) &&
           write_branch_slice(planner, &plan->branch_slice) &&
           locations_finish(&planner->locations);
}

// Takes the slice without the data stores, and sets `left_out`, if that rids it of its products.
static bool leave_out_data(struct planner *planner, struct slice_request request, bool **left_out) {
    const struct program *program = planner->program;
    if (!slice_has_products(&planner->slice, program))
        return true;
    bool *stores = find_data_stores(program, &planner->slice.variables);
    struct program_slice lean;
    request.left_out = stores;
    const bool is_done = stores && slice_compute_for(&lean, program, request);
    if (is_done && !slice_has_products(&lean, program)) {
        slice_free(&planner->slice);
        planner->slice = lean;
        *left_out = stores;
        return true;
    }
    if (is_done)
        slice_free(&lean);
    free(stores);
    return is_done;
}

bool execution_plan_build(struct execution_plan *plan, const struct program *program,
                          struct fixed_values fixed, struct slice_request request,
                          bool may_leave_out_data, enum host host) {
    *plan = (struct execution_plan){0};
    struct planner planner = {
        .program = program,
        .host = host,
        .locations = {.plan = plan, .program = program, .slice = &planner.slice, .fixed = fixed},
    };
    bool *left_out = NULL;
    const bool is_done =
        slice_compute_for(&planner.slice, program, request) &&
        (!may_leave_out_data || leave_out_data(&planner, request, &left_out)) &&
        slice_compute_for(&planner.branches, program,
                          (struct slice_request){.goal = GOAL_BRANCHES, .left_out = left_out}) &&
        plan_program(&planner, plan);
    plan->traits.leaves_out_data = left_out != NULL;
    free(left_out);
    slice_free(&planner.slice);
    slice_free(&planner.branches);
    locations_free(&planner.locations);
    free(planner.tasks.items);
    return is_done;
}

void execution_plan_free(struct execution_plan *plan) {
    free(plan->script.tasks);
    free(plan->script.entries);
    free(plan->branch_slice.tasks);
    free(plan->branch_slice.entries);
    free(plan->pool);
    free(plan->pool_lane_storage);
}
