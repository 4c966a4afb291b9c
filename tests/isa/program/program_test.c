// The builder refuses what the executor could not run safely.
#include "isa/program/builder.h"
#include "tests/support/scratch.h"

#include <criterion/criterion.h>

static struct program *program_of(slot guard, struct op op, wt_error *error) {
    struct builder *builder = builder_create("k", 90, error);
    builder_instruction(builder, 0, guard, (struct annotation){.text = "ODD", .listing_line = 7});
    builder_emit(builder, op);
    builder_emit(builder, (struct op){.code = OP_EXIT});
    return builder_finish(builder, error);
}

Test(builder, refuses_impossible_operations_by_line) {
    static const struct {
        struct op op;
        const char *complaint;
    } ops[] = {
        {{.code = OPCODES}, "does not take"},
        {{.code = OP_AND, .type = TYPE_F32}, "does not take"},
        {{.code = OP_LOAD, .space = SPACE_GLOBAL, .bytes = 3}, "does not take"},
        {{.code = OP_CONVERGE_WAIT, .mode = CONVERGENCE_REGISTERS}, "does not take"},
        {{.code = OP_ADD, .a = PREDICATE(0)}, "reads an operand"},
        {{.code = OP_SELECT, .p = REGISTER(0)}, "reads an operand"},
        {{.code = OP_MOVE, .a = CONSTANT(CONSTANT_BANKS, 0)}, "reads an operand"},
        {{.code = OP_MOVE, .d = CONSTANT(0, 0)}, "writes an operand"},
        {{.code = OP_JUMP, .immediate = 16}, "jumps outside"},
        {{.code = OP_TOKEN_PUSH, .a = REGISTER(0), .immediate = 16}, "jumps outside"},
    };
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        wt_error error;
        cr_assert_null(program_of(SLOT_TRUE, ops[i].op, &error), "operation %zu", i);
        assert_mentions(error.message, "line 7: `ODD`");
        assert_mentions(error.message, ops[i].complaint);
    }
}

Test(builder, an_instruction_that_overwrites_its_guard_keeps_a_copy) {
    wt_error error;
    struct program *program = program_of(
        PREDICATE(1) | SLOT_NOT, (struct op){.code = OP_COMPARE, .q = PREDICATE(1)}, &error);
    cr_assert_eq(program->op_count, 3);
    cr_assert_eq(program->ops[0].a, PREDICATE(1) | SLOT_NOT);
    cr_assert_eq(program->ops[2].guard, program->ops[0].q);
    program_free(program);
}

Test(builder, refuses_constants_past_the_end_of_a_bank) {
    wt_error error;
    struct builder *builder = builder_create("k", 90, &error);
    builder_constants(builder, 3, CONSTANT_BANK_BYTES - 2, "word", 4);
    cr_assert_null(builder_finish(builder, &error));
    assert_mentions(error.message, "64 KB");
}
