// Walks a function's statements, making blocks of its labels and handing each instruction to the
// table that knows it.
#include "isa/ptx/translate/translate.h"
#include "isa/base/demangle.h"

enum { CALL_DEPTH_LIMIT = 100, STATEMENT_LIMIT = 2000000 };

const struct ptx_opcode *const opcode_tables[] = {
    arithmetic_opcodes, comparison_opcodes, access_opcodes,    conversion_opcodes,
    bit_opcodes,        control_opcodes,    warp_opcodes,      matrix_opcodes,
    wmma_opcodes,       mbarrier_opcodes,   bulk_opcodes,      video_opcodes,
    stack_opcodes,      texture_opcodes,    warpgroup_opcodes, NULL,
};

void start_block(struct translator *t, struct basic_block *block) {
    if (t->ir->block)
        ir_link(t->ir, t->ir->block, FALLTHROUGH, block);
    block->position = ++t->positions;
    t->ir->block = block;
}

void branch_to(struct translator *t, ref condition, struct basic_block *target) {
    struct ir *ir = t->ir;
    ir->block->origin = ir->origin;
    if (condition == REF_TRUE) {
        ir_link(ir, ir->block, FALLTHROUGH, target);
        ir->block = NULL;
    } else {
        ir->block->condition = condition;
        ir_link(ir, ir->block, TAKEN, target);
    }
    start_block(t, ir_block(ir));
}

static void look_up_opcode(struct translator *t) {
    struct text rest = t->statement->opcode;
    const struct text name = text_take_until(&rest, '.');
    for (t->modifier_count = 0; rest.length > 0;) {
        if (t->modifier_count == MOST_MODIFIERS)
            refuse_statement(t, "has too many modifiers");
        t->modifiers[t->modifier_count++] = text_take_until(&rest, '.');
    }
    check_availability(t, name);
    for (size_t i = 0; opcode_tables[i]; i++)
        for (t->opcode = opcode_tables[i]; t->opcode->name; t->opcode++)
            if (name.at[0] == t->opcode->name[0] && text_is(name, t->opcode->name))
                return;
    refuse_statement(t, "is unknown to the built-in lowering; compile the kernel with ptxas");
}

static void translate_instruction(struct translator *t) {
    const struct ptx_statement *statement = t->statement;
    look_up_opcode(t);
    struct basic_block *after = NULL;
    if (statement->guard && t->opcode->code != OP_JUMP) {
        after = ir_block(t->ir);
        branch_to(t, read_predicate(t, statement->guard) ^ REF_NEGATE, after);
    }
    t->opcode->translate(t);
    for (size_t i = 0; i < t->modifier_count; i++)
        if (t->modifiers[i].length > 0)
            give_up(t->workspace, "the modifier .%.*s of %.*s is unsupported",
                    TEXT_ARGS(t->modifiers[i]), TEXT_ARGS(statement->opcode));
    if (after)
        start_block(t, after);
}

void translate_body(struct translator *t) {
    const struct ptx_function *function = t->frame->function;
    for (size_t i = 0; i < function->statements.count; i++) {
        const struct ptx_statement *statement = &function->statements.items[i];
        t->statement = t->ir->origin = statement;
        t->workspace->line = statement->line;
        if (++t->translated_statements > STATEMENT_LIMIT)
            give_up(t->workspace, "inlining passes %d statements; compile the kernel with ptxas",
                    STATEMENT_LIMIT);
        if (statement->label)
            start_block(t, binding_of(t, statement->label, 0)->block);
        else if (statement->opcode.at[0] == '.')
            t->ir->block->forbids_unrolling = true;
        else
            translate_instruction(t);
    }
}

struct frame *frame_open(struct translator *t, const struct ptx_function *function) {
    struct frame *frame = NEW(t->workspace, struct frame, 1);
    frame->function = function;
    frame->caller = t->frame;
    frame->depth = t->frame ? t->frame->depth + 1 : 0;
    if (frame->depth > CALL_DEPTH_LIMIT)
        give_up(t->workspace, "calls nest more than %d deep", CALL_DEPTH_LIMIT);
    frame->bindings = NEW(t->workspace, struct binding, function->symbol_count);
    t->frame = frame;
    return frame;
}

void translate_kernel(struct ir *ir, const struct ptx_module *module,
                      const struct ptx_function *kernel) {
    struct translator t = {ir, ir->workspace, .module = module};
    if (kernel->counts_clusters)
        give_up(ir->workspace, "%s is declared .blocksareclusters, which is unsupported",
                shown_name(kernel->name).chars);
    builder_program(ir->builder)->lacks_ranks = !module->uses_ranks;
    frame_open(&t, kernel);
    start_block(&t, ir_block(ir));
    lay_out_module(&t, kernel);
    lay_out_frame(&t);
    t.carry = ir_value(ir, VALUE_PREDICATE);
    t.stack_pointer = ir_value(ir, VALUE_WORD);
    ir_copy(ir, t.stack_pointer, ir_launch_value(ir, SPECIAL_STACK_TOP));
    t.allocated_bytes = ir_value(ir, VALUE_WORD);
    ir_copy(ir, t.allocated_bytes, REF_ZERO);
    translate_body(&t);
    finish_layout(&t);
    save_around_recursive_calls(&t);
}
