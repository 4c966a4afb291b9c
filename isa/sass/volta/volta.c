// Volta to Blackwell: 128-bit instructions that carry their own control bits.
#include "isa/sass/volta/tables.h"

enum { CONTROL_SHIFT = 41, IMMEDIATE_SHIFT = 32 };

static void finish_instruction(struct decoder *decoder) {
    apply_control_bits(decoder->instruction,
                       (uint32_t)(decoder->line->encoding[1] >> CONTROL_SHIFT));
    // These cards issue one instruction at a time.
    if (decoder->instruction->stall_cycles == 0)
        decoder->instruction->stall_cycles = 1;
}

static uint32_t immediate_bits(const struct decoder *decoder) {
    return (uint32_t)(decoder->line->encoding[0] >> IMMEDIATE_SHIFT);
}

static const struct mnemonic *const tables[] = {
    volta_integer,   volta_float,    volta_memory,    volta_bits,     volta_control, volta_warp,
    volta_convert,   volta_half,     volta_tensor,    volta_mbarrier, volta_bulk,    volta_texture,
    volta_warpgroup, volta_elements, volta_blackwell, NULL,
};

// In a kernel with constant pointers, Hopper reads constant variables by global loads too.
static bool finish_program(struct program *program, wt_error *error) {
    (void)error;
    bool addresses_constant = false;
    for (uint32_t i = 0; i < program->relocation_count; i++)
        addresses_constant |=
            program->variables[program->relocations[i].variable].space == SPACE_CONSTANT;
    for (uint32_t i = 0; addresses_constant && i < program->op_count; i++)
        if (program->ops[i].code == OP_LOAD && program->ops[i].space == SPACE_GLOBAL)
            program->ops[i].space = SPACE_GENERIC;
    return true;
}

const struct dialect volta_dialect = {
    .first_sm_version = SM_VOLTA,
    .last_sm_version = 121,
    .tables = tables,
    .return_text = "RET.ABS.NODEC R20 0x0",
    .describe_driver = volta_describe_driver,
    .driver_word = volta_driver_word,
    .finish_instruction = finish_instruction,
    .immediate_bits = immediate_bits,
    .finish_program = finish_program,
};
