#include "isa/program/program.h"

#include <stdlib.h>

void program_free(struct program *program) {
    if (!program)
        return;
    free(program->instructions);
    free(program->annotations);
    free(program->parameters);
    free(program->ops);
    free(program->literals);
    free(program->variables);
    free(program->relocations);
    free(program->launch_values);
    free((void *)program->strings);
    warnings_free(&program->warnings);
    arena_free(&program->arena);
    free(program);
}

int64_t program_instruction_at(const struct program *program, uint64_t code_offset) {
    uint32_t low = 0;
    uint32_t high = program->instruction_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (program->instructions[middle].code_offset < code_offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < program->instruction_count ? (int64_t)low : -1;
}

const struct op *program_arithmetic_of(const struct program *program,
                                       const struct instruction *instruction) {
    const enum work work = instruction->work;
    const bool is_plain = work == WORK_FP32 || work == WORK_FP16 || work == WORK_FP64;
    for (uint32_t i = instruction->op_count; i-- > 0;) {
        const struct op *op = &program->ops[instruction->first_op + i];
        if (op_is_product(op) || op->code == OP_FUNCTION ||
            (is_plain && op->code >= OP_ADD && op->code <= OP_MULTIPLY_ADD &&
             type_is_float(op->type)))
            return op;
    }
    return NULL;
}
