// The lowering from end to end. It aims at the instructions that ptxas would emit, in about their
// order, and not at the best code.
#include "isa/ptx/ptx.h"

#include "isa/ptx/emit/emit.h"
#include "isa/ptx/ir/flow.h"
#include "isa/ptx/optimise/optimise.h"
#include "isa/ptx/translate/translate.h"

enum { FEWEST_REGISTERS = 8, MOST_FLATTENING_ROUNDS = 6 };

struct lowering {
    struct ir ir;
    const struct ptx_module *module;
    const struct ptx_function *kernel;
};

static void take_ssa_form(struct ir *ir) {
    flow_tidy(ir);
    flow_shape_loops(ir);
    enter_ssa(ir);
    simplify(ir);
    hoist_invariants(ir);
}

// A loop that is unrolled whole can make an array's indices known, and the array's move to
// registers can make the loop around it short enough to follow.
static void flatten(struct ir *ir, bool unrolls, bool promotes) {
    for (unsigned round = 0; round < MOST_FLATTENING_ROUNDS; round++) {
        if (!(promotes && promote_frame(ir, false)) && !(unrolls && flatten_loops(ir)))
            break;
        take_ssa_form(ir);
    }
    if (promotes && promote_frame(ir, true))
        take_ssa_form(ir);
}

static void optimise(struct ir *ir, bool unrolls, bool promotes) {
    take_ssa_form(ir);
    flatten(ir, unrolls, promotes);
    if (unrolls)
        unroll_loops(ir);
    simplify(ir);
    vectorise_accesses(ir);
    share_and_prune(ir);
    mark_divergence(ir);
    use_convergence(ir);
    fuse_operations(ir);
    sink_to_uses(ir);
}

static void choose_instructions(struct ir *ir) {
    legalise_operands(ir);
    hoist_invariants(ir);
    share_and_prune(ir);
    select_instructions(ir);
    use_uniform_datapath(ir);
    leave_ssa(ir);
    predicate_short_branches(ir);
    place_reconvergence(ir);
}

static unsigned registers_a_thread(struct ir *ir) {
    const unsigned used = (peak_registers(ir) + 1) / 2 * 2; // they go in pairs
    if (ir->launch_registers)
        return ir->launch_registers;
    if (used < FEWEST_REGISTERS)
        return FEWEST_REGISTERS;
    return used < ir->target.register_cap ? used : ir->target.register_cap;
}

static void order_instructions(struct ir *ir) {
    order_for_few_registers(ir);
    spill_registers(ir);
    schedule_blocks(ir);
    builder_program(ir->builder)->registers = registers_a_thread(ir);
    add_branches(ir);
    set_stalls(ir);
}

static void describe_kernel(const struct ir *ir, const struct ptx_function *kernel) {
    struct program *program = builder_program(ir->builder);
    const uint64_t max_threads =
        (uint64_t)kernel->max_block[0] * kernel->max_block[1] * kernel->max_block[2];
    program->is_lowered = true;
    program->local_bytes = whole_frame_bytes(ir->local_bytes);
    program->max_block_threads = max_threads < UINT32_MAX ? (uint32_t)max_threads : UINT32_MAX;
    for (size_t axis = 0; axis < COUNT_OF(program->required_block); axis++) {
        program->required_block[axis] = kernel->required_block[axis];
        program->required_cluster[axis] = kernel->required_cluster[axis];
    }
    program->needs_cluster = kernel->needs_cluster;
}

static void lower(void *context) {
    struct lowering *lowering = context;
    struct ir *ir = &lowering->ir;
    for (ref fixed = 0; fixed <= REF_UNDEFINED; fixed++)
        ir_value(ir, VALUE_LITERAL);
    translate_kernel(ir, lowering->module, lowering->kernel);
    ir->workspace->line = lowering->kernel->line;
    optimise(ir, !lowering->module->forbids_unrolling && !lowering->kernel->forbids_unrolling,
             !lowering->module->is_debug_build);
    choose_instructions(ir);
    order_instructions(ir);
    emit_program(ir, lowering->module);
    describe_kernel(ir, lowering->kernel);
    if (lowering->module->is_debug_build)
        warn(&builder_program(ir->builder)->warnings,
             "this PTX is a debug build (-G), which ptxas leaves unoptimised, but the built-in "
             "lowering optimises it: the real time may be several times longer; give its SASS, or "
             "build without -G");
}

struct program *ptx_lower(const struct ptx_module *module, size_t kernel, unsigned sm_version,
                          unsigned max_registers, struct cancel cancel, wt_error *error) {
    const struct ptx_function *function = module->kernels.items[kernel];
    struct workspace workspace = {.file_name = module->workspace.file_name,
                                  .line = function->line,
                                  .error = error,
                                  .cancel = cancel};
    struct builder *builder = builder_create(function->name, sm_version, error);
    if (!builder)
        return NULL;
    struct lowering lowering = {
        {&workspace, builder, .target = target_for(sm_version, max_registers, function)},
        module,
        function};
    const bool is_lowered = workspace_run(&workspace, lower, &lowering);
    arena_free(&workspace.arena);
    if (!is_lowered) {
        builder_free(builder);
        return NULL;
    }
    struct program *program = builder_finish(builder, error);
    if (!program)
        error_locate(error, "%s", workspace.file_name);
    return program;
}
