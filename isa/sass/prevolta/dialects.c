// Kepler, and Maxwell with Pascal. Instructions have 64 bits and come in groups, each led by a
// control word. Maxwell's holds what Volta later put in the instruction. Kepler's holds only a
// delay, because its hardware tracks long-latency results itself.
#include "isa/sass/prevolta/prevolta.h"
#include "isa/sass/volta/tables.h"

enum { WORD_SIZE_BYTES = 8, KEPLER_GROUP_WORDS = 8, MAXWELL_GROUP_WORDS = 4, USER_BANK = 3 };

// Offsets in constant bank 0.
struct driver_layout {
    uint32_t shared_base, local_base, block_size, grid_size, stack_top;
    uint32_t constant_base, dynamic_shared_bytes;
};

static const struct driver_layout *layout_of(unsigned sm_version) {
    static const struct driver_layout kepler = {0x20, 0x24, 0x28, 0x34, 0x44, 0xf0, 0x114};
    static const struct driver_layout maxwell = {0x0, 0x4, 0x8, 0x14, 0x20, 0xd0, 0xfc};
    return sm_version < SM_MAXWELL ? &kepler : &maxwell;
}

static void describe_driver(struct builder *builder, unsigned sm_version) {
    const struct driver_layout *layout = layout_of(sm_version);
    for (uint32_t axis = 0; axis < 3; axis++) {
        builder_launch_value(builder, layout->block_size + 4 * axis, SPECIAL_BLOCK_SIZE_X + axis);
        builder_launch_value(builder, layout->grid_size + 4 * axis, SPECIAL_GRID_SIZE_X + axis);
    }
    builder_launch_value(builder, layout->stack_top, SPECIAL_STACK_TOP);
    builder_launch_value(builder, layout->dynamic_shared_bytes, SPECIAL_DYNAMIC_SHARED_BYTES);
    const uint32_t shared = NARROW_WINDOW(SHARED_WINDOW);
    const uint32_t local = NARROW_WINDOW(LOCAL_WINDOW);
    builder_constants(builder, 0, layout->shared_base, &shared, sizeof shared);
    builder_constants(builder, 0, layout->local_base, &local, sizeof local);
    const uint64_t user_bank = CONSTANT_WINDOW + USER_BANK * (uint64_t)CONSTANT_BANK_BYTES;
    builder_constants(builder, 0, layout->constant_base, &user_bank, sizeof user_bank);
}

// The instruction's share of its control word: `width` bits, from `first_bit` on.
static uint32_t control_field(const struct decoder *decoder, unsigned group_words,
                              unsigned first_bit, unsigned width) {
    const unsigned word = decoder->line->offset_bytes / WORD_SIZE_BYTES % group_words;
    if (word == 0) // the endless loop that pads a function may lack a control word
        return 0;
    return (uint32_t)(decoder->line->encoding[1] >> (first_bit + (word - 1) * width)) &
           ((1U << width) - 1);
}

// An immediate has 32 bits in the "32I" forms, and otherwise is the top 20, with its sign apart.
static uint32_t encoded_immediate(const struct decoder *decoder, unsigned first_bit,
                                  unsigned sign_bit) {
    enum { DROPPED_BITS = 12 };
    const uint64_t encoding = decoder->line->encoding[0];
    const uint32_t bits = (uint32_t)(encoding >> first_bit);
    if (text_ends_with(text_of(decoder->row->name), "32I"))
        return bits;
    return (uint32_t)(encoding >> sign_bit) << 31 | (bits << DROPPED_BITS & INT32_MAX);
}

// ---- Maxwell

static void finish_maxwell_instruction(struct decoder *decoder) {
    enum { FIELD_BITS = 21 };
    apply_control_bits(decoder->instruction,
                       control_field(decoder, MAXWELL_GROUP_WORDS, 0, FIELD_BITS));
}

static uint32_t maxwell_immediate(const struct decoder *decoder) {
    return encoded_immediate(decoder, 20, 56);
}

// ---- Kepler

// From Mesa's NAK compiler and envytools. The upper two bits only flag dependences.
static uint8_t kepler_stall_cycles(uint32_t control) {
    enum { NO_HINT = 0x00, PAIRED = 0x04, DELAY_MASK = 0x1f, NO_HINT_CYCLES = 16 };
    if (control == PAIRED)
        return 0;
    return control == NO_HINT ? NO_HINT_CYCLES : (uint8_t)((control & DELAY_MASK) + 1);
}

// Any instruction may end with .S, which later became SYNC.
static void finish_kepler_instruction(struct decoder *decoder) {
    enum { FIRST_BIT = 2, FIELD_BITS = 8 };
    decoder->instruction->stall_cycles =
        kepler_stall_cycles(control_field(decoder, KEPLER_GROUP_WORDS, FIRST_BIT, FIELD_BITS));
    if (take_modifier(decoder, "S"))
        emit(decoder, (struct op){.code = OP_TOKEN_WAIT, .mode = TOKEN_SYNC});
}

static uint32_t kepler_immediate(const struct decoder *decoder) {
    return encoded_immediate(decoder, 23, 59);
}

static bool may_leave_global_space(const struct program *program) {
    const struct driver_layout *layout = layout_of(program->sm_version);
    for (uint32_t i = 0; i < program->op_count; i++) {
        const slot sources[] = {program->ops[i].a, program->ops[i].b, program->ops[i].c};
        for (size_t j = 0; j < COUNT_OF(sources); j++)
            if (sources[j] == CONSTANT(0, layout->shared_base) ||
                sources[j] == CONSTANT(0, layout->local_base))
                return true;
    }
    for (uint32_t i = 0; i < program->variable_count; i++)
        if (program->variables[i].space == SPACE_CONSTANT)
            return true;
    return false;
}

// Kepler reaches global memory by generic accesses. In a kernel that never makes any other generic
// address they are plainly global, and the executor need not suspect them of feeding shared loads.
static void narrow_generic_accesses(struct program *program) {
    if (may_leave_global_space(program))
        return;
    for (uint32_t i = 0; i < program->op_count; i++)
        if (program->ops[i].space == SPACE_GENERIC)
            program->ops[i].space = SPACE_GLOBAL;
    for (uint32_t i = 0; i < program->instruction_count; i++)
        if (program->instructions[i].space == SPACE_GENERIC)
            program->instructions[i].space = SPACE_GLOBAL;
}

static bool finish_kepler_program(struct program *program, wt_error *error) {
    static const enum work tracked[] = {
        WORK_LOAD,    WORK_STORE,        WORK_ATOMIC,  WORK_FP64,         WORK_SFU,
        WORK_CONVERT, WORK_CONVERT_WIDE, WORK_SHUFFLE, WORK_SPECIAL_READ, WORK_WARP_REDUCE,
    };
    uint64_t variable_work = 0;
    for (size_t i = 0; i < COUNT_OF(tracked); i++)
        variable_work |= UINT64_C(1) << tracked[i];
    narrow_generic_accesses(program);
    return scoreboards_assign_from_ops(program, variable_work, error);
}

// Volta's tables supply what is spelt the same.
static const struct mnemonic *const tables[] = {
    prevolta_integer, prevolta_float, prevolta_memory, prevolta_conditions, prevolta_control,
    prevolta_video,   volta_bits,     volta_memory,    volta_float,         volta_control,
    volta_warp,       volta_convert,  volta_integer,   volta_half,          NULL,
};

const struct dialect kepler_dialect = {
    .first_sm_version = 35,
    .last_sm_version = 37,
    .tables = tables,
    .return_text = "RET",
    .describe_driver = describe_driver,
    .finish_instruction = finish_kepler_instruction,
    .immediate_bits = kepler_immediate,
    .finish_program = finish_kepler_program,
};

const struct dialect maxwell_dialect = {
    .first_sm_version = SM_MAXWELL,
    .last_sm_version = 62,
    .tables = tables,
    .return_text = "RET",
    .describe_driver = describe_driver,
    .finish_instruction = finish_maxwell_instruction,
    .immediate_bits = maxwell_immediate,
};
